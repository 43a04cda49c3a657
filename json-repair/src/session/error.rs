//! Why an extraction gave no value.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::report::{Attempt, Report, count};
use crate::check::{Issue, Layer};
use crate::model::{ErrorKind, Mode, ModelError};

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
}

impl Error {
    pub(crate) fn config(message: impl Into<String>) -> Self {
        ModelError::new(ErrorKind::Config, message).into()
    }

    /// `cause` ended the extraction of the type `name`.
    pub(super) fn of_extraction(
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
        let message = format!("no {valid}{name}{calls}: {cause}");
        Self(Box::new(Failure {
            message,
            cause,
            report,
            as_read,
            source_breaks_rule,
        }))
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

    /// The issues of the last reply.
    pub fn issues(&self) -> &[Issue] {
        self.report().attempts.last().map_or(&[], Attempt::issues)
    }

    /// The last well-formed answer that no repair had bent, as standard JSON. It has failed a
    /// check, so it is for a person to look at.
    pub fn as_read(&self) -> Option<&str> {
        self.0.as_read.as_deref()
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

impl From<ModelError> for Error {
    fn from(cause: ModelError) -> Self {
        Self(Box::new(Failure {
            message: cause.to_string(),
            cause,
            report: Report::default(),
            as_read: None,
            source_breaks_rule: false,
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
