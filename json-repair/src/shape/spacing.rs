//! White space that makes no difference to what a text says.

/// The words of `text`, with one space between each two and none around them.
pub(crate) fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
