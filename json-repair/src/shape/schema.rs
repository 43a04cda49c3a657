//! A shape as JSON Schema, in the shape's dialect.

use serde_json::value::RawValue;

use super::dialect::{Dialect, Optional};
use super::graph::*;
use super::json::{Members, array};
use super::name::Name;
use super::notes::Notes;
use super::rules::Rules;
use super::sketch::rules_in_words;

const NUMBER_PATTERN: &str = r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$";

impl Shape {
    /// The schema's text, with properties in declared order.
    pub fn schema(&self) -> &std::sync::Arc<RawValue> {
        self.derived.schema.get_or_init(|| {
            let shared = self.shared(self.root, false);
            let text = Writer {
                shape: self,
                dialect: self.dialect,
                shared: &shared,
                omitted: 0,
            }
            .document();
            RawValue::from_string(text.to_string())
                .expect("the writer emits JSON")
                .into()
        })
    }
}

struct Writer<'a> {
    shape: &'a Shape,
    dialect: Dialect,
    shared: &'a [(NodeId, String)],
    /// How many optional fields were left out of `required`.
    omitted: usize,
}

fn typed(name: &str) -> Members {
    Members::default().with("type", quoted(name))
}

fn any_of(mut branches: Vec<Members>) -> Members {
    match branches.len() {
        0 => Members::default().with("not", "{}"),
        1 => branches.remove(0),
        _ => Members::default().with("anyOf", array(branches)),
    }
}

fn nullable(schema: Members) -> Members {
    match schema
        .get("type")
        .filter(|name| ["\"string\"", "\"integer\"", "\"number\"", "\"boolean\""].contains(name))
    {
        Some(name) if schema.get("enum").is_none() && schema.get("allOf").is_none() => {
            let both = format!("[{name},\"null\"]");
            schema.with("type", both)
        }
        _ => any_of(vec![schema, typed("null")]),
    }
}

impl Writer<'_> {
    fn document(&mut self) -> Members {
        let shape = self.shape;
        let mut document = match shape.wrapped {
            true => {
                let value = self.node(shape.root);
                self.closed_object([(ROOT_KEY, value)])
            }
            false => self.inline(shape.root),
        };
        let mut definitions = None;
        for (id, name) in self.shared {
            let definition = self.inline(*id);
            definitions
                .get_or_insert_with(Members::default)
                .set(name, definition);
        }
        if let Some(definitions) = definitions {
            document.set("$defs", definitions);
        }
        if self.dialect.exhaustive {
            document.set(
                "$schema",
                quoted("https://json-schema.org/draft/2020-12/schema"),
            );
            if let Some(name) = shape.name() {
                document.set("title", quoted(name));
            }
        }
        document
    }

    fn node(&mut self, id: NodeId) -> Members {
        // Even the root is referred to by name, because llama.cpp does not take `#`.
        match self.shared.iter().find(|(shared, _)| *shared == id) {
            Some((_, name)) => Members::default().with("$ref", quoted(&format!("#/$defs/{name}"))),
            None => self.inline(id),
        }
    }

    fn inline(&mut self, id: NodeId) -> Members {
        let node = &self.shape[id];
        let mut schema = self.kind(&node.kind);
        let mut unsaid = Rules::default();
        if let Kind::Text(Some(format)) = node.kind {
            self.rules(
                &node.kind,
                &Rules {
                    formats: vec![format],
                    ..Rules::default()
                },
                &mut schema,
                &mut unsaid,
            );
        }
        if let Some(rules) = &node.rules {
            self.rules(&node.kind, rules, &mut schema, &mut unsaid);
        }
        let mut words = rules_in_words(&node.kind, &unsaid);
        if matches!(node.kind, Kind::List { set: true, .. }) && !self.dialect.exhaustive {
            words.push("no duplicates".to_owned());
        }
        self.noted(id, described(schema, &words.join(", ")), &node.notes)
    }

    fn noted(&self, id: NodeId, mut schema: Members, notes: &Notes) -> Members {
        let is_silent = notes.description.is_empty() && notes.examples.is_empty();
        if is_silent {
            return schema;
        }
        if !self.dialect.exhaustive && schema.get("$ref").is_some() {
            // Strict servers refuse any key beside `$ref`.
            schema = Members::default().with("anyOf", array([schema]));
        }
        if self.dialect.exhaustive && !notes.examples.is_empty() {
            schema.set("examples", array(self.shape.examples(id, notes)));
        } else if !notes.examples.is_empty() {
            schema = described(
                schema,
                &format!("e.g. {}", self.shape.examples(id, notes).join(", ")),
            );
        }
        described(schema, &notes.description)
    }

    fn kind(&mut self, kind: &Kind) -> Members {
        let exhaustive = self.dialect.exhaustive;
        match kind {
            Kind::Any if exhaustive => Members::default(),
            // llama.cpp takes the empty schema to mean any object.
            Kind::Any => {
                let others = ["array", "string", "number", "boolean", "null"].map(typed);
                any_of(
                    [typed("object").with("additionalProperties", true)]
                        .into_iter()
                        .chain(others)
                        .collect(),
                )
            }
            Kind::Null => typed("null"),
            Kind::Bool => typed("boolean"),
            Kind::Integer { min, max } => {
                let mut schema = typed("integer");
                if self.dialect.number_bounds
                    && (*min >= 0 || (exhaustive && *min >= i64::MIN.into()))
                {
                    schema.set("minimum", min);
                }
                if exhaustive && *max <= u64::MAX.into() {
                    schema.set("maximum", max);
                }
                schema
            }
            Kind::Decimal { .. } if exhaustive => Members::default()
                .with("type", r#"["number","string"]"#)
                .with("pattern", quoted(NUMBER_PATTERN)),
            Kind::Float { .. } | Kind::Decimal { .. } => typed("number"),
            Kind::Text(_) => typed("string"),
            Kind::Choice { options, open } => self.choice(options, *open),
            Kind::Option(inner, _) if self.shape.allows_null(*inner) => self.node(*inner),
            Kind::Option(inner, NoneAs::Null) => nullable(self.node(*inner)),
            Kind::Option(inner, NoneAs::Choice) => {
                let none = typed("string").with("enum", array([quoted(NO_CHOICE)]));
                any_of(vec![self.node(*inner), none, typed("null")])
            }
            Kind::List { item, set } => {
                let schema = typed("array").with("items", self.node(*item));
                if *set && exhaustive {
                    schema.with("uniqueItems", true)
                } else {
                    schema
                }
            }
            Kind::Tuple {
                items, keyed: true, ..
            } => {
                let members: Vec<_> = items
                    .iter()
                    .enumerate()
                    .map(|(i, item)| (i.to_string(), self.node(*item)))
                    .collect();
                self.closed_object(members)
            }
            Kind::Tuple {
                items, required, ..
            } => typed("array")
                .with(
                    "prefixItems",
                    array(items.iter().map(|item| self.node(*item))),
                )
                .with("minItems", required)
                .with("maxItems", items.len()),
            Kind::Map {
                key,
                value,
                pairs: true,
            } => {
                let pair = [("key", self.node(*key)), ("value", self.node(*value))];
                typed("array").with("items", self.closed_object(pair))
            }
            Kind::Map { key, value, .. } => self.with_free_keys(typed("object"), *key, *value),
            Kind::Object(object) => self.object(object),
            Kind::Tagged {
                tag,
                variants,
                other,
            } => {
                let mut branches: Vec<_> = variants
                    .iter()
                    .filter_map(|variant| self.body(variant))
                    .collect();
                if let Some(other) = other.filter(|_| exhaustive) {
                    let known = Members::default().with(
                        "properties",
                        Members::default().with(tag.wire(), self.choice(variants, false)),
                    );
                    branches.push(self.node(other).with("not", known));
                }
                any_of(branches)
            }
            Kind::External { variants, open } => self.external(variants, *open),
            Kind::Untagged(alternatives) => {
                any_of(alternatives.iter().map(|id| self.node(*id)).collect())
            }
            Kind::Encoded(inner) => described(
                typed("string"),
                &format!(
                    "JSON, written inside this string: {}",
                    self.shape.sketch_of(*inner)
                ),
            ),
        }
    }

    fn body(&mut self, variant: &Variant) -> Option<Members> {
        let body = self.node(variant.body?);
        Some(self.noted(variant.body?, body, &variant.notes))
    }

    fn spellings<'n>(&self, name: &'n Name) -> Vec<&'n str> {
        if self.dialect.exhaustive {
            name.spellings().collect()
        } else {
            vec![name.wire()]
        }
    }

    fn choice(&self, options: &[Variant], open: bool) -> Members {
        let names = options
            .iter()
            .flat_map(|option| self.spellings(&option.name));
        let listed = typed("string").with("enum", array(names.map(quoted)));
        let schema = if open && self.dialect.exhaustive {
            any_of(vec![listed, typed("string")])
        } else {
            listed
        };
        let told = options
            .iter()
            .filter(|option| !option.notes.description.is_empty());
        let meanings: Vec<_> = told
            .map(|option| format!("{}: {}", option.name.wire(), option.notes.description))
            .collect();
        described(schema, &meanings.join("\n"))
    }

    fn external(&mut self, variants: &[Variant], open: bool) -> Members {
        let plain: Vec<_> = variants
            .iter()
            .filter(|variant| variant.body.is_none())
            .cloned()
            .collect();
        let mut branches = Vec::from_iter((!plain.is_empty()).then(|| self.choice(&plain, open)));
        for variant in variants {
            for name in self.spellings(&variant.name) {
                let body = self.body(variant);
                branches.extend(body.map(|body| self.closed_object([(name, body)])));
            }
        }
        any_of(branches)
    }

    fn closed_object(
        &self,
        members: impl IntoIterator<Item = (impl AsRef<str>, Members)>,
    ) -> Members {
        let (mut properties, mut keys) = (Members::default(), Vec::new());
        for (key, schema) in members {
            properties.set(key.as_ref(), schema);
            keys.push(quoted(key.as_ref()));
        }
        typed("object")
            .with("properties", properties)
            .with("required", array(keys))
            .with("additionalProperties", false)
    }

    /// A field's schema, and whether it is required.
    fn field(&mut self, field: &Field) -> (Members, bool) {
        let omit = match self.dialect.optional {
            _ if field.absent == Absent::Missing => false,
            Optional::Omitted => true,
            Optional::Null => false,
            Optional::OmittedUpTo(most) => self.omitted < most,
        };
        self.omitted += usize::from(omit);
        let schema = match (&self.shape[field.node].kind, self.dialect.optional) {
            // Unions are counted too, so a field that may be left out is not also nullable.
            (Kind::Option(inner, _), Optional::OmittedUpTo(_))
                if omit && field.absent == Absent::Null =>
            {
                self.node(*inner)
            }
            _ if !omit && field.absent == Absent::DefaultAsNull => nullable(self.node(field.node)),
            _ => self.node(field.node),
        };
        (self.noted(field.node, schema, &field.notes), !omit)
    }

    fn object(&mut self, object: &Object) -> Members {
        let (mut properties, mut required, mut either) =
            (Members::default(), Vec::new(), Vec::new());
        for field in &object.fields {
            let (schema, is_required) = self.field(field);
            let spellings = self.spellings(&field.name);
            for spelling in &spellings {
                properties.set(spelling, &schema);
            }
            let needs = |key: &&str| Members::default().with("required", array([quoted(key)]));
            match spellings[..] {
                _ if !is_required => {}
                [only] => required.push(quoted(only)),
                _ => either.push(any_of(spellings.iter().map(needs).collect())),
            }
        }
        let mut schema = typed("object")
            .with("properties", properties)
            .with("required", array(required));
        if !either.is_empty() {
            schema.set("allOf", array(either));
        }
        if self.dialect.property_ordering {
            schema.set(
                "propertyOrdering",
                array(object.fields.iter().map(|field| quoted(field.name.wire()))),
            );
        }
        match object.rest {
            Rest::Ignored if self.dialect.exhaustive => schema,
            Rest::Kept { value, .. } => schema.with("additionalProperties", self.node(value)),
            _ => schema.with("additionalProperties", false),
        }
    }

    fn with_free_keys(&mut self, schema: Members, key: NodeId, value: NodeId) -> Members {
        let schema = schema.with("additionalProperties", self.node(value));
        let node = &self.shape[key];
        let names = match node.kind {
            Kind::Text(None) if node.rules.is_none() => return schema,
            _ if !self.dialect.exhaustive => {
                return described(
                    schema,
                    &format!("each key is {}", self.shape.sketch_of(key)),
                );
            }
            Kind::Integer { min, .. } => typed("string").with(
                "pattern",
                quoted(if min < 0 {
                    "^(0|-?[1-9][0-9]*)$"
                } else {
                    "^(0|[1-9][0-9]*)$"
                }),
            ),
            Kind::Text(_) | Kind::Choice { .. } => self.node(key),
            _ => return schema,
        };
        schema.with("propertyNames", names)
    }

    /// Writes the rules that the dialect has a keyword for, and leaves the others in `unsaid`.
    fn rules(&self, kind: &Kind, rules: &Rules, schema: &mut Members, unsaid: &mut Rules) {
        let dialect = self.dialect;
        if let Some(names) = &rules.one_of {
            schema.set("enum", array(names.iter().map(|name| quoted(name.wire()))));
        }
        let mut state = |keyword: &str, value: Option<String>, supported: bool| {
            value
                .filter(|_| supported)
                .map(|value| schema.set(keyword, value))
                .is_some()
        };
        let (least, most) = (rules.least_len(), rules.max_len);
        let (noun, takes_least, takes_most) = match kind {
            Kind::Text(_) => (
                "Length",
                dialect.min_length && (dialect.max_length || least == Some(1)),
                dialect.max_length,
            ),
            Kind::Map { pairs: false, .. } => {
                ("Properties", dialect.exhaustive, dialect.exhaustive)
            }
            _ => ("Items", least <= Some(dialect.min_items), dialect.max_items),
        };
        if !state(
            &format!("min{noun}"),
            least.map(|len| len.to_string()),
            takes_least,
        ) {
            (unsaid.min_len, unsaid.non_empty) = (rules.min_len, rules.non_empty);
        }
        if !state(
            &format!("max{noun}"),
            most.map(|len| len.to_string()),
            takes_most,
        ) {
            unsaid.max_len = most;
        }
        // A bound beyond the integer type's own must not replace it.
        let (lowest, highest) = match *kind {
            Kind::Integer { min, max } => (min as f64, max as f64),
            _ => (f64::MIN, f64::MAX),
        };
        let (min, max) = (
            rules.min.filter(|min| min.rounded >= lowest),
            rules.max.filter(|max| max.rounded <= highest),
        );
        if !state(
            "minimum",
            min.map(|bound| bound.text.to_owned()),
            dialect.number_bounds,
        ) {
            unsaid.min = min;
        }
        if !state(
            "maximum",
            max.map(|bound| bound.text.to_owned()),
            dialect.number_bounds,
        ) {
            unsaid.max = max;
        }
        if !state(
            "uniqueItems",
            rules.unique.then(|| true.to_string()),
            dialect.exhaustive,
        ) {
            unsaid.unique = rules.unique;
        }
        for format in &rules.formats {
            let known = format.keyword.filter(|_| dialect.formats);
            if !state("format", known.map(quoted), true) {
                unsaid.formats.push(*format);
            }
        }
        unsaid.verbatim = rules.verbatim;

        let mut patterns: Vec<_> = rules.patterns.iter().map(|(pattern, _)| *pattern).collect();
        if dialect.exhaustive {
            patterns.extend((rules.non_empty && matches!(kind, Kind::Text(_))).then_some(r"\S"));
        } else if !dialect.patterns
            || patterns.len() > 1
            || patterns.iter().any(|pattern| pattern.contains(r"\b"))
        {
            unsaid.patterns.clone_from(&rules.patterns);
            patterns.clear();
        }
        if let Some((first, others)) = patterns.split_first() {
            schema.set("pattern", quoted(first));
            if !others.is_empty() {
                schema.set(
                    "allOf",
                    array(
                        others
                            .iter()
                            .map(|other| Members::default().with("pattern", quoted(other))),
                    ),
                );
            }
        }
    }
}

/// Puts `text` in front of the schema's description.
fn described(schema: Members, text: &str) -> Members {
    let earlier = schema
        .get("description")
        .and_then(|json| serde_json::from_str::<String>(json).ok());
    match earlier {
        _ if text.is_empty() => schema,
        Some(earlier) => schema.with("description", quoted(&format!("{text}\n{earlier}"))),
        None => schema.with("description", quoted(text)),
    }
}
