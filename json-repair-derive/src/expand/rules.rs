//! Rules as constant data, and the compile-time proof that each suits its field's type.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::bounds;
use crate::attr::{Attrs, RuleKind};
use crate::model::Type;

pub fn list(attrs: &Attrs) -> TokenStream {
    let rules = attrs.rules.iter().map(|rule| match &rule.kind {
        RuleKind::OneOf(choices) => quote!(OneOf(&[#(#choices),*])),
        RuleKind::NonEmpty => quote!(NonEmpty),
        RuleKind::Min(bound) => quote!(Min(#bound)),
        RuleKind::Max(bound) => quote!(Max(#bound)),
        RuleKind::MinLen(len) => quote!(MinLen(#len)),
        RuleKind::MaxLen(len) => quote!(MaxLen(#len)),
        RuleKind::Pattern(pattern) => quote!(Pattern(#pattern)),
        RuleKind::Email => quote!(Email),
        RuleKind::Url => quote!(Url),
        RuleKind::Unique => quote!(Unique),
        RuleKind::Verbatim => quote!(Verbatim),
        RuleKind::Each(inner) => {
            let inner = list(inner);
            quote!(Each(#inner))
        }
    });
    quote!(&[#(__llm::Rule::#rules),*])
}

/// The checks that run where the type is declared, and those that wait for its type arguments.
pub fn type_checks(model: &Type) -> (TokenStream, TokenStream) {
    let (mut concrete, mut generic) = (TokenStream::new(), TokenStream::new());
    for field in model
        .read_fields()
        .into_iter()
        .filter(|field| field.attrs.schemars.is_none())
    {
        let ty = field.wire_type();
        let mut checks = Vec::new();
        checks_at(
            &field.attrs,
            ty,
            &["CLASS", "ITEM_CLASS", "INNER_ITEM_CLASS"],
            &mut checks,
        );
        match bounds::mentions(ty, &model.input.generics) {
            true => generic.extend(quote!(#(#checks;)*)),
            false => concrete.extend(quote!(#(const _: () = #checks;)*)),
        }
    }
    (concrete, generic)
}

fn checks_at(attrs: &Attrs, ty: &syn::Type, classes: &[&str], checks: &mut Vec<TokenStream>) {
    for rule in &attrs.rules {
        let Some((class, deeper)) = classes.split_first() else {
            let error = syn::Error::new(
                rule.span,
                "`each` nests two deep at most: give the inner list a type of its own",
            );
            return checks.push(error.into_compile_error());
        };
        let (test, needs) = match &rule.kind {
            RuleKind::Min(_) | RuleKind::Max(_) => (
                "is_number",
                "a number; use `min_len` or `max_len` for a length, or `each(...)` for items",
            ),
            RuleKind::NonEmpty | RuleKind::MinLen(_) | RuleKind::MaxLen(_) => (
                "has_length",
                "text, a list or a map; use `min` or `max` for a number",
            ),
            RuleKind::Unique => ("is_list", "a list"),
            RuleKind::Each(inner) => {
                checks_at(inner, ty, deeper, checks);
                ("has_items", "a list or a map")
            }
            _ => (
                "is_text",
                "text, such as `String`; use `each(...)` for a list's items",
            ),
        };
        let (class, test) = (format_ident!("{class}"), format_ident!("{test}"));
        let message = format!("`{}` needs {needs}", rule.key);
        let holds = quote!(<#ty as __llm::Shaped>::#class.#test());
        checks.push(quote_spanned!(rule.span=> ::core::assert!(#holds, #message)));
    }
}
