//! The capped loop as a state machine, with what goes into it and comes out. No I/O and no async.

mod error;
mod machine;
mod patch;
mod prompt;
mod repetition;
mod report;
mod settings;

pub use error::Error;
pub(crate) use machine::{Machine, ReadAs};
pub(crate) use prompt::template;
pub use report::{Attempt, Extracted, Outcome, Purpose, Report};
pub(crate) use settings::Settings;
