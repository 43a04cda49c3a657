//! The record of what was changed in a reply.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::check::Position;

/// A change made to a reply locally, because it had exactly one reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fix {
    /// What was changed.
    pub kind: FixKind,
    /// Where in the reply.
    pub position: Position,
}

/// The kinds of [`Fix`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FixKind {
    /// Prose, a fence or tags around the value.
    SurroundingText,
    /// A reasoning block.
    Reasoning,
    /// An echoed schema or sketch, or JSON that is not about the type.
    OtherJson,
    /// The same answer again.
    RepeatedAnswer,
    /// A closing bracket too many.
    SurplusBracket,
    /// A comma before a closing bracket.
    TrailingComma,
    /// No comma between two entries.
    MissingComma,
    /// A `//`, `#` or `/* */` comment.
    Comment,
    /// White space that JSON does not have, such as a no-break space.
    OddSpace,
    /// Single, curly or triple quotes.
    Quotes,
    /// A key without quotes.
    BareKey,
    /// `True`, `False` or `None`.
    PythonLiteral,
    /// A raw line break or other control character in a string.
    RawControl,
    /// A backslash that starts no JSON escape.
    Escape,
    /// A pair of unescaped quotes in a string.
    InnerQuotes,
    /// A key given twice with the same value.
    DuplicateKey,
    /// A number or bool written as another type, such as `"31"` or `31.0` for an integer.
    ScalarType,
    /// A key in another case or with other separators.
    KeyStyle,
    /// A choice in another case or with other separators.
    ChoiceStyle,
    /// One object for a list, or a list of one for an object.
    ListShape,
    /// JSON inside a string.
    EncodedJson,
    /// A wrapper key or a tool-call envelope.
    Wrapper,
    /// A choice without quotes.
    BareWord,
    /// A comma with no entry before it, where no item can be missing.
    StrayComma,
    /// No colon after a quoted key.
    MissingColon,
    /// A Chinese, Japanese or Arabic comma, or a full-width colon.
    Separator,
    /// `true`, `false` or `null` in another case, such as `NULL`.
    LiteralCase,
    /// A number such as `.5`, `5.` or `+5`.
    NumberForm,
    /// A Python tuple for a list.
    Tuple,
    /// The objects of a list, one after another without its brackets.
    JsonLines,
    /// JSON with a backslash before each quote, but no string around it.
    EscapedJson,
    /// A date in another spelling, such as `3 March 2026`.
    DateSpelling,
    /// A date that the model converted from the source against the stated order of day and month.
    DateOrder,
}

impl FixKind {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::SurroundingText => "text around the value",
            Self::Reasoning => "a reasoning block",
            Self::OtherJson => "JSON that is not the answer",
            Self::RepeatedAnswer => "the same answer again",
            Self::SurplusBracket => "a surplus closing bracket",
            Self::TrailingComma => "a trailing comma",
            Self::MissingComma => "a missing comma",
            Self::Comment => "a comment",
            Self::OddSpace => "an unusual space",
            Self::Quotes => "single, curly or triple quotes",
            Self::BareKey => "a key without quotes",
            Self::PythonLiteral => "a Python literal",
            Self::RawControl => "a raw line break or control character",
            Self::Escape => "an invalid escape",
            Self::InnerQuotes => "unescaped inner quotes",
            Self::DuplicateKey => "a repeated key",
            Self::ScalarType => "a value written as another type",
            Self::KeyStyle => "a key in another style",
            Self::ChoiceStyle => "a choice in another style",
            Self::ListShape => "a list for an object, or an object for a list",
            Self::EncodedJson => "JSON inside a string",
            Self::Wrapper => "a wrapper around the value",
            Self::BareWord => "a choice without quotes",
            Self::StrayComma => "a stray comma",
            Self::MissingColon => "a missing colon",
            Self::Separator => "a comma or colon of another script",
            Self::LiteralCase => "a literal in another case",
            Self::NumberForm => "a number in another form",
            Self::Tuple => "a tuple for a list",
            Self::JsonLines => "objects without a list around them",
            Self::EscapedJson => "JSON with escaped quotes",
            Self::DateSpelling => "a date in another spelling",
            Self::DateOrder => "a date that was read in the wrong order",
        }
    }
}

impl fmt::Display for FixKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.describe())
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.kind, self.position)
    }
}

/// Turns offsets into positions, in one pass over the text.
pub(super) fn placed(text: &str, mut fixes: Vec<(usize, FixKind)>) -> Vec<Fix> {
    fixes.sort_by_key(|(offset, _)| *offset);
    // A token that was looked at twice has its fix listed twice.
    fixes.dedup();
    let mut position = Position::START;
    let mut placed = Vec::with_capacity(fixes.len());
    for (offset, kind) in fixes {
        position = position.advance(text, offset);
        placed.push(Fix { kind, position });
    }
    placed
}
