use std::fmt;
use std::time::Duration;

use super::report::{Attempt, Report, count};
use crate::check::{Issue, Layer};

/// Why there is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No reply passed the checks within the cap on repairs.
    Invalid,
    /// The model declined.
    Refused,
    /// A content filter stopped the request or the reply.
    Filtered,
    /// The model repeated itself until it was cut off.
    Repeating,
    /// The source, or the source and the reply, do not fit the model's context.
    ContextFull,
    /// The next call would pass the token budget.
    Budget,
    /// A bulk job's budget ended before anything was sent for this text.
    NotTried,
    /// The text is blank, so any value would be invented.
    EmptyText,
    /// The deadline for the whole extraction passed.
    Deadline,
    /// The set-up is wrong: a model name, a URL, a missing key.
    Config,
    /// The server does not accept the key.
    Auth,
    /// The account is out of credit or quota.
    Quota,
    /// The server has no such model or path.
    NotFound,
    /// The server asks for fewer requests. Tried again.
    RateLimited,
    /// No connection could be made. Tried again.
    Unreachable,
    /// The server took too long. Tried again.
    Timeout,
    /// The server failed, or its answer broke off. Tried again.
    Unavailable,
    /// The server does not have this mode. [`Mode::Auto`](crate::Mode::Auto) steps down.
    ModeRejected,
    /// The server does not take this type's schema. [`Mode::Auto`](crate::Mode::Auto) steps down.
    SchemaRejected,
    /// The server refused the request for another reason.
    Rejected,
    /// Any other failure of the model.
    Other,
}

impl ErrorKind {
    /// Whether the same request may succeed later.
    pub fn is_transient(self) -> bool {
        matches!(
            self,
            Self::RateLimited | Self::Unreachable | Self::Timeout | Self::Unavailable
        )
    }

    /// Whether every other request through the same client would fail as well, once retries are over.
    pub fn is_fatal(self) -> bool {
        matches!(
            self,
            Self::Config
                | Self::Auth
                | Self::Quota
                | Self::NotFound
                | Self::Unreachable
                | Self::ModeRejected
                | Self::SchemaRejected
        )
    }
}

/// A [`Model`](crate::Model) gave no reply.
#[derive(Clone, Debug)]
pub struct ModelError {
    kind: ErrorKind,
    message: String,
    retry_after: Option<Duration>,
}

impl ModelError {
    /// The kind decides whether the request is tried again.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
        }
    }

    /// A failure that is not tried again, for `map_err`.
    pub fn other(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, cause.to_string())
    }

    /// Sets how long the server asked to wait.
    #[must_use]
    pub fn with_retry_after(self, wait: Duration) -> Self {
        Self {
            retry_after: Some(wait),
            ..self
        }
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// How long the server asked to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ModelError {}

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
            cause.kind,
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
        Self::new(error.kind, error.message, Report::default())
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
