//! Which item of a new list stands for which item of the old one.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::values::meanings;
use crate::read::Tree;
use crate::session::facts::{Facts, Meaning, digest};
use crate::shape::hash;

/// Past this many pairs of changed items, not every pair is weighed.
const MOST_PAIRS: usize = 10_000;

pub(super) struct Pairing<'a> {
    facts: Facts<'a>,
    olds: &'a [Tree],
    news: &'a [Tree],
    /// For each old item, the index of the new item that stands for it.
    heirs: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// Pairs equal items, and then those that are alike.
    pub fn new(facts: Facts<'a>, olds: &'a [Tree], news: &'a [Tree]) -> Self {
        let mut pairing = Self {
            facts,
            olds,
            news,
            heirs: vec![None; olds.len()],
            is_taken: vec![false; news.len()],
        };
        for (index, (old, new)) in olds.iter().zip(news).enumerate() {
            if old == new {
                pairing.pair(index, index);
            }
        }
        pairing.pair_by(|item| Some(digest(item)));
        if pairing.has_too_many_pairs() {
            pairing.pair_by(|item| digest_of_names(facts, item));
        }
        pairing.pair_by_likeness();
        pairing
    }

    pub fn heir(&self, old: usize) -> Option<&'a Tree> {
        Some(&self.news[self.heirs[old]?])
    }

    /// The new items that stand for no old one.
    pub fn free(&self) -> Vec<usize> {
        let all = 0..self.news.len();
        all.filter(|&new| !self.is_taken[new]).collect()
    }

    /// Gives each item that `may_be_replaced` the next new item that stands for no other.
    pub fn pair_in_order(&mut self, may_be_replaced: impl Fn(usize) -> bool) {
        let mut orphans = self.orphans();
        orphans.retain(|&old| may_be_replaced(old));
        for (old, new) in orphans.into_iter().zip(self.free()) {
            self.pair(old, new);
        }
    }

    fn orphans(&self) -> Vec<usize> {
        let all = 0..self.olds.len();
        all.filter(|&old| self.heirs[old].is_none()).collect()
    }

    fn has_too_many_pairs(&self) -> bool {
        self.orphans().len().saturating_mul(self.free().len()) > MOST_PAIRS
    }

    fn pair(&mut self, old: usize, new: usize) {
        if self.heirs[old].is_none() && !self.is_taken[new] {
            self.heirs[old] = Some(new);
            self.is_taken[new] = true;
        }
    }

    /// Pairs the items that have the same `key`, in order.
    fn pair_by(&mut self, key: impl Fn(&Tree) -> Option<u64>) {
        let mut waiting: HashMap<u64, Vec<usize>> = HashMap::new();
        for new in self.free().into_iter().rev() {
            if let Some(key) = key(&self.news[new]) {
                waiting.entry(key).or_default().push(new);
            }
        }
        for old in self.orphans() {
            let same = key(&self.olds[old]).and_then(|key| waiting.get_mut(&key));
            if let Some(new) = same.and_then(Vec::pop) {
                self.pair(old, new);
            }
        }
    }

    /// Pairs the items that have the most in common first.
    fn pair_by_likeness(&mut self) {
        let mut scored = Vec::new();
        for (old, new) in self.candidates() {
            if let Some(likeness) = likeness(self.facts, &self.olds[old], &self.news[new]) {
                scored.push((Reverse(likeness), old.abs_diff(new), old, new));
            }
        }
        scored.sort_unstable();
        for (_, _, old, new) in scored {
            self.pair(old, new);
        }
    }

    fn candidates(&self) -> Vec<(usize, usize)> {
        let free = self.free();
        if self.has_too_many_pairs() {
            return self.orphans().into_iter().zip(free).collect();
        }
        let mut pairs = Vec::new();
        for old in self.orphans() {
            pairs.extend(free.iter().map(|&new| (old, new)));
        }
        pairs
    }
}

/// A hash of the texts in `item`, if it has any.
pub(super) fn digest_of_names(facts: Facts, item: &Tree) -> Option<u64> {
    let mut names: Vec<_> = facts.names(item).map(digest).collect();
    names.sort_unstable();
    (!names.is_empty()).then(|| hash(names))
}

/// How many names, and how many leaves, the two share. `None` if they cannot be the same item: one
/// that has names must keep one.
fn likeness(facts: Facts, old: &Tree, new: &Tree) -> Option<(usize, usize)> {
    let kept = meanings(new);
    let is_kept = |leaf: &&Tree| kept.contains(&Meaning::of(leaf));
    let names = facts.names(old).filter(is_kept).count();
    let leaves = old.leaves().filter(is_kept).count();
    let has_names = facts.names(old).next().is_some();
    let is_same_item = if has_names { names > 0 } else { leaves > 0 };
    is_same_item.then_some((names, leaves))
}
