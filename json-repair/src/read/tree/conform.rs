//! Fits a tree to a shape: it undoes what the dialect asked for, and notes each value's node.

use super::parse::scanner;
use super::{Content, Tree};
use crate::read::align::Aligner;
use crate::read::reader::Reader;
use crate::shape::name::{Found, fold};
use crate::shape::{Absent, Kind, NO_CHOICE, NodeId, NoneAs, Object, Rest, Shape, find_variant};

/// Whether a tree had the forms that its dialect asks for, such as pairs for a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conformity {
    Full,
    /// Some part was left as it is, and could be misread as plain JSON.
    Partial,
}

impl Tree {
    /// Rewrites an answer to the node `id` of `shape` as the type itself would have it, with the
    /// paths that issues use. What does not fit is left as it is.
    pub fn conform(&mut self, shape: &Shape, id: NodeId, reader: Reader) -> Conformity {
        let mut fitter = Fitter {
            shape,
            is_strict: reader.strict,
            conformity: Conformity::Full,
        };
        fitter.fit(self, id);
        fitter.conformity
    }

    /// The variant of the enum `id` that this is.
    fn variant(&self, shape: &Shape, id: NodeId, is_strict: bool) -> Option<NodeId> {
        let json = self.to_string();
        let mut aligner = Aligner::new(scanner(&json), shape, None, is_strict);
        let variant = aligner.variant_at(&shape[id])?;
        shape
            .nodes
            .iter()
            .position(|node| std::ptr::eq(node, variant))
            .map(NodeId)
    }
}

struct Fitter<'s> {
    shape: &'s Shape,
    is_strict: bool,
    conformity: Conformity,
}

impl Fitter<'_> {
    fn fit(&mut self, tree: &mut Tree, mut id: NodeId) {
        tree.node = None;
        // A type may be its own variant or option, so the steps are counted.
        for _ in 0..=self.shape.nodes.len() {
            self.reshape(tree, id);
            id = match &self.shape[id].kind {
                Kind::Option(inner, none) if !is_none(tree, *none) => *inner,
                Kind::Option(inner, _) => {
                    tree.node = Some(*inner);
                    tree.content = Content::Null;
                    return;
                }
                Kind::Encoded(inner) => {
                    self.decode(tree);
                    *inner
                }
                Kind::Tagged { .. } | Kind::Untagged(_) => {
                    match tree.variant(self.shape, id, self.is_strict) {
                        Some(variant) => variant,
                        None => return self.leave_unfitted(tree),
                    }
                }
                _ => {
                    tree.node = Some(id);
                    return self.fit_children(tree, id);
                }
            };
        }
    }

    /// Without its variant, nothing tells which of a value's parts the dialect has rewritten.
    fn leave_unfitted(&mut self, tree: &Tree) {
        let is_rewritten =
            |kind: &Kind| matches!(kind, Kind::Encoded(_) | Kind::Map { pairs: true, .. });
        if !tree.is_null() && self.shape.nodes.iter().any(|node| is_rewritten(&node.kind)) {
            self.conformity = Conformity::Partial;
        }
    }

    fn decode(&mut self, tree: &mut Tree) {
        match tree.decoded() {
            Some(inner) => *tree = inner,
            None if matches!(tree.content, Content::Text(_)) => {
                self.conformity = Conformity::Partial
            }
            None => {}
        }
    }

    /// Gives the tree the form that the reader takes it in, such as a list for a lone object.
    fn reshape(&self, tree: &mut Tree, id: NodeId) {
        let kind = &self.shape[id].kind;
        let wants_list = matches!(kind, Kind::List { .. } | Kind::Tuple { .. });
        let wants_object = matches!(
            kind,
            Kind::Object(_) | Kind::Tagged { .. } | Kind::Map { .. }
        );
        let takes_list = wants_list
            || matches!(
                kind,
                Kind::Any
                    | Kind::Option(..)
                    | Kind::Encoded(_)
                    | Kind::Untagged(_)
                    | Kind::Map { pairs: true, .. }
            );
        let reshaped = match &tree.content {
            Content::Text(_) if wants_list || wants_object => tree.decoded(),
            Content::List(items) if items.len() == 1 && !takes_list => Some(items[0].clone()),
            Content::Object(_) if matches!(kind, Kind::List { .. }) => Some(Tree {
                content: Content::List(vec![tree.clone()]),
                node: None,
                span: tree.span.clone(),
            }),
            _ => None,
        };
        if let Some(reshaped) = reshaped.filter(|_| self.reader_takes(tree, id)) {
            *tree = reshaped;
            self.reshape(tree, id);
        }
    }

    /// Whether the reader has no complaint about the tree's own form, whatever it has about its parts.
    fn reader_takes(&self, tree: &Tree, id: NodeId) -> bool {
        let json = tree.to_string();
        let mut aligner = Aligner::new(scanner(&json), self.shape, None, self.is_strict);
        let log = aligner.gather(&self.shape[id]);
        log.fits_shape()
            || log
                .into_error()
                .is_some_and(|error| error.issues().iter().all(|issue| !issue.path().is_root()))
    }

    fn fit_children(&mut self, tree: &mut Tree, id: NodeId) {
        let shape = self.shape;
        self.undo_lowering(tree, &shape[id].kind);
        match (&shape[id].kind, &mut tree.content) {
            (Kind::Object(object), Content::Object(members)) => {
                members.retain_mut(|(key, value)| self.fit_member(object, key, value));
            }
            (Kind::Map { value: node, .. }, Content::Object(members)) => {
                members
                    .iter_mut()
                    .for_each(|(_, value)| self.fit(value, *node));
            }
            (Kind::External { variants, .. }, Content::Object(members)) => {
                for (key, value) in members {
                    let variant = self
                        .accepted(find_variant(variants, key))
                        .map(|index| &variants[index]);
                    if let Some((variant, body)) =
                        variant.and_then(|variant| Some((variant, variant.body?)))
                    {
                        variant.name.wire().clone_into(key);
                        self.fit(value, body);
                    }
                }
            }
            (Kind::List { item, .. }, Content::List(items)) => {
                items.iter_mut().for_each(|value| self.fit(value, *item));
            }
            (Kind::Tuple { items: nodes, .. }, Content::List(items)) => {
                items
                    .iter_mut()
                    .zip(nodes)
                    .for_each(|(value, node)| self.fit(value, *node));
            }
            (Kind::Any, Content::Object(members)) => {
                members
                    .iter_mut()
                    .for_each(|(_, value)| self.fit(value, id));
            }
            (Kind::Any, Content::List(items)) => {
                items.iter_mut().for_each(|value| self.fit(value, id))
            }
            _ => {}
        }
    }

    /// The index of a name that was found, unless it is in another style and reading is strict.
    fn accepted(&self, found: Option<Found>) -> Option<usize> {
        match found? {
            Found::Restyled(_) if self.is_strict => None,
            found => Some(found.index()),
        }
    }

    /// Gives whether the member stays, which a null that stands for the default does not.
    fn fit_member(&mut self, object: &Object, key: &mut String, value: &mut Tree) -> bool {
        let Some(index) = self.accepted(object.find(key)) else {
            match object.rest {
                Rest::Kept { value: node, .. } => self.fit(value, node),
                // The type has no use for it, so no repair has to keep it.
                Rest::Ignored => return false,
                Rest::Refused { .. } => {}
            }
            return true;
        };
        let field = &object.fields[index];
        field.name.wire().clone_into(key);
        self.fit(value, field.node);
        !(field.absent == Absent::DefaultAsNull && value.is_null())
    }

    fn undo_lowering(&mut self, tree: &mut Tree, kind: &Kind) {
        let raised = match (kind, &tree.content) {
            (Kind::Map { pairs: true, .. }, Content::List(pairs)) => pairs
                .iter()
                .map(as_member)
                .collect::<Option<_>>()
                .map(Content::Object),
            (
                Kind::Tuple {
                    keyed: true, items, ..
                },
                Content::Object(members),
            ) => {
                let item = |index: usize| tree.member(&index.to_string()).cloned();
                let all: Option<Vec<_>> = (0..items.len()).map(item).collect();
                all.filter(|all| all.len() == members.len())
                    .map(Content::List)
            }
            _ => return,
        };
        match raised {
            Some(content) => tree.content = content,
            None => self.conformity = Conformity::Partial,
        }
    }
}

fn is_none(tree: &Tree, spelling: NoneAs) -> bool {
    match &tree.content {
        Content::Text(text) => spelling == NoneAs::Choice && fold(text) == NO_CHOICE,
        _ => tree.is_null(),
    }
}

/// A `{"key", "value"}` as the member that it stands for.
fn as_member(pair: &Tree) -> Option<(String, Tree)> {
    let key = pair.member("key").filter(|_| pair.members().len() == 2)?;
    let key = match &key.content {
        Content::Text(text) => text.clone(),
        Content::Bool(_) | Content::Number(_) => key.to_string(),
        _ => return None,
    };
    Some((key, pair.member("value")?.clone()))
}
