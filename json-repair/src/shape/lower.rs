//! Rewrites a shape to fit a dialect. The result still describes the same Rust type, so reading a
//! reply with it undoes the lowering.

use std::sync::{Arc, PoisonError};

use super::dialect::{Dialect, Optional};
use super::graph::*;
use super::name::{self, Name};

impl Shape {
    pub fn lowered(self: &Arc<Self>, dialect: Dialect) -> Arc<Self> {
        if dialect == self.dialect {
            return Arc::clone(self);
        }
        let mut known = self
            .derived
            .lowered
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(shape) = known.iter().find(|shape| shape.dialect == dialect) {
            return Arc::clone(shape);
        }
        let shape = Arc::new(self.lower(dialect));
        known.push(Arc::clone(&shape));
        shape
    }

    fn lower(&self, dialect: Dialect) -> Self {
        let mut lowering = Lowering {
            original: self,
            dialect,
            nodes: self.nodes.clone(),
            lowered: vec![None; self.nodes.len()],
            open: Vec::new(),
            is_in_union: self.nodes_in_unions(),
        };
        let root = lowering.node(self.root);
        let is_object = matches!(lowering.nodes[root.0].kind, Kind::Object(_));
        Self {
            wrapped: dialect.object_root && !is_object,
            dialect,
            repair_prompt: self.repair_prompt,
            has_validators: self.has_validators,
            ..Self::new(lowering.nodes, root)
        }
    }
}

/// Lowered nodes are added after the originals, which stay for the JSON that goes inside strings.
struct Lowering<'a> {
    original: &'a Shape,
    dialect: Dialect,
    nodes: Vec<Node>,
    lowered: Vec<Option<NodeId>>,
    open: Vec<NodeId>,
    /// For each original node, whether an untagged enum can reach it.
    is_in_union: Vec<bool>,
}

impl Lowering<'_> {
    fn add(&mut self, kind: Kind) -> NodeId {
        self.nodes.push(kind.into());
        NodeId(self.nodes.len() - 1)
    }

    fn has_free_keys(&self, id: NodeId) -> bool {
        match &self.original[id].kind {
            Kind::Any
            | Kind::Object(Object {
                rest: Rest::Kept { .. },
                ..
            }) => true,
            Kind::Tagged { variants, .. } => variants
                .iter()
                .filter_map(|v| v.body)
                .any(|body| self.has_free_keys(body)),
            _ => false,
        }
    }

    /// Whether `option` holds a choice, and [`NO_CHOICE`] could mean nothing else there: neither one
    /// of its own, nor text in another variant.
    fn has_room_for_none(&self, option: NodeId, inner: NodeId) -> bool {
        let is_taken = |name: &&Name| name::find([*name].into_iter(), NO_CHOICE).is_some();
        !self.is_in_union[option.0]
            && self.nodes[inner.0]
                .choices()
                .is_some_and(|names| !names.iter().any(is_taken))
    }

    fn node(&mut self, id: NodeId) -> NodeId {
        let recurs = self.open.contains(&id);
        if (recurs && !self.dialect.recursion)
            || (!self.dialect.open_objects && self.has_free_keys(id))
        {
            return self.add(Kind::Encoded(id));
        }
        if let Some(lowered) = self.lowered[id.0] {
            return lowered;
        }
        let lowered = self.add(Kind::Any);
        self.lowered[id.0] = Some(lowered);
        self.open.push(id);
        let mut node = self.original[id].clone();
        for child in node.kind.children_mut() {
            *child = self.node(*child);
        }
        self.open.pop();
        match &mut node.kind {
            Kind::Option(inner, none)
                if self.dialect.none_is_a_choice && self.has_room_for_none(id, *inner) =>
            {
                *none = NoneAs::Choice;
            }
            Kind::Map { pairs, .. } => *pairs = !self.dialect.open_objects,
            Kind::Tuple { keyed, .. } => *keyed = !self.dialect.tuples,
            Kind::Object(object) if self.dialect.optional != Optional::Omitted => {
                let Kind::Object(original) = &self.original[id].kind else {
                    unreachable!("it is a clone")
                };
                for (field, was) in object.fields.iter_mut().zip(&original.fields) {
                    if field.absent == Absent::Default && !self.original.allows_null(was.node) {
                        field.absent = Absent::DefaultAsNull;
                    }
                }
            }
            _ => {}
        }
        self.nodes[lowered.0] = node;
        lowered
    }
}

impl Shape {
    fn nodes_in_unions(&self) -> Vec<bool> {
        let is_union =
            |node: &&Node| matches!(&node.kind, Kind::Untagged(variants) if variants.len() > 1);
        let mut pending: Vec<_> = self
            .nodes
            .iter()
            .filter(is_union)
            .flat_map(|node| node.kind.children())
            .collect();
        let mut is_reached = vec![false; self.nodes.len()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_reached[id.0], true) {
                pending.extend(self[id].kind.children());
            }
        }
        is_reached
    }

    pub(super) fn allows_null(&self, id: NodeId) -> bool {
        matches!(self[id].kind, Kind::Option(..) | Kind::Null | Kind::Any)
    }
}
