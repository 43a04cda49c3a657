//! Gives the leaves of an accepted answer the values that were built from them.

use serde::Deserialize;

use super::check::aligner;
use super::parse::standard_number;
use super::{Content, Tree};
use crate::check::Witness;
use crate::read::align::ValueDe;
use crate::read::reader::Reader;
use crate::shape::{Kind, Shape};

impl Tree {
    /// Makes the conversions that the reader made, such as from `"31"` to `31`, from `"eur"` to
    /// `"EUR"` and from `"25/09/2017"` to `"2017-09-25"`. The tree has been fitted to `shape`.
    pub fn settle(&mut self, shape: &Shape, reader: Reader, source: Option<&dyn Witness>) {
        for child in self.children_mut() {
            child.settle(shape, reader, source);
        }
        if let Some(built) = self.built(shape, reader, source) {
            self.content = built;
        }
    }

    /// `None` for a container, and for a leaf that was built as it stands.
    fn built(
        &self,
        shape: &Shape,
        reader: Reader,
        source: Option<&dyn Witness>,
    ) -> Option<Content> {
        let node = &shape[self.node?];
        let is_converted = node.is_choice() || node.date_format().is_some();
        let is_plain_text = matches!(node.kind, Kind::Text(None)) && !is_converted;
        match (&self.content, &node.kind) {
            // A number keeps its digits, which a float would round.
            (
                Content::Text(digits),
                Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal { .. },
            ) => Some(Content::Number(standard_number(digits))),
            (Content::Number(digits), _) if is_plain_text => Some(Content::Text(digits.clone())),
            (Content::Text(_), _) if is_plain_text => None,
            (Content::Text(_), Kind::Bool | Kind::Text(_) | Kind::Choice { .. })
            | (Content::Number(_), Kind::Text(_) | Kind::Choice { .. }) => {
                let json = self.to_string();
                let mut aligner = aligner(&json, shape, reader, source);
                match serde_json::Value::deserialize(ValueDe::new(&mut aligner, node)).ok()? {
                    serde_json::Value::String(text) => Some(Content::Text(text)),
                    serde_json::Value::Bool(flag) => Some(Content::Bool(flag)),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
