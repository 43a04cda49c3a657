//! How the driver tells a stream what is happening.

use std::fmt;
use std::sync::Arc;

use crate::check::Layer;
use crate::shape::Shape;

/// Why what a stream has shown is void.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retry {
    /// What went wrong.
    pub reason: String,
    /// The layer that failed, unless it was the connection.
    pub layer: Option<Layer>,
}

impl Retry {
    pub(super) fn new(reason: impl Into<String>, layer: Option<Layer>) -> Self {
        Self {
            reason: reason.into(),
            layer,
        }
    }

    pub(super) fn superseded() -> Self {
        Self::new("what was shown was not the reply's answer", None)
    }
}

impl fmt::Display for Retry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

/// Sees the replies of an extraction as they arrive.
pub(super) trait Watcher: Send {
    /// A reply of this shape is about to come.
    fn begin(&mut self, shape: &Arc<Shape>);
    /// More of it has come.
    fn text(&mut self, text: &str);
    /// Whether the stream has shown any of it.
    fn has_shown(&self) -> bool;
    /// What has been shown is void.
    fn retry(&mut self, retry: Retry);
}
