//! The escapes that need a decision. The common ones are decoded in [`run`](super::run).

use super::{OpenString, ScanFailed, Scanner};
use crate::check::IssueKind;
use crate::read::fix::FixKind;

/// The length of an escape such as `\u00e9`.
const UNIT_LEN: usize = 6;

/// The UTF-16 unit whose four hex digits `text` starts with.
fn hex_unit(text: &[u8]) -> Option<u16> {
    let mut unit = 0;
    for &byte in text.get(..4)? {
        unit = unit << 4 | char::from(byte).to_digit(16)? as u16;
    }
    Some(unit)
}

/// How many hex digits, up to eight, follow the letter that `escape` starts with.
fn hex_digits(escape: &[u8]) -> usize {
    let digits = escape.iter().skip(1).take(8);
    digits.take_while(|byte| byte.is_ascii_hexdigit()).count()
}

/// Whether what follows a backslash is an escape in some language, and text in another.
fn is_foreign(escape: &[u8]) -> bool {
    match escape {
        [b'u', b'0'..=b'9' | b'{', ..] | [b'\n' | b'\r', ..] => true,
        [b'x', ..] => hex_digits(escape) >= 2,
        [b'U', ..] => hex_digits(escape) == 8,
        _ => false,
    }
}

/// Whether the text ends before it shows what the backslash starts.
fn is_unfinished(escape: &[u8]) -> bool {
    match escape {
        [] | [b'b' | b'f'] => true,
        [b'u' | b'x' | b'U', digits @ ..] => hex_digits(escape) == digits.len(),
        _ => false,
    }
}

impl Scanner<'_> {
    /// Decodes what starts with the backslash at the cursor.
    #[inline(never)]
    pub(super) fn rare_escape(&mut self, string: &mut OpenString) -> Result<(), ScanFailed> {
        let escape = &self.text.as_bytes()[self.pos + 1..];
        if escape.starts_with(b"u") && hex_digits(escape) >= 4 {
            string.has_real_escape = true;
            return self.unicode_escape();
        }
        if is_unfinished(escape) {
            return Err(self.cut());
        }
        if is_foreign(escape) {
            let message =
                r"expected a JSON escape: write the character itself, or a backslash as \\";
            return Err(self.punctuation(self.pos, message));
        }
        match escape {
            // `\beta` and `\frac` are far likelier than a backspace or a form feed before a word.
            [b'b' | b'f', b'a'..=b'z', ..] => {
                let message =
                    r"this backslash would be read as a control character: write it as \\";
                return Err(self.punctuation(self.pos, message));
            }
            [letter @ (b'b' | b'f'), ..] => {
                string.has_real_escape = true;
                self.take(if *letter == b'b' { '\u{8}' } else { '\u{c}' }, 2);
            }
            _ => self.invalid_escape(string),
        }
        Ok(())
    }

    /// Drops a backslash before a quote, and keeps any other as text.
    fn invalid_escape(&mut self, string: &mut OpenString) {
        let at = self.pos;
        if let Some(next) = self.text[at + 1..].chars().next()
            && ['\'', string.opener, string.closer].contains(&next)
        {
            self.repair(at, FixKind::Escape);
            self.take(next, 1 + next.len_utf8());
            return;
        }
        if string.kept_backslash.is_none() {
            string.kept_backslash = Some(at);
            self.repair(at, FixKind::Escape);
        }
        self.take('\\', 1);
    }

    fn unicode_escape(&mut self) -> Result<(), ScanFailed> {
        let rest = &self.text.as_bytes()[self.pos..];
        let first = hex_unit(&rest[2..]).unwrap_or_default();
        if let Some(c) = char::from_u32(first.into()) {
            self.take(c, UNIT_LEN);
            return Ok(());
        }
        if let Some(second) = rest[UNIT_LEN..].strip_prefix(br"\u").and_then(hex_unit)
            && let Some(Ok(c)) = char::decode_utf16([first, second]).next()
        {
            self.take(c, 2 * UNIT_LEN);
            return Ok(());
        }
        if rest.len() < 2 * UNIT_LEN && !rest.contains(&b'"') {
            return Err(self.cut());
        }
        let message = "expected a whole character, got half of a surrogate pair";
        Err(self.syntax(self.pos, message, IssueKind::Omitted))
    }
}
