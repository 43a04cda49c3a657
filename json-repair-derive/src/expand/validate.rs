//! The walk that reaches every `validate` rule, in this type and in the types of its fields.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use serde_derive_internals::ast::Style;
use serde_derive_internals::attr::TagType;

use super::at;
use crate::attr::Attrs;
use crate::model::{Body, Data, Field, Type, Variant};

pub fn method(model: &Type) -> Option<TokenStream> {
    let parts = match &model.data {
        _ if model.read_fields().is_empty() => TokenStream::new(),
        Data::Struct(body) => fields(body, model.is_newtype(), |field| {
            let member = &field.member;
            quote!(&self.#member)
        }),
        Data::Enum(variants) => {
            let arms = variants
                .iter()
                .filter(|v| v.is_read_by_field() && v.body.read().next().is_some());
            let arms = arms.map(|variant| arm(model, variant));
            quote!(match self { #(#arms)* #[allow(unreachable_patterns)] _ => {} })
        }
    };
    let own = calls(&model.attrs, &quote!(self));
    (!parts.is_empty() || !own.is_empty()).then(|| {
        quote! {
            fn validate<'__a>(&'__a self, __v: &mut __llm::Validation<'__a>) { #parts #own }
        }
    })
}

fn binding(field: &Field) -> TokenStream {
    let name = match &field.member {
        syn::Member::Named(name) => format_ident!("__field_{}", name),
        syn::Member::Unnamed(index) => format_ident!("__field_{}", index),
    };
    quote!(#name)
}

fn arm(model: &Type, variant: &Variant) -> TokenStream {
    let ident = &variant.original.ident;
    let members = variant.body.read().map(|field| &field.member);
    let bindings = variant.body.read().map(binding);
    let mut walk = fields(&variant.body, variant.body.newtype().is_some(), binding);
    let key = match model.serde.tag() {
        _ if variant.serde.untagged() => None,
        TagType::External => Some(variant.names()[0]),
        TagType::Adjacent { content, .. } => Some(content.as_str()),
        TagType::Internal { .. } | TagType::None => None,
    };
    if let Some(key) = key {
        walk = quote!(__v.enter(#key); #walk __v.leave(););
    }
    quote!(Self::#ident { #(#members: #bindings,)* .. } => { #walk })
}

fn fields(body: &Body, is_newtype: bool, value_of: impl Fn(&Field) -> TokenStream) -> TokenStream {
    let walks = body.read().enumerate().map(|(index, field)| {
        let (value, key) = (value_of(field), field.names()[0]);
        let (ty, span) = (&field.original.ty, at(&field.original.ty));
        let own = calls_through_option(&field.attrs, &value);
        let inner = field
            .is_shaped()
            .then(|| quote_spanned!(span=> <#ty as __llm::Shaped>::validate(#value, __v);));
        match body.style {
            _ if is_newtype || field.serde.flatten() => quote!(#inner #own),
            Style::Struct if own.is_empty() && inner.is_some() => {
                quote_spanned!(span=> <#ty as __llm::Shaped>::validate_member(#value, #key, __v);)
            }
            Style::Struct => quote!(__v.enter(#key); #inner #own __v.leave();),
            _ => quote!(__v.enter_index(#index); #inner #own __v.leave();),
        }
    });
    quote!(#(#walks)*)
}

fn calls_through_option(attrs: &Attrs, value: &TokenStream) -> TokenStream {
    if !attrs.has_validator() {
        return TokenStream::new();
    }
    let own = calls(attrs, &quote!(__value));
    let items = attrs
        .each()
        .filter(|each| each.has_validator())
        .map(|each| {
            let on_item = calls_through_option(each, &quote!(__item));
            quote!(__v.each(__value, |__v, __item| { #on_item });)
        });
    quote!({
        #[allow(unused_imports)]
        use __llm::AlwaysPresent as _;
        if let __llm::Option::Some(__value) = __llm::Peel(#value).present() { #items #own }
    })
}

fn calls(attrs: &Attrs, value: &TokenStream) -> TokenStream {
    let calls = attrs
        .validators
        .iter()
        .map(|rule| quote_spanned!(at(rule)=> __v.record(#rule(#value));));
    quote!(#(#calls)*)
}
