//! What a value in the text turns out to be: the answer, the same again, other JSON, or a reason to refuse.

use super::prose::{self, is_space};
use super::survey::{self, Survey};
use super::{AFTER_CLOSE, Answer, Refusal, Search, context, syntax, wrapper};
use crate::check::IssueKind;
use crate::read::align::ValueDe;
use crate::read::fix::FixKind;
use crate::read::scan::{FlawKind, Mark, TextFlaw};

const TWO_ANSWERS: &str = "expected one answer, got a second that differs";

impl Search<'_, '_> {
    fn try_build(&mut self, at: usize) -> bool {
        self.aligner.scan.pos = at;
        self.aligner.start_over();
        (self.build)(ValueDe::new(self.aligner, self.root)).is_ok()
    }

    #[inline]
    pub(super) fn candidate(&mut self, at: usize) -> Result<usize, TextFlaw> {
        let mark = self.move_to(at);
        if self.hopeful && self.answer.is_none() {
            if self.try_build(at) {
                let (end, first_repair) = (self.aligner.scan.pos, self.aligner.scan.first_repair);
                return self.accept(Answer {
                    value: at,
                    span: at..end,
                    is_built: true,
                    first_repair,
                    meaning: None,
                });
            }
            self.hopeful = false;
            self.aligner.scan.rewind(mark);
            self.aligner.scan.flaw = None;
        }
        self.surveyed_candidate(mark)
    }

    #[inline(never)]
    fn surveyed_candidate(&mut self, mark: Mark) -> Result<usize, TextFlaw> {
        let (at, shape, converts) = (mark.pos, self.aligner.shape, self.aligner.converts());
        let mut survey = Survey::of(&mut self.aligner.scan, &mut self.events, self.forms);
        let (end, first_repair) = (self.aligner.scan.pos, self.aligner.scan.first_repair);
        self.aligner.scan.rewind(mark);
        if let Some(flaw) = survey.flaw {
            return self.broken(at, &survey, flaw);
        }
        let value = wrapper::unwrapped(&mut self.aligner.scan, shape, converts).unwrap_or(at);
        if value != at {
            self.aligner.scan.pos = value;
            survey = Survey::of(&mut self.aligner.scan, &mut self.events, self.forms);
            self.aligner.scan.rewind(mark);
        }
        let mut found = Answer {
            value,
            span: at..end,
            is_built: false,
            first_repair,
            meaning: None,
        };
        let is_related = (shape.wrapped && value != at) || self.is_related(value, &survey);
        let is_echo = survey.is_echo(shape, self.text);
        // A type that ignores unknown keys would take any object, and read nothing from it.
        let would_be_empty = self.forms.ignores_keys && survey.keys > 0 && survey.outer_shared == 0;
        let may_fit = (is_related || !survey.is_json()) && !would_be_empty;
        if may_fit && self.answer.is_none() {
            if value != at && !shape.wrapped {
                self.aligner.scan.note(at, FixKind::Wrapper);
            }
            let depth_left = self.aligner.scan.depth_left;
            found.is_built = self.try_build(value);
            (self.aligner.scan.depth_left, self.aligner.scan.flaw) = (depth_left, None);
        }
        let is_rival = is_related
            && (!is_echo || (self.answer.is_some() && self.aligner.fits_shape(value, self.root)));
        if found.is_built || is_rival {
            return self.accept(found);
        }
        self.aligner.scan.rewind(mark);
        self.aligner.scan.note(at, FixKind::OtherJson);
        if matches!(self.fallback, Refusal::NoJson | Refusal::Echo) {
            self.fallback = if is_echo {
                Refusal::Echo
            } else {
                Refusal::Unrelated(found)
            };
        }
        Ok(end)
    }

    fn is_related(&self, at: usize, survey: &Survey) -> bool {
        let forms = self.forms;
        match self.text.as_bytes()[at] {
            _ if survey.keys > 0 => forms.any_key || survey.shares_keys(forms),
            b'{' => forms.any_key || forms.fewest_keys == Some(0),
            b'[' => {
                forms.scalar_items
                    || (forms.list && self.text[at + 1..].trim_start().starts_with(']'))
            }
            _ => true,
        }
    }

    /// Something that opens with a bracket and is not JSON.
    #[cold]
    fn broken(&mut self, at: usize, survey: &Survey, flaw: TextFlaw) -> Result<usize, TextFlaw> {
        let FlawKind::Syntax(..) = flaw.kind else {
            return Err(flaw);
        };
        let (before, rest) = self.text.split_at(at);
        let passed = &self.text[at..flaw.at];
        let is_number_list = self.forms.scalar_items
            && passed.starts_with('[')
            && (passed.contains(',') || !self.text[flaw.at..].starts_with(char::is_alphabetic))
            && (prose::starts_line(before) || prose::announces(before));
        if !survey.is_json()
            && !is_number_list
            && !passed.contains(['"', ':'])
            && !self.text[flaw.at..].starts_with("\\\"")
        {
            return self.open_in_prose(at, flaw.at, self.events.depth());
        }
        let Some(len) = prose::rough_len(rest) else {
            let is_cut = !self.text[flaw.at..].contains(['}', ']']);
            return Err(if is_cut {
                TextFlaw {
                    at: self.text.len(),
                    kind: FlawKind::Cut,
                }
            } else {
                flaw
            });
        };
        let is_related = self.forms.any_key
            || survey.shares_keys(self.forms)
            || (self.forms.scalar_items && rest.starts_with('['))
            || survey::mentions_key(self.forms, &rest[..len]);
        let is_echo = survey.is_echo(self.aligner.shape, self.text);
        if (is_related && !is_echo) || at + len <= flaw.at {
            return Err(flaw);
        }
        self.aligner.scan.note(at, FixKind::OtherJson);
        if matches!(self.fallback, Refusal::NoJson) {
            self.fallback = if is_echo { Refusal::Echo } else { flaw.into() };
        }
        Ok(at + len)
    }

    #[inline]
    fn accept(&mut self, mut found: Answer) -> Result<usize, TextFlaw> {
        if found.span != (0..self.text.len()) {
            if context::is_alternative(&self.text[..found.span.start], &self.text[found.span.end..])
            {
                return self.alternative(found);
            }
            self.check_surroundings(&mut found)?;
        }
        let end = found.span.end;
        match self.answer.take() {
            None => self.answer = Some(found),
            Some(first) => self.compare(first, &found),
        }
        Ok(end)
    }

    /// One that is not in the sketch has data in it, so it is one of several answers.
    #[cold]
    fn alternative(&mut self, found: Answer) -> Result<usize, TextFlaw> {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        if !squeezed(self.aligner.shape.sketch())
            .contains(&squeezed(&self.text[found.span.clone()]))
        {
            return Err(syntax(found.span.start, TWO_ANSWERS, IssueKind::Ambiguous));
        }
        self.aligner.scan.note(found.span.start, FixKind::OtherJson);
        self.fallback = Refusal::Echo;
        Ok(found.span.end)
    }

    /// Takes surplus closers into the span, and refuses a value that is a piece of something else.
    fn check_surroundings(&mut self, found: &mut Answer) -> Result<(), TextFlaw> {
        let before = &self.text[..found.span.start];
        let open = (self.open_brackets.0 > 0).then_some(self.open_brackets.1);
        if context::is_inner_part(before, open, self.forms) {
            return Err(syntax(
                found.span.start,
                "expected one whole JSON value, got a part of a broken one",
                IssueKind::Ambiguous,
            ));
        }
        loop {
            let after = self.text[found.span.end..].trim_start_matches(is_space);
            let at = self.text.len() - after.len();
            match after.bytes().next() {
                Some(b'}' | b']' | b',') if open.is_some() => {
                    return Err(syntax(at, AFTER_CLOSE, IssueKind::Ambiguous));
                }
                Some(b'}' | b']') => {
                    self.aligner.scan.note(at, FixKind::SurplusBracket);
                    found
                        .first_repair
                        .get_or_insert((at, FixKind::SurplusBracket));
                    found.span.end = at + 1;
                }
                Some(b'"') if at == found.span.end => {
                    // After `"}`, this quote may be the real end of the last string.
                    let last = self.text[..at].trim_end_matches(['}', ']']);
                    let is_stray = before.ends_with('"')
                        || (!last.ends_with('"') && prose::ends_line(&after[1..]));
                    return if is_stray {
                        Ok(())
                    } else {
                        Err(syntax(at, AFTER_CLOSE, IssueKind::Punctuation))
                    };
                }
                None | Some(b'`' | b'<') => return Ok(()),
                _ if context::continues(
                    after,
                    self.text.as_bytes()[found.value] == b'[',
                    self.forms,
                ) =>
                {
                    return Err(syntax(at, AFTER_CLOSE, IssueKind::Punctuation));
                }
                _ => return Ok(()),
            }
        }
    }

    #[cold]
    fn compare(&mut self, mut first: Answer, second: &Answer) {
        let is_same = self.conflict.is_some()
            || self.text[first.span.clone()] == self.text[second.span.clone()]
            || {
                let meaning = *first
                    .meaning
                    .get_or_insert_with(|| self.aligner.fingerprint_or_raw(first.value, self.root));
                meaning == self.aligner.fingerprint_or_raw(second.value, self.root)
                    && (!first.is_built || self.aligner.fits_shape(second.value, self.root))
            };
        if !is_same {
            self.conflict = Some(syntax(second.span.start, TWO_ANSWERS, IssueKind::Ambiguous));
        }
        self.aligner
            .scan
            .note(second.span.start, FixKind::RepeatedAnswer);
        self.answer = Some(first);
    }
}
