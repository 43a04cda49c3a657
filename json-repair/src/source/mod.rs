//! The user's input: turns and attachments, and finding a value in a text.

mod attachment;
mod message;

pub use attachment::Attachment;
pub use message::{Message, Role};
