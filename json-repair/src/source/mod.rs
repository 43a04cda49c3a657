//! The user's input: turns and attachments, and finding a value in a text.

mod attachment;
mod dates;
mod message;
mod number_words;
mod numbers;
mod reader;
mod search;
pub(crate) mod units;
mod words;

pub(crate) use crate::shape::spelling::atoms::folded_words;
pub use attachment::Attachment;
pub use message::{Message, Role};
pub(crate) use search::Source;
