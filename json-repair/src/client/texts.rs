//! What a bulk job reads its texts from.

use futures_util::stream::{self, Stream};

/// An iterator or a stream of texts. `Sort` only tells the two apart, and is inferred.
pub trait Texts<Sort> {
    /// The texts as a stream.
    type Stream: Stream<Item: AsRef<str>>;

    /// Converts without reading any text.
    fn into_stream(self) -> Self::Stream;
}

/// Marks the implementation for iterators.
#[derive(Debug)]
pub enum FromIterator {}

/// Marks the implementation for streams.
#[derive(Debug)]
pub enum FromStream {}

impl<I: IntoIterator<Item: AsRef<str>>> Texts<FromIterator> for I {
    type Stream = stream::Iter<I::IntoIter>;

    fn into_stream(self) -> Self::Stream {
        stream::iter(self)
    }
}

impl<S: Stream<Item: AsRef<str>>> Texts<FromStream> for S {
    type Stream = S;

    fn into_stream(self) -> S {
        self
    }
}
