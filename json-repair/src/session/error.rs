use std::fmt;

use super::report::{Attempt, Report, count};
use crate::check::{Issue, Layer};
use crate::model::{ErrorKind, Mode, ModelError};

/// An extraction failed. It displays what failed, where, after how many calls, and what to try.
#[derive(Clone)]
pub struct Error(Box<(ErrorKind, String, Report)>);

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>, report: Report) -> Self {
        Self(Box::new((kind, message.into(), report)))
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message, Report::default())
    }

    /// `cause` ended the extraction of the type `name`.
    pub(super) fn of_extraction(name: &str, cause: &ModelError, report: Report) -> Self {
        let calls = match (report.calls(), report.transport_retries) {
            (0, 0) => String::new(),
            (0, retries) => format!(" after {} tries", retries + 1),
            (calls, _) => format!(" after {}", count(calls, "call")),
        };
        Self::new(
            cause.kind(),
            format!("no valid {name}{calls}: {cause}"),
            report,
        )
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// Every attempt that was made.
    pub fn report(&self) -> &Report {
        &self.0.2
    }

    /// The layer at which the last reply failed, if one was read.
    pub fn layer(&self) -> Option<Layer> {
        self.report().attempts.last().and_then(Attempt::layer)
    }

    /// The issues of the last reply.
    pub fn issues(&self) -> &[Issue] {
        self.report().attempts.last().map_or(&[], Attempt::issues)
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::new(error.kind(), error.to_string(), Report::default())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

/// The message rather than the fields, because this is what `?` in `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

impl std::str::FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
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
