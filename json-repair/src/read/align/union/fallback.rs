//! Notices when serde drops to a later variant, because the user's own code refused the right one.
//!
//! A `try_from` or a `deserialize_with` can refuse a value that fits the shape. serde then tries the
//! later variants without a word, and may build one that drops keys or whose rules were not checked.
//! The shape cannot foresee this, but each refusal makes one of our errors, and those are counted.
//! So building starts a watch, and gathering settles it.

use super::buffer::Buffered;
use super::plan::UnionPlan;
use super::rehearsal::Rehearsal;
use crate::check::{IssueKind, Layer};
use crate::read::align::error::refusal_count;
use crate::read::align::{Aligner, Purpose};
use crate::shape::Node;

/// The refusals since a build came to the first enum that can fall back.
#[derive(Default)]
pub(super) struct Watch {
    start: Option<Start>,
    /// How many of them come from a date or the like in a variant that was rightly passed over.
    foreseen: u64,
    /// The name of an enum whose fallback would be wrong for its value.
    endangered: Option<String>,
}

#[derive(Clone, Copy)]
struct Start {
    at: usize,
    refusal_count: u64,
}

impl Watch {
    /// Starts at the enum at `at`, unless this build has started the watch already.
    pub fn start(&mut self, at: usize) {
        if self.start.is_none_or(|start| at <= start.at) {
            let refusal_count = refusal_count();
            self.start = Some(Start { at, refusal_count });
        }
    }

    /// Takes over from `other`, which is for another text: the reply, or JSON inside one of its
    /// strings. A position in that text means nothing here, where the cursor is at `at`.
    pub fn carry_on_from(&mut self, other: &Self, at: usize) {
        if self.start.is_none() {
            self.start = other.start.map(|start| Start { at, ..start });
        }
        self.foreseen = other.foreseen;
        self.endangered.clone_from(&other.endangered);
    }

    pub fn refusals(&self) -> u64 {
        let count_before = self.start.map(|start| start.refusal_count);
        count_before.map_or(0, |before| refusal_count() - before)
    }

    pub fn foresee(&mut self, refusals: u64) {
        self.foreseen = self.foreseen.saturating_add(refusals);
    }
}

impl<'a> Aligner<'a> {
    /// Notes whether it would be wrong for serde to build `value`, which is at the cursor, as a
    /// variant after the one at `index`.
    pub(super) fn judge_fallback(
        &mut self,
        node: &Node,
        plan: &UnionPlan,
        index: usize,
        value: &Buffered,
    ) {
        let later = &plan.variants[index + 1..];
        let ids = later.iter().map(|variant| variant.node);
        let Some(taker) = Rehearsal::new(self.shape).first_taker(ids, value) else {
            return;
        };
        let audit = self.pass.with_purpose(Purpose::Audit);
        if !self.is_flawless(&self.shape[later[taker].node], audit) {
            let name = node.name.as_deref().unwrap_or_default();
            self.unions().watch.endangered = Some(name.to_owned());
        }
    }

    /// Ends the gathering pass with an issue, if serde may have fallen back wrongly and nothing else
    /// says why.
    pub(in crate::read::align) fn settle_watch(&mut self) {
        let (Some(unions), Some(log)) = (&mut self.unions, &mut self.log) else {
            return;
        };
        let watch = std::mem::take(&mut unions.watch);
        if let Some(name) = &watch.endangered
            && watch.refusals() > watch.foreseen
            && log.is_empty()
        {
            // A shape issue would hide serde's own message, where the refusal ended the build.
            log.add(Layer::Semantic, IssueKind::Uncheckable, || {
                format!(
                    "a `try_from` or `deserialize_with` refused a value, and serde may then have \
                     built a later variant of the untagged enum `{name}`, which does not hold it; add \
                     `#[serde(deny_unknown_fields)]`, or give the enum a tag"
                )
            });
        }
    }
}
