//! What the source says of the values in a tree.

use std::ops::Range;

use crate::check::{Issue, IssueKind};
use crate::read::{Content, Tree};
use crate::shape::name::fold;
use crate::shape::number::Exact;
use crate::shape::{Kind, Shape, hash};
use crate::source::{Source, folded_words, units};

#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub shape: &'a Shape,
    pub source: Option<&'a Source>,
}

impl Facts<'_> {
    /// Choices and bools are the model's judgement, so the source need not have their words.
    pub fn is_judgement(self, leaf: &Tree) -> bool {
        let Some(node) = leaf.node.map(|id| &self.shape[id]) else {
            return matches!(leaf.content, Content::Bool(_));
        };
        node.is_choice()
            || matches!(node.kind, Kind::Bool | Kind::External { .. })
            || matches!(leaf.content, Content::Bool(_))
    }

    /// Whether the type has a number in this place.
    pub fn wants_number(self, leaf: &Tree) -> bool {
        let kind = leaf.node.map(|id| &self.shape[id].kind);
        matches!(
            kind,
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

    /// The texts in `tree`, which are what tells one item from another.
    pub fn names(self, tree: &Tree) -> impl Iterator<Item = &Tree> {
        let is_name = move |leaf: &&Tree| {
            matches!(leaf.content, Content::Text(_)) && !self.wants_number(leaf)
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
        let has = |word: &str| source.find_words(word).next().is_some();
        let mut words = folded_words(name).map(|(word, _)| word);
        words.any(|word| has(&word))
            || units::names_of(name).any(|other| has(other) || has(&format!("{other}s")))
    }

    /// Whether `leaf` may have come from the source. Where that cannot be searched, anything may.
    pub fn may_be_said(self, leaf: &Tree) -> bool {
        !is_blank(leaf) && (!self.can_search() || self.is_said(leaf))
    }

    /// Whether the source names nothing of `item`, although it names other things in the `draft`.
    pub fn is_unfounded(self, item: &Tree, draft: &Tree) -> bool {
        let is_named = |tree| self.names(tree).any(|name| self.may_be_said(name));
        self.names(item).next().is_some() && !is_named(item) && is_named(draft)
    }

    /// How often the source has the words of `name`.
    pub fn times_said(self, name: &Tree) -> usize {
        match (&name.content, self.source) {
            (Content::Text(words), Some(source)) => source.find_words(words).count(),
            _ => 0,
        }
    }

    /// Each place where the source says `leaf`, in order. Exact ones rule out the others.
    pub fn places(self, leaf: &Tree) -> Vec<Range<usize>> {
        let Some(source) = self.source else {
            return Vec::new();
        };
        let is_number = matches!(leaf.content, Content::Number(_)) || self.wants_number(leaf);
        let mut places = match (&leaf.content, number_in(leaf)) {
            (_, Some(number)) if is_number => source.find_number(number).to_vec(),
            (Content::Text(text), _) => {
                let mut places: Vec<_> = source.find_exactly(text).collect();
                if places.is_empty() {
                    places.extend(source.find_words(text));
                }
                if places.is_empty() {
                    places = source.find_moment(text);
                }
                places
            }
            _ => Vec::new(),
        };
        places.sort_by_key(|place| place.start);
        places
    }

    /// Whether `issue` is a rule that the source's own numbers or dates break.
    pub fn breaks_as_said(self, issue: &Issue, draft: &Tree) -> bool {
        let value = draft.get(issue.path().segments());
        matches!(issue.kind(), IssueKind::Range | IssueKind::Custom)
            && value.is_some_and(|value| self.has_only_said_figures(value))
    }

    /// Whether `tree` has numbers or dates, and the source says each of them.
    pub fn has_only_said_figures(self, tree: &Tree) -> bool {
        let mut figures = self.of(tree).filter(|leaf| self.is_figure(leaf)).peekable();
        figures.peek().is_some() && figures.all(|figure| self.is_said(figure))
    }

    /// Whether changing the choice `old` to `new` gives the numbers of `record` another unit, as
    /// from "cm" to "m".
    pub fn changes_unit(self, old: &Tree, new: &Tree, record: &Tree) -> bool {
        let (Content::Text(old_name), Content::Text(new_name)) = (&old.content, &new.content)
        else {
            return false;
        };
        let numbers = || record.children().filter_map(number_in);
        let is_beside_number = |name: &str| {
            self.source
                .is_some_and(|source| numbers().any(|number| source.has_beside(number, name)))
        };
        let is_unit =
            is_beside_number(old_name) || (units::is_known(old_name) && numbers().next().is_some());
        is_unit
            && self.may_be_said(old)
            && !units::are_same(old_name, new_name)
            && !is_beside_number(new_name)
    }
}

fn is_blank(leaf: &Tree) -> bool {
    matches!(&leaf.content, Content::Text(text) if text.trim().is_empty())
}

/// The digits of a number, which the reader also takes from a string.
fn number_in(leaf: &Tree) -> Option<&str> {
    match &leaf.content {
        Content::Number(digits) => Some(digits),
        Content::Text(text) => {
            let is_number =
                text.trim() == text && serde_json::from_str::<serde_json::Number>(text).is_ok();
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

/// Whether `new` is `old` in another form, or a part of it: `31` for "31 years", or "555-1234" for
/// "555 1234".
pub(super) fn is_respelling(old: &Tree, new: &Tree) -> bool {
    let (Content::Text(old_text) | Content::Number(old_text)) = &old.content else {
        return false;
    };
    let old_source = Source::new(old_text.as_str());
    if says(&old_source, new) {
        return true;
    }
    let Content::Text(new_text) = &new.content else {
        return false;
    };
    // Without its point or its sign, a number is another number.
    let is_one_number = number_in(old).is_some() && number_in(new).is_some();
    let squeezed = |text| folded_words(text).map(|(word, _)| word).collect::<String>();
    !is_one_number && squeezed(old_text) == squeezed(new_text)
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
