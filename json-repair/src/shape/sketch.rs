//! A shape as the short, JSON-like text that goes in a prompt.
//!
//! It is one line, because models copy its layout and every space in it is then paid for twice.

use super::definitions::Definitions;
use super::graph::{NO_CHOICE, ROOT_KEY, Shape, Strings};
use super::json::{by_position, quoted, spaced_array, spaced_object};
use super::node::{Kind, NodeId, NoneAs, Object, Rest, Variant};
use super::notes::Notes;
use super::spacing::single_spaced;
use super::words::examples_in_words;

/// Packing fewer choices than this saves little, and costs a small model accuracy.
const FEWEST_PACKED: usize = 4;

impl Shape {
    pub fn sketch(&self) -> &str {
        self.derived.sketch.get_or_init(|| {
            let writer = Writer::new(self, self.root);
            let mut text = writer.node(self.root);
            if self.wrapped {
                text = spaced_object([(ROOT_KEY, text)]);
            }
            text + &writer.definitions()
        })
    }

    pub fn sketch_of(&self, id: NodeId) -> String {
        let writer = Writer::new(self, id);
        writer.node(id) + &writer.definitions()
    }

    /// A node that [is a choice](super::Node::is_choice), with commas between its choices.
    pub fn choices_in_words(&self, id: NodeId) -> String {
        let writer = Writer {
            style: Style::Sentence,
            ..Writer::new(self, id)
        };
        writer.node(id)
    }

    /// The description and the examples in `notes`, which are about the node `id`.
    pub fn notes_in_words(&self, id: NodeId, notes: &Notes) -> Vec<String> {
        told(notes, &self.examples(id, notes))
    }

    /// The node whose notes the sketch leaves to the prompt's opening: the root, or a plain list's item.
    pub fn subject(&self) -> NodeId {
        match self.root_item() {
            Some(item) if self.name().is_none() => item,
            _ => self.root,
        }
    }
}

fn told(notes: &Notes, examples: &[String]) -> Vec<String> {
    let description = single_spaced(notes.description.trim_end_matches('.'));
    let mut remarks = Vec::new();
    if !description.is_empty() {
        remarks.push(description);
    }
    remarks.extend(examples_in_words(examples));
    remarks
}

/// A node's form, and the remarks that follow it in brackets.
struct Sketch {
    form: String,
    remarks: Vec<String>,
}

impl Sketch {
    fn plain(form: impl Into<String>) -> Self {
        Self {
            form: form.into(),
            remarks: Vec::new(),
        }
    }

    /// Puts `notes` ahead of the other remarks.
    fn noted(mut self, notes: Vec<String>) -> Self {
        self.remarks.splice(..0, notes);
        self
    }

    fn finish(self) -> String {
        if self.remarks.is_empty() {
            return self.form;
        }
        format!("{} ({})", self.form, self.remarks.join("; "))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Bars go between alternatives.
    Plain,
    /// As plain, but many choices share one pair of quotes, which saves two tokens on each.
    Terse,
    /// Commas go between alternatives.
    Sentence,
}

struct Writer<'a> {
    shape: &'a Shape,
    definitions: Definitions,
    style: Style,
}

impl<'a> Writer<'a> {
    fn new(shape: &'a Shape, from: NodeId) -> Self {
        let is_terse = shape.dialect.has_terse_sketch();
        Self {
            shape,
            definitions: shape.repeated(from, Strings::Entered),
            style: if is_terse { Style::Terse } else { Style::Plain },
        }
    }

    fn definitions(&self) -> String {
        let line = |(id, name)| format!("\nwhere {name} is {}", self.spelled_out(id).finish());
        self.definitions.iter().map(line).collect()
    }

    fn either(&self, options: impl IntoIterator<Item = String>) -> String {
        let or = if self.style == Style::Sentence {
            ", "
        } else {
            "|"
        };
        options.into_iter().collect::<Vec<_>>().join(or)
    }

    fn node(&self, id: NodeId) -> String {
        self.reference(id).finish()
    }

    fn nodes(&self, ids: &[NodeId]) -> Vec<String> {
        ids.iter().map(|id| self.node(*id)).collect()
    }

    fn reference(&self, id: NodeId) -> Sketch {
        match self.definitions.name_of(id) {
            Some(name) => Sketch::plain(name),
            None => self.spelled_out(id),
        }
    }

    fn spelled_out(&self, id: NodeId) -> Sketch {
        let mut sketch = self.form(id);
        if let Some(packed) = self.packed_choices(id) {
            sketch.form = packed;
        }
        sketch.remarks.extend(self.shape.rules_in_words(id));
        if id == self.shape.subject() {
            return sketch;
        }
        sketch.noted(self.shape.notes_in_words(id, &self.shape[id].notes))
    }

    fn form(&self, id: NodeId) -> Sketch {
        let node = &self.shape[id];
        Sketch::plain(match &node.kind {
            Kind::Any => "any".to_owned(),
            Kind::Null => "null".to_owned(),
            Kind::Bool => "boolean".to_owned(),
            Kind::Integer { .. } => "integer".to_owned(),
            Kind::Float { .. } | Kind::Decimal { .. } => "number".to_owned(),
            Kind::Text(_) => match node.choices() {
                Some(names) => self.either(names.iter().map(|name| quoted(name.wire()))),
                None => "string".to_owned(),
            },
            Kind::Option(inner, NoneAs::Null) => return self.or(self.reference(*inner), "null"),
            Kind::Option(inner, NoneAs::Choice) => {
                return self.or(self.reference(*inner), &quoted(NO_CHOICE));
            }
            Kind::List { item, .. } => spaced_array(&[self.node(*item)]),
            Kind::Tuple {
                items, keyed: true, ..
            } => spaced_object(by_position(self.nodes(items))),
            Kind::Tuple { items, .. } => spaced_array(&self.nodes(items)),
            Kind::Map {
                key,
                value,
                pairs: true,
            } => {
                let pair = [("key", self.node(*key)), ("value", self.node(*value))];
                spaced_array(&[spaced_object(pair)])
            }
            Kind::Map { key, value, .. } => format!("{{{}}}", self.free_members(*key, *value)),
            Kind::Object(object) => self.object(object),
            Kind::Choice {
                options: variants, ..
            }
            | Kind::External { variants, .. } => {
                self.variants(variants, |name, data| spaced_object([(name, data)]))
            }
            Kind::Tagged { variants, .. } => self.variants(variants, |_, body| body),
            Kind::Untagged(variants) => self.either(self.nodes(variants)),
            Kind::Encoded(inner) => {
                let content = format!("holding the JSON of {}", self.node(*inner));
                return Sketch::plain("string").noted(vec![content]);
            }
        })
    }

    fn or(&self, sketch: Sketch, alternative: &str) -> Sketch {
        Sketch {
            form: self.either([sketch.form, alternative.to_owned()]),
            ..sketch
        }
    }

    /// A long list of plain choices in one pair of quotes.
    fn packed_choices(&self, id: NodeId) -> Option<String> {
        // No grammar holds the JSON inside a string to its choices.
        if self.style != Style::Terse || !self.shape.dialect_at(id).has_terse_sketch() {
            return None;
        }
        let (node, none) = match self.shape[id].kind {
            Kind::Option(inner, NoneAs::Choice) => (&self.shape[inner], Some(NO_CHOICE)),
            _ => (&self.shape[id], None),
        };
        if let Kind::Choice { options, .. } = &node.kind
            && options.iter().any(|option| !option.notes.is_empty())
        {
            return None;
        }
        let mut names: Vec<_> = node.choices()?.iter().map(|name| name.wire()).collect();
        names.extend(none);
        let is_plain = |name: &&str| !name.is_empty() && !name.contains('|');
        let is_packable = names.len() >= FEWEST_PACKED && names.iter().all(is_plain);
        is_packable.then(|| quoted(&names.join("|")))
    }

    fn variants(&self, variants: &[Variant], with_data: fn(&str, String) -> String) -> String {
        self.either(variants.iter().map(|variant| {
            let form = match variant.body {
                Some(body) => with_data(variant.name.wire(), self.node(body)),
                None => quoted(variant.name.wire()),
            };
            let notes = told(&variant.notes, &self.shape.variant_examples(variant));
            Sketch::plain(form).noted(notes).finish()
        }))
    }

    fn free_members(&self, key: NodeId, value: NodeId) -> String {
        format!("{}: {}, ...", self.node(key), self.node(value))
    }

    fn object(&self, object: &Object) -> String {
        let indices = 0..object.fields.len();
        let mut members: Vec<_> = indices
            .filter_map(|index| self.member(object, index))
            .collect();
        if let Rest::Kept { key, value } = object.rest
            && !object.is_rest_unasked
        {
            members.push(self.free_members(key, value));
        }
        format!("{{{}}}", members.join(", "))
    }

    /// `None` for a field that can only be null and need not be given.
    fn member(&self, object: &Object, index: usize) -> Option<String> {
        let field = &object.fields[index];
        let asked = self.shape.asked(object, index);
        if !asked.is_required && matches!(self.shape[asked.node].kind, Kind::Null) {
            return None;
        }
        let notes = self.shape.notes_in_words(asked.node, &field.notes);
        let mut sketch = self.reference(asked.node).noted(notes);
        if asked.adds_null {
            sketch = self.or(sketch, "null");
        } else if !asked.is_required && !self.shape.allows_null(asked.node) {
            sketch.remarks.push("optional".to_owned());
        }
        Some(format!(
            "{}: {}",
            quoted(field.name.wire()),
            sketch.finish()
        ))
    }
}
