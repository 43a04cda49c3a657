//! Finds the variant that a value means: the first that fits it as written, or else the one
//! reading that conversions give.

use std::collections::HashMap;

use super::plan::{Sorts, UnionPlan};
use crate::check::IssueKind;
use crate::read::align::number::is_in_range;
use crate::read::align::{AlignError, Aligner, Pass};
use crate::read::scan::Number;
use crate::shape::{Kind, Node};

/// A verdict that took fewer trials than this is quicker to reach again than to keep.
const TRIALS_WORTH_KEEPING: usize = 256;

/// Verdicts that took many trials, so that nested unions are not tried over and over.
#[derive(Default)]
pub(super) struct Verdicts {
    known: HashMap<Question, Verdict>,
    /// The questions that are being answered, the innermost last.
    open: Vec<Question>,
    trials: usize,
}

/// Asks which variant of `node` the value at `at` is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    at: usize,
    node: *const Node,
    converts: bool,
}

#[derive(Clone, Copy)]
enum Verdict {
    Variant(usize),
    NoVariant,
    Ambiguous,
}

impl Verdicts {
    /// The verdict, if it needs no trial. Otherwise the question is open until it is `close`d.
    fn recall_or_open(&mut self, question: Question) -> Option<Verdict> {
        if !self.known.is_empty()
            && let Some(verdict) = self.known.get(&question)
        {
            return Some(*verdict);
        }
        // A variant can be its own enum, which takes no text and so would never end.
        let innermost_first = self.open.iter().rev();
        let mut here = innermost_first.take_while(|open| open.at == question.at);
        if here.any(|open| *open == question) {
            return Some(Verdict::NoVariant);
        }
        self.open.push(question);
        None
    }

    /// Closes the innermost question, and keeps its `verdict` if that took many trials.
    fn close(&mut self, verdict: Option<Verdict>, trials_before: usize) {
        if let Some(question) = self.open.pop()
            && let Some(verdict) = verdict
            && self.trials - trials_before >= TRIALS_WORTH_KEEPING
        {
            self.known.insert(question, verdict);
            self.trials = trials_before;
        }
    }
}

impl<'a> Aligner<'a> {
    /// The variant, where that needs no trial: a scalar that plainly fits, or the only container of
    /// its sort.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn obvious_variant(&self, plan: &UnionPlan, byte: u8) -> Option<usize> {
        let lead = plan.lead_for(byte)?;
        let is_obvious = match self.shape[plan.variants[lead].node].kind {
            Kind::Integer { min, max } => self.is_plain_integer(min, max),
            _ => true,
        };
        is_obvious.then_some(lead)
    }

    #[inline(never)]
    fn is_plain_integer(&self, min: i128, max: u128) -> bool {
        let Ok(number) = Number::scan(&self.scan.text.as_bytes()[self.scan.pos..]) else {
            return false;
        };
        let fits = |size: u64| is_in_range(number.negative, size.into(), min, max);
        number.small_integer().is_some_and(fits)
    }

    /// Tries the variants of `node` on the value at the cursor.
    #[inline(never)]
    pub(super) fn tried_variant(
        &mut self,
        node: &'a Node,
        plan: &UnionPlan,
    ) -> Result<usize, AlignError> {
        let question = Question {
            at: self.scan.pos,
            node,
            converts: self.pass.converts,
        };
        let verdicts = &mut self.unions().verdicts;
        let trials_before = verdicts.trials;
        let verdict = match verdicts.recall_or_open(question) {
            Some(verdict) => verdict,
            None => {
                let verdict = self.verdict(plan);
                // In a list of one an object cannot be wrapped again, so the verdict may differ.
                let holds_anywhere = self.wrapping_at != Some(question.at);
                let to_keep = holds_anywhere.then_some(verdict);
                self.unions().verdicts.close(to_keep, trials_before);
                verdict
            }
        };
        self.carry_out(verdict, node)
    }

    fn carry_out(&mut self, verdict: Verdict, node: &Node) -> Result<usize, AlignError> {
        if self.scan.flaw.is_some() {
            return Err(AlignError::SILENT);
        }
        let at = self.scan.pos;
        match verdict {
            Verdict::Variant(index) => Ok(index),
            Verdict::NoVariant => Err(self.expected(node, at)),
            Verdict::Ambiguous => {
                let exact = "a value that fits one variant exactly";
                Err(self.wanted(IssueKind::Ambiguous, exact, at))
            }
        }
    }

    fn verdict(&mut self, plan: &UnionPlan) -> Verdict {
        let sort = self.sort_at_cursor();
        for (index, variant) in plan.variants.iter().enumerate() {
            if variant.written_as.overlap(sort) && self.fits_as_written(&self.shape[variant.node]) {
                return Verdict::Variant(index);
            }
        }
        if !self.pass.converts {
            return Verdict::NoVariant;
        }
        // A variant of the value's own sort comes before one that needs it reshaped.
        match self.converted_verdict(plan, &|written| written.overlap(sort)) {
            Verdict::NoVariant => self.converted_verdict(plan, &|written| !written.overlap(sort)),
            verdict => verdict,
        }
    }

    /// The first of the variants that `is_tried` lets through, if all that fit give the same value.
    #[inline(never)]
    fn converted_verdict(&mut self, plan: &UnionPlan, is_tried: &dyn Fn(Sorts) -> bool) -> Verdict {
        let mut verdict = Verdict::NoVariant;
        let mut first_meaning = None;
        for (index, variant) in plan.variants.iter().enumerate() {
            if !is_tried(variant.written_as) || self.scan.flaw.is_some() {
                continue;
            }
            self.unions().verdicts.trials += 1;
            let meaning = self.fingerprint(self.scan.pos, &self.shape[variant.node]);
            if meaning.is_none() || meaning == first_meaning {
                continue;
            }
            if first_meaning.is_some() {
                return Verdict::Ambiguous;
            }
            first_meaning = meaning;
            verdict = Verdict::Variant(index);
        }
        verdict
    }

    fn fits_as_written(&mut self, node: &'a Node) -> bool {
        self.unions().verdicts.trials += 1;
        self.scan.flaw.is_none()
            && self.aside(self.scan.pos, Pass::EXACT_TRIAL, |this| {
                this.walk(node).is_ok()
            })
    }

    #[inline(never)]
    pub(super) fn sort_at_cursor(&mut self) -> Sorts {
        Sorts::starting_with(self.scan.peek().unwrap_or_default())
    }
}
