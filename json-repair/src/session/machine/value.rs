//! The value that the loop has accepted, with its evidence.

use std::sync::Arc;

use super::state::Phase;
use super::{AS_DECLARED, Machine};
use crate::check::Issue;
use crate::read::{Content, Tree};
use crate::session::context::ReadAs;
use crate::session::draft::Answer;
use crate::session::evidence::{self, Field, Writing};
use crate::session::target;
use crate::shape::Shape;

impl Machine {
    /// The text that gave the value, and the shape that it is in.
    fn accepted_text(&self) -> Option<(&str, Arc<Shape>)> {
        let attempt = self.state.report.attempts.last()?;
        let (text, support) = match &attempt.merged {
            Some(merged) => (merged, AS_DECLARED),
            None => (&attempt.reply, self.state.written?.support),
        };
        Some((text, target::asked(&self.shape, support)))
    }

    pub(super) fn accepted_answer(&self) -> Option<Answer> {
        let Phase::Accepted(span) = &self.state.phase else {
            return None;
        };
        let (text, asked) = self.accepted_text()?;
        Answer::new(
            text,
            span.clone(),
            &asked,
            &self.shape,
            self.state.settings.effective_reader(),
        )
    }

    /// Gives the reader the accepted value once more, after a call that was about something else.
    pub(super) fn read_again(&self, read: &mut ReadAs) {
        if let (Phase::Accepted(_), Some((text, asked))) = (&self.state.phase, self.accepted_text())
        {
            let witness = self.source().map(|source| source.as_ref() as _);
            read(
                self.state.settings.effective_reader(),
                &asked,
                text,
                witness,
            );
        }
    }

    /// Where a session that was stored stands. If that is at a result, the reader is given it.
    #[cfg(feature = "batch")]
    pub fn ended(&self, read: &mut ReadAs) -> Result<super::Verdict, crate::model::ModelError> {
        self.read_again(read);
        if let (Phase::Empty, Some(json)) = (&self.state.phase, target::empty_value(&self.shape)) {
            read(
                self.state.settings.effective_reader(),
                &self.shape,
                json,
                None,
            );
        }
        self.verdict()
    }

    /// Each value in the result, with its evidence and its confidence. There is none without a result.
    pub fn fields(&self) -> Vec<Field> {
        let Some(result) = self.accepted_answer().filter(|_| !self.is_inquiring()) else {
            return Vec::new();
        };
        let mut fields = self.fields_of(self.settled(result.tree));
        if let Some(text) = &self.state.input.text {
            for field in &mut fields {
                field.place_in_turn(text);
            }
        }
        fields
    }

    /// Whether the model has said that the text has no value, in any of the ways that it can.
    pub fn holds_nothing(&self) -> bool {
        let is_empty = |answer: Answer| match &answer.tree.content {
            Content::List(items) => items.is_empty(),
            _ => answer.tree.is_null(),
        };
        self.state.report.found_nothing || self.accepted_answer().is_some_and(is_empty)
    }

    pub(super) fn fields_of(&self, settled: Tree) -> Vec<Field> {
        let attempts = &self.state.report.attempts;
        let written = self
            .state
            .written
            .and_then(|written| attempts.get(written.attempt));
        let reply = written.map_or("", |attempt| &attempt.reply);
        let tokens = written.map_or(&[][..], |attempt| &attempt.tokens);
        let tree = written
            .filter(|_| !tokens.is_empty())
            .and_then(|_| self.written_tree());
        let writing = Writing::new(reply, tree, tokens);
        let faulty = self
            .state
            .report
            .own_attempts()
            .iter()
            .flat_map(|attempt| attempt.issues())
            .map(Issue::path)
            .collect();
        evidence::fields(self.context().facts(), settled, &writing, &faulty)
    }

    /// The whole answer that the value goes back to, with its spans in the model's reply.
    fn written_tree(&self) -> Option<Tree> {
        let written = self.state.written?;
        let attempt = self.state.report.attempts.get(written.attempt)?;
        let asked = target::asked(&self.shape, written.support);
        let span = attempt.answer.clone()?;
        let answer = Answer::new(
            &attempt.reply,
            span,
            &asked,
            &self.shape,
            self.state.settings.effective_reader(),
        )?;
        Some(self.settled(answer.tree))
    }

    pub(super) fn settled(&self, mut tree: Tree) -> Tree {
        let context = self.context();
        tree.settle(
            &self.shape,
            context.reader,
            context.source.map(|source| source as _),
        );
        tree
    }
}
