//! Places in a reply.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A place in a reply, in wire names. It displays as `lines[2].unitPrice`; the root is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Path(Vec<Segment>);

/// One step of a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Segment {
    /// A member of an object.
    Key(String),
    /// An item of a list, from 0.
    Index(usize),
}

impl Path {
    /// The steps from the root.
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// Whether this is the whole reply rather than a part of it.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// How much memory the steps take.
    pub(crate) fn bytes(&self) -> usize {
        let mut bytes = size_of_val(self.segments());
        for segment in &self.0 {
            if let Segment::Key(key) = segment {
                bytes += key.len();
            }
        }
        bytes
    }
}

impl FromIterator<Segment> for Path {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

/// Whether `key` can follow a dot without being misread.
fn is_word(key: &str) -> bool {
    let is_word_char = |c: char| c.is_alphanumeric() || "_-$".contains(c);
    !key.is_empty() && key.chars().all(is_word_char)
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if !is_word(key) => write!(f, "[{key:?}]")?,
                Segment::Key(key) if position == 0 => f.write_str(key)?,
                Segment::Key(key) => write!(f, ".{key}")?,
                Segment::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

impl PartialEq<&str> for Path {
    fn eq(&self, text: &&str) -> bool {
        self.to_string().as_str() == *text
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
