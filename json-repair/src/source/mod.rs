//! The user's input: turns and attachments, and finding a value in a text.

mod attachment;
mod conversation;
mod dates;
mod matches;
mod message;
mod number_words;
mod numbers;
mod reader;
mod search;
#[cfg(feature = "chunks")]
mod split;
mod text;
pub(crate) mod units;
mod words;

pub(crate) use crate::shape::spelling::atoms::folded_words;
pub use attachment::Attachment;
pub use conversation::Conversation;
pub(crate) use matches::{Places, is_spelt_alike};
pub use message::{Message, Role};
pub(crate) use search::Source;
#[cfg(feature = "chunks")]
pub(crate) use split::{has_blank_line, lead_in, sections, split, starts_section, surroundings};
pub use text::Text;
