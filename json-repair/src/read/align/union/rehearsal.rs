//! What serde does with a buffered value, worked out without building anything.
//!
//! This follows serde's derived code, which is looser than a schema: a struct ignores unknown keys
//! and takes a list of its fields, a number names a field or a variant by its index, and a float
//! takes any number. Where the shape cannot tell, serde is assumed to take the value. That can cost
//! a refusal, but not a wrong value.

use std::collections::HashMap;
use std::ptr;

use super::buffer::Buffered;
use super::leniency::{decimal_may_take, format_may_take, format_may_take_bytes};
use crate::read::align::number::is_in_range;
use crate::read::align::text::names;
use crate::shape::name::Name;
use crate::shape::{Absent, Field, Kind, Node, NodeId, Object, Rest, Shape, Variant};

type Member = (Buffered, Buffered);

pub(super) struct Rehearsal<'a> {
    shape: &'a Shape,
    pub effort: Effort,
    /// The outcome for each union and value. serde keeps no such thing, and makes the effort again.
    outcomes: HashMap<(*const Node, *const Buffered), Outcome>,
}

#[derive(Clone, Copy, Default)]
struct Outcome {
    is_taken: bool,
    effort: Effort,
}

/// What serde does before it settles on a variant.
#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    /// How many values and keys it looks at.
    pub steps: u64,
    /// How many texts a date or the like refuses.
    pub refusals: u64,
}

impl Effort {
    fn add(&mut self, other: Self) {
        self.steps = self.steps.saturating_add(other.steps);
        self.refusals = self.refusals.saturating_add(other.refusals);
    }
}

impl<'a> Rehearsal<'a> {
    pub fn new(shape: &'a Shape) -> Self {
        Self {
            shape,
            effort: Effort::default(),
            outcomes: HashMap::new(),
        }
    }

    /// The index of the first of `variants` that serde can build from `value`.
    pub fn first_taker(
        &mut self,
        variants: impl Iterator<Item = NodeId>,
        value: &Buffered,
    ) -> Option<usize> {
        for (index, id) in variants.enumerate() {
            let is_ruled_out = matches!(value, Buffered::List(_))
                && matches!(self.shape[id].kind, Kind::Object(_))
                && !takes_list_as_fields(&self.shape[id]);
            if !is_ruled_out && self.takes(id, value) {
                return Some(index);
            }
        }
        None
    }

    fn takes(&mut self, id: NodeId, value: &Buffered) -> bool {
        self.count_step();
        let node = &self.shape[id];
        match (&node.kind, value) {
            (_, Buffered::Wide) => false,
            (Kind::Any, _) | (Kind::Option(..), Buffered::Null) => true,
            (Kind::Option(inner, _), Buffered::Some(value)) => self.takes(*inner, value),
            (Kind::Option(inner, _) | Kind::Encoded(inner), _) => {
                self.takes_any_of(node, &[*inner], value)
            }
            (Kind::Untagged(variants), _) => self.takes_any_of(node, variants, value),
            (_, Buffered::List(items)) => self.takes_list(node, items),
            (_, Buffered::Map(members)) => self.takes_map(node, members),
            (Kind::Text(Some(format)), Buffered::Text(text)) => {
                self.count_refusal(format_may_take(format, text))
            }
            (Kind::Text(Some(format)), Buffered::Bytes(text)) => {
                self.count_refusal(format_may_take_bytes(format, text))
            }
            _ => takes_scalar(node, value),
        }
    }

    fn count_step(&mut self) {
        self.effort.steps = self.effort.steps.saturating_add(1);
    }

    fn count_refusal(&mut self, is_taken: bool) -> bool {
        self.effort.refusals = self.effort.refusals.saturating_add(u64::from(!is_taken));
        is_taken
    }

    fn takes_any_of(&mut self, node: &Node, variants: &[NodeId], value: &Buffered) -> bool {
        let key = (ptr::from_ref(node), ptr::from_ref(value));
        // A refusal stands in meanwhile, which ends the search if a variant is the enum itself.
        if let Some(outcome) = self.outcomes.insert(key, Outcome::default()) {
            self.outcomes.insert(key, outcome);
            self.effort.add(outcome.effort);
            return outcome.is_taken;
        }
        let before = std::mem::take(&mut self.effort);
        let is_taken = self.first_taker(variants.iter().copied(), value).is_some();
        let effort = self.effort;
        self.outcomes.insert(key, Outcome { is_taken, effort });
        self.effort.add(before);
        is_taken
    }

    fn takes_list(&mut self, node: &Node, items: &[Buffered]) -> bool {
        match &node.kind {
            Kind::List { item: id, .. } => {
                let array_len = node.rules.as_ref().and_then(|rules| rules.array_len);
                let len = array_len.unwrap_or(items.len());
                for item in items.iter().take(len) {
                    if !self.takes(*id, item) {
                        return false;
                    }
                }
                items.len() == len
            }
            Kind::Tuple {
                items: ids,
                without_default,
                ..
            } => items.len() >= *without_default && self.takes_in_order(ids, items),
            Kind::Object(object) => self.takes_fields_in_order(&object.fields, items),
            Kind::Tagged {
                variants, other, ..
            } => self.takes_tagged_list(variants, *other, items),
            _ => false,
        }
    }

    /// serde notices items that are left over only after it has read the others.
    fn takes_in_order(&mut self, ids: &[NodeId], items: &[Buffered]) -> bool {
        for (id, item) in ids.iter().zip(items) {
            if !self.takes(*id, item) {
                return false;
            }
        }
        items.len() <= ids.len()
    }

    fn takes_fields_in_order(&mut self, fields: &[Field], items: &[Buffered]) -> bool {
        let ids: Vec<_> = fields.iter().map(|field| field.node).collect();
        self.takes_in_order(&ids, items)
            && fields
                .iter()
                .skip(items.len())
                .all(|field| field.has_default)
    }

    /// A list whose first item is the tag.
    fn takes_tagged_list(
        &mut self,
        variants: &[Variant],
        other: Option<NodeId>,
        items: &[Buffered],
    ) -> bool {
        let Some((tag, items)) = items.split_first() else {
            return false;
        };
        let tag = tag_name(tag);
        let Some(index) = index_of(names(variants), tag) else {
            return other.is_some() && is_identifier(tag) && items.len() <= 1;
        };
        match variants[index].body.map(|body| &self.shape[body].kind) {
            Some(Kind::Object(body)) => self.takes_fields_in_order(&body.fields[1..], items),
            _ => false,
        }
    }

    fn takes_map(&mut self, node: &Node, members: &[Member]) -> bool {
        match &node.kind {
            Kind::Map { key, value, .. } => {
                for member in members {
                    if !self.takes(*key, &member.0) || !self.takes(*value, &member.1) {
                        return false;
                    }
                }
                true
            }
            Kind::Object(object) => self.takes_fields(object, members, None),
            Kind::Tagged {
                tag,
                variants,
                other,
            } => self.takes_tagged_map(tag, variants, *other, members),
            Kind::Choice { options, open } => self.takes_variant(options, *open, members),
            Kind::External { variants, open } => self.takes_variant(variants, *open, members),
            _ => false,
        }
    }

    /// `tag` is the key that has been read already, if `object` is the body of a tagged variant.
    fn takes_fields(&mut self, object: &Object, members: &[Member], tag: Option<&Name>) -> bool {
        let mut seen = vec![false; object.fields.len()];
        for (key, value) in members {
            self.count_step();
            let names = object.fields.iter().map(|field| &field.name);
            let is_taken = match index_of(names, key) {
                Some(index) if std::mem::replace(&mut seen[index], true) => false,
                Some(_) if tag.is_some_and(|tag| is_name(tag, key)) => true,
                Some(index) => self.takes(object.fields[index].node, value),
                None => match object.rest {
                    Rest::Kept { key: k, value: v } => self.takes(k, key) && self.takes(v, value),
                    // Unit and newtype variants ignore `deny_unknown_fields` on their enum.
                    Rest::Refused { by_serde: true } if tag.is_none() => false,
                    _ => is_identifier(key),
                },
            };
            if !is_taken {
                return false;
            }
        }
        let mut fields = object.fields.iter().zip(seen);
        fields.all(|(field, is_seen)| is_seen || can_be_absent(self.shape, field))
    }

    fn takes_tagged_map(
        &mut self,
        tag: &Name,
        variants: &[Variant],
        other: Option<NodeId>,
        members: &[Member],
    ) -> bool {
        let Some((_, name)) = members.iter().find(|(key, _)| is_name(tag, key)) else {
            return false;
        };
        let name = tag_name(name);
        let Some(index) = index_of(names(variants), name) else {
            return other.is_some() && is_identifier(name);
        };
        let Some(body) = variants[index].body else {
            return true;
        };
        match &self.shape[body].kind {
            Kind::Object(object) => self.takes_fields(object, members, Some(tag)),
            _ => self.takes_map_as_any_form(body, members),
        }
    }

    /// For the body of a tagged variant that holds another enum.
    fn takes_map_as_any_form(&mut self, id: NodeId, members: &[Member]) -> bool {
        let node = &self.shape[id];
        match &node.kind {
            Kind::Untagged(forms) => {
                let mut forms = forms.iter();
                forms.any(|form| self.takes_map_as_any_form(*form, members))
            }
            _ => self.takes_map(node, members),
        }
    }

    /// An object of one key, which names a variant. One without data takes a null.
    fn takes_variant(&mut self, variants: &[Variant], open: bool, members: &[Member]) -> bool {
        let [(name, data)] = members else {
            return false;
        };
        let body = match index_of(names(variants), name) {
            Some(index) => variants[index].body,
            None if open && is_identifier(name) => None,
            None => return false,
        };
        match body {
            Some(body) => self.takes(body, data),
            None => matches!(data, Buffered::Null),
        }
    }
}

/// Whether a variant that is an object may also be read from a list. A struct of its own may, and
/// it has a name; fields that are declared in the variant may not.
pub(super) fn takes_list_as_fields(variant: &Node) -> bool {
    variant.name.is_some()
}

/// Whether `node` is a 128-bit integer. One from a JSON Schema has a range that no Rust type has.
pub(super) fn is_too_wide(node: &Node) -> bool {
    let Kind::Integer { min, max } = node.kind else {
        return false;
    };
    let is_from_schema = min == i128::MIN && max == u128::MAX;
    max > u64::MAX.into() && !is_from_schema
}

/// Whether serde may build a struct from an object that lacks `field`.
pub(super) fn can_be_absent(shape: &Shape, field: &Field) -> bool {
    field.has_default
        || field.absent != Absent::Missing
        || matches!(shape[field.node].kind, Kind::Option(..))
}

/// The name in a tag's value. An adjacent tag is read as an enum, so it can be `{"name": null}`.
fn tag_name(value: &Buffered) -> &Buffered {
    if let Buffered::Map(members) = value
        && let [(name, Buffered::Null)] = members.as_slice()
    {
        return name;
    }
    value
}

fn is_identifier(value: &Buffered) -> bool {
    matches!(
        value,
        Buffered::Text(_) | Buffered::Bytes(_) | Buffered::Unsigned(_)
    )
}

fn is_name(name: &Name, value: &Buffered) -> bool {
    matches!(value, Buffered::Text(text) | Buffered::Bytes(text) if name.is(text))
}

/// The field or variant that `identifier` names, by its text or by its index.
fn index_of<'n>(mut names: impl Iterator<Item = &'n Name>, identifier: &Buffered) -> Option<usize> {
    match identifier {
        Buffered::Unsigned(index) => {
            let index = usize::try_from(*index).ok()?;
            names.nth(index).and(Some(index))
        }
        _ => names.position(|name| is_name(name, identifier)),
    }
}

#[inline(never)]
fn takes_scalar(node: &Node, value: &Buffered) -> bool {
    use Buffered::{Bool, Bytes, Float, Null, Signed, Text, Unsigned};
    /// A decimal holds 96 bits.
    const LARGEST_DECIMAL: f64 = (1u128 << 96) as f64;

    match (&node.kind, value) {
        (Kind::Null, Null) | (Kind::Bool, Bool) => true,
        (Kind::Integer { .. }, _) if is_too_wide(node) => false,
        (Kind::Integer { min, max }, Unsigned(size)) => {
            is_in_range(false, (*size).into(), *min, *max)
        }
        (Kind::Integer { min, max }, Signed(number)) => {
            is_in_range(*number < 0, number.unsigned_abs().into(), *min, *max)
        }
        (Kind::Float { .. }, Unsigned(_) | Signed(_) | Float(_)) => true,
        (Kind::Decimal { .. }, Unsigned(_) | Signed(_)) => true,
        (Kind::Decimal { .. }, Float(number)) => number.abs() <= LARGEST_DECIMAL,
        (Kind::Decimal { .. }, Text(text)) => decimal_may_take(text),
        (Kind::Text(None), Text(_) | Bytes(_)) => true,
        (Kind::Choice { options, open }, Text(_)) => takes_name(options, *open, value),
        (Kind::External { variants, open }, Text(_)) => takes_name(variants, *open, value),
        _ => false,
    }
}

fn takes_name(variants: &[Variant], open: bool, name: &Buffered) -> bool {
    match index_of(names(variants), name) {
        Some(index) => variants[index].body.is_none(),
        None => open,
    }
}
