//! Finds the place in the source that each value of an answer came from.
//!
//! A value may occur many times. The values of one record lie close together, and records come in
//! the order of the text, so each record is anchored at its rarest value and the others follow.

use std::ops::Range;

use super::distance::{Breaks, gap, paragraph_start};
use super::field::Evidence;
use crate::read::{Content, Tree};
use crate::session::facts::Facts;
use crate::shape::{Path, QuickMap, QuickSet, Segment};
use crate::source::{Places, is_spelt_alike};

/// So many places are weighed for one value. More would make a long, repetitive text quadratic.
const MOST_TRIED: usize = 8;
/// Each earlier place that a record passes over counts as this many bytes.
const SKIP_DISTANCE: usize = 6;
/// A place that another value has taken counts as this many bytes further away.
const TAKEN_DISTANCE: usize = 200;

/// A value of the answer, with where the source says it.
pub(super) struct Located<'t> {
    pub path: Path,
    pub leaf: &'t Tree,
    /// The number of the object or list that holds it.
    pub record: usize,
    pub evidence: Evidence,
    /// How many places of the source say it.
    pub places: usize,
}

pub(super) struct Locator<'a, 't> {
    facts: Facts<'a>,
    text: &'a str,
    breaks: Breaks,
    known: QuickMap<(&'t str, bool), Places>,
    taken: QuickSet<Range<usize>>,
    path: Vec<Segment>,
    /// The number of the object or list that is being walked, and how many there have been.
    record: usize,
    record_count: usize,
    located: Vec<Located<'t>>,
}

/// Each value in `tree`, nulls and empty lists too, in order.
pub(super) fn locate<'t>(facts: Facts, tree: &'t Tree) -> Vec<Located<'t>> {
    let text = facts.source.map_or("", |source| source.text());
    let mut locator = Locator {
        facts,
        text,
        breaks: Breaks::new(text),
        known: QuickMap::default(),
        taken: QuickSet::default(),
        path: Vec::new(),
        record: 0,
        record_count: 0,
        located: Vec::new(),
    };
    locator.value(tree, 0);
    locator.located
}

impl<'t> Locator<'_, 't> {
    fn places(&mut self, leaf: &'t Tree) -> Places {
        let key = match &leaf.content {
            _ if self.facts.is_judgement(leaf) => return Places::default(),
            Content::Number(digits) => (digits.as_str(), true),
            Content::Text(text) => (text.as_str(), self.facts.wants_number(leaf)),
            _ => return Places::default(),
        };
        let facts = self.facts;
        let known = self.known.entry(key);
        known.or_insert_with(|| facts.places(leaf)).clone()
    }

    /// Locates `tree`, which is likely to stand at or after `from`, and gives where it was found.
    fn value(&mut self, tree: &'t Tree, from: usize) -> Option<usize> {
        match &tree.content {
            Content::List(items) if !items.is_empty() => {
                self.within_record(|this| this.list(items, from))
            }
            Content::Object(members) if !members.is_empty() => {
                self.within_record(|this| this.record(members, from))
            }
            _ => {
                let places = self.places(tree);
                let place = self.in_reading_order(&places, from).next().cloned();
                self.add(tree, &places, place.clone());
                place.map(|place| place.start)
            }
        }
    }

    fn within_record<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.record_count += 1;
        let outer = std::mem::replace(&mut self.record, self.record_count);
        let result = work(self);
        self.record = outer;
        result
    }

    fn list(&mut self, items: &'t [Tree], mut from: usize) -> Option<usize> {
        let mut first = None;
        for (index, item) in items.iter().enumerate() {
            self.path.push(Segment::Index(index));
            let found = self.value(item, from);
            self.path.pop();
            first = first.or(found);
            from = found.unwrap_or(from);
        }
        first
    }

    fn record(&mut self, members: &'t [(String, Tree)], from: usize) -> Option<usize> {
        let places: Vec<Places> = members
            .iter()
            .map(|(_, value)| self.places(value))
            .collect();
        let mut anchor = self.anchor(&places, from);
        for ((key, value), places) in members.iter().zip(&places) {
            self.path.push(Segment::Key(key.clone()));
            match &anchor {
                Some(anchor) if !value.is_container() => {
                    let place = match &places[..] {
                        [only] => Some(only),
                        _ => self.nearest(places, anchor).map(|(place, _)| place),
                    };
                    self.add(value, places, place.cloned());
                }
                _ => {
                    let start = anchor.as_ref().map_or(from, |anchor| {
                        paragraph_start(self.text, anchor.start).max(from)
                    });
                    let found = self.value(value, start);
                    anchor = anchor.or(found.map(|at| at..at));
                }
            }
            self.path.pop();
        }
        anchor.map(|anchor| anchor.start)
    }

    /// The place of the record's rarest value that has its other values nearest to it.
    fn anchor(&self, places: &[Places], from: usize) -> Option<Range<usize>> {
        let rarest = places
            .iter()
            .filter(|places| !places.is_empty())
            .min_by_key(|places| places.len())?;
        if let [only] = &rarest[..] {
            return Some(only.clone());
        }
        let spread = |anchor: &Range<usize>| -> usize {
            let nearest = places
                .iter()
                .filter_map(|places| self.nearest(places, anchor));
            let distances = nearest.map(|(_, distance)| distance);
            distances.sum::<usize>() + self.penalty(anchor)
        };
        let tried = self.in_reading_order(rarest, from).enumerate();
        let (_, best) =
            tried.min_by_key(|(skipped, anchor)| spread(anchor) + skipped * SKIP_DISTANCE)?;
        Some(best.clone())
    }

    /// A few of `places`: those from `from` on and then the first ones, the free before the taken.
    fn in_reading_order<'p>(
        &self,
        places: &'p [Range<usize>],
        from: usize,
    ) -> impl Iterator<Item = &'p Range<usize>> + use<'p> {
        let (earlier, later) = places.split_at(places.partition_point(|place| place.start < from));
        let mut tried: Vec<_> = later.iter().chain(earlier).take(MOST_TRIED).collect();
        tried.sort_by_cached_key(|place| self.taken.contains(place));
        tried.into_iter()
    }

    /// The one of `places` that is nearest to `anchor`, and its distance.
    fn nearest<'p>(
        &self,
        places: &'p [Range<usize>],
        anchor: &Range<usize>,
    ) -> Option<(&'p Range<usize>, usize)> {
        let middle = places.partition_point(|place| place.start < anchor.start);
        let around = places
            .iter()
            .skip(middle.saturating_sub(MOST_TRIED / 2))
            .take(MOST_TRIED);
        let weigh = |place| self.breaks.distance(place, anchor) + self.penalty(place);
        // No place counts as nearer than its gap, so most of them need no weighing.
        let gap_len = |place| gap(place, anchor).len();
        let most = weigh(around.clone().min_by_key(|place| gap_len(place))?);
        let rivals = around.filter(|place| gap_len(place) <= most);
        let weighed = rivals.map(|place| (place, weigh(place)));
        weighed.min_by_key(|(_, distance)| *distance)
    }

    fn penalty(&self, place: &Range<usize>) -> usize {
        if self.taken.contains(place) {
            TAKEN_DISTANCE
        } else {
            0
        }
    }

    fn add(&mut self, leaf: &'t Tree, places: &Places, place: Option<Range<usize>>) {
        self.taken.extend(place.clone());
        let located = Located {
            path: self.path.iter().cloned().collect(),
            leaf,
            record: self.record,
            evidence: self.evidence(leaf, place),
            places: places.len(),
        };
        self.located.push(located);
    }

    fn evidence(&self, leaf: &Tree, place: Option<Range<usize>>) -> Evidence {
        let (Content::Text(value) | Content::Number(value)) = &leaf.content else {
            return Evidence::Judgement;
        };
        if self.facts.is_judgement(leaf) {
            return Evidence::Judgement;
        }
        let Some(place) = place else {
            return Evidence::Missing;
        };
        if is_spelt_alike(&self.text[place.clone()], value) {
            Evidence::Exact(place)
        } else {
            Evidence::Respelled(place)
        }
    }
}
