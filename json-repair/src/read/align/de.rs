//! The aligner as a serde `Deserializer`. This code is compiled once per user type, so it only
//! hands tokens to visitors.
//!
//! Each level of nesting passes through these functions, so their frames decide how much stack a
//! reply takes. That is why the aligner forces inlining only in builds without debug assertions: an
//! unoptimized build gives every inlined local a slot of its own.

use std::any::type_name;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::list::Items;
use super::map::Entries;
use super::number::NUMBERS_KEEP_DIGITS;
use super::object::Fields;
use super::scalar::{KeyAndNode, Scalar};
use super::token::{Token, Want};
use super::transcript::RAW_VALUE;
use super::{ANY, AlignError, Aligner};
use crate::read::scan::Scanner;
use crate::shape::name::Label;
use crate::shape::{Kind, Node, NoneAs, Object};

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

    /// Reads an item or a member's value, and takes its step off the path. Without a log nothing
    /// follows the reading, so the value is built where the caller wants it and is not moved.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read_child<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, AlignError> {
        if self.aligner.log.is_some() {
            return self.read_logged_child(seed);
        }
        seed.deserialize(self)
    }

    #[cold]
    #[inline(never)]
    fn read_logged_child<'de, S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<S::Value, AlignError> {
        let value = seed.deserialize(ValueDe::new(self.aligner, self.node))?;
        self.aligner.leave();
        Ok(value)
    }

    /// Reads any value. Each arm is a call of its own, which keeps this frame small.
    #[inline(never)]
    fn visit<'de, V: Visitor<'de>>(self, want: Want, visitor: V) -> Result<V::Value, AlignError> {
        let Self { aligner, node } = self;
        match aligner.token(node, want)? {
            Token::Some(node) => visitor.visit_some(ValueDe { aligner, node }),
            Token::Items(node) => visit_items(aligner, node, visitor),
            Token::Fields(object) => visit_fields(aligner, object, want, visitor),
            Token::Entries(node) => visit_entries(aligner, node, want, visitor),
            Token::OnlyItem(node) => visit_only_item(aligner, node, want, visitor),
            Token::Encoded(node) => visit_encoded(aligner, node, want, visitor),
            leaf => visit_leaf(aligner, leaf, want, visitor),
        }
    }

    /// For visitors that asked for a scalar: no token is made where the node and the first byte
    /// agree with them. Each such visitor is compiled with the code for that one sort of scalar.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_scalar<'de, V: Visitor<'de>>(
        self,
        is_usual: impl Fn(&Kind, u8) -> bool,
        want: Want,
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        let byte = self.aligner.scan.peek()?;
        if !is_usual(&self.node.kind, byte) {
            return self.visit(want, visitor);
        }
        let scalar = self.aligner.scalar(self.node, byte)?;
        ScalarDe::new(self.aligner, scalar).visit(want, visitor)
    }

    #[inline(never)]
    fn visit_plain_text<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        let text = self.aligner.scan.string()?;
        visitor.visit_str(self.aligner.scan.get(text))
    }

    #[inline(never)]
    fn visit_number<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        let scalar = self.aligner.scan_number(self.node)?;
        ScalarDe::new(self.aligner, scalar).visit(Want::Value, visitor)
    }

    /// Reads what starts with `byte` and is no plain text or number.
    #[inline(never)]
    fn visit_other<'de, V: Visitor<'de>>(
        self,
        byte: u8,
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        let Self { aligner, node } = self;
        match (&node.kind, byte) {
            (Kind::Any, b'{') => return visit_entries(aligner, node, Want::Value, visitor),
            (Kind::Any | Kind::List { set: false, .. }, b'[') => {
                return visit_items(aligner, node, visitor);
            }
            (Kind::Any | Kind::Bool, b't' | b'f' | b'n') if !aligner.pass.gathers() => {
                let literal = aligner.literal(node)?;
                return ScalarDe::new(aligner, literal).visit(Want::Value, visitor);
            }
            (Kind::Object(object), b'{') => {
                return visit_fields(aligner, object, Want::Value, visitor);
            }
            (Kind::Tagged { .. }, b'{') => {
                if let Some(object) = aligner.plainly_tagged(node) {
                    return visit_fields(aligner, object, Want::Value, visitor);
                }
            }
            _ => {}
        }
        ValueDe::new(aligner, node).visit(Want::Value, visitor)
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn visit_leaf<'de, 'a, V: Visitor<'de>>(
    aligner: &mut Aligner<'a>,
    token: Token<'a>,
    want: Want,
    visitor: V,
) -> Result<V::Value, AlignError> {
    let scalar = match token {
        Token::Scalar(node) => aligner.scalar_or_null(node)?,
        Token::Disguised(node) => aligner.disguised(node)?,
        Token::Digest(hash) => Scalar::Unsigned(hash),
        _ => Scalar::Null,
    };
    ScalarDe::new(aligner, scalar).visit(want, visitor)
}

#[inline]
fn visit_items<'de, 'a, V: Visitor<'de>>(
    aligner: &mut Aligner<'a>,
    node: &'a Node,
    visitor: V,
) -> Result<V::Value, AlignError> {
    let mut items = aligner.items(node)?;
    let value = visitor.visit_seq(ItemsDe {
        aligner,
        items: &mut items,
    });
    if value.is_ok() && !items.done {
        aligner.finish_items(&mut items)?;
    }
    value
}

#[inline]
fn visit_fields<'de, 'a, V: Visitor<'de>>(
    aligner: &mut Aligner<'a>,
    object: &'a Object,
    want: Want,
    visitor: V,
) -> Result<V::Value, AlignError> {
    let mut access = MembersDe {
        members: aligner.fields(object)?,
        aligner,
        value: &ANY,
    };
    access.visit(want, visitor)
}

#[inline]
fn visit_entries<'de, 'a, V: Visitor<'de>>(
    aligner: &mut Aligner<'a>,
    node: &'a Node,
    want: Want,
    visitor: V,
) -> Result<V::Value, AlignError> {
    let mut access = MembersDe {
        members: aligner.entries(node)?,
        aligner,
        value: &ANY,
    };
    access.visit(want, visitor)
}

#[cold]
#[inline(never)]
fn visit_only_item<'de, 'a, V: Visitor<'de>>(
    aligner: &mut Aligner<'a>,
    node: &'a Node,
    want: Want,
    visitor: V,
) -> Result<V::Value, AlignError> {
    let value = ValueDe::new(aligner, node).visit(want, visitor)?;
    aligner.leave_list_of_one()?;
    Ok(value)
}

#[cold]
#[inline(never)]
fn visit_encoded<'de, 'a, V: Visitor<'de>>(
    aligner: &mut Aligner<'a>,
    node: &'a Node,
    want: Want,
    visitor: V,
) -> Result<V::Value, AlignError> {
    let json = std::mem::take(&mut aligner.scan.decoded);
    let mut inner = aligner.lend(&json);
    let result = ValueDe::new(&mut inner, node).visit(want, visitor);
    aligner.take_back(&mut inner);
    result
}

/// Defines methods that read a scalar directly if the node is of this kind, and the value starts so.
macro_rules! scalars {
    ($kind:pat, $start:pat => $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
            let is_usual = |kind: &Kind, byte| matches!((kind, byte), ($kind, $start));
            self.visit_scalar(is_usual, Want::Value, visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for ValueDe<'_, '_> {
    type Error = AlignError;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, AlignError> {
        let byte = self.aligner.scan.peek()?;
        if let Kind::Untagged(variants) = &self.node.kind
            && let Some(variant) = self.aligner.plain_variant(self.node, variants, byte)
        {
            self.node = variant;
        }
        match (&self.node.kind, byte) {
            // Plain text cannot misfit, so the gathering pass has nothing to catch.
            (Kind::Text(None) | Kind::Any, b'"') if self.node.rules.is_none() => {
                self.visit_plain_text(visitor)
            }
            (Kind::Integer { .. } | Kind::Float { .. } | Kind::Any, b'0'..=b'9')
                if !self.aligner.pass.gathers() =>
            {
                self.visit_number(visitor)
            }
            _ => self.visit_other(byte, visitor),
        }
    }

    scalars!(Kind::Text(None), b'"' | b'\'' => deserialize_str deserialize_string);
    scalars!(Kind::Choice { .. }, b'"' => deserialize_identifier);
    scalars!(Kind::Bool, b't' | b'f' => deserialize_bool);
    scalars!(Kind::Float { single: false }, b'-' | b'0'..=b'9' => deserialize_f64);
    scalars!(Kind::Integer { .. }, b'0'..=b'9' => deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    scalars!(Kind::Integer { .. }, b'-' | b'0'..=b'9' => deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        let Kind::Option(inner, NoneAs::Null) = self.node.kind else {
            return self.visit(Want::Option, visitor);
        };
        if self.aligner.take_null()? {
            return visitor.visit_none();
        }
        let inner = &self.aligner.shape[inner];
        visitor.visit_some(ValueDe::new(self.aligner, inner))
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
                visit_fields(self.aligner, object, Want::Value, visitor)
            }
            _ => self.visit(Want::Value, visitor),
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        if matches!(self.node.kind, Kind::Map { .. }) && self.aligner.scan.peek()? == b'{' {
            return visit_entries(self.aligner, self.node, Want::Value, visitor);
        }
        self.visit(Want::Value, visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        let is_choice = |kind: &Kind, byte| matches!((kind, byte), (Kind::Choice { .. }, b'"'));
        self.visit_scalar(is_choice, Want::Enum, visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        if name == RAW_VALUE {
            let json = self.aligner.transcript(self.node)?;
            return visitor.visit_map(MapDeserializer::new(std::iter::once((RAW_VALUE, json))));
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        self.visit(Want::Value, visitor)
    }

    forward_to_deserialize_any! {
        i128 u128 f32 char bytes byte_buf unit unit_struct tuple tuple_struct
    }
}

/// A scalar that was read: a value or a key.
struct ScalarDe<'r> {
    scan: &'r Scanner<'r>,
    scalar: Scalar<'r>,
}

impl<'r> ScalarDe<'r> {
    #[inline]
    fn new(aligner: &'r Aligner<'r>, scalar: Scalar<'r>) -> Self {
        Self {
            scan: &aligner.scan,
            scalar,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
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
            Scalar::Bytes(text) => visit_as_bytes(self.scan.get(text), visitor),
            Scalar::Null if want == Want::Option => visitor.visit_none(),
            Scalar::Null => visitor.visit_unit(),
            Scalar::Bool(flag) => visitor.visit_bool(flag),
            Scalar::Unsigned(number) => visitor.visit_u64(number),
            Scalar::Signed(number) => visitor.visit_i64(number),
            Scalar::Float(number) => visitor.visit_f64(number),
            Scalar::Single(number) => visitor.visit_f32(number),
            Scalar::Wide(size) => visitor.visit_u128(size.get()),
            Scalar::WideNegative(size) => visitor.visit_i128((size.get() as i128).wrapping_neg()),
            Scalar::Digits(text) => visit_digits(self.scan.get(text), visitor),
            Scalar::Exact(text) => {
                visitor.visit_newtype_struct(StrDeserializer::new(self.scan.get(text)))
            }
        }
    }

    /// A `serde_json::Value` takes a key only as text, whatever the map's own key type is.
    #[inline(never)]
    fn visit_as_text<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        match self.scalar {
            Scalar::Unsigned(number) => visitor.visit_string(number.to_string()),
            Scalar::Signed(number) => visitor.visit_string(number.to_string()),
            Scalar::Bool(flag) => visitor.visit_string(flag.to_string()),
            _ => self.visit(Want::Value, visitor),
        }
    }
}

#[cold]
fn visit_as_bytes<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Result<V::Value, AlignError> {
    // A stream shows a value by way of plain JSON, which has no bytes and picks no variant.
    if type_name::<V::Value>() == type_name::<serde_json::Value>() {
        return visitor.visit_str(text);
    }
    visitor.visit_bytes(text.as_bytes())
}

/// Hands over a number whose digits are kept, in the way that serde_json's own parser does.
#[inline]
fn visit_digits<'de, V: Visitor<'de>>(digits: &str, visitor: V) -> Result<V::Value, AlignError> {
    // There is no such number in this build, and returning here spares compiling the rest.
    if !NUMBERS_KEEP_DIGITS {
        return Err(AlignError::SILENT);
    }
    let member = ("$serde_json::private::Number", digits);
    visitor.visit_map(MapDeserializer::new(std::iter::once(member)))
}

impl<'de> Deserializer<'de> for ScalarDe<'_> {
    type Error = AlignError;

    #[cfg_attr(not(debug_assertions), inline(always))]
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

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        match self.scalar {
            Scalar::Text(text) => visitor.visit_str(self.scan.get(text)),
            _ => self.visit_as_text(visitor),
        }
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, AlignError> {
        self.deserialize_str(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

struct ItemsDe<'r, 'a> {
    aligner: &'r mut Aligner<'a>,
    items: &'r mut Items<'a>,
}

impl<'de> SeqAccess<'de> for ItemsDe<'_, '_> {
    type Error = AlignError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, AlignError> {
        let Some(node) = self.aligner.next_item(self.items)? else {
            return Ok(None);
        };
        ValueDe::new(self.aligner, node).read_child(seed).map(Some)
    }
}

/// An object's fields or a map's entries.
trait MemberSource<'a> {
    fn is_done(&self) -> bool;

    fn next(&mut self, aligner: &mut Aligner<'a>) -> Result<Option<KeyAndNode<'a>>, AlignError>;

    /// Reads the closing brace, for a visitor that stopped before it.
    #[inline(never)]
    fn finish(&mut self, aligner: &mut Aligner<'a>) -> Result<(), AlignError> {
        match self.next(aligner)? {
            Some(_) => Err(AlignError::custom("expected no more keys")),
            None => Ok(()),
        }
    }
}

impl<'a> MemberSource<'a> for Fields<'a> {
    fn is_done(&self) -> bool {
        self.done
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self, aligner: &mut Aligner<'a>) -> Result<Option<KeyAndNode<'a>>, AlignError> {
        aligner.next_field(self)
    }
}

impl<'a> MemberSource<'a> for Entries<'a> {
    fn is_done(&self) -> bool {
        self.done
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self, aligner: &mut Aligner<'a>) -> Result<Option<KeyAndNode<'a>>, AlignError> {
        aligner.next_map_entry(self)
    }
}

struct MembersDe<'r, 'a, M> {
    aligner: &'r mut Aligner<'a>,
    members: M,
    /// The node for the value of the last key.
    value: &'a Node,
}

impl<'a, M: MemberSource<'a>> MembersDe<'_, 'a, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit<'de, V: Visitor<'de>>(
        &mut self,
        want: Want,
        visitor: V,
    ) -> Result<V::Value, AlignError> {
        let value = match want {
            Want::Enum => visitor.visit_enum(MapAccessDeserializer::new(&mut *self)),
            Want::Value | Want::Option => visitor.visit_map(&mut *self),
        };
        if value.is_ok() && !self.members.is_done() {
            self.members.finish(self.aligner)?;
        }
        value
    }
}

impl<'de, 'a, M: MemberSource<'a>> MapAccess<'de> for MembersDe<'_, 'a, M> {
    type Error = AlignError;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, AlignError> {
        let Some((key, node)) = self.members.next(self.aligner)? else {
            return Ok(None);
        };
        self.value = node;
        let key = seed.deserialize(ScalarDe::new(self.aligner, key))?;
        Ok(Some(key))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, AlignError> {
        ValueDe::new(self.aligner, self.value).read_child(seed)
    }
}
