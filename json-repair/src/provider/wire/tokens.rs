//! Finds the place of each token that a server reports in the text of its reply.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::{Probability, Token};

/// A token as the server reports it, before its place is known.
pub(in crate::provider) struct Piece {
    pub bytes: Vec<u8>,
    pub probability: Probability,
    pub alternatives: Vec<(String, Probability)>,
}

/// A token in the form that OpenAI uses and others copy.
#[derive(Deserialize)]
struct Entry {
    token: String,
    logprob: f32,
    bytes: Option<Vec<u8>>,
    top_logprobs: Option<Vec<Alternative>>,
}

#[derive(Deserialize)]
struct Alternative {
    token: String,
    logprob: Option<f32>,
}

impl Piece {
    /// Reads a list in OpenAI's form. One that is malformed gives none, and spoils no reply.
    pub fn list(json: &RawValue) -> Vec<Self> {
        let entries: Vec<Entry> = serde_json::from_str(json.get()).unwrap_or_default();
        entries.into_iter().map(Self::from_entry).collect()
    }

    fn from_entry(entry: Entry) -> Self {
        let mut alternatives = Vec::new();
        for alternative in entry.top_logprobs.unwrap_or_default() {
            // JSON has no infinity, so some servers write null for an impossible token.
            let log = alternative.logprob.unwrap_or(f32::NEG_INFINITY);
            alternatives.push((alternative.token, Probability::from_log(log)));
        }
        Self {
            bytes: entry.bytes.unwrap_or_else(|| entry.token.into_bytes()),
            probability: Probability::from_log(entry.logprob),
            alternatives,
        }
    }

    /// How many bytes at the end of `text` are this token, if it ends with it.
    fn len_at_end_of(&self, text: &[u8]) -> Option<usize> {
        const REPLACEMENT: &[u8] = "\u{FFFD}".as_bytes();
        if text.ends_with(&self.bytes) {
            return Some(self.bytes.len());
        }
        // Some servers write a replacement character for each byte of a split character.
        let mut token = self.bytes.as_slice();
        let mut before = text;
        while let Some((expected, rest_of_token)) = token.split_last() {
            let (found, rest_of_text) = before.split_last()?;
            token = match token.strip_suffix(REPLACEMENT) {
                Some(rest) if !found.is_ascii() => rest,
                None if found == expected => rest_of_token,
                _ => return None,
            };
            before = rest_of_text;
        }
        Some(text.len() - before.len())
    }

    /// Whether it is written as special tokens are, such as `<|im_end|>`.
    fn looks_special(&self) -> bool {
        self.bytes.len() > 2 && self.bytes.starts_with(b"<") && self.bytes.ends_with(b">")
    }
}

/// The tokens of `text`, or none unless the pieces spell all of it.
///
/// Servers also report the reasoning that came before the text, and the token that ended it. The
/// reasoning may hold a draft of the same text, so the pieces are matched from the end.
pub(super) fn place(mut pieces: Vec<Piece>, text: &str, most_alternatives: u8) -> Vec<Token> {
    let mut unplaced = text.as_bytes();
    pieces.retain(|piece| !piece.bytes.is_empty());
    pieces.pop_if(|last| last.looks_special() && !unplaced.ends_with(&last.bytes));

    let mut tokens = Vec::new();
    while !unplaced.is_empty() {
        let Some(piece) = pieces.pop() else {
            return Vec::new();
        };
        let Some(len) = piece.len_at_end_of(unplaced) else {
            return Vec::new();
        };
        let start = unplaced.len() - len;
        let mut token = Token::new(start..unplaced.len(), piece.probability);
        token.alternatives = piece.alternatives;
        token.alternatives.truncate(most_alternatives.into());
        tokens.push(token);
        unplaced = &unplaced[..start];
    }
    tokens.reverse();
    tokens
}
