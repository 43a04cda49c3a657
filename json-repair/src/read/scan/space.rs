//! White space, and the separators of other scripts.

use super::Scanner;

/// The commas of Chinese, Japanese and Arabic text.
pub(super) const FOREIGN_COMMAS: [char; 3] = ['，', '、', '،'];

/// The colon of Chinese and Japanese text.
pub(super) const FOREIGN_COLON: char = '：';

/// Whether `byte` is white space to standard JSON.
#[inline]
pub(in crate::read) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r')
}

/// Whether `c` is white space or cannot be seen at all.
#[inline]
pub(in crate::read) fn is_space(c: char) -> bool {
    if c.is_ascii() {
        return matches!(c, ' ' | '\t'..='\r');
    }
    c.is_whitespace() || is_invisible(c)
}

/// The soft hyphen, zero-width spaces and joiners, marks of direction, fillers, variation
/// selectors and the byte order mark.
fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{180e}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{2800}'
            | '\u{3164}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{ffa0}'
    )
}

/// How many of the first eight bytes of `line` can be skipped as spaces in one step.
#[inline(always)]
fn indentation(line: &[u8]) -> usize {
    let Some(head) = line.first_chunk() else {
        return 0;
    };
    let others = u64::from_le_bytes(*head) ^ u64::from_le_bytes([b' '; 8]);
    others.trailing_zeros() as usize / 8
}

impl Scanner<'_> {
    /// Moves past JSON's own white space, and gives the byte that follows it. At the end of the text
    /// that is 0, which starts no token.
    #[inline(always)]
    pub(super) fn skip_blanks(&mut self) -> u8 {
        let mut at = self.pos;
        let mut byte = self.byte_at(at).unwrap_or(0);
        if byte <= b' ' {
            while is_blank(byte) {
                at += 1;
                if byte == b'\n' {
                    at += indentation(&self.text.as_bytes()[at..]);
                }
                byte = self.byte_at(at).unwrap_or(0);
            }
            self.pos = at;
        }
        byte
    }
}
