use crate::check::{Issue, IssueKind};
use crate::shape::{Path, Segment};

impl Issue {
    /// An issue that you found at `path`, such as `"lines[2].quantity"`, or `""` for the whole value.
    /// The message goes to the model.
    pub fn custom(path: impl Into<Path>, message: impl Into<String>) -> Self {
        Self::new(path.into(), message, IssueKind::Custom)
    }
}

/// Reads a path as it displays. Text that is not in that form is taken as a key.
impl From<&str> for Path {
    fn from(mut text: &str) -> Self {
        let mut segments = Vec::new();
        while !text.is_empty() {
            let (segment, rest) = bracketed_segment(text).unwrap_or_else(|| plain_key(text));
            segments.push(segment);
            text = rest.strip_prefix('.').unwrap_or(rest);
        }
        segments.into_iter().collect()
    }
}

/// The `[2]` or `["a key"]` that `text` starts with, and what follows it.
fn bracketed_segment(text: &str) -> Option<(Segment, &str)> {
    let inside = text.strip_prefix('[')?;
    if inside.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(inside).into_iter();
        let key = strings.next()?.ok()?;
        let rest = inside[strings.byte_offset()..].strip_prefix(']')?;
        return Some((Segment::Key(key), rest));
    }
    let (digits, rest) = inside.split_once(']')?;
    Some((Segment::Index(digits.parse().ok()?), rest))
}

/// The key that `text` starts with, and what follows it.
fn plain_key(text: &str) -> (Segment, &str) {
    let mut separators = text.match_indices(['.', '[']).map(|(at, _)| at);
    let end = separators.find(|&at| at > 0).unwrap_or(text.len());
    (Segment::Key(text[..end].to_owned()), &text[end..])
}
