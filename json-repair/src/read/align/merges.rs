//! Notices set items and map keys that differ in the reply, but are equal once they are built.
//!
//! Only the type knows what it holds equal. So the gathering pass counts the entries that the reply
//! gives, the typed walk counts those that were kept, and the two are compared.

use std::any::TypeId;
use std::collections::HashMap;

use super::Aligner;
use crate::shape::{Kind, Node, Path, Segment};

/// The entries of the sets and maps whose items or keys are of one type, at or under one path.
struct Count {
    path: Vec<Segment>,
    key_type: TypeId,
    entries: usize,
}

#[derive(Default)]
pub(super) struct Tally {
    given: Vec<Count>,
    built: Vec<Count>,
}

impl Tally {
    pub fn add_built(&mut self, path: &[Segment], key_type: TypeId, entries: usize) {
        self.built.push(Count {
            path: path.to_vec(),
            key_type,
            entries,
        });
    }

    /// Each place that has lost entries, and how many.
    pub fn losses(&self) -> Vec<(Path, usize)> {
        let mut built: HashMap<_, usize> = HashMap::new();
        for count in &self.built {
            *built.entry((&count.path[..], count.key_type)).or_default() += count.entries;
        }
        // An entry of a set or map has no known place once built, so it counts for the nearest one.
        let mut given: HashMap<_, usize> = HashMap::new();
        for count in &self.given {
            let lengths = (0..=count.path.len()).rev();
            let mut places = lengths.map(|len| (&count.path[..len], count.key_type));
            if let Some(place) = places.find(|place| built.contains_key(place)) {
                *given.entry(place).or_default() += count.entries;
            }
        }
        let mut losses = Vec::new();
        for count in &self.built {
            let place = (&count.path[..], count.key_type);
            let lost = given
                .remove(&place)
                .unwrap_or(0)
                .saturating_sub(built[&place]);
            if lost > 0 {
                losses.push((count.path.iter().cloned().collect(), lost));
            }
        }
        losses
    }
}

impl Aligner<'_> {
    /// Notes that the set or map at the current path has so many entries, whose keys are `key`.
    #[inline]
    pub(super) fn count_given(&mut self, key: &Node, entries: usize) {
        let Some(log) = &mut self.log else {
            return;
        };
        let key = match key.kind {
            Kind::Encoded(inner) => &self.shape[inner],
            _ => key,
        };
        if let Some(key_type) = key.key_type {
            let path = log.path.clone();
            log.tally.given.push(Count {
                path,
                key_type,
                entries,
            });
        }
    }
}
