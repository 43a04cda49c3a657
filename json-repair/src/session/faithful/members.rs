//! Compares two objects, whose keys may have been corrected.

use std::collections::{BTreeSet, HashMap};

use super::breach::Motive;
use super::comparison::{Comparison, Cover};
use super::values::{MOST_NEIGHBOURS, longest_list, meanings};
use crate::check::IssueKind;
use crate::read::{Content, Tree};
use crate::session::facts::{Meaning, digest};
use crate::shape::Kind;
use crate::shape::name::resembles;
use crate::source::units;

type Member = (String, Tree);

/// The members of the new object that stand for no old one yet.
struct Unmatched<'t> {
    object: &'t Tree,
    free: BTreeSet<usize>,
    by_key: HashMap<&'t str, usize>,
    by_value: Option<HashMap<u64, Vec<usize>>>,
}

impl<'t> Unmatched<'t> {
    fn new(object: &'t Tree) -> Self {
        let keys = object.members().iter().map(|(key, _)| key.as_str());
        let by_key: HashMap<_, _> = keys.zip(0..).collect();
        Self {
            object,
            free: by_key.values().copied().collect(),
            by_key,
            by_value: None,
        }
    }

    fn take(&mut self, index: usize) -> Option<&'t Member> {
        let was_free = self.free.remove(&index);
        was_free.then(|| &self.object.members()[index])
    }

    fn take_key(&mut self, key: &str) -> Option<&'t Member> {
        self.take(*self.by_key.get(key)?)
    }

    fn take_value(&mut self, value: &Tree) -> Option<&'t Member> {
        let by_value = self.by_value.get_or_insert_with(|| {
            let mut by_value: HashMap<_, Vec<_>> = HashMap::new();
            for &index in self.free.iter().rev() {
                let (_, value) = &self.object.members()[index];
                by_value.entry(digest(value)).or_default().push(index);
            }
            by_value
        });
        let index = by_value.get_mut(&digest(value))?.pop()?;
        self.take(index)
    }

    /// Takes the member that has a key like `key`, or something of `value`.
    fn take_similar(&mut self, key: &str, value: &Tree) -> Option<&'t Member> {
        let is_similar = |index: &usize| {
            let (name, other) = &self.object.members()[*index];
            resembles(key, name) || share_a_leaf(value, other)
        };
        let mut candidates = self.free.iter().copied().take(MOST_NEIGHBOURS);
        let index = candidates.find(is_similar)?;
        self.take(index)
    }
}

impl Comparison<'_> {
    pub(super) fn members(&mut self, old: &Tree, new: &Tree, cover: Cover) {
        // A rule across fields is a reason to change some of them, but not to start over.
        let drop_cover = if cover == Cover::Enclosing && share_a_leaf(old, new) {
            Cover::Enclosing
        } else {
            Cover::None
        };
        let has_bad_choice = self.has_bad_choice(old);
        let mut unmatched = Unmatched::new(new);
        let mut left_over = Vec::new();
        for (key, value) in old.members() {
            let Some((_, counterpart)) = unmatched.take_key(key) else {
                left_over.push((key, value));
                continue;
            };
            let cover = match counterpart.content {
                Content::Null => drop_cover,
                // A number has to change along with its unit.
                Content::Number(_) if has_bad_choice => Cover::Enclosing,
                _ => cover,
            };
            self.at_key(key, |this| this.compare(value, counterpart, new, cover));
        }
        for (key, value) in left_over {
            self.at_key(key, |this| {
                // The second of two equal keys has been compared along with the first.
                let is_repeated = this.has_fault(&[IssueKind::Duplicate]);
                if is_repeated && unmatched.by_key.contains_key(key.as_str()) {
                    return;
                }
                if old.node.is_none() || this.has_fault(&[IssueKind::UnknownKey]) {
                    this.misnamed(key, value, &mut unmatched);
                } else if !this.is_renamed_entry(key, value, &mut unmatched) {
                    this.dropped(value, drop_cover);
                }
            });
        }
        for index in unmatched.free {
            let (key, value) = &new.members()[index];
            self.at_key(key, |this| this.added(value, cover));
        }
    }

    fn has_bad_choice(&mut self, object: &Tree) -> bool {
        let mut keys = object.members().iter().map(|(key, _)| key);
        keys.any(|key| self.at_key(key, |this| this.has_fault(&[IssueKind::Choice])))
    }

    /// Whether the faulty `value` of a map is now under another key, because its `key` was the fault.
    fn is_renamed_entry(&self, key: &str, value: &Tree, unmatched: &mut Unmatched) -> bool {
        if !self.is_at_fault() {
            return false;
        }
        let renamed = unmatched.take_value(value);
        renamed.is_some_and(|(name, _)| !units::is_known(key) || units::are_same(key, name))
    }

    /// `value` stood under a key that the type lacks. It may go, unless it belongs under another.
    fn misnamed(&mut self, key: &str, value: &Tree, unmatched: &mut Unmatched) {
        let new = unmatched.object;
        if let Some(item) = self.item_left_behind(value) {
            self.report_dropped(Motive::None, item);
        } else if let Some((name, heir)) = unmatched.take_similar(key, value) {
            // The fault was the key's, so it is no reason to change the value.
            self.at_key(name, |this| this.compare(value, heir, new, Cover::None));
        } else if !value.members().is_empty() && share_a_leaf(value, new) {
            // The key was a wrapper around the whole object.
            self.members(value, new, Cover::None);
            unmatched.free.clear();
        } else if self.is_misspelt_field(key, new) && value.leaves().next().is_some() {
            self.report_dropped(Motive::None, value);
        }
    }

    /// An item of a list in `misplaced` that the new value lacks, although it has others of them.
    fn item_left_behind<'t>(&self, misplaced: &'t Tree) -> Option<&'t Tree> {
        let items = longest_list(misplaced)?.items();
        let is_kept = |item: &Tree| {
            let mark = self.facts.names(item).next().or(item.leaves().next());
            mark.is_none_or(|mark| self.tally.in_new(mark) > 0)
        };
        let lost = items.iter().find(|item| !is_kept(item))?;
        items.iter().any(is_kept).then_some(lost)
    }

    /// Whether `key` looks like a field that the object `new` has left empty.
    fn is_misspelt_field(&self, key: &str, new: &Tree) -> bool {
        let Some(Kind::Object(object)) = self.facts.kind(new) else {
            return false;
        };
        let mut names = object.fields.iter().map(|field| field.name.wire());
        names.any(|name| resembles(key, name) && new.member(name).is_none_or(Tree::is_null))
    }
}

/// Whether the two have a leaf in common, wherever it stands.
fn share_a_leaf(one: &Tree, other: &Tree) -> bool {
    let known = meanings(one);
    let mut leaves = other.leaves();
    leaves.any(|leaf| known.contains(&Meaning::of(leaf)))
}
