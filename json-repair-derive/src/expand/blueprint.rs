//! The type's constant description.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use serde_derive_internals::ast::Style;
use serde_derive_internals::attr::{Default, TagType};

use super::span::{as_shaped, at};
use super::{rules, walk};
use crate::attr::Attrs;
use crate::model::{Body, Data, Field, Type, Variant};

pub fn declared(model: &Type) -> TokenStream {
    let name = &model.serde.name().deserialize_name().value;
    let notes = notes(&model.attrs);
    let marks = marks(&model.attrs).unwrap_or_else(|| quote!(__llm::Marks::NONE));
    let repair_prompt = match &model.attrs.repair_prompt {
        Some(template) => quote!(__llm::Template::Custom(#template)),
        None => quote!(__llm::Template::Generated(__llm::repair_prompt!(#name))),
    };
    let mut fields = model.all_fields().into_iter();
    let has_validator =
        model.attrs.has_validator() || fields.any(|field| field.attrs.has_validator());
    let allow_extra_keys = model.attrs.allow_extra_keys;
    let deny_unknown_fields = model.serde.deny_unknown_fields();
    let data = data(model);
    quote! {
        __llm::Blueprint::Declared(&__llm::Declared {
            name: #name,
            notes: #notes,
            marks: #marks,
            repair_prompt: #repair_prompt,
            has_validator: #has_validator,
            allow_extra_keys: #allow_extra_keys,
            deny_unknown_fields: #deny_unknown_fields,
            data: #data,
        })
    }
}

fn data(model: &Type) -> TokenStream {
    let body = if let Some(wire) = model.wire() {
        converted_from(wire)
    } else if let Some(inner) = model.inner_field() {
        let field = field(model, inner);
        quote!(__llm::Body::Newtype(#field))
    } else {
        match &model.data {
            Data::Struct(fields) => body(model, fields, struct_tag(model)),
            Data::Enum(variants) => return enumeration(model, variants),
        }
    };
    quote!(__llm::Data::Struct(#body))
}

fn enumeration(model: &Type, variants: &[Variant]) -> TokenStream {
    let tagging = match model.serde.tag() {
        TagType::External => quote!(External),
        TagType::Internal { tag } => quote!(Internal { tag: #tag }),
        TagType::Adjacent { tag, content } => quote!(Adjacent { tag: #tag, content: #content }),
        TagType::None => quote!(Untagged),
    };
    let read = variants
        .iter()
        .filter(|read| !read.serde.skip_deserializing());
    let variants = read.map(|read| variant(model, read));
    quote!(__llm::Data::Enum(__llm::Tagging::#tagging, &[#(#variants),*]))
}

/// serde writes a struct's tag, but does not need it to read.
fn struct_tag(model: &Type) -> Option<TokenStream> {
    let TagType::Internal { tag } = model.serde.tag() else {
        return None;
    };
    let name = &model.serde.name().serialize_name().value;
    (!model.serde.deny_unknown_fields()).then(|| {
        quote! {
            __llm::FieldDecl {
                rules: &[__llm::Rule::OneOf(&[#name])],
                presence: __llm::Presence::Default,
                ..__llm::FieldDecl::new(#tag, <str as __llm::Shaped>::LLM_TYPE)
            },
        }
    })
}

fn converted_from(wire: &syn::Type) -> TokenStream {
    let shaped = as_shaped(wire);
    let recheck = recheck(quote!(recheck), wire);
    quote! {
        __llm::Body::Newtype(__llm::FieldDecl { recheck: #recheck, ..__llm::FieldDecl::new("", #shaped::LLM_TYPE) })
    }
}

/// One of the runtime's checks on the JSON of a `ty`.
fn recheck(check: TokenStream, ty: &syn::Type) -> TokenStream {
    quote!(__llm::Option::Some(__llm::Recheck(&__llm::#check::<#ty>)))
}

fn variant(model: &Type, variant: &Variant) -> TokenStream {
    let names = variant.names();
    let notes = notes(&variant.attrs);
    let other = variant.serde.other();
    let untagged = variant.serde.untagged();
    let body = match &variant.attrs.wire {
        Some(wire) => converted_from(wire),
        None => body(model, &variant.body, None),
    };
    quote! {
        __llm::VariantDecl { names: &[#(#names),*], notes: #notes, other: #other, untagged: #untagged, body: #body }
    }
}

fn body(model: &Type, body: &Body, first: Option<TokenStream>) -> TokenStream {
    let mut fields = body.read().map(|read| field(model, read));
    match body.style {
        Style::Struct => quote!(__llm::Body::Named(&[#first #(#fields),*])),
        Style::Tuple => quote!(__llm::Body::Tuple(&[#(#fields),*])),
        Style::Newtype | Style::Unit => match fields.next() {
            Some(field) => quote!(__llm::Body::Newtype(#field)),
            None => quote!(__llm::Body::Unit),
        },
    }
}

/// Only what differs from a plain field is spelled out, which keeps the output small.
fn field(model: &Type, field: &Field) -> TokenStream {
    let attrs = &field.attrs;
    let ty = field.wire_type();
    let shaped = as_shaped(ty);
    let describe = match attrs.schemars {
        Some(_) => quote_spanned!(at(ty)=> __llm::describe_by_schemars::<#ty>),
        None => quote!(#shaped::LLM_TYPE),
    };
    let name = field.wire_name();
    let plain = quote!(__llm::FieldDecl::new(#name, #describe));

    let mut extras = Vec::new();
    let names = field.names();
    if names.len() > 1 {
        extras.push(quote!(aliased: &[#(#names),*]));
    }
    if !attrs.description.is_empty() || !attrs.examples.is_empty() {
        let notes = notes(attrs);
        extras.push(quote!(notes: #notes));
    }
    if let Some(marks) = marks(attrs) {
        extras.push(quote!(marks: #marks));
    }
    if !attrs.rules.is_empty() {
        let rules = rules::list(attrs);
        extras.push(quote!(rules: #rules));
    }
    if attrs.has_validator() {
        extras.push(quote!(has_validator: true));
    }
    if let Some(presence) = presence(model, field) {
        extras.push(quote!(presence: __llm::Presence::#presence));
    }
    if attrs.wire.is_some() && attrs.schemars.is_none() {
        let recheck = recheck(quote!(recheck), ty);
        extras.push(quote!(recheck: #recheck));
    }
    if extras.is_empty() {
        return plain;
    }
    quote!(__llm::FieldDecl { #(#extras,)* ..#plain })
}

/// `None` if the field's type decides.
fn presence(model: &Type, field: &Field) -> Option<TokenStream> {
    if field.is_built_when_flattened() {
        let builds = recheck(quote!(builds), field.wire_type());
        return Some(quote!(Flatten(#builds)));
    }
    if field.serde.flatten() {
        return Some(quote!(Flatten(__llm::Option::None)));
    }
    let Some(default) = default_value(model, field) else {
        return field.serde.deserialize_with().map(|_| quote!(Required));
    };
    let ty = &field.original.ty;
    let walk = walk::field_value(field, &quote!(__default));
    Some(quote! {
        DefaultIf(|| {
            let __default: &#ty = &#default;
            __llm::default_passes(|__walk| { #walk })
        })
    })
}

fn default_value(model: &Type, field: &Field) -> Option<TokenStream> {
    let ty = &field.original.ty;
    let member = &field.member;
    Some(match (field.serde.default(), model.serde.default()) {
        (Default::Default, _) => quote!(<#ty as __llm::Default>::default()),
        (Default::Path(function), _) => quote!(#function()),
        (_, Default::Default) => quote!(<Self as __llm::Default>::default().#member),
        (_, Default::Path(function)) => quote!(__llm::identity::<Self>(#function()).#member),
        (Default::None, Default::None) => return None,
    })
}

/// `None` if the item has none.
fn marks(attrs: &Attrs) -> Option<TokenStream> {
    let all = [
        (
            attrs.day_first,
            quote!(date_order: __llm::Option::Some(__llm::DateOrder::DayFirst)),
        ),
        (
            attrs.month_first,
            quote!(date_order: __llm::Option::Some(__llm::DateOrder::MonthFirst)),
        ),
        (attrs.grounded, quote!(evidence: __llm::Evidence::Grounded)),
        (attrs.inferred, quote!(evidence: __llm::Evidence::Inferred)),
    ];
    let given = all
        .into_iter()
        .filter_map(|(span, mark)| span.and(Some(mark)));
    let given: Vec<_> = given.collect();
    (!given.is_empty()).then(|| quote!(__llm::Marks { #(#given,)* ..__llm::Marks::NONE }))
}

fn notes(attrs: &Attrs) -> TokenStream {
    let (description, examples) = (&attrs.description, &attrs.examples);
    if examples.is_empty() {
        return quote!(__llm::Notes::new(#description));
    }
    quote!(__llm::Notes { description: #description, examples: &[#(#examples),*] })
}
