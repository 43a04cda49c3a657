//! The user's input: turns and attachments, and finding a value in a text.

mod attachment;
mod message;
mod reader;
mod text;

pub use attachment::Attachment;
pub use message::{Message, Role};
pub(crate) use text::Source;
