//! What is wrong with a reply, as plain data.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::shape::Path;

/// The stage of checking at which a reply failed. They run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    /// The text ends inside a value.
    Truncated,
    /// There is no JSON, or it has no single reading.
    Syntax,
    /// The JSON does not fit the type.
    Shape,
    /// The value breaks an `#[llm(...)]` rule.
    Semantic,
}

impl Layer {
    /// Every layer, in order.
    pub const ALL: [Self; 4] = [Self::Truncated, Self::Syntax, Self::Shape, Self::Semantic];

    /// The name in lower case, as it displays.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Truncated => "truncated",
            Self::Syntax => "syntax",
            Self::Shape => "shape",
            Self::Semantic => "semantic",
        }
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A place in the text of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// In bytes, from 0.
    pub offset: usize,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

impl Position {
    pub(crate) const START: Self = Self {
        offset: 0,
        line: 1,
        column: 1,
    };

    /// The position of a later `offset` in `text`.
    pub(crate) fn advance(self, text: &str, offset: usize) -> Self {
        let passed = &text.as_bytes()[self.offset..offset];
        let mut later = Self { offset, ..self };
        let mut last_line = passed;
        if let Some(newline) = memchr::memrchr(b'\n', passed) {
            later.line += memchr::memchr_iter(b'\n', passed).count();
            later.column = 1;
            last_line = &passed[newline + 1..];
        }
        let starts_character = |byte: &&u8| **byte & 0xc0 != 0x80;
        later.column += last_line.iter().filter(starts_character).count();
        later
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// What sort of thing is wrong, for a program to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IssueKind {
    /// The reply ends before the value does.
    CutOff,
    /// The reply holds no answer.
    NoAnswer,
    /// A quote, bracket, separator or escape is wrong, but the data seems to be there.
    Punctuation,
    /// The text has several readings or several answers, or a value fits several variants.
    Ambiguous,
    /// Dots, a comment or a gap stand where values should be.
    Omitted,
    /// The type has no such key.
    UnknownKey,
    /// A required key is not there, but an unknown one looks like it.
    MisspeltKey,
    /// A required key is not there, or its value is null or blank.
    Missing,
    /// The value is not of the type, or not in the type's format.
    WrongType,
    /// The value is none of the choices.
    Choice,
    /// A key or an item comes twice.
    Duplicate,
    /// A number is below `min`, above `max`, or beyond what its type holds.
    Range,
    /// A text or list is shorter than `min_len`, or empty.
    TooShort,
    /// A text or list is longer than `max_len`.
    TooLong,
    /// A text breaks `pattern`, `email` or `url`.
    Format,
    /// A `verbatim` or `grounded` value is not in the source.
    NotInSource,
    /// Your own check refused the value.
    Custom,
    /// A repair dropped or changed data without a reason.
    Unfaithful,
    /// No reply can pass until the type or the call is changed.
    Uncheckable,
}

/// One thing that is wrong with a reply. It displays as a line that suits a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    path: Path,
    message: String,
    position: Option<Position>,
    kind: IssueKind,
}

impl Issue {
    /// An issue that you found at `path`, such as `"lines[2].quantity"`, or `""` for the whole value.
    /// The message goes to the model.
    pub fn custom(path: impl Into<Path>, message: impl Into<String>) -> Self {
        Self::new(path.into(), message, IssueKind::Custom)
    }

    pub(crate) fn new(path: Path, message: impl Into<String>, kind: IssueKind) -> Self {
        Self {
            path,
            message: message.into(),
            position: None,
            kind,
        }
    }

    /// An issue with the text at `offset`, which it quotes.
    pub(crate) fn in_text(text: &str, offset: usize, message: &str, kind: IssueKind) -> Self {
        // The quotation starts a little before the fault, so that the fault can be seen in context.
        let mut before = text[..offset].char_indices();
        let from = before.nth_back(24).map_or(0, |(index, _)| index);
        let message = format!("{message}, near `{}`", excerpt(&text[from..]));
        Self {
            position: Some(Position::START.advance(text, offset)),
            ..Self::new(Path::default(), message, kind)
        }
    }

    /// Where in the value, in wire names.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What sort of thing is wrong.
    pub fn kind(&self) -> IssueKind {
        self.kind
    }

    /// What was expected and what came.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where in the text, for a syntax issue or a cut.
    pub fn position(&self) -> Option<Position> {
        self.position
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some(position) => write!(f, "{position}: {}", self.message),
            None if self.path.is_root() => f.write_str(&self.message),
            None => write!(f, "{}: {}", self.path, self.message),
        }
    }
}

/// The start of `text`, on one line.
pub(crate) fn excerpt(text: &str) -> String {
    const MOST_CHARS: usize = 60;
    let mut short = String::new();
    for (count, c) in text.chars().enumerate() {
        if count == MOST_CHARS {
            short.push('…');
            break;
        }
        short.push(if c.is_control() { ' ' } else { c });
    }
    short
}

/// Why a reply gives no value: every issue of the first layer that fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParseError(Box<Failure>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Failure {
    layer: Layer,
    issues: Vec<Issue>,
    unlisted: usize,
    answer: Option<Range<usize>>,
}

impl ParseError {
    pub(crate) fn new(layer: Layer, issues: Vec<Issue>, unlisted: usize) -> Self {
        Self(Box::new(Failure {
            layer,
            issues,
            unlisted,
            answer: None,
        }))
    }

    pub(crate) fn one(layer: Layer, issue: Issue) -> Self {
        Self::new(layer, vec![issue], 0)
    }

    /// An issue with the reply as a whole.
    pub(crate) fn whole(layer: Layer, message: impl Into<String>, kind: IssueKind) -> Self {
        Self::one(layer, Issue::new(Path::default(), message, kind))
    }

    pub(crate) fn in_answer(mut self, answer: Range<usize>) -> Self {
        self.0.answer = Some(answer);
        self
    }

    /// The well-formed value that the issues' paths start from.
    pub(crate) fn answer(&self) -> Option<Range<usize>> {
        self.0.answer.clone()
    }

    /// The first layer that failed.
    pub fn layer(&self) -> Layer {
        self.0.layer
    }

    /// That layer's issues, at least one and at most 10,000. Fewer are listed if their paths are
    /// very long.
    pub fn issues(&self) -> &[Issue] {
        &self.0.issues
    }

    /// How many more issues there were than are listed.
    pub fn unlisted(&self) -> usize {
        self.0.unlisted
    }

    /// The first `most` issues, a line each, and a count of the others.
    pub(crate) fn listing(&self, most: usize) -> String {
        let listed = self.issues().iter().take(most);
        let mut lines: Vec<_> = listed.map(|issue| format!("- {issue}")).collect();
        let others = self.issues().len() - lines.len() + self.unlisted();
        if others > 0 {
            lines.push(format!("- and {others} more"));
        }
        lines.join("\n")
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.issues() {
            [issue] => write!(f, "{} error: {issue}", self.layer()),
            _ => write!(f, "{} errors:\n{}", self.layer(), self.listing(20)),
        }
    }
}

impl std::error::Error for ParseError {}
