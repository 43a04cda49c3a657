//! Finds which variant of an untagged enum a value is, and sees that serde builds that one.
//!
//! serde picks the variant itself: it buffers what it is handed and takes the first variant that
//! does not fail, by looser rules than ours. So `trial` finds the variant that the reply means, and
//! `review` rehearses serde's choice. `fallback` covers what the user's own code adds to it. Most
//! enums cannot go wrong, which their `plan` tells.

mod buffer;
mod fallback;
mod leniency;
mod plan;
mod rehearsal;
mod review;
mod trial;

pub(super) use plan::UnionPlan;

use self::fallback::Watch;
use self::review::Workload;
use self::trial::Verdicts;
use super::{AlignError, Aligner};
use crate::shape::{Kind, Node, NodeId};

/// A variant, and the form in which serde has to be handed it.
#[derive(Clone, Copy)]
pub(super) enum Pick<'a> {
    Plain(&'a Node),
    /// Text as bytes, or a decimal as a number.
    Disguised(&'a Node),
    /// Inside a `Some`, which only an option or untyped JSON takes.
    InSome(&'a Node),
}

/// What an aligner remembers about the untagged enums in its text.
#[derive(Default)]
pub(super) struct UnionState {
    verdicts: Verdicts,
    workload: Workload,
    watch: Watch,
}

impl UnionState {
    /// The verdicts still hold in another walk, and the watch is what the gathering pass settles.
    pub fn start_over(&mut self) {
        self.workload = Workload::default();
    }

    /// The state for JSON inside a string, which has its own positions but shares the work.
    pub fn for_other_text(&self) -> Box<Self> {
        let mut other = Box::<Self>::default();
        other.carry_on_from(self, 0);
        other
    }

    /// Takes over from the state for another text, with the cursor at `at` in this one.
    pub fn carry_on_from(&mut self, other: &Self, at: usize) {
        self.watch.carry_on_from(&other.watch, at);
        self.workload.steps = other.workload.steps;
    }
}

impl<'a> Aligner<'a> {
    /// The variant that the value at the cursor is, if `node` is a tagged or untagged enum.
    pub fn variant_at(&mut self, node: &'a Node) -> Option<&'a Node> {
        let byte = self.scan.peek().ok()?;
        match &node.kind {
            Kind::Tagged { .. } if byte == b'{' => self.tagged(node).ok(),
            Kind::Untagged(variants) => {
                let (Pick::Plain(variant) | Pick::Disguised(variant) | Pick::InSome(variant)) =
                    self.choose(node, variants, byte).ok()?;
                Some(variant)
            }
            _ => None,
        }
    }

    /// What [`choose`](Self::choose) would give, where that takes no trial and no review.
    pub(super) fn plain_variant(
        &self,
        node: &Node,
        variants: &[NodeId],
        byte: u8,
    ) -> Option<&'a Node> {
        if variants.len() == 1 {
            return None;
        }
        let plan = self.tables.plan(self.shape, node, variants);
        let variant = &plan.variants[self.obvious_variant(plan, byte)?];
        (!variant.needs_review).then(|| &self.shape[variant.node])
    }

    /// The variant of `node` that the value at the cursor is. The cursor stays where it is.
    pub(super) fn choose(
        &mut self,
        node: &'a Node,
        variants: &'a [NodeId],
        byte: u8,
    ) -> Result<Pick<'a>, AlignError> {
        let shape = self.shape;
        if let [only] = variants {
            self.recheck(node);
            return Ok(Pick::Plain(&shape[*only]));
        }
        let plan = self.tables.plan(shape, node, variants);
        let index = match self.obvious_variant(plan, byte) {
            Some(index) => index,
            None => self.tried_variant(node, plan)?,
        };
        if plan.variants[index].needs_review && self.pass.is_final() {
            return self.review(node, plan, index);
        }
        Ok(Pick::Plain(&shape[variants[index]]))
    }

    fn unions(&mut self) -> &mut UnionState {
        self.unions.get_or_insert_default()
    }
}
