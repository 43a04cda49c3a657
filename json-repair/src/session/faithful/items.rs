//! Compares two lists, whose items may have been reordered, mended, withdrawn or added.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::breach::{Motive, shown};
use super::comparison::{Comparison, Cover};
use super::pairing::{Pairing, digest_of_names};
use crate::check::IssueKind;
use crate::read::Tree;
use crate::session::facts::{Facts, digest};
use crate::shape::Segment;

/// How much of the old list a reply is meant to stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// It repeats a good item, so it is the list.
    Whole,
    /// It may be only the items that were at fault.
    MayBePiece,
}

/// The new list, indexed when a question about an old item first needs it.
struct NewList<'t> {
    items: &'t [Tree],
    digests: OnceCell<HashSet<u64>>,
    /// How many items have each set of names.
    namesakes: OnceCell<HashMap<u64, usize>>,
}

impl<'t> NewList<'t> {
    fn new(items: &'t [Tree]) -> Self {
        Self {
            items,
            digests: OnceCell::new(),
            namesakes: OnceCell::new(),
        }
    }

    fn contains(&self, item: &Tree) -> bool {
        let all = || self.items.iter().map(digest).collect();
        self.digests.get_or_init(all).contains(&digest(item))
    }

    /// How many items have the `names` that one of them has.
    fn count_named(&self, facts: Facts, names: u64) -> usize {
        let namesakes = self.namesakes.get_or_init(|| {
            let mut namesakes = HashMap::new();
            for names in self
                .items
                .iter()
                .filter_map(|item| digest_of_names(facts, item))
            {
                *namesakes.entry(names).or_default() += 1;
            }
            namesakes
        });
        namesakes[&names]
    }
}

impl Comparison<'_> {
    pub(super) fn items(&mut self, old: &Tree, new: &Tree, cover: Cover) {
        let olds = old.items();
        let is_faulty: Vec<bool> = (0..olds.len())
            .map(|index| self.within(Segment::Index(index), |this| this.holds_fault()))
            .collect();
        let mut pairing = Pairing::new(self.facts, olds, new.items());
        pairing.pair_in_order(|index| is_faulty[index] || cover == Cover::Enclosing);
        if new.items().len() >= olds.len() {
            pairing.pair_in_order(|index| self.is_written_value(&olds[index]));
        }
        let is_good_and_kept = |index: usize| !is_faulty[index] && pairing.heir(index).is_some();
        let extent = if (0..olds.len()).any(is_good_and_kept) {
            Extent::Whole
        } else {
            Extent::MayBePiece
        };
        let new_list = NewList::new(new.items());

        for (index, item) in olds.iter().enumerate() {
            if self.has_seen_enough() {
                return;
            }
            let place = Segment::Index(index);
            if let Some(heir) = pairing.heir(index) {
                self.within(place, |this| {
                    this.compare(item, heir, new, cover);
                    this.refuse_copy(item, heir, &new_list);
                });
            } else if !self.may_shorten(old, item, &new_list) {
                self.within(place, |this| this.left_out(item, extent, cover));
            }
        }
        self.added_items(olds, new.items(), pairing.free(), cover);
    }

    /// Whether `item` is one value that the model chose or wrote itself, such as a tag.
    fn is_written_value(&self, item: &Tree) -> bool {
        !item.is_container() && !self.facts.may_have_said_any(item)
    }

    /// Whether the issue of the `list` itself is a reason to leave `item` out of it.
    fn may_shorten(&self, list: &Tree, item: &Tree, new: &NewList) -> bool {
        let rules = list
            .node
            .and_then(|id| self.facts.shape[id].rules.as_deref());
        let is_repeat = || new.contains(item);
        self.faults().iter().any(|kind| match kind {
            IssueKind::Duplicate => is_repeat(),
            IssueKind::TooLong if self.is_written_value(item) => !new.items.is_empty(),
            IssueKind::TooLong => rules.and_then(|rules| rules.max_len) == Some(new.items.len()),
            IssueKind::Custom if self.is_a_fact(item) => is_repeat(),
            IssueKind::Custom => !new.items.is_empty(),
            _ => false,
        })
    }

    /// Whether `tree` has to stay although the user's own check refuses it. A rule of the type may
    /// show that a name does not belong, but a name that cannot be looked up is still in the source.
    fn is_a_fact(&self, tree: &Tree) -> bool {
        self.facts.has_only_said_figures(tree)
            || (self.is_rejected && self.facts.may_have_said_any(tree))
    }

    fn left_out(&mut self, item: &Tree, extent: Extent, cover: Cover) {
        if self.holds_real_value(item) {
            self.report_dropped(Motive::ToPassRule, item);
        } else if self.holds_fault() {
            if !self.may_withdraw(item, extent) {
                self.report_dropped(Motive::None, item);
            }
        } else if extent == Extent::Whole && cover == Cover::Enclosing {
            self.dropped(item, cover);
        } else {
            self.report_dropped(Motive::None, item);
        }
    }

    /// Whether an issue in `tree` is about a value that the source really has, so that leaving it out
    /// would hide that the source breaks a rule.
    fn holds_real_value(&mut self, tree: &Tree) -> bool {
        if !self.holds_fault() || tree.is_null() {
            return false;
        }
        if self.has_fault(&[IssueKind::Custom]) {
            return self.is_a_fact(tree);
        }
        if !tree.is_container() {
            return !self.is_no_such_value(tree);
        }
        let mut steps = tree.steps();
        steps.any(|(segment, child)| self.within(segment, |this| this.holds_real_value(child)))
    }

    /// Whether the faulty `item` may never have belonged in the list.
    fn may_withdraw(&mut self, item: &Tree, extent: Extent) -> bool {
        if self.is_at_fault() {
            return true;
        }
        let mut sound_members = Vec::new();
        for (segment, child) in item.steps() {
            if !self.within(segment, |this| this.holds_fault()) {
                sound_members.push(child);
            }
        }
        if self.is_named_by_source(item, &sound_members) {
            return false;
        }
        extent == Extent::Whole
            || sound_members.is_empty()
            || self.facts.is_unfounded(item, self.draft)
    }

    /// Whether the source has every text of `item`, and the new value is short of a sound one.
    fn is_named_by_source(&self, item: &Tree, sound_members: &[&Tree]) -> bool {
        let facts = self.facts;
        let mut sound_names = sound_members.iter().flat_map(|member| facts.names(member));
        let is_lost = |name| self.tally.in_new(name) < self.tally.in_source(name);
        facts.names(item).all(|name| facts.is_said(name)) && sound_names.any(is_lost)
    }

    /// Told that an item is not in the source, a model is apt to make it a second one of a real item.
    fn refuse_copy(&mut self, old: &Tree, heir: &Tree, new: &NewList) {
        if old == heir {
            return;
        }
        let Some(names) = digest_of_names(self.facts, heir) else {
            return;
        };
        if digest_of_names(self.facts, old) == Some(names) {
            return;
        }
        let copies = new.count_named(self.facts, names);
        let is_said_for_each = |name| self.tally.in_source(name) >= copies;
        if copies > 1 && !self.facts.names(heir).any(is_said_for_each) {
            let old = shown(old);
            let message = format!("the repair turned {old} into a copy of another item");
            self.breach(Motive::None, message);
        }
    }

    /// The items of `news` at the indices `added` stand for no old ones.
    fn added_items(&mut self, olds: &[Tree], news: &[Tree], added: Vec<usize>, mut cover: Cover) {
        let facts = self.facts;
        if self.has_fault(&[IssueKind::TooShort]) && !olds.is_empty() {
            cover = Cover::Enclosing;
        }
        let is_named = |item: &Tree| facts.names(item).any(|name| facts.is_said(name));
        let must_be_named =
            cover == Cover::Enclosing && !olds.is_empty() && olds.iter().all(is_named);
        for index in added {
            let item = &news[index];
            let has_names = facts.names(item).next().is_some();
            // No issue has a path past the end of the draft's list.
            self.within(Segment::Index(index.max(olds.len())), |this| {
                if must_be_named && has_names && !is_named(item) {
                    this.report_made_up(Motive::ToPassRule, item);
                } else {
                    this.added(item, cover);
                }
            });
        }
    }
}
