//! Our schema, our reader, serde and schemars' own derive must agree, on valid values and on every
//! small change to them. An independent validator judges the schemas.

use json_repair::{LlmOutput, Reader};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use json_repair_tests::for_each_type;

/// `value` with one part replaced, removed or added.
pub fn mutations(value: &Value) -> Vec<Value> {
    let mut all = vec![
        json!(null),
        json!(true),
        json!(7),
        json!(-200),
        json!(70000),
        json!(1.5),
        json!("zz"),
        json!(" "),
        json!([]),
        json!({}),
    ];
    match value {
        Value::Array(items) => {
            all.extend(
                items
                    .first()
                    .map(|first| items.iter().chain([first]).cloned().collect()),
            );
            for (index, item) in items.iter().enumerate() {
                let with = |new: Option<Value>| {
                    items[..index]
                        .iter()
                        .cloned()
                        .chain(new)
                        .chain(items[index + 1..].iter().cloned())
                        .collect()
                };
                all.extend(
                    mutations(item)
                        .into_iter()
                        .map(Some)
                        .chain([None])
                        .map(with),
                );
            }
        }
        Value::Object(members) => {
            all.push(
                members
                    .clone()
                    .into_iter()
                    .chain([("extra".to_owned(), json!(1))])
                    .collect(),
            );
            for (key, member) in members {
                let others = || {
                    members
                        .clone()
                        .into_iter()
                        .filter(|(other, _)| other != key)
                };
                all.push(others().collect());
                all.extend(
                    mutations(member)
                        .into_iter()
                        .map(|new| others().chain([(key.clone(), new)]).collect()),
                );
            }
        }
        _ => {}
    }
    all
}

/// Gives each instance with whether it is accepted.
pub fn schema_matches_reader<T: LlmOutput>(valid: &str) -> Vec<(Value, bool)> {
    let schema = T::schema().to_value();
    assert!(jsonschema::meta::is_valid(&schema), "{schema}");
    let validator = super::validator(&schema);
    let valid: Value = serde_json::from_str(valid).unwrap();
    assert!(validator.is_valid(&valid), "{valid} against {schema}");
    let judge = |instance: Value| {
        let read = Reader::new()
            .strict(true)
            .read::<T>(&instance.to_string())
            .map(drop);
        assert_eq!(
            read.is_ok(),
            validator.is_valid(&instance),
            "{instance} gives {read:?} against {schema}"
        );
        (instance, read.is_ok())
    };
    mutations(&valid)
        .into_iter()
        .chain([valid])
        .map(judge)
        .collect()
}

fn agree<T: LlmOutput + JsonSchema + Serialize>(samples: &[&str]) {
    let oracle = jsonschema::validator_for(schemars::schema_for!(T).as_value()).unwrap();
    for (instance, is_accepted) in samples
        .iter()
        .flat_map(|sample| schema_matches_reader::<T>(sample))
    {
        let text = instance.to_string();
        let by_serde = serde_json::from_str::<T>(&text).map(|value| json!(value));
        if is_accepted {
            assert_eq!(
                json!(T::parse_reply(&text).unwrap()),
                by_serde.unwrap(),
                "{text}"
            );
            assert!(oracle.is_valid(&instance), "schemars refuses {text}");
        } else if let (true, Ok(kept)) = (oracle.is_valid(&instance), by_serde) {
            // Where we are stricter than both, it is because serde would have dropped something.
            assert!(drops_something(&instance, &kept), "only we refuse {text}");
        }
    }
}

fn drops_something(given: &Value, kept: &Value) -> bool {
    match given {
        Value::Object(members) => members.iter().any(|(key, member)| {
            kept.get(key)
                .is_none_or(|kept| drops_something(member, kept))
        }),
        Value::Array(items) => items.iter().enumerate().any(|(index, item)| {
            kept.get(index)
                .is_none_or(|kept| drops_something(item, kept))
        }),
        _ => false,
    }
}

#[test]
fn schema_reader_serde_and_schemars_agree() {
    for_each_type!(agree);
}

#[test]
fn the_schema_keeps_fields_in_declared_order() {
    let schema = json_repair_tests::types::Invoice::schema_json();
    let places = ["number", "currency", "paid", "lines", "total", "note"]
        .map(|key| schema.find(&format!("\"{key}\":{{")).unwrap());
    assert!(places.is_sorted(), "{schema}");
}

/// Other spellings of a scalar that a lenient read may convert.
fn respelled(value: &Value, rng: &mut fastrand::Rng) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| respelled(item, rng)).collect(),
        Value::Object(members) => {
            let member = |(key, member): (&String, _)| (key.clone(), respelled(member, rng));
            members.iter().map(member).collect()
        }
        _ if rng.u8(..4) > 0 => value.clone(),
        Value::String(text) if rng.bool() => text.to_uppercase().into(),
        Value::String(text) => format!(" {text}").into(),
        other => other.to_string().into(),
    }
}

/// Whatever is accepted, with conversions on, passes the schema when it is serialized again.
pub fn accepted_values_pass_the_schema<T: LlmOutput + Serialize>(samples: &[&str]) {
    let validator = super::validator(T::schema().as_value());
    let mut accepted = 0;
    for sample in samples {
        let sample: Value = serde_json::from_str(sample).unwrap();
        let changed = mutations(&sample);
        for mut rng in json_repair_tests::seeds(150) {
            let start = if rng.bool() {
                &sample
            } else {
                &changed[rng.usize(..changed.len())]
            };
            let reply = respelled(start, &mut rng).to_string();
            if let Ok(value) = T::parse_reply(&reply) {
                assert!(
                    validator.is_valid(&json!(value)),
                    "{reply} gives {}",
                    json!(value)
                );
                accepted += 1;
            }
        }
    }
    assert!(accepted > 0);
}

#[test]
fn whatever_is_accepted_passes_an_independent_validator() {
    use json_repair_tests::zoo::{RULED, Ruled};
    for_each_type!(accepted_values_pass_the_schema);
    accepted_values_pass_the_schema::<Ruled>(&[RULED]);
}
