//! Field-level repair: which parts of an answer to ask for again, and putting the new ones in.

use std::sync::{Arc, LazyLock};

use crate::check::ParseError;
use crate::read::{Document, Part, Reader};
use crate::shape::name::Name;
use crate::shape::{Absent, Field, Kind, Path, Segment, Shape};

/// With more parts than this at fault, the answer as a whole is in doubt.
const MOST_PARTS: usize = 32;

pub(super) struct Patch {
    /// The answer so far, and the shape it was written to.
    draft: String,
    shape: Arc<Shape>,
    parts: Vec<Part>,
    /// An object with one member for each part.
    pub asked: Arc<Shape>,
}

fn contains(outer: &Path, inner: &Path) -> bool {
    inner.segments().starts_with(outer.segments())
}

/// The key that a part is asked for under: its field's name if that tells it from the others.
fn key_for(part: &Part, parts: &[Part]) -> Name {
    // Names live for good, so they are never made from a reply's own indices or keys.
    static NUMBERED: LazyLock<Vec<Name>> = LazyLock::new(|| {
        (1..=MOST_PARTS)
            .map(|n| Name::new(format!("fix_{n}")))
            .collect()
    });
    let is_same = |other: &&Part| {
        other.field.as_ref().map(|name| name.wire()) == part.field.as_ref().map(|name| name.wire())
    };
    match &part.field {
        Some(name) if parts.iter().filter(is_same).count() == 1 => name.clone(),
        _ => NUMBERED[parts
            .iter()
            .position(|other| other.path == part.path)
            .unwrap_or(0)]
        .clone(),
    }
}

impl Patch {
    /// `None` if the faults do not lie in a few parts.
    pub fn new(shape: &Arc<Shape>, answer: &str, error: &ParseError) -> Option<Self> {
        let document = Document {
            shape,
            text: answer,
        };
        let mut parts: Vec<Part> = Vec::new();
        for issue in error.issues() {
            if !parts.iter().any(|part| contains(&part.path, issue.path())) {
                let part = document
                    .part(issue.path())
                    .filter(|_| parts.len() < MOST_PARTS && error.unlisted() == 0)?;
                parts.retain(|inner| !contains(&part.path, &inner.path));
                parts.push(part);
            }
        }
        let replaced_at_top = parts
            .iter()
            .filter(|part| part.path.segments().len() == 1 && part.span.is_some())
            .count();
        if replaced_at_top == document.width() {
            return None;
        }
        let field = |part: &Part| Field {
            notes: part.notes.clone(),
            ..Field::new(key_for(part, &parts), part.node, Absent::Missing)
        };
        let asked = Arc::new(shape.with_root_object(parts.iter().map(field).collect()));
        Some(Self {
            draft: answer[..document.end()].to_owned(),
            shape: Arc::clone(shape),
            parts,
            asked,
        })
    }

    pub fn shape(&self) -> &Arc<Shape> {
        &self.shape
    }

    pub fn draft(&self) -> &str {
        &self.draft
    }

    pub fn paths(&self) -> Vec<Path> {
        self.parts.iter().map(|part| part.path.clone()).collect()
    }

    /// The keys that are asked for, each with its part's path if it is not the field's own name.
    pub fn keys(&self) -> impl Iterator<Item = (String, Option<&Path>)> {
        self.parts.iter().map(|part| {
            let key = key_for(part, &self.parts).wire().to_owned();
            (
                key.clone(),
                part.field
                    .as_ref()
                    .is_none_or(|name| name.wire() != key)
                    .then_some(&part.path),
            )
        })
    }

    /// The text of the nested objects that the parts are in, which tells the model which are meant.
    pub fn surroundings(&self) -> Vec<(Path, &str)> {
        let mut surroundings = Vec::new();
        for part in &self.parts {
            let (path, span) = match (part.path.segments(), &part.span) {
                ([.., Segment::Index(_)], Some(span)) => (part.path.clone(), span),
                ([outer @ .., _, _], _) => (
                    part.path.segments()[..=outer.len()]
                        .iter()
                        .cloned()
                        .collect(),
                    &part.parent,
                ),
                _ => continue,
            };
            if surroundings.iter().all(|(known, _)| *known != path) {
                surroundings.push((path, &self.draft[span.clone()]));
            }
        }
        surroundings
    }

    /// The draft with the parts that `reply` gives. `None` if it gives none.
    pub fn merge(&self, reply: &str, reader: Reader) -> Option<String> {
        let draft = Document {
            shape: &self.shape,
            text: &self.draft,
        };
        let as_asked = reader.untyped(&self.asked, reply);
        // Models often answer with the whole value all the same. Only the parts at fault are taken.
        let whole = as_asked
            .result
            .is_err()
            .then(|| reader.untyped(&self.shape, reply));
        let from_whole = whole
            .as_ref()
            .and_then(|whole| self.parts_of_whole(&reply[whole.answer.clone()?]));
        let changes = match from_whole {
            Some(changes) => changes,
            None if whole.is_some_and(|whole| whole.result.is_ok()) => return None,
            None => match as_asked.answer {
                Some(answer) => self.parts_as_asked(&reply[answer]),
                None => vec![self.lone_part(reply, reader)?],
            },
        };
        (!changes.is_empty()).then(|| self.shape.as_asked(&draft.with(&changes)))
    }

    /// One question may be answered with the value alone, unless any text at all would fit.
    fn lone_part<'t>(&self, reply: &'t str, reader: Reader) -> Option<(&Part, &'t str)> {
        let [part] = &self.parts[..] else { return None };
        let node = self.shape.present(part.node);
        let is_limited = node.is_choice()
            || matches!(
                node.kind,
                Kind::Bool | Kind::Integer { .. } | Kind::Float { .. }
            );
        let read = reader.untyped(&self.shape.rooted_at(part.node), reply);
        Some((
            part,
            &reply[read.answer.filter(|_| is_limited && read.result.is_ok())?],
        ))
    }

    fn parts_as_asked<'t>(&self, answer: &'t str) -> Vec<(&Part, &'t str)> {
        let document = Document {
            shape: &self.asked,
            text: answer,
        };
        let given = |part| {
            let key = [Segment::Key(key_for(part, &self.parts).wire().to_owned())]
                .into_iter()
                .collect();
            Some((part, &answer[document.part(&key)?.span?]))
        };
        let given: Vec<_> = self.parts.iter().filter_map(given).collect();
        // Beside other keys, one of these could be the whole value's own field of that name.
        if given.len() == document.width() {
            given
        } else {
            Vec::new()
        }
    }

    /// `None` unless `answer` has every part, in lists whose items still line up with the draft's.
    fn parts_of_whole<'t>(&self, answer: &'t str) -> Option<Vec<(&Part, &'t str)>> {
        let (old, new) = (
            Document {
                shape: &self.shape,
                text: &self.draft,
            },
            Document {
                shape: &self.shape,
                text: answer,
            },
        );
        let given = |part| {
            let Part {
                path,
                list_lens,
                node,
                ..
            }: &Part = part;
            let found = new.part(path).filter(|found| {
                found.path == *path && found.list_lens == *list_lens && found.node == *node
            })?;
            // It is the same item if the rest of it is unchanged, or all the other items are.
            let is_among_same = |path: &Path| {
                let (Some(before), Some(after)) = (old.part(path), new.part(path)) else {
                    return false;
                };
                let (mut before, mut after) = (old.siblings(&before), new.siblings(&after));
                if matches!(path.segments().last(), Some(Segment::Key(_))) {
                    before.sort_unstable();
                    after.sort_unstable();
                }
                before == after
            };
            let item = path
                .segments()
                .iter()
                .rposition(|segment| matches!(segment, Segment::Index(_)));
            let item = item.map(|last| path.segments()[..=last].iter().cloned().collect::<Path>());
            let lines_up = item.is_none_or(|item| is_among_same(path) || is_among_same(&item));
            lines_up.then_some((part, &answer[found.span?]))
        };
        self.parts.iter().map(given).collect()
    }
}
