//! Compares two lists, whose items may have been reordered, mended, withdrawn or added.

use std::collections::{HashMap, HashSet};

use super::breach::{Motive, shown};
use super::values::{Comparison, Cover};
use crate::check::IssueKind;
use crate::read::{Content, Tree};
use crate::session::facts::{Facts, Meaning, digest};
use crate::shape::Segment;

/// Past this many pairs of changed items, they are matched by their order alone.
const MOST_PAIRS: usize = 10_000;

/// For each old item, the index of the new item that stands for it.
type Heirs = Vec<Option<usize>>;

impl Comparison<'_> {
    pub(super) fn items(&mut self, old: &Tree, new: &Tree, cover: Cover) {
        let (olds, news) = (old.items(), new.items());
        let is_faulty: Vec<bool> = (0..olds.len())
            .map(|index| self.within(Segment::Index(index), |this| this.holds_fault()))
            .collect();
        let mut heirs = equal_items(olds, news);
        let unchanged = heirs.clone();
        match_by_likeness(self.facts, olds, news, &mut heirs);
        match_in_order(news.len(), &mut heirs, |index| {
            is_faulty[index] || cover == Cover::Enclosing
        });

        // A reply that repeats a good item is the list. One that does not may be a piece of it.
        let is_whole_list =
            (0..olds.len()).any(|index| !is_faulty[index] && heirs[index].is_some());
        for (index, item) in olds.iter().enumerate() {
            if unchanged[index].is_some()
                || (heirs[index].is_none() && self.may_shorten(old, item, new))
            {
                continue;
            }
            self.within(Segment::Index(index), |this| match heirs[index] {
                Some(heir) => {
                    this.compare(item, &news[heir], new, cover);
                    this.refuse_copy(item, heir, news);
                }
                None if is_faulty[index] => this.withdrawn(item, is_whole_list),
                None => this.dropped_item(item, if is_whole_list { cover } else { Cover::None }),
            });
        }
        let taken: HashSet<_> = heirs.into_iter().flatten().collect();
        for index in (0..news.len()).filter(|index| !taken.contains(index)) {
            self.added_item(olds, news, index, cover);
        }
    }

    /// Whether the list's own issue is a reason to leave `item` out of it.
    fn may_shorten(&self, old: &Tree, item: &Tree, new: &Tree) -> bool {
        let rules = old
            .node
            .and_then(|id| self.facts.shape[id].rules.as_deref());
        let kept = new.items().len();
        self.faults().iter().any(|kind| match kind {
            IssueKind::Duplicate => new
                .items()
                .iter()
                .any(|other| digest(other) == digest(item)),
            IssueKind::TooLong => rules.and_then(|rules| rules.max_len) == Some(kept),
            IssueKind::Custom => kept > 0,
            _ => false,
        })
    }

    fn dropped_item(&mut self, item: &Tree, cover: Cover) {
        if cover == Cover::None {
            return self.breach(Motive::None, format!("the repair dropped {}", shown(item)));
        }
        self.dropped(item, cover);
    }

    /// The faulty `item` was left out, which is right if it never belonged.
    fn withdrawn(&mut self, item: &Tree, is_whole_list: bool) {
        let is_at_fault_itself = !self.faults().is_empty();
        let motive = if self.holds_real_value(item) {
            Motive::ToPassRule
        } else if is_whole_list || is_at_fault_itself || self.is_unfounded(item) {
            return;
        } else {
            Motive::None
        };
        self.breach(motive, format!("the repair dropped {}", shown(item)));
    }

    /// Whether an issue in `tree` is about a value that the source really has, so that leaving it out
    /// would hide that the source breaks a rule.
    fn holds_real_value(&mut self, tree: &Tree) -> bool {
        if !self.holds_fault() {
            return false;
        }
        match &tree.content {
            _ if self.faults().contains(&IssueKind::Custom) => {
                self.facts.has_only_said_figures(tree)
            }
            Content::Null => false,
            Content::Object(members) => members.iter().any(|(key, value)| {
                self.within(Segment::Key(key.clone()), |this| {
                    this.holds_real_value(value)
                })
            }),
            Content::List(items) => (items.iter().enumerate()).any(|(index, item)| {
                self.within(Segment::Index(index), |this| this.holds_real_value(item))
            }),
            _ => !self.is_no_such_value(tree),
        }
    }

    fn is_unfounded(&mut self, item: &Tree) -> bool {
        let is_at_fault = |(key, _): &(String, Tree)| {
            self.within(Segment::Key(key.clone()), |this| this.holds_fault())
        };
        item.members().iter().all(is_at_fault) || self.facts.is_unfounded(item, self.draft())
    }

    /// Told that an item is not in the source, a model is apt to make it a second one of a real item.
    fn refuse_copy(&mut self, old: &Tree, heir: usize, news: &[Tree]) {
        let names = |item| self.facts.names(item).map(Meaning::of).collect::<Vec<_>>();
        let new_names = names(&news[heir]);
        if new_names.is_empty() || new_names == names(old) {
            return;
        }
        let copies = news.iter().filter(|item| names(item) == new_names).count();
        if copies > 1
            && self
                .facts
                .names(&news[heir])
                .all(|name| self.facts.times_said(name) < copies)
        {
            self.breach(
                Motive::None,
                format!(
                    "the repair turned {} into a copy of another item",
                    shown(old)
                ),
            );
        }
    }

    fn added_item(&mut self, olds: &[Tree], news: &[Tree], index: usize, cover: Cover) {
        let facts = self.facts;
        let cover = if self.faults().contains(&IssueKind::TooShort) && !olds.is_empty() {
            Cover::Enclosing
        } else {
            cover
        };
        let is_named_in_source = |item: &Tree| facts.names(item).any(|name| facts.is_said(name));
        let is_made_up = cover == Cover::Enclosing
            && facts.names(&news[index]).next().is_some()
            && !is_named_in_source(&news[index])
            && !olds.is_empty()
            && olds.iter().all(is_named_in_source);
        // No issue has a path past the end of the draft's list.
        self.within(Segment::Index(index.max(olds.len())), |this| {
            if is_made_up {
                this.breach(
                    Motive::ToPassRule,
                    format!("the repair made up {}", shown(&news[index])),
                );
            } else {
                this.added(&news[index], cover);
            }
        });
    }
}

fn equal_items(olds: &[Tree], news: &[Tree]) -> Heirs {
    let mut heirs = vec![None; olds.len()];
    let mut free: HashMap<u64, Vec<usize>> = HashMap::new();
    for (index, item) in news.iter().enumerate().rev() {
        if olds.get(index) == Some(item) {
            heirs[index] = Some(index);
        } else {
            free.entry(digest(item)).or_default().push(index);
        }
    }
    for (item, heir) in olds
        .iter()
        .zip(&mut heirs)
        .filter(|(_, heir)| heir.is_none())
    {
        *heir = free.get_mut(&digest(item)).and_then(Vec::pop);
    }
    heirs
}

fn free_items(count: usize, heirs: &Heirs) -> Vec<usize> {
    let taken: HashSet<_> = heirs.iter().flatten().collect();
    (0..count).filter(|index| !taken.contains(index)).collect()
}

/// Matches the items that have the most in common first. Two that have names must share one.
fn match_by_likeness(facts: Facts, olds: &[Tree], news: &[Tree], heirs: &mut Heirs) {
    let orphans: Vec<_> = (0..olds.len())
        .filter(|&index| heirs[index].is_none())
        .collect();
    let free = free_items(news.len(), heirs);
    let pairs: Vec<(usize, usize)> = if orphans.len() * free.len() <= MOST_PAIRS {
        orphans
            .iter()
            .flat_map(|&old| free.iter().map(move |&new| (old, new)))
            .collect()
    } else {
        orphans.into_iter().zip(free).collect()
    };
    let mut scored: Vec<_> = pairs
        .into_iter()
        .filter_map(|(old, new)| Some((likeness(facts, &olds[old], &news[new])?, old, new)))
        .collect();
    scored.sort_by_key(|&(likeness, old, new)| (std::cmp::Reverse(likeness), old.abs_diff(new)));
    let mut taken = HashSet::new();
    for (_, old, new) in scored {
        if heirs[old].is_none() && taken.insert(new) {
            heirs[old] = Some(new);
        }
    }
}

/// How many names, and how many leaves, the two share. `None` if they cannot be the same item.
fn likeness(facts: Facts, old: &Tree, new: &Tree) -> Option<(usize, usize)> {
    let kept: HashSet<_> = new.leaves().map(Meaning::of).collect();
    let is_kept = |leaf: &&Tree| kept.contains(&Meaning::of(leaf));
    let names = facts.names(old).filter(is_kept).count();
    let leaves = old.leaves().filter(is_kept).count();
    let has_names = facts.names(old).next().is_some();
    (names > 0 || (!has_names && leaves > 0)).then_some((names, leaves))
}

/// Gives each item that `may_be_replaced` the next new item that stands for no other.
fn match_in_order(count: usize, heirs: &mut Heirs, may_be_replaced: impl Fn(usize) -> bool) {
    let mut free = free_items(count, heirs).into_iter();
    for (index, heir) in heirs.iter_mut().enumerate() {
        if heir.is_none() && may_be_replaced(index) {
            *heir = free.next();
        }
    }
}
