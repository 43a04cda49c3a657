//! Fits a tree to a shape: it undoes what the dialect asked for, and notes each value's node.

use super::{Content, Tree};
use crate::check::Layer;
use crate::read::reader::Reader;
use crate::shape::name::{Found, fold};
use crate::shape::{
    Absent, Kind, NO_CHOICE, NodeId, NoneAs, Object, Rest, Shape, Variant, find_variant,
};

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
            reader,
            conformity: Conformity::Full,
        };
        fitter.fit(self, id);
        fitter.conformity
    }
}

struct Fitter<'s> {
    shape: &'s Shape,
    reader: Reader,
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
                    match tree.variant(self.shape, id, self.reader) {
                        Some(variant) => variant,
                        None => return self.leave_unfitted(tree),
                    }
                }
                _ => {
                    tree.node = Some(id);
                    if self.is_stray(tree, id) {
                        self.conformity = Conformity::Partial;
                    }
                    return self.fit_children(tree, id);
                }
            };
        }
    }

    /// Whether `tree` would pass for a text once it is written as JSON, although it was none: `nil`
    /// is not "nil", and `+44` is not "44".
    fn is_stray(&self, tree: &Tree, id: NodeId) -> bool {
        if !tree.is_irregular {
            return false;
        }
        let node = &self.shape[id];
        match (&node.kind, tree.text()) {
            (
                Kind::Choice {
                    options: variants,
                    open: true,
                }
                | Kind::External {
                    variants,
                    open: true,
                },
                Some(word),
            ) => find_variant(variants, word).is_none(),
            (Kind::Text(_), _) => !node.is_choice(),
            (Kind::Any, word) => word.is_some(),
            _ => false,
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
        let wants_container = matches!(
            kind,
            Kind::List { .. }
                | Kind::Tuple { .. }
                | Kind::Object(_)
                | Kind::Tagged { .. }
                | Kind::Map { .. }
        );
        let reshaped = match &tree.content {
            Content::Text(_) if wants_container => tree.decoded(),
            Content::List(items) if items.len() == 1 && !takes_list(kind) => Some(items[0].clone()),
            Content::Object(_) if matches!(kind, Kind::List { .. }) => Some(Tree::at(
                Content::List(vec![tree.clone()]),
                tree.span.clone(),
            )),
            _ => None,
        };
        if let Some(reshaped) = reshaped.filter(|_| self.reader_takes(tree, id)) {
            *tree = reshaped;
            self.reshape(tree, id);
        }
    }

    /// Whether the reader has no complaint about the tree's own form, whatever it has about its parts.
    fn reader_takes(&self, tree: &Tree, id: NodeId) -> bool {
        let Some(error) = tree.error_as(self.shape, id, self.reader, None) else {
            return true;
        };
        let is_about_form = error.issues().iter().any(|issue| issue.path().is_root());
        error.layer() == Layer::Semantic || !is_about_form
    }

    fn fit_children(&mut self, tree: &mut Tree, id: NodeId) {
        let shape = self.shape;
        self.undo_lowering(tree, &shape[id].kind);
        match (&shape[id].kind, &mut tree.content) {
            (Kind::Object(object), Content::Object(members)) => {
                members.retain_mut(|(key, value)| self.fit_member(object, key, value));
            }
            (Kind::External { variants, .. }, Content::Object(members)) => {
                for (key, value) in members {
                    self.fit_variant(variants, key, value);
                }
            }
            (Kind::Tuple { items: nodes, .. }, Content::List(items)) => {
                for (item, node) in items.iter_mut().zip(nodes) {
                    self.fit(item, *node);
                }
            }
            (Kind::Map { value: node, .. }, Content::Object(_))
            | (Kind::List { item: node, .. }, Content::List(_)) => self.fit_each(tree, *node),
            (Kind::Any, _) => self.fit_each(tree, id),
            _ => {}
        }
    }

    fn fit_each(&mut self, parent: &mut Tree, id: NodeId) {
        for child in parent.children_mut() {
            self.fit(child, id);
        }
    }

    fn fit_variant(&mut self, variants: &[Variant], key: &mut String, value: &mut Tree) {
        let Some(index) = self.accepted(find_variant(variants, key)) else {
            return;
        };
        if let Some(body) = variants[index].body {
            variants[index].name.wire().clone_into(key);
            self.fit(value, body);
        }
    }

    /// The index of a name that was found, unless it is in another style and reading is strict.
    fn accepted(&self, found: Option<Found>) -> Option<usize> {
        match found? {
            Found::Restyled(_) if self.reader.strict => None,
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
            (Kind::Map { pairs: true, .. }, Content::List(pairs)) => as_object(pairs),
            (
                Kind::Tuple {
                    keyed: true, items, ..
                },
                Content::Object(_),
            ) => as_list(tree, items.len()),
            _ => return,
        };
        match raised {
            Some(content) => tree.content = content,
            None => self.conformity = Conformity::Partial,
        }
    }
}

fn takes_list(kind: &Kind) -> bool {
    matches!(
        kind,
        Kind::List { .. }
            | Kind::Tuple { .. }
            | Kind::Any
            | Kind::Option(..)
            | Kind::Encoded(_)
            | Kind::Untagged(_)
            | Kind::Map { pairs: true, .. }
    )
}

/// An object with just the keys `0`, `1` and so on, as the list of `len` items that it stands for.
fn as_list(object: &Tree, len: usize) -> Option<Content> {
    let item = |index: usize| object.member(&index.to_string()).cloned();
    let items = (0..len).map(item).collect::<Option<_>>()?;
    (object.members().len() == len).then_some(Content::List(items))
}

fn as_object(pairs: &[Tree]) -> Option<Content> {
    let members = pairs.iter().map(as_member).collect::<Option<_>>()?;
    Some(Content::Object(members))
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
