//! The text that other crates' types take from serde, which is more than we accept for them.

use crate::shape::blueprint::Format;

/// A decimal takes underscores and a plus, and stops reading once it has no room for more digits.
pub(super) fn decimal_may_take(text: &str) -> bool {
    const DIGITS_WITH_ROOM: usize = 28;
    let read = text.chars().filter(|c| *c != '_').take(DIGITS_WITH_ROOM);
    let read: String = read.collect();
    read.contains(|c: char| c.is_ascii_digit()) && read.parse::<f64>().is_ok()
}

/// Whether the type's own parser takes `text`, which it may where [`Format::accepts`] does not.
pub(super) fn format_may_take(format: &Format, text: &str) -> bool {
    match format.identity {
        // All the texts that the parser refuses have one identity, and it refuses an empty one.
        Some(identity) => identity(text) != identity(""),
        // This is jiff's `Span`. Any other format without an identity is on an unknown type.
        None if format.keyword == Some("duration") => jiff_parses(text),
        None => true,
    }
}

/// Of the formatted types, a UUID takes any sixteen bytes, and those of jiff parse bytes as text.
pub(super) fn format_may_take_bytes(format: &Format, text: &str) -> bool {
    if format.identity.is_none() {
        return format_may_take(format, text);
    }
    if format.keyword == Some("uuid") {
        return text.len() == 16;
    }
    format_may_take(format, text) && jiff_parses(text)
}

#[cfg(feature = "jiff")]
fn jiff_parses(text: &str) -> bool {
    jiff::fmt::temporal::Pieces::parse(text).is_ok()
        || text.parse::<jiff::civil::Time>().is_ok()
        || text.parse::<jiff::Span>().is_ok()
        || text.parse::<jiff::SignedDuration>().is_ok()
}

#[cfg(not(feature = "jiff"))]
fn jiff_parses(_: &str) -> bool {
    false
}
