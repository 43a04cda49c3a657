//! The portions that a value is put together from: the items of its lists, and its other values.

use std::collections::HashMap;

use crate::read::{Content, Tree};
use crate::shape::{Kind, NodeId, Path, Rest, Segment, Shape};

/// An item of a list, or a value outside every list that is no record or map.
pub(super) struct Portion<'t> {
    pub path: Path,
    pub tree: &'t Tree,
}

/// The node under any option, and under any wrapper that only holds a rule.
pub(super) fn core_of(shape: &Shape, mut id: NodeId) -> NodeId {
    // A type may be its own option, so the steps are counted.
    for _ in 0..shape.nodes.len() {
        match &shape[id].kind {
            Kind::Option(inner, _) => id = *inner,
            Kind::Untagged(variants) if variants.len() == 1 => id = variants[0],
            _ => break,
        }
    }
    id
}

/// What a record or a map has under `key`.
pub(super) fn member_node(kind: &Kind, key: &str) -> Option<NodeId> {
    match kind {
        Kind::Object(object) => match (object.field(key), object.rest) {
            (Some(field), _) => Some(field.node),
            (None, Rest::Kept { value, .. }) => Some(value),
            (None, _) => None,
        },
        Kind::Map { value, .. } => Some(*value),
        _ => None,
    }
}

/// Whether the portion at `path` is an item of a list.
pub(super) fn is_item(path: &Path) -> bool {
    matches!(path.segments().last(), Some(Segment::Index(_)))
}

/// The portions of `tree`, in order. A null is none, unless it is an item.
pub(super) fn portions<'t>(shape: &Shape, tree: &'t Tree) -> Vec<Portion<'t>> {
    let mut portions = Vec::new();
    gather(shape, shape.root, tree, &mut Vec::new(), &mut portions);
    portions
}

fn gather<'t>(
    shape: &Shape,
    id: NodeId,
    tree: &'t Tree,
    path: &mut Vec<Segment>,
    portions: &mut Vec<Portion<'t>>,
) {
    let kind = &shape[core_of(shape, id)].kind;
    match (&tree.content, kind) {
        (Content::Null, _) => {}
        (Content::List(items), Kind::List { .. }) => {
            for (index, tree) in items.iter().enumerate() {
                let path = path
                    .iter()
                    .cloned()
                    .chain([Segment::Index(index)])
                    .collect();
                portions.push(Portion { path, tree });
            }
        }
        (Content::Object(members), Kind::Object(_) | Kind::Map { .. }) => {
            for (key, value) in members {
                if let Some(node) = member_node(kind, key) {
                    path.push(Segment::Key(key.clone()));
                    gather(shape, node, value, path, portions);
                    path.pop();
                }
            }
        }
        _ => portions.push(Portion {
            path: path.iter().cloned().collect(),
            tree,
        }),
    }
}

/// Finds the portion that a path lies in.
pub(super) struct Owners<'p>(HashMap<&'p [Segment], usize>);

impl<'p> Owners<'p> {
    pub fn new(portions: impl Iterator<Item = &'p Path>) -> Self {
        Self(portions.map(Path::segments).zip(0..).collect())
    }

    /// The portion's place among those that were given.
    pub fn of(&self, path: &Path) -> Option<usize> {
        let segments = path.segments();
        (0..=segments.len()).find_map(|len| self.0.get(&segments[..len]).copied())
    }
}

/// Whether the type is a list of records with several fields. A small model that is shown several of
/// those at once mixes them up.
pub(crate) fn has_wide_items(shape: &Shape) -> bool {
    const FEWEST_FIELDS: usize = 3;
    let Kind::List { item, .. } = shape[core_of(shape, shape.root)].kind else {
        return false;
    };
    matches!(&shape[core_of(shape, item)].kind, Kind::Object(object) if object.fields.len() >= FEWEST_FIELDS)
}
