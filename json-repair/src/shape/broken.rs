//! The checks that need nothing but the value. Each calls `broken` once for every rule that fails.

use std::cmp::Ordering;
use std::fmt;

use super::json::quoted;
use super::name::Name;
use super::number::{Bound, Exact};
use super::rules::{Keyword, Rules};

/// A broken rule. It displays as what was expected.
#[derive(Clone, Copy)]
pub(crate) enum Broken<'a> {
    OneOf(&'a [Name]),
    Blank,
    AtLeast(&'a Bound),
    AtMost(&'a Bound),
    TooFew(usize, &'static str),
    TooMany(usize, &'static str),
    Pattern(&'a str),
    Format(Form<'a>),
    NotInSource,
    NoEvidence,
    NoSource,
    SourceIsAttached,
}

/// The form that a value should have had.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    /// The hint of a text format.
    Text(&'a str),
    Keyword(&'a Keyword),
}

impl Broken<'_> {
    /// Whether the fault is in the type or the call, so that no other reply would do better.
    pub fn is_uncheckable(self) -> bool {
        matches!(
            self,
            Self::NoSource
                | Self::SourceIsAttached
                | Self::Format(Form::Keyword(Keyword::Uncheckable(_)))
        )
    }
}

impl fmt::Display for Broken<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        match *self {
            Self::OneOf(names) => f.write_str(&one_of(names.iter())),
            Self::Blank => f.write_str("text that is not blank"),
            Self::AtLeast(bound) if bound.is_exclusive => write!(f, "more than {}", bound.text),
            Self::AtLeast(bound) => write!(f, "at least {}", bound.text),
            Self::AtMost(bound) if bound.is_exclusive => write!(f, "less than {}", bound.text),
            Self::AtMost(bound) => write!(f, "at most {}", bound.text),
            Self::TooFew(count, unit) => write!(f, "at least {count} {unit}{}", plural(count)),
            Self::TooMany(count, unit) => write!(f, "at most {count} {unit}{}", plural(count)),
            Self::Pattern(pattern) => write!(f, "text that matches {pattern}"),
            Self::Format(Form::Text(hint)) => f.write_str(hint),
            Self::Format(Form::Keyword(keyword)) => keyword.fmt(f),
            Self::NotInSource => f.write_str("words copied exactly from the text"),
            Self::NoEvidence => f.write_str("a value that the text has"),
            Self::NoSource => f.write_str("a source text"),
            Self::SourceIsAttached => f.write_str(
                "words that the text has, because `verbatim` and `grounded` cannot look into an image or a PDF \
                 (pass the file's text too, or drop the rule)",
            ),
        }
    }
}

/// The first of `names`, for a message.
pub(crate) fn one_of<'a>(names: impl Iterator<Item = &'a Name>) -> String {
    const MOST: usize = 40;
    let first = names.take(MOST + 1);
    let mut listed: Vec<_> = first.map(|name| quoted(name.wire())).collect();
    if let Some(beyond) = listed.get_mut(MOST) {
        *beyond = "…".to_owned();
    }
    format!("one of {}", listed.join(", "))
}

/// What a keyword is asked about.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Text(&'a str),
    Number(&'a str),
    /// A list, a map, a bool or a null.
    Other,
}

#[inline]
fn starts_visibly(text: &str) -> bool {
    text.as_bytes().first().is_some_and(u8::is_ascii_graphic)
}

fn is_among(number: &str, values: &[String]) -> bool {
    let number = Exact::parse(number);
    let mut numbers = values.iter().filter(|json| !json.starts_with('"'));
    numbers.any(|other| Exact::parse(other) == number)
}

impl Keyword {
    #[cold]
    fn allows(&self, subject: Subject) -> bool {
        match (self, subject) {
            (Self::Uncheckable(_), _) => false,
            (Self::MultipleOf(step), Subject::Number(number)) => {
                Exact::parse(number).is_multiple_of(&Exact::parse(step))
            }
            (Self::NumberIn(numbers), Subject::Number(number)) => is_among(number, numbers),
            (Self::NotIn(values), Subject::Number(number)) => !is_among(number, values),
            (Self::NotIn(values), Subject::Text(text)) => !values.contains(&quoted(text)),
            _ => true,
        }
    }
}

impl Rules {
    pub fn check_text<'a>(&'a self, text: &str, broken: &mut impl FnMut(Broken<'a>)) {
        if let Some(names) = &self.one_of
            && names.iter().all(|name| name.wire() != text)
        {
            broken(Broken::OneOf(names));
        }
        if self.non_empty && text.trim_start().is_empty() {
            broken(Broken::Blank);
        }
        if self.min_len.is_some() || self.max_len.is_some() {
            self.check_length(self.min_len, text.chars().count(), "character", broken);
        }
        for (pattern, regex) in &self.patterns {
            if !regex.is_match(text) {
                broken(Broken::Pattern(pattern));
            }
        }
        for format in &self.formats {
            if !(format.accepts)(text) {
                broken(Broken::Format(Form::Text(format.hint)));
            }
        }
        self.check_keywords(Subject::Text(text), broken);
    }

    #[inline]
    fn has_length_or_form(&self) -> bool {
        let has_form =
            !(self.patterns.is_empty() && self.formats.is_empty() && self.keywords.is_empty());
        has_form || self.min_len.is_some() || self.max_len.is_some()
    }

    /// Whether `text` is seen to pass at a glance, as most text under `one_of` or `non_empty` is.
    #[inline]
    pub fn plainly_allow(&self, text: &str) -> bool {
        if self.has_length_or_form() || self.verbatim || self.grounded || !starts_visibly(text) {
            return false;
        }
        self.one_of
            .as_ref()
            .is_none_or(|names| names.iter().any(|name| name.wire() == text))
    }

    /// `text` is the number as written, which settles what `rounded` cannot.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check_number<'a>(
        &'a self,
        rounded: f64,
        text: &str,
        broken: &mut impl FnMut(Broken<'a>),
    ) {
        if let Some(min) = &self.min
            && min.excludes(Ordering::Less, rounded, text)
        {
            broken(Broken::AtLeast(min));
        }
        if let Some(max) = &self.max
            && max.excludes(Ordering::Greater, rounded, text)
        {
            broken(Broken::AtMost(max));
        }
        self.check_keywords(Subject::Number(text), broken);
    }

    /// For a list or map of `count` items.
    #[inline]
    pub fn check_count<'a>(&'a self, count: usize, broken: &mut impl FnMut(Broken<'a>)) {
        self.check_length(self.least_len(), count, "item", broken);
        self.check_keywords(Subject::Other, broken);
    }

    /// For a bool or a null, which only a keyword that cannot be checked is about.
    pub fn check_literal<'a>(&'a self, broken: &mut impl FnMut(Broken<'a>)) {
        self.check_keywords(Subject::Other, broken);
    }

    #[inline]
    fn check_length<'a>(
        &self,
        least: Option<usize>,
        len: usize,
        unit: &'static str,
        broken: &mut impl FnMut(Broken<'a>),
    ) {
        if let Some(least) = least
            && len < least
        {
            broken(Broken::TooFew(least, unit));
        }
        if let Some(most) = self.max_len
            && len > most
        {
            broken(Broken::TooMany(most, unit));
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_keywords<'a>(&'a self, subject: Subject, broken: &mut impl FnMut(Broken<'a>)) {
        for keyword in &self.keywords {
            if !keyword.allows(subject) {
                broken(Broken::Format(Form::Keyword(keyword)));
            }
        }
    }

    /// Whether the value passes every rule that can be judged from its measure.
    pub(super) fn allow(&self, measure: &Measure) -> bool {
        let mut passes = true;
        let broken = &mut |_| passes = false;
        match measure {
            Measure::Text(text) => self.check_text(text, broken),
            Measure::Number(digits) => match digits.parse::<f64>() {
                Ok(rounded) if rounded.is_finite() => self.check_number(rounded, digits, broken),
                _ => return self.min.is_none() && self.max.is_none(),
            },
            Measure::Items(count) => self.check_count(*count, broken),
            Measure::Unknown => {}
        }
        passes
    }
}

/// The part of a value that rules and paths look at.
#[derive(PartialEq)]
#[allow(missing_docs, reason = "only the derive's output names it")]
pub enum Measure<'a> {
    Text(&'a str),
    Number(String),
    Items(usize),
    Unknown,
}
