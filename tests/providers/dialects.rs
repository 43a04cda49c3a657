//! Every type, in every dialect: the schema keeps to the provider's subset, whatever it allows
//! reads back as the type, and the prompt says the same as the schema.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use json_repair::*;
use json_repair_tests::zoo::{Inner, Ruled, Tree};
use json_repair_tests::{for_each_type, seeds};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const DIALECTS: [Dialect; 5] = [
    Dialect::OPENAI,
    Dialect::ANTHROPIC,
    Dialect::GEMINI,
    Dialect::GRAMMAR,
    Dialect::GRAMMAR.with_object_root(),
];

/// A model that writes its reply from the request's schema.
struct Constrained<F>([ModeSupport; 1], F);

#[async_trait]
impl<F: Fn(&Request) -> Value + Send + Sync + 'static> Model for Constrained<F> {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        Ok(Reply::new(self.1(request).to_string()))
    }

    fn modes(&self) -> &[ModeSupport] {
        &self.0
    }
}

fn schema_of(request: &Request) -> Value {
    serde_json::from_str(request.schema().get()).unwrap()
}

fn run<T: LlmOutput + Send>(
    dialect: Dialect,
    write: impl Fn(&Request) -> Value + Send + Sync + 'static,
) -> Result<T, Error> {
    let client = Client::new(Constrained(
        [ModeSupport::new(Mode::Schema, dialect)],
        write,
    ));
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    let extraction = T::extract(&client, "text").max_repairs(0);
    runtime.unwrap().block_on(extraction.into_future())
}

/// Reads `reply`, which the dialect's schema must allow.
fn extract<T: LlmOutput + Send>(dialect: Dialect, reply: Value) -> Result<T, Error> {
    run(dialect, move |request| {
        let schema = schema_of(request);
        assert!(
            jsonschema::is_valid(&schema, &reply),
            "{reply} against {schema}"
        );
        reply.clone()
    })
}

/// The schema and the system prompt that a `T` is asked for with.
fn asked<T: LlmOutput + Send>(dialect: Dialect) -> (Value, String) {
    let seen = Arc::new(Mutex::new(None));
    let record = Arc::clone(&seen);
    let _ = run::<T>(dialect, move |request| {
        *record.lock().unwrap() = Some((schema_of(request), request.messages[0].text.clone()));
        Value::Null
    });
    seen.lock().unwrap().take().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn subschemas(schema: &Value) -> Vec<&Value> {
    let mut inner = vec![&schema["items"], &schema["additionalProperties"]];
    inner.extend(list(&schema["anyOf"]));
    for keyword in ["properties", "$defs"] {
        inner.extend(members(&schema[keyword]).map(|(_, value)| value));
    }
    inner.retain(|inner| inner.is_object());
    let mut all = vec![schema];
    all.extend(inner.into_iter().flat_map(subschemas));
    all
}

fn is_required(object: &Value, key: &str) -> bool {
    list(&object["required"]).iter().any(|name| name == key)
}

fn takes_null(schema: &Value) -> bool {
    schema["type"] == "null"
        || list(&schema["type"]).contains(&json!("null"))
        || list(&schema["anyOf"]).iter().any(takes_null)
}

fn assert_in_subset(dialect: Dialect, root: &Value) {
    // No bound, length, count, pattern or format is among these.
    const KEYWORDS: &str = "type enum anyOf items properties required additionalProperties \
        propertyOrdering description $ref $defs";
    let is_strict = [Dialect::OPENAI, Dialect::ANTHROPIC].contains(&dialect);
    assert!(!is_strict || root["type"] == "object", "{root}");
    for schema in subschemas(root) {
        for (keyword, _) in members(schema) {
            assert!(
                KEYWORDS.split(' ').any(|known| known == keyword),
                "{schema}"
            );
            let is_beside_reference = schema.get("$ref").is_some() && !keyword.starts_with('$');
            assert!(!is_beside_reference, "{schema}");
        }
        assert_ne!(schema["$ref"], "#");
        if is_strict && schema["type"] == "object" {
            assert_eq!(schema["additionalProperties"], false, "{schema}");
        }
        if dialect == Dialect::OPENAI {
            assert_eq!(
                members(&schema["properties"]).count(),
                list(&schema["required"]).len()
            );
        }
    }
}

/// Every key, choice and word of the schema is in the prompt, and null is allowed where it says so.
fn assert_agrees(root: &Value, prompt: &str) {
    for schema in subschemas(root) {
        for (key, property) in members(&schema["properties"]) {
            let may_be_unasked = !is_required(schema, key) && property["type"] == "null";
            assert!(
                may_be_unasked || prompt.contains(&format!("\"{key}\": ")),
                "{key}: {prompt}"
            );
            if prompt.contains("Use null") && !is_required(schema, key) {
                assert!(takes_null(property), "{key}: {root}");
            }
        }
        for choice in list(&schema["enum"]) {
            assert!(
                prompt.contains(choice.as_str().unwrap()),
                "{choice}: {prompt}"
            );
        }
        let said = schema["description"].as_str().unwrap_or_default();
        if !said.contains("JSON, written inside") && !said.contains(" key is ") {
            for words in said.lines().flat_map(|line| line.split(", ")) {
                assert!(
                    prompt.contains(words.trim_end_matches('.')),
                    "{words}: {prompt}"
                );
            }
        }
    }
}

/// Writes values that a schema, and the words in it, allow.
struct Sampler<'a> {
    root: &'a Value,
    rng: Rng,
}

impl Sampler<'_> {
    /// Past this depth, the sampler takes whatever ends the value soonest.
    const DEEP: usize = 6;

    fn pick<'v>(&mut self, options: &'v [Value], depth: usize) -> &'v Value {
        if depth > Self::DEEP {
            return &options[options.len() - 1];
        }
        &options[self.rng.usize(..options.len())]
    }

    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.value(self.root.pointer(&reference[1..]).unwrap(), depth + 1);
        }
        if let Some(branches) = schema["anyOf"].as_array() {
            let branch = self.pick(branches, depth);
            return self.value(branch, depth);
        }
        if let Some(choices) = schema["enum"].as_array() {
            return self.pick(choices, depth).clone();
        }
        let ty = match schema["type"].as_array() {
            Some(types) => self.pick(types, depth),
            None => &schema["type"],
        };
        let said = schema["description"].as_str().unwrap_or_default();
        match ty.as_str().unwrap_or("null") {
            "object" => self.object(schema, depth),
            "array" => {
                let is_pair = said.contains("exactly 2");
                let len = if is_pair {
                    2
                } else {
                    usize::from(depth < Self::DEEP && self.rng.bool())
                };
                (0..len)
                    .map(|_| self.value(&schema["items"], depth + 1))
                    .collect()
            }
            "string" => text_for(said).into(),
            "integer" | "number" => self.rng.u8(1..100).into(),
            "boolean" => self.rng.bool().into(),
            _ => Value::Null,
        }
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Value {
        let mut object = json!({});
        for (key, property) in members(&schema["properties"]) {
            if is_required(schema, key) || self.rng.bool() {
                object[key] = self.value(property, depth + 1);
            }
        }
        object
    }
}

/// A string that fits a description.
fn text_for(said: &str) -> &'static str {
    let by_mark = [
        ("is {\"name", r#"{"name":"","children":[]}"#),
        ("\"items", r#"{"items":[]}"#),
        ("\"t\"", r#"{"t":"Unit"}"#),
        ("\"id", r#"{"id":1,"x":2}"#),
        ("JSON, written inside", "[]"),
        ("email", "a@b.example"),
        ("URL", "https://a.example/"),
        ("UUID", "67e55044-10b1-426f-9247-bb680e5fe0c8"),
        ("date and time", "2024-02-29T10:00:00Z"),
        ("date", "2024-02-29"),
    ];
    let found = by_mark.iter().find(|(mark, _)| said.contains(mark));
    found.map_or("text", |(_, text)| text)
}

/// The numbers and bools of a value. Lowering moves them, but changes none.
fn scalars(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(members) => members.values().flat_map(scalars).collect(),
        Value::Number(number) => vec![number.as_f64().unwrap().to_string()],
        Value::Bool(flag) => vec![flag.to_string()],
        Value::String(_) | Value::Null => Vec::new(),
    }
}

fn works_everywhere<T: LlmOutput + Serialize + Send>(_: &[&str]) {
    for dialect in DIALECTS {
        let (root, prompt) = asked::<T>(dialect);
        assert_in_subset(dialect, &root);
        assert_agrees(&root, &prompt);
        for rng in seeds(12) {
            let reply = Sampler { root: &root, rng }.value(&root, 0);
            let read = match extract::<T>(dialect, reply.clone()) {
                Ok(value) => json!(value),
                Err(error) => panic!("{dialect:?}, {reply}: {error}"),
            };
            // A decimal or a key is serialized as a string.
            let written = read.to_string();
            let is_kept = |scalar: &String| written.contains(scalar);
            assert!(scalars(&reply).iter().all(is_kept), "{reply} gives {read}");
        }
    }
}

#[test]
fn every_type_works_in_every_dialect() {
    for_each_type!(works_everywhere);
    works_everywhere::<Ruled>(&[]);
}

#[test]
fn every_rule_is_told_in_words() {
    for dialect in DIALECTS {
        let (schema, _) = asked::<Ruled>(dialect);
        let said = |key: &str| schema["properties"][key]["description"].as_str().unwrap();
        // The examples that break a rule are left out.
        assert_eq!(
            said("name"),
            "e.g. \"tea\"\n1 to 9 characters, matches ^[a-z]+$"
        );
        assert_eq!(said("age"), "1 to 120");
        assert_eq!(said("count"), "at least 0");
        assert_eq!(said("day"), "a date as YYYY-MM-DD");

        let example = said("pairs").strip_prefix("e.g. ").unwrap();
        let example = serde_json::from_str(example).unwrap();
        assert!(
            jsonschema::is_valid(&schema["properties"]["pairs"], &example),
            "{example}"
        );
    }
}

#[test]
fn lowering_is_undone_and_dropped_rules_are_checked() {
    fn seven() -> u8 {
        7
    }
    #[derive(Debug, Serialize, Deserialize, LlmOutput)]
    struct Item {
        #[serde(default = "seven")]
        #[llm(max = 9)]
        format: u8,
        sizes: BTreeMap<String, (u8, bool)>,
        free: Value,
    }
    let item = |format: Value, keys: &[&str]| {
        let pair = |key| json!({"key": key, "value": {"0": 1, "1": true}});
        let sizes: Vec<_> = keys.iter().map(pair).collect();
        json!({"value": [{"format": format, "sizes": sizes, "free": "{\"a\": [1]}"}]})
    };
    for dialect in [Dialect::OPENAI, Dialect::ANTHROPIC] {
        let read = |reply| extract::<Vec<Item>>(dialect, reply);
        let expected = json!([{"format": 7, "sizes": {"s": [1, true]}, "free": {"a": [1]}}]);
        assert_eq!(json!(read(item(Value::Null, &["s"])).unwrap()), expected);
        assert!(read(item(1.into(), &["s", "s"])).is_err());
        let error = read(item(10.into(), &[])).unwrap_err();
        assert_eq!(
            error.issues()[0].to_string(),
            "[0].format: expected at most 9, got 10"
        );
    }
}

#[test]
fn variants_that_lowering_would_confuse_go_in_one_string() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Either<A, B> {
        First(A),
        Second(B),
    }
    fn is_second<A: LlmOutput + Send, B: LlmOutput + Send>(dialect: Dialect, json: &str) -> bool {
        let read = extract::<Either<A, B>>(dialect, json!({"value": json}));
        matches!(read.unwrap(), Either::Second(_))
    }
    for dialect in [Dialect::OPENAI, Dialect::ANTHROPIC] {
        assert!(is_second::<String, Value>(dialect, r#"{"a": 1}"#));
        assert!(!is_second::<String, Value>(dialect, r#""{\"a\": 1}""#));
        assert!(is_second::<Vec<String>, Vec<Value>>(dialect, "[1]"));
        assert!(is_second::<Vec<u8>, BTreeMap<String, u8>>(dialect, "{}"));

        let (apart, _) = asked::<Either<String, BTreeMap<String, u8>>>(dialect);
        assert_eq!(list(&apart["properties"]["value"]["anyOf"]).len(), 2);
    }
    let grammar = Dialect::GRAMMAR.with_object_root();
    assert!(is_second::<BTreeMap<String, u8>, (u8, u8)>(
        grammar, "[1, 2]"
    ));
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Twice<T> {
    left: Box<T>,
    right: Box<T>,
}

type Times16<T> = Twice<Twice<Twice<Twice<T>>>>;

#[test]
fn anthropic_gets_null_while_it_has_room_for_unions() {
    let count = |root: &Value, test: fn(&Value, &str) -> bool| {
        let in_object = |object: &Value| {
            members(&object["properties"])
                .filter(|(key, _)| test(object, key))
                .count()
        };
        let objects = subschemas(root).into_iter();
        objects.map(in_object).sum::<usize>()
    };
    let is_nullable = |object: &Value, key: &str| takes_null(&object["properties"][key]);
    let is_optional = |object: &Value, key: &str| !is_required(object, key);

    let (schema, prompt) = asked::<Times16<Option<bool>>>(Dialect::ANTHROPIC);
    assert_eq!(
        (count(&schema, is_nullable), count(&schema, is_optional)),
        (16, 0)
    );
    assert!(prompt.contains("null if"), "{prompt}");

    let (schema, prompt) = asked::<Twice<Times16<Option<bool>>>>(Dialect::ANTHROPIC);
    assert_eq!(
        (count(&schema, is_nullable), count(&schema, is_optional)),
        (16, 16)
    );
    assert!(!prompt.contains("Use null"), "{prompt}");
    assert!(
        prompt.contains(r#"{"left": boolean (optional), "right": boolean|null}"#),
        "{prompt}"
    );
}

#[test]
fn only_recursion_or_great_size_brings_definitions() {
    for dialect in DIALECTS {
        let (small, _) = asked::<Times16<Inner>>(dialect);
        assert_eq!(small.get("$defs"), None);
        let (huge, _) = asked::<Times16<Times16<Times16<Inner>>>>(dialect);
        assert!(huge.to_string().len() < 10_000);
    }
    let (tree, _) = asked::<Twice<Tree>>(Dialect::OPENAI);
    assert_eq!(members(&tree["$defs"]).count(), 1);
}

#[test]
fn dialects_without_recursion_get_none() {
    for dialect in [Dialect::ANTHROPIC, Dialect::GEMINI] {
        assert!(!asked::<Tree>(dialect).0.to_string().contains("$ref"));
        let child = r#"{"name": "b", "children": [{"name": "c", "children": []}]}"#;
        let tree = extract::<Tree>(dialect, json!({"name": "a", "children": [child]}));
        assert_eq!(
            json!(tree.unwrap())["children"][0]["children"][0]["name"],
            "c"
        );
    }
}

#[test]
fn a_grammar_lets_an_optional_choice_be_none_after_its_quote_is_open() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Shirt {
        #[llm(one_of = "red,blue")]
        colour: Option<String>,
    }
    for colour in [json!("unknown"), Value::Null] {
        let shirt = extract::<Shirt>(Dialect::GRAMMAR, json!({"colour": colour}));
        assert_eq!(shirt.unwrap().colour, None);
    }
}

#[test]
fn a_grammar_gets_many_choices_in_one_string_unless_that_loses_something() {
    #[derive(Deserialize, LlmOutput)]
    enum Size {
        /// For children.
        S,
        M,
        L,
        XL,
    }
    #[derive(Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Shirt {
        #[llm(one_of = "red,blue,tan")]
        colour: Option<String>,
        #[llm(one_of = "a|b,c,d,e")]
        code: String,
        #[llm(non_empty)]
        sizes: Vec<Size>,
    }
    let sketch = r#"{"colour": "red|blue|tan|unknown", "code": "a|b"|"c"|"d"|"e", "sizes": ["S" (For children)|"M"|"L"|"XL"] (not empty)}"#;
    let (_, prompt) = asked::<Shirt>(Dialect::GRAMMAR);
    assert!(prompt.contains(sketch), "{prompt}");
}

#[test]
fn a_dialect_is_saved_as_a_name_and_a_flag() {
    assert_eq!(
        json!(Dialect::OPENAI),
        json!({"name": "openai", "object_root": true})
    );
    for dialect in DIALECTS {
        assert_eq!(
            serde_json::from_value::<Dialect>(json!(dialect)).unwrap(),
            dialect
        );
    }
}
