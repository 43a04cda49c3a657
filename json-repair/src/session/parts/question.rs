//! The parts of a draft that are at fault, as the fields of one small object to ask for.

use std::sync::Arc;

use crate::check::{Issue, IssueKind, ParseError};
use crate::read::{Content, Tree};
use crate::session::facts::Facts;
use crate::shape::name::Name;
use crate::shape::{
    Absent, Field, Kind, Node, NodeId, NoneAs, Notes, Object, Path, Rest, Segment, Shape,
    find_variant,
};

/// With more parts than this at fault, the answer as a whole is in doubt.
const MOST_PARTS: usize = 32;
/// Parts that their field's name does not tell apart are asked for as `fix_1`, `fix_2` and so on.
pub(super) const NUMBERED_KEY: &str = "fix_";

/// A field or an item that can be asked for alone.
pub(in crate::session) struct Part {
    pub path: Path,
    /// The key that it is asked for under.
    pub key: Name,
    pub way_out: WayOut,
    pub(super) node: NodeId,
    field: Option<Name>,
    notes: Notes,
}

/// What it means when the model answers `null` for a part, which it always may.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::session) enum WayOut {
    /// The type takes null here.
    Null,
    /// The member or item at this path is left out.
    Remove(Path),
    /// The value is needed and the text lacks it, which ends the extraction.
    Decline,
}

pub(in crate::session) struct Question<'a> {
    pub(super) shape: &'a Shape,
    pub draft: &'a Tree,
    pub parts: Vec<Part>,
}

impl Part {
    /// Whether it is asked for under its own field's name.
    pub fn is_asked_by_name(&self) -> bool {
        self.field
            .as_ref()
            .is_some_and(|name| name.wire() == self.key.wire())
    }
}

impl<'a> Question<'a> {
    /// `None` unless the faults lie in a few parts.
    pub fn new(facts: Facts<'a>, draft: &'a Tree, error: &ParseError) -> Option<Self> {
        if error.unlisted() > 0 {
            return None;
        }
        let mut parts = faulty_parts(facts.shape, draft, error.issues())?;
        let is_at_top = |part: &&Part| {
            part.path.segments().len() == 1 && draft.get(part.path.segments()).is_some()
        };
        if parts.iter().filter(is_at_top).count() == draft.children().count() {
            return None;
        }
        for index in 0..parts.len() {
            parts[index].key = key_for(&parts, index);
            if let Some(item) = item_in_doubt(facts, draft, &parts[index], error.issues()) {
                parts[index].way_out = WayOut::Remove(item);
            }
        }
        Some(Self {
            shape: facts.shape,
            draft,
            parts,
        })
    }

    /// The shape of an object with one member for each part, any of which may be null.
    pub fn shape(&self) -> Arc<Shape> {
        let mut nodes = self.shape.nodes.clone();
        let mut add = |kind: Kind| {
            nodes.push(kind.into());
            NodeId(nodes.len() - 1)
        };
        let mut fields = Vec::new();
        for part in &self.parts {
            let node = match part.way_out {
                WayOut::Null => part.node,
                WayOut::Remove(_) | WayOut::Decline => add(Kind::Option(part.node, NoneAs::Null)),
            };
            let mut field = Field::new(part.key.clone(), node, Absent::Missing);
            field.notes = part.notes.clone();
            fields.push(field);
        }
        let root = add(Kind::Object(Object::closed(fields)));
        Arc::new(Shape::new(nodes, root))
    }

    pub fn paths(&self) -> Vec<Path> {
        self.parts.iter().map(|part| part.path.clone()).collect()
    }

    /// The items and nested objects that the parts are in, which tell the model which are meant.
    pub fn surroundings(&self) -> Vec<(Path, &Tree)> {
        let mut surroundings = Vec::new();
        for part in &self.parts {
            let segments = match part.path.segments() {
                item @ [.., Segment::Index(_)] => item,
                [_] | [] => continue,
                [outer @ .., _] => outer,
            };
            let path: Path = segments.iter().cloned().collect();
            if surroundings.iter().all(|(known, _)| *known != path) {
                surroundings.extend(self.draft.get(segments).map(|tree| (path, tree)));
            }
        }
        surroundings
    }
}

/// The smallest parts that hold the `issues`, with none inside another. `None` if they are too many.
fn faulty_parts(shape: &Shape, draft: &Tree, issues: &[Issue]) -> Option<Vec<Part>> {
    let contains = |outer: &Path, inner: &Path| inner.segments().starts_with(outer.segments());
    let mut parts: Vec<Part> = Vec::new();
    for issue in issues {
        if parts.iter().any(|part| contains(&part.path, issue.path())) {
            continue;
        }
        let part = part_at(shape, draft, issue.path())?;
        parts.retain(|inner| !contains(&part.path, &inner.path));
        parts.push(part);
        if parts.len() > MOST_PARTS {
            return None;
        }
    }
    (!parts.is_empty()).then_some(parts)
}

fn key_for(parts: &[Part], index: usize) -> Name {
    let has_name = |part: &&Part, name: &Name| {
        part.field
            .as_ref()
            .is_some_and(|other| other.wire() == name.wire())
    };
    match &parts[index].field {
        Some(name) if parts.iter().filter(|part| has_name(part, name)).count() == 1 => name.clone(),
        _ => Name::new(format!("{NUMBERED_KEY}{}", index + 1)),
    }
}

/// The item that holds the needed `part`, if the source gives no sign that the item is real.
fn item_in_doubt(facts: Facts, draft: &Tree, part: &Part, issues: &[Issue]) -> Option<Path> {
    let segments = part.path.segments();
    let last_index = segments
        .iter()
        .rposition(|segment| matches!(segment, Segment::Index(_)))?;
    let list = draft.get(&segments[..last_index])?;
    let item = draft.get(&segments[..=last_index])?;
    let is_list = matches!(facts.kind(list), Some(Kind::List { .. }));
    if !is_list || part.way_out != WayOut::Decline {
        return None;
    }
    let is_misquoted = issues
        .iter()
        .any(|issue| *issue.path() == part.path && issue.kind() == IssueKind::NotInSource);
    let is_nothing_else = item.children().count() == 1 && is_misquoted;
    let is_in_doubt = is_nothing_else || facts.is_unfounded(item, draft);
    is_in_doubt.then(|| segments[..=last_index].iter().cloned().collect())
}

/// The part at `path`, or else the smallest one that holds it. `None` if that is the whole.
fn part_at(shape: &Shape, draft: &Tree, path: &Path) -> Option<Part> {
    let segments = path.segments();
    let mut smallest = None;
    for len in 1..=segments.len() {
        let Some(part) = draft
            .get(&segments[..len - 1])
            .and_then(|parent| child(shape, parent, &segments[..len]))
        else {
            break;
        };
        smallest = Some(part);
    }
    smallest
}

/// The child of `parent` that `path` ends with.
fn child(shape: &Shape, parent: &Tree, path: &[Segment]) -> Option<Part> {
    let kind = &shape[parent.node?].kind;
    let slot = match (path.last()?, &parent.content) {
        (Segment::Index(index), Content::List(items)) if *index < items.len() => {
            Slot::of_item(kind, *index)?
        }
        (Segment::Key(key), Content::Object(members)) if !is_repeated(members, key) => {
            Slot::of_member(shape, kind, key)?
        }
        _ => return None,
    };
    let path: Path = path.iter().cloned().collect();
    let way_out = match shape[slot.node].kind {
        Kind::Option(..) | Kind::Null | Kind::Any => WayOut::Null,
        _ if slot.absent == Absent::Missing => WayOut::Decline,
        _ => WayOut::Remove(path.clone()),
    };
    Some(Part {
        path,
        key: Name::new(""),
        way_out,
        node: slot.node,
        field: slot.field.map(|field| field.name.clone()),
        notes: slot.field.map_or(Notes::NONE, |field| field.notes.clone()),
    })
}

/// A key that comes twice has no one place.
fn is_repeated(members: &[(String, Tree)], key: &str) -> bool {
    members.iter().filter(|(known, _)| known == key).count() > 1
}

/// What a type has for one item or member.
struct Slot<'s> {
    node: NodeId,
    absent: Absent,
    field: Option<&'s Field>,
}

impl<'s> Slot<'s> {
    fn needed(node: NodeId) -> Self {
        Self {
            node,
            absent: Absent::Missing,
            field: None,
        }
    }

    fn removable(node: NodeId) -> Self {
        Self {
            node,
            absent: Absent::Default,
            field: None,
        }
    }

    fn of_item(list: &Kind, index: usize) -> Option<Self> {
        match list {
            Kind::List { item, .. } => Some(Self::removable(*item)),
            Kind::Tuple { items, .. } => Some(Self::needed(*items.get(index)?)),
            _ => None,
        }
    }

    fn of_member(shape: &Shape, object: &'s Kind, name: &str) -> Option<Self> {
        match object {
            Kind::Object(object) => match (object.field(name), object.rest) {
                (Some(field), _) => Some(Self {
                    node: field.node,
                    absent: field.absent,
                    field: Some(field),
                }),
                (None, Rest::Kept { key, value }) => Self::of_entry(&shape[key], value),
                (None, _) => None,
            },
            Kind::External { variants, .. } => {
                let variant = &variants[find_variant(variants, name)?.index()];
                Some(Self::needed(variant.body?))
            }
            Kind::Map { key, value, .. } => Self::of_entry(&shape[*key], *value),
            _ => None,
        }
    }

    /// With rules on a map's keys, the fault may be the key rather than its value.
    fn of_entry(key: &Node, value: NodeId) -> Option<Self> {
        let is_any_text = matches!(key.kind, Kind::Text(None)) && key.rules.is_none();
        is_any_text.then(|| Self::removable(value))
    }
}
