//! Values without parts, and the conversions among them that lose nothing.

use super::{AlignError, Aligner};
use crate::check::rule;
use crate::read::fix::FixKind;
use crate::read::scan::{Literal, Number, Text};
use crate::shape::name::{self, Found, Label};
use crate::shape::number::Exact;
use crate::shape::{Kind, Node, Rules, Variant, find_variant};

/// The tag is a whole word: with a byte, every move of one is a misaligned copy that stalls the CPU.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    /// An integer beyond 64 bits, by the halves of its size.
    Wide(u64, u64),
    WideNegative(u64, u64),
    Float(f64),
    Single(f32),
    Text(Text),
    /// A key or choice, as the type spells it.
    Name(&'a Label),
    /// The text of a number, for a `serde_json::Number` that keeps digits.
    Digits(Text),
}

/// Whether another crate turned on serde_json's `arbitrary_precision`, which makes a number a string.
pub(super) const NUMBERS_KEEP_DIGITS: bool = size_of::<serde_json::Number>() > 16;

/// Whether the integer of this sign and size is from `min` to `max`.
#[inline]
pub(super) fn is_in_range(negative: bool, size: u128, (min, max): (i128, u128)) -> bool {
    match negative && size > 0 {
        true => min < 0 && size <= min.unsigned_abs(),
        false => size <= max && (min <= 0 || size >= min.unsigned_abs()),
    }
}

impl<'a> Aligner<'a> {
    #[inline(always)]
    pub(super) fn scalar(&mut self, node: &'a Node, byte: u8) -> Result<Scalar<'a>, AlignError> {
        let start = self.scan.pos;
        match byte {
            b'-' | b'0'..=b'9' => {
                let (number, digits) = self.scan.number()?;
                self.number(node, number, digits, start)
            }
            b'{' | b'[' => Err(self.expected(node, start)),
            _ if byte == b'"' || self.scan.at_string() => {
                let text = self.scan.string()?;
                self.string(node, text, start)
            }
            _ => match (self.scan.literal()?, &node.kind) {
                (Literal::Null, Kind::Null | Kind::Any) => Ok(Scalar::Null),
                (Literal::Bool(flag), Kind::Bool | Kind::Any) => Ok(Scalar::Bool(flag)),
                _ => Err(self.expected(node, start)),
            },
        }
    }

    /// Notes a conversion, if the pass allows them.
    fn convert(&mut self, node: &Node, at: usize, kind: FixKind) -> Result<(), AlignError> {
        if !self.pass.converts {
            return Err(self.expected(node, at));
        }
        self.scan.note(at, kind);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn number(
        &mut self,
        node: &'a Node,
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let (scalar, rounded) = match (&node.kind, number.small_integer()) {
            (Kind::Integer { min, max }, Some(size))
                if !number.negative && i128::from(size) >= *min && u128::from(size) <= *max =>
            {
                (Scalar::Unsigned(size), size as f64)
            }
            (Kind::Any, Some(size)) if !number.negative => (Scalar::Unsigned(size), 0.0),
            (Kind::Float { single: false }, _) => match number.to_f64(digits) {
                float if float.is_finite() => (Scalar::Float(float), float),
                _ => return Err(self.wanted("a smaller number", at)),
            },
            _ => (
                self.other_number(node, number, digits, at)?,
                if node.rules.is_some() {
                    number.to_f64(digits)
                } else {
                    0.0
                },
            ),
        };
        if let Some(rules) = node.rules.as_deref().filter(|_| self.pass.checks) {
            rule::number(rules, rounded, digits, self.source, |rule| {
                self.broke(rule, at, None)
            });
        }
        Ok(scalar)
    }

    #[inline(never)]
    fn other_number(
        &mut self,
        node: &'a Node,
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let mut as_text = || {
            self.scan.decoded.clear();
            self.scan.decoded.push_str(digits);
            Text::DECODED
        };
        match node.kind {
            Kind::Integer { min, max } => self.integer(node, (min, max), number, digits, at),
            Kind::Float { .. } => match digits.parse::<f32>() {
                Ok(single) if single.is_finite() => Ok(Scalar::Single(single)),
                _ => Err(self.wanted("a smaller number", at)),
            },
            Kind::Decimal { fits } if fits(digits) => Ok(Scalar::Text(as_text())),
            Kind::Decimal { .. } => Err(self.wanted("a number of at most 28 digits", at)),
            Kind::Any if NUMBERS_KEEP_DIGITS && digits.parse::<u64>().is_err() => {
                Ok(Scalar::Digits(as_text()))
            }
            Kind::Any => {
                match (
                    number.plain.then(|| number.magnitude(digits)).flatten(),
                    number.to_f64(digits),
                ) {
                    (Some(size), _) if !number.negative && size <= u64::MAX.into() => {
                        Ok(Scalar::Unsigned(size as u64))
                    }
                    (Some(size @ 1..=0x8000_0000_0000_0000), _) if number.negative => {
                        Ok(Scalar::Signed((size as i64).wrapping_neg()))
                    }
                    (_, float) if float.is_finite() => Ok(Scalar::Float(float)),
                    _ => Err(self.wanted("a smaller number", at)),
                }
            }
            Kind::Text(_) | Kind::Choice { .. } => {
                let text = as_text();
                self.convert(node, at, FixKind::ScalarType)?;
                self.string(node, text, at)
            }
            _ => Err(self.expected(node, at)),
        }
    }

    fn integer(
        &mut self,
        node: &Node,
        (min, max): (i128, u128),
        number: Number,
        digits: &str,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        if !number.plain {
            if !Exact::parse(digits).is_whole() {
                return Err(self.expected(node, at));
            }
            self.convert(node, at, FixKind::ScalarType)?;
        }
        let in_range = |&size: &u128| is_in_range(number.negative, size, (min, max));
        let Some(size) = number.magnitude(digits).filter(in_range) else {
            return Err(self.wanted(format_args!("an integer from {min} to {max}"), at));
        };
        Ok(match (number.negative && size > 0, u64::try_from(size)) {
            (false, Ok(size)) => Scalar::Unsigned(size),
            (true, Ok(size)) if size <= 1 << 63 => Scalar::Signed((size as i64).wrapping_neg()),
            (false, _) => Scalar::Wide((size >> 64) as u64, size as u64),
            (true, _) => Scalar::WideNegative((size >> 64) as u64, size as u64),
        })
    }

    #[inline(always)]
    pub(super) fn string(
        &mut self,
        node: &'a Node,
        text: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        match (&node.kind, node.rules.as_deref()) {
            (Kind::Text(None) | Kind::Any, None) => Ok(Scalar::Text(text)),
            (Kind::Text(None), Some(rules)) => Ok(self.ruled_text(rules, text, at)),
            (Kind::Choice { options, .. }, _) => {
                match options
                    .iter()
                    .find(|option| option.name.wire() == self.scan.get(text))
                {
                    Some(option) => Ok(Scalar::Name(option.name.label())),
                    None => self.other_string(node, text, at),
                }
            }
            _ => self.other_string(node, text, at),
        }
    }

    #[inline(never)]
    fn other_string(
        &mut self,
        node: &'a Node,
        text: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let content = self.scan.get(text);
        match &node.kind {
            Kind::Text(Some(format)) if !(format.accepts)(content) => Err(self.expected(node, at)),
            Kind::Text(_) | Kind::Any => Ok(node
                .rules
                .as_ref()
                .map_or(Scalar::Text(text), |rules| self.ruled_text(rules, text, at))),
            Kind::Choice {
                options: variants,
                open,
            }
            | Kind::External { variants, open } => self.choice(node, variants, *open, text, at),
            Kind::Bool
                if content.eq_ignore_ascii_case("true")
                    || content.eq_ignore_ascii_case("false") =>
            {
                let flag = content.len() == 4;
                self.convert(node, at, FixKind::ScalarType)?;
                Ok(Scalar::Bool(flag))
            }
            Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal { .. } => {
                // In much of the world "1.000" is a thousand.
                let may_be_grouped =
                    matches!(node.kind, Kind::Integer { .. }) && content.ends_with(".000");
                let Some(number) = Number::whole_of(content).filter(|_| !may_be_grouped) else {
                    return Err(self.expected(node, at));
                };
                let digits = content.to_owned();
                if !matches!(node.kind, Kind::Decimal { .. }) {
                    self.convert(node, at, FixKind::ScalarType)?;
                }
                self.number(node, number, &digits, at)
            }
            _ => Err(self.expected(node, at)),
        }
    }

    fn choice(
        &mut self,
        node: &Node,
        variants: &'a [Variant],
        open: bool,
        text: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let index = match find_variant(variants, self.scan.get(text)) {
            Some(Found::Exact(index)) => index,
            Some(Found::Restyled(index)) if self.pass.converts => {
                self.scan.note(at, FixKind::ChoiceStyle);
                index
            }
            _ if open => return Ok(Scalar::Text(text)),
            _ => return Err(self.expected(node, at)),
        };
        match variants[index].body {
            None => Ok(Scalar::Name(variants[index].name.label())),
            Some(_) => Err(self.expected(node, at)),
        }
    }

    #[inline(never)]
    fn ruled_text(&mut self, rules: &'a Rules, text: Text, at: usize) -> Scalar<'a> {
        let mut passes = true;
        if self.pass.checks || rules.one_of.is_some() {
            rule::text(rules, self.scan.get(text), self.source, |_| passes = false);
        }
        if passes {
            Scalar::Text(text)
        } else {
            self.restyle_or_report(rules, text, at)
        }
    }

    #[cold]
    fn restyle_or_report(&mut self, rules: &'a Rules, text: Text, at: usize) -> Scalar<'a> {
        let names = rules
            .one_of
            .as_deref()
            .filter(|_| self.pass.converts)
            .unwrap_or_default();
        let restyled = match name::find(names.iter(), self.scan.get(text)) {
            Some(Found::Restyled(index)) => Some(names[index].label()),
            _ => None,
        };
        if restyled.is_some() {
            self.scan.note(at, FixKind::ChoiceStyle);
        }
        let mut broken = Vec::new();
        rule::text(
            rules,
            restyled.map_or(self.scan.get(text), |name| name),
            self.source,
            |rule| broken.push(rule),
        );
        if self.pass.checks {
            broken
                .into_iter()
                .for_each(|rule| self.broke(rule, at, None));
        }
        restyled.map_or(Scalar::Text(text), Scalar::Name)
    }

    /// A map's key as the key type reads it. Keys are data, so no other spelling is taken.
    #[inline(always)]
    pub(super) fn map_key(
        &mut self,
        node: &'a Node,
        key: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        if matches!(
            (&node.kind, &node.rules),
            (Kind::Text(None) | Kind::Any, None)
        ) {
            return Ok(Scalar::Text(key));
        }
        self.typed_map_key(node, key, at)
    }

    #[inline(never)]
    fn typed_map_key(
        &mut self,
        node: &'a Node,
        key: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let converts = std::mem::replace(&mut self.pass.converts, false);
        let content = self.scan.get(key);
        let scalar = match (&node.kind, Number::whole_of(content), content.parse()) {
            (Kind::Integer { .. } | Kind::Float { .. }, Some(number), _) if content != "-0" => {
                let digits = content.to_owned();
                self.number(node, number, &digits, at)
            }
            (Kind::Bool, _, Ok(flag)) => Ok(Scalar::Bool(flag)),
            _ => self.string(node, key, at),
        };
        self.pass.converts = converts;
        scalar.or_else(|error| {
            if self.pass.gathers {
                Ok(Scalar::Text(key))
            } else {
                Err(error)
            }
        })
    }
}
