//! Numbers, by JSON's grammar alone: any other spelling has more than one reading.

use super::{ScanFailed, Scanner};
use crate::check::IssueKind;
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

#[inline(always)]
fn digits(bytes: &[u8], mut at: usize, value: &mut u64) -> usize {
    while let Some(digit) = bytes
        .get(at)
        .map(|byte| byte.wrapping_sub(b'0'))
        .filter(|&digit| digit < 10)
    {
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
        let (start, mut value) = (usize::from(negative), 0);
        let whole_end = digits(bytes, start, &mut value);
        if whole_end == start || (whole_end > start + 1 && bytes[start] == b'0') {
            return Err(start);
        }
        let (mut end, mut decimals) = (whole_end, 0);
        if bytes.get(end) == Some(&b'.') {
            end = digits(bytes, end + 1, &mut value);
            decimals = end - whole_end - 1;
            if decimals == 0 {
                return Err(end);
            }
        }
        let mut short = (whole_end - start + decimals <= 19).then_some((value, decimals as u8));
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let power = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            (end, short) = (digits(bytes, power, &mut 0), None);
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

    /// The size of a plain integer of up to 19 digits.
    #[inline]
    pub fn small_integer(self) -> Option<u64> {
        self.short.filter(|_| self.plain).map(|(value, _)| value)
    }

    /// The size, if the number is whole and 128 bits hold it.
    pub fn magnitude(self, text: &str) -> Option<u128> {
        self.small_integer()
            .map(u128::from)
            .or_else(|| Some(Exact::parse(text).to_integer()?.1))
    }

    /// Correctly rounded.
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
    #[inline(always)]
    pub fn number(&mut self) -> Result<(Number, &'a str), ScanFailed> {
        let start = self.pos;
        let scanned = Number::scan(&self.text.as_bytes()[start..]);
        let end = start + scanned.map_or_else(|wrong| wrong, |number| number.len);
        match (scanned, self.byte_at(end)) {
            (Ok(number), next)
                if next.map_or(!self.streaming, |byte| !byte.is_ascii_alphanumeric()) =>
            {
                self.pos = end;
                Ok((number, &self.text[start..end]))
            }
            (_, None) => Err(self.cut()),
            _ => Err(self.syntax(start, "expected a plain JSON number", IssueKind::Ambiguous)),
        }
    }
}
