//! An answer as a tree that keeps every digit, every key and its order, whether or not it fits its
//! type. Repairs take answers apart and compare them in this form.

mod check;
mod conform;
mod parse;
mod settle;
#[cfg(feature = "schema")]
mod value;

use std::fmt;
use std::ops::Range;

pub(crate) use self::conform::Conformity;
use crate::shape::{NodeId, Segment, push_quoted};

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub content: Content,
    /// What the type has in this place, past any option and enum. `None` where it has nothing, and
    /// until the tree has been fitted to a shape.
    pub node: Option<NodeId>,
    /// Its bytes in the text that it was parsed from.
    pub span: Range<usize>,
    /// It was a word without quotes or a number such as `+5`, which not every type takes.
    pub is_irregular: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Null,
    Bool(bool),
    /// As it was written.
    Number(String),
    Text(String),
    List(Vec<Tree>),
    Object(Vec<(String, Tree)>),
}

/// Trees are equal if they are written the same, wherever they stood.
impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.content == other.content
    }
}

impl From<Content> for Tree {
    fn from(content: Content) -> Self {
        Self {
            content,
            node: None,
            span: 0..0,
            is_irregular: false,
        }
    }
}

impl Tree {
    fn at(content: Content, span: Range<usize>) -> Self {
        Self {
            span,
            ..content.into()
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub fn is_container(&self) -> bool {
        matches!(self.content, Content::List(_) | Content::Object(_))
    }

    /// The text, if this is one.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The members, if this is an object.
    pub fn members(&self) -> &[(String, Tree)] {
        match &self.content {
            Content::Object(members) => members,
            _ => &[],
        }
    }

    /// The items, if this is a list.
    pub fn items(&self) -> &[Tree] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    /// The value of the first member with this key.
    pub fn member(&self, key: &str) -> Option<&Tree> {
        let (_, value) = self.members().iter().find(|(known, _)| known == key)?;
        Some(value)
    }

    /// The items, or the members' values.
    pub fn children(&self) -> impl Iterator<Item = &Tree> {
        let values = self.members().iter().map(|(_, value)| value);
        values.chain(self.items())
    }

    /// The items, or the members' values, to change.
    pub fn children_mut(&mut self) -> Vec<&mut Tree> {
        match &mut self.content {
            Content::List(items) => items.iter_mut().collect(),
            Content::Object(members) => members.iter_mut().map(|(_, value)| value).collect(),
            _ => Vec::new(),
        }
    }

    /// Each child, with the step of a path that leads to it.
    pub fn steps(&self) -> impl Iterator<Item = (Segment, &Tree)> {
        let members = self.members().iter();
        let members = members.map(|(key, value)| (Segment::Key(key.clone()), value));
        members.chain((0..).map(Segment::Index).zip(self.items()))
    }

    /// Each bool, number and text in it, in order.
    pub fn leaves(&self) -> impl Iterator<Item = &Tree> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                let tree = pending.pop()?;
                if !tree.is_container() && !tree.is_null() {
                    return Some(tree);
                }
                let first_child = pending.len();
                pending.extend(tree.children());
                pending[first_child..].reverse();
            }
        })
    }

    pub fn get(&self, path: &[Segment]) -> Option<&Tree> {
        path.iter().try_fold(self, |tree, segment| match segment {
            Segment::Key(key) => tree.member(key),
            Segment::Index(index) => tree.items().get(*index),
        })
    }

    /// The tree at `path`. A member that is missing on the way is added as null.
    pub fn entry(&mut self, path: &[Segment]) -> Option<&mut Tree> {
        path.iter()
            .try_fold(self, |tree, segment| match (&mut tree.content, segment) {
                (Content::List(items), Segment::Index(index)) => items.get_mut(*index),
                (Content::Object(members), Segment::Key(key)) => {
                    let found = members.iter().position(|(known, _)| known == key);
                    let index = found.unwrap_or(members.len());
                    if found.is_none() {
                        members.push((key.clone(), Content::Null.into()));
                    }
                    Some(&mut members[index].1)
                }
                _ => None,
            })
    }

    /// Takes out the item or member at `path`.
    pub fn remove(&mut self, path: &[Segment]) {
        let Some((last, outer)) = path.split_last() else {
            return;
        };
        let Some(parent) = self.entry(outer) else {
            return;
        };
        match (&mut parent.content, last) {
            (Content::List(items), Segment::Index(index)) if *index < items.len() => {
                items.remove(*index);
            }
            (Content::Object(members), Segment::Key(key)) => {
                members.retain(|(known, _)| known != key)
            }
            _ => {}
        }
    }

    fn push_json(&self, json: &mut String) {
        let comma = |index| if index > 0 { "," } else { "" };
        match &self.content {
            Content::Null => json.push_str("null"),
            Content::Bool(flag) => json.push_str(if *flag { "true" } else { "false" }),
            Content::Number(digits) => json.push_str(digits),
            Content::Text(text) => push_quoted(json, text),
            Content::List(items) => {
                json.push('[');
                for (index, item) in items.iter().enumerate() {
                    json.push_str(comma(index));
                    item.push_json(json);
                }
                json.push(']');
            }
            Content::Object(members) => {
                json.push('{');
                for (index, (key, value)) in members.iter().enumerate() {
                    json.push_str(comma(index));
                    push_quoted(json, key);
                    json.push(':');
                    value.push_json(json);
                }
                json.push('}');
            }
        }
    }
}

/// As standard JSON on one line.
impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut json = String::new();
        self.push_json(&mut json);
        f.write_str(&json)
    }
}
