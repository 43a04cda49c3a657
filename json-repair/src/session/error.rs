//! Why an extraction gave no value.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::handover::{Handover, Reason};
use super::item::Item;
use super::report::{Attempt, Report};
use super::summary::count;
#[cfg(feature = "chunks")]
use crate::advice::Advice;
use crate::check::{Issue, Layer};
use crate::model::{ErrorKind, Mode, ModelError};

/// A bulk job has nobody waiting on any one item, so it sits out a server's pause of up to this long.
pub(crate) const LONGEST_WAIT_IN_JOB: Duration = Duration::from_secs(60 * 60);

/// An extraction failed. It displays what failed, where, after how many calls, and what to try.
#[derive(Clone, Serialize, Deserialize)]
pub struct Error(Box<Failure>);

#[derive(Clone, Serialize, Deserialize)]
struct Failure {
    message: String,
    cause: ModelError,
    report: Report,
    as_read: Option<String>,
    source_breaks_rule: bool,
    #[serde(default)]
    items: Vec<Item>,
    /// The issues of a long document's merged value.
    #[serde(default)]
    issues: Option<Vec<Issue>>,
    #[serde(default)]
    failed_chunks: Vec<FailedChunk>,
}

/// A part of a long document that items or values may be missing from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedChunk {
    /// Its bytes in the document.
    pub range: Range<usize>,
    /// Why it failed.
    pub error: Error,
}

/// What was found in a long document that gives no value, and what is wrong.
#[cfg(feature = "chunks")]
pub(crate) struct Shortfall {
    pub as_read: Option<String>,
    pub items: Vec<Item>,
    pub issues: Vec<Issue>,
    pub failed_chunks: Vec<FailedChunk>,
}

#[cfg(feature = "chunks")]
impl FailedChunk {
    pub(crate) fn new(range: Range<usize>, error: Error) -> Self {
        Self { range, error }
    }
}

#[cfg(feature = "chunks")]
impl Shortfall {
    /// The first failure that is not just a result of another.
    fn cause(&self) -> ModelError {
        let mut causes = self
            .failed_chunks
            .iter()
            .map(|failed| &failed.error.0.cause);
        let fatal = causes.clone().find(|cause| cause.kind().is_fatal());
        let cause = fatal.or(causes.find(|cause| cause.kind() != ErrorKind::NotTried));
        match cause {
            Some(cause) => cause.clone(),
            None if !self.failed_chunks.is_empty() => ModelError::new(ErrorKind::Budget, ""),
            None if !self.issues.is_empty() => ModelError::new(ErrorKind::Invalid, ""),
            None => ModelError::new(ErrorKind::NotFound, ""),
        }
    }

    fn explanation(&self) -> String {
        const MOST_SHOWN: usize = 5;
        if self.failed_chunks.is_empty() && self.issues.is_empty() {
            return format!("the text has none{}", Advice::AskForOption);
        }
        let failed = self.failed_chunks.iter();
        let failed =
            failed.map(|failed| format!("bytes {:?}: {}", failed.range, failed.error.0.cause));
        let faults = failed.chain(self.issues.iter().map(Issue::to_string));
        let mut explanation = String::new();
        for fault in faults.take(MOST_SHOWN) {
            explanation += &format!("\n- {}", fault.replace('\n', "\n  "));
        }
        let others = (self.failed_chunks.len() + self.issues.len()).saturating_sub(MOST_SHOWN);
        if others > 0 {
            explanation += &format!("\n- and {others} more");
        }
        if matches!(self.as_read.as_deref(), None | Some("[]" | "{}")) {
            return format!("nothing was found:{explanation}");
        }
        format!("{}, but:{explanation}", Advice::SeeWhatWasFound)
    }
}

impl Error {
    pub(crate) fn config(message: impl Into<String>) -> Self {
        ModelError::new(ErrorKind::Config, message).into()
    }

    /// `cause` ended the extraction of the type `name`.
    pub(crate) fn of_extraction(
        name: &str,
        cause: ModelError,
        report: Report,
        as_read: Option<String>,
        source_breaks_rule: bool,
    ) -> Self {
        let calls = match (report.calls(), report.transport_retries) {
            (0, 0) => String::new(),
            (0, retries) => format!(" after {} tries", retries + 1),
            (calls, _) => format!(" after {}", count(calls, "call")),
        };
        let valid = if cause.kind() == ErrorKind::NotFound {
            ""
        } else {
            "valid "
        };
        let mut message = format!("no {valid}{name}{calls}: {cause}");
        if let Some(model) = report
            .model
            .as_ref()
            .filter(|_| !handovers(&report).is_empty())
        {
            message += &format!("\nThat was {model}, after the chain had");
            for handover in &report.handovers {
                message += &format!("\n- {handover}");
            }
        }
        Self(Box::new(Failure {
            message,
            cause,
            report,
            as_read,
            source_breaks_rule,
            items: Vec::new(),
            issues: None,
            failed_chunks: Vec::new(),
        }))
    }

    pub(super) fn with_items(mut self, items: Vec<Item>) -> Self {
        self.0.items = items;
        self
    }

    /// A long document has given no value of the type `name`.
    #[cfg(feature = "chunks")]
    pub(crate) fn of_document(name: &str, report: Report, shortfall: Shortfall) -> Self {
        let cause = shortfall.cause();
        let explained = ModelError::new(cause.kind(), shortfall.explanation());
        let mut failed = shortfall.failed_chunks.iter();
        let source_breaks_rule = failed.any(|failed| failed.error.source_breaks_rule());
        let mut error = Self::of_extraction(
            name,
            explained,
            report,
            shortfall.as_read,
            source_breaks_rule,
        );
        error.0.cause = cause;
        error.0.issues = Some(shortfall.issues);
        error.0.failed_chunks = shortfall.failed_chunks;
        error.with_items(shortfall.items)
    }

    /// The items that pass every rule for one item, from the value's lists, in order.
    pub fn good_items(&self) -> impl Iterator<Item = &Item> {
        self.0.items.iter().filter(|item| item.issues.is_empty())
    }

    /// The items that could not be mended, each with its issues.
    pub fn bad_items(&self) -> impl Iterator<Item = &Item> {
        self.0.items.iter().filter(|item| !item.issues.is_empty())
    }

    /// The parts of a long document that failed, in order.
    pub fn failed_chunks(&self) -> &[FailedChunk] {
        &self.0.failed_chunks
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.cause.kind()
    }

    /// Every attempt that was made.
    pub fn report(&self) -> &Report {
        &self.0.report
    }

    /// The layer at which the last reply failed, if one was read.
    pub fn layer(&self) -> Option<Layer> {
        self.report().attempts.last().and_then(Attempt::layer)
    }

    /// The issues of the last reply, or of a long document's merged value.
    pub fn issues(&self) -> &[Issue] {
        if let Some(issues) = &self.0.issues {
            return issues;
        }
        self.report().attempts.last().map_or(&[], Attempt::issues)
    }

    /// The last well-formed answer that no repair had bent, as standard JSON. It has failed a
    /// check or is [in doubt](Self::doubtful), so it is for a person to look at.
    pub fn as_read(&self) -> Option<&str> {
        let doubtful = self
            .doubtful()
            .and_then(|doubtful| doubtful.value.as_deref());
        doubtful.or(self.0.as_read.as_deref())
    }

    /// In a chain, the answer that passed every check but was in doubt, if no later model could
    /// give one in its place.
    pub fn doubtful(&self) -> Option<&Handover> {
        let mut handovers = handovers(self.report()).iter();
        let doubtful = handovers.rfind(|handover| handover.is_for_doubt());
        // That the text has nothing is the last model's answer, and no failure to give one.
        doubtful.filter(|_| self.kind() != ErrorKind::NotFound)
    }

    /// Whether every other text would fail as this one did, so that it is the last result of a bulk
    /// job. In a chain, that takes a [fatal](ErrorKind::is_fatal) error of every model.
    pub fn ends_the_job(&self) -> bool {
        if !self.failed_chunks().is_empty() {
            return self
                .failed_chunks()
                .iter()
                .any(|failed| failed.error.ends_the_job());
        }
        let is_fatal = |handover: &Handover| matches!(handover.reason, Reason::Failed(kind) if kind.is_fatal());
        let is_long_wait = self
            .retry_after()
            .is_some_and(|wait| wait > LONGEST_WAIT_IN_JOB);
        (self.kind().is_fatal() || is_long_wait) && self.report().handovers.iter().all(is_fatal)
    }

    /// Whether the text itself breaks a rule, as an invoice that does not add up does. More
    /// repairs would not help, and [`as_read`](Self::as_read) has what the text says.
    pub fn source_breaks_rule(&self) -> bool {
        self.0.source_breaks_rule
    }

    /// The HTTP status, if a server answered with an error.
    pub fn status(&self) -> Option<u16> {
        self.0.cause.status()
    }

    /// The server's id for the request that failed.
    pub fn request_id(&self) -> Option<&str> {
        self.0.cause.request_id()
    }

    /// How long the server asked to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.cause.retry_after()
    }
}

/// The handovers that led to an error. Those of a long document belong to its chunks.
fn handovers(report: &Report) -> &[Handover] {
    if report.chunks.is_empty() {
        &report.handovers
    } else {
        &[]
    }
}

impl From<ModelError> for Error {
    fn from(cause: ModelError) -> Self {
        Self(Box::new(Failure {
            message: cause.to_string(),
            cause,
            report: Report::default(),
            as_read: None,
            source_breaks_rule: false,
            items: Vec::new(),
            issues: None,
            failed_chunks: Vec::new(),
        }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// The message rather than the fields, because this is what `?` in `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.source()
    }
}

/// This is here because the error is, which the model layer comes before.
impl std::str::FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [
            Self::Auto,
            Self::Schema,
            Self::Tool,
            Self::Json,
            Self::Prompt,
        ];
        let found = all
            .into_iter()
            .find(|mode| mode.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            Error::config(format!(
                "unknown mode {name:?}; use auto, schema, tool, json or prompt"
            ))
        })
    }
}
