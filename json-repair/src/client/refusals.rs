//! The modes that the server has refused, which later calls do not try again.

use std::sync::Mutex;

use super::lock::lock;
use crate::model::{ErrorKind, Mode, ModelError};
use crate::shape::Shape;

pub(super) struct Refusal {
    mode: Mode,
    /// The identity of the shape, if it was its schema that was refused rather than the mode.
    only_for: Option<u64>,
    reason: String,
}

impl Refusal {
    /// `None` if `error` is about something else.
    pub fn new(mode: Mode, shape: &Shape, error: &ModelError) -> Option<Self> {
        let only_for = match error.kind() {
            ErrorKind::ModeRejected => None,
            ErrorKind::SchemaRejected => Some(shape.identity()),
            _ => return None,
        };
        Some(Self {
            mode,
            only_for,
            reason: error.to_string(),
        })
    }
}

#[derive(Default)]
pub(super) struct Refusals(Mutex<Vec<Refusal>>);

impl Refusals {
    /// Why the server refused `mode` for this shape, if it did.
    pub fn reason(&self, mode: Mode, shape: &Shape) -> Option<String> {
        let applies = |refusal: &&Refusal| {
            refusal.mode == mode && refusal.only_for.is_none_or(|only| only == shape.identity())
        };
        lock(&self.0)
            .iter()
            .find(applies)
            .map(|refusal| refusal.reason.clone())
    }

    pub fn remember(&self, refusal: Refusal) {
        let mut known = lock(&self.0);
        if !known
            .iter()
            .any(|other| (other.mode, other.only_for) == (refusal.mode, refusal.only_for))
        {
            known.push(refusal);
        }
    }
}
