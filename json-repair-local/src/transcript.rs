//! Turns the tokens of a reply into its text, and finds where each lies in it.

use crate::reply::{Alternative, Token};
use crate::sample::{Choice, Odds};
use crate::vocabulary::Vocabulary;

/// The reply so far. The start of a character is held back until its last byte arrives.
pub(crate) struct Transcript<'a> {
    vocabulary: &'a Vocabulary,
    token_count: usize,
    /// The bytes of all the tokens.
    bytes: Vec<u8>,
    /// How many of them are in `text`.
    decoded: usize,
    text: String,
    /// The tokens that have odds, each with where it ends in `bytes`.
    scored: Vec<(usize, Odds)>,
}

impl<'a> Transcript<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Self {
            vocabulary,
            token_count: 0,
            bytes: Vec::new(),
            decoded: 0,
            text: String::new(),
            scored: Vec::new(),
        }
    }

    pub fn token_count(&self) -> usize {
        self.token_count
    }

    /// Adds tokens, and returns the text that they complete.
    pub fn extend(&mut self, choices: Vec<Choice>) -> &str {
        for Choice { token, odds } in choices {
            self.token_count += 1;
            self.bytes.extend(self.vocabulary.bytes(token));
            if let Some(odds) = odds {
                self.scored.push((self.bytes.len(), odds));
            }
        }
        let held_back = unfinished_character(&self.bytes[self.decoded..]).len();
        self.decode_up_to(self.bytes.len() - held_back)
    }

    /// Gives up on a character that was never finished, and returns the text that stands for it.
    pub fn flush(&mut self) -> &str {
        self.decode_up_to(self.bytes.len())
    }

    pub fn into_text_and_tokens(self) -> (String, Vec<Token>) {
        if self.scored.is_empty() {
            return (self.text, Vec::new());
        }
        let offsets = text_offsets(&self.bytes);
        let mut tokens = Vec::new();
        let mut start = 0;
        for (end_in_bytes, odds) in self.scored {
            // A reply that is cut off inside a character has tokens beyond its text.
            let end = offsets[end_in_bytes].min(self.text.len());
            let mut alternatives = Vec::new();
            for (token, log_probability) in odds.alternatives {
                alternatives.push(Alternative {
                    bytes: self.vocabulary.bytes(token),
                    log_probability,
                });
            }
            tokens.push(Token {
                span: start..end,
                log_probability: odds.log_probability,
                alternatives,
            });
            start = end;
        }
        (self.text, tokens)
    }

    fn decode_up_to(&mut self, end: usize) -> &str {
        let start = self.text.len();
        self.text += &String::from_utf8_lossy(&self.bytes[self.decoded..end]);
        self.decoded = end;
        &self.text[start..]
    }
}

/// The end of `bytes`, if more bytes could make a character of it.
fn unfinished_character(bytes: &[u8]) -> &[u8] {
    let Some(last) = bytes.utf8_chunks().last() else {
        return &[];
    };
    match str::from_utf8(last.invalid()) {
        Err(error) if error.error_len().is_none() => last.invalid(),
        _ => &[],
    }
}

/// For each offset in `bytes`, the offset in their text, where U+FFFD stands for each broken run.
fn text_offsets(bytes: &[u8]) -> Vec<usize> {
    let mut offsets = vec![0];
    let mut offset = 0;
    for chunk in bytes.utf8_chunks() {
        for _ in chunk.valid().bytes() {
            offset += 1;
            offsets.push(offset);
        }
        if !chunk.invalid().is_empty() {
            offset += char::REPLACEMENT_CHARACTER.len_utf8();
            offsets.extend(std::iter::repeat_n(offset, chunk.invalid().len()));
        }
    }
    offsets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_for_the_end_of_a_character() {
        assert_eq!(unfinished_character(b"5 \xE2\x82"), b"\xE2\x82");
        for bytes in [&b""[..], b"\xE2\x82\xAC", b"\xE2a", b"a\xFF"] {
            assert_eq!(unfinished_character(bytes), b"");
        }
    }

    #[test]
    fn a_broken_run_takes_the_room_of_one_replacement() {
        let offsets = text_offsets(b"\xC3\xA9\xE2\x82a\xFF");
        assert_eq!(offsets, [0, 1, 2, 5, 5, 6, 9]);
    }
}
