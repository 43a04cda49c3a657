//! What a partial value may be, beside the whole one.

use serde_json::Value;

/// Strings may be shorter and containers may lack entries, but nothing else may differ.
pub fn leads_to(partial: &Value, whole: &Value) -> bool {
    match (partial, whole) {
        (Value::String(start), Value::String(text)) => text.starts_with(start),
        (Value::Array(items), Value::Array(all)) => {
            items.len() <= all.len() && items.iter().zip(all).all(|(a, b)| leads_to(a, b))
        }
        (Value::Object(members), Value::Object(all)) => members
            .iter()
            .all(|(key, a)| all.get(key).is_some_and(|b| leads_to(a, b))),
        _ => partial == whole,
    }
}
