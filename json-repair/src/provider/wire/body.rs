//! A request's JSON, with the schema put in as text so that its properties stay in order.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

pub(in crate::provider) struct Body<'a> {
    json: Value,
    /// The keys that lead to the schema, through the only item of any list on the way.
    schema: Option<(&'static [&'static str], &'a RawValue)>,
}

impl<'a> Body<'a> {
    pub(super) fn new(json: Value) -> Self {
        Self { json, schema: None }
    }

    /// Sets the member at the end of `keys`, if there is a value.
    pub(super) fn set(&mut self, keys: &[&str], value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            *keys.iter().fold(&mut self.json, |json, key| &mut json[key]) = value.into();
        }
    }

    /// The schema takes the place of the null at `keys`.
    pub(super) fn put_schema(&mut self, keys: &'static [&'static str], schema: &'a RawValue) {
        self.schema = Some((keys, schema));
    }

    /// Objects merge, and null removes.
    pub fn merge(&mut self, extra: &Value) {
        fn merge(into: &mut Value, extra: &Value) {
            let (Some(members), Some(extras)) = (into.as_object_mut(), extra.as_object()) else {
                return into.clone_from(extra);
            };
            for (key, value) in extras {
                match value {
                    Value::Null => drop(members.remove(key)),
                    _ => merge(members.entry(key).or_insert(Value::Null), value),
                }
            }
        }
        merge(&mut self.json, extra);
    }

    /// `text_len` is about how much text there is in it.
    pub fn to_bytes(&self, text_len: usize) -> Vec<u8> {
        let schema_len = self.schema.map_or(0, |(_, schema)| schema.get().len());
        let mut bytes = Vec::with_capacity(text_len + text_len / 8 + schema_len + 512);
        serde_json::to_writer(
            &mut bytes,
            &Spliced {
                json: &self.json,
                schema: self.schema,
            },
        )
        .expect("JSON serializes");
        bytes
    }
}

struct Spliced<'a> {
    json: &'a Value,
    schema: Option<(&'a [&'a str], &'a RawValue)>,
}

impl Serialize for Spliced<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.json, self.schema) {
            (Value::Null, Some(([], schema))) => schema.serialize(serializer),
            (Value::Array(items), Some(_)) => {
                serializer.collect_seq(items.iter().map(|json| Spliced { json, ..*self }))
            }
            (Value::Object(members), Some(([next, rest @ ..], schema))) => {
                let mut map = serializer.serialize_map(Some(members.len()))?;
                for (key, json) in members {
                    map.serialize_entry(
                        key,
                        &Spliced {
                            json,
                            schema: (key == next).then_some((rest, schema)),
                        },
                    )?;
                }
                map.end()
            }
            _ => self.json.serialize(serializer),
        }
    }
}
