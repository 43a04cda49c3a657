//! The one scanner, for clean, broken and streamed text. It knows nothing of types.
//!
//! Each method takes the clean form in a few instructions and leaves everything else to a cold
//! function, which notes a fix or fails.

mod comment;
mod entry;
mod escape;
mod events;
mod flaw;
mod members;
mod number;
mod quote;
mod run;
mod space;
mod string;
mod tuple;
mod word;

use std::ops::Range;

pub(super) use comment::{is_harmless_comment, is_omission_comment};
pub(super) use events::{Event, Events};
pub(super) use flaw::{FlawKind, ScanFailed, TextFlaw};
pub(super) use members::Members;
pub(super) use number::Number;
pub(super) use space::{is_blank, is_space};
pub(super) use string::{OpenString, Text};
pub(super) use word::Literal;

use super::fix::FixKind;

/// A cursor in the text of a reply.
pub(super) struct Scanner<'a> {
    pub text: &'a str,
    pub pos: usize,
    /// Why the last scan failed.
    pub flaw: Option<TextFlaw>,
    /// How many more brackets may open.
    pub depth_left: usize,
    /// The end of `text` is not yet the end of the reply.
    pub streaming: bool,
    /// Every fix so far. The list is kept only when the caller wants it.
    pub fixes: Option<Vec<(usize, FixKind)>>,
    /// The first departure from JSON's grammar.
    pub first_repair: Option<(usize, FixKind)>,
    /// The first bare word that was skipped, so that nothing proved it to be a choice.
    pub skipped_word: Option<usize>,
    /// The last string that had to be decoded.
    pub decoded: String,
    /// Where the last guess at punctuation touches the next token. Two guesses in one place could
    /// add up to a reading that nobody meant, so a second one there fails.
    pub last_guess: Option<usize>,
    /// The last tuple whose brackets are known to match.
    pub checked_tuple: Range<usize>,
}

/// A point to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub pos: usize,
    depth_left: usize,
    fix_count: usize,
    first_repair: Option<(usize, FixKind)>,
    skipped_word: Option<usize>,
}

impl Mark {
    /// Where a new scanner is.
    pub fn start(max_depth: usize) -> Self {
        Scanner::new("", max_depth).mark()
    }
}

/// Whether each byte stands for itself at the start of a token.
const IS_PLAIN_START: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = b'!';
    while byte < 128 {
        table[byte as usize] = !matches!(byte, b'/' | b'#' | b'(' | b'.' | b'+');
        byte += 1;
    }
    table
};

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
            skipped_word: None,
            decoded: String::new(),
            last_guess: None,
            checked_tuple: 0..0,
        }
    }

    /// A second cursor at `pos`, for a look that leaves this one as it is.
    pub fn fork(&self, pos: usize) -> Self {
        Self {
            pos,
            streaming: self.streaming,
            ..Self::new(self.text, self.depth_left)
        }
    }

    /// The same cursor in a text that has grown or moved.
    pub fn with_text(self, text: &str) -> Scanner<'_> {
        Scanner {
            text,
            pos: self.pos,
            flaw: None,
            depth_left: self.depth_left,
            streaming: self.streaming,
            fixes: self.fixes,
            first_repair: self.first_repair,
            skipped_word: self.skipped_word,
            decoded: self.decoded,
            last_guess: self.last_guess,
            checked_tuple: self.checked_tuple,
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
        Mark {
            pos: self.pos,
            depth_left: self.depth_left,
            fix_count: self.fixes.as_ref().map_or(0, Vec::len),
            first_repair: self.first_repair,
            skipped_word: self.skipped_word,
        }
    }

    #[inline]
    pub fn rewind(&mut self, mark: Mark) {
        self.pos = mark.pos;
        self.depth_left = mark.depth_left;
        self.first_repair = mark.first_repair;
        self.skipped_word = mark.skipped_word;
        if let Some(fixes) = &mut self.fixes {
            fixes.truncate(mark.fix_count);
        }
    }

    /// Lists a fix that leaves the JSON's grammar alone.
    #[inline]
    pub fn note(&mut self, at: usize, kind: FixKind) {
        if let Some(fixes) = &mut self.fixes {
            fixes.push((at, kind));
        }
    }

    /// Lists a departure from JSON's grammar, which strict reading refuses.
    #[inline]
    pub fn repair(&mut self, at: usize, kind: FixKind) {
        self.first_repair.get_or_insert((at, kind));
        self.note(at, kind);
    }

    /// Moves to the next token and gives its first byte as standard JSON would have it. That is
    /// `[` for a tuple, and `0` for a number such as `.5`.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, ScanFailed> {
        match self.byte_at(self.pos) {
            Some(byte) if IS_PLAIN_START[usize::from(byte)] => Ok(byte),
            _ => match self.skip_blanks() {
                byte if IS_PLAIN_START[usize::from(byte)] => Ok(byte),
                _ => self.peek_slowly(),
            },
        }
    }

    #[cold]
    #[inline(never)]
    fn peek_slowly(&mut self) -> Result<u8, ScanFailed> {
        let byte = self.peek_past_comments(&mut comment::Seen::default())?;
        match self.rest().as_bytes() {
            [b'(', ..] => {
                self.check_tuple()?;
                Ok(b'[')
            }
            [b'.' | b'+', b'0'..=b'9', ..] => Ok(b'0'),
            [b'.' | b'+'] => Err(self.cut()),
            _ => Ok(byte),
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

    /// Reads a value and checks only its syntax. It gets past a bare word, which may be a choice,
    /// and records that in [`skipped_word`](Self::skipped_word).
    pub fn skip_value(&mut self) -> Result<(), ScanFailed> {
        Events::with_bare_words().run(self, |_, _, _| {})
    }

    /// Reads a value that has no bare words, and checks only its syntax.
    pub fn skip_json(&mut self) -> Result<(), ScanFailed> {
        Events::default().run(self, |_, _, _| {})
    }
}
