//! What the model is told about a type, variant or field.

use super::blueprint;
use super::name::Label;

#[derive(Clone, Debug)]
pub(crate) struct Notes {
    pub description: Label,
    /// For text, the text itself; otherwise JSON.
    pub examples: Vec<Label>,
}

impl Notes {
    pub const NONE: Self = Self {
        description: Label::Borrowed(""),
        examples: Vec::new(),
    };

    pub(super) fn is_empty(&self) -> bool {
        self.description.is_empty() && self.examples.is_empty()
    }

    /// These notes, with `inner`'s wherever these say nothing.
    pub(super) fn or(mut self, inner: Self) -> Self {
        if self.description.is_empty() {
            self.description = inner.description;
        }
        if self.examples.is_empty() {
            self.examples = inner.examples;
        }
        self
    }
}

impl From<blueprint::Notes> for Notes {
    fn from(notes: blueprint::Notes) -> Self {
        Self {
            description: notes.description.into(),
            examples: notes
                .examples
                .iter()
                .map(|&example| example.into())
                .collect(),
        }
    }
}
