//! Strings: borrowed when they are clean, decoded into one reused buffer when not.

use super::comment::line_comment;
use super::{ScanFailed, Scanner, is_blank, run};
use crate::check::IssueKind;
use crate::read::fix::FixKind;

/// A string that was read: its span in the reply. Two words, so that it travels in registers.
#[derive(Clone, Copy)]
pub(in crate::read) struct Text(pub(super) usize, pub(super) usize);

impl Text {
    /// In [`Scanner::decoded`], until the next string.
    pub const DECODED: Self = Self(usize::MAX, 0);
}

/// A string being read. After a cut, reading can go on from here when there is more text.
#[derive(Clone, Copy)]
pub(in crate::read) struct OpenString {
    opener: char,
    closer: char,
    /// An unescaped inner quotation is open.
    in_quotation: bool,
    raw_control: bool,
    /// Where a backslash was kept because it starts no escape.
    kept_backslash: Option<usize>,
    /// There is an escape that would be text if the writer did not escape backslashes.
    real_escape: bool,
}

const INNER_QUOTE: &str = "cannot tell where this text ends: a quote inside text needs a backslash";

#[inline]
fn is_structural(byte: u8) -> bool {
    matches!(byte, b',' | b':' | b'}' | b']')
}

fn hex_unit(text: &[u8]) -> Option<u16> {
    text.get(..4)?.iter().try_fold(0, |unit, &byte| {
        Some(unit << 4 | char::from(byte).to_digit(16)? as u16)
    })
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn at_string(&self) -> bool {
        matches!(
            self.text.as_bytes()[self.pos..],
            [b'"' | b'\'', ..] | [0xe2, 0x80, 0x98 | 0x9c | 0x9d, ..]
        )
    }

    #[inline]
    pub fn get(&self, text: Text) -> &str {
        match text {
            Text(usize::MAX, _) => &self.decoded,
            Text(start, end) => &self.text[start..end],
        }
    }

    /// Reads the string that [`at_string`](Self::at_string) saw.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Text, ScanFailed> {
        let (bytes, start) = (self.text.as_bytes(), self.pos + 1);
        let quote = bytes[self.pos];
        if !quote.is_ascii() {
            return self.string_slowly(None).map(|()| Text::DECODED);
        }
        let end = run::plain_end(bytes, start, quote);
        match bytes.get(end..end + 2) {
            Some(&[last, next]) if last == quote && (is_structural(next) || next == b'\n') => {
                if quote != b'"' {
                    self.repair(self.pos, FixKind::Quotes);
                }
                self.pos = end + 1;
                Ok(Text(start, end))
            }
            _ => self.string_slowly(Some(end)).map(|()| Text::DECODED),
        }
    }

    /// The text up to `plain_end` is known to need no decoding.
    #[inline(never)]
    fn string_slowly(&mut self, plain_end: Option<usize>) -> Result<(), ScanFailed> {
        let mut string = self.open_string();
        if let Some(end) = plain_end {
            self.decoded.push_str(&self.text[self.pos..end]);
            self.pos = end;
        }
        self.continue_string(&mut string)
    }

    pub fn open_string(&mut self) -> OpenString {
        let (start, opener) = (self.pos, self.rest().chars().next().unwrap_or('"'));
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
            opener,
            closer,
            in_quotation: false,
            raw_control: false,
            kept_backslash: None,
            real_escape: false,
        }
    }

    /// Appends to [`Scanner::decoded`] up to the closing quote, or up to the cut.
    pub fn continue_string(&mut self, string: &mut OpenString) -> Result<(), ScanFailed> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let quote = if string.closer.is_ascii() {
            string.closer as u8
        } else {
            0xe2
        };
        loop {
            let end = run::decode(
                text,
                self.pos,
                quote,
                &mut self.decoded,
                &mut string.real_escape,
            );
            self.pos = end;
            match bytes.get(end) {
                Some(b'\\') => self.rare_escape(string)?,
                Some(&byte) if byte == quote => {
                    if self.quote(string)? {
                        break;
                    }
                }
                Some(&control) => {
                    if !std::mem::replace(&mut string.raw_control, true) {
                        self.repair(end, FixKind::RawControl);
                    }
                    self.take(control.into(), 1);
                }
                None => return Err(self.cut()),
            }
        }
        match string.kept_backslash {
            Some(at) if string.real_escape => Err(self.syntax(
                at,
                r"this text mixes escapes with lone backslashes: write each backslash as \\",
                IssueKind::Punctuation,
            )),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn take(&mut self, c: char, len: usize) {
        self.decoded.push(c);
        self.pos += len;
    }

    #[inline(never)]
    fn rare_escape(&mut self, string: &mut OpenString) -> Result<(), ScanFailed> {
        let (at, after) = (self.pos, &self.text.as_bytes()[self.pos + 1..]);
        let hex_run = |most: usize| {
            after
                .iter()
                .skip(1)
                .take(most)
                .take_while(|byte| byte.is_ascii_hexdigit())
                .count()
        };
        match *after {
            [] | [b'b' | b'f'] => return Err(self.cut()),
            [b'b' | b'f', b'a'..=b'z', ..] => {
                return Err(self.syntax(
                    at,
                    r"this backslash would be read as a control character: write it as \\",
                    IssueKind::Punctuation,
                ));
            }
            [letter @ (b'b' | b'f'), ..] => {
                string.real_escape = true;
                self.take(if letter == b'b' { '\u{8}' } else { '\u{c}' }, 2);
            }
            [b'u', ..] if hex_run(4) == 4 => {
                string.real_escape = true;
                self.unicode_escape()?;
            }
            [b'u' | b'x' | b'U', ..] if hex_run(8) + 1 == after.len() => return Err(self.cut()),
            // Each of these is an escape in some language, and text in another.
            [b'u', b'0'..=b'9' | b'{', ..] | [b'\n' | b'\r', ..] => {
                return Err(self.foreign_escape());
            }
            [b'x', ..] if hex_run(2) == 2 => return Err(self.foreign_escape()),
            [b'U', ..] if hex_run(8) == 8 => return Err(self.foreign_escape()),
            _ => match self.text[at + 1..]
                .chars()
                .next()
                .filter(|&c| c == '\'' || c == string.closer || c == string.opener)
            {
                Some(quote) => {
                    self.repair(at, FixKind::Escape);
                    self.take(quote, 1 + quote.len_utf8());
                }
                None => {
                    if string.kept_backslash.is_none() {
                        string.kept_backslash = Some(at);
                        self.repair(at, FixKind::Escape);
                    }
                    self.take('\\', 1);
                }
            },
        }
        Ok(())
    }

    fn foreign_escape(&mut self) -> ScanFailed {
        self.syntax(
            self.pos,
            r"expected a JSON escape: write the character itself, or a backslash as \\",
            IssueKind::Punctuation,
        )
    }

    fn unicode_escape(&mut self) -> Result<(), ScanFailed> {
        let rest = &self.text.as_bytes()[self.pos..];
        let first = hex_unit(&rest[2..]).unwrap_or_default();
        if let Some(c) = char::from_u32(first.into()) {
            self.take(c, 6);
            return Ok(());
        }
        let second = rest[6..].strip_prefix(br"\u").and_then(hex_unit);
        match char::decode_utf16([first].into_iter().chain(second)).next() {
            Some(Ok(c)) => self.take(c, 12),
            _ if rest.len() < 12 && !rest.contains(&b'"') => return Err(self.cut()),
            _ => {
                return Err(self.syntax(
                    self.pos,
                    "expected a whole character, got half of a surrogate pair",
                    IssueKind::Ambiguous,
                ));
            }
        }
        Ok(())
    }

    /// Gives that the string does not close here.
    fn open_quotation(&mut self, string: &mut OpenString) -> bool {
        self.repair(self.pos, FixKind::InnerQuotes);
        string.in_quotation = true;
        false
    }

    /// Decides whether the quote at the cursor closes the string, and steps over it.
    fn quote(&mut self, string: &mut OpenString) -> Result<bool, ScanFailed> {
        let (at, c) = (self.pos, self.rest().chars().next().unwrap_or('"'));
        if c != string.closer {
            // A curly string stops at every character that shares the quotes' first byte.
            string.in_quotation |= c == string.opener;
            self.take(c, c.len_utf8());
            return Ok(false);
        }
        let after = &self.text[at + c.len_utf8()..];
        let gap = after.bytes().take_while(|&byte| is_blank(byte)).count();
        let next = after.as_bytes().get(gap).copied();
        let is_undecided = next.is_none()
            || matches!(&after[gap..], "/" | "<")
            || (self.streaming
                && line_comment(&after[gap..]).is_some_and(|body| after.ends_with(body)));
        if is_undecided && (self.streaming || string.in_quotation) {
            return Err(self.cut());
        }
        let before = match self.text[..at].chars().next_back() {
            _ if self.text[..at].ends_with(r"\n") => '\n',
            before => before.unwrap_or(' '),
        };
        let at_structure = next.is_none_or(is_structural);
        let closes = if string.in_quotation {
            let like_an_opener = before.is_whitespace()
                || matches!(before, ':' | '[' | '{')
                || (before == ',' && gap == 0);
            if at_structure
                || like_an_opener
                || after.starts_with(|c: char| c.is_ascii_alphanumeric())
            {
                return Err(self.syntax(at, INNER_QUOTE, IssueKind::Punctuation));
            }
            string.in_quotation = false;
            false
        } else if before == ' '
            && gap == 0
            && !at_structure
            && string.opener == c
            && !after.starts_with(c)
            && !is_undecided
        {
            self.open_quotation(string)
        } else if let Some(comment) =
            line_comment(&after[gap..]).filter(|_| !after[..gap].contains('\n'))
        {
            // It may be no comment but more of the text, as in `href="//host"`.
            let quotes = comment.matches(c).count();
            if (gap == 0 && quotes > 0) || (c == '"' && quotes % 2 == 1) {
                return Err(self.syntax(at, INNER_QUOTE, IssueKind::Punctuation));
            }
            true
        } else if at_structure
            || gap > 0
            || after.starts_with("/*")
            || after.starts_with('`')
            || after.starts_with("</")
        {
            true
        } else if c == '’' {
            false
        } else if after.starts_with(c) {
            return Err(self.syntax(at, INNER_QUOTE, IssueKind::Punctuation));
        } else if before.is_ascii_alphanumeric() || string.opener != c {
            true
        } else {
            self.open_quotation(string)
        };
        if closes {
            self.pos += c.len_utf8();
        } else {
            self.take(c, c.len_utf8());
        }
        Ok(closes)
    }
}
