//! How much the model leans to "yes" for each type, which takes one call to find out.

use std::collections::HashMap;
use std::sync::Mutex;

use super::lock::lock;
use crate::shape::Shape;

/// The share of "yes" for a blank text, by the identity of the shape.
#[derive(Default)]
pub(super) struct Baselines(Mutex<HashMap<u64, f32>>);

impl Baselines {
    pub fn get(&self, shape: &Shape) -> Option<f32> {
        let known = lock(&self.0);
        // Working out an identity writes the schema, which most clients never need for this.
        if known.is_empty() {
            return None;
        }
        known.get(&shape.identity()).copied()
    }

    pub fn remember(&self, shape: &Shape, baseline: f32) {
        lock(&self.0).insert(shape.identity(), baseline);
    }
}
