//! What the reader makes of one part of an answer, taken alone.

use super::Tree;
use super::parse::scanner;
use crate::check::{Issue, ParseError, Witness};
use crate::read::align::Aligner;
use crate::read::reader::Reader;
use crate::shape::{NodeId, Shape};

/// A reader that is at the start of `json`.
pub(super) fn aligner<'a>(
    json: &'a str,
    shape: &'a Shape,
    reader: Reader,
    source: Option<&'a dyn Witness>,
) -> Aligner<'a> {
    let mut aligner = Aligner::new(scanner(json), shape, source, reader.strict);
    aligner.date_order = reader.date_order;
    aligner
}

impl Tree {
    /// The issues of this part, with paths that start at it. The user's own checks need the whole
    /// value, so they are not run. The tree has been fitted to `shape`.
    pub fn issues(
        &self,
        shape: &Shape,
        reader: Reader,
        source: Option<&dyn Witness>,
    ) -> Vec<Issue> {
        let id = self.node.filter(|_| !self.is_null());
        let error = id.and_then(|id| self.error_as(shape, id, reader, source));
        error.map_or_else(Vec::new, |error| error.issues().to_vec())
    }

    /// Why this is no value of the node `id`.
    pub(super) fn error_as(
        &self,
        shape: &Shape,
        id: NodeId,
        reader: Reader,
        source: Option<&dyn Witness>,
    ) -> Option<ParseError> {
        let json = self.to_string();
        let log = aligner(&json, shape, reader, source).gather(&shape[id]);
        log.into_error()
    }

    /// The variant of the enum `id` that this is.
    pub(super) fn variant(&self, shape: &Shape, id: NodeId, reader: Reader) -> Option<NodeId> {
        let json = self.to_string();
        let variant = aligner(&json, shape, reader, None).variant_at(&shape[id])?;
        let mut nodes = shape.nodes.iter();
        let index = nodes.position(|node| std::ptr::eq(node, variant))?;
        Some(NodeId(index))
    }
}
