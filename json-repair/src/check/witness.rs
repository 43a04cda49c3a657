//! What a check asks of the source, which is for a later layer to answer.

use crate::shape::spelling::Date;

/// A value that is said to come from the source.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Claim<'a> {
    /// These very words.
    Words(&'a str),
    /// This number, as JSON writes it, in any spelling.
    Number(&'a str),
    /// These words in any case, or the date or time that they are in any spelling.
    Formatted(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Testimony {
    Said,
    NotSaid,
    /// The text lacks it, but it may be in an image or a PDF, which cannot be searched.
    MayBeInAttachment,
}

/// The source, as far as a check needs it.
pub(crate) trait Witness {
    fn says(&self, claim: Claim) -> Testimony;

    /// Each piece of the source that can be read as `date`.
    fn spellings_of(&self, date: Date) -> Vec<&str>;
}
