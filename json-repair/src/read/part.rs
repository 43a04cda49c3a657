//! The parts of a well-formed answer by their paths, and an answer with some parts replaced.
//!
//! Replacing is done on the text, so what is not replaced stays the same to the byte.

use std::ops::Range;

use super::align::Aligner;
use super::scan::Scanner;
use crate::shape::Notes;
use crate::shape::name::{Name, fold};
use crate::shape::{Kind, Node, NodeId, Path, Segment, Shape, find_variant, quoted};

/// An answer's text, from its first byte.
#[derive(Clone, Copy)]
pub(crate) struct Document<'a> {
    pub shape: &'a Shape,
    pub text: &'a str,
}

/// A field or an item that can be asked for alone.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub path: Path,
    pub node: NodeId,
    /// Set for a struct's field.
    pub field: Option<Name>,
    pub notes: Notes,
    /// `None` for a member that is missing.
    pub span: Option<Range<usize>>,
    /// The object or list that holds it.
    pub parent: Range<usize>,
    /// The length of each list on the way to it.
    pub list_lens: Vec<usize>,
}

struct Entry {
    key: Option<String>,
    span: Range<usize>,
}

impl Document<'_> {
    fn scanner(&self, at: usize) -> Scanner<'_> {
        // The text has passed the caller's limit already.
        Scanner {
            pos: at,
            ..Scanner::new(self.text, usize::MAX / 2)
        }
    }

    /// The entries of the object or list at `at`, and its end.
    fn entries(&self, at: usize) -> Option<(Vec<Entry>, usize)> {
        let mut scan = self.scanner(at);
        let closer = match scan.peek().ok()? {
            b'{' => b'}',
            b'[' => b']',
            _ => return None,
        };
        scan.open().ok()?;
        let mut entries = Vec::new();
        while scan.next_entry(entries.is_empty(), closer).ok()? {
            let key = if closer == b'}' {
                Some(scan.key().ok()?)
            } else {
                None
            };
            let key = key.map(|key| scan.get(key).to_owned());
            scan.peek().ok()?;
            let start = scan.pos;
            scan.skip_value().ok()?;
            entries.push(Entry {
                key,
                span: start..scan.pos,
            });
        }
        Some((entries, scan.pos))
    }

    /// Where the answer ends, since the text may go on.
    pub fn end(&self) -> usize {
        self.entries(0).map_or(self.text.len(), |(_, end)| end)
    }

    /// How many members or items the answer has at the top.
    pub fn width(&self) -> usize {
        self.entries(0).map_or(0, |(entries, _)| entries.len())
    }

    /// The text of the other entries beside `part`.
    pub fn siblings(&self, part: &Part) -> Vec<&str> {
        let entries = self
            .entries(part.parent.start)
            .map_or_else(Vec::new, |(entries, _)| entries);
        entries
            .into_iter()
            .filter(|entry| Some(&entry.span) != part.span.as_ref())
            .map(|entry| &self.text[entry.span])
            .collect()
    }

    /// The part at `path`, or else the smallest one that holds it. `None` if that is the whole.
    pub fn part(&self, path: &Path) -> Option<Part> {
        let mut found: Option<Part> = None;
        for segment in path.segments() {
            let (node, at) = match &found {
                None => (self.shape.root, 0),
                Some(Part {
                    node,
                    span: Some(span),
                    ..
                }) => (*node, span.start),
                Some(_) => break,
            };
            let Some(mut part) = self.child(self.shape.present(node), at, segment) else {
                break;
            };
            if let Some(outer) = found {
                part.path = outer
                    .path
                    .segments()
                    .iter()
                    .chain(part.path.segments())
                    .cloned()
                    .collect();
                part.list_lens.extend(outer.list_lens);
            }
            found = Some(part);
        }
        found
    }

    fn child(&self, node: &Node, at: usize, segment: &Segment) -> Option<Part> {
        let (entries, end) = self.entries(at)?;
        let is_list = self.text.as_bytes()[at] == b'[';
        let part = |node, notes, span| Part {
            path: [segment.clone()].into_iter().collect(),
            node,
            field: None,
            notes,
            span,
            parent: at..end,
            list_lens: Vec::from_iter(is_list.then_some(entries.len())),
        };
        // A key that comes twice has no one place.
        let only = |is_it: &dyn Fn(&str) -> bool| {
            let mut matches = entries
                .iter()
                .filter(|entry| entry.key.as_deref().is_some_and(is_it));
            let first = matches.next().map(|entry| entry.span.clone());
            matches.next().is_none().then_some(first)
        };
        match (&node.kind, segment, is_list) {
            (Kind::Tagged { .. }, _, false) => {
                let mut aligner = Aligner::new(self.scanner(at), self.shape, None, false);
                self.child(aligner.variant_at(node)?, at, segment)
            }
            (Kind::Object(object), Segment::Key(key), false) => {
                let index = object
                    .fields
                    .iter()
                    .position(|field| field.name.wire() == key)?;
                let span =
                    only(&|key| object.find(key).is_some_and(|found| found.index() == index))?;
                let field = &object.fields[index];
                Some(Part {
                    field: Some(field.name.clone()),
                    ..part(field.node, field.notes.clone(), span)
                })
            }
            (Kind::External { variants, .. }, Segment::Key(key), false) => {
                let body = variants[find_variant(variants, key)?.index()].body?;
                Some(part(
                    body,
                    Notes::NONE,
                    Some(only(&|written| fold(written) == fold(key))??),
                ))
            }
            (
                Kind::Map {
                    key: key_node,
                    value,
                    ..
                },
                Segment::Key(key),
                false,
            ) => {
                // With rules on the keys, the fault may be the key rather than its value.
                let any_key = matches!(
                    &self.shape[*key_node],
                    Node {
                        kind: Kind::Text(None),
                        rules: None,
                        ..
                    }
                );
                Some(part(
                    *value,
                    Notes::NONE,
                    Some(only(&|written| written == key).filter(|_| any_key)??),
                ))
            }
            (Kind::List { item, .. }, Segment::Index(index), true) => Some(part(
                *item,
                Notes::NONE,
                Some(entries.get(*index)?.span.clone()),
            )),
            (Kind::Tuple { items, .. }, Segment::Index(index), true) => Some(part(
                *items.get(*index)?,
                Notes::NONE,
                Some(entries.get(*index)?.span.clone()),
            )),
            _ => None,
        }
    }

    /// The text with each part set to the JSON beside it. The parts do not overlap.
    pub fn with(&self, changes: &[(&Part, &str)]) -> String {
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for (part, json) in changes {
            edits.push(match (&part.span, part.path.segments().last()) {
                (None, Some(Segment::Key(key))) => {
                    let inside = part.parent.start + 1;
                    let is_last = self.siblings(part).is_empty()
                        && edits.iter().all(|(span, _)| span.start != inside);
                    (
                        inside..inside,
                        format!("{}: {json}{}", quoted(key), if is_last { "" } else { ", " }),
                    )
                }
                (span, _) => (span.clone().unwrap_or_default(), (*json).to_owned()),
            });
        }
        edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        let mut text = self.text.to_owned();
        for (span, json) in edits {
            text.replace_range(span, &json);
        }
        text
    }
}
