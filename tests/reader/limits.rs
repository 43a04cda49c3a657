use json_repair::{LlmOutput, Reader};
use serde_json::Value;

use json_repair_tests::types::Person;

#[test]
fn the_limits_are_settable_and_name_themselves() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(Value::parse_reply(nested(128)).is_ok());
    assert!(
        Value::parse_reply(nested(129))
            .unwrap_err()
            .to_string()
            .contains("limit of 128 levels")
    );
    assert!(
        Reader::new()
            .max_depth(200)
            .read::<Value>(&nested(129))
            .is_ok()
    );
    assert!(
        Reader::new()
            .max_bytes(3)
            .read::<Value>("[10]")
            .unwrap_err()
            .to_string()
            .contains("`Reader::max_bytes`")
    );
}

/// At this size, anything quadratic would not finish.
#[test]
fn degenerate_text_ends() {
    let answer = r#"{"name": "Ada", "age": 36}"#;
    for unit in [
        "{",
        "[",
        "[1] ",
        "{x} ",
        "} ",
        "<",
        "\"{",
        "{/* ",
        "[a, ",
        " ",
        "'",
        "<think></think>",
        r#"{"k": 1} "#,
        answer,
    ] {
        let noise = unit.repeat(200_000 / unit.len());
        for reply in [format!("{noise}\n{answer}"), format!("{answer}\n{noise}")] {
            assert!(
                Person::parse_reply(&reply)
                    .ok()
                    .is_none_or(|person| person.age == 36),
                "{unit}"
            );
            assert!(
                Value::parse_reply(&reply)
                    .ok()
                    .is_none_or(|value| value["age"] == 36),
                "{unit}"
            );
        }
    }
}

#[test]
fn issues_past_the_cap_are_counted() {
    let error = Vec::<bool>::parse_reply(format!("[{}]", vec!["7"; 10_005].join(","))).unwrap_err();
    assert_eq!((error.issues().len(), error.unlisted()), (10_000, 5));
}
