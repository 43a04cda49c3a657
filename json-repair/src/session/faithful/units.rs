//! Whether a changed choice gives a number another unit.

use std::collections::{HashMap, HashSet};

use crate::read::Tree;
use crate::session::facts::{Facts, number_in};
use crate::source::{Source, units};

/// It remembers what it has looked up, since every item of a long list may have the same unit.
#[derive(Default)]
pub(super) struct Units {
    /// For each name, the offsets at which a number beside it would start or end.
    edges: HashMap<String, HashSet<usize>>,
    /// For each number and name, whether the source has them side by side.
    pairs: HashMap<(String, String), bool>,
}

impl Units {
    /// Whether changing the choice `old` to `new` gives these `neighbours` another unit, as from
    /// "cm" to "m".
    pub fn are_changed<'t>(
        &mut self,
        facts: Facts,
        (old, new): (&Tree, &Tree),
        neighbours: impl Iterator<Item = &'t Tree>,
    ) -> bool {
        let (Some(old_name), Some(new_name)) = (old.text(), new.text()) else {
            return false;
        };
        let numbers: Vec<_> = neighbours.filter_map(number_in).collect();
        if numbers.is_empty() || units::are_same(old_name, new_name) || !facts.may_be_said(old) {
            return false;
        }
        let mut is_beside_number = |name: &str| {
            let Some(source) = facts.source else {
                return false;
            };
            let mut numbers = numbers.iter();
            numbers.any(|number| self.is_beside(source, number, name))
        };
        let was_unit = units::is_known(old_name) || is_beside_number(old_name);
        was_unit && !is_beside_number(new_name)
    }

    fn is_beside(&mut self, source: &Source, number: &str, name: &str) -> bool {
        let pair = self.pairs.entry((number.to_owned(), name.to_owned()));
        *pair.or_insert_with(|| {
            let edges = self.edges.entry(name.to_owned());
            let edges = edges.or_insert_with(|| edges_of(source, name));
            let mut places = source.find_number(number).iter();
            places.any(|place| edges.contains(&place.start) || edges.contains(&place.end))
        })
    }
}

/// Where the white space around each `name` in the source starts and ends.
fn edges_of(source: &Source, name: &str) -> HashSet<usize> {
    let is_gap = |c: char| c.is_whitespace() && c != '\n';
    let text = source.text();
    let mut edges = HashSet::new();
    for place in source.find_words(name).iter() {
        edges.insert(text[..place.start].trim_end_matches(is_gap).len());
        edges.insert(text.len() - text[place.end..].trim_start_matches(is_gap).len());
    }
    edges
}
