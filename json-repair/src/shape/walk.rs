//! The state of a walk over a typed value. Not public API.
//!
//! A value that was read is walked for users' `validate` rules alone, since the reader has checked
//! the others. A default value was never read, so its walk checks those too.
#![allow(missing_docs)]

use std::fmt::Display;

use super::blueprint::{Blueprint, Rule, item_rules};
pub use super::broken::Measure;
use super::finding::{Finding, Remark};
use super::path::Segment;
use super::rules::Rules;

/// A step from a value to one of its parts.
pub enum Step<'a> {
    Field(&'a str),
    /// An item of a list or tuple.
    Index(usize),
    /// A map's key itself.
    Key(Measure<'a>),
    /// The value under a map's key.
    Entry(Measure<'a>),
    /// An item whose place in the reply is not known, as in a set.
    Unplaced,
}

impl Step<'_> {
    fn segment(&self) -> Option<Segment> {
        match self {
            Self::Field(key) => Some(Segment::Key((*key).to_owned())),
            Self::Index(index) => Some(Segment::Index(*index)),
            Self::Key(key) | Self::Entry(key) => match key {
                Measure::Text(text) => Some(Segment::Key((*text).to_owned())),
                Measure::Number(digits) => Some(Segment::Key(digits.clone())),
                Measure::Items(_) | Measure::Unknown => None,
            },
            Self::Unplaced => None,
        }
    }
}

#[derive(Default)]
pub struct Walk<'a> {
    steps: Vec<Step<'a>>,
    /// For a default value, the rules of the whole and then of the part at each step.
    rules: Option<Vec<Vec<Rule>>>,
    pub(super) findings: Vec<Finding>,
}

/// Whether a default value passes every rule that `visit` meets. If not, the model has to give the field.
pub fn default_passes<'a>(visit: impl FnOnce(&mut Walk<'a>)) -> bool {
    let mut walk = Walk {
        rules: Some(vec![Vec::new()]),
        ..Walk::default()
    };
    visit(&mut walk);
    walk.findings.is_empty()
}

impl<'a> Walk<'a> {
    pub fn enter(&mut self, step: Step<'a>) {
        if let Some(rules) = &mut self.rules {
            let inherited = match (&step, rules.last()) {
                (Step::Field(_) | Step::Key(_), _) | (_, None) => Vec::new(),
                (_, Some(outer)) => item_rules(outer),
            };
            rules.push(inherited);
        }
        self.steps.push(step);
    }

    pub fn leave(&mut self) {
        self.steps.pop();
        if let Some(rules) = &mut self.rules {
            rules.pop();
        }
    }

    /// `None` unless the value is part of a default.
    pub(super) fn current_rules(&mut self) -> Option<&mut Vec<Rule>> {
        self.rules.as_mut()?.last_mut()
    }

    pub(super) fn has_rules(&mut self) -> bool {
        self.current_rules().is_some_and(|rules| !rules.is_empty())
    }

    /// Adds a field's rules to those of the current value.
    pub fn require(&mut self, rules: &[Rule]) {
        if let Some(current) = self.current_rules() {
            current.extend_from_slice(rules);
        }
    }

    /// Checks the current value against its rules, if it is part of a default.
    #[inline]
    pub fn judge(&mut self, measure: impl FnOnce() -> Measure<'a>) {
        if self.rules.is_some() {
            self.judge_default(&measure());
        }
    }

    fn judge_default(&mut self, measure: &Measure) {
        let Some(rules) = self.current_rules() else {
            return;
        };
        let rules = Rules::merged(rules);
        // A default does not come from the source, so it is never verbatim.
        if rules.verbatim || !rules.allow(measure) {
            self.record(Err("the default breaks a rule"));
        }
    }

    /// Checks the items of the current list for `unique`, if it is part of a default.
    pub(super) fn judge_items(&mut self, items: impl Iterator<Item = Measure<'a>>) {
        let rules = self.current_rules();
        if !rules.is_some_and(|rules| rules.contains(&Rule::Unique)) {
            return;
        }
        let mut seen = Vec::new();
        for item in items {
            if matches!(item, Measure::Text(_) | Measure::Number(_)) && seen.contains(&item) {
                self.record(Err("the default repeats an item"));
            }
            seen.push(item);
        }
    }

    /// Notes how many entries the current value has, if it is a `container` that may have merged some.
    pub(super) fn count_kept(&mut self, container: Blueprint, entries: usize) {
        let Some(key_type) = container.merging_key().filter(|_| self.rules.is_none()) else {
            return;
        };
        // A key that was converted is not the one in the reply, so the path ends before any.
        let is_placed = |step: &&Step| matches!(step, Step::Field(_) | Step::Index(_));
        let placed = self.steps.iter().take_while(is_placed);
        self.findings.push(Finding {
            path: placed.filter_map(Step::segment).collect(),
            remark: Remark::Kept { key_type, entries },
        });
    }

    /// Notes what a `validate` rule said. The path ends where a step has no place in the reply.
    pub fn record<E: Display>(&mut self, verdict: Result<(), E>) {
        if let Err(complaint) = verdict {
            self.findings.push(Finding {
                path: self.steps.iter().map_while(Step::segment).collect(),
                remark: Remark::Complaint(complaint.to_string()),
            });
        }
    }
}
