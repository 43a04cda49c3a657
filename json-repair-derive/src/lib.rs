//! The `LlmOutput` derive. Use it through the `json-repair` crate, which documents it.

mod attr;
mod check;
mod expand;
mod model;

use proc_macro::TokenStream;
use serde_derive_internals::Ctxt;
use syn::{DeriveInput, parse_macro_input};

/// Describes a type to a language model and checks what comes back. See the `LlmOutput` trait.
#[proc_macro_derive(LlmOutput, attributes(llm, serde))]
pub fn derive_llm_output(input: TokenStream) -> TokenStream {
    let mut input = parse_macro_input!(input as DeriveInput);
    serde_derive_internals::replace_receiver(&mut input);

    let errors = Ctxt::new();
    let model = model::Type::new(&errors, &input);
    if let Some(model) = &model {
        check::misuse(&errors, model);
    }
    match (errors.check(), model) {
        (Ok(()), Some(model)) => expand::implementation(&model),
        (errors, _) => expand::stub(&input, errors.err()),
    }
    .into()
}
