//! Where each value of a result came from, and how far to trust it. All of it is worked out here,
//! with no call.

mod confidence;
mod distance;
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
    let confidences: Vec<_> = located
        .iter()
        .map(|value| weigher.confidence(value))
        .collect();
    let field = |(value, confidence): (Located, f32)| Field {
        path: value.path,
        value: value.leaf.to_string(),
        evidence: value.evidence,
        turn: None,
        confidence,
        second_look: None,
    };
    located.into_iter().zip(confidences).map(field).collect()
}

/// An optional field that was left out is a claim too: that the text has no such value.
fn add_omitted_nones(tree: &mut Tree, shape: &Shape) {
    for child in tree.children_mut() {
        add_omitted_nones(child, shape);
    }
    let kind = tree.node.map(|id| &shape[id].kind);
    let (Some(Kind::Object(object)), Content::Object(members)) = (kind, &mut tree.content) else {
        return;
    };
    for field in &object.fields {
        let name = field.name.wire();
        let (Kind::Option(inner, _), Absent::Null) = (&shape[field.node].kind, field.absent) else {
            continue;
        };
        if members.iter().all(|(key, _)| key != name) {
            let mut none = Tree::from(Content::Null);
            none.node = Some(*inner);
            members.push((name.to_owned(), none));
        }
    }
}
