//! Starts the loop afresh for the next model of a chain, with one report and one budget.

use std::sync::Arc;

use super::Machine;
use super::state::{Phase, State};
use crate::advice::Advice;
use crate::check::{IssueKind, Layer, ParseError, excerpt};
use crate::model::{ErrorKind, ModeSupport, ModelError};
use crate::read::Tree;
use crate::session::draft::Draft;
use crate::session::facts::{Meaning, is_prose};
use crate::session::faithful::{Breach, Comparison, Motive, Sight, meanings};
use crate::session::handover::{Handover, Reason};
use crate::session::input::Scope;
use crate::session::target;

/// What is kept of the answers of earlier models.
#[derive(Default)]
pub(super) struct Legacy {
    /// The last draft, which is better than none if no later model gives one.
    draft: Option<Draft>,
    /// The last draft that breaks a rule by saying what the source says.
    true_to_the_source: Option<Draft>,
    /// Its model was asked again, and could not do otherwise.
    is_confirmed: bool,
}

impl Machine {
    /// Whether `cause` lies with the model, rather than with the text, the set-up or a limit.
    pub fn may_another_model_help(&self, cause: &ModelError) -> bool {
        use ErrorKind::*;
        let is_divisible = matches!(
            self.state.input.scope,
            Scope::Chunk {
                is_divisible: true,
                ..
            }
        );
        let last = self.state.report.own_attempts().last();
        match cause.kind() {
            Invalid => last.is_none_or(|last| {
                let mut issues = last.issues().iter();
                issues.all(|issue| issue.kind() != IssueKind::Uncheckable)
            }),
            // A chunk that is too long is split, which is cheaper.
            ContextFull | Repeating => !is_divisible,
            OutputLimit => !is_divisible || last.is_none(),
            Refused | Filtered | Rejected | ModeRejected | SchemaRejected | Other => true,
            Auth | Quota | UnknownModel | RateLimited | Unreachable | Timeout | Unavailable => true,
            // The model may have been down when the cache was filled.
            NotRecorded => true,
            NotFound | EmptyText | Budget | NotTried | Deadline | CheckFailed | Config => false,
        }
    }

    /// Why the result falls short of `threshold`, if it does. A reply that the caller gave would
    /// only be read again, and without a source there is nothing to weigh a value by.
    pub fn doubt_below(&self, threshold: f32) -> Option<(Reason, String)> {
        if self.state.report.own_calls() == 0 || self.state.input.text.is_none() {
            return None;
        }
        if self.holds_nothing() {
            return Some((Reason::NothingFound, "it found nothing".to_owned()));
        }
        let fields = self.fields().into_iter();
        let least = fields.min_by(|one, other| one.confidence.total_cmp(&other.confidence))?;
        if least.confidence >= threshold {
            return None;
        }
        let subject = match &least.path {
            root if root.is_root() => "its value".to_owned(),
            path => path.to_string(),
        };
        let message = format!(
            "{subject} has a confidence of {:.2}, which is below {threshold}",
            least.confidence
        );
        Some((Reason::Doubt(least.confidence), message))
    }

    /// Records how this model's part ended, and starts again for a model with these `modes`.
    pub fn hand_over(&mut self, reason: Reason, message: String, modes: &[ModeSupport]) {
        let value = match (&self.state.phase, self.accepted_answer()) {
            (_, Some(answer)) => Some(answer.tree.to_string()),
            (Phase::Empty, _) => target::empty_value(&self.shape).map(str::to_owned),
            _ => self
                .state
                .draft
                .as_ref()
                .map(|draft| draft.json().to_owned()),
        };
        let fields = match self.state.input.scope {
            Scope::Whole => self.fields(),
            Scope::Chunk { .. } | Scope::Question(_) => Vec::new(),
        };
        self.keep_draft();

        let input = std::mem::take(&mut self.state.input);
        let fresh = State::new(input, modes, Arc::clone(&self.state.settings));
        let earlier = std::mem::replace(&mut self.state, fresh);
        self.state.budget = earlier.budget.for_another_model();
        self.state.report = earlier.report;
        self.has_stopped_list = false;

        let report = &mut self.state.report;
        let (attempts, inquiries) = report.own_ranges();
        let model = report.model.take().unwrap_or_default();
        report.add_handover(Handover {
            model,
            reason,
            message,
            value,
            fields,
            attempts,
            inquiries,
        });
    }

    fn keep_draft(&mut self) {
        // The draft of a value that was then accepted is out of date.
        let is_current = !matches!(self.state.phase, Phase::Accepted(_));
        let Some(draft) = self.state.draft.take().filter(|_| is_current) else {
            return;
        };
        let context = self.context();
        let (facts, tree) = (context.facts(), draft.tree(context.shape, context.reader));
        let is_as_said = |issue| {
            if draft.is_rejected {
                facts.is_rejected_as_said(issue, tree)
            } else {
                facts.breaks_as_said(issue, tree)
            }
        };
        if facts.can_search() && draft.error.issues().iter().any(is_as_said) {
            self.legacy.true_to_the_source = Some(draft.clone());
            self.legacy.is_confirmed = self.source_breaks_rule();
        }
        self.legacy.draft = Some(draft);
    }

    /// After the last model has failed with no draft, puts back that of an earlier one for the error to carry.
    pub fn recall_draft(&mut self) {
        if self.state.draft.is_none() && !self.state.report.found_nothing {
            self.state.draft = self.legacy.draft.take();
        }
    }

    /// Refuses the accepted value if it passes only by changing a fact that an earlier model read.
    /// Otherwise a second model would hide that the source breaks a rule.
    pub(super) fn hold_to_earlier_reading(&mut self) {
        let Some(earlier) = &self.legacy.true_to_the_source else {
            return;
        };
        let Some(answer) = self.accepted_answer() else {
            return;
        };
        let breaches = self.bent_facts(earlier, &answer.tree);
        if breaches.is_empty() {
            return;
        }
        let mut issues = earlier.error.issues().to_vec();
        issues.extend(breaches.into_iter().map(|breach| breach.issue));
        let error = ParseError::new(Layer::Semantic, issues, 0);
        let message = format!(
            "{error}\nThe source itself breaks the rule, and another model may not change what it says. \
             {}: {}",
            Advice::SeeValueAsRead,
            excerpt(earlier.json())
        );
        self.state.draft = Some(earlier.clone());
        self.blame_last_attempt(error);
        self.state.phase = Phase::Failed {
            cause: ModelError::new(ErrorKind::Invalid, message),
            source_breaks_rule: true,
        };
    }

    /// The later model was told of no issue, so it may leave out what the earlier one took by mistake,
    /// as a subtotal among the lines. It may not pass with a value that the source lacks, or drop the
    /// very one that was confirmed to break the rule.
    fn bent_facts(&self, earlier: &Draft, new: &Tree) -> Vec<Breach> {
        let context = self.context();
        let facts = context.facts();
        let known = meanings(earlier.tree(context.shape, context.reader));
        let has_made_up = facts.of(new).any(|leaf| {
            !is_prose(leaf) && !facts.is_said(leaf) && !known.contains(&Meaning::of(leaf))
        });
        let is_at_the_fault = |breach: &Breach| {
            let place = breach.issue.path().segments();
            let mut issues = earlier.error.issues().iter();
            issues.any(|issue| issue.path().segments().starts_with(place))
        };
        let comparison = Comparison::new(facts, context.reader, Sight::Source, earlier, new);
        let mut breaches = comparison.breaches();
        breaches.retain(|breach| {
            breach.motive == Motive::ToPassRule
                && (has_made_up || (self.legacy.is_confirmed && is_at_the_fault(breach)))
        });
        breaches
    }
}
