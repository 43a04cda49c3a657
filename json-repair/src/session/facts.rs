//! What the source says of the values in a tree.

use std::ops::Range;

use crate::check::{Issue, IssueKind};
use crate::read::{Content, Reader, Tree};
use crate::shape::name::fold;
use crate::shape::number::Exact;
use crate::shape::{Kind, Shape, hash};
use crate::source::{Places, Source, folded_words, units};

#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub shape: &'a Shape,
    pub source: Option<&'a Source>,
}

impl<'a> Facts<'a> {
    /// What the type has in the place of `tree`.
    pub fn kind(self, tree: &Tree) -> Option<&'a Kind> {
        Some(&self.shape[tree.node?].kind)
    }

    /// What is wrong with `tree`, taken alone.
    pub fn issues_of(self, tree: &Tree, reader: Reader) -> Vec<Issue> {
        tree.issues(self.shape, reader, self.source.map(|source| source as _))
    }

    /// Choices and bools are the model's judgement, so the source need not have their words.
    pub fn is_judgement(self, leaf: &Tree) -> bool {
        let is_choice = leaf.node.is_some_and(|id| self.shape[id].is_choice());
        is_choice
            || matches!(self.kind(leaf), Some(Kind::Bool | Kind::External { .. }))
            || matches!(leaf.content, Content::Bool(_))
    }

    /// Whether the type has a number in this place.
    pub fn wants_number(self, leaf: &Tree) -> bool {
        matches!(
            self.kind(leaf),
            Some(Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal { .. })
        )
    }

    /// Whether it is a number, a date or a time.
    pub fn is_figure(self, leaf: &Tree) -> bool {
        match &leaf.content {
            Content::Number(_) => true,
            Content::Text(text) if self.wants_number(leaf) => {
                Source::new(text.as_str()).has_any_number()
            }
            Content::Text(text) => Source::new(text.as_str()).has_any_moment(),
            _ => false,
        }
    }

    /// The texts, numbers and dates in `tree`.
    pub fn of(self, tree: &Tree) -> impl Iterator<Item = &Tree> {
        tree.leaves().filter(move |leaf| !self.is_judgement(leaf))
    }

    /// The texts in `tree` that are no numbers or dates, which are what tells one item from another.
    pub fn names(self, tree: &Tree) -> impl Iterator<Item = &Tree> {
        let is_name = move |leaf: &&Tree| {
            let is_date = leaf
                .node
                .is_some_and(|id| self.shape[id].date_format().is_some());
            leaf.text().is_some() && !is_date && !self.wants_number(leaf)
        };
        self.of(tree).filter(is_name)
    }

    /// Whether all of the source is text that can be searched.
    pub fn can_search(self) -> bool {
        self.source.is_some_and(|source| !source.has_attachments())
    }

    /// Whether the source's text says `leaf`.
    pub fn is_said(self, leaf: &Tree) -> bool {
        self.source.is_some_and(|source| says(source, leaf))
    }

    /// Whether the source has any word of `name`, which is a choice or a key.
    pub fn mentions(self, name: &str) -> bool {
        let Some(source) = self.source else {
            return false;
        };
        let has = |word: &str| !source.find_words(word).is_empty();
        let mut words = folded_words(name).map(|(word, _)| word);
        words.any(|word| has(&word))
            || units::names_of(name).any(|other| has(other) || has(&format!("{other}s")))
    }

    /// Whether `leaf` may have come from the source. Where that cannot be searched, anything may.
    pub fn may_be_said(self, leaf: &Tree) -> bool {
        !is_blank(leaf) && (!self.can_search() || self.is_said(leaf))
    }

    /// Whether any text, number or date in `tree` may have come from the source.
    pub fn may_have_said_any(self, tree: &Tree) -> bool {
        self.of(tree).any(|fact| self.may_be_said(fact))
    }

    /// Whether the source names nothing of `item`, although it names other things in the `draft`.
    pub fn is_unfounded(self, item: &Tree, draft: &Tree) -> bool {
        let is_named = |tree| self.names(tree).any(|name| self.may_be_said(name));
        self.names(item).next().is_some() && !is_named(item) && is_named(draft)
    }

    /// How often the source has the words of `name`.
    pub fn times_said(self, name: &Tree) -> usize {
        match (&name.content, self.source) {
            (Content::Text(words), Some(source)) => source.find_words(words).len(),
            _ => 0,
        }
    }

    /// Each place where the source says `leaf`, in order. Exact ones rule out the others.
    pub fn places(self, leaf: &Tree) -> Places {
        let Some(source) = self.source else {
            return Places::default();
        };
        let is_number = matches!(leaf.content, Content::Number(_)) || self.wants_number(leaf);
        match (&leaf.content, number_in(leaf)) {
            (_, Some(number)) if is_number => places_of_number(source, number),
            (Content::Text(text), _) => places_of_text(source, text),
            _ => Places::default(),
        }
    }

    /// Whether `issue` is a rule that the source's own numbers or dates break.
    pub fn breaks_as_said(self, issue: &Issue, draft: &Tree) -> bool {
        let value = draft.get(issue.path().segments());
        matches!(issue.kind(), IssueKind::Range | IssueKind::Custom)
            && value.is_some_and(|value| self.has_only_said_figures(value))
    }

    /// Whether `issue`, which was found outside the loop, is about what the source says.
    pub fn is_rejected_as_said(self, issue: &Issue, draft: &Tree) -> bool {
        self.breaks_as_said(issue, draft) || self.is_about_a_said_name(issue, draft)
    }

    fn is_about_a_said_name(self, issue: &Issue, draft: &Tree) -> bool {
        let value = draft.get(issue.path().segments());
        value.is_some_and(|value| {
            value.text().is_some()
                && !self.is_judgement(value)
                && !is_prose(value)
                && self.is_said(value)
        })
    }

    /// Whether the source has the text `leaf` only as a piece of a longer code, as `C-17` in `C-17-B`.
    pub fn is_piece_of_a_code(self, leaf: &Tree) -> bool {
        let (Some(source), Content::Text(_)) = (self.source, &leaf.content) else {
            return false;
        };
        let text = source.text();
        let is_joined = |place: &Range<usize>| {
            goes_on(text[place.end..].chars()) || goes_on(text[..place.start].chars().rev())
        };
        let places = self.places(leaf);
        !places.is_empty() && places.iter().all(is_joined)
    }

    /// Whether `tree` has numbers or dates, and the source says each of them.
    pub fn has_only_said_figures(self, tree: &Tree) -> bool {
        let mut figures = self.of(tree).filter(|leaf| self.is_figure(leaf)).peekable();
        figures.peek().is_some() && figures.all(|figure| self.is_said(figure))
    }

    /// Whether `new` is `old` in another form, or a part of it: `31` for "31 years", or "555-1234"
    /// for "555 1234".
    pub fn is_respelling(self, old: &Tree, new: &Tree) -> bool {
        let old_text = match (&old.content, &new.content) {
            (Content::Number(_), Content::Number(_)) => {
                return Meaning::of(old) == Meaning::of(new);
            }
            (Content::Text(text) | Content::Number(text), _) => text,
            _ => return false,
        };
        if says(&Source::new(old_text.as_str()), new) {
            return true;
        }
        // Without its point or its sign, a number is another number.
        let is_number =
            number_in(new).is_some() && (number_in(old).is_some() || self.wants_number(new));
        !is_number
            && new
                .text()
                .is_some_and(|text| squeezed(text) == squeezed(old_text))
    }

    /// Whether `new` is `old` in another form, with none of its words lost. A figure may shed the
    /// words around it, and so may a value that stood where the type has no place for it.
    pub fn is_all_of(self, old: &Tree, new: &Tree) -> bool {
        let is_shorter = match (old.text(), new.text()) {
            (Some(old), Some(new)) => squeezed(new).len() < squeezed(old).len(),
            _ => false,
        };
        let may_be_shorter = old.node.is_none() || self.is_figure(new);
        self.is_respelling(old, new) && (may_be_shorter || !is_shorter)
    }
}

/// Whether the characters beside a value join it to more of a code.
fn goes_on(mut beside: impl Iterator<Item = char>) -> bool {
    matches!(beside.next(), Some('-' | '_' | '/'))
        && beside.next().is_some_and(char::is_alphanumeric)
}

/// The letters and digits of `text`, without case.
fn squeezed(text: &str) -> String {
    folded_words(text).map(|(word, _)| word).collect()
}

fn places_of_number(source: &Source, number: &str) -> Places {
    let mut places = source.find_number(number).to_vec();
    places.sort_by_key(|place| place.start);
    places.into()
}

fn places_of_text(source: &Source, text: &str) -> Places {
    let mut places = source.find_exactly(text);
    if places.is_empty() {
        places = source.find_words(text);
    }
    if places.is_empty() {
        places = source.find_moment(text);
    }
    places
}

pub(super) fn is_blank(leaf: &Tree) -> bool {
    matches!(&leaf.content, Content::Text(text) if text.trim().is_empty())
}

/// The digits of a number, which the reader also takes from a string.
pub(super) fn number_in(leaf: &Tree) -> Option<&str> {
    match &leaf.content {
        Content::Number(digits) => Some(digits),
        Content::Text(text) => {
            let is_number = text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                && text.trim_end() == text
                && serde_json::from_str::<serde_json::Number>(text).is_ok();
            is_number.then_some(text)
        }
        _ => None,
    }
}

/// Whether `text` says `leaf`, in any spelling.
pub(super) fn says(text: &Source, leaf: &Tree) -> bool {
    match (&leaf.content, number_in(leaf)) {
        (_, Some(number)) => !text.find_number(number).is_empty(),
        (Content::Text(words), _) => text.has_text(words),
        (Content::Bool(flag), _) => text.has_text(if *flag { "true" } else { "false" }),
        _ => false,
    }
}

/// What a leaf means. Two spellings that the reader takes for the same value mean the same.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Meaning {
    Number(Exact),
    Words(String),
}

impl Meaning {
    pub fn of(leaf: &Tree) -> Self {
        match (&leaf.content, number_in(leaf)) {
            (_, Some(number)) => Self::Number(Exact::parse(number)),
            (Content::Text(text), _) => Self::Words(fold(text)),
            _ => Self::Words(leaf.to_string()),
        }
    }
}

/// Whether `leaf` is a sentence rather than a name, a code or an address.
pub(super) fn is_prose(leaf: &Tree) -> bool {
    const FEWEST_WORDS: usize = 6;
    let Content::Text(text) = &leaf.content else {
        return false;
    };
    let words = text.split_whitespace().count();
    let lower = text
        .split_whitespace()
        .filter(|word| word.starts_with(char::is_lowercase));
    words >= FEWEST_WORDS && lower.count() * 2 >= words
}

/// A hash of what a value means, in which key order and null members make no difference.
pub(super) fn digest(tree: &Tree) -> u64 {
    match &tree.content {
        Content::List(items) => hash(items.iter().map(digest).collect::<Vec<_>>()),
        Content::Object(members) => {
            let present = members.iter().filter(|(_, value)| !value.is_null());
            present
                .map(|(key, value)| hash((key, digest(value))))
                .fold(0, u64::wrapping_add)
        }
        _ => hash(Meaning::of(tree)),
    }
}
