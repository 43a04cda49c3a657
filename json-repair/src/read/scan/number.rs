//! Numbers, by JSON's grammar and in the few other spellings that have only one reading.

use super::word::ends_value;
use super::{ScanFailed, Scanner};
use crate::check::IssueKind;
use crate::read::fix::FixKind;
use crate::shape::number::Exact;

/// A number's digits, gathered while it was scanned.
#[derive(Clone, Copy)]
pub(in crate::read) struct Number {
    pub negative: bool,
    /// It has no fraction and no exponent.
    pub plain: bool,
    /// The digits without the point, and how many follow it; `None` if they do not tell the value.
    short: Option<(u64, u8)>,
    pub len: usize,
}

/// The most digits that always fit in a `u64`.
const SHORT_DIGITS: usize = 19;

/// A plus before more digits than this may start a telephone number, and is a part of it.
const MOST_DIGITS_AFTER_PLUS: usize = 6;

/// Appends the digits from `at` to `value`, and gives where they end.
#[inline(always)]
fn digits(bytes: &[u8], mut at: usize, value: &mut u64) -> usize {
    while let Some(byte) = bytes.get(at) {
        let digit = byte.wrapping_sub(b'0');
        if digit >= 10 {
            break;
        }
        *value = value.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    at
}

impl Number {
    /// The number that `bytes` start with, or where it goes wrong.
    #[inline(always)]
    pub fn scan(bytes: &[u8]) -> Result<Self, usize> {
        let negative = bytes.first() == Some(&b'-');
        let start = usize::from(negative);
        let mut value = 0;
        let whole_end = digits(bytes, start, &mut value);
        if whole_end == start || (whole_end > start + 1 && bytes[start] == b'0') {
            return Err(start);
        }
        let mut end = whole_end;
        let mut decimals = 0;
        if bytes.get(end) == Some(&b'.') {
            end = digits(bytes, end + 1, &mut value);
            decimals = end - whole_end - 1;
            if decimals == 0 {
                return Err(end);
            }
        }
        let mut short =
            (whole_end - start + decimals <= SHORT_DIGITS).then_some((value, decimals as u8));
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let has_sign = matches!(bytes.get(end + 1), Some(b'+' | b'-'));
            let power = end + 1 + usize::from(has_sign);
            end = digits(bytes, power, &mut 0);
            short = None;
            if end == power {
                return Err(end);
            }
        }
        Ok(Self {
            negative,
            plain: end == whole_end,
            short,
            len: end,
        })
    }

    /// `text` as a number, if it is one and nothing else.
    pub fn whole_of(text: &str) -> Option<Self> {
        Self::scan(text.as_bytes())
            .ok()
            .filter(|number| number.len == text.len())
    }

    /// The JSON spelling of `text`, if it starts like a number that at most has a plus or lacks a zero
    /// beside its point.
    pub fn standard_spelling(text: &str) -> Option<String> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let whole_len = unsigned.bytes().take_while(u8::is_ascii_digit).count();
        if text.starts_with('+') && whole_len > MOST_DIGITS_AFTER_PLUS {
            return None;
        }
        let sign = if text.starts_with('-') { "-" } else { "" };
        if unsigned.starts_with('.') {
            Some(format!("{sign}0{unsigned}"))
        } else if unsigned.ends_with('.') {
            Some(format!("{sign}{unsigned}0"))
        } else {
            (whole_len > 0).then(|| format!("{sign}{unsigned}"))
        }
    }

    /// `text` as a number, if it has a standard spelling.
    fn respelled(text: &str) -> Option<Self> {
        let number = Self::whole_of(&Self::standard_spelling(text)?)?;
        Some(Self {
            len: text.len(),
            ..number
        })
    }

    /// The size of a plain integer of up to 19 digits.
    #[inline]
    pub fn small_integer(self) -> Option<u64> {
        self.short.filter(|_| self.plain).map(|(value, _)| value)
    }

    /// The size, if the number is whole and 128 bits hold it.
    pub fn magnitude(self, text: &str) -> Option<u128> {
        if let Some(size) = self.small_integer() {
            return Some(size.into());
        }
        let (_, size) = Exact::parse(text).to_integer()?;
        Some(size)
    }

    /// The nearest float.
    #[inline]
    pub fn to_f64(self, text: &str) -> f64 {
        const POWERS: [f64; 20] = [
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
            1e16, 1e17, 1e18, 1e19,
        ];
        match self.short {
            // Both operands are exact, so the one division rounds correctly.
            Some((value, decimals)) if value <= 1 << 53 => {
                let size = value as i64 as f64 / POWERS[usize::from(decimals)];
                if self.negative { -size } else { size }
            }
            _ => text.parse().unwrap_or(f64::NAN),
        }
    }
}

impl<'a> Scanner<'a> {
    /// The number at the cursor and its end, if it is just a few digits before a comma or the like.
    #[inline(always)]
    pub fn natural_ahead(&self) -> Option<(u64, usize)> {
        let bytes = self.text.as_bytes();
        let mut value = 0;
        let end = digits(bytes, self.pos, &mut value);
        let is_standard = match end - self.pos {
            1 => true,
            2..=SHORT_DIGITS => bytes[self.pos] != b'0',
            _ => false,
        };
        (is_standard && ends_value(*bytes.get(end)?)).then_some((value, end))
    }

    /// Reads the number at the cursor, and gives its text too.
    #[inline(always)]
    pub fn number(&mut self) -> Result<(Number, &'a str), ScanFailed> {
        let start = self.pos;
        if let Ok(number) = Number::scan(&self.text.as_bytes()[start..])
            && self.can_end_number(start + number.len)
        {
            self.pos = start + number.len;
            return Ok((number, &self.text[start..self.pos]));
        }
        let number = self.number_slowly()?;
        Ok((number, &self.text[start..self.pos]))
    }

    #[inline(always)]
    fn can_end_number(&self, at: usize) -> bool {
        match self.byte_at(at) {
            Some(next) => !next.is_ascii_alphanumeric(),
            None => !self.streaming,
        }
    }

    /// Reads a number such as `.5`, `5.` or `+5`.
    #[cold]
    #[inline(never)]
    fn number_slowly(&mut self) -> Result<Number, ScanFailed> {
        let start = self.pos;
        let is_part = |c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.' | 'e' | 'E');
        let after = self.rest().trim_start_matches(is_part);
        let end = self.text.len() - after.len();
        let written = &self.text[start..end];
        // A point at the end may be where the digits were cut off, unless the value plainly ends.
        let is_whole = !written.ends_with('.') || after.trim_start().starts_with([',', '}', ']']);
        if is_whole
            && self.can_end_number(end)
            && let Some(number) = Number::respelled(written)
        {
            self.repair(start, FixKind::NumberForm);
            self.pos = end;
            return Ok(number);
        }
        if after.trim_start().is_empty() {
            return Err(self.cut());
        }
        Err(self.syntax(start, "expected a plain JSON number", IssueKind::Ambiguous))
    }
}
