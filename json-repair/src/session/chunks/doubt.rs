//! The question about items that the text does not bear out.
//!
//! A model that is shown a chunk with nothing in it is apt to make something up. But an item may also
//! be written rather than copied, so it is for the model to withdraw it.

use std::collections::HashSet;
use std::sync::Arc;

use super::claim::{Claim, Footing, Harvest, meaning};
use super::prompt;
use crate::check::IssueKind;
use crate::read::Content;
use crate::shape::name::Name;
use crate::shape::{Absent, Field, Kind, NodeId, Object, Path, Segment, Shape};

/// The items of one chunk that are in doubt.
pub(crate) struct Doubt {
    /// Their places among the chunk's claims.
    indices: Vec<usize>,
    pub question: String,
}

impl Doubt {
    pub fn about(claims: &[Claim]) -> Option<Self> {
        let said = claims.iter().filter(|claim| claim.footing == Footing::Said);
        let copied_lists: HashSet<_> = said.map(Claim::slot).collect();
        let is_in_doubt = |index: &usize| {
            let claim = &claims[*index];
            match claim.footing {
                _ if !claim.is_item() => false,
                Footing::Said => claims[..*index]
                    .iter()
                    .any(|earlier| is_variation(claim, earlier)),
                Footing::Judged => claim.lacks_evidence() && copied_lists.contains(claim.slot()),
                Footing::Unfounded => true,
            }
        };
        let indices: Vec<_> = (0..claims.len()).filter(is_in_doubt).collect();
        let items: Vec<_> = indices.iter().map(|index| claims[*index].json()).collect();
        (!indices.is_empty()).then(|| Self {
            question: prompt::about_doubtful_items(&items),
            indices,
        })
    }

    /// An object with a bool for each item, under its number.
    pub fn shape(&self) -> Arc<Shape> {
        let field =
            |number: usize| Field::new(Name::new(number.to_string()), NodeId(0), Absent::Missing);
        let fields = (1..=self.indices.len()).map(field).collect();
        let nodes = vec![
            Kind::Bool.into(),
            Kind::Object(Object::closed(fields)).into(),
        ];
        Arc::new(Shape::new(nodes, NodeId(1)))
    }

    /// Sets aside the items that the `answer` withdraws. Without an answer, they can neither stay nor go.
    pub fn settle(&self, answer: Option<&[Claim]>, harvest: &mut Harvest) {
        let Some(answer) = answer.filter(|answer| answer.len() == self.indices.len()) else {
            let message =
                "the text does not have this item, and the model has not said whether it belongs";
            for index in &self.indices {
                harvest.claims[*index].fault(message, IssueKind::NotInSource);
            }
            return;
        };
        let no = meaning(&Content::Bool(false).into());
        let first_withdrawn = harvest.set_aside.len();
        for (position, index) in self.indices.iter().enumerate().rev() {
            let path = Path::from_iter([Segment::Key((position + 1).to_string())]);
            if answer
                .iter()
                .any(|said| said.path == path && said.meaning == no)
            {
                harvest.set_aside.push(harvest.claims.remove(*index));
            }
        }
        harvest.set_aside[first_withdrawn..].reverse();
    }
}

/// Whether `claim` is made of all the same places as `earlier`, so that only its judgements are its own.
fn is_variation(claim: &Claim, earlier: &Claim) -> bool {
    const FEWEST_PLACES: usize = 3;
    claim.places().eq(earlier.places())
        && claim.places().count() >= FEWEST_PLACES
        && claim.slot() == earlier.slot()
        && !claim.agrees_with(earlier)
}
