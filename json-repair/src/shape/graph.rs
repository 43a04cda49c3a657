//! The resolved shape: serde's attributes are applied, so what is left is how the JSON looks.

use std::ops::Index;
use std::sync::{Arc, Mutex, OnceLock};

use super::blueprint::{Format, Notes, Template};
use super::dialect::Dialect;
use super::name::{self, Found, Name};
use super::rules::Rules;

/// The key under which a dialect that needs an object gets any other root.
pub(crate) const ROOT_KEY: &str = "value";

#[derive(Debug)]
pub(crate) struct Shape {
    pub nodes: Vec<Node>,
    pub root: NodeId,
    pub repair_prompt: Option<Template>,
    pub has_validators: bool,
    /// The value is asked for under [`ROOT_KEY`].
    pub wrapped: bool,
    pub dialect: Dialect,
    pub(super) derived: Derived,
}

/// What is worked out from a shape on first use.
#[derive(Debug, Default)]
pub(super) struct Derived {
    pub schema: OnceLock<Box<serde_json::value::RawValue>>,
    pub sketch: OnceLock<String>,
    pub outline: OnceLock<Outline>,
    pub lowered: Mutex<Vec<Arc<Shape>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub rules: Option<Box<Rules>>,
    /// The declared type's name. Every cycle passes through a node that has one.
    pub name: Option<&'static str>,
    pub notes: Notes,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Kind {
    Any,
    Null,
    Bool,
    Integer {
        min: i128,
        max: u128,
    },
    Float {
        single: bool,
    },
    Decimal {
        fits: fn(&str) -> bool,
    },
    Text(Option<Format>),
    /// One of some names; any string if `open`.
    Choice {
        options: Vec<Variant>,
        open: bool,
    },
    Option(NodeId),
    List {
        item: NodeId,
        set: bool,
    },
    /// The last items may be left out, down to `required`. A `keyed` one is asked for as an object.
    Tuple {
        items: Vec<NodeId>,
        required: usize,
        keyed: bool,
    },
    /// As `pairs`, it is asked for as a list of `{"key", "value"}`.
    Map {
        key: NodeId,
        value: NodeId,
        pairs: bool,
    },
    Object(Object),
    /// The member `tag` names the variant; each body is the whole object, the tag included.
    Tagged {
        tag: Name,
        variants: Vec<Variant>,
        other: Option<NodeId>,
    },
    /// A bare name, or an object whose only key is the name.
    External {
        variants: Vec<Variant>,
        open: bool,
    },
    Untagged(Vec<NodeId>),
    /// JSON inside a string, for what a dialect cannot express.
    Encoded(NodeId),
}

#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub name: Name,
    pub notes: Notes,
    pub body: Option<NodeId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub fields: Vec<Field>,
    pub rest: Rest,
    pub required: usize,
}

/// What becomes of keys that are no field.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rest {
    /// An error, though serde alone would ignore them unless `by_serde`.
    Refused {
        by_serde: bool,
    },
    Ignored,
    /// They belong to a flattened map.
    Kept {
        key: NodeId,
        value: NodeId,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: Name,
    pub node: NodeId,
    pub notes: Notes,
    pub absent: Absent,
    /// `"name":` as a clean reply has it.
    pub opening: Opening,
}

/// What it means when a field is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Absent {
    Missing,
    Null,
    Default,
    /// The default, which a dialect that requires every key spells `null`.
    DefaultAsNull,
}

/// Up to 16 bytes to compare in one step, and any that follow.
#[derive(Clone, Debug)]
pub(crate) struct Opening {
    pub head: u128,
    pub mask: u128,
    pub bytes: Box<[u8]>,
}

impl Field {
    pub fn new(name: Name, node: NodeId, absent: Absent) -> Self {
        let bytes = format!("{}:", quoted(name.wire)).into_bytes();
        let pack = |byte: fn(u8) -> u8| {
            bytes.iter().take(16).rev().fold(0, |word, &b| word << 8 | u128::from(byte(b)))
        };
        let opening = Opening { head: pack(|b| b), mask: pack(|_| 0xff), bytes: bytes.into() };
        Self { name, node, notes: Notes::NONE, absent, opening }
    }
}

impl Object {
    pub fn new(fields: Vec<Field>, rest: Rest) -> Self {
        let required = fields.iter().filter(|field| field.absent == Absent::Missing).count();
        Self { fields, rest, required }
    }

    pub fn closed(fields: Vec<Field>) -> Self {
        Self::new(fields, Rest::Refused { by_serde: true })
    }

    pub fn find(&self, key: &str) -> Option<Found> {
        let found = name::find(self.fields.iter().map(|field| &field.name), key);
        // Beside a flattened map, another spelling is one of the map's keys.
        found.filter(|found| matches!(found, Found::Exact(_)) || !matches!(self.rest, Rest::Kept { .. }))
    }
}

#[inline]
pub(crate) fn find_variant(variants: &[Variant], text: &str) -> Option<Found> {
    name::find(variants.iter().map(|variant| &variant.name), text)
}

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string serializes")
}

impl From<Kind> for Node {
    fn from(kind: Kind) -> Self {
        Self { kind, rules: None, name: None, notes: Notes::NONE }
    }
}

impl Kind {
    pub fn children_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Kind::Option(inner) | Kind::Encoded(inner) | Kind::List { item: inner, .. } => vec![inner],
            Kind::Tuple { items, .. } | Kind::Untagged(items) => items.iter_mut().collect(),
            Kind::Map { key, value, .. } => vec![key, value],
            Kind::Object(Object { fields, rest, .. }) => {
                let mut children: Vec<_> = fields.iter_mut().map(|field| &mut field.node).collect();
                if let Rest::Kept { key, value } = rest {
                    children.extend([key, value]);
                }
                children
            }
            Kind::Tagged { variants, other, .. } => {
                variants.iter_mut().filter_map(|variant| variant.body.as_mut()).chain(other).collect()
            }
            Kind::External { variants, .. } => {
                variants.iter_mut().filter_map(|variant| variant.body.as_mut()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn children(&self) -> Vec<NodeId> {
        self.clone().children_mut().into_iter().map(|child| *child).collect()
    }
}

impl Index<NodeId> for Shape {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

/// What the root of a reply can look like, for telling answers from other JSON.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// The keys of the outermost objects.
    pub keys: Vec<Name>,
    /// The type's name, or its items'.
    pub names: Vec<&'static str>,
    /// The fewest keys that such an object has.
    pub fewest_keys: Option<usize>,
    /// Any key can be data.
    pub any_key: bool,
    /// Some object fits although none of its keys is known.
    pub ignores_keys: bool,
    pub scalar: bool,
    pub scalar_items: bool,
    pub list: bool,
}

impl Shape {
    pub fn new(nodes: Vec<Node>, root: NodeId) -> Self {
        Self {
            nodes,
            root,
            repair_prompt: None,
            has_validators: false,
            wrapped: false,
            dialect: Dialect::FULL,
            derived: Derived::default(),
        }
    }

    /// A shape for an object of some of this one's nodes.
    pub fn with_root_object(&self, fields: Vec<Field>) -> Self {
        let mut nodes = self.nodes.clone();
        nodes.push(Kind::Object(Object::closed(fields)).into());
        Self { dialect: self.dialect, ..Self::new(nodes, NodeId(self.nodes.len())) }
    }

    /// The shape of this list's items.
    pub fn of_items(&self) -> Option<Self> {
        let Kind::List { item, .. } = self[self.root].kind else { return None };
        Some(Self { has_validators: self.has_validators, ..Self::new(self.nodes.clone(), item) })
    }

    /// The node under any `Option`.
    pub fn present(&self, id: NodeId) -> &Node {
        match self[id].kind {
            Kind::Option(inner) if inner != id => self.present(inner),
            _ => &self[id],
        }
    }

    /// The examples in `notes`, which are about the node `id`, as JSON.
    pub(super) fn examples(&self, id: NodeId, notes: Notes) -> Vec<String> {
        let is_text = matches!(self.present(id).kind, Kind::Text(_) | Kind::Choice { .. });
        let is_json = |text: &str| !is_text && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        notes
            .examples
            .iter()
            .map(|text| if is_json(text) { (*text).to_owned() } else { quoted(text) })
            .collect()
    }

    pub fn name(&self) -> Option<&'static str> {
        self[self.root].name
    }

    #[inline]
    pub fn outline(&self) -> &Outline {
        self.derived.outline.get_or_init(|| {
            let mut outline = Outline::default();
            self.trace_outline(self.root, false, &mut outline, &mut Vec::new());
            outline
        })
    }

    fn trace_outline(
        &self,
        id: NodeId,
        in_list: bool,
        outline: &mut Outline,
        seen: &mut Vec<(NodeId, bool)>,
    ) {
        if seen.contains(&(id, in_list)) {
            return;
        }
        seen.push((id, in_list));
        let node = &self[id];
        outline.names.extend(node.name);
        let (mut scalar, mut list) = (false, false);
        match &node.kind {
            Kind::Object(object) => {
                outline.keys.extend(object.fields.iter().map(|field| field.name.clone()));
                outline.fewest_keys = Some(outline.fewest_keys.unwrap_or(usize::MAX).min(object.required));
                outline.any_key |= matches!(object.rest, Rest::Kept { .. }) && object.required == 0;
                outline.ignores_keys |= matches!(object.rest, Rest::Ignored) && object.required == 0;
                return;
            }
            Kind::Map { pairs, .. } => {
                outline.any_key = true;
                outline.list |= pairs;
                return;
            }
            Kind::External { variants, .. } => {
                outline.keys.extend(variants.iter().map(|variant| variant.name.clone()));
                scalar = variants.iter().any(|variant| variant.body.is_none());
            }
            Kind::Any => {
                (outline.any_key, outline.list, outline.scalar_items) = (true, true, true);
                scalar = true;
            }
            Kind::List { .. } | Kind::Tuple { .. } => list = true,
            Kind::Tagged { .. } | Kind::Untagged(_) | Kind::Encoded(_) => {}
            _ => scalar = true,
        }
        outline.list |= list;
        *(if in_list { &mut outline.scalar_items } else { &mut outline.scalar }) |= scalar;
        if !matches!(node.kind, Kind::External { .. }) {
            for child in node.kind.children() {
                self.trace_outline(child, in_list || list, outline, seen);
            }
        }
    }

    /// The named nodes with parts that are reached more than once, each with a name of its own.
    /// Writing these once and referring to them keeps a schema or sketch finite and short.
    pub(super) fn shared(&self, from: NodeId, into_encoded: bool) -> Vec<(NodeId, String)> {
        let mut visited = vec![false; self.nodes.len()];
        let mut shared: Vec<(NodeId, String)> = Vec::new();
        let mut pending = vec![from];
        while let Some(id) = pending.pop() {
            let children = self[id].kind.children();
            let Some(name) = self[id].name.filter(|_| visited[id.0] && !children.is_empty()) else {
                visited[id.0] = true;
                if into_encoded || !matches!(self[id].kind, Kind::Encoded(_)) {
                    pending.extend(children.into_iter().rev());
                }
                continue;
            };
            if shared.iter().all(|(known, _)| *known != id) {
                let mut labels = std::iter::once(name.to_owned()).chain((2..).map(|n| format!("{name}{n}")));
                let free = labels.find(|label| shared.iter().all(|(_, taken)| taken != label));
                shared.push((id, free.expect("the labels never end")));
            }
        }
        shared
    }
}
