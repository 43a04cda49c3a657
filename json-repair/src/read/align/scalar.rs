//! Values without parts. Their conversions, which lose nothing, are in `number` and `text`.

use super::duplicates::built_identity;
use super::{AlignError, Aligner};
use crate::read::fix::FixKind;
use crate::read::scan::{Literal, Text};
use crate::shape::name::Label;
use crate::shape::{Kind, Node, Rules};

/// A value or a key that has been read, in the form in which a visitor gets it.
///
/// The tag is a whole word. With a byte, every move is a misaligned copy that stalls the CPU.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    /// An integer beyond 64 bits.
    Wide(Magnitude),
    WideNegative(Magnitude),
    Float(f64),
    Single(f32),
    Text(Text),
    /// Text that a `String` takes, but a date, a decimal or a choice does not.
    Bytes(Text),
    /// A key or choice, as the type spells it.
    Name(&'a Label),
    /// The text of a number, for a `serde_json::Number` that keeps digits.
    Digits(Text),
    /// The text of a number, for our own visitors. They get it inside a newtype, which no JSON is.
    Exact(Text),
}

/// A `u128` in halves, so that its alignment does not make every [`Scalar`] larger.
#[derive(Clone, Copy, Hash)]
pub(super) struct Magnitude {
    high: u64,
    low: u64,
}

impl Magnitude {
    pub fn new(size: u128) -> Self {
        Self {
            high: (size >> 64) as u64,
            low: size as u64,
        }
    }

    pub fn get(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }
}

/// A member's key, and the node of its value.
pub(super) type KeyAndNode<'a> = (Scalar<'a>, &'a Node);

impl<'a> Aligner<'a> {
    /// Reads the value that starts with `byte`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn scalar(&mut self, node: &'a Node, byte: u8) -> Result<Scalar<'a>, AlignError> {
        let start = self.scan.pos;
        match byte {
            b'-' | b'0'..=b'9' => self.scan_number(node),
            b'{' | b'[' => self.bracketed_scalar(node, byte),
            _ if byte == b'"' || self.scan.at_string() => {
                let text = self.scan.string()?;
                self.string(node, text, start)
            }
            _ if matches!(node.kind, Kind::Bool | Kind::Any) => self.literal(node),
            _ => self.word(node),
        }
    }

    /// Reads a scalar in any pass. When gathering, one that does not fit is logged and skipped.
    #[inline(never)]
    pub(super) fn scalar_or_null(&mut self, node: &'a Node) -> Result<Scalar<'a>, AlignError> {
        let byte = self.scan.peek()?;
        let start = self.scan.pos;
        match self.scalar(node, byte) {
            Ok(scalar) if self.pass.fingerprints() => Ok(self.meaning(node, scalar)),
            Ok(scalar) => Ok(scalar),
            Err(error) => {
                self.skip_misfit(start, error)?;
                Ok(Scalar::Null)
            }
        }
    }

    /// A scalar that is the same for all the spellings that are built as the same value.
    #[cold]
    pub(super) fn meaning(&self, node: &'a Node, scalar: Scalar<'a>) -> Scalar<'a> {
        match scalar {
            Scalar::Text(text) => built_identity(node, self.scan.get(text)).unwrap_or(scalar),
            _ => scalar,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn literal(&mut self, node: &Node) -> Result<Scalar<'a>, AlignError> {
        let start = self.scan.pos;
        let literal = self.scan.literal()?;
        if let Some(rules) = &node.rules {
            self.check_literal(rules, start);
        }
        match (literal, &node.kind) {
            (Literal::Null, Kind::Null | Kind::Any) => Ok(Scalar::Null),
            (Literal::Bool(flag), Kind::Bool | Kind::Any) => Ok(Scalar::Bool(flag)),
            _ => Err(self.expected(node, start)),
        }
    }

    #[cold]
    fn check_literal(&mut self, rules: &Rules, at: usize) {
        if self.pass.checks() {
            rules.check_literal(&mut |rule| self.broke(rule, at, None));
        }
    }

    /// Reads a word without quotes, which is a choice or a literal.
    #[inline(never)]
    fn word(&mut self, node: &'a Node) -> Result<Scalar<'a>, AlignError> {
        let start = self.scan.pos;
        match self.bare_choice(node) {
            Some(word) => self.string(node, word, start),
            None => self.literal(node),
        }
    }

    /// Reads a list of exactly one scalar as that scalar.
    #[cold]
    #[inline(never)]
    fn bracketed_scalar(&mut self, node: &'a Node, byte: u8) -> Result<Scalar<'a>, AlignError> {
        let start = self.scan.mark();
        if byte != b'[' || !self.pass.converts || !self.enter_list_of_one(node)? {
            return Err(self.expected(node, start.pos));
        }
        self.scan.note(start.pos, FixKind::ListShape);
        let first_byte = self.scan.peek()?;
        let scalar = self.scalar(node, first_byte);
        match scalar {
            Ok(_) => self.leave_list_of_one()?,
            Err(_) => self.scan.rewind(start),
        }
        scalar
    }

    /// Notes that a scalar was written as another type, if the pass allows that.
    pub(super) fn convert_type(&mut self, node: &Node, at: usize) -> Result<(), AlignError> {
        if !self.pass.converts {
            return Err(self.expected(node, at));
        }
        self.scan.note(at, FixKind::ScalarType);
        Ok(())
    }
}
