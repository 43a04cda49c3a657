//! Objects that are put together from several types, by `flatten` or an internal tag.

use serde_json::Value;

use crate::shape::finding::Recheck;
use crate::shape::name::Name;
use crate::shape::node::{Field, Kind, Node, NodeId, Object, Rest, Variant, add_node};

/// The members that a type adds to an object. An enum or an `Option` makes it a choice.
#[derive(Clone)]
pub(super) enum Members {
    Fixed(Part),
    Tagged {
        tag: Name,
        variants: Vec<(Variant, Members)>,
        other: Option<Box<Members>>,
    },
    Either(Vec<Members>),
}

#[derive(Clone)]
pub(super) struct Part {
    fields: Vec<Field>,
    rest: Rest,
    checks: Vec<PartCheck>,
}

/// The recheck of one of the types, which must be shown that type's members alone.
#[derive(Clone)]
struct PartCheck {
    recheck: Recheck,
    names: Vec<Name>,
    /// The type also takes the keys that are no field of the whole object.
    keeps_rest: bool,
}

impl Members {
    pub fn new(fields: Vec<Field>, rest: Rest) -> Self {
        Self::Fixed(Part {
            fields,
            rest,
            checks: Vec::new(),
        })
    }

    pub fn closed(fields: Vec<Field>) -> Self {
        Self::new(fields, Rest::Refused { by_serde: true })
    }

    /// The members of both. A choice on either side is a choice in the result.
    pub fn join(self, right: &Self) -> Self {
        self.map_parts(&|left| {
            let joined = |right| Self::Fixed(left.clone().join(right));
            right.clone().map_parts(&joined)
        })
    }

    /// The same members, with a check on them that holds whatever they are joined to.
    pub fn rechecked(self, recheck: Recheck) -> Self {
        self.map_parts(&|mut part| {
            part.checks.push(PartCheck {
                recheck,
                names: names_of(&part.fields),
                keeps_rest: matches!(part.rest, Rest::Kept { .. }),
            });
            Self::Fixed(part)
        })
    }

    fn map_parts(self, change: &dyn Fn(Part) -> Self) -> Self {
        let changed = |members: Self| members.map_parts(change);
        match self {
            Self::Fixed(part) => change(part),
            Self::Either(choices) => Self::Either(choices.into_iter().map(changed).collect()),
            Self::Tagged {
                tag,
                variants,
                other,
            } => Self::Tagged {
                tag,
                variants: variants
                    .into_iter()
                    .map(|(variant, body)| (variant, changed(body)))
                    .collect(),
                other: other.map(|other| Box::new(changed(*other))),
            },
        }
    }

    pub fn into_node(self, nodes: &mut Vec<Node>) -> Node {
        match self {
            Self::Fixed(part) => part.into_node(nodes),
            Self::Either(choices) => {
                let choices = choices.into_iter().map(|choice| choice.add_to(nodes));
                Kind::Untagged(choices.collect()).into()
            }
            Self::Tagged {
                tag,
                variants,
                other,
            } => {
                let with_body = |(variant, body): (Variant, Self)| Variant {
                    body: Some(body.add_to(nodes)),
                    ..variant
                };
                let variants = variants.into_iter().map(with_body).collect();
                let other = other.map(|other| other.add_to(nodes));
                Kind::Tagged {
                    tag,
                    variants,
                    other,
                }
                .into()
            }
        }
    }

    fn add_to(self, nodes: &mut Vec<Node>) -> NodeId {
        let node = self.into_node(nodes);
        add_node(nodes, node)
    }
}

fn names_of(fields: &[Field]) -> Vec<Name> {
    fields.iter().map(|field| field.name.clone()).collect()
}

impl Part {
    fn join(mut self, right: Self) -> Self {
        if let (Rest::Refused { .. }, Rest::Ignored) | (_, Rest::Kept { .. }) =
            (self.rest, right.rest)
        {
            self.rest = right.rest;
        }
        self.fields.extend(right.fields);
        self.checks.extend(right.checks);
        self
    }

    fn into_node(self, nodes: &mut Vec<Node>) -> Node {
        let all_names = names_of(&self.fields);
        let object = Kind::Object(Object::new(self.fields, self.rest));
        if self.checks.is_empty() {
            return object.into();
        }
        let recheck = Recheck::kept_for_good(move |json| {
            let mut findings = Vec::new();
            for check in &self.checks {
                findings.extend((check.recheck)(check.own_members(&json, &all_names)));
            }
            findings
        });
        Node::rechecked(add_node(nodes, object), recheck)
    }
}

impl PartCheck {
    fn own_members(&self, object: &Value, all_names: &[Name]) -> Value {
        let is_in = |names: &[Name], key: &str| names.iter().any(|name| name.is(key));
        let mut members = object.as_object().cloned().unwrap_or_default();
        members.retain(|key, _| {
            is_in(&self.names, key) || (self.keeps_rest && !is_in(all_names, key))
        });
        Value::Object(members)
    }
}
