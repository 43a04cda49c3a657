//! A hash of what a value means, so that two writings can be compared without building either.
//! Layout, key order and every conversion make no difference to it.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{ANY, Aligner, Pass, ValueDe};
use crate::shape::{Node, hash};

impl<'a> Aligner<'a> {
    /// `None` if the value at `at` does not fit `node`.
    pub(super) fn fingerprint(&mut self, at: usize, node: &'a Node) -> Option<u64> {
        let pass = Pass {
            converts: self.pass.converts,
            by_meaning: true,
            ..Pass::TRIAL
        };
        self.aside(at, pass, |this| {
            Fingerprint.deserialize(ValueDe::new(this, node)).ok()
        })
    }

    /// For a value that does not fit, that of its plain JSON.
    pub fn fingerprint_or_raw(&mut self, at: usize, node: &'a Node) -> u64 {
        self.fingerprint(at, node)
            .or_else(|| self.fingerprint(at, &ANY).map(|raw| !raw))
            .unwrap_or(at as u64)
    }
}

#[derive(Clone, Copy)]
struct Fingerprint;

impl<'de> DeserializeSeed<'de> for Fingerprint {
    type Value = u64;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($value:ident: $ty:ty) => $hashed:expr;)*) => {
        $(fn $method<E>(self, $value: $ty) -> Result<u64, E> {
            Ok(hash($hashed))
        })*
    };
}

impl<'de> Visitor<'de> for Fingerprint {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars! {
        visit_bool(flag: bool) => ('b', flag);
        visit_u64(number: u64) => ('u', number);
        visit_i64(number: i64) => ('i', number);
        visit_u128(number: u128) => ('U', number);
        visit_i128(number: i128) => ('I', number);
        visit_f64(number: f64) => ('f', (number + 0.0).to_bits());
        visit_str(text: &str) => ('s', text);
    }

    fn visit_unit<E>(self) -> Result<u64, E> {
        Ok(hash('n'))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<u64, A::Error> {
        let mut all = hash('[');
        while let Some(item) = items.next_element_seed(self)? {
            all = hash((all, item));
        }
        Ok(all)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<u64, A::Error> {
        let mut sum = 0u64;
        while let Some(member) = members.next_entry_seed(self, self)? {
            sum = sum.wrapping_add(hash(member));
        }
        Ok(hash(('{', sum)))
    }
}
