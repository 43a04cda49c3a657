//! Numbers, as the integer, float, decimal or text that a node wants.

use super::scalar::{Magnitude, Scalar};
use super::{AlignError, Aligner};
use crate::check::{IssueKind, rule};
use crate::read::scan::{Number, Text};
use crate::shape::number::Exact;
use crate::shape::{Kind, Node, Rules};

/// Whether serde_json's `arbitrary_precision` is on, which keeps a number's text.
pub(super) const NUMBERS_KEEP_DIGITS: bool = size_of::<serde_json::Number>() > 16;

/// Whether the integer of this sign and size is from `min` to `max`.
#[inline]
pub(super) fn is_in_range(negative: bool, size: u128, min: i128, max: u128) -> bool {
    if negative && size > 0 {
        min < 0 && size <= min.unsigned_abs()
    } else {
        size <= max && (min <= 0 || size >= min.unsigned_abs())
    }
}

/// The integer of this sign and size, in the narrowest form that serde has for it.
fn narrowest_integer(negative: bool, size: u128) -> Scalar<'static> {
    let is_below_zero = negative && size > 0;
    match (is_below_zero, u64::try_from(size)) {
        (false, Ok(size)) => Scalar::Unsigned(size),
        (false, Err(_)) => Scalar::Wide(Magnitude::new(size)),
        (true, Ok(size)) if size <= 1 << 63 => Scalar::Signed((size as i64).wrapping_neg()),
        (true, _) => Scalar::WideNegative(Magnitude::new(size)),
    }
}

/// A number as serde_json reads it when no type is known. `None` if no float holds it.
#[inline]
pub(super) fn untyped_number(number: Number, digits: &str) -> Option<Scalar<'static>> {
    // A minus zero is a float, since no integer keeps its sign.
    if number.plain
        && digits != "-0"
        && let Some(size) = number.magnitude(digits)
        && let integer @ (Scalar::Unsigned(_) | Scalar::Signed(_)) =
            narrowest_integer(number.negative, size)
    {
        return Some(integer);
    }
    let float = number.to_f64(digits);
    float.is_finite().then_some(Scalar::Float(float))
}

/// Whether `scalar` is a float that does not print as the number that `digits` spell.
pub(super) fn is_rounded(scalar: Scalar, digits: &str) -> bool {
    let printed = match scalar {
        Scalar::Float(float) => format!("{float:e}"),
        Scalar::Single(float) => format!("{float:e}"),
        _ => return false,
    };
    Exact::parse(&printed) != Exact::parse(digits)
}

impl<'a> Aligner<'a> {
    /// Reads the number at the cursor.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn scan_number(&mut self, node: &'a Node) -> Result<Scalar<'a>, AlignError> {
        if node.rules.is_none()
            && !self.keeps_digits
            && let Some((size, end)) = self.natural_ahead(node)
        {
            self.scan.pos = end;
            return Ok(Scalar::Unsigned(size));
        }
        let at = self.scan.pos;
        let (number, digits) = self.scan.number()?;
        self.number(node, number, digits, at)
    }

    /// The number at the cursor and its end, if it is plain digits that `node` takes as an integer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn natural_ahead(&self, node: &Node) -> Option<(u64, usize)> {
        if !matches!(node.kind, Kind::Integer { .. } | Kind::Any) {
            return None;
        }
        let (size, end) = self.scan.natural_ahead()?;
        match node.kind {
            Kind::Integer { min, max } if !is_in_range(false, size.into(), min, max) => None,
            _ => Some((size, end)),
        }
    }

    /// `number`, which is written as `digits` at `at`, as `node` wants it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn number(
        &mut self,
        node: &'a Node,
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let scalar = match (&node.kind, number.small_integer()) {
            _ if self.keeps_digits => self.exact_number(node, number, digits, at)?,
            (Kind::Integer { min, max }, Some(size))
                if !number.negative && i128::from(size) >= *min && u128::from(size) <= *max =>
            {
                Scalar::Unsigned(size)
            }
            (Kind::Float { single: false }, _) if !self.pass.judges() => {
                let float = number.to_f64(digits);
                if !float.is_finite() {
                    return Err(self.too_large(at));
                }
                Scalar::Float(float)
            }
            _ => self.other_number(node, number, digits, at)?,
        };
        if let Some(rules) = &node.rules {
            let rounded = match scalar {
                Scalar::Unsigned(size) => size as f64,
                Scalar::Float(float) => float,
                _ => number.to_f64(digits),
            };
            self.check_number(rules, rounded, digits, at);
        }
        Ok(scalar)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_number(&mut self, rules: &'a Rules, rounded: f64, digits: &str, at: usize) {
        if self.pass.checks() {
            let mut passes = true;
            rule::number(rules, rounded, digits, self.source, |_| passes = false);
            if !passes {
                self.report_number(rules, rounded, digits, at);
            }
        }
    }

    /// Checks again, so that the code for reporting stays out of the usual path.
    #[cold]
    fn report_number(&mut self, rules: &'a Rules, rounded: f64, digits: &str, at: usize) {
        rule::number(rules, rounded, digits, self.source, |rule| {
            self.broke(rule, at, None)
        });
    }

    /// The number with the digits that it has, which no float could round.
    #[inline(never)]
    fn exact_number(
        &mut self,
        node: &'a Node,
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let respelled = match node.kind {
            Kind::Integer { min, max } => {
                self.integer_spelling(node, (min, max), number, digits, at)?
            }
            Kind::Any | Kind::Float { .. } => None,
            _ => return self.other_number(node, number, digits, at),
        };
        let digits = respelled.as_deref().unwrap_or(digits);
        let standard = match Number::whole_of(digits) {
            Some(_) => None,
            None => Number::standard_spelling(digits),
        };
        let digits = standard.as_deref().unwrap_or(digits);
        Ok(Scalar::Exact(self.keep_text(digits)))
    }

    /// Checks an integer whose digits are kept, and gives `31` for `31.0` if the pass converts.
    fn integer_spelling(
        &mut self,
        node: &Node,
        (min, max): (i128, u128),
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<Option<String>, AlignError> {
        self.check_whole(node, number, digits, at)?;
        if (min, max) != (i128::MIN, u128::MAX) {
            self.integer(min, max, number, digits, at)?;
        }
        if number.plain || !self.pass.converts {
            return Ok(None);
        }
        let Some((negative, size)) = Exact::parse(digits).to_integer() else {
            return Ok(None);
        };
        self.convert_type(node, at)?;
        let sign = if negative { "-" } else { "" };
        Ok(Some(format!("{sign}{size}")))
    }

    #[inline(never)]
    fn other_number(
        &mut self,
        node: &'a Node,
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let finite = match node.kind {
            Kind::Integer { min, max } => {
                self.check_whole(node, number, digits, at)?;
                if !number.plain {
                    self.convert_type(node, at)?;
                }
                return self.integer(min, max, number, digits, at);
            }
            Kind::Decimal { fits } if fits(digits) => {
                return Ok(Scalar::Text(self.keep_text(digits)));
            }
            Kind::Decimal { .. } => {
                return Err(self.wanted(IssueKind::Range, "a number of at most 28 digits", at));
            }
            Kind::Text(_) | Kind::Choice { .. } => {
                self.convert_type(node, at)?;
                let text = self.keep_text(digits);
                return self.string(node, text, at);
            }
            Kind::Any if NUMBERS_KEEP_DIGITS && digits.parse::<u64>().is_err() => {
                let standard = Number::standard_spelling(digits);
                let digits = standard.as_deref().unwrap_or(digits);
                return Ok(Scalar::Digits(self.keep_text(digits)));
            }
            Kind::Any => untyped_number(number, digits),
            Kind::Float { single: true } => {
                let float = digits.parse().unwrap_or(f32::NAN);
                float.is_finite().then_some(Scalar::Single(float))
            }
            Kind::Float { single: false } => {
                let float = number.to_f64(digits);
                float.is_finite().then_some(Scalar::Float(float))
            }
            _ => return Err(self.expected(node, at)),
        };
        let Some(scalar) = finite else {
            return Err(self.too_large(at));
        };
        // Rounding is no issue, but a variant that keeps every digit is the better reading.
        if self.pass.judges() && is_rounded(scalar, digits) {
            self.needs_second_look = true;
        }
        Ok(scalar)
    }

    /// Puts `text` where a [`Text`] can refer to it.
    pub(super) fn keep_text(&mut self, text: &str) -> Text {
        self.scan.decoded.clear();
        self.scan.decoded.push_str(text);
        Text::DECODED
    }

    /// Refuses a number with a fraction. `31.0` and `3.1e1` have none.
    fn check_whole(
        &mut self,
        node: &Node,
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<(), AlignError> {
        if !number.plain && !Exact::parse(digits).is_whole() {
            return Err(self.expected(node, at));
        }
        Ok(())
    }

    fn integer(
        &mut self,
        min: i128,
        max: u128,
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        match number.magnitude(digits) {
            Some(size) if is_in_range(number.negative, size, min, max) => {
                Ok(narrowest_integer(number.negative, size))
            }
            _ => {
                let range = format_args!("an integer from {min} to {max}");
                Err(self.wanted(IssueKind::Range, range, at))
            }
        }
    }

    #[cold]
    fn too_large(&mut self, at: usize) -> AlignError {
        self.wanted(IssueKind::Range, "a smaller number", at)
    }
}
