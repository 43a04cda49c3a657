//! The errors for a reply that has no answer to check.

use super::fix::FixKind;
use super::scan::{FlawKind, TextFlaw};
use crate::advice::Advice;
use crate::check::{Issue, IssueKind, Layer, ParseError};

/// The limits that an error may have to name.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub max_bytes: usize,
    pub max_depth: usize,
}

fn syntax_error(text: &str, at: usize, message: &str, kind: IssueKind) -> ParseError {
    ParseError::one(Layer::Syntax, Issue::in_text(text, at, message, kind))
}

pub(super) fn too_long(text: &str, limits: Limits) -> ParseError {
    let message = format!(
        "the reply has {} bytes, past the limit of {}{}",
        text.len(),
        limits.max_bytes,
        Advice::RaiseReplyLimit
    );
    ParseError::whole(Layer::Syntax, message, IssueKind::TooLong)
}

pub(super) fn no_json(text: &str) -> ParseError {
    if text.trim().is_empty() {
        let message = "expected JSON, got an empty reply";
        return ParseError::whole(Layer::Syntax, message, IssueKind::NoAnswer);
    }
    syntax_error(text, 0, "expected JSON, got none", IssueKind::NoAnswer)
}

pub(super) fn echo() -> ParseError {
    let message = "expected values, got the description of the format back";
    ParseError::whole(Layer::Shape, message, IssueKind::NoAnswer)
}

pub(super) fn no_keys() -> ParseError {
    let message = "expected the type's keys, got none of them";
    ParseError::whole(Layer::Shape, message, IssueKind::NoAnswer)
}

pub(super) fn not_strict(text: &str, at: usize, fix: FixKind) -> ParseError {
    let message = format!("expected standard JSON, got {fix}");
    syntax_error(text, at, &message, IssueKind::Punctuation)
}

pub(super) fn flaw(text: &str, flaw: TextFlaw, limits: Limits) -> ParseError {
    match flaw.kind {
        FlawKind::Cut => {
            let message = "the reply ends before the value is complete";
            let issue = Issue::in_text(text, flaw.at, message, IssueKind::CutOff);
            ParseError::one(Layer::Truncated, issue)
        }
        FlawKind::Syntax(message, kind) => syntax_error(text, flaw.at, message, kind),
        FlawKind::TooDeep => {
            let message = format!(
                "nesting is past the limit of {} levels{}",
                limits.max_depth,
                Advice::RaiseDepthLimit
            );
            syntax_error(text, flaw.at, &message, IssueKind::TooLong)
        }
    }
}

/// The same issues, without a place in the reply that their paths start from.
pub(super) fn without_answer(error: &ParseError) -> ParseError {
    ParseError::new(error.layer(), error.issues().to_vec(), error.unlisted())
}
