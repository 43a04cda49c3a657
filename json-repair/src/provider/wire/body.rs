//! A request's JSON, with the schema put in as text so that its properties stay in order.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(in crate::provider) struct Body<'a> {
    json: Value,
    schema: Option<Splice<'a>>,
}

/// A schema, and where it goes.
#[derive(Clone, Copy)]
struct Splice<'a> {
    /// The keys that lead to a null, through the only item of any list on the way.
    keys: &'a [&'a str],
    schema: &'a RawValue,
}

impl<'a> Body<'a> {
    pub fn new() -> Self {
        Self {
            json: Value::Object(Map::new()),
            schema: None,
        }
    }

    /// Sets the member at the end of `keys`, and makes the objects on the way.
    pub fn set(&mut self, keys: &[&str], value: impl Into<Value>) {
        let mut place = &mut self.json;
        for key in keys {
            place = &mut place[key];
        }
        *place = value.into();
    }

    /// As `set`, if there is a value. Servers reject a null where they take a missing field.
    pub fn set_some(&mut self, keys: &[&str], value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.set(keys, value);
        }
    }

    /// Removes the member at a JSON pointer, if it is there.
    pub fn remove(&mut self, pointer: &str) {
        if let Some((parent, key)) = pointer.rsplit_once('/')
            && let Some(Value::Object(members)) = self.json.pointer_mut(parent)
        {
            members.remove(key);
        }
    }

    /// The schema takes the place of the null at `keys`.
    pub fn put_schema(&mut self, keys: &'static [&'static str], schema: &'a RawValue) {
        self.schema = Some(Splice { keys, schema });
    }

    /// Objects merge, and so do lists of objects that have an `id`. A null removes a member.
    pub fn merge(&mut self, fields: &Value) {
        merge(&mut self.json, fields);
    }

    /// `text_len` is about how much text there is in it.
    pub fn to_bytes(&self, text_len: usize) -> Vec<u8> {
        let schema_len = self.schema.map_or(0, |splice| splice.schema.get().len());
        let mut bytes = Vec::with_capacity(text_len + text_len / 8 + schema_len + 512);
        let spliced = Spliced {
            json: &self.json,
            splice: self.schema,
        };
        serde_json::to_writer(&mut bytes, &spliced).expect("JSON serializes");
        bytes
    }
}

fn merge(ours: &mut Value, theirs: &Value) {
    match (ours, theirs) {
        (Value::Object(members), Value::Object(their_members)) => {
            for (key, value) in their_members {
                if value.is_null() {
                    members.remove(key);
                } else {
                    merge(members.entry(key).or_insert(Value::Null), value);
                }
            }
        }
        (Value::Array(items), Value::Array(their_items)) => {
            let is_replaced = |id: &Value| their_items.iter().any(|item| item["id"] == *id);
            items.retain(|item| item.get("id").is_some_and(|id| !is_replaced(id)));
            items.extend_from_slice(their_items);
        }
        (ours, _) => ours.clone_from(theirs),
    }
}

/// Serializes as `json`, with the schema in its place.
struct Spliced<'a> {
    json: &'a Value,
    splice: Option<Splice<'a>>,
}

impl Serialize for Spliced<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(Splice { keys, schema }) = self.splice else {
            return self.json.serialize(serializer);
        };
        match (self.json, keys) {
            (Value::Null, []) => schema.serialize(serializer),
            (Value::Array(items), _) => {
                serializer.collect_seq(items.iter().map(|json| Spliced { json, ..*self }))
            }
            (Value::Object(members), [next, rest @ ..]) => {
                let mut map = serializer.serialize_map(Some(members.len()))?;
                for (key, json) in members {
                    let splice = (key == next).then_some(Splice { keys: rest, schema });
                    map.serialize_entry(key, &Spliced { json, splice })?;
                }
                map.end()
            }
            _ => self.json.serialize(serializer),
        }
    }
}
