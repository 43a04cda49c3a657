//! Rewrites a schema of any draft as draft 2020-12, with every reference leading into its own `$defs`.
//! The shape is made from that, and on the way each keyword is looked at once.

use std::collections::{HashMap, HashSet};
use std::ptr;

use jsonschema::{Draft, Registry, uri};
use serde_json::{Map, Value};

use super::document::{Document, pointer_to};
use super::error::SchemaError;
use super::formats;
use super::vocabulary::{self, Holds};
use crate::shape::from_schema::attributes::{ATTRIBUTES, check_attributes};
use crate::shape::from_schema::{ORDER, is_format_of_any_text};
use crate::shape::single_spaced;

/// The address of a schema that names none. It is the validator's own.
const BASE: &str = "json-schema:///";

const MOST_PROPERTIES: usize = 2000;

pub(super) struct Outline {
    pub json: Value,
    /// How many subschemas have attributes of ours.
    pub attributed: usize,
    /// The declared draft ignores some keyword that the outline has, such as `const` in draft 4.
    pub says_more: bool,
    pub warnings: Vec<String>,
}

/// A subschema that a reference leads to, which is still to be rewritten.
struct Target<'a> {
    name: String,
    schema: &'a Value,
    place: Place,
}

/// Where a subschema stands.
#[derive(Clone)]
struct Place {
    /// For messages.
    pointer: String,
    /// The address that its references start from.
    base: jsonschema::Uri<String>,
    draft: Draft,
}

impl Place {
    fn inside(&self, key: &str) -> Self {
        Self {
            pointer: pointer_to(&self.pointer, key),
            ..self.clone()
        }
    }

    fn error(&self, message: impl std::fmt::Display) -> SchemaError {
        SchemaError::at(&self.pointer, message)
    }
}

impl Outline {
    /// The outline of a document that is a valid schema of `draft`.
    pub fn of(document: &Document, draft: Draft) -> Result<Self, SchemaError> {
        let root = &*document.json;
        let base = uri::from_str(BASE).map_err(SchemaError::new)?;
        let registry = Registry::new().retriever(NoRetriever).draft(draft);
        let registry = registry.add(BASE, draft.create_resource_ref(root));
        let registry = registry.and_then(|registry| registry.prepare());
        let mut writer = Writer {
            document,
            registry: &registry.map_err(SchemaError::new)?,
            references: HashMap::from([(ptr::from_ref(root), "#".to_owned())]),
            names: HashSet::new(),
            pending: Vec::new(),
            warned: HashSet::new(),
            outline: Self {
                json: Value::Null,
                attributed: 0,
                says_more: false,
                warnings: Vec::new(),
            },
        };
        let pointer = String::new();
        let mut json = writer.subschema(
            root,
            Place {
                pointer,
                base,
                draft,
            },
        )?;
        while let Some(target) = writer.pending.pop() {
            json["$defs"][target.name] = writer.resolved(target.schema, &target.place)?;
        }
        Ok(Self {
            json,
            ..writer.outline
        })
    }
}

/// Another crate in the build may have turned on the validator's own ways to fetch.
struct NoRetriever;

impl jsonschema::Retrieve for NoRetriever {
    fn retrieve(
        &self,
        _: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Err("a `$ref` is never fetched".into())
    }
}

struct Writer<'a> {
    document: &'a Document,
    registry: &'a Registry<'a>,
    /// The new reference to each subschema that has been referred to.
    references: HashMap<*const Value, String>,
    names: HashSet<String>,
    pending: Vec<Target<'a>>,
    warned: HashSet<String>,
    outline: Outline,
}

type Keywords = Map<String, Value>;

impl<'a> Writer<'a> {
    fn subschema(&mut self, schema: &'a Value, mut place: Place) -> Result<Value, SchemaError> {
        let resolver = self.registry.resolver(place.base.clone());
        let entered = resolver.in_subresource(place.draft.create_resource_ref(schema));
        place.base = (*entered.map_err(|error| place.error(error))?.base_uri()).clone();
        self.resolved(schema, &place)
    }

    /// Rewrites a subschema whose own `$id` is in `place` already.
    fn resolved(&mut self, schema: &'a Value, place: &Place) -> Result<Value, SchemaError> {
        let Some(keywords) = schema.as_object() else {
            return Ok(schema.clone());
        };
        let mut written = Keywords::new();
        for (keyword, value) in keywords {
            let place = place.inside(keyword);
            match vocabulary::assertion(keyword) {
                Some(holds) => {
                    self.outline.says_more |= is_ignored_by(place.draft, keyword, schema);
                    let value = self.assertion(holds, value, &place)?;
                    written.insert(keyword.clone(), value);
                }
                None => self.other_keyword(keyword, schema, &place, &mut written)?,
            }
        }
        if let Some(format) = schema["format"].as_str() {
            self.check_format(format, &place.inside("format"))?;
        }
        if let Some(order) = self.document.order_of(&schema["properties"]) {
            written.insert(ORDER.to_owned(), order.into());
        }
        modernize(&mut written);
        Ok(written.into())
    }

    fn assertion(
        &mut self,
        holds: Holds,
        value: &'a Value,
        place: &Place,
    ) -> Result<Value, SchemaError> {
        match (holds, value) {
            (Holds::Reference, Value::String(reference)) => self.reference(reference, place),
            (Holds::Schema | Holds::SchemaList, Value::Array(schemas)) => {
                let mut written = Vec::new();
                for (index, schema) in schemas.iter().enumerate() {
                    written.push(self.subschema(schema, place.inside(&index.to_string()))?);
                }
                Ok(written.into())
            }
            (Holds::Schema, schema) => self.subschema(schema, place.clone()),
            (Holds::SchemaMap, Value::Object(schemas)) if schemas.len() > MOST_PROPERTIES => {
                Err(place.error(format!("it is past the limit of {MOST_PROPERTIES} keys")))
            }
            (Holds::SchemaMap, Value::Object(schemas)) => {
                let mut written = Keywords::new();
                for (key, schema) in schemas {
                    written.insert(key.clone(), self.subschema(schema, place.inside(key))?);
                }
                Ok(written.into())
            }
            _ => match self.document.rounded_in(value) {
                Some(digits) => Err(place.error(format!(
                    "nothing can be compared exactly with {digits}, which no 64-bit number holds"
                ))),
                None => Ok(value.clone()),
            },
        }
    }

    fn reference(&mut self, reference: &str, place: &Place) -> Result<Value, SchemaError> {
        let resolver = self.registry.resolver(place.base.clone());
        let resolved = resolver.lookup(reference);
        let (schema, resolver, draft) = resolved.map_err(|error| place.error(error))?.into_inner();
        if let Some(known) = self.references.get(&ptr::from_ref(schema)) {
            return Ok(known.as_str().into());
        }
        let name = self.new_name(reference);
        let written = format!("#/$defs/{name}");
        self.references.insert(schema, written.clone());
        let place = Place {
            pointer: reference.trim_start_matches('#').to_owned(),
            base: (*resolver.base_uri()).clone(),
            draft,
        };
        self.pending.push(Target {
            name,
            schema,
            place,
        });
        Ok(written.into())
    }

    /// A name for the model to see, which needs no escape in a reference.
    fn new_name(&mut self, reference: &str) -> String {
        let last_step = reference.rsplit(['/', '#']).find(|step| !step.is_empty());
        let stem = last_step.unwrap_or("Value");
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut name = stem.clone();
        if self.names.contains(&name) {
            name = format!("{stem}{}", self.names.len() + 1);
        }
        while !self.names.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// Keeps what is for the model, and refuses a word that was surely meant to be checked.
    fn other_keyword(
        &mut self,
        keyword: &str,
        schema: &Value,
        place: &Place,
        written: &mut Keywords,
    ) -> Result<(), SchemaError> {
        let value = &schema[keyword];
        let kept = match (keyword, value) {
            (ATTRIBUTES, _) => {
                check_attributes(value).map_err(|why| place.error(why))?;
                self.outline.attributed += 1;
                value.clone()
            }
            ("title", Value::String(title)) if !title.trim().is_empty() => {
                single_spaced(title).into()
            }
            ("description", Value::String(_)) | ("examples", Value::Array(_)) => value.clone(),
            _ => return self.check_unknown(keyword, schema, place),
        };
        written.insert(keyword.to_owned(), kept);
        Ok(())
    }

    fn check_unknown(
        &mut self,
        word: &str,
        schema: &Value,
        place: &Place,
    ) -> Result<(), SchemaError> {
        if let Some(meant) = vocabulary::attribute_meant(word, &schema[word]) {
            let name = if meant == ATTRIBUTES {
                "verbatim"
            } else {
                meant
            };
            let spelling = format!(r#""{ATTRIBUTES}": {{"{name}": true}}"#);
            return Err(place.error(format!("our attributes are written as {spelling}")));
        }
        if let Some(meant) = vocabulary::keyword_meant(word, schema) {
            return Err(place.error(format!(
                "there is no keyword `{word}`; write `{meant}`, or `x-{word}` if it is only a note"
            )));
        }
        if !vocabulary::is_harmless(word) {
            self.warn(format!("the keyword `{word}`"), place);
        }
        Ok(())
    }

    fn check_format(&mut self, name: &str, place: &Place) -> Result<(), SchemaError> {
        if formats::is_checked(Draft::Draft202012, name) {
            self.outline.says_more |= !formats::is_checked(place.draft, name);
            return Ok(());
        }
        match vocabulary::format_meant(name) {
            Some(meant) if meant == name => {
                return Err(place.error(format!("the format `{name}` cannot be checked")));
            }
            Some(meant) => {
                return Err(place.error(format!("there is no format `{name}`; write `{meant}`")));
            }
            None if is_format_of_any_text(name) => {}
            None => self.warn(format!("the format `{name}`"), place),
        }
        Ok(())
    }

    /// Warns of each unknown word once.
    fn warn(&mut self, what: String, place: &Place) {
        let pointer = &place.pointer;
        let warning = format!("{what} at {pointer} is not in JSON Schema, so it is not checked");
        if self.warned.insert(what) {
            self.outline.warnings.push(warning);
        }
    }
}

/// Whether a validator for `draft` passes over this keyword of `schema`.
fn is_ignored_by(draft: Draft, keyword: &str, schema: &Value) -> bool {
    let is_hidden_by_reference =
        draft <= Draft::Draft7 && keyword != "$ref" && schema.get("$ref").is_some();
    is_hidden_by_reference || !draft.is_known_keyword(keyword)
}

/// Gives the keywords of earlier drafts the form that they have in draft 2020-12.
fn modernize(schema: &mut Keywords) {
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if schema.get(flag).is_some_and(Value::is_boolean)
            && schema.remove(flag) == Some(true.into())
            && let Some(limit) = schema.remove(bound)
        {
            schema.insert(flag.to_owned(), limit);
        }
    }
    let later_items = schema.remove("additionalItems");
    if schema.get("items").is_some_and(Value::is_array) {
        let first_items = schema
            .remove("items")
            .filter(|items| items[0] != Value::Null);
        schema.extend(first_items.map(|items| ("prefixItems".to_owned(), items)));
        schema.extend(later_items.map(|items| ("items".to_owned(), items)));
    }
    if let Some(Value::Object(dependencies)) = schema.remove("dependencies") {
        for (key, needs) in dependencies {
            let keyword = if needs.is_array() {
                "dependentRequired"
            } else {
                "dependentSchemas"
            };
            if let Value::Object(all) = schema.entry(keyword).or_insert(Keywords::new().into()) {
                all.insert(key, needs);
            }
        }
    }
    // A schema is one document here, so a dynamic reference nearly always leads where it points.
    for dynamic in ["$dynamicRef", "$recursiveRef"] {
        if let Some(reference) = schema.remove(dynamic) {
            schema.entry("$ref").or_insert(reference);
        }
    }
}
