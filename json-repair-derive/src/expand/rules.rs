//! Rules as constant data, and the compile-time proof that each suits its field's type.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::bounds;
use super::span::as_shaped;
use crate::attr::{Attrs, Rule, RuleKind};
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

/// The trait's constants for a type, for its items and for theirs.
const CLASSES: [&str; 3] = ["LLM_CLASS", "LLM_ITEM_CLASS", "LLM_INNER_ITEM_CLASS"];

#[derive(Default)]
pub struct TypeChecks {
    /// These run where the type is declared.
    pub concrete: TokenStream,
    /// These wait for its type arguments.
    pub generic: TokenStream,
}

/// A `schemars` field has none, because its schema is known only at run time.
pub fn type_checks(model: &Type) -> TypeChecks {
    let mut all = TypeChecks::default();
    for field in model.read_fields() {
        if field.attrs.schemars.is_some() {
            continue;
        }
        let ty = field.wire_type();
        let checks = checks_at(&field.attrs, ty, &CLASSES);
        if bounds::mentions(ty, &model.input.generics) {
            all.generic.extend(quote!(#(#checks;)*));
        } else {
            all.concrete.extend(quote!(#(const _: () = #checks;)*));
        }
    }
    all
}

fn checks_at(attrs: &Attrs, ty: &syn::Type, classes: &[&str]) -> Vec<TokenStream> {
    let mut checks = Vec::new();
    for rule in &attrs.rules {
        let Some((class, deeper)) = classes.split_first() else {
            let message = "`each` nests two deep at most: give the inner list a type of its own";
            return vec![syn::Error::new(rule.span, message).into_compile_error()];
        };
        if let RuleKind::Each(inner) = &rule.kind {
            checks.extend(checks_at(inner, ty, deeper));
        }
        checks.push(check(rule, ty, class));
    }
    checks
}

fn check(rule: &Rule, ty: &syn::Type, class: &str) -> TokenStream {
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
        RuleKind::Each(_) => ("has_items", "a list or a map"),
        RuleKind::Verbatim => (
            "is_text_or_number",
            "text, a number or a date; use `each(...)` for a list's items",
        ),
        RuleKind::OneOf(_) | RuleKind::Pattern(_) | RuleKind::Email | RuleKind::Url => (
            "is_text",
            "text, such as `String`; use `each(...)` for a list's items",
        ),
    };
    let shaped = as_shaped(ty);
    let class = format_ident!("{class}");
    let test = format_ident!("{test}");
    let holds = quote!(#shaped::#class.#test());
    let message = format!("`{}` needs {needs}", rule.key);
    quote_spanned!(rule.span=> ::core::assert!(#holds, #message))
}
