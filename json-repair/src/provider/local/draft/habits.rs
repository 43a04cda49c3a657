//! What the model has tended to do in the replies of one type.

use std::collections::{BTreeMap, HashMap};

use super::copy::CopyKind;

/// At this many, a situation's counts are halved, which bounds them and favours recent replies.
const MOST_COUNTED: u32 = 64;

/// A point in a field, and the kind of token that the source offers there.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub field: Vec<u32>,
    pub steps: usize,
    pub copy: Option<CopyKind>,
}

/// What the model did there. Of two that are as common, the later variant is guessed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Move {
    Write(u32),
    Copy,
}

#[derive(Default)]
pub(in super::super) struct Habits(HashMap<Situation, BTreeMap<Move, u32>>);

impl Habits {
    pub(super) fn record(&mut self, situation: Situation, made: Move) {
        let counts = self.0.entry(situation).or_default();
        if counts.values().sum::<u32>() >= MOST_COUNTED {
            counts.retain(|_, count| {
                *count /= 2;
                *count > 0
            });
        }
        *counts.entry(made).or_default() += 1;
    }

    /// The commonest move and its chance. With nothing to go by, it is an even chance of copying.
    pub(super) fn likeliest(&self, situation: &Situation) -> (Move, f32) {
        let counts = self.0.get(situation).into_iter().flatten();
        let total: u32 = counts.clone().map(|(_, count)| count).sum();
        let (&likeliest, &count) = counts
            .max_by_key(|(_, count)| **count)
            .unwrap_or((&Move::Copy, &0));
        (likeliest, (count as f32 + 0.5) / (total as f32 + 1.0))
    }
}
