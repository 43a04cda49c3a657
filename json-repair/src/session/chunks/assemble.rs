//! Puts claims together as one value.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::claim::Claim;
use crate::check::Issue;
use crate::read::{Content, Tree};
use crate::session::evidence::Field;
use crate::session::item::Item;
use crate::session::portion::{Owners, core_of, member_node};
use crate::session::salvage::moved;
use crate::shape::{Absent, Kind, NodeId, Path, Segment, Shape};

/// A value, and where each claim went in it.
pub(crate) struct Assembly {
    /// `None` if there are no claims, and the type has no value for that.
    tree: Option<Tree>,
    /// In the order of the value, each with its index among the claims.
    placed: Vec<(Path, usize)>,
}

/// The value of `shape` that `claims` make. They have at most one value for each place outside a list.
pub(crate) fn assemble(shape: &Shape, claims: &[Claim]) -> Assembly {
    let mut assembler = Assembler {
        shape,
        claims,
        path: Vec::new(),
        placed: Vec::new(),
    };
    let tree = assembler.value(shape.root, (0..claims.len()).collect());
    Assembly {
        tree,
        placed: assembler.placed,
    }
}

impl Assembly {
    pub fn json(&self) -> Option<String> {
        self.tree.as_ref().map(Tree::to_string)
    }

    /// Shares out the value's `issues`: those of each claim, by its index and with the paths that
    /// they have in its chunk, and the others.
    pub fn blame(
        &self,
        issues: &[Issue],
        claims: &[Claim],
    ) -> (BTreeMap<usize, Vec<Issue>>, Vec<Issue>) {
        let owners = Owners::new(self.placed.iter().map(|(path, _)| path));
        let mut blamed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut others = Vec::new();
        for issue in issues {
            let Some(owner) = owners.of(issue.path()) else {
                others.push(issue.clone());
                continue;
            };
            let (_, index) = self.placed[owner];
            blamed
                .entry(index)
                .or_default()
                .push(moved(issue, &claims[index].path));
        }
        (blamed, others)
    }

    /// The issues of the claims, at their paths in the value.
    pub fn issues(&self, claims: &[Claim]) -> Vec<Issue> {
        let mut issues = Vec::new();
        for (path, index) in &self.placed {
            issues.extend(claims[*index].issues.iter().map(|issue| moved(issue, path)));
        }
        issues
    }

    /// The items of the value's lists.
    pub fn items(&self, claims: &[Claim]) -> Vec<Item> {
        let placed = self
            .placed
            .iter()
            .map(|(path, index)| (path, &claims[*index]));
        let items = placed.filter(|(_, claim)| claim.is_item());
        let item = |(path, claim): (&Path, &Claim)| Item {
            path: path.clone(),
            ..claim.to_item()
        };
        items.map(item).collect()
    }

    /// The fields of the claims, and then those of `absences` that no chunk had a value for.
    pub fn fields(&self, mut claims: Vec<Claim>, absences: Vec<Field>) -> Vec<Field> {
        let mut fields = Vec::new();
        let mut filled = HashSet::new();
        for (path, index) in &self.placed {
            let path = path.segments();
            filled.extend((0..path.len()).map(|len| &path[..len]));
            if !claims[*index].is_item() {
                filled.insert(path);
            }
            for mut field in std::mem::take(&mut claims[*index].fields) {
                field.path = path.iter().chain(field.path.segments()).cloned().collect();
                fields.push(field);
            }
        }
        let mut seen = HashSet::new();
        for mut absence in absences {
            let path = absence.path.segments();
            let Some((_, outer)) = path.split_last() else {
                continue;
            };
            if filled.contains(path)
                || self.at(outer).is_none()
                || !seen.insert(absence.path.clone())
            {
                continue;
            }
            if let Some(empty) = self.at(path) {
                absence.value = empty.to_string();
            }
            fields.push(absence);
        }
        fields
    }

    fn at(&self, path: &[Segment]) -> Option<&Tree> {
        self.tree.as_ref()?.get(path).filter(|tree| !tree.is_null())
    }
}

struct Assembler<'a> {
    shape: &'a Shape,
    claims: &'a [Claim],
    path: Vec<Segment>,
    placed: Vec<(Path, usize)>,
}

impl Assembler<'_> {
    /// The value at the current path, which the claims at `indices` lie in.
    fn value(&mut self, id: NodeId, mut indices: Vec<usize>) -> Option<Tree> {
        if indices.is_empty() && matches!(self.shape[id].kind, Kind::Option(..)) {
            return Some(Content::Null.into());
        }
        let depth = self.path.len();
        let is_inside = |index: &usize| self.claims[*index].path.segments().len() > depth;
        if !indices.is_empty() && !indices.iter().any(is_inside) {
            return Some(self.place(indices[0]));
        }
        // One chunk's faulty answer in place of a list must not hide the other chunks' items.
        indices.retain(is_inside);
        match &self.shape[core_of(self.shape, id)].kind {
            Kind::List { set, .. } => Some(self.list(indices, *set)),
            kind @ (Kind::Object(_) | Kind::Map { .. }) => self.record(kind, indices),
            _ => None,
        }
    }

    fn place(&mut self, index: usize) -> Tree {
        self.placed
            .push((self.path.iter().cloned().collect(), index));
        self.claims[index].tree.clone()
    }

    /// A set has each value once, however many places the document has it in.
    fn list(&mut self, indices: Vec<usize>, is_set: bool) -> Tree {
        let mut items = Vec::new();
        let mut seen = HashSet::new();
        for index in indices {
            if is_set && !seen.insert(self.claims[index].json()) {
                continue;
            }
            self.path.push(Segment::Index(items.len()));
            items.push(self.place(index));
            self.path.pop();
        }
        Content::List(items).into()
    }

    fn record(&mut self, kind: &Kind, indices: Vec<usize>) -> Option<Tree> {
        let fields = match kind {
            Kind::Object(object) => object.fields.as_slice(),
            _ => &[],
        };
        let has_claims = !indices.is_empty();
        let mut keys: Vec<&str> = fields.iter().map(|field| field.name.wire()).collect();
        let mut groups: HashMap<&str, Vec<usize>> =
            keys.iter().map(|key| (*key, Vec::new())).collect();
        for index in indices {
            if let Segment::Key(key) = &self.claims[index].path.segments()[self.path.len()] {
                let group = groups.entry(key).or_insert_with(|| {
                    keys.push(key);
                    Vec::new()
                });
                group.push(index);
            }
        }
        let mut members = Vec::new();
        for (position, key) in keys.into_iter().enumerate() {
            let group = groups.remove(key).unwrap_or_default();
            let is_needed = fields
                .get(position)
                .is_some_and(|field| field.absent == Absent::Missing);
            if group.is_empty() && !is_needed {
                continue;
            }
            self.path.push(Segment::Key(key.to_owned()));
            let value = member_node(kind, key).and_then(|node| self.value(node, group));
            self.path.pop();
            match value {
                Some(value) => members.push((key.to_owned(), value)),
                None if has_claims => {}
                None => return None,
            }
        }
        Some(Content::Object(members).into())
    }
}
