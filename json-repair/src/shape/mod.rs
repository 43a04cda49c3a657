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
pub(crate) mod name;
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
pub use path::{Path, Segment};
pub(crate) use rules::Rules;
