//! Every keyword of a `schemars` field is checked, is an annotation, or is an error that names it.

use std::collections::BTreeMap;

use json_repair::{LlmOutput, Reader};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agreement::mutations;
use super::issues;

/// Each schema, with values that it allows.
fn checked() -> Vec<(Value, Value)> {
    let tagged = |tag: &str| json!({"properties": {"t": {"const": tag}}, "required": ["t"]});
    vec![
        (
            json!({"type": "integer", "multipleOf": 5}),
            json!([0, 15, -200]),
        ),
        (
            json!({"type": "number", "multipleOf": 0.25}),
            json!([1.75, 3.0]),
        ),
        (
            json!({"type": "number", "exclusiveMinimum": 1.5, "exclusiveMaximum": 7}),
            json!([2.5]),
        ),
        (json!({"enum": [1, 7, "a", null]}), json!([1, 7, "a", null])),
        (json!({"const": 1.5}), json!([1.5])),
        (json!({"const": true}), json!([true])),
        (
            json!({"oneOf": [{"const": 1}, {"const": 7}]}),
            json!([1, 7]),
        ),
        (json!({"type": "integer", "not": {"const": 7}}), json!([1])),
        (
            json!({"allOf": [{"type": "integer", "minimum": 0}, {"maximum": 9}]}),
            json!([9]),
        ),
        (json!({"enum": ["a", "zz"], "maxLength": 1}), json!(["a"])),
        (
            json!({"type": "string", "format": "date", "x-note": 1}),
            json!(["2024-02-29"]),
        ),
        (
            json!({"type": "string", "format": "date-time"}),
            json!(["2024-02-29T10:00:00Z"]),
        ),
        (
            json!({"type": "string", "format": "ipv4"}),
            json!(["10.0.0.1"]),
        ),
        (
            json!({"type": "string", "format": "uuid"}),
            json!(["67e55044-10b1-426f-9247-bb680e5fe0c8"]),
        ),
        (
            json!({"type": "array", "items": {"enum": [1, 7]}, "uniqueItems": true}),
            json!([[1, 7]]),
        ),
        (
            json!({"type": "array", "prefixItems": [{"const": 1}], "items": false, "minItems": 1}),
            json!([[1]]),
        ),
        (
            json!({"type": "object", "propertyNames": {"maxLength": 1}}),
            json!([{"a": 1}]),
        ),
        (
            json!({"type": "object", "required": ["a"]}),
            json!([{"a": 1}]),
        ),
        (
            json!({"patternProperties": {"^a": {"type": "integer"}}, "additionalProperties": false}),
            json!([{"ab": 1}]),
        ),
        (
            json!({"properties": {"n": {"type": "integer", "maximum": 3}}, "oneOf": [tagged("a"), tagged("b")]}),
            json!([{"n": 1, "t": "b"}]),
        ),
        (
            json!({"allOf": [tagged("a"), {"properties": {"n": {"$ref": "#/$defs/N", "maximum": 9}}}],
                "$defs": {"N": {"type": "integer", "minimum": 0}}}),
            json!([{"n": 1, "t": "a"}]),
        ),
        (
            json!({"type": "object", "properties": {"next": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}}}),
            json!([{"next": {"next": null}}]),
        ),
    ]
}

/// Each schema, a value, and what the error must name.
fn uncheckable() -> Vec<(Value, Value, &'static str)> {
    vec![
        (
            json!({"type": "array", "contains": {"const": 1}}),
            json!([2]),
            "`contains`",
        ),
        (
            json!({"type": "string", "pattern": "(?=a)"}),
            json!("b"),
            "(?=a)",
        ),
        (
            json!({"type": "string", "format": "isbn"}),
            json!("1"),
            "isbn",
        ),
        (
            json!({"type": "string", "maxLenght": 1}),
            json!("abc"),
            "`maxLenght`",
        ),
        (
            json!({"properties": {"a": {}}, "dependentRequired": {"a": ["b"]}}),
            json!({"a": 1}),
            "`dependentRequired`",
        ),
        (
            json!({"properties": {"a": {}}, "minProperties": 1}),
            json!({"a": 1}),
            "`minProperties`",
        ),
        (
            json!({"oneOf": [{"type": "integer"}, {"minimum": 0}]}),
            json!(1),
            "`oneOf`",
        ),
        (json!({"$ref": "#/$defs/Nowhere"}), json!(1), "Nowhere"),
        (json!({"$ref": "#"}), json!(1), "`$ref`"),
        (json!({"type": "boolean", "if": {}}), json!(true), "`if`"),
        (json!({"type": "null", "if": {}}), json!(null), "`if`"),
        (
            json!({"type": "boolean", "not": {"const": true}}),
            json!(true),
            "`not`",
        ),
    ]
}

fn schema_number(number: usize) -> Value {
    let checked = checked().into_iter().map(|(schema, _)| schema);
    let uncheckable = uncheckable().into_iter().map(|(schema, ..)| schema);
    checked.chain(uncheckable).nth(number).unwrap()
}

/// Any JSON, under the schema of that number.
#[derive(Debug, Serialize, Deserialize)]
struct Foreign<const N: usize>(Value);

impl<const N: usize> JsonSchema for Foreign<N> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Foreign".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schema_number(N).try_into().unwrap()
    }
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Host<const N: usize> {
    #[llm(schemars)]
    guest: Foreign<N>,
}

fn is_checked<const N: usize>() {
    let (schema, allowed) = checked().swap_remove(N);
    let theirs = super::validator(&schema);
    let ours = super::validator(Host::<N>::schema().as_value());
    for value in allowed.as_array().unwrap() {
        let reply = json!({"guest": value});
        assert_eq!(
            json!(Host::<N>::parse_reply(reply.to_string()).unwrap()),
            reply
        );
        for changed in mutations(value).into_iter().chain([json!(false)]) {
            let reply = json!({"guest": changed});
            if Reader::new()
                .strict(true)
                .read::<Host<N>>(&reply.to_string())
                .is_ok()
            {
                assert!(theirs.is_valid(&changed), "{changed} against {schema}");
                assert!(
                    ours.is_valid(&reply),
                    "{reply} against {}",
                    Host::<N>::schema_json()
                );
            }
        }
    }
}

fn is_named<const N: usize>() {
    let (schema, value, name) = uncheckable().swap_remove(N - checked().len());
    let issues = issues::<Host<N>>(&json!({"guest": value}).to_string());
    assert!(
        issues.iter().any(|issue| issue.contains(name)),
        "{schema}: {issues:?}"
    );
}

macro_rules! for_each {
    ($check:ident: $($number:literal)*) => { $($check::<$number>();)* };
}

#[test]
fn what_is_accepted_passes_the_schema() {
    assert_eq!(checked().len(), 22);
    for_each!(is_checked: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21);
}

#[test]
fn what_cannot_be_checked_is_named() {
    assert_eq!(uncheckable().len(), 12);
    for_each!(is_named: 22 23 24 25 26 27 28 29 30 31 32 33);
}

#[test]
fn a_rule_is_checked_where_it_suits_and_is_an_error_elsewhere() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Counts {
        #[llm(schemars, each(min = 1))]
        by_name: Option<BTreeMap<String, u32>>,
        #[llm(schemars, non_empty)]
        total: Option<u32>,
    }
    assert_eq!(
        issues::<Counts>(r#"{"by_name": {"a": 0}}"#),
        ["by_name.a: expected at least 1, got 0"]
    );
    assert!(
        issues::<Counts>(r#"{"total": 1}"#)[0].contains("the rule `non_empty` on this integer")
    );
}

#[test]
fn a_default_that_breaks_its_keyword_makes_the_field_required() {
    #[derive(Debug, Deserialize, JsonSchema)]
    struct Pack {
        #[serde(default)]
        #[schemars(range(min = 1), extend("multipleOf" = 5))]
        size: u32,
        #[serde(default)]
        spare: u32,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Crate(#[llm(schemars)] Pack);
    assert_eq!(Crate::parse_reply(r#"{"size": 5}"#).unwrap().0.size, 5);
    assert_eq!(
        issues::<Crate>(r#"{"size": 7}"#),
        ["size: expected a multiple of 5, got 7"]
    );
    assert_eq!(
        issues::<Crate>(r#"{"spare": 1}"#),
        ["size: expected an integer, but the key is missing"]
    );
}

/// What schemars derives for serde's features has no keyword that cannot be checked.
#[test]
fn every_derived_schema_is_checkable() {
    #[derive(Deserialize, LlmOutput)]
    struct Through<T> {
        #[llm(schemars)]
        value: T,
    }
    fn reads<T: LlmOutput + JsonSchema + Serialize>(samples: &[&str]) {
        for sample in samples {
            // A schema does not say that the keys of this map are numbers to serde.
            let sample = sample.replace(r#""by_number":{"1":true}"#, r#""by_number":{}"#);
            let read = Through::<T>::parse_reply(format!(r#"{{"value": {sample}}}"#));
            let value = read
                .unwrap_or_else(|error| panic!("{sample}: {error}"))
                .value;
            assert_eq!(
                json!(value),
                json!(serde_json::from_str::<T>(&sample).unwrap())
            );
        }
    }
    json_repair_tests::for_each_type!(reads);
}
