//! Rejects misuse that shows in the source. Whether a rule suits its field's type is the compiler's
//! to say: see `expand::rules`.

use proc_macro2::Span;
use serde_derive_internals::Ctxt;
use syn::LitStr;

use crate::attr::{Attrs, Rule, RuleKind};
use crate::model::{Field, Type};

const PLACEHOLDERS: [&str; 3] = ["errors", "reply", "schema"];

pub fn misuse(errors: &Ctxt, model: &Type) {
    if let Some(lifetime) = model.input.generics.lifetimes().next() {
        errors.error_spanned_by(
            lifetime,
            "the value outlives the reply, so it cannot borrow: use `String` for `&str`",
        );
    }
    if let Some(remote) = model.serde.remote() {
        errors.error_spanned_by(
            remote,
            "a `remote` definition is never read itself: put `#[llm(wire = ...)]` on the fields that use it",
        );
    }
    if let Some(template) = &model.attrs.repair_prompt {
        placeholders(errors, template);
    }
    date_order(errors, &model.attrs);
    if let Some(span) = model.attrs.grounded
        && model.wire().is_none()
        && model.read_fields().is_empty()
        && model
            .variants()
            .iter()
            .all(|variant| variant.attrs.wire.is_none())
    {
        fail(
            errors,
            span,
            "`grounded` needs a text, a number or a date, and this type has none",
        );
    }
    for variant in model.variants() {
        if let Some(function) = variant.serde.deserialize_with()
            && variant.is_read_by_field()
        {
            errors.error_spanned_by(function, HIDDEN_WIRE_TYPE);
        }
    }
    let read = model.read_fields();
    for field in model.all_fields() {
        if read.iter().any(|other| std::ptr::eq(*other, field)) {
            wire_type(errors, field);
            date_order(errors, &field.attrs);
            inferred(errors, &field.attrs);
            rules(errors, &field.attrs);
        } else {
            unread(errors, field);
        }
    }
}

const HIDDEN_WIRE_TYPE: &str = "`with` and `deserialize_with` hide what the model must write: state it, as in `#[llm(wire = String)]`";

fn fail(errors: &Ctxt, span: Span, message: impl std::fmt::Display) {
    errors.syn_error(syn::Error::new(span, message));
}

fn date_order(errors: &Ctxt, attrs: &Attrs) {
    if let (Some(_), Some(span)) = (attrs.day_first, attrs.month_first) {
        fail(
            errors,
            span,
            "`day_first` and `month_first` contradict each other: keep one",
        );
    }
}

fn inferred(errors: &Ctxt, attrs: &Attrs) {
    if let Some(span) = attrs.inferred
        && attrs.has_verbatim()
    {
        fail(
            errors,
            span,
            "`inferred` and `verbatim` contradict each other: keep one",
        );
    }
}

fn wire_type(errors: &Ctxt, field: &Field) {
    if let Some(function) = field.serde.deserialize_with()
        && field.is_shaped()
    {
        errors.error_spanned_by(function, HIDDEN_WIRE_TYPE);
    }
    if field.serde.flatten() {
        flattened(errors, field);
    }
}

fn flattened(errors: &Ctxt, field: &Field) {
    if let Some(rule) = field.attrs.rules.iter().find(|rule| rule.key != "each") {
        let message = format!(
            "`{}` cannot apply to a flattened field, which has no value of its own: use `validate`",
            rule.key
        );
        fail(errors, rule.span, message);
    }
}

fn unread(errors: &Ctxt, field: &Field) {
    const WHY: &str = "serde does not read this field from the reply, so the rule would never run: use `validate` on the type";
    if let Some(rule) = field.attrs.rules.first() {
        fail(errors, rule.span, WHY);
    } else if let Some(validator) = field.attrs.validators.first() {
        errors.error_spanned_by(validator, WHY);
    }
}

fn rules(errors: &Ctxt, attrs: &Attrs) {
    for rule in &attrs.rules {
        match &rule.kind {
            RuleKind::OneOf(choices) => one_of(errors, rule, choices),
            RuleKind::Pattern(pattern) => {
                if let Err(error) = regex_syntax::parse(&pattern.value()) {
                    errors.error_spanned_by(pattern, error);
                }
            }
            RuleKind::Each(inner) => rules(errors, inner),
            _ => {}
        }
        for upper in attrs.rules.iter().filter(|upper| is_above(rule, upper)) {
            let message = format!(
                "`{}` is above `{}`, so no value could pass",
                rule.key, upper.key
            );
            fail(errors, rule.span, message);
        }
    }
}

fn one_of(errors: &Ctxt, rule: &Rule, choices: &[String]) {
    if choices.is_empty() {
        fail(errors, rule.span, "`one_of` needs at least one choice");
    }
    for (index, choice) in choices.iter().enumerate() {
        if choices[..index].contains(choice) {
            return fail(
                errors,
                rule.span,
                format!("`one_of` lists {choice:?} twice"),
            );
        }
    }
}

fn is_above(lower: &Rule, upper: &Rule) -> bool {
    match (&lower.kind, &upper.kind) {
        (RuleKind::Min(min), RuleKind::Max(max)) => {
            match (min.parse::<i128>(), max.parse::<i128>()) {
                (Ok(min), Ok(max)) => min > max,
                _ => min.parse::<f64>().ok() > max.parse::<f64>().ok(),
            }
        }
        (RuleKind::MinLen(min), RuleKind::MaxLen(max)) => min > max,
        (RuleKind::NonEmpty, RuleKind::MaxLen(max)) => *max == 0,
        _ => false,
    }
}

/// Only `{word}` is a placeholder, so a template can show JSON without escaping it.
fn placeholders(errors: &Ctxt, template: &LitStr) {
    for after_brace in template.value().split('{').skip(1) {
        let Some((word, _)) = after_brace.split_once('}') else {
            continue;
        };
        let is_word = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_word && !PLACEHOLDERS.contains(&word) {
            errors.error_spanned_by(
                template,
                format!("unknown placeholder `{{{word}}}`; use `{{errors}}`, `{{reply}}` or `{{schema}}`"),
            );
        }
    }
}
