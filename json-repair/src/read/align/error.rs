//! The error that stops a walk.

use std::fmt;

use crate::read::scan::ScanFailed;

/// The walk stopped. The reason is in the scanner or the log, unless it is serde's own message.
#[derive(Debug)]
#[allow(
    clippy::box_collection,
    reason = "one word keeps every `Result` on the hot path small"
)]
pub(in crate::read) struct AlignError(pub Option<Box<String>>);

impl AlignError {
    /// An error whose reason is kept elsewhere.
    pub const SILENT: Self = Self(None);
}

impl From<ScanFailed> for AlignError {
    #[inline]
    fn from(_: ScanFailed) -> Self {
        Self::SILENT
    }
}

impl fmt::Display for AlignError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(message) => f.write_str(message),
            None => f.write_str("the value does not fit"),
        }
    }
}

impl std::error::Error for AlignError {}

impl serde::de::Error for AlignError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Some(Box::new(message.to_string())))
    }
}
