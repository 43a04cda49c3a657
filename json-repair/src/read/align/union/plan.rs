//! What the shape alone tells about the variants of an untagged enum.

use std::collections::HashSet;
use std::ops::BitOr;

use super::rehearsal::{can_be_absent, is_too_wide, takes_list_as_fields};
use crate::shape::{Field, Kind, Node, NodeId, Object, Rest, Shape};

/// A set of the sorts of JSON value.
#[derive(Clone, Copy)]
pub(super) struct Sorts(u8);

impl Sorts {
    const NONE: Self = Self(0);
    /// A bool or a null.
    const WORD: Self = Self(1);
    const NUMBER: Self = Self(2);
    const TEXT: Self = Self(4);
    const LIST: Self = Self(8);
    const OBJECT: Self = Self(16);
    const ALL: Self = Self(31);

    /// The sort of a value that starts with `byte`.
    #[inline]
    pub fn starting_with(byte: u8) -> Self {
        match byte {
            b'{' => Self::OBJECT,
            b'[' => Self::LIST,
            b'-' | b'0'..=b'9' => Self::NUMBER,
            b'"' | b'\'' | 0x80.. => Self::TEXT,
            _ => Self::WORD,
        }
    }

    #[inline]
    pub fn overlap(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The sorts in which serde is handed a value of `node`, apart from the nodes that it stands for.
    fn handed_as(node: &Node) -> Self {
        match node.kind {
            Kind::Any => Self::ALL,
            Kind::Null | Kind::Bool | Kind::Option(..) => Self::WORD,
            Kind::Integer { .. } | Kind::Float { .. } => Self::NUMBER,
            Kind::Decimal { .. } | Kind::Text(_) | Kind::Choice { .. } => Self::TEXT,
            Kind::List { .. } | Kind::Tuple { .. } => Self::LIST,
            Kind::Map { .. } | Kind::Object(_) | Kind::Tagged { .. } => Self::OBJECT,
            Kind::External { .. } => Self::TEXT | Self::OBJECT,
            Kind::Untagged(_) | Kind::Encoded(_) => Self::NONE,
        }
    }

    /// The sorts in which a reply may write it without a conversion.
    fn written_as(node: &Node) -> Self {
        let also = match node.kind {
            Kind::Decimal { .. } => Self::NUMBER,
            Kind::Encoded(_) => Self::TEXT,
            Kind::Map { pairs: true, .. } => Self::LIST,
            Kind::Tuple { keyed: true, .. } => Self::OBJECT,
            _ => Self::NONE,
        };
        Self::handed_as(node) | also
    }

    /// The sorts from which serde may build it.
    fn taken_by(node: &Node) -> Self {
        let also = match node.kind {
            Kind::Decimal { .. } => Self::NUMBER,
            Kind::Choice { .. } => Self::OBJECT,
            Kind::Tagged { .. } => Self::LIST,
            Kind::Object(_) if takes_list_as_fields(node) => Self::LIST,
            _ => Self::NONE,
        };
        Self::handed_as(node) | also
    }

    fn of_all(nodes: &[&Node], of_node: fn(&Node) -> Self) -> Self {
        let each = nodes.iter().map(|node| of_node(node));
        each.fold(Self::NONE, Self::bitor)
    }
}

impl BitOr for Sorts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub(in crate::read::align) struct UnionPlan {
    pub(super) variants: Box<[VariantPlan]>,
    /// serde may read the same nested value once for each of several variants, and do so again at
    /// every level below, which takes exponential time.
    pub(super) backtracks: bool,
    /// Some variant has JSON inside a string, which another could take for text.
    pub(super) holds_encoded: bool,
}

pub(super) struct VariantPlan {
    pub node: NodeId,
    pub written_as: Sorts,
    /// A value may fit this variant with a flaw, and a later one without.
    pub has_rival: bool,
    /// serde may build a value of this variant as an earlier one.
    pub is_contested: bool,
    /// It holds a 128-bit integer, which serde cannot read from its buffer.
    pub is_too_wide: bool,
    /// If the user's own code refuses a value of this variant, serde may build a later one.
    pub can_fall_back: bool,
    /// On the way to this variant, a date or the like may refuse some text.
    pub passes_formats: bool,
    /// One of the above holds, or one of the flags of the enum.
    pub needs_review: bool,
}

impl UnionPlan {
    pub fn new(shape: &Shape, ids: &[NodeId]) -> Self {
        let forms: Vec<_> = ids.iter().map(|id| forms_of(shape, *id)).collect();
        let parts: Vec<_> = ids.iter().map(|id| parts_of(shape, *id)).collect();
        let written: Vec<_> = forms
            .iter()
            .map(|forms| Sorts::of_all(forms, Sorts::written_as))
            .collect();
        let is_encoded = |node: &&Node| matches!(node.kind, Kind::Encoded(_));
        let holds_encoded = parts.iter().flatten().any(is_encoded);
        let backtracks = backtracks(ids, &forms, &parts);

        let plan_variant = |index: usize| {
            let is_alike = |later: &Sorts| later.overlap(written[index]);
            let has_rival = written[index + 1..].iter().any(is_alike)
                && parts[index].iter().any(|part| can_be_flawed(part));
            let mut earlier_forms = forms[..index].iter().flatten();
            let is_contested = earlier_forms
                .any(|earlier| forms[index].iter().any(|own| may_take(shape, earlier, own)));
            let is_too_wide = parts[index].iter().any(|part| is_too_wide(part));
            let mut later_forms = forms[index + 1..].iter().flatten();
            let can_fall_back = can_hold_user_code(&shape[ids[index]])
                && later_forms
                    .any(|later| forms[index].iter().any(|own| may_take(shape, later, own)));
            let is_formatted = |part: &&Node| matches!(part.kind, Kind::Text(Some(_)));
            let passes_formats = parts[..index].iter().flatten().any(is_formatted);
            let has_parts = written[index].overlap(Sorts::LIST | Sorts::OBJECT);
            VariantPlan {
                node: ids[index],
                written_as: written[index],
                has_rival,
                is_contested,
                is_too_wide,
                can_fall_back,
                passes_formats,
                needs_review: has_rival
                    || is_contested
                    || is_too_wide
                    || can_fall_back
                    || passes_formats
                    || holds_encoded
                    || (backtracks && has_parts),
            }
        };
        Self {
            variants: (0..ids.len()).map(plan_variant).collect(),
            backtracks,
            holds_encoded,
        }
    }
}

/// The node `from` and all that can be reached from it by way of `next`.
fn reachable(shape: &Shape, from: NodeId, next: fn(&Kind) -> Vec<NodeId>) -> Vec<&Node> {
    let mut visited = HashSet::new();
    let mut nodes = Vec::new();
    let mut pending = vec![from];
    while let Some(id) = pending.pop() {
        if visited.insert(id) {
            nodes.push(&shape[id]);
            pending.extend(next(&shape[id].kind));
        }
    }
    nodes
}

/// The nodes that a value of `id` can be as a whole.
fn forms_of(shape: &Shape, id: NodeId) -> Vec<&Node> {
    reachable(shape, id, |kind| match kind {
        Kind::Option(..) | Kind::Encoded(_) | Kind::Untagged(_) => kind.children(),
        _ => Vec::new(),
    })
}

/// The nodes of a value of `id`, at any depth.
fn parts_of(shape: &Shape, id: NodeId) -> Vec<&Node> {
    reachable(shape, id, Kind::children)
}

/// Whether a variant that contains the enum itself takes the same sort of container as a later one.
fn backtracks(ids: &[NodeId], forms: &[Vec<&Node>], parts: &[Vec<&Node>]) -> bool {
    let is_this_enum = |node: &&Node| matches!(&node.kind, Kind::Untagged(other) if other == ids);
    let takes = |index: usize, sort| Sorts::of_all(&forms[index], Sorts::taken_by).overlap(sort);
    [Sorts::LIST, Sorts::OBJECT].into_iter().any(|sort| {
        let recurs = |&index: &usize| takes(index, sort) && parts[index].iter().any(is_this_enum);
        (0..ids.len()).filter(recurs).count() > 1
    })
}

/// Whether a value can fit `node` and yet break a rule, lose digits or lose its text.
fn can_be_flawed(node: &Node) -> bool {
    let loses = matches!(
        node.kind,
        Kind::Float { .. } | Kind::Choice { open: true, .. } | Kind::External { open: true, .. }
    );
    loses || node.rules.is_some()
}

/// Whether `node` is more than a scalar of the standard library, which takes all that fits it.
fn can_hold_user_code(node: &Node) -> bool {
    let is_scalar = matches!(
        node.kind,
        Kind::Null
            | Kind::Bool
            | Kind::Integer { .. }
            | Kind::Float { .. }
            | Kind::Decimal { .. }
            | Kind::Text(_)
    );
    !is_scalar || node.name.is_some()
}

/// Whether serde may build `taker` from a value of `meant` that does not fit `taker`.
fn may_take(shape: &Shape, taker: &Node, meant: &Node) -> bool {
    let takes_the_sort = Sorts::taken_by(taker).overlap(Sorts::handed_as(meant));
    match (&taker.kind, &meant.kind) {
        _ if taker.rules.is_some() => takes_the_sort,
        // serde is as strict about these as we are.
        (Kind::Text(None), Kind::Text(_)) => false,
        (Kind::Any | Kind::Null | Kind::Bool | Kind::Option(..), _) => false,
        (Kind::Integer { .. }, Kind::Integer { .. } | Kind::Float { .. }) => false,
        (Kind::Choice { open: false, .. }, Kind::Text(_)) => false,
        (Kind::Object(taker), Kind::Object(meant)) => !lacks_required_key(shape, taker, meant),
        _ => takes_the_sort,
    }
}

/// Whether `taker` needs a key that no value of `meant` has.
fn lacks_required_key(shape: &Shape, taker: &Object, meant: &Object) -> bool {
    if matches!(meant.rest, Rest::Kept { .. }) {
        return false;
    }
    let is_given = |field: &Field| {
        let mut given = meant.fields.iter();
        given.any(|other| field.name.is(other.name.wire()))
    };
    let mut fields = taker.fields.iter();
    fields.any(|field| !can_be_absent(shape, field) && !is_given(field))
}
