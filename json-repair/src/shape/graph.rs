//! A whole shape: its nodes, its root, and what is worked out from them once.

use std::any::Any;
use std::collections::HashSet;
use std::ops::Index;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::value::RawValue;

use super::blueprint::Template;
use super::dialect::Dialect;
use super::memo::Memos;
use super::node::{Kind, Node, NodeId};

/// The key under which a dialect that needs an object gets any other root.
pub(crate) const ROOT_KEY: &str = "value";

/// The choice that stands for none, in a dialect that has one.
pub(crate) const NO_CHOICE: &str = "unknown";

#[derive(Debug)]
pub(crate) struct Shape {
    pub nodes: Vec<Node>,
    pub root: NodeId,
    pub repair_prompt: Option<Template>,
    /// The built value has to be walked: for `validate` rules, or to count what its sets and maps kept.
    pub has_validators: bool,
    /// The value is asked for under [`ROOT_KEY`].
    pub wrapped: bool,
    pub dialect: Dialect,
    /// So many nodes at the start are as the type has them. They describe JSON inside strings.
    pub(super) unlowered: usize,
    pub(super) derived: Derived,
}

/// What is worked out from a shape on first use.
#[derive(Debug, Default)]
pub(super) struct Derived {
    pub schema: OnceLock<Arc<RawValue>>,
    pub sketch: OnceLock<String>,
    pub identity: OnceLock<u64>,
    /// The fields that cannot be null, each as its object and its index there.
    pub never_null: OnceLock<HashSet<(NodeId, usize)>>,
    /// The reader's tables, whose type this layer does not know.
    pub for_reader: OnceLock<Box<dyn Any + Send + Sync>>,
    pub memos: Memos,
    pub lowered: Mutex<Vec<Arc<Shape>>>,
}

/// Whether a walk over nodes goes on into the JSON that a dialect puts inside strings.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strings {
    Entered,
    Skipped,
}

impl Index<NodeId> for Shape {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Shape {
    pub fn new(mut nodes: Vec<Node>, root: NodeId) -> Self {
        for (index, node) in nodes.iter_mut().enumerate() {
            if let Kind::Object(object) = &mut node.kind {
                object.id = NodeId(index);
            }
        }
        Self {
            nodes,
            root,
            repair_prompt: None,
            has_validators: false,
            wrapped: false,
            dialect: Dialect::FULL,
            unlowered: 0,
            derived: Derived::default(),
        }
    }

    /// What `make` works out from this shape. It runs once for each type `T`.
    pub fn memo<T: Send + Sync + 'static>(&self, make: fn(&Self) -> T) -> &T {
        self.derived.memos.get(|| make(self))
    }

    /// What the reader works out from this shape with `make`, which runs once. It has a slot of
    /// its own, which is quicker to reach than a memo.
    #[inline]
    pub fn for_reader<T: Any + Send + Sync>(&self, make: fn(&Self) -> T) -> &T {
        let kept = self.derived.for_reader.get_or_init(|| Box::new(make(self)));
        kept.downcast_ref().expect("the reader keeps one type here")
    }

    /// The shape of this list's items.
    pub fn of_items(&self) -> Option<Self> {
        Some(self.rooted_at(self.root_item()?))
    }

    /// The shape of one of this one's nodes.
    pub fn rooted_at(&self, root: NodeId) -> Self {
        Self {
            has_validators: self.has_validators,
            ..Self::new(self.nodes.clone(), root)
        }
    }

    /// The node under any `Option`.
    pub fn present(&self, id: NodeId) -> &Node {
        match self[id].kind {
            Kind::Option(inner, _) if inner != id => self.present(inner),
            _ => &self[id],
        }
    }

    /// Whether some value in it needs evidence, because a type is `grounded`.
    pub fn is_grounded(&self) -> bool {
        let reached = self.reachable(&[self.root], Strings::Entered);
        reached.into_iter().any(|id| self[id].is_grounded())
    }

    pub fn name(&self) -> Option<&str> {
        self[self.root].name.as_deref()
    }

    /// The name of the items' type, if this is a list of a declared type.
    pub fn item_name(&self) -> Option<&str> {
        self[self.root_item()?].name.as_deref()
    }

    pub(super) fn root_item(&self) -> Option<NodeId> {
        match self[self.root].kind {
            Kind::List { item, .. } => Some(item),
            _ => None,
        }
    }

    /// The dialect that the node is written in. No server looks at JSON inside a string.
    pub(super) fn dialect_at(&self, id: NodeId) -> Dialect {
        if id.0 < self.unlowered {
            Dialect::FULL
        } else {
            self.dialect
        }
    }

    pub(super) fn allows_null(&self, id: NodeId) -> bool {
        matches!(self[id].kind, Kind::Option(..) | Kind::Null | Kind::Any)
    }

    pub(super) fn children(&self, id: NodeId, strings: Strings) -> Vec<NodeId> {
        match &self[id].kind {
            Kind::Encoded(_) if strings == Strings::Skipped => Vec::new(),
            kind => kind.children(),
        }
    }

    /// The nodes `from` and everything in them, once each and in the order of the JSON.
    pub(super) fn reachable(&self, from: &[NodeId], strings: Strings) -> Vec<NodeId> {
        let mut seen = HashSet::new();
        let mut reached = Vec::new();
        let mut pending: Vec<_> = from.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                reached.push(id);
                pending.extend(self.children(id, strings).into_iter().rev());
            }
        }
        reached
    }

    pub(super) fn contains_itself(&self, id: NodeId, strings: Strings) -> bool {
        let parts = self.children(id, strings);
        self.reachable(&parts, strings).contains(&id)
    }
}
