//! A value as serde's buffer would hold it, after our conversions.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// Only what can make a variant fail is kept.
pub(super) enum Buffered {
    Null,
    Bool,
    Unsigned(u64),
    Signed(i64),
    /// An integer beyond 64 bits, which serde's buffer cannot hold.
    Wide,
    Float(f64),
    Text(String),
    Bytes(String),
    Some(Box<Buffered>),
    List(Vec<Buffered>),
    Map(Vec<(Buffered, Buffered)>),
}

impl<'de> Deserialize<'de> for Buffered {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(BufferVisitor)
    }
}

struct BufferVisitor;

impl<'de> Visitor<'de> for BufferVisitor {
    type Value = Buffered;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Buffered, E> {
        Ok(Buffered::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Buffered, E> {
        Ok(Buffered::Bool)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Buffered, E> {
        Ok(Buffered::Unsigned(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Buffered, E> {
        Ok(Buffered::Signed(number))
    }

    fn visit_u128<E>(self, _: u128) -> Result<Buffered, E> {
        Ok(Buffered::Wide)
    }

    fn visit_i128<E>(self, _: i128) -> Result<Buffered, E> {
        Ok(Buffered::Wide)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Buffered, E> {
        Ok(Buffered::Float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Buffered, E> {
        Ok(Buffered::Text(text.to_owned()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Buffered, E> {
        Ok(Buffered::Bytes(String::from_utf8_lossy(bytes).into_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Buffered, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Buffered::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Buffered, A::Error> {
        let mut members = Vec::new();
        while let Some(key) = access.next_key()? {
            members.push((key, access.next_value()?));
        }
        Ok(Buffered::Map(members))
    }
}
