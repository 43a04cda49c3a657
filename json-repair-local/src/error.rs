//! Why the engine gave no reply.

use std::error::Error as StdError;
use std::fmt;

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Hugging Face has no such repository or file.
    NotFound,
    /// Hugging Face wants a token, or another one, for this repository.
    Auth,
    /// Hugging Face asks for fewer requests.
    RateLimited,
    /// The download could not start, or broke off.
    Unreachable,
    /// Another process is downloading the same file.
    Busy,
    /// The model's files are missing, damaged or not supported, or its template refuses the messages.
    UnusableModel,
    /// The request has no messages, or an impossible temperature.
    InvalidRequest,
    /// The schema cannot be made into a grammar.
    InvalidSchema,
    /// The prompt leaves no room for a reply in the model's context.
    ContextFull,
    /// The caller stopped the reply.
    Stopped,
    /// The network, the grammar or the worker's thread failed.
    Internal,
}

/// The engine gave no reply.
///
/// `{}` shows what failed. `{:#}` adds why, from the chain of [`source`](StdError::source)s.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    source: Option<anyhow::Error>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            source: None,
        }
    }

    pub(crate) fn caused_by(mut self, source: impl Into<anyhow::Error>) -> Self {
        self.source = Some(source.into());
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Some(source) if f.alternate() => write!(f, "{}: {source:#}", self.message),
            _ => f.write_str(&self.message),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        let source = self.source.as_ref()?;
        Some(source.as_ref())
    }
}
