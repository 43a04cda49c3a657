//! The bounds of a generic impl. They go on the parameters, since bounds on field types would be
//! circular for a recursive type.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Generics, Ident, parse_quote};

use crate::model::Type;

pub fn with_bounds(model: &Type) -> Generics {
    let mut generics = model.input.generics.clone();
    let fields = model.read_fields();
    let variant_wires = model
        .variants()
        .iter()
        .filter_map(|variant| variant.attrs.wire.as_ref());
    let converted = fields
        .iter()
        .filter_map(|field| field.attrs.wire.as_ref())
        .chain(model.wire())
        .chain(variant_wires);
    let shaped: Vec<_> = fields
        .iter()
        .filter(|f| f.is_shaped())
        .map(|f| f.wire_type())
        .chain(converted.clone())
        .collect();

    for param in model.input.generics.type_params().map(|param| &param.ident) {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#param: 'static));
        for ty in &shaped {
            match usage(ty.to_token_stream(), param) {
                Usage::Direct => predicates.push(parse_quote!(#param: __llm::Shaped)),
                Usage::Projected => predicates.push(parse_quote!(#ty: __llm::Shaped)),
                Usage::None => {}
            }
        }
        for ty in converted
            .clone()
            .filter(|ty| usage(ty.to_token_stream(), param) != Usage::None)
        {
            predicates.push(parse_quote!(#ty: __llm::DeserializeOwned));
        }
        for ty in fields
            .iter()
            .filter(|field| field.attrs.schemars.is_some())
            .map(|field| field.wire_type())
        {
            predicates.push(parse_quote!(#ty: __llm::JsonSchema));
        }
    }
    generics
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    None,
    Direct,
    /// As in `T::Item` or `<T as Trait>::Item`.
    Projected,
}

pub fn mentions(ty: &syn::Type, generics: &Generics) -> bool {
    let params = generics
        .type_params()
        .map(|param| &param.ident)
        .chain(generics.const_params().map(|param| &param.ident));
    let text = ty.to_token_stream().to_string();
    params.into_iter().any(|param| {
        text.split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| param == word)
    })
}

fn usage(tokens: TokenStream, param: &Ident) -> Usage {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let text = |index: Option<usize>| {
        index
            .and_then(|index| tokens.get(index))
            .map(ToString::to_string)
            .unwrap_or_default()
    };
    let usages = tokens.iter().enumerate().map(|(index, token)| match token {
        TokenTree::Group(group) => usage(group.stream(), param),
        TokenTree::Ident(ident) if ident == param => match text(Some(index + 1)).as_str() {
            ":" | "as" => Usage::Projected,
            _ if text(index.checked_sub(2)) == "PhantomData" => Usage::None,
            _ => Usage::Direct,
        },
        _ => Usage::None,
    });
    usages.max().unwrap_or(Usage::None)
}
