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
