//! A long document, read a chunk at a time.

mod builder;
mod document;
mod merge;
mod stream;
mod visits;

pub use builder::{InChunks, InChunksWithReport};
pub use stream::ChunkEvent;
