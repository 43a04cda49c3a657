//! The view of the type that a stream gives: a struct's twin in which every field is optional.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use serde_derive_internals::ast::Style;
use serde_derive_internals::attr::TagType;
use syn::Generics;

use super::at;
use crate::model::{Data, Field, Type};

/// An enum that is only ever a name.
pub fn is_plain_enum(model: &Type) -> bool {
    let variants = model.variants();
    let is_name = |variant: &crate::model::Variant| {
        matches!(variant.body.style, Style::Unit) && !variant.serde.untagged()
    };
    !variants.is_empty()
        && variants.iter().all(is_name)
        && model.wire().is_none()
        && matches!(model.serde.tag(), TagType::External)
}

/// The twin's definition, if there is one, and the impl's items.
pub fn view(model: &Type, generics: &Generics) -> (Option<TokenStream>, TokenStream) {
    let (twin, ty, read) = match &model.data {
        Data::Struct(body) if model.wire().is_none() && body.read().next().is_some() => {
            let (_, type_generics, _) = generics.split_for_impl();
            let (twin, read) = twin(model, matches!(body.style, Style::Struct), generics);
            (
                Some(twin),
                quote!(__Partial #type_generics),
                quote!(__llm::Option::Some(#read)),
            )
        }
        Data::Enum(variants) if is_plain_enum(model) && generics.params.is_empty() => {
            let arms = variants.iter().map(|variant| {
                let (name, ident) = (variant.names()[0], &variant.original.ident);
                quote!(#name => __llm::Option::Some(Self::#ident),)
            });
            (
                None,
                quote!(Self),
                quote!(match __json.as_str()? { #(#arms)* _ => __llm::Option::None }),
            )
        }
        _ => (
            None,
            quote!(__llm::Value),
            quote!(<__llm::Value as __llm::Shaped>::partial(__json)),
        ),
    };
    let items = quote! {
        type Partial = #ty;
        fn partial(__json: &__llm::Value) -> __llm::Option<Self::Partial> { #read }
    };
    (twin, items)
}

fn shown_type(field: &Field) -> TokenStream {
    let ty = field.wire_type();
    if field.attrs.schemars.is_some() {
        quote!(__llm::Value)
    } else {
        quote!(#ty)
    }
}

fn twin(model: &Type, named: bool, generics: &Generics) -> (TokenStream, TokenStream) {
    let (mut fields, mut reads) = (Vec::new(), Vec::new());
    for (index, field) in model.read_fields().into_iter().enumerate() {
        let (vis, ty, key) = (&field.original.vis, shown_type(field), field.names()[0]);
        let span = at(field.wire_type());
        let label = field.original.ident.as_ref().map(|ident| quote!(#ident:));
        let read = match named {
            _ if model.is_newtype() || field.serde.flatten() => {
                quote_spanned!(span=> <#ty as __llm::Shaped>::partial(__json))
            }
            true => quote_spanned!(span=> <#ty as __llm::Shaped>::partial_member(__json, #key)),
            false => {
                quote_spanned!(span=> __json.get(#index).and_then(<#ty as __llm::Shaped>::partial))
            }
        };
        fields.push(
            quote_spanned!(span=> #vis #label __llm::Option<<#ty as __llm::Shaped>::Partial>),
        );
        reads.push(quote!(#label #read));
    }
    let (ident, vis) = (&model.input.ident, &model.input.vis);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    if !generics.params.is_empty() {
        let label = named.then(|| quote!(__of:));
        fields.push(quote!(#label __llm::PhantomData<fn() -> #ident #type_generics>));
        reads.push(quote!(#label __llm::PhantomData));
    }
    let (definition, read) = match named {
        true => (
            quote!(#where_clause { #(#fields),* }),
            quote!(__Partial { #(#reads),* }),
        ),
        false => (
            quote!((#(#fields),*) #where_clause;),
            quote!(__Partial(#(#reads),*)),
        ),
    };
    let lints = quote!(#[doc(hidden)] #[allow(dead_code, non_snake_case, private_interfaces, missing_debug_implementations, clippy::all, clippy::pedantic)]);
    (
        quote!(#lints #vis struct __Partial #impl_generics #definition),
        read,
    )
}
