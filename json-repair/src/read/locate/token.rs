//! Scalars as they are written in a sentence, where the scanner's rules for ending one do not hold.

use crate::read::root_forms::Scalars;
use crate::read::scan::{Literal, Number};
use crate::shape::quoted;

/// A longer line is not taken for a choice, which keeps the search linear.
const LONGEST_CHOICE: usize = 128;

/// A scalar as prose has it.
pub(super) struct Token {
    pub len: usize,
    pub json: String,
    /// It is of a sort that the type takes without conversion.
    pub is_wanted_sort: bool,
}

impl Token {
    pub fn at_start_of(text: &str, scalars: &Scalars) -> Option<Self> {
        Self::string(text, scalars)
            .or_else(|| Self::choice(text, scalars))
            .or_else(|| Self::number(text, scalars))
            .or_else(|| Self::literal(text, scalars))
    }

    fn as_written(text: &str, is_wanted_sort: bool) -> Self {
        Self {
            len: text.len(),
            json: text.to_owned(),
            is_wanted_sort,
        }
    }

    /// A quotation, which ends at the next quote of its sort. That keeps the search linear.
    fn string(text: &str, scalars: &Scalars) -> Option<Self> {
        let opener = text.chars().next()?;
        let closer = match opener {
            '"' | '\'' => opener,
            '“' => '”',
            '‘' => '’',
            _ => return None,
        };
        // A quote before a space is likelier to close a quotation, so it opens none past its line.
        let may_be_closing = text[opener.len_utf8()..].starts_with([' ', '.', ',', '\r', '\n']);
        let mut chars = text.char_indices().skip(1);
        while let Some((at, c)) = chars.next() {
            let end = at + c.len_utf8();
            let is_apostrophe = matches!(c, '\'' | '’')
                && text[..at].ends_with(|c: char| c.is_ascii_alphabetic())
                && text[end..].starts_with(char::is_alphabetic);
            if c == '\\' && !text[end..].starts_with(['\'', '“', '‘']) {
                chars.next();
            } else if c == closer && !is_apostrophe {
                let is_wanted_sort = scalars.text || !scalars.choices.is_empty();
                return Some(Self::as_written(&text[..end], is_wanted_sort));
            } else if (c == opener && !is_apostrophe) || (c == '\n' && may_be_closing) {
                return None;
            }
        }
        None
    }

    /// A choice that is spelt just as the type has it.
    fn choice(text: &str, scalars: &Scalars) -> Option<Self> {
        let is_next = |spelling: &&str| match text.strip_prefix(*spelling) {
            Some(after) => !spelling.is_empty() && !after.starts_with(is_word_char),
            None => false,
        };
        let spellings = scalars.choices.iter().flat_map(|choice| choice.spellings());
        let longest = spellings
            .filter(is_next)
            .max_by_key(|spelling| spelling.len())?;
        Some(Self::bare_choice(longest))
    }

    /// A choice in any style, which is all that is left of its line.
    pub fn restyled_choice(text: &str, scalars: &Scalars) -> Option<Self> {
        let mut line = text.bytes().take(LONGEST_CHOICE).chain([b'\n']);
        let len = line.position(|byte| matches!(byte, b'\n' | b'<'))?;
        let word = text
            .get(..len)?
            .trim_end_matches([' ', '\r', '.', '!', '*', '`']);
        scalars.has_choice(word).then(|| Self::bare_choice(word))
    }

    fn bare_choice(word: &str) -> Self {
        Self {
            len: word.len(),
            json: quoted(word),
            is_wanted_sort: true,
        }
    }

    fn number(text: &str, scalars: &Scalars) -> Option<Self> {
        let len = match text.as_bytes() {
            [b'.' | b'+', b'0'..=b'9', ..] => 1 + number_len(&text[1..])?,
            _ => number_len(text)?,
        };
        Some(Self::as_written(&text[..len], scalars.number))
    }

    fn literal(text: &str, scalars: &Scalars) -> Option<Self> {
        let after = text.trim_start_matches(is_word_char);
        let word = &text[..text.len() - after.len()];
        let literal = Literal::named(word)?;
        let is_english = after.starts_with(" of ") && word == "None";
        Some(Self::as_written(
            word,
            scalars.takes(literal) && !is_english,
        ))
    }
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The length of the number that `text` starts with, or of as much of it as is well formed.
fn number_len(text: &str) -> Option<usize> {
    if let Ok(number) = Number::scan(text.as_bytes()) {
        return Some(number.len);
    }
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let after = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
    (after.len() < unsigned.len()).then_some(text.len() - after.len())
}
