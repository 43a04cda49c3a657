//! Other values that fit the type. Unless they mean the same as the answer, there is no answer.
//!
//! A *mention* is a value that is placed so that it cannot be the answer, such as a number in a
//! sentence or a list inside other JSON. It can still be a correction, so it is a rival.

use super::prose::Standing;
use super::search::{Answer, Search, TWO_ANSWERS};
use crate::check::IssueKind;
use crate::read::fix::FixKind;
use crate::read::scan::{FlawKind, Scanner, TextFlaw};

pub(super) const EQUAL_ITEMS: FlawKind = FlawKind::Syntax(
    "expected one list; these equal objects may be several items, or one that is said again",
    IssueKind::Ambiguous,
);

/// Whom a mention rivals.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    AnyAnswer,
    /// Only a scalar, or a list of text that is all numbers. This is for what fits only because the type
    /// takes nearly anything, as the citation `[1]` fits a list of strings.
    PlainAnswers,
}

#[derive(Clone, Copy)]
struct Mention {
    at: usize,
    meaning: u64,
}

/// Two mentions that differ are enough to rule out any answer, so no more are kept.
#[derive(Default)]
struct FirstTwo([Option<Mention>; 2]);

impl FirstTwo {
    fn is_full(&self) -> bool {
        self.0[1].is_some()
    }

    fn add(&mut self, mention: Mention) {
        let first = self.0[0].get_or_insert(mention);
        if first.meaning != mention.meaning {
            self.0[1].get_or_insert(mention);
        }
    }
}

#[derive(Default)]
pub(super) struct Mentions(Option<Box<ByReach>>);

#[derive(Default)]
struct ByReach {
    any_answer: FirstTwo,
    plain_answers: FirstTwo,
}

impl Mentions {
    fn with_reach(&mut self, reach: Reach) -> &mut FirstTwo {
        let by_reach = self.0.get_or_insert_default();
        match reach {
            Reach::AnyAnswer => &mut by_reach.any_answer,
            Reach::PlainAnswers => &mut by_reach.plain_answers,
        }
    }
}

impl Search<'_, '_> {
    /// Notes that the text has `json` at `at`. It is a rival if it fits the type. One that stands
    /// out is a rival even if it does not, since it may take back an answer that does.
    pub(super) fn mention(&mut self, at: usize, json: &str, standing: Standing, reach: Reach) {
        if self.found.mentions.with_reach(reach).is_full() {
            return;
        }
        let scan = Scanner::new(json, self.aligner.scan.depth_left);
        let mut aligner = self.aligner.for_other_text(scan);
        if standing != Standing::InSentence || aligner.fits_shape(0, self.root) {
            let meaning = aligner.fingerprint_or_raw(0, self.root);
            self.found
                .mentions
                .with_reach(reach)
                .add(Mention { at, meaning });
        }
    }

    /// Fails if some mention means something other than `answer`.
    #[inline]
    pub(super) fn check_mentions(&mut self, answer: &mut Answer) -> Result<(), TextFlaw> {
        let Some(mentions) = self.found.mentions.0.take() else {
            return Ok(());
        };
        let json = &self.text[answer.value..answer.span.end];
        let is_all_numbers = !self.forms.is_free && !json.contains(char::is_alphabetic);
        let is_plain = is_all_numbers || !json.starts_with(['{', '[']);
        let mut rivals = mentions.any_answer.0.to_vec();
        if is_plain {
            rivals.extend(mentions.plain_answers.0);
        }
        for rival in rivals.into_iter().flatten() {
            if rival.meaning != self.meaning(answer) {
                return Err(TWO_ANSWERS.at(rival.at.max(answer.span.start)));
            }
        }
        Ok(())
    }

    /// Compares a later value that is placed as an answer with the first.
    #[cold]
    pub(super) fn compare(&mut self, first: &mut Answer, second: &Answer) {
        let at = second.span.start;
        self.aligner.scan.note(at, FixKind::RepeatedAnswer);
        if self.found.conflict.is_some() {
            return;
        }
        if !self.is_same(first, second) {
            self.note_conflict(TWO_ANSWERS.at(at));
        } else if self.is_lone_item(first) && self.is_lone_item(second) {
            self.note_conflict(EQUAL_ITEMS.at(at));
        } else {
            self.found.retraction = None;
        }
    }

    /// Whether the value is an object where only a list is wanted.
    #[inline]
    pub(super) fn is_lone_item(&self, answer: &Answer) -> bool {
        self.forms.list && !self.forms.object && self.text.as_bytes()[answer.value] == b'{'
    }

    fn is_same(&mut self, first: &mut Answer, second: &Answer) -> bool {
        if self.text[first.span.clone()] == self.text[second.span.clone()] {
            return true;
        }
        if self.meaning(first) != self.aligner.fingerprint_or_raw(second.value, self.root) {
            return false;
        }
        // A fingerprint passes over a repeated key, which the shape does not.
        !first.is_built || self.aligner.fits_shape(second.value, self.root)
    }

    fn meaning(&mut self, answer: &mut Answer) -> u64 {
        let value = answer.value;
        *answer
            .meaning
            .get_or_insert_with(|| self.aligner.fingerprint_or_raw(value, self.root))
    }
}
