//! Rules, and the issues that a reply can have.

mod issue;
pub(crate) mod rule;

pub(crate) use issue::excerpt;
pub use issue::{Issue, IssueKind, Layer, ParseError, Position};
