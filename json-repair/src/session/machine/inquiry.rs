//! The loop's side of asking a small model whether the text has a value at all.

use std::sync::Arc;
use std::time::Duration;

use super::Machine;
use super::state::Phase;
use crate::advice::Advice;
use crate::model::{ErrorKind, Finish, ModeSupport, ModelError, Reply, Request, Strength};
use crate::session::compose::Composer;
use crate::session::context::ReadAs;
use crate::session::input::Scope;
use crate::session::portion::has_wide_items;
use crate::session::presence::{Finding, Presence, has_a_copied_item, looks_made_up, share_of_yes};
use crate::session::repetition::{ListWatch, RunOn};
use crate::session::report::{Inquiry, Subject};
use crate::session::{prompt, target};
use crate::shape::{Kind, hash};
use crate::source::Text;

impl Machine {
    pub fn is_inquiring(&self) -> bool {
        matches!(
            self.state.presence,
            Presence::Asking | Presence::Calibrating(_)
        )
    }

    pub(super) fn inquiry(&self, composer: &Composer) -> Option<Request> {
        let text = match self.state.presence {
            Presence::Asking => self.state.input.text.as_ref()?,
            Presence::Calibrating(_) => &Text::default(),
            Presence::Unasked | Presence::Settled => return None,
        };
        Some(composer.about_presence(text, target::record(&self.shape)?))
    }

    /// A hash of the question about a blank text, if this type has one.
    pub fn baseline_question(&self) -> Option<u64> {
        let record = target::record(&self.shape)?;
        Some(hash(prompt::presence(&Text::default(), record)))
    }

    /// Whether the question could still be put. Instructions may ask for a value to be written.
    fn may_inquire(&self, support: ModeSupport) -> bool {
        let settings = &self.state.settings;
        support.strength == Strength::MayBeSmall
            && self.state.presence == Presence::Unasked
            && settings.instructions.is_none()
            && settings.token_probabilities != Some(false)
            && self.context().facts().can_search()
            && target::record(&self.shape).is_some()
            && self.asks_for_whole_records()
    }

    /// A chunk may have a few fields of a struct without being about one. Its lone names are better
    /// asked about one by one.
    fn asks_for_whole_records(&self) -> bool {
        match self.state.input.scope {
            Scope::Whole => true,
            Scope::Chunk { .. } => has_wide_items(&self.shape),
            Scope::Question(_) => false,
        }
    }

    /// Puts the question next if the last reply looks made up. Without probabilities, its answer
    /// would be of no use.
    pub(super) fn doubt_presence(&mut self, support: ModeSupport, run_on: Option<RunOn>) {
        if !self.may_inquire(support)
            || self.state.calls_left() == 0
            || self.state.report.found_nothing
        {
            return;
        }
        let has_probabilities = self
            .state
            .report
            .attempts
            .last()
            .is_some_and(|last| !last.tokens.is_empty());
        let has_run_on = run_on.is_some();
        if (has_run_on || has_probabilities) && self.is_answer_in_doubt(has_run_on) {
            self.state.presence = Presence::Asking;
        }
    }

    fn is_answer_in_doubt(&self, has_run_on: bool) -> bool {
        let context = self.context();
        let accepted = self.accepted_answer();
        let tree = accepted
            .as_ref()
            .map(|answer| &answer.tree)
            .or(context.draft_tree());
        let Some(tree) = tree else {
            return has_run_on;
        };
        let facts = context.facts();
        // In a chunk, the items that the text lacks are asked about one by one.
        if self.state.input.scope != Scope::Whole && has_a_copied_item(facts, tree.items()) {
            return false;
        }
        has_run_on || looks_made_up(facts, std::slice::from_ref(tree))
    }

    pub(super) fn take_inquiry(&mut self, reply: &Reply, elapsed: Duration, read: &mut ReadAs) {
        let is_answer = matches!(reply.finish, Finish::Complete | Finish::CutOff);
        let answer = share_of_yes(reply).filter(|_| is_answer);
        let (subject, share) = match self.state.presence {
            Presence::Calibrating(share) => {
                self.state.baseline = answer;
                (Subject::Baseline, answer.map(|_| share))
            }
            _ => (Subject::Presence, answer),
        };
        self.state.report.inquiries.push(Inquiry {
            subject,
            share_of_yes: answer,
            usage: reply.usage,
            cost: reply.cost,
            from_cache: reply.from_cache,
            elapsed,
        });
        self.state.presence = Presence::Settled;
        match share.map(|share| (Finding::of(share, self.state.baseline), share)) {
            Some((Finding::Absent, _)) => self.end_with_nothing(Some(read)),
            // Even the last call goes to this, since a repair would only finish a made-up value.
            Some((Finding::NeedsBaseline, share)) if self.state.calls_left() > 0 => {
                self.state.presence = Presence::Calibrating(share);
            }
            _ => self.take_up_the_value(read),
        }
    }

    /// Goes back to where the loop was, unless the question has used up its calls.
    fn take_up_the_value(&mut self, read: &mut ReadAs) {
        self.read_again(read);
        let error = self
            .state
            .report
            .attempts
            .last()
            .and_then(|last| last.error.as_ref());
        if let (Phase::Open, Some(error), 0) = (&self.state.phase, error, self.state.calls_left()) {
            let message = format!(
                "{error}\nThe text may have no such value. {}",
                Advice::RaiseRepairs
            );
            let cause = ModelError::new(ErrorKind::Invalid, message);
            self.state.phase = Phase::Failed {
                cause,
                source_breaks_rule: false,
            };
        }
    }

    /// A watch for the next reply, if it is worth following as it comes. Small models run on.
    pub fn list_watch(&self) -> Option<ListWatch> {
        let is_small = self
            .support()
            .is_ok_and(|support| support.strength == Strength::MayBeSmall);
        is_small.then(|| self.new_list_watch()).flatten()
    }

    /// `None` unless the next reply is the whole value and can have a list in it.
    pub(super) fn new_list_watch(&self) -> Option<ListWatch> {
        let has_list = self
            .shape
            .nodes
            .iter()
            .any(|node| matches!(node.kind, Kind::List { .. }));
        let asked = self.whole_shape().filter(|_| has_list)?;
        // The question would be the call after this one.
        let doubts_items = self.may_inquire(self.support().ok()?) && self.state.calls_left() > 1;
        let reader = self.state.settings.effective_reader();
        let watch = ListWatch::new(
            asked,
            Arc::clone(&self.shape),
            reader,
            self.source().cloned(),
            doubts_items,
        );
        let may_stop = matches!(self.state.input.scope, Scope::Chunk { may_stop: true, .. })
            && self.support().ok()?.strength == Strength::MayBeSmall
            && self.state.draft.is_none();
        Some(if may_stop {
            watch.stopping_when_exhausted()
        } else {
            watch
        })
    }
}
