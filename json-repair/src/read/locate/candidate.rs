//! What a value in the text turns out to be: an answer, other JSON, prose, or a reason to refuse.

use super::prose;
use super::rewrite::{self, Rewrite};
use super::search::{Answer, FirstStep, Refusal, Search};
use super::survey::{self, Survey};
use super::wrapper::{self, Wrappers};
use crate::check::IssueKind;
use crate::read::align::ValueDe;
use crate::read::fix::FixKind;
use crate::read::scan::{Events, FlawKind, TextFlaw};

const ESCAPED_QUOTES: FlawKind = FlawKind::Syntax(
    "expected JSON with no backslash before the quotes around its keys and text",
    IssueKind::Punctuation,
);

impl Search<'_, '_> {
    /// Deals with the value that starts at `at`, and gives where to go on.
    #[inline]
    pub(super) fn candidate(&mut self, at: usize) -> Result<usize, TextFlaw> {
        let mark = self.move_to(at);
        if self.first_step == FirstStep::Build && self.found.answer.is_none() {
            if self.try_build(at) && self.aligner.scan.skipped_word.is_none() {
                let scan = &self.aligner.scan;
                let mut built = Answer::new(at..scan.pos, scan.first_repair);
                built.is_built = true;
                return self.accept(built);
            }
            self.first_step = FirstStep::Survey;
            self.aligner.scan.rewind(mark);
            self.aligner.scan.flaw = None;
        }
        self.surveyed_candidate(at)
    }

    fn try_build(&mut self, at: usize) -> bool {
        self.aligner.scan.pos = at;
        self.aligner.start_over();
        (self.build)(ValueDe::new(self.aligner, self.root)).is_ok()
    }

    #[inline(never)]
    fn surveyed_candidate(&mut self, at: usize) -> Result<usize, TextFlaw> {
        let mut scan = self.aligner.scan.fork(at);
        let survey = Survey::of(&mut scan, &mut self.events, self.forms);
        let Some(flaw) = survey.flaw else {
            let found = self.unwrapped(Answer::new(at..scan.pos, scan.first_repair));
            return self.well_formed(found, survey);
        };
        if flaw.kind == FlawKind::BARE_TEXT
            && let Some(found) = self.with_bare_choices(at)
        {
            let survey = self.survey(at);
            return self.well_formed(found, survey);
        }
        self.broken(at, &survey, flaw)
    }

    /// Surveys the value at `at`, which is known to be well formed but for bare words.
    fn survey(&self, at: usize) -> Survey {
        let mut scan = self.aligner.scan.fork(at);
        Survey::of(&mut scan, &mut Events::with_bare_words(), self.forms)
    }

    fn unwrapped(&self, mut found: Answer) -> Answer {
        let wrappers = if self.aligner.converts() {
            Wrappers::All
        } else {
            Wrappers::Asked
        };
        found.value = wrapper::unwrapped(
            &self.aligner.scan,
            found.value,
            self.aligner.shape,
            wrappers,
        );
        found
    }

    /// The value at `at`, if it fits the type once its bare words are read as choices.
    fn with_bare_choices(&mut self, at: usize) -> Option<Answer> {
        if at < self.scanned_in_vain_to {
            return None;
        }
        let mut scan = self.aligner.scan.fork(at);
        if scan.skip_value().is_ok() {
            let found = self.unwrapped(Answer::new(at..scan.pos, scan.first_repair));
            let fits = self.aligner.fits_shape(found.value, self.root);
            self.aligner.scan.flaw = None;
            if fits {
                return Some(found);
            }
        }
        self.scanned_in_vain_to = scan.pos;
        None
    }

    /// `survey` is that of the whole span, with any wrapper.
    fn well_formed(&mut self, mut found: Answer, mut survey: Survey) -> Result<usize, TextFlaw> {
        let shape = self.aligner.shape;
        let mark = self.aligner.scan.mark();
        let is_wrapped = found.value != found.span.start;
        if is_wrapped {
            survey = self.survey(found.value);
        }
        let is_related = (shape.wrapped && is_wrapped) || self.is_related(found.value, &survey);
        let is_echo = survey.is_echo(shape, self.text);
        let fits_by_accident = self.fits_by_accident(&survey);
        if self.found.answer.is_none() && (is_related || !survey.is_json()) && !fits_by_accident {
            if is_wrapped && !shape.wrapped {
                self.aligner.scan.note(found.span.start, FixKind::Wrapper);
            }
            found.is_built = self.build_surveyed(found.value)?;
        }
        // What looks like a sketch may be data after all, and then it is a rival like any other.
        let is_data = !is_echo
            || (self.found.answer.is_some()
                && !fits_by_accident
                && self.aligner.fits_shape(found.value, self.root));
        if found.is_built || (is_related && is_data) {
            return self.accept(found);
        }
        self.aligner.scan.rewind(mark);
        let span = found.span.clone();
        self.aligner.scan.note(span.start, FixKind::OtherJson);
        if !is_echo {
            self.mention_all_in(span.clone());
        }
        if matches!(self.found.fallback, None | Some(Refusal::Echo)) {
            self.found.fallback = Some(if is_echo {
                Refusal::Echo
            } else {
                Refusal::Unrelated(found)
            });
        }
        Ok(span.end)
    }

    /// Builds the value at `at`, and says whether that worked.
    fn build_surveyed(&mut self, at: usize) -> Result<bool, TextFlaw> {
        let depth_left = self.aligner.scan.depth_left;
        let is_built = self.try_build(at);
        let scan = &mut self.aligner.scan;
        scan.depth_left = depth_left;
        scan.flaw = None;
        match scan.skipped_word.take() {
            Some(word) => Err(FlawKind::BARE_TEXT.at(word)),
            None => Ok(is_built),
        }
    }

    /// Whether the value would read as the type only because the type lets extra keys pass.
    fn fits_by_accident(&self, survey: &Survey) -> bool {
        let would_be_empty = self.forms.ignores_keys && survey.has_keys && !survey.shares_outer_key;
        would_be_empty || (self.forms.allows_extra_keys && survey.is_schema())
    }

    /// Whether the value at `at` is about the type, even if it does not fit.
    fn is_related(&self, at: usize, survey: &Survey) -> bool {
        let forms = self.forms;
        if survey.has_keys {
            return forms.any_key || survey.shares_keys(forms);
        }
        match self.text.as_bytes()[at] {
            b'{' => forms.any_key || forms.fewest_keys == Some(0),
            b'[' => {
                let is_empty = self.text[at + 1..].trim_start().starts_with(']');
                forms.items.any || (forms.list && is_empty)
            }
            _ => true,
        }
    }

    /// Deals with something that opens with a bracket and is not JSON.
    #[cold]
    fn broken(&mut self, at: usize, survey: &Survey, flaw: TextFlaw) -> Result<usize, TextFlaw> {
        if !flaw.kind.is_syntax() {
            return Err(flaw);
        }
        let rest = &self.text[at..];
        if rewrite::has_escaped_quotes(rest) {
            return self.escaped(at, flaw);
        }
        if self.is_prose(at, survey, flaw) {
            self.open_in_prose(at, survey.open_brackets);
            self.mention_all_in(at..flaw.at);
            return Ok(flaw.at);
        }
        let Some(len) = prose::rough_len(rest) else {
            return Err(self.cut_or(flaw));
        };
        let is_related = self.forms.any_key
            || survey.shares_keys(self.forms)
            || (self.forms.items.any && rest.starts_with('['))
            || survey::mentions_key(self.forms, &rest[..len]);
        let is_echo = survey.is_echo(self.aligner.shape, self.text);
        if (is_related && !is_echo) || at + len <= flaw.at {
            return Err(flaw);
        }
        self.aligner.scan.note(at, FixKind::OtherJson);
        if is_echo {
            self.found.fallback.get_or_insert(Refusal::Echo);
        } else {
            self.mention_all_in(at..at + len);
            self.found.fallback.get_or_insert(Refusal::TextFlaw(flaw));
        }
        Ok(at + len)
    }

    /// Whether the bracket at `at` went wrong too early to have been meant as JSON.
    fn is_prose(&self, at: usize, survey: &Survey, flaw: TextFlaw) -> bool {
        let before = self.before(at);
        let passed = &self.text[at..flaw.at];
        let after = &self.text[flaw.at..];
        if survey.is_json() || passed.contains(['"', ':']) || after.starts_with("\\\"") {
            return false;
        }
        let is_list_of_scalars = self.forms.items.any
            && passed.starts_with('[')
            && (passed.contains(',') || !after.starts_with(char::is_alphabetic))
            && (prose::starts_line(before) || prose::announces(before));
        !is_list_of_scalars
    }

    fn escaped(&mut self, at: usize, flaw: TextFlaw) -> Result<usize, TextFlaw> {
        let flaw = ESCAPED_QUOTES.at(flaw.at);
        let Some((json, len)) = rewrite::unescaped(&self.text[at..]) else {
            return Err(self.cut_or(flaw));
        };
        self.propose(Rewrite {
            span: at..at + len,
            json,
            fix: FixKind::EscapedJson,
            flaw,
        });
        Ok(at + len)
    }

    /// A value that never closes was cut off, whatever else is wrong with it.
    fn cut_or(&self, flaw: TextFlaw) -> TextFlaw {
        if self.text[flaw.at..].contains(['}', ']']) {
            flaw
        } else {
            FlawKind::Cut.at(self.text.len())
        }
    }
}
