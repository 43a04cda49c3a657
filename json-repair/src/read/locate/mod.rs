//! Finds the one answer in a reply, in a single pass over the text.
//!
//! The first value is read as the wanted type straight away, so a clean reply is scanned once.
//! Anything else in brackets is surveyed and is then prose, other JSON, the same answer again, or a
//! reason to refuse.

mod candidate;
mod context;
pub(super) mod prose;
mod survey;
pub(super) mod wrapper;

use crate::read::root_forms::RootForms;
use std::ops::Range;

use self::prose::{Reasoning, is_space};
use super::align::{AlignError, Aligner, ValueDe};
use super::fix::FixKind;
use super::scan::{Events, FlawKind, Mark, TextFlaw};
use crate::check::IssueKind;
use crate::shape::{Kind, Node, Shape};

/// Builds the caller's value from the cursor and keeps it.
pub(super) type Build<'b> = dyn FnMut(ValueDe<'_, '_>) -> Result<(), AlignError> + 'b;

/// Well-formed JSON that is the answer, or is all there is.
pub(super) struct Answer {
    /// Inside any wrapper.
    pub value: usize,
    pub span: Range<usize>,
    pub is_built: bool,
    first_repair: Option<(usize, FixKind)>,
    meaning: Option<u64>,
}

pub(super) enum Refusal {
    TextFlaw(TextFlaw),
    NoJson,
    Echo,
    /// There is only JSON that shares no key with the type.
    Unrelated(Answer),
    NotStrict(usize, FixKind),
}

impl From<TextFlaw> for Refusal {
    fn from(flaw: TextFlaw) -> Self {
        Self::TextFlaw(flaw)
    }
}

fn syntax(at: usize, message: &'static str, kind: IssueKind) -> TextFlaw {
    TextFlaw {
        at,
        kind: FlawKind::Syntax(message, kind),
    }
}

const AFTER_CLOSE: &str =
    "expected the value to end at its closing bracket, but more of it follows";

struct Search<'s, 'a> {
    aligner: &'s mut Aligner<'a>,
    build: &'s mut Build<'s>,
    text: &'a str,
    root: &'a Node,
    forms: &'a RootForms,
    origin: Mark,
    events: Events,
    answer: Option<Answer>,
    /// Why there is no answer if none comes.
    fallback: Refusal,
    /// Stands unless a reasoning block turns out to end after it.
    conflict: Option<TextFlaw>,
    /// Brackets that the prose opened and did not close: how many, and the last.
    open_brackets: (usize, u8),
    /// Reading before surveying has not failed yet.
    hopeful: bool,
}

/// Whether a value that reads as the type is sure to be about it, and to be in no wrapper.
#[inline]
pub(super) fn can_read_unsurveyed(shape: &Shape) -> bool {
    !shape.wrapped && !RootForms::of(shape).ignores_keys
}

pub(super) fn answer<'s>(
    aligner: &'s mut Aligner<'_>,
    hopeful: bool,
    build: &'s mut Build<'s>,
) -> Result<Answer, Refusal> {
    let shape = aligner.shape;
    let mut search = Search {
        text: aligner.scan.text,
        root: &shape[shape.root],
        forms: RootForms::of(shape),
        origin: aligner.scan.mark(),
        events: Events::default(),
        answer: None,
        fallback: Refusal::NoJson,
        conflict: None,
        open_brackets: (0, 0),
        hopeful,
        aligner,
        build,
    };
    let mut pos = 0;
    while pos < search.text.len() {
        pos = match search.step(pos) {
            Ok(next) => next,
            Err(flaw) => search.past_reasoning(flaw)?,
        };
    }
    match (search.conflict, search.answer) {
        (Some(flaw), _) => Err(flaw.into()),
        (
            _,
            Some(Answer {
                first_repair: Some((at, kind)),
                ..
            }),
        ) if !search.aligner.converts() => Err(Refusal::NotStrict(at, kind)),
        (_, answer) => answer.ok_or(search.fallback),
    }
}

impl Search<'_, '_> {
    /// Passes the prose from `from`, deals with what follows it, and gives where to go on.
    #[inline]
    fn step(&mut self, from: usize) -> Result<usize, TextFlaw> {
        let at = self.next_start(from);
        if at > from {
            self.prose(from..at)?;
        }
        let rest = &self.text[at..];
        match *rest.as_bytes() {
            [] => Ok(at),
            [b'<', ..] | [b'[', b'T' | b'/', ..] if self.is_reasoning(rest) => self.reasoning(at),
            [b'<', ..] => self.prose(at..at + 1).map(|()| at + 1),
            [b'{' | b'[', ..] => self.bracket(at, from),
            _ => self.lone_scalar(at),
        }
    }

    #[inline]
    fn next_start(&self, from: usize) -> usize {
        let bytes = self.text.as_bytes();
        if matches!(bytes[from], b'{' | b'[') {
            return from;
        }
        let bracket =
            || memchr::memchr3(b'{', b'[', b'<', &bytes[from..]).map(|offset| from + offset);
        let any_value = || {
            (from..bytes.len()).find(|&at| match bytes[at] {
                b'{' | b'[' | b'<' => true,
                b'"'
                | b'\''
                | 0xe2
                | b'-'
                | b'0'..=b'9'
                | b't'
                | b'f'
                | b'n'
                | b'T'
                | b'F'
                | b'N' => {
                    let before = &self.text[..at];
                    let is_choice =
                        matches!(self.root.kind, Kind::Choice { .. } | Kind::External { .. });
                    !before.ends_with(|c: char| !is_space(c) && c != '>' && c != '`')
                        && (prose::starts_line(before)
                            || (is_choice && bytes[at] == b'"' && prose::announces(before)))
                }
                _ => false,
            })
        };
        if self.forms.scalar {
            any_value()
        } else {
            bracket()
        }
        .unwrap_or(bytes.len())
    }

    fn prose(&mut self, span: Range<usize>) -> Result<(), TextFlaw> {
        let passed = &self.text[span.clone()];
        if let Some(fixes) = &mut self.aligner.scan.fixes {
            let is_new = fixes
                .last()
                .is_none_or(|(_, kind)| *kind != FixKind::SurroundingText)
                || self
                    .answer
                    .as_ref()
                    .is_some_and(|answer| answer.span.end == span.start);
            let word = passed.find(|c| !is_space(c)).filter(|_| is_new);
            fixes.extend(word.map(|offset| (span.start + offset, FixKind::SurroundingText)));
        }
        if self.open_brackets.0 == 0 && self.answer.is_none() {
            return Ok(());
        }
        for closer in memchr::memchr2_iter(b'}', b']', passed.as_bytes()) {
            if self.open_brackets.0 > 0 {
                self.open_brackets.0 -= 1;
            } else if self.answer.is_some() && context::closes_json(&passed[..closer]) {
                return Err(syntax(
                    span.start + closer,
                    AFTER_CLOSE,
                    IssueKind::Punctuation,
                ));
            }
        }
        Ok(())
    }

    fn is_reasoning(&self, text: &str) -> bool {
        prose::reasoning_marker(text, &self.forms.names).is_some()
    }

    fn reasoning(&mut self, at: usize) -> Result<usize, TextFlaw> {
        match prose::reasoning_marker(&self.text[at..], &self.forms.names) {
            Some(Reasoning::Opens { len, closer }) => {
                let inside = prose::find_closer(&self.text[at + len..], &closer);
                self.aligner.scan.note(at, FixKind::Reasoning);
                inside.map(|inside| at + len + inside).ok_or(TextFlaw {
                    at: self.text.len(),
                    kind: FlawKind::Cut,
                })
            }
            Some(Reasoning::Closes { len }) => {
                // Everything so far was a draft.
                self.aligner.scan.rewind(self.origin);
                self.aligner.scan.note(0, FixKind::Reasoning);
                (
                    self.answer,
                    self.conflict,
                    self.fallback,
                    self.open_brackets.0,
                ) = (None, None, Refusal::NoJson, 0);
                Ok(at + len)
            }
            None => Ok(at + 1),
        }
    }

    /// A fault is forgiven if it lies in a reasoning block whose opening tag was in the prompt.
    #[cold]
    fn past_reasoning(&mut self, flaw: TextFlaw) -> Result<usize, TextFlaw> {
        let FlawKind::Syntax(..) = flaw.kind else {
            return Err(flaw);
        };
        let mut tags = memchr::memchr2_iter(b'<', b'[', &self.text.as_bytes()[flaw.at..])
            .map(|offset| flaw.at + offset);
        match tags.find_map(|at| {
            Some((
                at,
                prose::reasoning_marker(&self.text[at..], &self.forms.names)?,
            ))
        }) {
            Some((at, Reasoning::Closes { .. })) => self.reasoning(at),
            _ => Err(flaw),
        }
    }

    fn move_to(&mut self, at: usize) -> Mark {
        let scan = &mut self.aligner.scan;
        (scan.pos, scan.flaw, scan.first_repair) = (at, None, None);
        scan.mark()
    }

    /// A string, number or literal is an answer only on a line of its own.
    fn lone_scalar(&mut self, at: usize) -> Result<usize, TextFlaw> {
        let mark = self.move_to(at);
        let is_string = self.aligner.scan.at_string();
        let is_whole = self.aligner.scan.skip_value().is_ok();
        let (end, flaw) = (self.aligner.scan.pos, self.aligner.scan.flaw);
        self.aligner.scan.rewind(mark);
        match flaw {
            None if is_whole && prose::ends_line(&self.text[end..]) => self.candidate(at),
            Some(flaw)
                if is_string
                    && (flaw.kind == FlawKind::Cut || self.text[..at].trim_end().is_empty()) =>
            {
                Err(flaw)
            }
            _ => {
                let next = if is_string {
                    flaw.map_or(end, |flaw| flaw.at)
                } else {
                    at
                };
                let next = if self.text[at..next].contains(['{', '[']) {
                    at
                } else {
                    next
                };
                let next = next.max(at + self.text[at..].chars().next().map_or(1, char::len_utf8));
                self.prose(at..next).map(|()| next)
            }
        }
    }

    #[inline]
    fn bracket(&mut self, at: usize, from: usize) -> Result<usize, TextFlaw> {
        let (before, rest) = self.text.split_at(at);
        if at > from && before.ends_with('"') && self.is_encoded(at - 1)? {
            return self.candidate(at - 1);
        }
        if matches!(rest.as_bytes(), [b'{', b'"', ..] | [_, b'\n' | b'{', ..]) {
            return self.candidate(at);
        }
        if let Some(len) =
            prose::prose_like_len(rest).filter(|&len| !self.stands_as_answer(at..at + len))
        {
            self.prose(at..at + 1)?;
            return Ok(at + len);
        }
        let is_subscript = rest.starts_with("[\"")
            && before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ')')
            && !prose::starts_line(before);
        let is_reference =
            matches!(rest.as_bytes(), [_, b'#', next, ..] if next.is_ascii_alphanumeric());
        if is_subscript || is_reference {
            self.open_in_prose(at, at + 1, 1)
        } else {
            self.candidate(at)
        }
    }

    /// Whether the quote at `at` opens a string that holds JSON.
    fn is_encoded(&mut self, at: usize) -> Result<bool, TextFlaw> {
        let inside = &self.text.as_bytes()[at + 1..];
        let quote = memchr::memchr(b'"', inside);
        if self.text[..at].ends_with('\\')
            || !inside[..quote.map_or(inside.len(), |quote| quote + 1)].ends_with(b"\\\"")
        {
            return Ok(false);
        }
        let mark = self.move_to(at);
        let read = self.aligner.scan.string();
        self.aligner.scan.rewind(mark);
        self.aligner.scan.flaw.take().map_or(Ok(read.is_ok()), Err)
    }

    /// Whether a bracket that prose could have is set apart as the answer.
    fn stands_as_answer(&self, span: Range<usize>) -> bool {
        let (before, bracket, after) = (
            &self.text[..span.start],
            &self.text[span.clone()],
            &self.text[span.end..],
        );
        if prose::starts_line(before) && prose::ends_line(after) {
            return true;
        }
        let is_several = bracket.contains(',') && self.forms.scalar_items;
        let is_announced =
            prose::announces(before) && prose::ends_line(after.strip_prefix('.').unwrap_or(after));
        // After a list of numbers, another may be its correction.
        let may_correct = is_several
            && self
                .answer
                .as_ref()
                .is_some_and(|answer| prose::prose_like_len(&self.text[answer.value..]).is_some());
        (is_announced && (is_several || bracket.len() == 2)) || may_correct
    }

    fn open_in_prose(
        &mut self,
        at: usize,
        resume: usize,
        brackets: usize,
    ) -> Result<usize, TextFlaw> {
        self.prose(at..at + 1)?;
        self.open_brackets = (self.open_brackets.0 + brackets, self.text.as_bytes()[at]);
        Ok(resume)
    }
}
