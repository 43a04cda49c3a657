//! What follows a reply that gave no value. The first decision in [`POLICY`] that applies is taken.

use super::ask::{Ask, Faulty};
use super::context::Context;
use super::faithful::Motive;
use super::prompt::has_custom_template;
use super::repetition::{RunOn, is_looping};
use super::report::Attempt;
use crate::advice::Advice;
use crate::check::{IssueKind, Layer, ParseError, excerpt};
use crate::model::{ErrorKind, Finish, ModelError};
use crate::shape::{Absent, Kind, Path};

/// What the last reply did to the draft.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    /// It is the new draft, or the first.
    NewDraft,
    /// It is a draft with the very issues of the one before.
    SameIssues,
    /// It has the very values that were rejected from outside the loop before, and is rejected again.
    RejectedAgain,
    /// It gave no well-formed value, or none of the parts that were asked for.
    None,
    Unfaithful(Motive),
    /// The model says that the text lacks this value.
    Declined(Path),
}

pub(super) struct Situation<'a> {
    pub context: Context<'a>,
    pub attempt: &'a Attempt,
    pub error: &'a ParseError,
    pub progress: Progress,
    pub has_repairs_left: bool,
}

pub(super) enum Next {
    Ask(Ask),
    /// The extraction fails.
    End(ModelError),
    /// The text has no value of the type.
    Nothing,
    /// It fails because no reply that is true to the source can pass.
    SourceBreaksRule(ModelError),
}

type Decision = fn(&Situation) -> Option<Next>;

const POLICY: [Decision; 13] = [
    // These end the extraction.
    end_if_no_reply_can_pass,
    end_if_the_source_breaks_the_rule,
    end_if_the_text_lacks_a_needed_value,
    end_at_the_cap,
    end_if_only_the_missing_source_could_help,
    // These ask again, because the reply gave nothing to work on.
    ask_the_same_without_a_source,
    ask_for_the_same_parts,
    give_more_room_after_a_cut_off,
    ask_afresh_after_no_answer,
    ask_afresh_when_the_model_copies_its_reply,
    // These repair the reply, with the smallest request first.
    mend_the_form_without_the_source,
    ask_for_the_faulty_parts,
    ask_afresh_after_an_unfaithful_repair,
];

/// With nothing smaller to ask for, the whole reply is corrected.
pub(super) fn decide(situation: &Situation) -> Next {
    let decided = POLICY.iter().find_map(|decision| decision(situation));
    decided.unwrap_or_else(|| Next::Ask(Ask::Correct(situation.faulty())))
}

/// The error of a reply whose finish reason leaves nothing to decide.
pub(super) fn ended_by_finish(attempt: &Attempt, run_on: Option<RunOn>) -> Option<ModelError> {
    let (kind, message) = match &attempt.finish {
        Finish::ContextFull => (
            ErrorKind::ContextFull,
            format!(
                "the model's context filled up; {}, shorten the text or use a larger context",
                Advice::UseChunks
            ),
        ),
        Finish::CutOff if run_on == Some(RunOn::Repeating) || is_looping(&attempt.reply) => (
            ErrorKind::Repeating,
            "the model kept repeating itself; try another temperature or a stronger model"
                .to_owned(),
        ),
        Finish::Refused(reason) => (ErrorKind::Refused, format!("the model refused: {reason}")),
        Finish::Filtered(reason) => (
            ErrorKind::Filtered,
            format!("a content filter stopped the reply: {reason}"),
        ),
        Finish::Failed(reason) => (
            ErrorKind::Other,
            format!("the server ended the reply with a failure: {reason}"),
        ),
        Finish::Complete | Finish::CutOff | Finish::Malformed(_) => return None,
    };
    Some(ModelError::new(kind, message))
}

impl Situation<'_> {
    fn has(&self, kinds: &[IssueKind]) -> bool {
        self.error
            .issues()
            .iter()
            .any(|issue| kinds.contains(&issue.kind()))
    }

    fn has_source(&self) -> bool {
        self.context.source.is_some()
    }

    fn is_unfaithful(&self) -> bool {
        matches!(self.progress, Progress::Unfaithful(_))
    }

    /// Whether the reply was to repair an earlier one, and left nothing new to work on.
    fn is_failed_repair(&self) -> bool {
        let is_no_answer = self.has(&[IssueKind::NoAnswer, IssueKind::CutOff]);
        self.context.ask.faulty().is_some() && (self.is_unfaithful() || is_no_answer)
    }

    fn faulty(&self) -> Faulty {
        let reply = self.attempt.merged.as_ref().unwrap_or(&self.attempt.reply);
        Faulty {
            reply: reply.clone(),
            error: self.error.clone(),
        }
    }

    fn invalid(&self, advice: &str) -> ModelError {
        ModelError::new(ErrorKind::Invalid, format!("{}\n{advice}", self.error))
    }

    fn end(&self, advice: &str) -> Option<Next> {
        Some(Next::End(self.invalid(advice)))
    }
}

const PASS_THE_SOURCE: &str =
    "The reply lacks data that the model could only invent: pass the text with `.source(text)`.";

fn end_if_no_reply_can_pass(situation: &Situation) -> Option<Next> {
    if !situation.has(&[IssueKind::Uncheckable]) {
        return None;
    }
    situation.end("No other reply can mend this.")
}

/// Either the model could pass only by changing a fact, or it has twice read the source's own
/// numbers or names and been refused.
fn end_if_the_source_breaks_the_rule(situation: &Situation) -> Option<Next> {
    let (facts, draft) = (situation.context.facts(), situation.context.draft_tree()?);
    let mut issues = situation.error.issues().iter();
    let is_proven = match situation.progress {
        Progress::Unfaithful(motive) => motive == Motive::ToPassRule,
        Progress::SameIssues => issues.any(|issue| facts.breaks_as_said(issue, draft)),
        Progress::RejectedAgain => issues.any(|issue| facts.is_rejected_as_said(issue, draft)),
        // Told that the id which it read is unknown, an honest model answers that there is no other.
        Progress::Declined(ref path) if situation.context.draft?.is_rejected => {
            issues.any(|issue| issue.path() == path && facts.is_rejected_as_said(issue, draft))
        }
        _ => false,
    };
    if !is_proven {
        return None;
    }
    if !situation.has_source() {
        return situation.end(PASS_THE_SOURCE);
    }
    let cause = if facts.can_search() {
        "The source itself breaks the rule, and a repair may not change what it says."
    } else {
        "The source itself may break the rule, and a changed value cannot be checked against an attachment."
    };
    let advice = format!(
        "{cause} {}: {}",
        Advice::SeeValueAsRead,
        excerpt(&draft.to_string())
    );
    Some(Next::SourceBreaksRule(situation.invalid(&advice)))
}

fn end_if_the_text_lacks_a_needed_value(situation: &Situation) -> Option<Next> {
    let Progress::Declined(path) = &situation.progress else {
        return None;
    };
    // If the source was to have all of it and has none, the whole value was made up.
    let facts = situation.context.facts();
    let draft = situation.context.draft_tree()?;
    let is_made_up = situation.has(&[IssueKind::NotInSource]) && !facts.may_have_said_any(draft);
    if is_made_up && draft.items().is_empty() {
        return Some(Next::Nothing);
    }
    situation.end(&format!(
        "The model finds no {path} in the text. If a text may lack it, {}.",
        Advice::MakeOptional
    ))
}

fn end_at_the_cap(situation: &Situation) -> Option<Next> {
    if situation.has_repairs_left {
        return None;
    }
    situation.end(match situation.attempt.finish {
        Finish::CutOff => Advice::RaiseOutputLimit.as_str(),
        _ => Advice::DescribeField.as_str(),
    })
}

fn end_if_only_the_missing_source_could_help(situation: &Situation) -> Option<Next> {
    if situation.has_source() || !lacks_data(situation) {
        return None;
    }
    situation.end(PASS_THE_SOURCE)
}

fn lacks_data(situation: &Situation) -> bool {
    use IssueKind::{CutOff, Missing, NoAnswer, Omitted, Range, TooShort};
    if situation.is_failed_repair() {
        // A model that has made something up once would do so again.
        return situation.is_unfaithful();
    }
    let is_echo = situation.has(&[NoAnswer]) && situation.error.layer() == Layer::Shape;
    let is_empty = situation.attempt.reply.trim().is_empty();
    is_echo || is_empty || situation.has(&[CutOff, Missing, Omitted, Range, TooShort])
}

/// Without a source, the value cannot be asked for afresh, and parts have nothing to be read from.
fn ask_the_same_without_a_source(situation: &Situation) -> Option<Next> {
    if situation.has_source() {
        return None;
    }
    let ask = if situation.is_failed_repair() {
        situation.context.ask.clone()
    } else if is_only_form(situation.error) {
        Ask::Mend(situation.faulty())
    } else {
        Ask::Correct(situation.faulty())
    };
    Some(Next::Ask(ask))
}

fn ask_for_the_same_parts(situation: &Situation) -> Option<Next> {
    let draft_stands = situation.progress == Progress::None || situation.is_unfaithful();
    (*situation.context.ask == Ask::Parts && draft_stands).then_some(Next::Ask(Ask::Parts))
}

fn give_more_room_after_a_cut_off(situation: &Situation) -> Option<Next> {
    (situation.attempt.finish == Finish::CutOff).then_some(Next::Ask(Ask::MoreRoom))
}

fn ask_afresh_after_no_answer(situation: &Situation) -> Option<Next> {
    situation
        .has(&[IssueKind::NoAnswer, IssueKind::CutOff])
        .then_some(Next::Ask(Ask::Reminder))
}

/// A small model that is shown its reply often writes it out again, faults and all.
fn ask_afresh_when_the_model_copies_its_reply(situation: &Situation) -> Option<Next> {
    let Ask::Correct(shown) = situation.context.ask else {
        return None;
    };
    let is_copy = shown.error.issues() == situation.error.issues();
    (is_copy && !has_custom_template(situation.context.shape)).then_some(Next::Ask(Ask::Reminder))
}

fn is_only_form(error: &ParseError) -> bool {
    use IssueKind::{MisspeltKey, Punctuation, UnknownKey};
    error
        .issues()
        .iter()
        .all(|issue| matches!(issue.kind(), Punctuation | UnknownKey | MisspeltKey))
}

/// This is tried once. If the reply also lacks a field, the model needs the source.
fn mend_the_form_without_the_source(situation: &Situation) -> Option<Next> {
    let was_tried = matches!(situation.context.ask, Ask::Mend(_));
    let is_enough = is_only_form(situation.error) && names_every_needed_key(situation);
    (is_enough && !was_tried).then(|| Next::Ask(Ask::Mend(situation.faulty())))
}

/// The reader stops at broken punctuation, so it has not looked for missing keys.
fn names_every_needed_key(situation: &Situation) -> bool {
    let shape = situation.context.shape;
    let record = match &shape.present(shape.root).kind {
        Kind::List { item, .. } => &shape.present(*item).kind,
        root => root,
    };
    let (Kind::Object(object), Layer::Syntax) = (record, situation.error.layer()) else {
        return true;
    };
    let mut needed = object
        .fields
        .iter()
        .filter(|field| field.absent == Absent::Missing);
    needed.all(|field| situation.attempt.reply.contains(field.name.wire()))
}

/// A user's own template is about the whole reply, so it turns this off.
fn ask_for_the_faulty_parts(situation: &Situation) -> Option<Next> {
    let context = situation.context;
    let is_about_draft = situation.progress != Progress::None;
    let applies =
        is_about_draft && !has_custom_template(context.shape) && context.question().is_some();
    applies.then_some(Next::Ask(Ask::Parts))
}

fn ask_afresh_after_an_unfaithful_repair(situation: &Situation) -> Option<Next> {
    situation
        .is_unfaithful()
        .then_some(Next::Ask(Ask::Reminder))
}
