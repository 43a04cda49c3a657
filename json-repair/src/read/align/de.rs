//! The aligner as a serde `Deserializer`. This code is compiled once per user type, so it only
//! hands tokens to visitors.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::list::Items;
use super::map::Entries;
use super::object::Fields;
use super::scalar::Scalar;
use super::{ANY, Aligner, Token, Want};
use crate::read::scan::{ScanFailed, Scanner};
use crate::shape::name::Label;
use crate::shape::{Kind, Node, NoneAs};

/// The walk stopped. The reason is in the scanner or the log, unless it is serde's own message.
#[derive(Debug)]
#[allow(
    clippy::box_collection,
    reason = "one word keeps every `Result` on the hot path small"
)]
pub(in crate::read) struct AlignError(pub Option<Box<String>>);

impl AlignError {
    pub const SILENT: Self = Self(None);
}

impl From<ScanFailed> for AlignError {
    #[inline]
    fn from(_: ScanFailed) -> Self {
        Self::SILENT
    }
}

impl fmt::Display for AlignError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            self.0
                .as_deref()
                .map_or("the value does not fit", String::as_str),
        )
    }
}

impl std::error::Error for AlignError {}

impl de::Error for AlignError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Some(Box::new(message.to_string())))
    }
}

/// The value at the cursor.
pub(in crate::read) struct ValueDe<'r, 'a> {
    aligner: &'r mut Aligner<'a>,
    node: &'a Node,
}

impl<'r, 'a> ValueDe<'r, 'a> {
    #[inline]
    pub fn new(aligner: &'r mut Aligner<'a>, node: &'a Node) -> Self {
        Self { aligner, node }
    }

    #[inline(never)]
    fn visit<'de, V: Visitor<'de>>(self, want: Want, visitor: V) -> Result<V::Value, AlignError> {
        let Self { aligner, node } = self;
        match aligner.token(node, want)? {
            Token::Nothing => ScalarDe {
                scan: &aligner.scan,
                scalar: Scalar::Null,
            }
            .visit(want, visitor),
            Token::Scalar(node) => {
                let scalar = aligner.scalar_or_null(node)?;
                ScalarDe {
                    scan: &aligner.scan,
                    scalar,
                }
                .visit(want, visitor)
            }
            Token::Some(node) => visitor.visit_some(ValueDe { aligner, node }),
            Token::Items(node) => visit_items(aligner, node, visitor),
            Token::Fields(object) => {
                let fields = aligner.fields(object)?;
                visit_members(aligner, fields, want, visitor)
            }
            Token::Entries(node) => {
                let entries = aligner.entries(node)?;
                visit_members(aligner, entries, want, visitor)
            }
            Token::OnlyItem(node) => {
                let value = ValueDe::new(aligner, node).visit(want, visitor)?;
                aligner.scan.next_entry(false, b']')?;
                Ok(value)
            }
            Token::Encoded(node) => aligner.inside(node, |value| value.visit(want, visitor)),
        }
    }

    /// For visitors that asked for a scalar: no token is built where the shape agrees.
    #[inline(always)]
    fn visit_scalar<'de, V: Visitor<'de>>(
        self,
        is_kind: impl Fn(&Kind) -> bool,
        want: Want,
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        if !is_kind(&self.node.kind) {
            return self.visit(want, visitor);
        }
        let byte = self.aligner.scan.peek()?;
        let scalar = self.aligner.scalar(self.node, byte)?;
        ScalarDe {
            scan: &self.aligner.scan,
            scalar,
        }
        .visit(want, visitor)
    }
}

#[inline]
fn visit_items<'de, 'a, V: Visitor<'de>>(
    aligner: &mut Aligner<'a>,
    node: &'a Node,
    visitor: V,
) -> Result<V::Value, AlignError> {
    let mut access = ItemsDe {
        items: aligner.items(node)?,
        aligner,
    };
    let value = visitor.visit_seq(&mut access)?;
    if !access.items.done && access.aligner.next_item(&mut access.items)?.is_some() {
        return Err(AlignError::custom(
            "expected the list to end before this item",
        ));
    }
    Ok(value)
}

#[inline]
fn visit_members<'de, 'a, M: Members<'a>, V: Visitor<'de>>(
    aligner: &mut Aligner<'a>,
    members: M,
    want: Want,
    visitor: V,
) -> Result<V::Value, AlignError> {
    let mut access = MembersDe {
        aligner,
        members,
        value: &ANY,
    };
    let value = match want {
        Want::Enum => visitor.visit_enum(MapAccessDeserializer::new(&mut access))?,
        _ => visitor.visit_map(&mut access)?,
    };
    if !access.members.is_done() && access.members.finish(access.aligner)? {
        return Err(AlignError::custom("expected no more keys"));
    }
    Ok(value)
}

macro_rules! scalars {
    ($kind:pat => $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
            self.visit_scalar(|kind| matches!(kind, $kind), Want::Value, visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for ValueDe<'_, '_> {
    type Error = AlignError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        let Self { aligner, node } = self;
        match (&node.kind, aligner.scan.peek()?) {
            // These cannot misfit, so the gathering pass has nothing to catch.
            (Kind::Text(None) | Kind::Any, b'"') if node.rules.is_none() => {
                let text = aligner.scan.string()?;
                visitor.visit_str(aligner.scan.get(text))
            }
            (Kind::Integer { .. } | Kind::Float { .. } | Kind::Any, b'0'..=b'9')
                if !aligner.pass.gathers =>
            {
                let at = aligner.scan.pos;
                let (number, digits) = aligner.scan.number()?;
                let scalar = aligner.number(node, number, digits, at)?;
                ScalarDe {
                    scan: &aligner.scan,
                    scalar,
                }
                .visit(Want::Value, visitor)
            }
            _ => ValueDe { aligner, node }.visit(Want::Value, visitor),
        }
    }

    scalars!(Kind::Text(None) => deserialize_str deserialize_string);
    scalars!(Kind::Choice { .. } => deserialize_identifier);
    scalars!(Kind::Bool => deserialize_bool);
    scalars!(Kind::Float { single: false } => deserialize_f64);
    scalars!(Kind::Integer { .. } => deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    scalars!(Kind::Integer { .. } => deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        match self.node.kind {
            Kind::Option(..) if self.aligner.take_null()? => visitor.visit_none(),
            Kind::Option(inner, NoneAs::Null) => visitor.visit_some(ValueDe {
                node: &self.aligner.shape[inner],
                ..self
            }),
            _ => self.visit(Want::Option, visitor),
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        if matches!(self.node.kind, Kind::List { .. }) && self.aligner.scan.peek()? == b'[' {
            return visit_items(self.aligner, self.node, visitor);
        }
        self.visit(Want::Value, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        match &self.node.kind {
            Kind::Object(object) if self.aligner.scan.peek()? == b'{' => {
                let fields = self.aligner.fields(object)?;
                visit_members(self.aligner, fields, Want::Value, visitor)
            }
            _ => self.visit(Want::Value, visitor),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        self.visit_scalar(
            |kind| matches!(kind, Kind::Choice { .. }),
            Want::Enum,
            visitor,
        )
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any!(i128 u128 f32 char bytes byte_buf unit unit_struct tuple tuple_struct map ignored_any);
}

/// A scalar that was read: a value or a key.
struct ScalarDe<'r> {
    scan: &'r Scanner<'r>,
    scalar: Scalar<'r>,
}

impl ScalarDe<'_> {
    #[inline(always)]
    fn visit<'de, V: Visitor<'de>>(self, want: Want, visitor: V) -> Result<V::Value, AlignError> {
        match self.scalar {
            Scalar::Name(name) if want == Want::Enum => {
                visitor.visit_enum(StrDeserializer::new(name))
            }
            Scalar::Text(text) if want == Want::Enum => {
                visitor.visit_enum(StrDeserializer::new(self.scan.get(text)))
            }
            Scalar::Name(Label::Borrowed(name)) => visitor.visit_borrowed_str(name),
            Scalar::Name(Label::Owned(name)) => visitor.visit_str(name),
            Scalar::Text(text) => visitor.visit_str(self.scan.get(text)),
            Scalar::Null if want == Want::Option => visitor.visit_none(),
            Scalar::Null => visitor.visit_unit(),
            Scalar::Bool(flag) => visitor.visit_bool(flag),
            Scalar::Unsigned(number) => visitor.visit_u64(number),
            Scalar::Signed(number) => visitor.visit_i64(number),
            Scalar::Float(number) => visitor.visit_f64(number),
            Scalar::Single(number) => visitor.visit_f32(number),
            Scalar::Wide(high, low) => visitor.visit_u128(u128::from(high) << 64 | u128::from(low)),
            Scalar::WideNegative(high, low) => {
                visitor.visit_i128((i128::from(high) << 64 | i128::from(low)).wrapping_neg())
            }
            Scalar::Digits(_) if !super::scalar::NUMBERS_KEEP_DIGITS => visitor.visit_unit(),
            // This is how serde_json's own parser hands over a number whose digits it keeps.
            Scalar::Digits(text) => visitor.visit_map(MapDeserializer::new(
                [("$serde_json::private::Number", self.scan.get(text))].into_iter(),
            )),
        }
    }
}

impl<'de> Deserializer<'de> for ScalarDe<'_> {
    type Error = AlignError;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        self.visit(Want::Value, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        self.visit(Want::Enum, visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        seq tuple tuple_struct map struct identifier ignored_any
    }
}

struct ItemsDe<'r, 'a> {
    aligner: &'r mut Aligner<'a>,
    items: Items<'a>,
}

impl<'de> SeqAccess<'de> for ItemsDe<'_, '_> {
    type Error = AlignError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, AlignError> {
        let Some(node) = self.aligner.next_item(&mut self.items)? else {
            return Ok(None);
        };
        let item = seed.deserialize(ValueDe::new(self.aligner, node))?;
        self.aligner.leave();
        Ok(Some(item))
    }
}

/// An object's fields or a map's entries.
trait Members<'a> {
    fn is_done(&self) -> bool;

    fn next(
        &mut self,
        aligner: &mut Aligner<'a>,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError>;

    /// Whether there is a member that the visitor did not ask for.
    #[inline(never)]
    fn finish(&mut self, aligner: &mut Aligner<'a>) -> Result<bool, AlignError> {
        Ok(self.next(aligner)?.is_some())
    }
}

impl<'a> Members<'a> for Fields<'a> {
    fn is_done(&self) -> bool {
        self.done
    }

    #[inline(always)]
    fn next(
        &mut self,
        aligner: &mut Aligner<'a>,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError> {
        aligner.next_field(self)
    }
}

impl<'a> Members<'a> for Entries<'a> {
    fn is_done(&self) -> bool {
        self.done
    }

    #[inline(always)]
    fn next(
        &mut self,
        aligner: &mut Aligner<'a>,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError> {
        aligner.next_map_entry(self)
    }
}

struct MembersDe<'r, 'a, M> {
    aligner: &'r mut Aligner<'a>,
    members: M,
    value: &'a Node,
}

impl<'de, 'a, M: Members<'a>> MapAccess<'de> for MembersDe<'_, 'a, M> {
    type Error = AlignError;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, AlignError> {
        let Some((scalar, value)) = self.members.next(self.aligner)? else {
            return Ok(None);
        };
        self.value = value;
        seed.deserialize(ScalarDe {
            scan: &self.aligner.scan,
            scalar,
        })
        .map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, AlignError> {
        let value = seed.deserialize(ValueDe::new(self.aligner, self.value))?;
        self.aligner.leave();
        Ok(value)
    }
}
