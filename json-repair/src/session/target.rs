//! The shape that a whole value is asked for in, which depends on how the model can say "none".

use std::sync::Arc;

use crate::model::{ModeSupport, Strength};
use crate::shape::{Kind, Node, NodeId, NoneAs, Shape};

/// The type's shape with `null` allowed in its place.
struct Nullable(Option<Arc<Shape>>);
/// The shape of an optional type, without the `null`.
struct Insistent(Option<Arc<Shape>>);

fn is_record(node: &Node) -> bool {
    matches!(node.kind, Kind::Object(_) | Kind::Tagged { .. })
}

/// The record that the type is, or is an option or a list of.
pub(super) fn record(shape: &Shape) -> Option<&Node> {
    let node = match shape.present(shape.root) {
        Node {
            kind: Kind::List { item, .. },
            ..
        } => shape.present(*item),
        root => root,
    };
    is_record(node).then_some(node)
}

fn rooted(shape: &Shape, nodes: Vec<Node>, root: NodeId) -> Arc<Shape> {
    let mut rooted = Shape::new(nodes, root);
    rooted.has_validators = shape.has_validators;
    rooted.repair_prompt = shape.repair_prompt;
    Arc::new(rooted)
}

fn nullable(shape: &Shape) -> Nullable {
    let root = &shape[shape.root];
    Nullable(is_record(root).then(|| {
        let mut option = Node::from(Kind::Option(shape.root, NoneAs::Null));
        option.name.clone_from(&root.name);
        let mut nodes = shape.nodes.clone();
        nodes.push(option);
        rooted(shape, nodes, NodeId(shape.nodes.len()))
    }))
}

fn insistent(shape: &Shape) -> Insistent {
    Insistent(match shape[shape.root].kind {
        Kind::Option(inner, _) if is_record(&shape[inner]) => {
            Some(rooted(shape, shape.nodes.clone(), inner))
        }
        _ => None,
    })
}

/// What a model with this `support` is asked for, to get a value of `shape`.
pub(super) fn asked(shape: &Arc<Shape>, support: ModeSupport) -> Arc<Shape> {
    let changed = match support.strength {
        Strength::Strong => shape.memo(nullable).0.as_ref(),
        Strength::MayBeSmall => shape.memo(insistent).0.as_ref(),
        Strength::Unknown => None,
    };
    changed.unwrap_or(shape).lowered(support.dialect)
}

/// The JSON of the type's own way to hold nothing, if it has one.
pub(super) fn empty_value(shape: &Shape) -> Option<&'static str> {
    match shape[shape.root].kind {
        Kind::Option(..) => Some("null"),
        Kind::List { .. } => Some("[]"),
        _ => None,
    }
}
