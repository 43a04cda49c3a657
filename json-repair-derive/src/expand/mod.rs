//! Emits the impl. The output is data and one-line calls; the logic is in the runtime crate.

mod blueprint;
mod bounds;
mod partial;
mod rules;
mod span;
mod walk;

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::DeriveInput;

use crate::model::Type;
use span::{as_shaped, require_shaped};

pub fn implementation(model: &Type) -> TokenStream {
    let ident = &model.input.ident;
    let generics = bounds::with_bounds(model);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let runtime = match &model.attrs.crate_path {
        Some(path) => quote!(#path),
        None => runtime_crate(),
    };
    let rules::TypeChecks { concrete, generic } = rules::type_checks(model);
    let wires = bounds::wire_types(model).into_iter().map(require_shaped);
    let blueprint = blueprint::declared(model);
    let partial::View { twin, items } = partial::view(model, &generics);
    let classes = classes(model);
    let walk = walk::method(model);
    let measure = measure(model);
    quote! {
        #[allow(deprecated, non_snake_case, clippy::needless_update)]
        const _: () = {
            use #runtime::__private as __llm;
            #[allow(unused_imports)]
            use __llm::ProbeFallback as _;
            #concrete
            #twin
            #[automatically_derived]
            impl #impl_generics __llm::Shaped for #ident #type_generics #where_clause {
                const LLM_BLUEPRINT: __llm::Blueprint = { #(#wires)* #generic #blueprint };
                #classes
                #items
                #walk
                #measure
            }
        };
    }
}

/// The errors, and an impl so that they cause no others.
pub fn stub(input: &DeriveInput, errors: Option<syn::Error>) -> TokenStream {
    let errors = errors.map(syn::Error::into_compile_error);
    let ident = &input.ident;
    let runtime = runtime_crate();
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let own_bounds = where_clause.map(|clause| &clause.predicates);
    let partial = partial::as_json().items;
    quote! {
        #errors
        const _: () = {
            use #runtime::__private as __llm;
            impl #impl_generics __llm::Shaped for #ident #type_generics where Self: 'static, #own_bounds {
                const LLM_BLUEPRINT: __llm::Blueprint = __llm::Blueprint::Any;
                #partial
            }
        };
    }
}

/// The runtime crate under the name that the user's manifest gives it.
fn runtime_crate() -> TokenStream {
    let name = match crate_name("json-repair") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        // The crate's own doc tests use this name, and so does a build that has no manifest.
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("json_repair"),
    };
    quote!(::#name)
}

/// A newtype or converted type takes rules as what it is read from does.
fn classes(model: &Type) -> Option<TokenStream> {
    let inner = model
        .inner_field()
        .filter(|field| field.attrs.schemars.is_none());
    let shaped = as_shaped(model.wire().or(inner.map(|field| field.wire_type()))?);
    Some(quote! {
        const LLM_CLASS: __llm::Class = #shaped::LLM_CLASS;
        const LLM_ITEM_CLASS: __llm::Class = #shaped::LLM_ITEM_CLASS;
        const LLM_INNER_ITEM_CLASS: __llm::Class = #shaped::LLM_INNER_ITEM_CLASS;
    })
}

/// A newtype and a plain enum can each be a map's key, which a path has to name.
fn measure(model: &Type) -> Option<TokenStream> {
    let body = if model.is_plain_enum() {
        let idents = model
            .variants()
            .iter()
            .map(|variant| &variant.original.ident);
        let names = model.variants().iter().map(|variant| variant.wire_name());
        quote!(__llm::Measure::Text(match self { #(Self::#idents => #names,)* }))
    } else {
        let inner = model
            .inner_field()
            .filter(|field| model.wire().is_none() && field.is_shaped())?;
        let shaped = as_shaped(&inner.original.ty);
        let member = &inner.member;
        quote!(#shaped::llm_measure(&self.#member))
    };
    Some(quote!(fn llm_measure(&self) -> __llm::Measure<'_> { #body }))
}
