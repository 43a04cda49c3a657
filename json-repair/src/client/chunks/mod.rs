//! A long document, read a chunk at a time.

mod builder;
mod bulk;
mod document;
mod merge;
mod questions;
mod reading;
mod stream;
mod visit;
mod visits;

pub use builder::{InChunks, InChunksWithReport};
pub(super) use document::Plan;
pub use stream::ChunkEvent;
