//! The resolved shape: serde's attributes are applied, so what is left is how the JSON looks.

use std::ops::Index;
use std::sync::{Arc, Mutex, OnceLock};

use super::blueprint::{Format, Template};
use super::dialect::Dialect;
use super::memo::Memos;
use super::name::{self, Found, Label, Name};
use super::notes::Notes;
use super::rules::Rules;

/// The key under which a dialect that needs an object gets any other root.
pub(crate) const ROOT_KEY: &str = "value";

/// The choice that stands for none, in a dialect that has one.
pub(crate) const NO_CHOICE: &str = "unknown";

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
    pub schema: OnceLock<Arc<serde_json::value::RawValue>>,
    pub sketch: OnceLock<String>,
    pub identity: OnceLock<u64>,
    pub memos: Memos,
    pub lowered: Mutex<Vec<Arc<Shape>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub rules: Option<Box<Rules>>,
    /// The declared type's name. Every cycle passes through a node that has one.
    pub name: Option<Label>,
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
    Option(NodeId, NoneAs),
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

/// How a model is asked to write `None`. A `null` is read as it in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoneAs {
    Null,
    /// As [`NO_CHOICE`], among the choices.
    Choice,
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
    /// How many fields are required, and the index past the last of them.
    pub required: usize,
    pub required_end: usize,
    /// The node that this is, once it is in a [`Shape`].
    pub id: NodeId,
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

impl Field {
    pub fn new(name: Name, node: NodeId, absent: Absent) -> Self {
        Self {
            name,
            node,
            notes: Notes::NONE,
            absent,
        }
    }
}

impl Object {
    pub fn new(fields: Vec<Field>, rest: Rest) -> Self {
        let required = fields
            .iter()
            .filter(|field| field.absent == Absent::Missing)
            .count();
        let required_end = fields
            .iter()
            .rposition(|field| field.absent == Absent::Missing)
            .map_or(0, |last| last + 1);
        Self {
            fields,
            rest,
            required,
            required_end,
            id: NodeId(0),
        }
    }

    pub fn closed(fields: Vec<Field>) -> Self {
        Self::new(fields, Rest::Refused { by_serde: true })
    }

    pub fn find(&self, key: &str) -> Option<Found> {
        let found = name::find(self.fields.iter().map(|field| &field.name), key);
        // Beside a flattened map, another spelling is one of the map's keys.
        found.filter(|found| {
            matches!(found, Found::Exact(_)) || !matches!(self.rest, Rest::Kept { .. })
        })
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

impl Node {
    /// The only strings that it can be, as an enum or by `one_of`.
    pub fn choices(&self) -> Option<Vec<&Name>> {
        match &self.kind {
            Kind::Choice {
                options,
                open: false,
            } => Some(options.iter().map(|option| &option.name).collect()),
            _ => Some(self.rules.as_ref()?.one_of.as_ref()?.iter().collect()),
        }
    }

    /// Whether it is one of some strings, as an enum or by `one_of`.
    pub fn is_choice(&self) -> bool {
        matches!(self.kind, Kind::Choice { .. })
            || self
                .rules
                .as_ref()
                .is_some_and(|rules| rules.one_of.is_some())
    }
}

impl From<Kind> for Node {
    fn from(kind: Kind) -> Self {
        Self {
            kind,
            rules: None,
            name: None,
            notes: Notes::NONE,
        }
    }
}

impl Kind {
    pub fn children_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Kind::Option(inner, _) | Kind::Encoded(inner) | Kind::List { item: inner, .. } => {
                vec![inner]
            }
            Kind::Tuple { items, .. } | Kind::Untagged(items) => items.iter_mut().collect(),
            Kind::Map { key, value, .. } => vec![key, value],
            Kind::Object(Object { fields, rest, .. }) => {
                let mut children: Vec<_> = fields.iter_mut().map(|field| &mut field.node).collect();
                if let Rest::Kept { key, value } = rest {
                    children.extend([key, value]);
                }
                children
            }
            Kind::Tagged {
                variants, other, ..
            } => variants
                .iter_mut()
                .filter_map(|variant| variant.body.as_mut())
                .chain(other)
                .collect(),
            Kind::External { variants, .. } => variants
                .iter_mut()
                .filter_map(|variant| variant.body.as_mut())
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn children(&self) -> Vec<NodeId> {
        self.clone()
            .children_mut()
            .into_iter()
            .map(|child| *child)
            .collect()
    }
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
            derived: Derived::default(),
        }
    }

    /// A number that is the same for every shape with this schema, wherever and whenever it was made.
    pub fn identity(&self) -> u64 {
        *self
            .derived
            .identity
            .get_or_init(|| super::hash(self.schema().get()))
    }

    /// What `make` works out from this shape. It runs once for each type `T`.
    #[inline]
    pub fn memo<T: Send + Sync + 'static>(&self, make: fn(&Self) -> T) -> &T {
        self.derived.memos.get(|| make(self))
    }

    /// A shape for an object of some of this one's nodes.
    pub fn with_root_object(&self, fields: Vec<Field>) -> Self {
        let mut nodes = self.nodes.clone();
        nodes.push(Kind::Object(Object::closed(fields)).into());
        Self {
            dialect: self.dialect,
            ..Self::new(nodes, NodeId(self.nodes.len()))
        }
    }

    /// The shape of this list's items.
    pub fn of_items(&self) -> Option<Self> {
        let Kind::List { item, .. } = self[self.root].kind else {
            return None;
        };
        Some(self.rooted_at(item))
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

    /// The examples in `notes`, which are about the node `id`, as JSON.
    pub(super) fn examples(&self, id: NodeId, notes: &Notes) -> Vec<String> {
        let is_text = matches!(self.present(id).kind, Kind::Text(_) | Kind::Choice { .. });
        let is_json =
            |text: &str| !is_text && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        notes
            .examples
            .iter()
            .map(|text| {
                if is_json(text) {
                    text.to_string()
                } else {
                    quoted(text)
                }
            })
            .collect()
    }

    /// The root value's JSON as a reply would have it.
    pub fn as_asked(&self, json: &str) -> String {
        if self.wrapped {
            format!(r#"{{"{ROOT_KEY}":{json}}}"#)
        } else {
            json.to_owned()
        }
    }

    /// The name of the items' type, if this is a list of a declared type.
    pub fn item_name(&self) -> Option<&str> {
        let Kind::List { item, .. } = self[self.root].kind else {
            return None;
        };
        self[item].name.as_deref()
    }

    pub fn writes_none_as(&self, form: NoneAs) -> bool {
        self.nodes
            .iter()
            .any(|node| matches!(node.kind, Kind::Option(_, none) if none == form))
    }

    pub fn name(&self) -> Option<&str> {
        self[self.root].name.as_deref()
    }

    /// The named nodes with parts that are reached more than once, each with a name of its own.
    /// Writing these once and referring to them keeps a schema or sketch finite and short.
    pub(super) fn shared(&self, from: NodeId, into_encoded: bool) -> Vec<(NodeId, String)> {
        let mut visited = vec![false; self.nodes.len()];
        let mut shared: Vec<(NodeId, String)> = Vec::new();
        let mut pending = vec![from];
        while let Some(id) = pending.pop() {
            let children = self[id].kind.children();
            let Some(name) = self[id]
                .name
                .as_deref()
                .filter(|_| visited[id.0] && !children.is_empty())
            else {
                visited[id.0] = true;
                if into_encoded || !matches!(self[id].kind, Kind::Encoded(_)) {
                    pending.extend(children.into_iter().rev());
                }
                continue;
            };
            if shared.iter().all(|(known, _)| *known != id) {
                let mut labels =
                    std::iter::once(name.to_owned()).chain((2..).map(|n| format!("{name}{n}")));
                let free = labels.find(|label| shared.iter().all(|(_, taken)| taken != label));
                shared.push((id, free.expect("the labels never end")));
            }
        }
        shared
    }
}
