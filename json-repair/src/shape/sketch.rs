//! A shape as the short, JSON-like text that goes in a prompt.
//!
//! It is one line, because models copy its layout and every space in it is then paid for twice.

use super::graph::*;
use super::notes::Notes;
use super::rules::Rules;

const NOT_EMPTY: &str = "not empty";
/// Packing fewer choices than this saves little, and costs a small model accuracy.
const FEWEST_PACKED: usize = 4;

impl Shape {
    pub fn sketch(&self) -> &str {
        self.derived
            .sketch
            .get_or_init(|| self.sketch_in(self.root, self.wrapped))
    }

    pub fn sketch_of(&self, id: NodeId) -> String {
        self.sketch_in(id, false)
    }

    fn sketch_in(&self, id: NodeId, wrapped: bool) -> String {
        let shared = self.shared(id, true);
        let writer = Writer {
            shape: self,
            shared: &shared,
            or: "|",
            packs: self.dialect.terse_sketch,
        };
        let mut text = writer.node(id);
        if wrapped {
            text = object([(ROOT_KEY, text)]);
        }
        for (id, name) in &shared {
            text += &format!("\nwhere {name} is {}", writer.inline(*id));
        }
        text
    }

    /// What the root's field `key` must be, as the end of a sentence.
    pub fn field_in_words(&self, key: &str) -> String {
        let Kind::Object(object) = &self[self.root].kind else {
            return self.sketch().to_owned();
        };
        let Some(field) = object.fields.iter().find(|field| field.name.wire() == key) else {
            return String::new();
        };
        let (id, none) = match self[field.node].kind {
            Kind::Option(inner, NoneAs::Null) => (inner, "null if the text does not say, or else "),
            _ => (field.node, ""),
        };
        let shared = self.shared(id, true);
        let writer = Writer {
            shape: self,
            shared: &shared,
            or: ", ",
            packs: false,
        };
        let form = if self.present(id).is_choice() {
            format!("one of {}", writer.node(id))
        } else {
            self.sketch_of(id)
        };
        remarked(format!("{none}{form}"), &writer.told(id, &field.notes))
    }

    /// The root type's own description and examples.
    pub fn summary(&self) -> String {
        let root = match self[self.root].kind {
            Kind::List { item, .. } if self[self.root].name.is_none() => item,
            _ => self.root,
        };
        let writer = Writer {
            shape: self,
            shared: &[],
            or: "|",
            packs: false,
        };
        writer.told(root, &self[root].notes).join("; ")
    }
}

/// The rules in words, apart from `one_of`, which is shown as the choices themselves.
pub(super) fn rules_in_words(kind: &Kind, rules: &Rules) -> Vec<String> {
    let range = |min: Option<String>, max: Option<String>| match (min, max) {
        (Some(min), Some(max)) if min == max => Some(format!("exactly {min}")),
        (Some(min), Some(max)) => Some(format!("{min} to {max}")),
        (Some(min), None) => Some(format!("at least {min}")),
        (None, Some(max)) => Some(format!("at most {max}")),
        (None, None) => None,
    };
    let unit = if matches!(kind, Kind::Text(_)) {
        "characters"
    } else {
        "items"
    };
    let length = match (rules.least_len(), rules.max_len) {
        (Some(1), None) => Some(NOT_EMPTY.to_owned()),
        (min, max) => range(
            min.map(|len| len.to_string()),
            max.map(|len| len.to_string()),
        )
        .map(|range| format!("{range} {unit}")),
    };
    let bounds = range(
        rules.min.map(|bound| bound.text.to_owned()),
        rules.max.map(|bound| bound.text.to_owned()),
    );
    let mut words: Vec<String> = rules
        .formats
        .iter()
        .map(|format| format.hint.to_owned())
        .chain(bounds)
        .chain(length)
        .collect();
    words.extend(
        rules
            .patterns
            .iter()
            .map(|(pattern, _)| format!("matches {pattern}")),
    );
    words.extend(rules.unique.then(|| "no duplicates".to_owned()));
    words.extend(
        rules
            .verbatim
            .then(|| "copied exactly from the text".to_owned()),
    );
    words
}

fn object<K: AsRef<str>>(members: impl IntoIterator<Item = (K, String)>) -> String {
    let members: Vec<_> = members
        .into_iter()
        .map(|(key, value)| format!("{}: {value}", quoted(key.as_ref())))
        .collect();
    format!("{{{}}}", members.join(", "))
}

fn remarked(text: String, remarks: &[String]) -> String {
    if remarks.is_empty() {
        text
    } else {
        format!("{text} ({})", remarks.join("; "))
    }
}

struct Writer<'a> {
    shape: &'a Shape,
    shared: &'a [(NodeId, String)],
    /// What goes between alternatives.
    or: &'a str,
    packs: bool,
}

impl Writer<'_> {
    fn either(&self, options: impl Iterator<Item = String>) -> String {
        options.collect::<Vec<_>>().join(self.or)
    }

    /// A long list of plain choices in one pair of quotes, which saves two tokens on each.
    fn packed_choices(&self, id: NodeId) -> Option<String> {
        let (id, none) = match self.shape[id].kind {
            Kind::Option(inner, NoneAs::Choice) => (inner, Some(NO_CHOICE)),
            _ => (id, None),
        };
        let node = &self.shape[id];
        let has_notes = matches!(&node.kind, Kind::Choice { options, .. }
            if options.iter().any(|option| !self.told(id, &option.notes).is_empty()));
        let names: Vec<_> = node
            .choices()?
            .iter()
            .map(|name| name.wire())
            .chain(none)
            .collect();
        let is_plain = |name: &&str| !name.is_empty() && !name.contains('|');
        (self.packs && !has_notes && names.len() >= FEWEST_PACKED && names.iter().all(is_plain))
            .then(|| quoted(&names.join("|")))
    }

    fn node(&self, id: NodeId) -> String {
        self.noted(id, &Notes::NONE)
    }

    /// A node with what its field or variant says about it.
    fn noted(&self, id: NodeId, notes: &Notes) -> String {
        let (text, mut remarks) = self.reference(id);
        remarks.splice(..0, self.told(id, notes));
        remarked(text, &remarks)
    }

    fn inline(&self, id: NodeId) -> String {
        let (text, remarks) = self.parts(id);
        remarked(text, &remarks)
    }

    fn told(&self, id: NodeId, notes: &Notes) -> Vec<String> {
        let description = notes
            .description
            .trim_end_matches('.')
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let examples = self.shape.examples(id, notes).join(", ");
        let examples = (!examples.is_empty()).then(|| format!("e.g. {examples}"));
        (!description.is_empty())
            .then_some(description)
            .into_iter()
            .chain(examples)
            .collect()
    }

    fn reference(&self, id: NodeId) -> (String, Vec<String>) {
        match self.shared.iter().find(|(shared, _)| *shared == id) {
            Some((_, name)) => (name.clone(), Vec::new()),
            None => self.parts(id),
        }
    }

    fn variants(
        &self,
        variants: &[Variant],
        with_data: impl Fn(&Variant, String) -> String,
    ) -> String {
        self.either(variants.iter().map(|variant| {
            let text = variant.body.map_or_else(
                || quoted(variant.name.wire()),
                |body| with_data(variant, self.node(body)),
            );
            remarked(
                text,
                &self.told(variant.body.unwrap_or(self.shape.root), &variant.notes),
            )
        }))
    }

    /// The node's form, and the remarks that follow it.
    fn parts(&self, id: NodeId) -> (String, Vec<String>) {
        let node = &self.shape[id];
        // The root's own notes are in the prompt's opening.
        let is_root = id == self.shape.root
            || matches!(self.shape[self.shape.root].kind, Kind::List { item, .. } if item == id && self.shape.name().is_none());
        let mut remarks = if is_root {
            Vec::new()
        } else {
            self.told(id, &node.notes)
        };
        let text = match &node.kind {
            Kind::Any => "any".to_owned(),
            Kind::Null => "null".to_owned(),
            Kind::Bool => "boolean".to_owned(),
            Kind::Integer { .. } => "integer".to_owned(),
            Kind::Float { .. } | Kind::Decimal { .. } => "number".to_owned(),
            Kind::Text(format) => {
                remarks.extend(format.map(|format| format.hint.to_owned()));
                match node.rules.as_ref().and_then(|rules| rules.one_of.as_ref()) {
                    Some(names) => self.either(names.iter().map(|name| quoted(name.wire()))),
                    None => "string".to_owned(),
                }
            }
            Kind::Option(inner, none) => {
                let (text, inner_remarks) = self.reference(*inner);
                remarks.extend(inner_remarks);
                match none {
                    NoneAs::Null => text + self.or + "null",
                    NoneAs::Choice => text + self.or + &quoted(NO_CHOICE),
                }
            }
            Kind::List { item, set } => {
                remarks.extend(set.then(|| "no duplicates".to_owned()));
                format!("[{}]", self.node(*item))
            }
            Kind::Tuple {
                items, keyed: true, ..
            } => object(
                items
                    .iter()
                    .enumerate()
                    .map(|(index, id)| (index.to_string(), self.node(*id))),
            ),
            Kind::Tuple { items, .. } => {
                format!(
                    "[{}]",
                    items
                        .iter()
                        .map(|id| self.node(*id))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Kind::Map {
                key,
                value,
                pairs: true,
            } => {
                format!(
                    "[{}]",
                    object([("key", self.node(*key)), ("value", self.node(*value))])
                )
            }
            Kind::Map { key, value, .. } => {
                format!("{{{}: {}, ...}}", self.node(*key), self.node(*value))
            }
            Kind::Object(fields) => self.object(fields),
            Kind::Choice {
                options: variants, ..
            }
            | Kind::External { variants, .. } => self.variants(variants, |variant, data| {
                object([(variant.name.wire(), data)])
            }),
            Kind::Tagged { variants, .. } => self.variants(variants, |_, body| body),
            Kind::Untagged(variants) => self.either(variants.iter().map(|id| self.node(*id))),
            Kind::Encoded(inner) => {
                remarks.push(format!("holding the JSON of {}", self.node(*inner)));
                "string".to_owned()
            }
        };
        let is_enforced = |words: &String| {
            self.shape.dialect.terse_sketch
                && words == NOT_EMPTY
                && !matches!(node.kind, Kind::Map { .. })
        };
        let rules = node
            .rules
            .iter()
            .flat_map(|rules| rules_in_words(&node.kind, rules));
        remarks.extend(rules.filter(|words| !is_enforced(words)));
        (self.packed_choices(id).unwrap_or(text), remarks)
    }

    fn object(&self, fields: &Object) -> String {
        let is_asked = |field: &&Field| {
            field.absent == Absent::Missing || !matches!(self.shape[field.node].kind, Kind::Null)
        };
        let member = |field: &Field| {
            let (mut text, mut remarks) = self.reference(field.node);
            remarks.splice(..0, self.told(field.node, &field.notes));
            match field.absent {
                Absent::Default => remarks.push("optional".to_owned()),
                Absent::DefaultAsNull => text += "|null",
                Absent::Missing | Absent::Null => {}
            }
            (field.name.wire().to_owned(), remarked(text, &remarks))
        };
        let mut text = object(fields.fields.iter().filter(is_asked).map(member));
        if let Rest::Kept { key, value } = fields.rest {
            let comma = if fields.fields.is_empty() { "" } else { ", " };
            text.insert_str(
                text.len() - 1,
                &format!("{comma}{}: {}, ...", self.node(key), self.node(value)),
            );
        }
        text
    }
}
