//! The punctuation of lists and objects: commas, closing brackets, keys and colons.

use super::comment::{Gap, Seen};
use super::space::{FOREIGN_COLON, FOREIGN_COMMAS};
use super::word::is_word_char;
use super::{ScanFailed, Scanner, Text};
use crate::check::IssueKind;
use crate::read::fix::FixKind;

/// Whether each byte plainly starts a key or an item.
const STARTS_ENTRY: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'"' | b'\'' | b'{' | b'[' | b'-');
        byte += 1;
    }
    table
};

const NO_COMMA: &str = "expected `,` or a closing bracket";
const NO_COMMA_AFTER_TEXT: &str =
    "expected `,` or a closing bracket; a quote inside text needs a backslash";
const NO_COLON: &str = "expected `:` after a key, or a backslash before a quote inside text";
const ONE_OR_TWO_NUMBERS: &str = "expected one number, or a comma between two";

impl Scanner<'_> {
    /// Moves to the next item or key and gives `true`, or past the `closer` if there is none.
    #[inline(always)]
    pub fn next_entry(&mut self, first: bool, closer: u8) -> Result<bool, ScanFailed> {
        let from = self.pos;
        let mut byte = self.skip_blanks();
        if byte == closer {
            self.close();
            return Ok(false);
        }
        if !first {
            if byte != b',' {
                return self.next_entry_slowly(from, first, closer);
            }
            let comma = self.pos;
            self.pos += 1;
            byte = self.skip_blanks();
            if byte == closer {
                self.repair(comma, FixKind::TrailingComma);
                self.close();
                return Ok(false);
            }
        }
        if STARTS_ENTRY[usize::from(byte)] {
            return Ok(true);
        }
        self.next_entry_slowly(from, first, closer)
    }

    #[inline(always)]
    fn close(&mut self) {
        self.pos += 1;
        self.depth_left += 1;
    }

    #[inline(never)]
    fn next_entry_slowly(
        &mut self,
        from: usize,
        first: bool,
        closer: u8,
    ) -> Result<bool, ScanFailed> {
        self.pos = from;
        let mut comments = Seen::default();
        let mut byte = self.peek_past_comments(&mut comments)?;
        let comma = if first { None } else { self.take_comma()? };
        if comma.is_some() {
            byte = self.peek_past_comments(&mut comments)?;
        }
        if byte == b',' {
            byte = self.stray_comma(first, closer, &mut comments)?;
        }
        let gap = Gap {
            in_list: closer == b']',
            is_last: byte == closer || (closer == b']' && self.closes_tuple(self.pos)),
            entry_is_due: first || comma.is_some(),
        };
        if let Some(at) = comments.omission(gap) {
            let message = "expected every item written out, got a comment in their place";
            return Err(self.syntax(at, message, IssueKind::Omitted));
        }
        if gap.is_last {
            if let Some(comma) = comma {
                self.repair(comma, FixKind::TrailingComma);
            }
            self.close();
            return Ok(false);
        }
        match byte {
            b'}' => return Err(self.punctuation(self.pos, "expected `]`, got `}`")),
            b']' => return Err(self.punctuation(self.pos, "expected `}`, got `]`")),
            _ => {}
        }
        if !gap.entry_is_due {
            self.missing_comma(from, byte)?;
        }
        Ok(true)
    }

    /// Steps over a comma in any script, and gives where it was.
    fn take_comma(&mut self) -> Result<Option<usize>, ScanFailed> {
        let at = self.pos;
        if self.byte_at(at) == Some(b',') {
            self.pos += 1;
            return Ok(Some(at));
        }
        let Some(after) = self.rest().strip_prefix(FOREIGN_COMMAS) else {
            return Ok(None);
        };
        let is_digit = |c: char| c.is_ascii_digit();
        if self.text[..at].ends_with(is_digit) && after.starts_with(is_digit) {
            return Err(self.syntax(at, ONE_OR_TWO_NUMBERS, IssueKind::Ambiguous));
        }
        self.repair(at, FixKind::Separator);
        self.pos = self.text.len() - after.len();
        Ok(Some(at))
    }

    /// Steps over a comma where an entry is due, and gives the byte after it. In a list such a
    /// comma may mark an empty place, unless it only leads a list of objects.
    fn stray_comma(
        &mut self,
        first: bool,
        closer: u8,
        comments: &mut Seen,
    ) -> Result<u8, ScanFailed> {
        let at = self.pos;
        self.pos += 1;
        let next = self.peek_past_comments(comments)?;
        let is_harmless = match closer {
            b'}' => !matches!(next, b',' | b'}'),
            _ => first && next == b'{',
        };
        if !is_harmless {
            let message = "expected a value before this comma";
            return Err(self.syntax(at, message, IssueKind::Omitted));
        }
        self.repair(at, FixKind::StrayComma);
        Ok(next)
    }

    /// Goes on without a comma, if `next` can only be the start of another entry.
    fn missing_comma(&mut self, value_end: usize, next: u8) -> Result<(), ScanFailed> {
        let gap = &self.text[value_end..self.pos];
        let last = self.text.as_bytes()[value_end - 1];
        let is_between_numbers = last.is_ascii_digit() && matches!(next, b'0'..=b'9' | b'-' | b'.');
        if is_between_numbers && !gap.contains('\n') {
            return Err(self.syntax(self.pos, ONE_OR_TWO_NUMBERS, IssueKind::Ambiguous));
        }
        let is_set_off = !gap.is_empty() || matches!(last, b'}' | b']');
        let starts_entry = if self.at_string() {
            // A quote that touches a number may be an inch mark.
            is_set_off || !last.is_ascii_alphanumeric()
        } else {
            matches!(next, b'{' | b'[') || (is_set_off && self.rest().starts_with(is_word_char))
        };
        if starts_entry && self.last_guess != Some(value_end) {
            self.last_guess = Some(self.pos);
            self.repair(value_end, FixKind::MissingComma);
            return Ok(());
        }
        if matches!(last, b'"' | b'\'') || self.at_string() {
            return Err(self.punctuation(self.pos, NO_COMMA_AFTER_TEXT));
        }
        // What follows a number or a word may be arithmetic or a unit, which changes the value.
        let kind = match last {
            b'}' | b']' => IssueKind::Punctuation,
            _ => IssueKind::Ambiguous,
        };
        Err(self.syntax(self.pos, NO_COMMA, kind))
    }

    /// Reads a key and its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Text, ScanFailed> {
        let start = self.pos;
        let key = if self.byte_at(start) == Some(b'"') || self.at_string() {
            self.string()?
        } else {
            Text(start, self.bare_key()?)
        };
        if self.byte_at(self.pos) == Some(b':') {
            self.pos += 1;
        } else {
            self.colon_slowly(start, key)?;
        }
        Ok(key)
    }

    #[inline(never)]
    fn colon_slowly(&mut self, key_start: usize, key: Text) -> Result<(), ScanFailed> {
        let key_end = self.pos;
        if self.peek_past_comments(&mut Seen::default())? == b':' {
            self.pos += 1;
            return Ok(());
        }
        if self.rest().starts_with(FOREIGN_COLON) {
            self.repair(self.pos, FixKind::Separator);
            self.pos += FOREIGN_COLON.len_utf8();
            return Ok(());
        }
        if !matches!(self.byte_at(key_start), Some(b'"' | b'\'')) {
            return Err(self.syntax(self.pos, NO_COLON, IssueKind::Ambiguous));
        }
        if matches!(self.byte_at(self.pos), Some(b',' | b'}')) {
            return Err(self.syntax(self.pos, NO_COLON, IssueKind::Omitted));
        }
        let gap = &self.text[key_end..self.pos];
        let is_beside = !gap.is_empty() && !gap.contains('\n');
        let is_second_guess =
            self.last_guess == Some(key_start) || self.last_guess == Some(key_end);
        // In `"age:" 52` the colon is not missing but misplaced, and is no part of the key.
        let holds_colon = self.get(key).contains(':');
        if !is_beside || is_second_guess || holds_colon || !self.at_value() {
            return Err(self.punctuation(self.pos, NO_COLON));
        }
        self.last_guess = Some(self.pos);
        self.repair(key_end, FixKind::MissingColon);
        Ok(())
    }

    /// Whether a string, number, bracket or literal starts at the cursor. A dash does not count,
    /// since it may stand for the colon.
    fn at_value(&self) -> bool {
        if self.at_string() || matches!(self.byte_at(self.pos), Some(b'{' | b'[' | b'0'..=b'9')) {
            return true;
        }
        let mut ahead = self.fork(self.pos);
        ahead.literal().is_ok() || ahead.is_cut()
    }

    /// Reads a key that has no quotes, and gives where it ends.
    #[inline]
    fn bare_key(&mut self) -> Result<usize, ScanFailed> {
        let start = self.pos;
        let mut end = self.plain_word_end();
        if start == end || self.byte_at(end) != Some(b':') {
            end = self.unusual_key_end()?;
        }
        self.repair(start, FixKind::BareKey);
        self.pos = end;
        Ok(end)
    }

    #[inline(never)]
    fn unusual_key_end(&mut self) -> Result<usize, ScanFailed> {
        let end = self.word_end();
        if end == self.pos || self.rest().starts_with(['.', '-']) {
            return Err(self.punctuation(self.pos, "expected a key in double quotes"));
        }
        Ok(end)
    }
}
