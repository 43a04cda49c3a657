//! The built-in rules. Each check calls `broken` once for every rule that the value breaks.

use std::fmt;

use super::witness::{Claim, Testimony, Witness};
use crate::shape::blueprint::Rule;
use crate::shape::name::Name;
use crate::shape::shaped::{Measure, Shaped};
use crate::shape::{Rules, quoted};

/// A broken rule. It displays as what was expected.
#[derive(Clone, Copy)]
pub(crate) enum Broken<'a> {
    OneOf(&'a [Name]),
    Blank,
    AtLeast(&'static str),
    AtMost(&'static str),
    TooFew(usize, &'static str),
    TooMany(usize, &'static str),
    Pattern(&'static str),
    Format(&'static str),
    NotInSource,
    NoSource,
    SourceIsAttached,
}

impl fmt::Display for Broken<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        match *self {
            Self::OneOf(names) => f.write_str(&one_of(names.iter())),
            Self::Blank => f.write_str("text that is not blank"),
            Self::AtLeast(bound) => write!(f, "at least {bound}"),
            Self::AtMost(bound) => write!(f, "at most {bound}"),
            Self::TooFew(count, unit) => write!(f, "at least {count} {unit}{}", plural(count)),
            Self::TooMany(count, unit) => write!(f, "at most {count} {unit}{}", plural(count)),
            Self::Pattern(pattern) => write!(f, "text that matches {pattern}"),
            Self::Format(hint) => f.write_str(hint),
            Self::NotInSource => f.write_str("words copied exactly from the text"),
            Self::NoSource => f.write_str("a source text to check this `verbatim` field against (use `Reader::read_with_source`, or `.source(text)` on a repair)"),
            Self::SourceIsAttached => f.write_str("words that the text has, because `verbatim` cannot look into an image or a PDF (pass the file's text too, or drop the rule)"),
        }
    }
}

pub(crate) fn one_of<'a>(names: impl Iterator<Item = &'a Name>) -> String {
    const MOST: usize = 40;
    let mut listed: Vec<_> = names
        .take(MOST + 1)
        .map(|name| quoted(name.wire()))
        .collect();
    if let Some(beyond) = listed.get_mut(MOST) {
        *beyond = "…".to_owned();
    }
    format!("one of {}", listed.join(", "))
}

/// The rule that a `verbatim` value breaks, if any.
fn unless_said(claim: Claim, source: Option<&dyn Witness>) -> Option<Broken<'static>> {
    let Some(source) = source else {
        return Some(Broken::NoSource);
    };
    match source.says(claim) {
        Testimony::Said => None,
        Testimony::NotSaid => Some(Broken::NotInSource),
        Testimony::MayBeInAttachment => Some(Broken::SourceIsAttached),
    }
}

#[inline]
pub(crate) fn text<'a>(
    rules: &'a Rules,
    text: &str,
    source: Option<&dyn Witness>,
    mut broken: impl FnMut(Broken<'a>),
) {
    if let Some(names) = rules
        .one_of
        .as_ref()
        .filter(|names| names.iter().all(|name| name.wire() != text))
    {
        broken(Broken::OneOf(names));
    }
    if rules.non_empty
        && !text.starts_with(|c: char| c.is_ascii_graphic())
        && text.chars().all(char::is_whitespace)
    {
        broken(Broken::Blank);
    }
    if rules.min_len.is_some() || rules.max_len.is_some() {
        length(
            rules.min_len,
            rules.max_len,
            text.chars().count(),
            "character",
            &mut broken,
        );
    }
    for (pattern, _) in rules
        .patterns
        .iter()
        .filter(|(_, regex)| !regex.is_match(text))
    {
        broken(Broken::Pattern(pattern));
    }
    for format in rules
        .formats
        .iter()
        .filter(|format| !(format.accepts)(text))
    {
        broken(Broken::Format(format.hint));
    }
    if rules.verbatim {
        let claim = if rules.is_formatted {
            Claim::Formatted(text)
        } else {
            Claim::Words(text)
        };
        if let Some(rule) = unless_said(claim, source) {
            broken(rule);
        }
    }
}

/// `text` is the number as written, which settles what `rounded` cannot.
#[inline]
pub(crate) fn number<'a>(
    rules: &'a Rules,
    rounded: f64,
    text: &str,
    source: Option<&dyn Witness>,
    mut broken: impl FnMut(Broken<'a>),
) {
    if let Some(min) = rules
        .min
        .as_ref()
        .filter(|min| min.place(rounded, text).is_lt())
    {
        broken(Broken::AtLeast(min.text));
    }
    if let Some(max) = rules
        .max
        .as_ref()
        .filter(|max| max.place(rounded, text).is_gt())
    {
        broken(Broken::AtMost(max.text));
    }
    if rules.verbatim
        && let Some(rule) = unless_said(Claim::Number(text), source)
    {
        broken(rule);
    }
}

#[inline]
pub(crate) fn items<'a>(rules: &Rules, count: usize, broken: impl FnMut(Broken<'a>)) {
    length(rules.least_len(), rules.max_len, count, "item", broken);
}

#[inline]
fn length<'a>(
    least: Option<usize>,
    most: Option<usize>,
    len: usize,
    unit: &'static str,
    mut broken: impl FnMut(Broken<'a>),
) {
    if let Some(least) = least.filter(|&least| len < least) {
        broken(Broken::TooFew(least, unit));
    }
    if let Some(most) = most.filter(|&most| len > most) {
        broken(Broken::TooMany(most, unit));
    }
}

/// Whether a field's default value passes its rules. If not, the model has to give the field.
pub fn passes<T: Shaped>(default: &T, rules: &[Rule]) -> bool {
    let rules = Rules::merged(rules);
    let mut passes = true;
    let broken = |rule| passes &= matches!(rule, Broken::NoSource);
    match default.measure() {
        Measure::Text(words) => text(&rules, words, None, broken),
        Measure::Number(digits) => match digits.parse::<f64>() {
            Ok(rounded) if rounded.is_finite() => number(&rules, rounded, &digits, None, broken),
            _ => return false,
        },
        Measure::Items(count) => items(&rules, count, broken),
        Measure::Unknown => {}
    }
    passes
}
