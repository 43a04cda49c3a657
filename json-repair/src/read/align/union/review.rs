//! Sees that serde builds the variant that was checked, and in bounded time. Where it would not,
//! the value is handed over in a form that only that variant takes, or else it is refused.

use serde::Deserialize;

use super::Pick;
use super::buffer::Buffered;
use super::plan::{UnionPlan, VariantPlan};
use super::rehearsal::{Effort, Rehearsal};
use crate::check::IssueKind;
use crate::read::align::number::{is_rounded, untyped_number};
use crate::read::align::scalar::Scalar;
use crate::read::align::{AlignError, Aligner, Pass, Purpose, ValueDe};
use crate::read::scan::Number;
use crate::shape::{Kind, Node};

/// The steps that serde may take over the recursive untagged enums of any reply.
const FREE_STEPS: u64 = 1 << 20;

/// The further steps that it may take for each byte, so that only depth is refused, and never size.
const STEPS_PER_BYTE: u64 = 64;

/// What serde's backtracking costs in this walk.
#[derive(Default)]
pub(super) struct Workload {
    pub steps: u64,
    /// The steps for the values before this position have been counted.
    counted_until: usize,
}

/// A value as serde would get it, and where its text ends.
struct Handed {
    value: Buffered,
    end: usize,
}

impl<'a> Aligner<'a> {
    /// Reviews the value at the cursor, which has the shape of the variant at `first_fit`.
    #[inline(never)]
    pub(super) fn review(
        &mut self,
        node: &'a Node,
        plan: &UnionPlan,
        first_fit: usize,
    ) -> Result<Pick<'a>, AlignError> {
        if plan.holds_encoded && self.is_both_text_and_json(plan) {
            return Err(self.refuse_type(node, TEXT_OR_JSON));
        }
        let index = self.best_fit(plan, first_fit);
        let meant = &plan.variants[index];
        let variant = &self.shape[meant.node];
        if !self.builds_type {
            return Ok(Pick::Plain(variant));
        }
        let has_refusals = self.keep_watch(meant);
        let is_in_doubt = index != first_fit || meant.is_contested || meant.is_too_wide;
        let is_outermost = self.scan.pos >= self.unions().workload.counted_until;
        let must_count = is_outermost && (plan.backtracks || has_refusals);
        if !(is_in_doubt || must_count || has_refusals) {
            return Ok(Pick::Plain(variant));
        }
        // A value that does not fit never reaches serde, and the walk goes on to say why.
        let Some(handed) = self.handed(variant) else {
            return Ok(Pick::Plain(variant));
        };
        if has_refusals && meant.can_fall_back {
            self.judge_fallback(node, plan, index, &handed.value);
        }

        let mut rehearsal = Rehearsal::new(self.shape);
        let ids = plan.variants.iter().map(|variant| variant.node);
        let taker = rehearsal.first_taker(ids, &handed.value);
        if must_count && !self.can_afford(rehearsal.effort, handed.end) {
            return Err(self.refuse_type(node, TOO_DEEP));
        }
        match taker {
            Some(earlier) if earlier < index => {
                let pick = self.disguise(plan, index, handed.value);
                pick.ok_or_else(|| self.refuse_shadowed(node, plan, earlier, index))
            }
            _ if taker != Some(index) && meant.is_too_wide => Err(self.refuse_type(node, TOO_WIDE)),
            _ => Ok(Pick::Plain(variant)),
        }
    }

    /// When building, starts the watch for refusals. When gathering, says whether it saw any.
    fn keep_watch(&mut self, meant: &VariantPlan) -> bool {
        if self.pass.gathers() {
            return self.unions().watch.refusals() > 0;
        }
        if meant.can_fall_back || meant.passes_formats {
            let at = self.scan.pos;
            self.unions().watch.start(at);
        }
        self.needs_second_look |= meant.can_fall_back;
        false
    }

    /// The first variant that the value fits without a flaw, if the first that it fits has one.
    fn best_fit(&mut self, plan: &UnionPlan, first_fit: usize) -> usize {
        let first = &plan.variants[first_fit];
        let judged = self.pass.with_purpose(Purpose::Judge);
        let judged_as_written = Pass::EXACT_TRIAL.with_purpose(Purpose::Judge);
        if !first.has_rival || self.is_flawless(&self.shape[first.node], judged) {
            return first_fit;
        }
        let sort = self.sort_at_cursor();
        for (index, later) in plan.variants.iter().enumerate().skip(first_fit + 1) {
            let node = &self.shape[later.node];
            // Untyped JSON takes anything, which is no reason to let a broken rule pass.
            let is_rival = later.written_as.overlap(sort) && !matches!(node.kind, Kind::Any);
            if is_rival && self.is_flawless(node, judged_as_written) {
                return index;
            }
        }
        first_fit
    }

    /// Whether the value at the cursor fits `node`, keeps its rules and loses nothing.
    pub(super) fn is_flawless(&mut self, node: &'a Node, pass: Pass) -> bool {
        self.aside(self.scan.pos, pass, |this| {
            this.walk(node).is_ok() && !this.needs_second_look
        })
    }

    /// Whether one variant reads a string as the JSON inside it, and another reads it as text.
    fn is_both_text_and_json(&mut self, plan: &UnionPlan) -> bool {
        let sort = self.sort_at_cursor();
        let mut counts = Vec::new();
        for variant in &plan.variants {
            if variant.written_as.overlap(sort) {
                counts.extend(self.strings_decoded_by(&self.shape[variant.node]));
            }
        }
        counts.windows(2).any(|pair| pair[0] != pair[1])
    }

    /// How many strings `node` reads as JSON in the value at the cursor. `None` if it does not fit.
    fn strings_decoded_by(&mut self, node: &'a Node) -> Option<u32> {
        self.aside(self.scan.pos, Pass::EXACT_TRIAL, |this| {
            this.walk(node).ok()?;
            Some(this.decoded_strings)
        })
    }

    fn handed(&mut self, variant: &'a Node) -> Option<Handed> {
        let pass = self.pass.with_purpose(Purpose::Try);
        self.aside(self.scan.pos, pass, |this| {
            let value = Buffered::deserialize(ValueDe::new(this, variant)).ok()?;
            let end = this.scan.pos;
            Some(Handed { value, end })
        })
    }

    /// Counts the `effort` for the value that ends at `end`, if the reply has room for it.
    fn can_afford(&mut self, effort: Effort, end: usize) -> bool {
        let most = FREE_STEPS + STEPS_PER_BYTE * self.scan.text.len() as u64;
        let workload = &mut self.unions().workload;
        let total = workload.steps.saturating_add(effort.steps);
        if total > most {
            return false;
        }
        workload.steps = total;
        workload.counted_until = end;
        self.unions().watch.foresee(effort.refusals);
        true
    }

    /// Another form for `value`, if there is one that no variant before `index` takes.
    fn disguise(&self, plan: &UnionPlan, index: usize, value: Buffered) -> Option<Pick<'a>> {
        let shape = self.shape;
        let variant = &shape[plan.variants[index].node];
        let (pick, form) = match (&variant.kind, value) {
            (Kind::Text(None), Buffered::Text(text)) => {
                (Pick::Disguised(variant), Buffered::Bytes(text))
            }
            (Kind::Decimal { .. }, Buffered::Text(digits)) => {
                let number = match exact_number(&digits)? {
                    Scalar::Unsigned(number) => Buffered::Unsigned(number),
                    Scalar::Signed(number) => Buffered::Signed(number),
                    _ => Buffered::Float(digits.parse().ok()?),
                };
                (Pick::Disguised(variant), number)
            }
            (Kind::Any | Kind::Option(..), value) => {
                (Pick::InSome(variant), Buffered::Some(Box::new(value)))
            }
            _ => return None,
        };
        let ids = plan.variants.iter().map(|variant| variant.node);
        let taker = Rehearsal::new(shape).first_taker(ids, &form);
        (taker == Some(index)).then_some(pick)
    }

    /// Reads a scalar for a [`Pick::Disguised`].
    #[cold]
    pub(in crate::read::align) fn disguised(
        &mut self,
        node: &'a Node,
    ) -> Result<Scalar<'a>, AlignError> {
        match (self.scalar_or_null(node)?, &node.kind) {
            (Scalar::Text(digits), Kind::Decimal { .. }) => {
                exact_number(self.scan.get(digits)).ok_or(AlignError::SILENT)
            }
            (Scalar::Text(text), _) => Ok(Scalar::Bytes(text)),
            (Scalar::Name(name), _) => Ok(Scalar::Bytes(self.keep_text(name))),
            (other, _) => Ok(other),
        }
    }

    #[cold]
    fn refuse_shadowed(
        &mut self,
        node: &Node,
        plan: &UnionPlan,
        earlier: usize,
        meant: usize,
    ) -> AlignError {
        let is_object =
            |index: usize| matches!(self.shape[plan.variants[index].node].kind, Kind::Object(_));
        let advice = if is_object(earlier) && is_object(meant) {
            "declare the larger variant first, add `#[serde(deny_unknown_fields)]`, \
             or give the enum a tag"
        } else {
            "swap the two variants, or give the enum a tag"
        };
        let problem = format!(
            "this value is variant {}, but serde would build it as variant {}, \
             which does not hold it; {advice}",
            meant + 1,
            earlier + 1
        );
        self.refuse_type(node, &problem)
    }

    /// Logs a `problem` that only a change to the enum `node` can solve.
    #[cold]
    fn refuse_type(&mut self, node: &Node, problem: &str) -> AlignError {
        self.misfit(IssueKind::Uncheckable, || match &node.name {
            Some(name) => format!("in the untagged enum `{name}`, {problem}"),
            None => format!("in an untagged enum, {problem}"),
        })
    }
}

const TEXT_OR_JSON: &str = "this string could be text or the JSON inside it, since this model is \
    asked for free-form and recursive values as strings; give the enum a tag";

const TOO_DEEP: &str = "serde tries the variants again at every level, and this value nests too \
    deeply for that to end in reasonable time; give the enum a tag";

const TOO_WIDE: &str = "serde cannot read a 128-bit integer; use a 64-bit one, or leave the enum \
    with serde's default tagging";

/// The 64-bit integer or the float that is exactly `digits`, if there is one.
fn exact_number(digits: &str) -> Option<Scalar<'static>> {
    let number = untyped_number(Number::whole_of(digits)?, digits)?;
    (!is_rounded(number, digits)).then_some(number)
}
