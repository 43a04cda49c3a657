//! How a model says that the text has no value for a field. The schema, the sketch, the examples
//! and the prompt all ask here, so they agree.

use std::collections::HashSet;

use super::dialect::Limits;
use super::graph::{Shape, Strings};
use super::node::{Absent, Field, Kind, NodeId, NoneAs, Object};

/// A field as its dialect asks for it.
#[derive(Clone, Copy)]
pub(super) struct Asked {
    /// The field's node, or the one under its `Option` if `null` is not offered.
    pub node: NodeId,
    pub is_required: bool,
    /// `null` is offered although the node does not take it. It stands for the default.
    pub adds_null: bool,
}

impl Shape {
    pub(super) fn asked(&self, object: &Object, index: usize) -> Asked {
        let field = &object.fields[index];
        if self.never_null().contains(&(object.id, index)) {
            let node = match self[field.node].kind {
                Kind::Option(inner, _) => inner,
                _ => field.node,
            };
            return Asked {
                node,
                is_required: false,
                adds_null: false,
            };
        }
        Asked {
            node: field.node,
            is_required: field.absent == Absent::Missing
                || self.dialect_at(object.id).requires_every_key(),
            adds_null: field.absent == Absent::DefaultAsNull,
        }
    }

    /// Whether a prompt may tell the model to write none in this form. For [`NoneAs::Null`] that
    /// means that something takes `null`, and that every optional field does.
    pub fn writes_none_as(&self, form: NoneAs) -> bool {
        let takes_form = |id: NodeId| match &self[id].kind {
            Kind::Option(_, none) => *none == form,
            Kind::Object(object) => {
                let is_null_default = |field: &Field| field.absent == Absent::DefaultAsNull;
                form == NoneAs::Null && object.fields.iter().any(is_null_default)
            }
            _ => false,
        };
        let mut nodes = self.reachable(&[self.root], Strings::Skipped).into_iter();
        nodes.any(takes_form) && !(form == NoneAs::Null && self.leaves_out_none())
    }

    /// Whether some optional field cannot be `null`, so that a prompt must say to leave it out.
    pub fn leaves_out_none(&self) -> bool {
        self.objects().any(|object| {
            (0..object.fields.len()).any(|index| {
                let asked = self.asked(object, index);
                !asked.is_required && !asked.adds_null && !self.allows_null(asked.node)
            })
        })
    }

    fn objects(&self) -> impl Iterator<Item = &Object> {
        let nodes = self.reachable(&[self.root], Strings::Skipped).into_iter();
        nodes.filter_map(|id| match &self[id].kind {
            Kind::Object(object) => Some(object),
            _ => None,
        })
    }

    fn never_null(&self) -> &HashSet<(NodeId, usize)> {
        self.derived
            .never_null
            .get_or_init(|| match self.dialect.limits() {
                Some(limits) => self.fields_to_leave_out(limits),
                None => HashSet::new(),
            })
    }

    /// A nullable field counts as a union. If there are too many, as many fields as the server
    /// allows are made optional instead, so that the prompt has one way to say none.
    fn fields_to_leave_out(&self, limits: Limits) -> HashSet<(NodeId, usize)> {
        let times_written = self.times_written(&self.definitions(), usize::MAX);
        let unions = times_written
            .iter()
            .map(|(id, times)| times * self.unions_in(*id));
        let mut left_out = HashSet::new();
        if unions.sum::<usize>() <= limits.unions {
            return left_out;
        }
        let mut room = limits.optional;
        for object in self.objects() {
            let times = times_written[&object.id];
            for (index, field) in object.fields.iter().enumerate() {
                let is_null = matches!(self[field.node].kind, Kind::Null);
                if field.absent != Absent::Missing && !is_null && times <= room {
                    room -= times;
                    left_out.insert((object.id, index));
                }
            }
        }
        left_out
    }

    /// How many unions the node itself adds to a schema in which all that is optional is nullable.
    fn unions_in(&self, id: NodeId) -> usize {
        match &self[id].kind {
            Kind::Option(..) | Kind::External { .. } => 1,
            kind @ (Kind::Untagged(_) | Kind::Tagged { .. }) => {
                usize::from(kind.children().len() > 1)
            }
            Kind::Object(object) => {
                let fields = object.fields.iter();
                fields
                    .filter(|field| field.absent == Absent::DefaultAsNull)
                    .count()
            }
            _ => 0,
        }
    }
}
