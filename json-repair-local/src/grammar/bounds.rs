//! Takes out of a schema the rules that a grammar would meet by bending a value.
//!
//! Under `maximum: 120`, a model that means 150 is stopped at 15. The reply passes the schema, and
//! nobody can tell that it is wrong. Without the rule it says 150, which the caller can refuse.

use serde_json::Value;

const BOUNDS: [&str; 13] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];

/// The keywords that hold a schema, or a list of them.
const HOLD_SCHEMAS: [&str; 7] = [
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "oneOf",
];

/// The keywords that hold schemas by name. A name is not a keyword, even if it is `pattern`.
const HOLD_NAMED_SCHEMAS: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];

/// Removes the bounds from `schema` and from every schema inside it.
pub(super) fn remove(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    keywords.retain(|keyword, _| !BOUNDS.contains(&keyword.as_str()));
    for (keyword, value) in keywords {
        if keyword == "type" {
            allow_fractions(value);
        }
        for inner in inner_schemas(keyword, value) {
            remove(inner);
        }
    }
}

fn inner_schemas<'a>(keyword: &str, value: &'a mut Value) -> Vec<&'a mut Value> {
    if HOLD_SCHEMAS.contains(&keyword) {
        return match value {
            Value::Array(schemas) => schemas.iter_mut().collect(),
            schema => vec![schema],
        };
    }
    if HOLD_NAMED_SCHEMAS.contains(&keyword)
        && let Value::Object(schemas) = value
    {
        return schemas.values_mut().collect();
    }
    Vec::new()
}

/// Being whole is a bound too: a grammar for integers makes 12 or 125 of 12.5.
fn allow_fractions(types: &mut Value) {
    if let Value::Array(names) = types {
        for name in names {
            allow_fractions(name);
        }
    } else if *types == "integer" {
        *types = "number".into();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn leaves_names_and_constants_alone() {
        let mut schema = json!({
            "properties": {
                "pattern": {"type": ["integer", "null"], "maximum": 3},
                "type": {"const": {"format": "a", "type": "integer"}},
            },
            "$defs": {"format": {"anyOf": [{"items": {"format": "date"}, "maxItems": 1}]}},
        });
        remove(&mut schema);
        let expected = json!({
            "properties": {
                "pattern": {"type": ["number", "null"]},
                "type": {"const": {"format": "a", "type": "integer"}},
            },
            "$defs": {"format": {"anyOf": [{"items": {}}]}},
        });
        assert_eq!(schema, expected);
    }
}
