//! Finds the token that would go on copying from the source.

use std::cmp::Reverse;

use llguidance::toktrie::SimpleVob;

use super::super::vocabulary::Vocabulary;

/// A match of this many bytes shows that the model is copying. Twice as many settle from where.
const LONG_MATCH: usize = 12;

pub(super) struct Source<'a> {
    text: &'a [u8],
    vocabulary: &'a Vocabulary,
}

/// A token of the source.
#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub token: u32,
    /// Where the token ends in the source.
    pub end: usize,
    pub kind: CopyKind,
}

/// What tells a likely copy from an unlikely one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CopyKind {
    pub long_match: bool,
    pub start: Start,
}

/// How the token begins. A value is likelier to end before some beginnings than others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Start {
    WithinWord,
    NewWord,
    Capital,
    Punctuation,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, vocabulary: &'a Vocabulary) -> Self {
        Self {
            text: text.as_bytes(),
            vocabulary,
        }
    }

    /// The allowed token after the best match for the end of `value`; of equals, the first from `cursor`.
    pub fn continuation(
        &self,
        value: &[u8],
        cursor: usize,
        allowed: Option<&SimpleVob>,
    ) -> Option<Quote> {
        let trie = self.vocabulary.env().tok_trie();
        let candidates = (0..self.text.len()).filter_map(|start| {
            let pairs = self.text[..start]
                .iter()
                .rev()
                .zip(value.iter().rev())
                .take(2 * LONG_MATCH);
            let matched = pairs.take_while(|(left, right)| left == right).count();
            let may_open_value = value.is_empty() && self.text[start].is_ascii_alphanumeric();
            if matched == 0 && !may_open_value {
                return None;
            }
            let opens_word = self.text[..start - matched]
                .last()
                .is_none_or(|byte| !byte.is_ascii_alphanumeric());
            let (token, length) = trie.prefix_token_id(&self.text[start..]);
            let rank = (matched, opens_word, Reverse(start.wrapping_sub(cursor)));
            allowed
                .is_none_or(|allowed| allowed.is_allowed(token))
                .then_some((rank, token, start, length))
        });
        let ((matched, ..), token, start, length) = candidates.max()?;
        let kind = CopyKind {
            long_match: matched >= LONG_MATCH,
            start: match self.text[start..] {
                [b' ', next, ..] if next.is_ascii_uppercase() => Start::Capital,
                [b' ', ..] => Start::NewWord,
                [b'.' | b',' | b'-', next, ..] if next.is_ascii_alphanumeric() => Start::WithinWord,
                [first, ..] if first.is_ascii_punctuation() || first.is_ascii_whitespace() => {
                    Start::Punctuation
                }
                _ => Start::WithinWord,
            },
        };
        Some(Quote {
            token,
            end: start + length,
            kind,
        })
    }
}
