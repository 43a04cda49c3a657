//! Exact arithmetic on the text of a JSON number, for where a float would round.

use std::cmp::Ordering;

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
        let unsigned = text.trim_start_matches('-');
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let huge = if power.starts_with('-') {
            i32::MIN
        } else {
            i32::MAX
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let significant = all.trim_start_matches('0');
        if significant.is_empty() {
            return Self {
                negative: false,
                digits: String::new(),
                exponent: 0,
            };
        }
        let shift = significant.len() as i64 - fraction.len() as i64;
        Self {
            negative: text.starts_with('-'),
            digits: significant.trim_end_matches('0').to_owned(),
            exponent: i64::from(power.parse().unwrap_or(huge)) + shift,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.exponent >= self.digits.len() as i64
    }

    /// The sign and size, if this is a whole number that 128 bits hold.
    pub fn to_integer(&self) -> Option<(bool, u128)> {
        let zeros = u32::try_from(self.exponent - self.digits.len() as i64).ok()?;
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

    fn sign(&self) -> i8 {
        if self.negative {
            -1
        } else {
            i8::from(!self.digits.is_empty())
        }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign()
            .cmp(&other.sign())
            .then(if self.negative { size.reverse() } else { size })
    }
}

/// A `min` or `max`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub text: &'static str,
    pub rounded: f64,
}

impl Bound {
    pub fn new(text: &'static str) -> Self {
        Self {
            text,
            rounded: text.parse().expect("a bound is a number"),
        }
    }

    /// How the number `text`, which rounds to `rounded`, compares with this bound.
    #[inline]
    pub fn place(&self, rounded: f64, text: &str) -> Ordering {
        match rounded.partial_cmp(&self.rounded) {
            Some(Ordering::Equal) | None if text == self.text => Ordering::Equal,
            Some(Ordering::Equal) | None => Exact::parse(text).compare(&Exact::parse(self.text)),
            Some(order) => order,
        }
    }
}
