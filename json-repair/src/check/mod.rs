//! Rules, and the issues that a reply can have.

mod issue;
pub(crate) mod rule;

pub(crate) use issue::{Cause, excerpt};
pub use issue::{Issue, Layer, ParseError, Position};
