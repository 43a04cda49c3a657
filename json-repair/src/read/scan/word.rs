//! Words without quotes: literals, and the bare words that may be choices.

use super::{FlawKind, ScanFailed, Scanner, Text, is_blank, is_space};
use crate::check::IssueKind;
use crate::read::fix::FixKind;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::read) enum Literal {
    Null,
    Bool(bool),
}

impl Literal {
    /// The literal that `word` spells. Of `none`, only Python's spelling counts, since the others
    /// are likelier to be a choice.
    pub fn named(word: &str) -> Option<Self> {
        if word.eq_ignore_ascii_case("true") {
            Some(Self::Bool(true))
        } else if word.eq_ignore_ascii_case("false") {
            Some(Self::Bool(false))
        } else if word.eq_ignore_ascii_case("null") || word == "None" {
            Some(Self::Null)
        } else {
            None
        }
    }
}

/// The values of other languages that JSON has no place for.
const NOT_NUMBERS: [&str; 4] = ["NaN", "Infinity", "nan", "inf"];

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '-' | '.' | '@')
}

/// Whether each byte is an ASCII letter, a digit or an underscore.
const IS_IN_PLAIN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

#[inline]
pub(super) fn ends_value(byte: u8) -> bool {
    matches!(byte, b',' | b'}' | b']') || is_blank(byte)
}

impl Scanner<'_> {
    /// The end of the ASCII letters, digits and underscores at the cursor.
    #[inline]
    pub(super) fn plain_word_end(&self) -> usize {
        let is_plain = |byte: &&u8| IS_IN_PLAIN_WORD[usize::from(**byte)];
        let rest = self.text.as_bytes()[self.pos..].iter();
        self.pos + rest.take_while(is_plain).count()
    }

    /// The end of the word at the cursor.
    pub(super) fn word_end(&self) -> usize {
        let after = self.text[self.plain_word_end()..].trim_start_matches(is_word_char);
        self.text.len() - after.len()
    }

    /// Whether the word at the cursor is `null`, in any spelling.
    #[cold]
    pub fn at_null(&self) -> bool {
        Literal::named(&self.text[self.pos..self.word_end()]) == Some(Literal::Null)
    }

    /// Reads `true`, `false` or `null`. Anything else that is no string, number or bracket fails here.
    #[inline]
    pub fn literal(&mut self) -> Result<Literal, ScanFailed> {
        let (literal, len) = match self.text.as_bytes()[self.pos..] {
            [b't', b'r', b'u', b'e', next, ..] if ends_value(next) => (Literal::Bool(true), 4),
            [b'f', b'a', b'l', b's', b'e', next, ..] if ends_value(next) => {
                (Literal::Bool(false), 5)
            }
            [b'n', b'u', b'l', b'l', next, ..] if ends_value(next) => (Literal::Null, 4),
            _ => return self.literal_slowly(),
        };
        self.pos += len;
        Ok(literal)
    }

    #[inline(never)]
    fn literal_slowly(&mut self) -> Result<Literal, ScanFailed> {
        let start = self.pos;
        let end = self.word_end();
        let word = &self.text[start..end];
        let Some(literal) = Literal::named(word) else {
            return Err(self.refuse_word(end));
        };
        if self.streaming && end == self.text.len() {
            return Err(self.cut());
        }
        match word {
            "true" | "false" | "null" => {}
            "True" | "False" | "None" => self.repair(start, FixKind::PythonLiteral),
            _ => self.repair(start, FixKind::LiteralCase),
        }
        self.pos = end;
        Ok(literal)
    }

    /// Says why the word from the cursor to `end` is no value.
    #[cold]
    fn refuse_word(&mut self, end: usize) -> ScanFailed {
        const NO_VALUE: &str = "expected a JSON value";
        let start = self.pos;
        let word = &self.text[start..end];
        if self.text[end..].bytes().all(|byte| byte == b' ') {
            self.cut()
        } else if NOT_NUMBERS.contains(&word) {
            self.syntax(start, NO_VALUE, IssueKind::WrongType)
        } else if word.is_empty() || word == "undefined" || word.starts_with("...") {
            self.syntax(start, NO_VALUE, IssueKind::Omitted)
        } else {
            self.fail(start, FlawKind::BARE_TEXT)
        }
    }

    /// Reads the unquoted word at the cursor, which only a choice may be. If the value there is a
    /// literal, several words or anything else, nothing is consumed.
    pub fn bare_word(&mut self) -> Option<Text> {
        let start = self.pos;
        let end = self.word_end();
        let word = &self.text[start..end];
        let is_value_of_its_own =
            Literal::named(word).is_some() || NOT_NUMBERS.contains(&word) || word == "undefined";
        if is_value_of_its_own || !word.starts_with(char::is_alphabetic) {
            return None;
        }
        if self.last_guess == Some(start) || !self.is_end_of_value(end) {
            return None;
        }
        self.repair(start, FixKind::BareWord);
        self.pos = end;
        Some(Text(start, end))
    }

    /// Whether nothing more of a value follows the word that ends at `end`.
    fn is_end_of_value(&self, end: usize) -> bool {
        let after = self.text[end..].trim_start_matches(|c| is_space(c) && c != '\n');
        if after.is_empty() {
            return !self.streaming;
        }
        // A mark that touches the word is a part of it, as in `C#`.
        let is_set_off = end + after.len() < self.text.len();
        let is_comment =
            after.starts_with("//") || after.starts_with("/*") || after.starts_with('#');
        after.starts_with([',', '}', ']', ')', '\n']) || (is_set_off && is_comment)
    }
}
