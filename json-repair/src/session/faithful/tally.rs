//! How often the draft, the new value and the source have each value.

use std::cell::{OnceCell, RefCell};

use crate::read::Tree;
use crate::session::facts::{Facts, Meaning};
use crate::shape::QuickMap;

type Counts = QuickMap<Meaning, usize>;

/// Each count is made once, when it is first needed, so that long lists take linear time.
pub(super) struct Tally<'a> {
    facts: Facts<'a>,
    draft: &'a Tree,
    new: &'a Tree,
    in_draft: OnceCell<Counts>,
    in_new: OnceCell<Counts>,
    in_source: RefCell<Counts>,
}

impl<'a> Tally<'a> {
    pub fn new(facts: Facts<'a>, draft: &'a Tree, new: &'a Tree) -> Self {
        Self {
            facts,
            draft,
            new,
            in_draft: OnceCell::new(),
            in_new: OnceCell::new(),
            in_source: RefCell::default(),
        }
    }

    pub fn in_draft(&self, leaf: &Tree) -> usize {
        count(&self.in_draft, self.draft, leaf)
    }

    pub fn in_new(&self, leaf: &Tree) -> usize {
        count(&self.in_new, self.new, leaf)
    }

    pub fn in_source(&self, leaf: &Tree) -> usize {
        let mut known = self.in_source.borrow_mut();
        let times = known.entry(Meaning::of(leaf));
        *times.or_insert_with(|| self.facts.places(leaf).len())
    }

    /// Whether `old` had a place of its own in the source, and gave way to a value whose places all
    /// belong to others. That is how the quantity of one line ends up on the next.
    pub fn is_borrowed(&self, old: &Tree, new: &Tree) -> bool {
        let uses = self.in_new(new);
        let is_overused = uses > self.in_source(new) && uses > self.in_draft(new);
        is_overused && self.in_draft(old) <= self.in_source(old)
    }
}

fn count(counts: &OnceCell<Counts>, tree: &Tree, leaf: &Tree) -> usize {
    let counts = counts.get_or_init(|| {
        let mut counts = Counts::default();
        for leaf in tree.leaves() {
            *counts.entry(Meaning::of(leaf)).or_default() += 1;
        }
        counts
    });
    counts.get(&Meaning::of(leaf)).copied().unwrap_or(0)
}
