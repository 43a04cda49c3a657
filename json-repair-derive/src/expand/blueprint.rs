//! The type's constant description.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use serde_derive_internals::ast::Style;
use serde_derive_internals::attr::{Default, TagType};

use super::at;
use super::rules;
use crate::attr::Attrs;
use crate::model::{Body, Data, Field, Type, Variant};

pub fn declared(model: &Type) -> TokenStream {
    let name = &model.serde.name().deserialize_name().value;
    let notes = notes(&model.attrs);
    let repair_prompt = match &model.attrs.repair_prompt {
        Some(template) => quote!(__llm::Template::Custom(#template)),
        None => quote!(__llm::Template::Generated(__llm::repair_prompt!(#name))),
    };
    let has_validator = model.attrs.has_validator()
        || model
            .all_fields()
            .iter()
            .any(|field| field.attrs.has_validator());
    let allow_extra_keys = model.attrs.allow_extra_keys;
    let deny_unknown_fields = model.serde.deny_unknown_fields();
    let data = data(model);
    quote! {
        __llm::Blueprint::Declared(&__llm::Declared {
            name: #name,
            notes: #notes,
            repair_prompt: #repair_prompt,
            has_validator: #has_validator,
            allow_extra_keys: #allow_extra_keys,
            deny_unknown_fields: #deny_unknown_fields,
            data: #data,
        })
    }
}

fn data(model: &Type) -> TokenStream {
    let body = match (model.wire(), model.inner_field(), &model.data) {
        (Some(wire), ..) => converted_from(wire),
        (_, Some(inner), _) => {
            let field = field(model, inner);
            quote!(__llm::Body::Newtype(#field))
        }
        (.., Data::Struct(fields)) => body(model, fields, struct_tag(model)),
        (.., Data::Enum(variants)) => {
            let tagging = match model.serde.tag() {
                TagType::External => quote!(External),
                TagType::Internal { tag } => quote!(Internal { tag: #tag }),
                TagType::Adjacent { tag, content } => {
                    quote!(Adjacent { tag: #tag, content: #content })
                }
                TagType::None => quote!(Untagged),
            };
            let variants = variants
                .iter()
                .filter(|v| !v.serde.skip_deserializing())
                .map(|v| variant(model, v));
            return quote!(__llm::Data::Enum(__llm::Tagging::#tagging, &[#(#variants),*]));
        }
    };
    quote!(__llm::Data::Struct(#body))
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
                ..__llm::FieldDecl::new(#tag, <str as __llm::Shaped>::TYPE)
            },
        }
    })
}

fn converted_from(wire: &syn::Type) -> TokenStream {
    let field =
        quote_spanned!(at(wire)=> __llm::FieldDecl::new("", <#wire as __llm::Shaped>::TYPE));
    quote!(__llm::Body::Newtype(__llm::FieldDecl { recheck: __llm::Option::Some(__llm::recheck::<#wire>), ..#field }))
}

fn variant(model: &Type, variant: &Variant) -> TokenStream {
    let (names, notes) = (variant.names(), notes(&variant.attrs));
    let (other, untagged) = (variant.serde.other(), variant.serde.untagged());
    let body = variant
        .attrs
        .wire
        .as_ref()
        .map_or_else(|| body(model, &variant.body, None), converted_from);
    quote!(__llm::VariantDecl { names: &[#(#names),*], notes: #notes, other: #other, untagged: #untagged, body: #body })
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

fn field(model: &Type, field: &Field) -> TokenStream {
    let (names, ty) = (field.names(), field.wire_type());
    let describe = match field.attrs.schemars {
        Some(_) => quote_spanned!(at(ty)=> __llm::describe_by_schemars::<#ty>),
        None => quote_spanned!(at(ty)=> <#ty as __llm::Shaped>::TYPE),
    };
    let name = names[0];
    let plain = quote!(__llm::FieldDecl::new(#name, #describe));
    let mut extras = Vec::from_iter((names.len() > 1).then(|| quote!(aliased: &[#(#names),*])));
    if !field.attrs.description.is_empty() || !field.attrs.examples.is_empty() {
        let notes = notes(&field.attrs);
        extras.push(quote!(notes: #notes));
    }
    if !field.attrs.rules.is_empty() {
        let rules = rules::list(&field.attrs);
        extras.push(quote!(rules: #rules));
    }
    extras.extend(
        presence(model, field).map(|presence| quote!(presence: __llm::Presence::#presence)),
    );
    if field.attrs.wire.is_some() && field.attrs.schemars.is_none() {
        extras.push(quote!(recheck: __llm::Option::Some(__llm::recheck::<#ty>)));
    }
    if extras.is_empty() {
        plain
    } else {
        quote!(__llm::FieldDecl { #(#extras,)* ..#plain })
    }
}

fn presence(model: &Type, field: &Field) -> Option<TokenStream> {
    let (ty, member) = (&field.original.ty, &field.member);
    let default = match (field.serde.default(), model.serde.default()) {
        _ if field.serde.flatten() => return Some(quote!(Flatten)),
        (Default::Default, _) => quote!(<#ty as __llm::Default>::default()),
        (Default::Path(function), _) => quote!(#function()),
        (_, Default::Default) => quote!(<Self as __llm::Default>::default().#member),
        (_, Default::Path(function)) => quote!(__llm::identity::<Self>(#function()).#member),
        _ => return field.serde.deserialize_with().map(|_| quote!(Required)),
    };
    Some(match field.is_shaped() && !field.attrs.rules.is_empty() {
        true => quote!(DefaultIf(|rules| __llm::passes::<#ty>(&#default, rules))),
        false => quote!(Default),
    })
}

fn notes(attrs: &Attrs) -> TokenStream {
    let (description, examples) = (&attrs.description, &attrs.examples);
    if examples.is_empty() {
        return quote!(__llm::Notes::new(#description));
    }
    quote!(__llm::Notes { description: #description, examples: &[#(#examples),*] })
}
