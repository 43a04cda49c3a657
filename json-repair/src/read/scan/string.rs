//! Strings: borrowed when they are clean, decoded into one reused buffer when not.

use super::quote::{Quote, is_structural};
use super::{ScanFailed, Scanner, run};
use crate::read::fix::FixKind;

/// A string that was read: its span in the reply. It is two words, so that it travels in registers.
#[derive(Clone, Copy)]
pub(in crate::read) struct Text(pub(super) usize, pub(super) usize);

impl Text {
    /// The string is in [`Scanner::decoded`], until the next one is read.
    pub const DECODED: Self = Self(usize::MAX, 0);
}

/// The first byte of every curly quote.
const CURLY_LEAD: u8 = 0xe2;

/// A string being read. After a cut, reading can go on from here when there is more text.
#[derive(Clone, Copy)]
pub(in crate::read) struct OpenString {
    /// Where the opening quote is.
    pub(super) start: usize,
    pub(super) opener: char,
    pub(super) closer: char,
    /// It opened with three quotes, so only three close it.
    pub(super) is_triple: bool,
    /// An unescaped inner quotation is open.
    pub(super) in_quotation: bool,
    /// Where the first unescaped inner quotation opened.
    pub(super) first_quotation: Option<usize>,
    has_raw_control: bool,
    /// Where a backslash was kept because it starts no escape.
    pub(super) kept_backslash: Option<usize>,
    /// There is an escape that would be text if the writer did not escape backslashes.
    pub(super) has_real_escape: bool,
}

impl Scanner<'_> {
    #[inline]
    pub fn at_string(&self) -> bool {
        matches!(
            self.text.as_bytes()[self.pos..],
            [b'"' | b'\'', ..] | [CURLY_LEAD, 0x80, 0x98 | 0x9c | 0x9d, ..]
        )
    }

    #[inline]
    pub fn get(&self, text: Text) -> &str {
        match text {
            Text(usize::MAX, _) => &self.decoded,
            Text(start, end) => &self.text[start..end],
        }
    }

    /// As [`get`](Self::get), but quicker.
    #[inline]
    pub fn bytes_of(&self, text: Text) -> &[u8] {
        match text {
            Text(usize::MAX, _) => self.decoded.as_bytes(),
            Text(start, end) => &self.text.as_bytes()[start..end],
        }
    }

    /// Reads the string that [`at_string`](Self::at_string) saw.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Text, ScanFailed> {
        match self.byte_at(self.pos) {
            Some(b'"') => self.string_between(b'"'),
            _ => self.string_in_other_quotes(),
        }
    }

    #[inline(never)]
    fn string_in_other_quotes(&mut self) -> Result<Text, ScanFailed> {
        if self.byte_at(self.pos) == Some(b'\'') {
            return self.string_between(b'\'');
        }
        self.string_slowly(None)?;
        Ok(Text::DECODED)
    }

    /// Reads a string that opens with this ASCII `quote`.
    #[inline(always)]
    fn string_between(&mut self, quote: u8) -> Result<Text, ScanFailed> {
        let bytes = self.text.as_bytes();
        let start = self.pos + 1;
        let end = run::plain_end(bytes, start, quote);
        match bytes.get(end..end + 2) {
            Some(&[last, next]) if last == quote && (is_structural(next) || next == b'\n') => {
                if quote != b'"' {
                    self.repair(self.pos, FixKind::Quotes);
                }
                self.pos = end + 1;
                Ok(Text(start, end))
            }
            _ => {
                self.string_slowly(Some(end))?;
                Ok(Text::DECODED)
            }
        }
    }

    /// Decodes the string at the cursor. The text up to `plain_end` is known to need no decoding.
    #[inline(never)]
    fn string_slowly(&mut self, plain_end: Option<usize>) -> Result<(), ScanFailed> {
        let mut string = self.open_string();
        if let Some(end) = plain_end {
            self.decoded.push_str(&self.text[self.pos..end]);
            self.pos = end;
        }
        self.continue_string(&mut string)
    }

    /// Steps over the opening quote at the cursor.
    pub fn open_string(&mut self) -> OpenString {
        let start = self.pos;
        let opener = self.rest().chars().next().unwrap_or('"');
        let closer = match opener {
            '“' => '”',
            '‘' => '’',
            same => same,
        };
        if opener != '"' {
            self.repair(start, FixKind::Quotes);
        }
        self.pos += opener.len_utf8();
        self.decoded.clear();
        self.decoded.reserve(self.rest().len().min(1 << 16));
        OpenString {
            start,
            opener,
            closer,
            is_triple: false,
            in_quotation: false,
            first_quotation: None,
            has_raw_control: false,
            kept_backslash: None,
            has_real_escape: false,
        }
    }

    /// Appends to [`Scanner::decoded`] up to the closing quote, or up to the cut.
    pub fn continue_string(&mut self, string: &mut OpenString) -> Result<(), ScanFailed> {
        let quote = if string.closer.is_ascii() {
            string.closer as u8
        } else {
            CURLY_LEAD
        };
        loop {
            self.pos = run::decode(
                self.text,
                self.pos,
                quote,
                &mut self.decoded,
                &mut string.has_real_escape,
            );
            match self.byte_at(self.pos) {
                Some(b'\\') => self.rare_escape(string)?,
                Some(byte) if byte == quote => {
                    if self.quote(string)? == Quote::Closing {
                        break;
                    }
                }
                Some(control) => self.raw_control(string, control),
                None => return Err(self.cut()),
            }
        }
        if let Some(at) = string.kept_backslash
            && string.has_real_escape
        {
            let message =
                r"this text mixes escapes with lone backslashes: write each backslash as \\";
            return Err(self.punctuation(at, message));
        }
        Ok(())
    }

    fn raw_control(&mut self, string: &mut OpenString, control: u8) {
        if !string.has_raw_control {
            string.has_raw_control = true;
            self.repair(self.pos, FixKind::RawControl);
        }
        self.take(control.into(), 1);
    }

    /// Decodes the next `len` bytes as `c`.
    #[inline(always)]
    pub(super) fn take(&mut self, c: char, len: usize) {
        self.decoded.push(c);
        self.pos += len;
    }
}
