//! What the model has tended to do in the replies of one task.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::copy::QuoteKind;

/// At this many, a situation's counts are halved, which bounds them and favours recent replies.
const MOST_COUNTED: u32 = 64;

/// A point in a field, and the kind of token that the source offers there.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub field: Vec<u32>,
    pub steps: usize,
    pub quote: Option<QuoteKind>,
}

/// What the model did in a situation. Of two that are as common, the later variant is guessed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Move {
    Write(u32),
    Copy,
}

type Counts = HashMap<Situation, BTreeMap<Move, u32>>;

/// How often the model made each move in each situation. Clones share their counts, so replies
/// that are written together learn from each other.
#[derive(Clone, Default)]
pub(crate) struct Habits(Arc<Mutex<Counts>>);

impl Habits {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn record(&self, situation: Situation, made: Move) {
        let mut all = self.counts();
        let counts = all.entry(situation).or_default();
        if counts.values().sum::<u32>() >= MOST_COUNTED {
            for count in counts.values_mut() {
                *count /= 2;
            }
            counts.retain(|_, count| *count > 0);
        }
        *counts.entry(made).or_default() += 1;
    }

    /// The commonest move and its chance. With nothing to go by, it is an even chance of copying.
    pub(super) fn likeliest(&self, situation: &Situation) -> (Move, f32) {
        let mut likeliest = Move::Copy;
        let mut most = 0;
        let mut total = 0;
        for (&made, &count) in self.counts().get(situation).into_iter().flatten() {
            total += count;
            if count >= most {
                likeliest = made;
                most = count;
            }
        }
        // Half a count for and half against keep a few replies from looking like a certainty.
        let chance = (most as f32 + 0.5) / (total as f32 + 1.0);
        (likeliest, chance)
    }
}
