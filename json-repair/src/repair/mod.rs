//! The capped loop as a state machine, with what goes into it and comes out. No I/O and no async.

mod error;
mod machine;
mod patch;
mod prompt;
mod repetition;
mod reply;
mod report;
mod request;
mod settings;

pub use error::{Error, ErrorKind, ModelError};
pub(crate) use machine::{Machine, ReadAs};
pub(crate) use prompt::template;
pub use reply::{Finish, Reply, Usage};
pub use report::{Attempt, Extracted, Outcome, Purpose, Report};
pub(crate) use request::estimate_tokens;
pub use request::{Attachment, Message, Mode, ModeSupport, Request, Role};
pub(crate) use settings::Settings;
