//! Compares a new value with the draft, place by place.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::breach::{Breach, Motive, shown};
use crate::check::{Issue, IssueKind};
use crate::read::{Content, Tree};
use crate::session::facts::{Facts, Meaning, is_prose, is_respelling, says};
use crate::shape::name::resembles;
use crate::shape::{Kind, Segment};
use crate::source::Source;

/// More breaches than this tell the reader of an error nothing new.
const MOST_BREACHES: usize = 20;

/// Whether the model was given a reason to change something around a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cover {
    None,
    /// An issue is about a value that holds this place, as a rule across fields is.
    Enclosing,
}

pub(in crate::session) struct Comparison<'a> {
    pub(super) facts: Facts<'a>,
    draft: &'a Tree,
    new: &'a Tree,
    /// The kinds of the draft's issues at each path. A path on the way to an issue has none.
    faults: HashMap<&'a [Segment], Vec<IssueKind>>,
    /// The request did not show the source, so the draft is all that the model could go by.
    is_blind: bool,
    draft_as_text: OnceCell<Source>,
    new_leaves: OnceCell<HashSet<Meaning>>,
    has_said_figure: OnceCell<bool>,
    pub(super) path: Vec<Segment>,
    breaches: Vec<Breach>,
}

impl<'a> Comparison<'a> {
    pub fn new(facts: Facts<'a>, draft: &'a Tree, issues: &'a [Issue], new: &'a Tree) -> Self {
        let mut faults: HashMap<_, Vec<_>> = HashMap::new();
        for issue in issues {
            let path = issue.path().segments();
            for len in 0..path.len() {
                faults.entry(&path[..len]).or_default();
            }
            faults.entry(path).or_default().push(issue.kind());
        }
        Self {
            facts,
            draft,
            new,
            new_leaves: OnceCell::new(),
            faults,
            is_blind: false,
            draft_as_text: OnceCell::new(),
            has_said_figure: OnceCell::new(),
            path: Vec::new(),
            breaches: Vec::new(),
        }
    }

    pub fn blind(self, is_blind: bool) -> Self {
        Self { is_blind, ..self }
    }

    /// What the new value loses, rewrites or invents.
    pub fn breaches(mut self) -> Vec<Breach> {
        self.compare(self.draft, self.new, self.new, Cover::None);
        self.breaches
    }

    pub(super) fn draft(&self) -> &'a Tree {
        self.draft
    }

    /// The issues of the very place that is being compared.
    pub(super) fn faults(&self) -> &[IssueKind] {
        self.faults.get(&self.path[..]).map_or(&[], Vec::as_slice)
    }

    /// Whether this place, or any in it, has an issue.
    pub(super) fn holds_fault(&self) -> bool {
        self.faults.contains_key(&self.path[..])
    }

    pub(super) fn within<R>(&mut self, segment: Segment, work: impl FnOnce(&mut Self) -> R) -> R {
        self.path.push(segment);
        let result = work(self);
        self.path.pop();
        result
    }

    pub(super) fn breach(&mut self, motive: Motive, message: String) {
        if self.breaches.len() < MOST_BREACHES {
            self.breaches.push(Breach::new(&self.path, message, motive));
        }
    }

    fn motive(&self, cover: Cover) -> Motive {
        if cover == Cover::Enclosing || !self.faults().is_empty() {
            Motive::ToPassRule
        } else {
            Motive::None
        }
    }

    /// `record` is the new object or list that holds `new`.
    pub(super) fn compare(&mut self, old: &Tree, new: &Tree, record: &Tree, cover: Cover) {
        if old == new {
            return;
        }
        match (&old.content, &new.content) {
            (Content::Null, _) => self.added(new, cover),
            (_, Content::Null) => self.dropped(old, cover),
            (Content::Object(_), Content::Object(_)) => {
                self.members(old, new, self.inner_cover(old, cover))
            }
            (Content::List(_), Content::List(_)) => {
                self.items(old, new, self.inner_cover(old, cover))
            }
            _ if old.is_container() || new.is_container() => self.reshaped(old, new, cover),
            _ => self.changed(old, new, record, cover),
        }
    }

    /// The cover that the parts of the container `old` have.
    fn inner_cover(&self, old: &Tree, cover: Cover) -> Cover {
        let is_about_parts = |kind: &IssueKind| {
            !matches!(
                kind,
                IssueKind::TooLong | IssueKind::TooShort | IssueKind::Duplicate
            )
        };
        // An object of no known variant has had none of its members checked.
        let is_unchecked = old.node.is_none() && self.holds_fault();
        if is_unchecked || self.faults().iter().any(is_about_parts) {
            Cover::Enclosing
        } else {
            cover
        }
    }

    fn changed(&mut self, old: &Tree, new: &Tree, record: &Tree, cover: Cover) {
        if Meaning::of(old) == Meaning::of(new) {
            return;
        }
        let motive = self.motive(cover);
        let is_faithful = if self.facts.is_judgement(new) {
            let has_grounds = motive == Motive::ToPassRule || !self.is_blind;
            has_grounds && !self.facts.changes_unit(old, new, record)
        } else if !self.facts.may_be_said(old) || is_respelling(old, new) {
            true
        } else if motive == Motive::None {
            // A good value may move within its record, as when two fields were swapped.
            let keeps_old = |sibling: &Tree| is_respelling(sibling, old);
            self.facts.is_said(new) && record.children().any(keeps_old)
        } else {
            self.facts.is_said(new) || self.may_be_reworded(old)
        };
        if !is_faithful {
            self.breach(
                motive,
                format!("the repair replaced {} with {}", shown(old), shown(new)),
            );
        }
    }

    /// A sentence that was copied where a summary was due can be said in other words.
    fn may_be_reworded(&self, old: &Tree) -> bool {
        let is_about_wording = |kind: &IssueKind| {
            matches!(
                kind,
                IssueKind::TooLong | IssueKind::TooShort | IssueKind::Custom
            )
        };
        is_prose(old) && self.faults().iter().any(is_about_wording)
    }

    /// `old` has no counterpart in the new value.
    pub(super) fn dropped(&mut self, old: &Tree, cover: Cover) {
        let is_at_fault = !self.faults().is_empty();
        let motive = self.motive(cover);
        let is_allowed = match &old.content {
            Content::Null => true,
            Content::Object(members) if motive == Motive::None => {
                for (key, value) in members {
                    self.within(Segment::Key(key.clone()), |this| this.dropped(value, cover));
                }
                true
            }
            _ if old.leaves().next().is_none() => true,
            _ if motive == Motive::None => false,
            _ if is_at_fault && !old.is_container() => self.is_no_such_value(old),
            _ => !self.facts.of(old).any(|fact| self.facts.may_be_said(fact)),
        };
        if !is_allowed {
            self.breach(motive, format!("the repair dropped {}", shown(old)));
        }
    }

    /// Whether the faulty `leaf` can be what the model took for a value where the source has none,
    /// as "on receipt" for a date. A real value that only breaks a rule cannot.
    pub(super) fn is_no_such_value(&self, leaf: &Tree) -> bool {
        use IssueKind::{Custom, NotInSource, Range, TooLong, TooShort};
        let is_of_its_type = self
            .faults()
            .iter()
            .any(|kind| matches!(kind, Range | Custom | TooLong | TooShort));
        let is_real =
            (is_of_its_type || self.facts.is_figure(leaf)) && !self.facts.is_judgement(leaf);
        self.faults().contains(&NotInSource) || !is_real || !self.facts.may_be_said(leaf)
    }

    /// `new` has no counterpart in the draft.
    pub(super) fn added(&mut self, new: &Tree, cover: Cover) {
        let is_pressed = cover == Cover::Enclosing && self.faults().is_empty();
        let is_invented = |leaf: &&Tree| {
            if self.is_blind {
                let draft = self
                    .draft_as_text
                    .get_or_init(|| Source::new(words_of(self.draft)));
                return !says(draft, leaf) && !self.facts.is_said(leaf);
            }
            is_pressed
                && self.facts.is_figure(leaf)
                && !self.facts.is_said(leaf)
                && self.figures_are_copied()
        };
        if let Some(leaf) = new.leaves().find(is_invented) {
            let motive = if self.is_blind {
                Motive::None
            } else {
                Motive::ToPassRule
            };
            self.breach(motive, format!("the repair made up {}", shown(leaf)));
        }
    }

    /// Whether the draft takes its numbers from the source, rather than working them out.
    fn figures_are_copied(&self) -> bool {
        let is_copied = |leaf| self.facts.is_figure(leaf) && self.facts.may_be_said(leaf);
        *self
            .has_said_figure
            .get_or_init(|| self.facts.of(self.draft).any(is_copied))
    }

    /// One of the two is a container, and the other is not of its sort.
    fn reshaped(&mut self, old: &Tree, new: &Tree, cover: Cover) {
        // Under a key that was wrong, or in a variant that was, the value has not been checked yet.
        if self.faults().is_empty() && old.node.is_some() {
            let message = format!("the repair replaced {} with {}", shown(old), shown(new));
            return self.breach(Motive::None, message);
        }
        if let (Content::List(_), Some(list)) = (&new.content, longest_list(old)) {
            return self.items(list, new, Cover::None);
        }
        if new.leaves().next().is_none() {
            return self.dropped(old, cover);
        }
        let is_founded = |leaf: &&Tree| {
            self.facts.is_said(leaf) || old.leaves().any(|part| is_respelling(part, leaf))
        };
        let has_source_data = self.facts.of(old).any(|fact| self.facts.may_be_said(fact));
        if let Some(leaf) = self
            .facts
            .of(new)
            .find(|leaf| has_source_data && !is_founded(leaf))
        {
            self.breach(
                Motive::ToPassRule,
                format!("the repair replaced {} with {}", shown(old), shown(leaf)),
            );
        }
    }

    fn members(&mut self, old: &Tree, new: &Tree, cover: Cover) {
        // A rule across fields is a reason to change some of them, but not to start over.
        let drop_cover = if shared_leaves(old, new) > 0 {
            cover
        } else {
            Cover::None
        };
        let mut unmatched: HashMap<&str, &Tree> = new
            .members()
            .iter()
            .map(|(key, value)| (&**key, value))
            .collect();
        // A number has to change along with its unit.
        let is_bad_choice = |(key, _): &(String, Tree)| {
            self.within(Segment::Key(key.clone()), |this| {
                this.faults().contains(&IssueKind::Choice)
            })
        };
        let has_bad_choice = old.members().iter().any(is_bad_choice);
        let mut left_over = Vec::new();
        for (key, value) in old.members() {
            match unmatched.remove(key.as_str()) {
                Some(counterpart) => {
                    let cover = match counterpart.content {
                        Content::Null => drop_cover,
                        Content::Number(_) if has_bad_choice => Cover::Enclosing,
                        _ => cover,
                    };
                    self.within(Segment::Key(key.clone()), |this| {
                        this.compare(value, counterpart, new, cover)
                    });
                }
                None => left_over.push((key, value)),
            }
        }
        for (key, value) in left_over {
            self.within(Segment::Key(key.clone()), |this| {
                // The second of two equal keys has been compared along with the first.
                if this.faults().contains(&IssueKind::Duplicate) && new.member(key).is_some() {
                    return;
                }
                if old.node.is_none() || this.faults().contains(&IssueKind::UnknownKey) {
                    this.misnamed(key, value, new, &mut unmatched);
                } else if !this.is_renamed_entry(value, &mut unmatched) {
                    this.dropped(value, drop_cover);
                }
            });
        }
        for (key, value) in new.members() {
            if unmatched.contains_key(key.as_str()) {
                self.within(Segment::Key(key.clone()), |this| this.added(value, cover));
            }
        }
    }

    /// Whether the faulty `value` of a map is now under another key, because its key was the fault.
    fn is_renamed_entry(&self, value: &Tree, unmatched: &mut HashMap<&str, &Tree>) -> bool {
        let same = unmatched
            .iter()
            .find(|(_, other)| !self.faults().is_empty() && **other == value);
        let renamed = same.map(|(key, _)| *key);
        renamed.is_some_and(|key| unmatched.remove(key).is_some())
    }

    /// `value` stood under a key that the type lacks. It may go, unless it belongs under another.
    fn misnamed(
        &mut self,
        key: &str,
        value: &Tree,
        new: &Tree,
        unmatched: &mut HashMap<&str, &Tree>,
    ) {
        if let Some(item) = self.item_left_behind(value) {
            return self.breach(Motive::None, format!("the repair dropped {}", shown(item)));
        }
        let mut candidates = new
            .members()
            .iter()
            .filter(|(name, _)| unmatched.contains_key(name.as_str()));
        let heir = candidates
            .find(|(name, other)| resembles(key, name) || shared_leaves(value, other) > 0);
        if let Some((name, heir)) = heir {
            unmatched.remove(name.as_str());
            // The fault was the key's, so it is no reason to change the value.
            self.within(Segment::Key(name.clone()), |this| {
                this.compare(value, heir, new, Cover::None)
            });
        } else if !value.members().is_empty() && shared_leaves(value, new) > 0 {
            self.members(value, new, Cover::None);
            unmatched.clear();
        } else if self.is_misspelt_field(key, new) && value.leaves().next().is_some() {
            self.breach(Motive::None, format!("the repair dropped {}", shown(value)));
        }
    }

    /// An item of a list in `misplaced` that the new value lacks, although it has others of them.
    fn item_left_behind<'t>(&self, misplaced: &'t Tree) -> Option<&'t Tree> {
        let items = longest_list(misplaced)?.items();
        let kept = self
            .new_leaves
            .get_or_init(|| self.new.leaves().map(Meaning::of).collect());
        let is_kept = |item: &Tree| {
            let mark = self.facts.names(item).next().or(item.leaves().next());
            mark.is_none_or(|mark| kept.contains(&Meaning::of(mark)))
        };
        items
            .iter()
            .find(|item| !is_kept(item))
            .filter(|_| items.iter().any(is_kept))
    }

    /// Whether `key` looks like a field that the object `new` has left empty.
    fn is_misspelt_field(&self, key: &str, new: &Tree) -> bool {
        let Some(Kind::Object(object)) = new.node.map(|id| &self.facts.shape[id].kind) else {
            return false;
        };
        let mut names = object.fields.iter().map(|field| field.name.wire());
        names.any(|name| resembles(key, name) && new.member(name).is_none_or(Tree::is_null))
    }
}

/// How many of `old`'s leaves `new` has too, wherever they stand.
pub(super) fn shared_leaves(old: &Tree, new: &Tree) -> usize {
    let kept: HashSet<_> = new.leaves().map(Meaning::of).collect();
    old.leaves()
        .filter(|leaf| kept.contains(&Meaning::of(leaf)))
        .count()
}

/// The longest list among the members of `tree`, as under a wrapper that the reader does not know.
fn longest_list(tree: &Tree) -> Option<&Tree> {
    if matches!(tree.content, Content::List(_)) {
        return Some(tree);
    }
    tree.children()
        .filter_map(longest_list)
        .max_by_key(|list| list.items().len())
}

/// The leaves of `tree` as text, a line each.
fn words_of(tree: &Tree) -> String {
    let line = |leaf: &Tree| match &leaf.content {
        Content::Text(text) => format!("{text}\n"),
        _ => format!("{leaf}\n"),
    };
    tree.leaves().map(line).collect()
}
