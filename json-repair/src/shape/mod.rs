//! What a type looks like on the wire.
//!
//! The derive emits a [`blueprint`]; [`resolve`] turns it, once per type, into the graph that the
//! reader, the JSON Schema and the prompt sketch all work from.

pub(crate) mod blueprint;
mod cache;
mod dialect;
mod foreign;
mod from_schema;
mod graph;
mod json;
mod lower;
mod memo;
pub(crate) mod name;
mod notes;
pub(crate) mod number;
mod path;
mod resolve;
mod rules;
mod schema;
pub(crate) mod shaped;
mod sketch;
mod std_types;
pub(crate) mod validation;

pub(crate) use cache::shape_of;
pub use dialect::Dialect;
pub(crate) use graph::*;
pub(crate) use notes::Notes;
pub use path::{Path, Segment};
pub(crate) use rules::Rules;

/// A 64-bit hash that is the same throughout the process.
pub(crate) fn hash(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
