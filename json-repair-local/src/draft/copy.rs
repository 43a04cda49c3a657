//! Finds the token that would go on copying from the source.

use std::cmp::Reverse;

use llguidance::toktrie::SimpleVob;

use crate::sample::is_allowed;
use crate::vocabulary::Vocabulary;

/// A match of this many bytes shows that the model is copying.
const LONG_MATCH: usize = 12;
/// A match of this many bytes settles where it is copying from, so no more are compared.
const LONGEST_MATCH: usize = 24;

/// The text that a reply is likely to copy from.
pub(super) struct Source<'a> {
    text: Vec<u8>,
    vocabulary: &'a Vocabulary,
}

/// A token of the source.
#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub token: u32,
    /// Where the token ends in the source.
    pub end: usize,
    pub kind: QuoteKind,
}

/// What tells a quote that is likely to be copied from one that is not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct QuoteKind {
    follows_long_match: bool,
    beginning: Beginning,
}

/// How a quote begins. A value is likelier to end before some beginnings than before others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Beginning {
    WithinWord,
    NewWord,
    Capital,
    Punctuation,
}

impl Beginning {
    fn of(text: &[u8]) -> Self {
        match text {
            [b' ', b'A'..=b'Z', ..] => Self::Capital,
            [b' ', ..] => Self::NewWord,
            [b'.' | b',' | b'-', next, ..] if next.is_ascii_alphanumeric() => Self::WithinWord,
            [first, ..] if first.is_ascii_punctuation() || first.is_ascii_whitespace() => {
                Self::Punctuation
            }
            _ => Self::WithinWord,
        }
    }
}

/// How good a place in the source is to go on from. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// How many bytes before the place equal the end of the value.
    matched: usize,
    match_opens_word: bool,
    /// How far past the cursor the place is. Places before the cursor wrap round, and come last.
    distance: Reverse<usize>,
}

impl<'a> Source<'a> {
    pub fn new(text: &str, vocabulary: &'a Vocabulary) -> Self {
        Self {
            text: text.into(),
            vocabulary,
        }
    }

    /// The allowed token that follows the best match for the end of `value`. Of matches that are
    /// as good, it takes the first from `cursor` on.
    pub fn continuation(
        &self,
        value: &[u8],
        cursor: usize,
        allowed: Option<&SimpleVob>,
    ) -> Option<Quote> {
        let mut best_rank = None;
        let mut best_quote = None;
        for start in 0..self.text.len() {
            let Some(rank) = self.rank(start, value, cursor) else {
                continue;
            };
            if best_rank.is_some_and(|best| best > rank) {
                continue;
            }
            let quote = self.quote(start, rank.matched);
            if is_allowed(quote.token, allowed) {
                best_rank = Some(rank);
                best_quote = Some(quote);
            }
        }
        best_quote
    }

    /// Gives nothing if `value` cannot go on at `start`.
    fn rank(&self, start: usize, value: &[u8], cursor: usize) -> Option<Rank> {
        let before = &self.text[..start];
        let pairs = before.iter().rev().zip(value.iter().rev());
        let equal = pairs.take_while(|(left, right)| left == right);
        let matched = equal.take(LONGEST_MATCH).count();
        let may_open_value = value.is_empty() && self.text[start].is_ascii_alphanumeric();
        if matched == 0 && !may_open_value {
            return None;
        }
        let before_match = before[..start - matched].last();
        Some(Rank {
            matched,
            match_opens_word: !before_match.is_some_and(u8::is_ascii_alphanumeric),
            distance: Reverse(start.wrapping_sub(cursor)),
        })
    }

    fn quote(&self, start: usize, matched: usize) -> Quote {
        let rest = &self.text[start..];
        let (token, length) = self.vocabulary.env().tok_trie().prefix_token_id(rest);
        Quote {
            token,
            end: start + length,
            kind: QuoteKind {
                follows_long_match: matched >= LONG_MATCH,
                beginning: Beginning::of(rest),
            },
        }
    }
}
