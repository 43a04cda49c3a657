//! What a type looks like on the wire.
//!
//! The derive emits a [`blueprint`], and [`resolve`] turns it, once per type, into a graph of
//! [`Node`]s. [`from_schema`] makes the same nodes from a JSON Schema. The reader, the schema and
//! the prompt's sketch all work from that graph, after [`lower`] has fitted it to a [`Dialect`].

pub(crate) mod blueprint;
pub(crate) mod broken;
mod cache;
mod choices;
mod definitions;
mod dialect;
mod example;
mod finding;
mod foreign;
pub(crate) mod format;
pub(crate) mod from_schema;
pub(crate) mod gate;
mod graph;
mod hash;
mod json;
mod lower;
mod memo;
pub(crate) mod name;
mod node;
mod notes;
pub(crate) mod number;
mod optional;
mod overlap;
mod path;
mod resolve;
mod rules;
mod schema;
mod scope;
pub(crate) mod shaped;
mod sketch;
mod spacing;
pub(crate) mod spelling;
mod std_types;
pub(crate) mod validation;
pub(crate) mod walk;
mod words;

pub(crate) use cache::shape_of;
pub use dialect::Dialect;
pub(crate) use graph::*;
pub(crate) use hash::{QuickMap, QuickSet, hash};
pub(crate) use json::{push_quoted, quoted};
pub(crate) use node::*;
pub(crate) use notes::Notes;
pub use path::{Path, Segment};
pub(crate) use rules::Rules;
pub use shaped::{PartialOf, Shaped};
pub(crate) use spacing::single_spaced;
pub use spelling::DateOrder;
