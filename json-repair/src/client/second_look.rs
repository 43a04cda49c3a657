//! An opt-in second opinion on doubtful fields. It changes their confidence, never their values.

use std::collections::HashMap;

use super::handle::Client;
use crate::session::Field;
use crate::shape::Path;

/// Who takes a second look, and at which fields.
#[derive(Clone)]
pub(super) struct SecondLook {
    pub client: Client,
    /// Only a field with less confidence than this is looked at.
    pub below: f32,
}

impl SecondLook {
    pub fn is_due(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| field.confidence < self.below)
    }

    /// Sets each doubtful one of `fields` beside what the second extraction has in its place.
    pub fn compare(&self, fields: &mut [Field], second: &[Field]) {
        let opinions: HashMap<&Path, &Field> =
            second.iter().map(|field| (&field.path, field)).collect();
        for field in fields
            .iter_mut()
            .filter(|field| field.confidence < self.below)
        {
            field.weigh_opinion(opinions.get(&field.path).copied());
        }
    }
}
