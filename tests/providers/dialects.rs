//! Every type, in every dialect: the schema keeps to the provider's subset, and whatever it
//! allows reads back as the type.

use std::collections::BTreeMap;

use fastrand::Rng;
use json_repair::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::server::{Server, chat, ok};
use json_repair_tests::for_each_type;

struct Constrained<F>([ModeSupport; 1], F);

#[async_trait]
impl<F: Fn(&Value) -> Value + Send + Sync + 'static> Model for Constrained<F> {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        let schema = serde_json::from_str(request.schema().get()).unwrap();
        let reply = self.1(&schema);
        assert!(
            jsonschema::is_valid(&schema, &reply),
            "{reply} against {schema}"
        );
        Ok(Reply::new(reply.to_string()))
    }

    fn modes(&self) -> &[ModeSupport] {
        &self.0
    }
}

fn extract<T: LlmOutput + Send>(
    dialect: Dialect,
    write: impl Fn(&Value) -> Value + Send + Sync + 'static,
) -> Result<T, Error> {
    let client = Client::new(Constrained(
        [ModeSupport::new(Mode::Schema, dialect)],
        write,
    ));
    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(T::extract(&client, "text").max_repairs(0).into_future())
}

fn subschemas(schema: &Value) -> Vec<&Value> {
    let by_name = ["properties", "$defs"]
        .into_iter()
        .filter_map(|key| schema[key].as_object())
        .flat_map(|all| all.values());
    let listed = ["anyOf", "prefixItems"]
        .into_iter()
        .filter_map(|key| schema[key].as_array())
        .flatten();
    let single = ["items", "additionalProperties"]
        .into_iter()
        .map(|key| &schema[key])
        .filter(|inner| inner.is_object());
    [schema]
        .into_iter()
        .chain(by_name.chain(listed).chain(single).flat_map(subschemas))
        .collect()
}

fn assert_in_subset(dialect: Dialect, root: &Value) {
    let is_strict = [Dialect::OPENAI, Dialect::ANTHROPIC].contains(&dialect);
    assert!(!is_strict || root["type"] == "object", "{root}");
    for schema in subschemas(root) {
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| schema.get(keyword).is_some());
        assert_ne!(schema["$ref"], "#");
        assert!(
            !has(&[
                "oneOf",
                "allOf",
                "not",
                "const",
                "uniqueItems",
                "propertyNames"
            ]),
            "{schema}"
        );
        assert!(
            !has(&["$ref"])
                || schema.as_object().unwrap().len() == 1 + usize::from(has(&["$defs"])),
            "{schema}"
        );
        assert!(
            !is_strict || (has(&["type", "anyOf", "$ref"]) && !has(&["prefixItems"])),
            "{schema}"
        );
        assert!(
            !is_strict || schema["type"] != "object" || schema["additionalProperties"] == false,
            "{schema}"
        );
        if let (true, Some(properties)) =
            (dialect == Dialect::OPENAI, schema["properties"].as_object())
        {
            assert_eq!(
                properties.len(),
                schema["required"].as_array().unwrap().len(),
                "{schema}"
            );
        }
        assert!(
            dialect != Dialect::ANTHROPIC
                || !has(&["minimum", "maximum", "minLength", "maxLength", "maxItems"]),
            "{schema}"
        );
    }
}

/// A value that the schema allows. It ends only if references do not recur or can be avoided.
fn sample(root: &Value, schema: &Value, rng: &mut Rng, depth: usize) -> Value {
    let pick = |options: &Vec<Value>, rng: &mut Rng| {
        options[if depth > 6 {
            options.len() - 1
        } else {
            rng.usize(..options.len())
        }]
        .clone()
    };
    let said = schema["description"].as_str().unwrap_or_default();
    if let Some(reference) = schema["$ref"].as_str() {
        return sample(root, root.pointer(&reference[1..]).unwrap(), rng, depth + 1);
    }
    if let Some(options) = schema["anyOf"].as_array() {
        return sample(root, &pick(options, rng), rng, depth);
    }
    if let Some(options) = schema["enum"].as_array() {
        return pick(options, rng);
    }
    let kind = schema["type"]
        .as_array()
        .map_or(schema["type"].clone(), |kinds| pick(kinds, rng));
    match kind.as_str().unwrap_or("null") {
        "object" => schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, inner)| (key.clone(), sample(root, inner, rng, depth + 1)))
            .collect(),
        "array" if schema["prefixItems"].is_array() => schema["prefixItems"]
            .as_array()
            .unwrap()
            .iter()
            .map(|inner| sample(root, inner, rng, depth + 1))
            .collect(),
        "array" => {
            let len = schema["minItems"]
                .as_u64()
                .max(said.contains("exactly 2").then_some(2))
                .unwrap_or(u64::from(depth < 6));
            (0..len)
                .map(|_| sample(root, &schema["items"], rng, depth + 1))
                .collect()
        }
        "string" if said.contains("JSON, written inside") => {
            let by_sketch = [
                ("is {\"name", r#"{"name":"","children":[]}"#),
                ("\"items", r#"{"items":[]}"#),
                ("\"t\"", r#"{"t":"Unit"}"#),
                ("\"id", r#"{"id":1,"x":2}"#),
            ];
            by_sketch
                .iter()
                .find(|(mark, _)| said.contains(mark))
                .map_or("[]", |(_, json)| json)
                .into()
        }
        "string" => "text".into(),
        "integer" | "number" => 1.into(),
        "boolean" => true.into(),
        _ => Value::Null,
    }
}

fn works_everywhere<T: LlmOutput + Send>(_: &[&str]) {
    for dialect in [
        Dialect::OPENAI,
        Dialect::ANTHROPIC,
        Dialect::GEMINI,
        Dialect::GRAMMAR,
        Dialect::GRAMMAR.with_object_root(),
    ] {
        for seed in 0..6 {
            let write = move |schema: &Value| {
                assert_in_subset(dialect, schema);
                sample(schema, schema, &mut Rng::with_seed(seed), 0)
            };
            if let Err(error) = extract::<T>(dialect, write) {
                panic!(
                    "{}: {error}\n{:?}",
                    std::any::type_name::<T>(),
                    error.report()
                );
            }
        }
    }
}

#[test]
fn every_type_works_in_every_dialect() {
    for_each_type!(works_everywhere);
}

#[test]
fn lowering_is_undone_and_dropped_rules_are_told_and_checked() {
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
        let sizes: Vec<_> = keys
            .iter()
            .map(|key| json!({"key": key, "value": {"0": 1, "1": true}}))
            .collect();
        json!({"value": [{"format": format, "sizes": sizes, "free": "{\"a\": [1]}"}]})
    };
    let read = extract::<Vec<Item>>(Dialect::OPENAI, move |_| item(Value::Null, &["s"])).unwrap();
    assert_eq!(
        json!(read),
        json!([{"format": 7, "sizes": {"s": [1, true]}, "free": {"a": [1]}}])
    );
    assert!(extract::<Vec<Item>>(Dialect::OPENAI, move |_| item(1.into(), &["s", "s"])).is_err());

    let error = extract::<Vec<Item>>(Dialect::ANTHROPIC, move |schema| {
        assert_eq!(
            schema["properties"]["value"]["items"]["properties"]["format"]["description"],
            "at most 9"
        );
        assert!(!schema.to_string().contains("$ref"));
        item(10.into(), &[])
    });
    assert_eq!(
        error.unwrap_err().issues()[0].to_string(),
        "[0].format: expected at most 9, got 10"
    );
}

#[test]
fn a_grammar_lets_an_optional_choice_be_none_after_its_quote_is_open() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Shirt {
        #[llm(one_of = "red,blue")]
        colour: Option<String>,
    }
    for colour in [json!("unknown"), Value::Null] {
        let shirt = extract::<Shirt>(Dialect::GRAMMAR, move |_| json!({"colour": colour}));
        assert_eq!(shirt.unwrap().colour, None);
    }
}

#[tokio::test]
async fn a_grammar_gets_many_choices_in_one_string_unless_that_loses_something() {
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
    let server = Server::playing([ok(chat("", "stop"))]).await;
    assert!(
        Shirt::extract(&server.client("vllm"), "text")
            .max_repairs(0)
            .await
            .is_err()
    );
    let sketch = r#"{"colour": "red|blue|tan|unknown", "code": "a|b"|"c"|"d"|"e", "sizes": ["S" (For children)|"M"|"L"|"XL"]}"#;
    assert_eq!(
        server.seen()[0].body["messages"][0]["content"]
            .as_str()
            .unwrap()
            .lines()
            .last(),
        Some(sketch)
    );
}

#[test]
fn dialects_without_recursion_get_none() {
    for dialect in [Dialect::ANTHROPIC, Dialect::GEMINI] {
        let tree = extract::<json_repair_tests::zoo::Tree>(dialect, |schema| {
            assert!(!schema.to_string().contains("$ref"), "{schema}");
            json!({"name": "a", "children": [r#"{"name": "b", "children": [{"name": "c", "children": []}]}"#]})
        });
        assert_eq!(
            json!(tree.unwrap())["children"][0]["children"][0]["name"],
            "c"
        );
    }
}
