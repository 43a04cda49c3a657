//! What the search for the answer knows so far, and how it ends.

use std::ops::Range;

use super::context;
use super::rewrite::Rewrite;
use super::rivals::Mentions;
use super::tags::UnknownTags;
use crate::check::IssueKind;
use crate::read::align::{AlignError, Aligner, ValueDe};
use crate::read::fix::FixKind;
use crate::read::root_forms::RootForms;
use crate::read::scan::{Events, FlawKind, Mark, TextFlaw, is_space};
use crate::shape::Node;

pub(super) const AFTER_CLOSE: FlawKind = FlawKind::Syntax(
    "expected the value to end at its closing bracket, but more of it follows",
    IssueKind::Punctuation,
);

pub(super) const TWO_ANSWERS: FlawKind = FlawKind::Syntax(
    "expected one answer, got a second that differs",
    IssueKind::Ambiguous,
);

/// Builds the caller's value from the cursor and keeps it.
pub(in crate::read) type Build<'b> = dyn FnMut(ValueDe<'_, '_>) -> Result<(), AlignError> + 'b;

/// Well-formed JSON that is the answer, or is all there is.
pub(in crate::read) struct Answer {
    /// Where the value starts, inside any wrapper.
    pub value: usize,
    pub span: Range<usize>,
    /// The caller's value was built from it.
    pub is_built: bool,
    pub(super) first_repair: Option<(usize, FixKind)>,
    /// A fingerprint of the value, once a rival has called for one.
    pub(super) meaning: Option<u64>,
}

impl Answer {
    /// A value that is in no wrapper and was not built.
    pub(super) fn new(span: Range<usize>, first_repair: Option<(usize, FixKind)>) -> Self {
        Self {
            value: span.start,
            span,
            is_built: false,
            first_repair,
            meaning: None,
        }
    }
}

/// Why the reply, as it stands, has no answer.
pub(in crate::read) enum Refusal {
    TextFlaw(TextFlaw),
    NoJson,
    /// There is only the schema or the sketch.
    Echo,
    /// There is only JSON that has nothing in common with the type.
    Unrelated(Answer),
    NotStrict(usize, FixKind),
    NeedsRewrite(Box<Rewrite>),
}

/// What is done first with a value that may be the answer.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::read) enum FirstStep {
    /// Read it as the type, so that a good reply is scanned only once.
    Build,
    /// Look at its keys, because it may read as the type and still not be the answer, or because
    /// building has failed once and would likely fail again.
    Survey,
}

impl FirstStep {
    #[inline(always)]
    pub fn for_reply(aligner: &Aligner) -> Self {
        let forms = aligner.root_forms();
        // A schema has a title and a description, and its other keys would pass as extra ones.
        let may_be_schema = forms.allows_extra_keys && mentions_properties(aligner.scan.text);
        if aligner.shape.wrapped || forms.ignores_keys || may_be_schema {
            Self::Survey
        } else {
            Self::Build
        }
    }
}

#[cold]
fn mentions_properties(reply: &str) -> bool {
    reply.contains("properties")
}

/// What has been found since the start of the reply, or since the end of its reasoning.
#[derive(Default)]
pub(super) struct Findings<'a> {
    pub answer: Option<Answer>,
    /// Why there is no answer, if none comes.
    pub fallback: Option<Refusal>,
    /// A reason to refuse, which stands unless it turns out to be in reasoning.
    pub conflict: Option<TextFlaw>,
    /// A sign that the answer is a draft, which stands unless the same answer comes again.
    pub retraction: Option<TextFlaw>,
    pub rewrite: Option<Box<Rewrite>>,
    pub mentions: Mentions,
    pub tags: UnknownTags<'a>,
    /// How many brackets the prose has opened and not closed, and the last of them.
    pub open_brackets: usize,
    pub last_open_bracket: u8,
}

pub(super) struct Search<'s, 'a> {
    pub aligner: &'s mut Aligner<'a>,
    pub build: &'s mut Build<'s>,
    pub text: &'a str,
    pub root: &'a Node,
    pub forms: &'a RootForms,
    pub first_step: FirstStep,
    pub found: Findings<'a>,
    /// The scanner as it was at the start.
    pub origin: Mark,
    pub events: Events,
    /// Where the last reasoning block before the answer ends.
    pub reasoning_end: Option<usize>,
    /// Where the last reasoning block after the answer ends. Its content counts as any other text.
    pub afterthought_end: usize,
    /// A scan that came to nothing got this far. No such scan starts before it again, which keeps
    /// the search linear.
    pub scanned_in_vain_to: usize,
}

impl<'s, 'a> Search<'s, 'a> {
    #[inline]
    pub fn new(
        aligner: &'s mut Aligner<'a>,
        first_step: FirstStep,
        build: &'s mut Build<'s>,
    ) -> Self {
        let shape = aligner.shape;
        Self {
            text: aligner.scan.text,
            root: &shape[shape.root],
            forms: aligner.root_forms(),
            first_step,
            found: Findings::default(),
            origin: aligner.scan.mark(),
            events: Events::default(),
            reasoning_end: None,
            afterthought_end: 0,
            scanned_in_vain_to: 0,
            aligner,
            build,
        }
    }

    /// The text up to `at`, from the end of any reasoning.
    #[inline]
    pub fn before(&self, at: usize) -> &'a str {
        &self.text[self.reasoning_end.unwrap_or(0)..at]
    }

    /// Puts the scanner at the start of a new value.
    #[inline]
    pub fn move_to(&mut self, at: usize) -> Mark {
        let scan = &mut self.aligner.scan;
        scan.pos = at;
        scan.flaw = None;
        scan.first_repair = None;
        scan.mark()
    }

    pub fn note_conflict(&mut self, flaw: TextFlaw) {
        self.found.conflict.get_or_insert(flaw);
    }

    /// Asks for the reply to be read again with `rewrite`. Only one piece of a reply is rewritten.
    pub fn propose(&mut self, rewrite: Rewrite) {
        if self.found.rewrite.is_some() {
            self.note_conflict(rewrite.flaw);
        } else {
            self.found.rewrite = Some(Box::new(rewrite));
        }
    }

    /// Passes text that is no value. It fails at a bracket that closes more of the answer.
    #[inline]
    pub fn pass_prose(&mut self, span: Range<usize>) -> Result<(), TextFlaw> {
        self.note_surrounding_text(span.clone());
        if self.found.open_brackets == 0 && self.found.answer.is_none() {
            return Ok(());
        }
        let prose = &self.text[span.clone()];
        for closer in memchr::memchr2_iter(b'}', b']', prose.as_bytes()) {
            let at = span.start + closer;
            if self.found.open_brackets > 0 {
                self.found.open_brackets -= 1;
            } else if self.found.answer.is_some() && context::closes_json(&self.text[..at]) {
                return Err(AFTER_CLOSE.at(at));
            }
        }
        Ok(())
    }

    /// Lists one fix for each run of text around the values.
    #[inline]
    pub fn note_surrounding_text(&mut self, span: Range<usize>) {
        let Some(fixes) = &mut self.aligner.scan.fixes else {
            return;
        };
        let answer_end = self
            .found
            .answer
            .as_ref()
            .map_or(0, |answer| answer.span.end);
        if let Some(&(at, FixKind::SurroundingText)) = fixes.last()
            && at >= answer_end
        {
            return;
        }
        if let Some(word) = self.text[span.clone()].find(|c| !is_space(c)) {
            fixes.push((span.start + word, FixKind::SurroundingText));
        }
    }
}
