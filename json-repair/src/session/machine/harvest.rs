//! What the loop has found in one chunk of a long document.

use std::collections::HashMap;
use std::ops::Range;

use super::Machine;
use crate::read::Tree;
use crate::session::chunks::Harvest;
use crate::session::context::ReadAs;
use crate::session::salvage;

impl Machine {
    /// The accepted answer, for a text that is these bytes of a document.
    pub fn harvest(&self, chunk: Range<usize>) -> Option<Harvest> {
        Some(self.harvest_of(&self.accepted_answer()?.tree, chunk))
    }

    /// The last draft with the issues of each claim, if nothing else is wrong with it.
    pub fn salvage(&self, chunk: Range<usize>, read: &mut ReadAs) -> Option<Harvest> {
        let context = self.context();
        let sorted = salvage::sort(context, salvage::Sorting::Portions, read);
        let draft = context.draft_tree().filter(|_| sorted.rest_is_valid)?;
        let mut harvest = self.harvest_of(draft, chunk);
        let mut issues: HashMap<_, _> = sorted.bad.into_iter().collect();
        for claim in &mut harvest.claims {
            claim.issues = issues.remove(&claim.path).unwrap_or_default();
        }
        Some(harvest)
    }

    fn harvest_of(&self, written: &Tree, chunk: Range<usize>) -> Harvest {
        let settled = self.settled(written.clone());
        let fields = self.fields_of(settled.clone());
        Harvest::new(self.context().facts(), written, &settled, fields, chunk)
    }
}
