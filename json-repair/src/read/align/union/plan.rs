//! What the shape alone tells about the variants of an untagged enum.

use std::collections::HashSet;
use std::ops::BitOr;
use std::ptr;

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
    const EACH: [Self; 5] = [
        Self::WORD,
        Self::NUMBER,
        Self::TEXT,
        Self::LIST,
        Self::OBJECT,
    ];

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

    /// The sorts in which serde is handed a value of `node` itself.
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
    /// For each sort, in the order of its bit, the index of its [`lead_variant`].
    leads: [Option<usize>; Sorts::EACH.len()],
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
    /// `is_built_by_serde` is false where no Rust enum stands behind the variants.
    pub fn new(shape: &Shape, ids: &[NodeId], is_built_by_serde: bool) -> Self {
        let reaches = Reach::of_each(shape, ids);
        let is_encoded = |node: &Node| matches!(node.kind, Kind::Encoded(_));
        let holds_encoded = reaches.iter().any(|reach| reach.has_part(is_encoded));
        // serde also reads the variants that it passes over, so an enum inside any of them counts.
        let is_exponential = |node: &Node| is_exponential(shape, node);
        let backtracks =
            is_built_by_serde && reaches.iter().any(|reach| reach.has_part(is_exponential));

        let mut variants = Vec::new();
        for index in 0..ids.len() {
            let mut variant = VariantPlan::new(shape, &reaches, index);
            let has_parts = variant.written_as.overlap(Sorts::LIST | Sorts::OBJECT);
            variant.needs_review |= holds_encoded || (backtracks && has_parts);
            variants.push(variant);
        }
        Self {
            leads: Sorts::EACH.map(|sort| lead_variant(shape, &variants, sort)),
            variants: variants.into(),
            backtracks,
            holds_encoded,
        }
    }

    /// The index of the [`lead_variant`] for a value that starts with `byte`.
    #[inline]
    pub(super) fn lead_for(&self, byte: u8) -> Option<usize> {
        self.leads[Sorts::starting_with(byte).0.trailing_zeros() as usize]
    }
}

/// The first variant of this `sort`, if it needs no trial: plain text, an integer, or the only
/// container of its sort.
fn lead_variant(shape: &Shape, variants: &[VariantPlan], sort: Sorts) -> Option<usize> {
    let is_of_sort = |variant: &VariantPlan| variant.written_as.overlap(sort);
    let first = variants.iter().position(is_of_sort)?;
    let needs_no_trial = match shape[variants[first].node].kind {
        Kind::Text(None) | Kind::Integer { .. } => true,
        Kind::Object(_) | Kind::Tagged { .. } | Kind::Map { .. } | Kind::List { .. } => {
            !variants[first + 1..].iter().any(is_of_sort)
        }
        _ => false,
    };
    needs_no_trial.then_some(first)
}

impl VariantPlan {
    fn new(shape: &Shape, reaches: &[Reach], index: usize) -> Self {
        let own = &reaches[index];
        let earlier = &reaches[..index];
        let later = &reaches[index + 1..];
        let may_take_own = |other: &Reach| other.meets(own, |a, b| may_take(shape, a, b));
        let may_fit_too = |other: &Reach| other.meets(own, |a, b| may_fit(shape, a, b));
        let is_formatted = |node: &Node| matches!(node.kind, Kind::Text(Some(_)));

        // The typed walk checks whichever variant is built, but not a type that is converted away.
        let may_escape_rules =
            |other: &Reach| other.has_part(|part| part.recheck().is_some()) && may_fit_too(other);
        let may_go_wrong = |other: &Reach| may_take_own(other) || may_escape_rules(other);

        let has_rival = own.has_part(can_be_flawed) && later.iter().any(may_fit_too);
        let is_contested = earlier.iter().any(may_take_own);
        let is_too_wide = own.has_part(is_too_wide);
        let can_fall_back = can_hold_user_code(&shape[own.id]) && later.iter().any(may_go_wrong);
        let passes_formats = earlier.iter().any(|other| other.has_part(is_formatted));
        Self {
            node: own.id,
            written_as: Sorts::of_all(&own.forms, Sorts::written_as),
            has_rival,
            is_contested,
            is_too_wide,
            can_fall_back,
            passes_formats,
            needs_review: has_rival
                || is_contested
                || is_too_wide
                || can_fall_back
                || passes_formats,
        }
    }
}

/// The nodes that a variant leads to.
struct Reach<'a> {
    id: NodeId,
    /// What a value can be as a whole, through options and unions.
    forms: Vec<&'a Node>,
    /// What a value can hold, at any depth.
    parts: Vec<&'a Node>,
}

impl<'a> Reach<'a> {
    fn of_each(shape: &'a Shape, ids: &[NodeId]) -> Vec<Self> {
        let stands_for = |kind: &Kind| match kind {
            Kind::Option(..) | Kind::Encoded(_) | Kind::Untagged(_) => kind.children(),
            _ => Vec::new(),
        };
        let of_variant = |&id: &NodeId| Self {
            id,
            forms: reachable(shape, id, stands_for),
            parts: reachable(shape, id, Kind::children),
        };
        ids.iter().map(of_variant).collect()
    }

    fn has_part(&self, is_it: impl Fn(&Node) -> bool) -> bool {
        self.parts.iter().any(|part| is_it(part))
    }

    /// Whether `holds` for some form of this variant and some form of `other`.
    fn meets(&self, other: &Self, holds: impl Fn(&Node, &Node) -> bool) -> bool {
        let holds_for = |own: &&Node| other.forms.iter().any(|form| holds(own, form));
        self.forms.iter().any(holds_for)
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

/// Whether `node` is a union with two variants that contain it and take the same sort of container.
fn is_exponential(shape: &Shape, node: &Node) -> bool {
    let Kind::Untagged(ids) = &node.kind else {
        return false;
    };
    let mut recursive = Reach::of_each(shape, ids);
    recursive.retain(|reach| reach.has_part(|part| ptr::eq(part, node)));
    let is_shared = |sort: Sorts| {
        let takes = |reach: &&Reach| Sorts::of_all(&reach.forms, Sorts::taken_by).overlap(sort);
        recursive.iter().filter(takes).count() > 1
    };
    is_shared(Sorts::LIST) || is_shared(Sorts::OBJECT)
}

/// Whether a value that is written as `meant` may fit `other` too.
fn may_fit(shape: &Shape, other: &Node, meant: &Node) -> bool {
    match (&other.kind, &meant.kind) {
        (Kind::Object(other), Kind::Object(meant)) => !lacks_required_key(shape, other, meant),
        _ => Sorts::written_as(other).overlap(Sorts::written_as(meant)),
    }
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
