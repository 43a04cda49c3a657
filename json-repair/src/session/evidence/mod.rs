//! Where each value of a result came from, and how far to trust it. All of it is worked out here,
//! with no call.

mod confidence;
mod field;
mod locate;
mod sureness;

pub use field::{Evidence, Field};
pub(super) use sureness::Writing;

use std::collections::HashSet;

use self::locate::Located;
use super::facts::Facts;
use crate::read::{Content, Tree};
use crate::shape::{Absent, Kind, Path, Shape};

/// A field for each value in `result`. `writing` is the model's whole answer that it goes back to,
/// and `faulty` has the paths that an attempt had an issue at.
pub(super) fn fields(
    facts: Facts,
    mut result: Tree,
    writing: &Writing,
    faulty: &HashSet<&Path>,
) -> Vec<Field> {
    add_omitted_nones(&mut result, facts.shape);
    let located = locate::locate(facts, &result);
    let weigher = confidence::Weigher::new(facts, &located, writing, faulty);
    let field = |value: &Located| Field {
        path: value.path.clone(),
        value: value.leaf.to_string(),
        evidence: value.evidence.clone(),
        confidence: weigher.confidence(value),
        second_look: None,
    };
    located.iter().map(field).collect()
}

/// An optional field that was left out is a claim too: that the text has no such value.
fn add_omitted_nones(tree: &mut Tree, shape: &Shape) {
    match &mut tree.content {
        Content::List(items) => items
            .iter_mut()
            .for_each(|item| add_omitted_nones(item, shape)),
        Content::Object(members) => {
            members
                .iter_mut()
                .for_each(|(_, value)| add_omitted_nones(value, shape));
            let Some(Kind::Object(object)) = tree.node.map(|id| &shape[id].kind) else {
                return;
            };
            for field in object
                .fields
                .iter()
                .filter(|field| field.absent == Absent::Null)
            {
                let is_given = members.iter().any(|(key, _)| key == field.name.wire());
                if let (Kind::Option(inner, _), false) = (&shape[field.node].kind, is_given) {
                    let none = Tree {
                        node: Some(*inner),
                        ..Content::Null.into()
                    };
                    members.push((field.name.wire().to_owned(), none));
                }
            }
        }
        _ => {}
    }
}
