//! The error that stops a walk.

use std::cell::Cell;
use std::fmt::{self, Write};

use serde::de::{Expected, Unexpected};

use crate::read::scan::ScanFailed;

thread_local! {
    /// serde makes errors with no deserializer at hand, so there is nowhere else to count them.
    static REFUSALS: Cell<u64> = const { Cell::new(0) };
}

/// How often, on this thread, a type's own code has refused a value that an aligner handed it.
pub(super) fn refusal_count() -> u64 {
    REFUSALS.get()
}

/// Whether `message` is one with which serde itself says that a value has another shape.
fn is_mismatch(message: &str) -> bool {
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| message.starts_with(start));
    // A user's message may start like these, but hardly goes on as serde's do.
    if starts_with_any(&["invalid value: ", "invalid length "]) {
        return message.contains(", expected ");
    }
    starts_with_any(&[
        "missing field `",
        "unknown field `",
        "unknown variant `",
        "duplicate field `",
        "data did not match any variant",
        "no variant of enum ",
    ])
}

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
        let message = message.to_string();
        if !is_mismatch(&message) {
            REFUSALS.set(REFUSALS.get() + 1);
        }
        Self(Some(Box::new(message)))
    }

    /// Each variant that an untagged enum passes over makes one of these, so it is made quickly.
    #[cold]
    fn invalid_type(unexpected: Unexpected, expected: &dyn Expected) -> Self {
        let mut message = String::with_capacity(96);
        // Writing to a string cannot fail.
        let _ = write!(message, "invalid type: {unexpected}, expected {expected}");
        Self(Some(Box::new(message)))
    }
}
