//! Reads `#[llm(...)]` and doc comments.

use proc_macro2::Span;
use quote::ToTokens;
use serde_derive_internals::Ctxt;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprPath, Lit, LitInt, LitStr, Meta, Token, Type};

/// Where an attribute stands, which decides the keys that it may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Type,
    Variant,
    Field,
    Each,
}

const RULES: &[&str] = &[
    "one_of",
    "non_empty",
    "min",
    "max",
    "min_len",
    "max_len",
    "pattern",
    "email",
    "url",
    "unique",
    "each",
    "verbatim",
];

impl Place {
    const ALL: [Self; 3] = [Self::Field, Self::Type, Self::Variant];

    fn keys(self) -> impl Iterator<Item = &'static str> {
        let (rules, others): (&[_], &[_]) = match self {
            Self::Type => (
                &[],
                &[
                    "description",
                    "example",
                    "validate",
                    "wire",
                    "allow_extra_keys",
                    "repair_prompt",
                    "crate",
                    "grounded",
                    "day_first",
                    "month_first",
                ],
            ),
            Self::Variant => (&[], &["description", "example", "wire"]),
            Self::Field => (
                RULES,
                &[
                    "description",
                    "example",
                    "validate",
                    "wire",
                    "schemars",
                    "inferred",
                    "day_first",
                    "month_first",
                ],
            ),
            Self::Each => (RULES, &["validate"]),
        };
        rules.iter().chain(others).copied()
    }

    fn takes(self, key: &str) -> bool {
        self.keys().any(|known| known == key)
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Type => "the type",
            Self::Variant => "a variant",
            Self::Field => "a field",
            Self::Each => "`each(...)`",
        }
    }
}

#[derive(Default)]
pub struct Attrs {
    pub rules: Vec<Rule>,
    pub validators: Vec<ExprPath>,
    pub description: String,
    pub examples: Vec<String>,
    pub wire: Option<Type>,
    pub schemars: Option<Span>,
    pub day_first: Option<Span>,
    pub month_first: Option<Span>,
    pub grounded: Option<Span>,
    pub inferred: Option<Span>,
    pub allow_extra_keys: bool,
    pub repair_prompt: Option<LitStr>,
    pub crate_path: Option<syn::Path>,
}

pub struct Rule {
    pub key: String,
    pub span: Span,
    pub kind: RuleKind,
}

pub enum RuleKind {
    OneOf(Vec<String>),
    NonEmpty,
    Min(String),
    Max(String),
    MinLen(usize),
    MaxLen(usize),
    Pattern(LitStr),
    Email,
    Url,
    Unique,
    Verbatim,
    Each(Box<Attrs>),
}

impl Attrs {
    pub fn read(errors: &Ctxt, attrs: &[Attribute], place: Place) -> Self {
        let mut read = Self {
            description: doc_comment(attrs),
            ..Self::default()
        };
        let mut seen = Vec::new();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("llm")) {
            if let Err(error) =
                attr.parse_nested_meta(|meta| read.entry(errors, &meta, place, &mut seen))
            {
                errors.syn_error(error);
            }
        }
        read
    }

    pub fn each(&self) -> Option<&Attrs> {
        self.rules.iter().find_map(|rule| match &rule.kind {
            RuleKind::Each(inner) => Some(&**inner),
            _ => None,
        })
    }

    pub fn has_validator(&self) -> bool {
        !self.validators.is_empty() || self.each().is_some_and(Self::has_validator)
    }

    pub fn has_verbatim(&self) -> bool {
        let is_verbatim = |rule: &Rule| matches!(rule.kind, RuleKind::Verbatim);
        self.rules.iter().any(is_verbatim) || self.each().is_some_and(Self::has_verbatim)
    }

    fn entry(
        &mut self,
        errors: &Ctxt,
        meta: &ParseNestedMeta,
        place: Place,
        seen: &mut Vec<String>,
    ) -> syn::Result<()> {
        let key = meta.path.to_token_stream().to_string();
        if !place.takes(&key) {
            errors.error_spanned_by(&meta.path, unknown_key(&key, place));
            // Go on to the next key, so that one build shows every mistake.
            while !meta.input.is_empty() && !meta.input.peek(Token![,]) {
                meta.input.parse::<proc_macro2::TokenTree>()?;
            }
            return Ok(());
        }
        if seen.contains(&key) && key != "example" && key != "validate" {
            errors.error_spanned_by(&meta.path, format!("`{key}` is given twice"));
        }
        seen.push(key.clone());
        match key.as_str() {
            "description" => self.description = meta.value()?.parse::<LitStr>()?.value(),
            "example" => self.examples.push(example(meta)?),
            "validate" => self.validators.push(bare_or_quoted(meta)?),
            "wire" => self.wire = Some(bare_or_quoted(meta)?),
            "crate" => self.crate_path = Some(bare_or_quoted(meta)?),
            "schemars" => self.schemars = Some(meta.path.span()),
            "day_first" => self.day_first = Some(flag(&key, meta)?),
            "month_first" => self.month_first = Some(flag(&key, meta)?),
            "grounded" => self.grounded = Some(flag(&key, meta)?),
            "inferred" => self.inferred = Some(flag(&key, meta)?),
            "allow_extra_keys" => self.allow_extra_keys = true,
            "repair_prompt" => self.repair_prompt = Some(meta.value()?.parse()?),
            _ => self.rules.push(Rule {
                kind: rule(errors, &key, meta)?,
                span: meta.path.span(),
                key,
            }),
        }
        Ok(())
    }
}

fn rule(errors: &Ctxt, key: &str, meta: &ParseNestedMeta) -> syn::Result<RuleKind> {
    Ok(match key {
        "one_of" => RuleKind::OneOf(choices(meta)?),
        "min" => RuleKind::Min(number(meta)?),
        "max" => RuleKind::Max(number(meta)?),
        "min_len" => RuleKind::MinLen(meta.value()?.parse::<LitInt>()?.base10_parse()?),
        "max_len" => RuleKind::MaxLen(meta.value()?.parse::<LitInt>()?.base10_parse()?),
        "pattern" => RuleKind::Pattern(meta.value()?.parse()?),
        "each" => {
            let mut inner = Attrs::default();
            let mut seen = Vec::new();
            meta.parse_nested_meta(|meta| inner.entry(errors, &meta, Place::Each, &mut seen))?;
            RuleKind::Each(Box::new(inner))
        }
        _ => {
            flag(key, meta)?;
            match key {
                "non_empty" => RuleKind::NonEmpty,
                "email" => RuleKind::Email,
                "url" => RuleKind::Url,
                "unique" => RuleKind::Unique,
                _ => RuleKind::Verbatim,
            }
        }
    })
}

/// Where a key that takes no value stands.
fn flag(key: &str, meta: &ParseNestedMeta) -> syn::Result<Span> {
    if meta.input.peek(Token![=]) {
        return Err(meta.error(format!("`{key}` takes no value: write `{key}` alone")));
    }
    Ok(meta.path.span())
}

fn bare_or_quoted<T: syn::parse::Parse>(meta: &ParseNestedMeta) -> syn::Result<T> {
    let value = meta.value()?;
    if value.peek(LitStr) {
        value.parse::<LitStr>()?.parse()
    } else {
        value.parse()
    }
}

fn choices(meta: &ParseNestedMeta) -> syn::Result<Vec<String>> {
    let value = meta.value()?;
    if value.peek(LitStr) {
        let list = value.parse::<LitStr>()?.value();
        let choices = list.split(',').map(str::trim);
        return Ok(choices
            .filter(|choice| !choice.is_empty())
            .map(String::from)
            .collect());
    }
    if !value.peek(syn::token::Bracket) {
        return Err(value.error(r#"expected `"a,b"` or `["a", "b"]`"#));
    }
    let list;
    syn::bracketed!(list in value);
    let literals = list.parse_terminated(<LitStr as syn::parse::Parse>::parse, Token![,])?;
    Ok(literals.iter().map(LitStr::value).collect())
}

/// The literal as JSON writes it.
fn number_text(literal: &Lit) -> Option<String> {
    let digits = match literal {
        Lit::Int(int) => int.base10_digits(),
        Lit::Float(float) => float.base10_digits(),
        _ => return None,
    };
    digits
        .parse::<f64>()
        .is_ok_and(f64::is_finite)
        .then(|| digits.trim_end_matches('.').to_owned())
}

fn number(meta: &ParseNestedMeta) -> syn::Result<String> {
    let value = meta.value()?;
    let span = value.span();
    let text = value.parse::<Lit>().ok().as_ref().and_then(number_text);
    text.ok_or_else(|| syn::Error::new(span, "expected a number literal, such as `1` or `-0.5`"))
}

fn example(meta: &ParseNestedMeta) -> syn::Result<String> {
    match meta.value()?.parse()? {
        Lit::Str(text) => Ok(text.value()),
        Lit::Bool(flag) => Ok(flag.value.to_string()),
        other => number_text(&other)
            .ok_or_else(|| syn::Error::new(other.span(), "expected a string, number or bool")),
    }
}

fn doc_text(attr: &Attribute) -> Option<String> {
    if let Meta::NameValue(doc) = &attr.meta
        && doc.path.is_ident("doc")
        && let Expr::Lit(literal) = &doc.value
        && let Lit::Str(text) = &literal.lit
    {
        return Some(text.value());
    }
    None
}

fn doc_comment(attrs: &[Attribute]) -> String {
    let texts: Vec<_> = attrs.iter().filter_map(doc_text).collect();
    let whole = texts.join("\n");
    let lines: Vec<_> = whole.lines().map(str::trim).collect();
    lines.join("\n").trim().to_owned()
}

fn unknown_key(key: &str, place: Place) -> String {
    if let Some(home) = Place::ALL.into_iter().find(|other| other.takes(key)) {
        return format!(
            "`{key}` belongs on {}, not on {}",
            home.describe(),
            place.describe()
        );
    }
    // This measure favours a shared start, so a longer spelling finds its stem.
    let likeness = |known: &&str| strsim::jaro_winkler(key, known);
    let nearest = place
        .keys()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .unwrap_or_default();
    format!("unknown key `{key}`; the nearest known one is `{nearest}`")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_likely_spelling_finds_its_key() {
        for (written, meant) in [
            ("oneof", "one_of"),
            ("minimum", "min"),
            ("max_length", "max_len"),
            ("not_empty", "non_empty"),
            ("patern", "pattern"),
            ("desc", "description"),
            ("examples", "example"),
        ] {
            let message = super::unknown_key(written, super::Place::Field);
            assert!(message.ends_with(&format!("`{meant}`")), "{message}");
        }
    }
}
