//! The one scanner, for clean, broken and streamed text. It knows nothing of types.
//!
//! Each method takes the clean form in a few instructions and leaves everything else to a cold
//! function, which notes a fix or fails.

mod comment;
mod events;
mod members;
mod number;
mod run;
mod string;

pub(super) use events::{Event, Events};
pub(super) use members::Members;
pub(super) use number::Number;
pub(super) use string::{OpenString, Text};

use super::fix::FixKind;
use crate::check::IssueKind;

/// Scanning stopped; [`Scanner::fault`] says why.
#[derive(Debug)]
pub(super) struct ScanFailed;

#[derive(Clone, Copy, Debug)]
pub(super) struct TextFlaw {
    pub at: usize,
    pub kind: FlawKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FlawKind {
    Cut,
    TooDeep,
    Syntax(&'static str, IssueKind),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Literal {
    Null,
    Bool(bool),
}

pub(super) struct Scanner<'a> {
    pub text: &'a str,
    pub pos: usize,
    pub flaw: Option<TextFlaw>,
    /// How many more brackets may open.
    pub depth_left: usize,
    /// The end of `text` is not yet the end of the reply.
    pub streaming: bool,
    /// Kept only when the caller wants the list.
    pub fixes: Option<Vec<(usize, FixKind)>>,
    /// The first departure from JSON's grammar.
    pub first_repair: Option<(usize, FixKind)>,
    /// The last string that had to be decoded.
    pub decoded: String,
}

/// A point to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub pos: usize,
    depth_left: usize,
    fixes: usize,
    first_repair: Option<(usize, FixKind)>,
}

#[inline]
pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r')
}

const STARTS_ENTRY: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'"' | b'\'' | b'{' | b'[' | b'-');
        byte += 1;
    }
    table
};

fn is_key_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '-' | '.' | '@')
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(text: &'a str, max_depth: usize) -> Self {
        Self {
            text,
            pos: 0,
            flaw: None,
            depth_left: max_depth,
            streaming: false,
            fixes: None,
            first_repair: None,
            decoded: String::new(),
        }
    }

    #[inline]
    pub fn byte_at(&self, pos: usize) -> Option<u8> {
        self.text.as_bytes().get(pos).copied()
    }

    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.pos..]
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        let fixes = self.fixes.as_ref().map_or(0, Vec::len);
        Mark {
            pos: self.pos,
            depth_left: self.depth_left,
            fixes,
            first_repair: self.first_repair,
        }
    }

    #[inline]
    pub fn rewind(&mut self, mark: Mark) {
        (self.pos, self.depth_left, self.first_repair) =
            (mark.pos, mark.depth_left, mark.first_repair);
        if let Some(fixes) = &mut self.fixes {
            fixes.truncate(mark.fixes);
        }
    }

    /// Lists a fix that leaves the JSON's grammar alone.
    #[inline]
    pub fn note(&mut self, at: usize, kind: FixKind) {
        if let Some(fixes) = &mut self.fixes {
            fixes.push((at, kind));
        }
    }

    #[inline]
    pub fn repair(&mut self, at: usize, kind: FixKind) {
        self.first_repair.get_or_insert((at, kind));
        self.note(at, kind);
    }

    #[cold]
    pub fn fail(&mut self, at: usize, kind: FlawKind) -> ScanFailed {
        self.flaw = Some(TextFlaw { at, kind });
        ScanFailed
    }

    #[cold]
    fn cut(&mut self) -> ScanFailed {
        self.fail(self.text.len(), FlawKind::Cut)
    }

    #[cold]
    fn syntax(&mut self, at: usize, message: &'static str, kind: IssueKind) -> ScanFailed {
        let rest = &self.text[at..];
        if rest.starts_with("...") || rest.starts_with('…') {
            return self.fail(
                at,
                FlawKind::Syntax(
                    "expected every item written out, got dots",
                    IssueKind::Omitted,
                ),
            );
        }
        let is_closing_fence = rest.starts_with("```");
        self.fail(
            at,
            if is_closing_fence {
                FlawKind::Cut
            } else {
                FlawKind::Syntax(message, kind)
            },
        )
    }

    #[inline(always)]
    fn skip_blanks(&mut self) -> Option<u8> {
        let (mut at, mut byte) = (self.pos, self.byte_at(self.pos));
        if byte.is_some_and(|byte| byte <= b' ') {
            while byte.is_some_and(is_blank) {
                at += 1;
                byte = self.byte_at(at);
            }
            self.pos = at;
        }
        byte
    }

    /// Moves to the next token and gives its first byte.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, ScanFailed> {
        match self.skip_blanks() {
            Some(byte) if byte.is_ascii() && byte != b'/' && byte != b'#' => Ok(byte),
            _ => self.peek_past_comments(&mut comment::Seen::default()),
        }
    }

    /// Steps over the bracket that [`peek`](Self::peek) showed.
    #[inline]
    pub fn open(&mut self) -> Result<(), ScanFailed> {
        if self.depth_left == 0 {
            return Err(self.fail(self.pos, FlawKind::TooDeep));
        }
        self.depth_left -= 1;
        self.pos += 1;
        Ok(())
    }

    /// Moves to the next item or key, or past the `closer` if there is none.
    #[inline(always)]
    pub fn next_entry(&mut self, first: bool, closer: u8) -> Result<bool, ScanFailed> {
        let from = self.pos;
        let mut byte = self.skip_blanks();
        if byte == Some(closer) {
            return Ok(self.close());
        }
        if !first {
            if byte != Some(b',') {
                return self.next_entry_slowly(from, first, closer);
            }
            let comma = self.pos;
            self.pos += 1;
            byte = self.skip_blanks();
            if byte == Some(closer) {
                self.repair(comma, FixKind::TrailingComma);
                return Ok(self.close());
            }
        }
        match byte {
            Some(byte) if STARTS_ENTRY[usize::from(byte)] => Ok(true),
            _ => self.next_entry_slowly(from, first, closer),
        }
    }

    /// Steps over a closer, and says that there is no next entry.
    #[inline(always)]
    fn close(&mut self) -> bool {
        self.pos += 1;
        self.depth_left += 1;
        false
    }

    #[inline(never)]
    fn next_entry_slowly(
        &mut self,
        from: usize,
        first: bool,
        closer: u8,
    ) -> Result<bool, ScanFailed> {
        self.pos = from;
        let mut comments = comment::Seen::default();
        let mut byte = self.peek_past_comments(&mut comments)?;
        let comma = (byte == b',' && !first).then_some(self.pos);
        if comma.is_some() {
            self.pos += 1;
            byte = self.peek_past_comments(&mut comments)?;
        }
        if let Some(at) = comments.omission(closer, byte == closer, first || comma.is_some()) {
            return Err(self.syntax(
                at,
                "expected every item written out, got a comment in their place",
                IssueKind::Omitted,
            ));
        }
        match byte {
            _ if byte == closer => {
                if let Some(comma) = comma {
                    self.repair(comma, FixKind::TrailingComma);
                }
                return Ok(self.close());
            }
            b'}' => {
                return Err(self.syntax(self.pos, "expected `]`, got `}`", IssueKind::Punctuation));
            }
            b']' => {
                return Err(self.syntax(self.pos, "expected `}`, got `]`", IssueKind::Punctuation));
            }
            b',' => {
                return Err(self.syntax(
                    self.pos,
                    "expected a value before this comma",
                    IssueKind::Omitted,
                ));
            }
            _ if first || comma.is_some() => {}
            _ => self.missing_comma(from, byte)?,
        }
        Ok(true)
    }

    fn missing_comma(&mut self, after_value: usize, next: u8) -> Result<(), ScanFailed> {
        let gap = &self.text[after_value..self.pos];
        let last = self.text.as_bytes()[after_value - 1];
        if last.is_ascii_digit() && matches!(next, b'0'..=b'9' | b'-' | b'.') && !gap.contains('\n')
        {
            return Err(self.syntax(
                self.pos,
                "expected one number, or a comma between two",
                IssueKind::Ambiguous,
            ));
        }
        let starts_word = self.rest().starts_with(is_key_char);
        if !(self.at_string()
            || matches!(next, b'{' | b'[')
            || (starts_word && (!gap.is_empty() || matches!(last, b'}' | b']'))))
        {
            let (message, kind) = match last {
                b'"' | b'\'' => (
                    "expected `,` or a closing bracket; a quote inside text needs a backslash",
                    IssueKind::Punctuation,
                ),
                _ => ("expected `,` or a closing bracket", IssueKind::Ambiguous),
            };
            return Err(self.syntax(self.pos, message, kind));
        }
        self.repair(after_value, FixKind::MissingComma);
        Ok(())
    }

    /// Reads a key and its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Text, ScanFailed> {
        let start = self.pos;
        let key = if self.at_string() {
            self.string()?
        } else {
            Text(start, self.bare_key()?)
        };
        if self.peek()? != b':' {
            let kind = if self.byte_at(start) == Some(b'"') {
                IssueKind::Punctuation
            } else {
                IssueKind::Ambiguous
            };
            return Err(self.syntax(
                self.pos,
                "expected `:` after a key, or a backslash before a quote inside text",
                kind,
            ));
        }
        self.pos += 1;
        Ok(key)
    }

    /// The end of the run of key characters at the cursor.
    #[inline]
    fn word_end(&self) -> usize {
        let rest = self.rest();
        let ascii = rest
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
            .count();
        if rest.as_bytes().get(ascii) == Some(&b':') {
            return self.pos + ascii;
        }
        self.pos
            + ascii
            + rest[ascii..]
                .find(|c| !is_key_char(c))
                .unwrap_or(rest.len() - ascii)
    }

    /// Gives where it ends.
    #[inline]
    fn bare_key(&mut self) -> Result<usize, ScanFailed> {
        let (start, end) = (self.pos, self.word_end());
        if start == end || self.rest().starts_with(['.', '-']) {
            return Err(self.syntax(
                start,
                "expected a key in double quotes",
                IssueKind::Punctuation,
            ));
        }
        self.repair(start, FixKind::BareKey);
        self.pos = end;
        Ok(end)
    }

    /// Reads `true`, `false` or `null`. Anything else that is no string, number or bracket ends here.
    #[inline]
    pub fn literal(&mut self) -> Result<Literal, ScanFailed> {
        let (literal, len) = match self.text.as_bytes()[self.pos..] {
            [b't', b'r', b'u', b'e', next, ..] if ends_value(next) => (Literal::Bool(true), 4),
            [b'f', b'a', b'l', b's', b'e', next, ..] if ends_value(next) => {
                (Literal::Bool(false), 5)
            }
            [b'n', b'u', b'l', b'l', next, ..] if ends_value(next) => (Literal::Null, 4),
            _ => return self.other_word(),
        };
        self.pos += len;
        Ok(literal)
    }

    #[inline(never)]
    fn other_word(&mut self) -> Result<Literal, ScanFailed> {
        let (start, end) = (self.pos, self.word_end());
        let word = &self.text[start..end];
        let literal = match word {
            "true" | "True" => Literal::Bool(true),
            "false" | "False" => Literal::Bool(false),
            "null" | "None" => Literal::Null,
            _ if end == self.text.len() => return Err(self.cut()),
            "NaN" | "Infinity" | "nan" | "inf" | "undefined" | "" => {
                return Err(self.syntax(start, "expected a JSON value", IssueKind::Omitted));
            }
            _ => {
                return Err(self.syntax(
                    start,
                    "expected a JSON value; text goes in double quotes",
                    IssueKind::Ambiguous,
                ));
            }
        };
        if self.streaming && end == self.text.len() {
            return Err(self.cut());
        }
        if word.starts_with(char::is_uppercase) {
            self.repair(start, FixKind::PythonLiteral);
        }
        self.pos = end;
        Ok(literal)
    }

    /// Reads the unquoted word at the cursor, which only a choice may be. If the value there is a
    /// literal, several words or anything else, nothing is consumed.
    #[allow(dead_code)]
    pub fn bare_word(&mut self) -> Option<Text> {
        const NOT_WORDS: [&str; 8] = [
            "true",
            "false",
            "null",
            "True",
            "False",
            "None",
            "NaN",
            "undefined",
        ];
        let start = self.pos;
        let end = self.word_end();
        let word = &self.text[start..end];
        if !word.starts_with(char::is_alphabetic) || NOT_WORDS.contains(&word) {
            return None;
        }
        let is_alone = match self.text[end..].trim_start_matches(' ').bytes().next() {
            Some(next) => ends_value(next),
            None => !self.streaming,
        };
        if !is_alone {
            return None;
        }
        self.repair(start, FixKind::BareWord);
        self.pos = end;
        Some(Text(start, end))
    }

    /// Reads a value and checks only its syntax.
    pub fn skip_value(&mut self) -> Result<(), ScanFailed> {
        Events::default().run(self, |_, _, _| {})
    }
}

#[inline]
fn ends_value(byte: u8) -> bool {
    matches!(byte, b',' | b'}' | b']') || is_blank(byte)
}
