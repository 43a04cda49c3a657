//! `#[llm(example = ...)]` values as the shape's dialect wants them written.
//!
//! A model copies an example, so one that the schema or a rule would refuse is left out.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::broken::Measure;
use super::graph::{NO_CHOICE, ROOT_KEY, Shape};
use super::json::{by_position, quoted, spaced_array, spaced_object};
use super::node::{Absent, Kind, Node, NodeId, NoneAs, Object, Rest, Variant};
use super::notes::Notes;
use super::number::Exact;

/// A type can be its own variant, so that a walk goes deeper without using up any JSON.
const MOST_STEPS: usize = 128;

type RawMembers<'a> = BTreeMap<String, &'a RawValue>;

fn as_text(json: &str) -> Option<String> {
    serde_json::from_str(json).ok()
}

fn as_items(json: &str) -> Option<Vec<&RawValue>> {
    serde_json::from_str(json).ok()
}

fn as_members(json: &str) -> Option<RawMembers<'_>> {
    serde_json::from_str(json).ok()
}

fn is_number(json: &str) -> bool {
    json.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

fn is_integer_within(json: &str, min: i128, max: u128) -> bool {
    match Exact::parse(json).to_integer() {
        Some((true, size)) => min < 0 && size <= min.unsigned_abs(),
        Some((false, size)) => size <= max && size >= min.max(0).unsigned_abs(),
        None => false,
    }
}

fn allows(node: &Node, measure: &Measure) -> bool {
    node.rules.as_ref().is_none_or(|rules| rules.allow(measure))
}

impl Shape {
    /// The examples in `notes`, which are about the node `id`, as JSON.
    pub(super) fn examples(&self, id: NodeId, notes: &Notes) -> Vec<String> {
        let is_text = matches!(self.present(id).kind, Kind::Text(_) | Kind::Choice { .. });
        let written = notes.examples.iter().filter_map(|example| {
            let json = serde_json::from_str::<&RawValue>(example)
                .ok()
                .filter(|_| !is_text);
            let as_json = json.and_then(|json| self.in_dialect(id, json.get()));
            as_json.or_else(|| self.in_dialect(id, &quoted(example)))
        });
        written.collect()
    }

    /// The reply that gives `json`, a value of the whole type as serde has it.
    pub fn reply_giving(&self, json: &str) -> Option<String> {
        let value = self.in_dialect(self.root, json)?;
        Some(if self.wrapped {
            spaced_object([(ROOT_KEY, value)])
        } else {
            value
        })
    }

    /// Rewrites `json`, a value of the node as serde has it. `None` if it does not fit or breaks a rule.
    pub(super) fn in_dialect(&self, id: NodeId, json: &str) -> Option<String> {
        let writer = Writer {
            shape: self,
            steps_left: MOST_STEPS,
        };
        writer.value(id, json)
    }
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    shape: &'a Shape,
    steps_left: usize,
}

impl Writer<'_> {
    fn value(mut self, id: NodeId, json: &str) -> Option<String> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let node = &self.shape[id];
        let unchanged_if = |fits: bool| fits.then(|| json.to_owned());
        let is_good_number = || is_number(json) && allows(node, &Measure::Number(json.to_owned()));
        match &node.kind {
            Kind::Any => unchanged_if(true),
            Kind::Null => unchanged_if(json == "null"),
            Kind::Bool => unchanged_if(json == "true" || json == "false"),
            Kind::Integer { min, max } => {
                unchanged_if(is_good_number() && is_integer_within(json, *min, *max))
            }
            Kind::Float { .. } => unchanged_if(is_good_number()),
            Kind::Decimal { fits } => match as_text(json) {
                Some(digits) => {
                    self.value(id, serde_json::from_str::<&RawValue>(&digits).ok()?.get())
                }
                None => unchanged_if(is_good_number() && fits(json)),
            },
            Kind::Text(format) => {
                let text = as_text(json)?;
                let is_in_format = format.is_none_or(|format| (format.accepts)(&text));
                unchanged_if(is_in_format && allows(node, &Measure::Text(&text)))
            }
            Kind::Choice {
                options: variants, ..
            }
            | Kind::External { variants, .. } => self.variant(variants, json),
            Kind::Option(_, NoneAs::Null) if json == "null" => unchanged_if(true),
            Kind::Option(_, NoneAs::Choice) if json == "null" => Some(quoted(NO_CHOICE)),
            Kind::Option(inner, _) => self.value(*inner, json),
            Kind::List { item, set } => self.list(node, *item, *set, json),
            Kind::Tuple {
                items,
                required,
                keyed,
                ..
            } => {
                let given = as_items(json)?;
                let fewest = if *keyed { items.len() } else { *required };
                if !(fewest..=items.len()).contains(&given.len()) {
                    return None;
                }
                let written = items
                    .iter()
                    .zip(given)
                    .map(|(id, item)| self.value(*id, item.get()));
                let written: Vec<_> = written.collect::<Option<_>>()?;
                if *keyed {
                    return Some(spaced_object(by_position(written)));
                }
                Some(spaced_array(&written))
            }
            Kind::Map { key, value, pairs } => {
                let members = as_members(json)?;
                if !allows(node, &Measure::Items(members.len())) {
                    return None;
                }
                if *pairs {
                    return self.pairs(*key, *value, members);
                }
                Some(spaced_object(self.entries(*key, *value, members)?))
            }
            Kind::Object(object) => self.object(object, as_members(json)?),
            Kind::Tagged { variants, .. } => variants
                .iter()
                .find_map(|variant| self.value(variant.body?, json)),
            Kind::Untagged(variants) => variants.iter().find_map(|id| self.value(*id, json)),
            Kind::Encoded(inner) => Some(quoted(&self.value(*inner, json)?)),
        }
    }

    fn variant(self, variants: &[Variant], json: &str) -> Option<String> {
        let named = |name: &str| variants.iter().find(|variant| variant.name.is(name));
        if let Some(name) = as_text(json) {
            let variant = named(&name).filter(|variant| variant.body.is_none())?;
            return Some(quoted(variant.name.wire()));
        }
        let mut members = as_members(json).filter(|members| members.len() == 1)?;
        let (name, data) = members.pop_first()?;
        let variant = named(&name)?;
        let data = self.value(variant.body?, data.get())?;
        Some(spaced_object([(variant.name.wire(), data)]))
    }

    fn list(self, node: &Node, item: NodeId, set: bool, json: &str) -> Option<String> {
        let is_unique = set || node.rules.as_ref().is_some_and(|rules| rules.unique);
        let mut written = Vec::new();
        for given in as_items(json)? {
            let json = self.value(item, given.get())?;
            if is_unique && written.contains(&json) {
                return None;
            }
            written.push(json);
        }
        allows(node, &Measure::Items(written.len())).then(|| spaced_array(&written))
    }

    /// A key as a value of its type, which may be a number or a bool.
    fn key(self, id: NodeId, key: &str) -> Option<String> {
        let as_text = self.value(id, &quoted(key));
        as_text.or_else(|| self.value(id, serde_json::from_str::<&RawValue>(key).ok()?.get()))
    }

    fn entries(
        self,
        key: NodeId,
        value: NodeId,
        members: RawMembers,
    ) -> Option<Vec<(String, String)>> {
        let mut entries = Vec::new();
        for (name, member) in members {
            self.key(key, &name)?;
            entries.push((name, self.value(value, member.get())?));
        }
        Some(entries)
    }

    fn pairs(self, key: NodeId, value: NodeId, members: RawMembers) -> Option<String> {
        let mut pairs = Vec::new();
        for (name, member) in members {
            let pair = [
                ("key", self.key(key, &name)?),
                ("value", self.value(value, member.get())?),
            ];
            pairs.push(spaced_object(pair));
        }
        Some(spaced_array(&pairs))
    }

    fn object(self, object: &Object, mut members: RawMembers) -> Option<String> {
        let mut written = Vec::new();
        for (index, field) in object.fields.iter().enumerate() {
            let asked = self.shape.asked(object, index);
            let given = field.name.spellings().find_map(|key| members.remove(key));
            let is_null_withheld = |json: &&str| *json == "null" && asked.node != field.node;
            let json = match given
                .map(RawValue::get)
                .filter(|json| !is_null_withheld(json))
            {
                Some(json) => self.value(asked.node, json)?,
                None if field.absent == Absent::Missing => self.only_choice(field.node)?,
                None if asked.is_required => "null".to_owned(),
                None => continue,
            };
            written.push((field.name.wire().to_owned(), json));
        }
        match object.rest {
            Rest::Kept { key, value } => written.extend(self.entries(key, value, members)?),
            Rest::Refused { .. } if !members.is_empty() => return None,
            Rest::Refused { .. } | Rest::Ignored => {}
        }
        Some(spaced_object(written))
    }

    /// The example of a variant need not repeat its tag.
    fn only_choice(self, id: NodeId) -> Option<String> {
        match self.shape[id].choices()?[..] {
            [only] => Some(quoted(only.wire())),
            _ => None,
        }
    }
}
