//! Which types are written once and referred to by name, in a schema or a sketch.

use std::collections::{HashMap, HashSet};

use super::graph::{Shape, Strings};
use super::node::NodeId;

/// Past this many nodes, a schema refers to every repeated type. Inlining can grow exponentially.
const MOST_INLINED_NODES: usize = 1000;

/// Nodes, each with a name of its own.
#[derive(Default)]
pub(super) struct Definitions(Vec<(NodeId, String)>);

impl Definitions {
    pub fn name_of(&self, id: NodeId) -> Option<&str> {
        let (_, name) = self.0.iter().find(|(defined, _)| *defined == id)?;
        Some(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &str)> {
        self.0.iter().map(|(id, name)| (*id, name.as_str()))
    }

    /// The name must be safe in a `$ref`, and two instances of a generic type need one each.
    fn define(&mut self, id: NodeId, name: &str) {
        let stem = name.replace(|c: char| !c.is_alphanumeric(), "_");
        let mut label = stem.clone();
        let mut count = 1;
        while self.iter().any(|(_, taken)| taken == label) {
            count += 1;
            label = format!("{stem}{count}");
        }
        self.0.push((id, label));
    }
}

impl Shape {
    /// The named nodes with parts that are reached more than once. Writing these once keeps a schema
    /// or sketch finite and short.
    pub(super) fn repeated(&self, from: NodeId, strings: Strings) -> Definitions {
        let mut definitions = Definitions::default();
        let mut visited = HashSet::new();
        let mut pending = vec![from];
        while let Some(id) = pending.pop() {
            let children = self.children(id, strings);
            let is_repeat = !visited.insert(id);
            match &self[id].name {
                Some(name) if is_repeat && !children.is_empty() => {
                    if definitions.name_of(id).is_none() {
                        definitions.define(id, name);
                    }
                }
                _ => pending.extend(children.into_iter().rev()),
            }
        }
        definitions
    }

    /// The schema's `$defs`. Some servers trip over them, so a provider gets them only for recursion.
    pub(super) fn definitions(&self) -> Definitions {
        let repeated = self.repeated(self.root, Strings::Skipped);
        if self.dialect.is_exhaustive() {
            return repeated;
        }
        let mut recursive = Definitions(repeated.0.clone());
        recursive
            .0
            .retain(|(id, _)| self.contains_itself(*id, Strings::Skipped));
        let size: usize = self
            .times_written(&recursive, MOST_INLINED_NODES)
            .values()
            .sum();
        if size < MOST_INLINED_NODES {
            recursive
        } else {
            repeated
        }
    }

    /// How often a schema with these definitions spells out each node, counting up to `most` in all.
    pub(super) fn times_written(
        &self,
        definitions: &Definitions,
        most: usize,
    ) -> HashMap<NodeId, usize> {
        let mut times = HashMap::new();
        let mut pending = vec![self.root];
        pending.extend(definitions.iter().map(|(id, _)| id));
        for _ in 0..most {
            let Some(id) = pending.pop() else {
                break;
            };
            *times.entry(id).or_default() += 1;
            let children = self.children(id, Strings::Skipped).into_iter();
            pending.extend(children.filter(|child| definitions.name_of(*child).is_none()));
        }
        times
    }
}
