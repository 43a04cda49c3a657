//! Whether one value could fit two nodes. Every answer errs on the side of "it could".

use super::name::Name;
use super::node::{Absent, Kind, Node, NodeId, Object, Rest};
use super::number::Exact;

/// The sorts of JSON value that a node can be written as.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Null,
    Bool,
    Number,
    String,
    List,
    Object,
    /// An object with the keys `0`, `1` and so on.
    KeyedTuple,
}

fn sorts(kind: &Kind) -> &'static [Sort] {
    use Sort::*;
    match kind {
        Kind::Null | Kind::Option(..) => &[Null],
        Kind::Bool => &[Bool],
        Kind::Integer { .. } | Kind::Float { .. } => &[Number],
        Kind::Decimal { .. } => &[Number, String],
        Kind::Text(_) | Kind::Choice { .. } | Kind::Encoded(_) => &[String],
        Kind::Tuple { keyed: true, .. } => &[KeyedTuple],
        Kind::List { .. } | Kind::Tuple { .. } | Kind::Map { pairs: true, .. } => &[List],
        Kind::Object(object) if object.required > 0 && object.field("0").is_none() => &[Object],
        Kind::Object(_) | Kind::Map { .. } => &[Object, KeyedTuple],
        Kind::External { .. } => &[String, Object],
        Kind::Any | Kind::Tagged { .. } | Kind::Untagged(_) => {
            &[Null, Bool, Number, String, List, Object, KeyedTuple]
        }
    }
}

/// The nodes that `id` is a choice among, at any depth. An `Option` among them stands for its null.
pub(super) fn alternatives(nodes: &[Node], id: NodeId) -> Vec<NodeId> {
    let mut found = Vec::new();
    let mut seen = Vec::new();
    let mut pending = vec![id];
    while let Some(id) = pending.pop() {
        if seen.contains(&id) {
            continue;
        }
        seen.push(id);
        match &nodes[id.0].kind {
            Kind::Option(inner, _) => {
                found.push(id);
                pending.push(*inner);
            }
            kind @ (Kind::Untagged(_) | Kind::Tagged { .. }) => pending.extend(kind.children()),
            _ => found.push(id),
        }
    }
    found
}

/// Whether no value that is accepted as `value` is valid as `other`.
pub(super) fn never_fits(nodes: &[Node], value: NodeId, other: NodeId) -> bool {
    let others = alternatives(nodes, other);
    let fits_none = |value: NodeId| {
        let is_apart = |other: &NodeId| alternative_never_fits(nodes, value, *other);
        others.iter().all(is_apart)
    };
    alternatives(nodes, value).into_iter().all(fits_none)
}

/// The same for two of the [`alternatives`].
pub(super) fn alternative_never_fits(nodes: &[Node], value: NodeId, other: NodeId) -> bool {
    let (value, other) = (&nodes[value.0], &nodes[other.0]);
    match (&value.kind, &other.kind) {
        (Kind::Object(value), Kind::Object(other)) => object_never_fits(nodes, value, other),
        _ => are_plainly_apart(value, other),
    }
}

/// Whether the two are of different sorts, or are choices with nothing in common.
fn are_plainly_apart(one: &Node, other: &Node) -> bool {
    if let (Some(names), Some(others)) = (one.choices(), other.choices()) {
        let is_shared = |name: &&Name| {
            others
                .iter()
                .any(|other| name.spellings().any(|text| other.is(text)))
        };
        return !names.iter().any(is_shared);
    }
    if let (Some(numbers), Some(others)) = (one.listed_numbers(), other.listed_numbers()) {
        let others: Vec<_> = others.iter().map(|text| Exact::parse(text)).collect();
        return !numbers
            .iter()
            .any(|text| others.contains(&Exact::parse(text)));
    }
    let others = sorts(&other.kind);
    !sorts(&one.kind).iter().any(|sort| others.contains(sort))
}

fn object_never_fits(nodes: &[Node], value: &Object, other: &Object) -> bool {
    let is_closed = matches!(value.rest, Rest::Refused { .. });
    for field in other
        .fields
        .iter()
        .filter(|field| field.absent == Absent::Missing)
    {
        let cannot_be_given = match value.field(field.name.wire()) {
            None => is_closed,
            Some(own) => {
                let (own, wanted) = (&nodes[own.node.0], &nodes[field.node.0]);
                let is_option = |node: &Node| matches!(node.kind, Kind::Option(..));
                !is_option(own) && !is_option(wanted) && are_plainly_apart(own, wanted)
            }
        };
        if cannot_be_given {
            return true;
        }
    }
    let mut required = value
        .fields
        .iter()
        .filter(|field| field.absent == Absent::Missing);
    matches!(other.rest, Rest::Refused { by_serde: true })
        && required.any(|field| other.field(field.name.wire()).is_none())
}
