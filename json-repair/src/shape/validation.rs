//! The walk that runs users' `validate` rules on a typed value. Not public API.
#![allow(missing_docs)]

use std::fmt::Display;

use serde::de::DeserializeOwned;

use super::path::{Path, Segment};
use super::shaped::{Measure, Shaped};

/// A `validate` rule's complaint.
pub struct Finding {
    pub(crate) path: Path,
    pub(crate) message: String,
}

enum Step<'a> {
    Key(Measure<'a>),
    Index(usize),
}

#[derive(Default)]
pub struct Validation<'a> {
    steps: Vec<Step<'a>>,
    /// A set's items have no position, so paths end at the set.
    frozen_at: Option<usize>,
    findings: Vec<Finding>,
}

pub(crate) fn findings<T: Shaped>(value: &T) -> Vec<Finding> {
    let mut validation = Validation::default();
    value.validate(&mut validation);
    validation.findings
}

impl<'a> Validation<'a> {
    pub fn enter(&mut self, key: &'a str) {
        self.steps.push(Step::Key(Measure::Text(key)));
    }

    pub fn enter_index(&mut self, index: usize) {
        self.steps.push(Step::Index(index));
    }

    pub fn leave(&mut self) {
        self.steps.pop();
    }

    pub(super) fn entry<K: Shaped, V: Shaped>(&mut self, key: &'a K, value: &'a V) {
        self.within(Step::Key(key.measure()), key);
        self.within(Step::Key(key.measure()), value);
    }

    pub(super) fn item<T: Shaped>(&mut self, index: usize, value: &'a T) {
        self.within(Step::Index(index), value);
    }

    /// Runs `rule` on each item of a list or value of a map.
    pub fn each<C>(
        &mut self,
        container: &'a C,
        rule: impl Fn(&mut Self, &'a <<&'a C as IntoIterator>::Item as Entry<'a>>::Value),
    ) where
        &'a C: IntoIterator<Item: Entry<'a>>,
    {
        for (index, entry) in container.into_iter().enumerate() {
            let (key, value) = entry.split();
            self.steps.push(key.map_or(Step::Index(index), Step::Key));
            rule(self, value);
            self.leave();
        }
    }

    pub(super) fn unordered_item<T: Shaped>(&mut self, value: &'a T) {
        let before = self.frozen_at;
        self.frozen_at.get_or_insert(self.steps.len());
        value.validate(self);
        self.frozen_at = before;
    }

    fn within<T: Shaped>(&mut self, step: Step<'a>, value: &'a T) {
        self.steps.push(step);
        value.validate(self);
        self.leave();
    }

    pub fn record<E: Display>(&mut self, verdict: Result<(), E>) {
        let Err(complaint) = verdict else { return };
        let steps = &self.steps[..self.frozen_at.unwrap_or(self.steps.len())];
        let segments = steps.iter().map_while(|step| match step {
            Step::Key(Measure::Text(key)) => Some(Segment::Key((*key).to_owned())),
            Step::Key(Measure::Number(key)) => Some(Segment::Key(key.clone())),
            Step::Key(_) => None,
            Step::Index(index) => Some(Segment::Index(*index)),
        });
        self.findings.push(Finding {
            path: segments.collect(),
            message: complaint.to_string(),
        });
    }
}

/// What iterating over a list or a map gives.
pub trait Entry<'a> {
    type Value: 'a;
    fn split(self) -> (Option<Measure<'a>>, &'a Self::Value);
}

impl<'a, T> Entry<'a> for &'a T {
    type Value = T;
    fn split(self) -> (Option<Measure<'a>>, &'a T) {
        (None, self)
    }
}

impl<'a, K: Shaped, V> Entry<'a> for (&'a K, &'a V) {
    type Value = V;
    fn split(self) -> (Option<Measure<'a>>, &'a V) {
        (Some(self.0.measure()), self.1)
    }
}

/// Validates a value of a wire type. What does not deserialize is reported by the typed read.
pub fn recheck<T: Shaped + DeserializeOwned>(json: serde_json::Value) -> Vec<Finding> {
    T::deserialize(json)
        .map(|value| findings(&value))
        .unwrap_or_default()
}

/// Lets a rule look through `Option`: the inherent method wins over the trait's where it applies.
pub struct Peel<'a, T>(pub &'a T);

impl<'a, T> Peel<'a, Option<T>> {
    pub fn present(self) -> Option<&'a T> {
        self.0.as_ref()
    }
}

pub trait AlwaysPresent<'a, T> {
    fn present(self) -> Option<&'a T>;
}

impl<'a, T> AlwaysPresent<'a, T> for Peel<'a, T> {
    fn present(self) -> Option<&'a T> {
        Some(self.0)
    }
}
