//! Exact arithmetic on the text of a JSON number, for where a float would round.

use std::cmp::Ordering;

use super::name::Label;

/// `0.digits × 10^exponent`, with no zero at either end of `digits`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Exact {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Exact {
    /// `text` is a number as JSON writes it.
    pub fn parse(text: &str) -> Self {
        let unsigned = text.trim_start_matches(['-', '+']);
        let (mantissa, power) = parted(unsigned, |byte| matches!(byte, b'e' | b'E'));
        let power = power.unwrap_or("0");
        let huge = if power.starts_with('-') {
            i32::MIN
        } else {
            i32::MAX
        };
        let (whole, fraction) = parted(mantissa, |byte| byte == b'.');
        let fraction = fraction.unwrap_or_default();
        let mut digits = String::with_capacity(mantissa.len());
        digits += whole;
        digits += fraction;
        let leading_zeros = digits.bytes().take_while(|&digit| digit == b'0').count();
        if leading_zeros == digits.len() {
            return Self {
                negative: false,
                digits: String::new(),
                exponent: 0,
            };
        }
        digits.truncate(digits.trim_end_matches('0').len());
        digits.drain(..leading_zeros);
        let shift = whole.len() as i64 - leading_zeros as i64;
        Self {
            negative: text.starts_with('-'),
            digits,
            exponent: i64::from(power.parse().unwrap_or(huge)) + shift,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.last_place() >= 0
    }

    /// The sign and size, if this is a whole number that 128 bits hold.
    pub fn to_integer(&self) -> Option<(bool, u128)> {
        let zeros = u32::try_from(self.last_place()).ok()?;
        let digits: u128 = if self.digits.is_empty() {
            0
        } else {
            self.digits.parse().ok()?
        };
        Some((
            self.negative,
            digits.checked_mul(10u128.checked_pow(zeros)?)?,
        ))
    }

    /// The digits as one integer, if 64 bits hold them.
    pub(super) fn significand(&self) -> Option<u64> {
        self.digits.parse().ok()
    }

    /// `step` must have a [`significand`](Self::significand).
    pub(super) fn is_multiple_of(&self, step: &Self) -> bool {
        /// More zeros than this add no factor of 2 or 5 that a 64-bit step could still need.
        const ENOUGH_ZEROS: usize = 64;

        if self.digits.is_empty() {
            return true;
        }
        let Some(divisor) = step.significand() else {
            return false;
        };
        let Ok(zeros) = usize::try_from(self.last_place() - step.last_place()) else {
            return false;
        };
        let padding = std::iter::repeat_n(b'0', zeros.min(ENOUGH_ZEROS));
        let mut remainder = 0;
        for digit in self.digits.bytes().chain(padding) {
            remainder = (remainder * 10 + u128::from(digit - b'0')) % u128::from(divisor);
        }
        remainder == 0
    }

    /// The power of ten that the last digit stands for.
    fn last_place(&self) -> i64 {
        self.exponent - self.digits.len() as i64
    }

    fn sign(&self) -> i8 {
        if self.negative {
            -1
        } else {
            i8::from(!self.digits.is_empty())
        }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let by_size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        let by_sign = self.sign().cmp(&other.sign());
        if self.negative {
            by_sign.then(by_size.reverse())
        } else {
            by_sign.then(by_size)
        }
    }
}

/// What stands before and after an ASCII mark. On so short a text this beats `split_once`.
fn parted(text: &str, is_mark: impl Fn(u8) -> bool) -> (&str, Option<&str>) {
    match text.bytes().position(is_mark) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

/// A lower or upper limit on a number.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub text: Label,
    pub rounded: f64,
    /// The bound itself is outside the range.
    pub is_exclusive: bool,
}

impl Bound {
    /// An inclusive bound. `text` is a number as JSON writes it.
    pub fn new(text: impl Into<Label>) -> Self {
        let text = text.into();
        Self {
            rounded: text.parse().expect("a bound is a number"),
            text,
            is_exclusive: false,
        }
    }

    /// Whether the number `text`, which rounds to `rounded`, is past this bound on the side `outside`.
    #[inline(always)]
    pub fn excludes(&self, outside: Ordering, rounded: f64, text: &str) -> bool {
        let is_well_inside = match outside {
            Ordering::Less => rounded > self.rounded,
            _ => rounded < self.rounded,
        };
        !is_well_inside && self.excludes_exactly(outside, rounded, text)
    }

    #[inline(never)]
    fn excludes_exactly(&self, outside: Ordering, rounded: f64, text: &str) -> bool {
        if text == self.text {
            return self.is_exclusive;
        }
        let place = match rounded.partial_cmp(&self.rounded) {
            Some(Ordering::Equal) | None => Exact::parse(text).compare(&Exact::parse(&self.text)),
            Some(order) => order,
        };
        place == outside || (self.is_exclusive && place == Ordering::Equal)
    }
}
