//! What every step of the loop looks at.

use std::sync::Arc;

use super::ask::Ask;
use super::draft::Draft;
use super::facts::Facts;
use super::parts::Question;
use crate::check::Witness;
use crate::read::{Assessment, Reader, Tree};
use crate::shape::Shape;
use crate::source::Source;

/// Reads a reply as the caller's type, and keeps the value if there is one.
pub(crate) type ReadAs<'r> =
    dyn FnMut(Reader, &Shape, &str, Option<&dyn Witness>) -> Assessment<()> + Send + 'r;

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub shape: &'a Arc<Shape>,
    pub reader: Reader,
    pub source: Option<&'a Source>,
    pub draft: Option<&'a Draft>,
    /// What is being asked for, or what the reply at hand answers.
    pub ask: &'a Ask,
}

impl<'a> Context<'a> {
    pub fn facts(self) -> Facts<'a> {
        Facts {
            shape: self.shape,
            source: self.source,
        }
    }

    pub fn draft_tree(self) -> Option<&'a Tree> {
        Some(self.draft?.tree(self.shape, self.reader))
    }

    /// The question about the draft's faulty parts, if they can be asked for alone.
    pub fn question(self) -> Option<Question<'a>> {
        let draft = self.draft.filter(|draft| draft.is_divisible)?;
        Question::new(self.facts(), self.draft_tree()?, &draft.error)
    }
}
