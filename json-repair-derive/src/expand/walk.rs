//! The walk that reaches every rule in a value, in this type and in the types of its fields.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use serde_derive_internals::ast::Style;
use serde_derive_internals::attr::TagType;
use syn::{Ident, Member};

use super::rules;
use super::span::{as_shaped, at};
use crate::attr::Attrs;
use crate::model::{Body, Data, Field, Type, Variant};

/// `None` if the trait's own method will do.
pub fn method(model: &Type) -> Option<TokenStream> {
    let own = calls(&model.attrs, &quote!(self));
    let has_fields = !model.read_fields().is_empty();
    if !has_fields && own.is_empty() {
        return None;
    }
    let parts = match &model.data {
        _ if !has_fields => quote!(__walk.judge(|| __llm::Shaped::llm_measure(self));),
        Data::Struct(body) => fields(body, model.is_newtype(), |field| {
            let member = &field.member;
            quote!(&self.#member)
        }),
        Data::Enum(variants) => {
            let read = variants.iter().filter(|variant| variant.is_read_by_field());
            let arms = read.filter_map(|variant| arm(model, variant));
            quote!(match self { #(#arms)* #[allow(unreachable_patterns)] _ => {} })
        }
    };
    Some(quote! {
        #[inline]
        fn llm_walk<'__a>(&'__a self, __walk: &mut __llm::Walk<'__a>) { #parts #own }
    })
}

fn binding(field: &Field) -> Ident {
    match &field.member {
        Member::Named(name) => format_ident!("__field_{}", name),
        Member::Unnamed(index) => format_ident!("__field_{}", index),
    }
}

/// `None` for a variant with no data.
fn arm(model: &Type, variant: &Variant) -> Option<TokenStream> {
    let body = &variant.body;
    body.read().next()?;
    let mut walk = fields(body, body.newtype().is_some(), |field| {
        let name = binding(field);
        quote!(#name)
    });
    let key = match model.serde.tag() {
        _ if variant.serde.untagged() => None,
        TagType::External => Some(variant.wire_name()),
        TagType::Adjacent { content, .. } => Some(content.as_str()),
        TagType::Internal { .. } | TagType::None => None,
    };
    if let Some(key) = key {
        walk = within(&quote!(__llm::Step::Field(#key)), &walk);
    }
    let ident = &variant.original.ident;
    let members = body.read().map(|field| &field.member);
    let bindings = body.read().map(binding);
    Some(quote!(Self::#ident { #(#members: #bindings,)* .. } => { #walk }))
}

fn within(step: &TokenStream, walk: &TokenStream) -> TokenStream {
    quote!(__walk.enter(#step); #walk __walk.leave();)
}

fn fields(body: &Body, is_newtype: bool, value_of: impl Fn(&Field) -> TokenStream) -> TokenStream {
    let mut walks = TokenStream::new();
    for (index, field) in body.read().enumerate() {
        let value = value_of(field);
        if is_newtype || field.serde.flatten() {
            walks.extend(field_value(field, &value));
            continue;
        }
        let key = field.wire_name();
        let step = match body.style {
            Style::Struct => quote!(__llm::Step::Field(#key)),
            _ => quote!(__llm::Step::Index(#index)),
        };
        let is_plain = field.attrs.rules.is_empty() && field.attrs.validators.is_empty();
        if is_plain && field.is_shaped() {
            // One call compiles faster than three, and most fields are like this.
            let shaped = as_shaped(&field.original.ty);
            walks.extend(quote!(#shaped::llm_walk_at(#value, #step, __walk);));
        } else {
            walks.extend(within(&step, &field_value(field, &value)));
        }
    }
    walks
}

/// Checks `value`, which is a reference to the field's.
pub fn field_value(field: &Field, value: &TokenStream) -> TokenStream {
    let mut walk = TokenStream::new();
    if !field.attrs.rules.is_empty() {
        let rules = rules::list(&field.attrs);
        walk.extend(quote!(__walk.require(#rules);));
    }
    if field.is_shaped() {
        let shaped = as_shaped(&field.original.ty);
        walk.extend(quote!(#shaped::llm_walk(#value, __walk);));
    } else if !field.attrs.rules.is_empty() {
        walk.extend(opaque_value(field, value));
    }
    walk.extend(validators(field, &field.attrs, value));
    walk
}

/// The rules of a `wire` field are about what is written, so only `verbatim` bears on its default.
/// Those of a `schemars` field are about the value, which can be seen only if it serializes.
fn opaque_value(field: &Field, value: &TokenStream) -> TokenStream {
    let judge = match field.attrs.wire {
        Some(_) => quote!(__walk.judge(|| __llm::Measure::Unknown);),
        None => quote!(__llm::judge_as_json(__walk, || __llm::Probe(__value).json());),
    };
    if_present(value, &judge)
}

/// Runs `walk` with the value under any `Option` as `__value`.
fn if_present(value: &TokenStream, walk: &TokenStream) -> TokenStream {
    quote!(if let __llm::Option::Some(__value) = __llm::Probe(#value).present() { #walk })
}

/// Calls the `validate` rules in `attrs`, which are the field's or those of an `each` in them.
fn validators(field: &Field, attrs: &Attrs, value: &TokenStream) -> TokenStream {
    if !attrs.has_validator() {
        return TokenStream::new();
    }
    let mut walk = TokenStream::new();
    if let Some(each) = attrs.each().filter(|each| each.has_validator()) {
        let order = match field.attrs.wire {
            // The conversion may have moved or dropped items.
            Some(_) => quote!(__llm::Order::Unknown),
            None => quote!(__llm::Probe(__value).order()),
        };
        let on_item = validators(field, each, &quote!(__item));
        walk.extend(quote!(__llm::each(__walk, __value, #order, |__walk, __item| { #on_item });));
    }
    walk.extend(calls(attrs, &quote!(__value)));
    if_present(value, &walk)
}

fn calls(attrs: &Attrs, value: &TokenStream) -> TokenStream {
    let call = |rule| quote_spanned!(at(rule)=> __walk.record(#rule(#value)););
    attrs.validators.iter().map(call).collect()
}
