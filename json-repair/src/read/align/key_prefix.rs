//! Keys as a clean reply writes them, so that the likely next one is matched in one step.

use crate::shape::{Absent, Field, Kind, Node, Shape, quoted};

/// For each node of a shape that is an object, how each of its fields begins.
pub(super) struct KeyPrefixes(pub Box<[Box<[FieldPrefix]>]>);

pub(super) struct FieldPrefix {
    /// As `"name":`.
    pub quoted: KeyPrefix,
    /// As `name:`.
    pub bare: KeyPrefix,
}

impl KeyPrefixes {
    pub fn new(shape: &Shape) -> Self {
        let of_node = |node: &Node| match &node.kind {
            Kind::Object(object) => object.fields.iter().map(FieldPrefix::new).collect(),
            _ => Box::default(),
        };
        Self(shape.nodes.iter().map(of_node).collect())
    }
}

impl FieldPrefix {
    fn new(field: &Field) -> Self {
        let mut prefix = Self {
            quoted: KeyPrefix::never(),
            bare: KeyPrefix::never(),
        };
        // A null here means the default, so the value has to be seen before the key is handed on.
        if field.absent == Absent::DefaultAsNull {
            return prefix;
        }
        let name = field.name.wire();
        prefix.quoted = KeyPrefix::new(format!("{}:", quoted(name)).into());
        if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            prefix.bare = KeyPrefix::new(format!("{name}:").into());
        }
        prefix
    }
}

/// A key and its colon, ready to compare with the text in one step.
#[derive(Clone, Debug)]
pub(super) struct KeyPrefix {
    head: u128,
    mask: u128,
    pub bytes: Box<[u8]>,
}

impl KeyPrefix {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        let pack = |byte: fn(u8) -> u8| {
            bytes
                .iter()
                .take(16)
                .rev()
                .fold(0, |word, &b| word << 8 | u128::from(byte(b)))
        };
        Self {
            head: pack(|b| b),
            mask: pack(|_| 0xff),
            bytes: bytes.into(),
        }
    }

    /// A byte that UTF-8 never has.
    pub fn never() -> Self {
        Self::new(vec![0xff])
    }

    #[inline(always)]
    pub fn starts(&self, text: &[u8]) -> bool {
        match text.first_chunk() {
            Some(head) if u128::from_le_bytes(*head) & self.mask != self.head => false,
            Some(_) if self.bytes.len() <= 16 => true,
            _ => text.starts_with(&self.bytes),
        }
    }
}
