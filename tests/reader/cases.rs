//! Each labelled reply has its labelled outcome.

use json_repair_tests::cases::{cases, parse_as};
use serde_json::Value;

/// Under serde_json's `arbitrary_precision`, `1e+3` and `1000.0` are unequal as text.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        _ if a.is_f64() && b.is_f64() => a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}

#[test]
fn every_case_has_its_labelled_outcome() {
    let mut mistakes = Vec::new();
    for case in cases() {
        let result = parse_as(&case.target, &case.reply);
        let is_right = match (&result, case.verdict.as_str()) {
            (Ok(value), _) => case
                .value
                .as_ref()
                .is_some_and(|right| is_same(value, right)),
            (Err(_), "value") => false,
            (Err(error), _) => case
                .layer
                .is_none_or(|layer| layer == error.layer().to_string()),
        };
        if !is_right {
            mistakes.push(format!(
                "{}: {:?}",
                case.id,
                result.map_err(|error| error.to_string())
            ));
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
