//! How far to trust a value: how sure the model was of it, less for each sign of trouble.

use std::collections::HashSet;
use std::ops::Range;

use super::field::Evidence;
use super::locate::Located;
use super::sureness::Writing;
use crate::read::Content;
use crate::session::facts::Facts;
use crate::shape::{Path, QuickMap, Segment};

/// Where nothing speaks against a value, this much doubt is left.
const MOST: f32 = 0.98;
/// What stands in for the model's sureness where it gave no probabilities. A copied value has the
/// source behind it, and a judgement has nothing.
const COPY_WITHOUT_PROBABILITIES: f32 = 0.95;
const JUDGEMENT_WITHOUT_PROBABILITIES: f32 = 0.85;

/// A sign of trouble, and what it multiplies the confidence by.
type Sign = (fn(&Weigher, &Located) -> bool, f32);

const SIGNS: [Sign; 5] = [
    (has_no_evidence, 0.2),
    (takes_in_another_field, 0.5),
    (crosses_a_line, 0.5),
    (is_at_odds_with_the_words, 0.6),
    (was_repaired, 0.7),
];

pub(super) struct Weigher<'a> {
    facts: Facts<'a>,
    writing: &'a Writing<'a>,
    /// The paths that an attempt had an issue at.
    faulty: &'a HashSet<&'a Path>,
    /// For each record, the places that are the only grounds for one of its values.
    sole_places: QuickMap<usize, Vec<(&'a Path, Range<usize>)>>,
}

impl<'a> Weigher<'a> {
    pub fn new(
        facts: Facts<'a>,
        values: &'a [Located],
        writing: &'a Writing,
        faulty: &'a HashSet<&'a Path>,
    ) -> Self {
        /// A wider record is a map or a list, whose values have little to do with each other.
        const MOST_FIELDS: usize = 64;
        let mut sole_places: QuickMap<_, Vec<_>> = QuickMap::default();
        for value in values {
            let places = sole_places.entry(value.record).or_default();
            if let Some(place) = sole_place(facts, value).filter(|_| places.len() < MOST_FIELDS) {
                places.push((&value.path, place));
            }
        }
        Self {
            facts,
            writing,
            faulty,
            sole_places,
        }
    }

    pub fn confidence(&self, value: &Located) -> f32 {
        let written = self.writing.original(value.path.segments(), value.leaf);
        let sureness = written.and_then(|written| self.writing.sureness(written, self.facts.shape));
        let mut confidence = match (sureness, &value.evidence) {
            (Some(sureness), _) => sureness * MOST,
            (None, Evidence::Judgement) => JUDGEMENT_WITHOUT_PROBABILITIES,
            (None, _) => COPY_WITHOUT_PROBABILITIES,
        };
        for (is_seen, factor) in SIGNS {
            if is_seen(self, value) {
                confidence *= factor;
            }
        }
        confidence
    }
}

/// The place that says `value`, or names it if it is a choice, if the source has just one.
fn sole_place(facts: Facts, value: &Located) -> Option<Range<usize>> {
    match (&value.evidence, &value.leaf.content) {
        (Evidence::Judgement, Content::Text(choice)) => {
            let mentions = facts.source?.find_words(choice);
            mentions.first().filter(|_| mentions.len() == 1).cloned()
        }
        (evidence, _) => evidence.range().filter(|_| value.places == 1),
    }
}

fn has_no_evidence(_: &Weigher, value: &Located) -> bool {
    value.evidence == Evidence::Missing
}

/// One stretch of text seldom answers two questions.
fn takes_in_another_field(weigher: &Weigher, value: &Located) -> bool {
    let Some(own) = value.evidence.range() else {
        return false;
    };
    let others = weigher.sole_places.get(&value.record);
    let is_inside = |(path, place): &(&Path, Range<usize>)| {
        own.start <= place.start && place.end <= own.end && **path != value.path
    };
    others.is_some_and(|others| others.iter().any(is_inside))
}

fn crosses_a_line(weigher: &Weigher, value: &Located) -> bool {
    let said = weigher.facts.source.zip(value.evidence.range());
    said.is_some_and(|(source, place)| source.text()[place].contains('\n'))
}

/// A choice that the text never names, or a null for a field that it does name.
fn is_at_odds_with_the_words(weigher: &Weigher, value: &Located) -> bool {
    let facts = weigher.facts;
    let choices = value.leaf.node.and_then(|id| facts.shape[id].choices());
    match (&value.leaf.content, choices, value.path.segments().last()) {
        (Content::Text(choice), Some(_), _) => !facts.mentions(choice),
        (Content::Null, Some(choices), _) => {
            choices.iter().any(|choice| facts.mentions(choice.wire()))
        }
        (Content::Null, None, Some(Segment::Key(key))) => facts.mentions(key),
        _ => false,
    }
}

fn was_repaired(weigher: &Weigher, value: &Located) -> bool {
    weigher.faulty.contains(&value.path)
}
