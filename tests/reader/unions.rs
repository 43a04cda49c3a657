use json_repair::LlmOutput;
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(untagged)]
enum Loose {
    Count(u32),
    Ratio(f64),
    Text(String),
    List(Vec<Loose>),
    Point { x: u8, y: Option<u8> },
}

#[test]
fn an_exact_variant_wins_over_a_conversion() {
    let read = Loose::parse_reply(r#"[31, "31", 31.0, {"X": "1"}]"#).unwrap();
    let expected = [
        Loose::Count(31),
        Loose::Text("31".into()),
        Loose::Ratio(31.0),
    ];
    assert!(
        matches!(&read, Loose::List(items) if items[..3] == expected && items[3] == Loose::Point { x: 1, y: None }),
        "{read:?}"
    );
}

#[test]
fn conversions_that_disagree_are_refused() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Either {
        Number { id: u32 },
        Text { id: String },
    }
    assert!(matches!(
        Either::parse_reply(r#"{"id": "7"}"#),
        Ok(Either::Text { .. })
    ));
    assert!(Either::parse_reply(r#"{"ID": "7"}"#).is_err());
}

#[test]
fn a_variant_that_serde_would_shadow_is_an_error_not_a_loss() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Contact {
        Short { email: String },
        Full { email: String, phone: String },
    }
    let error = Contact::parse_reply(r#"{"email": "a", "phone": "1"}"#).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("declare the larger variant first"),
        "{error}"
    );
}

#[test]
fn deep_unions_end() {
    let nested = |leaf| format!("{}{leaf}{}", "[".repeat(100), "]".repeat(100));
    assert!(Loose::parse_reply(nested(r#"{"x": "1"}"#)).is_ok());
    assert!(Loose::parse_reply(nested("null")).is_err());
}

#[test]
fn an_integer_is_the_first_variant_that_holds_it() {
    #[derive(Debug, PartialEq, serde::Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum Amount {
        Small(i8),
        Large(u64),
        Real(f64),
    }
    use Amount::*;
    assert_eq!(
        Vec::<Amount>::parse_reply("[-128, 127, 128, -129, 1.5, 18446744073709551615]").unwrap(),
        [
            Small(-128),
            Small(127),
            Large(128),
            Real(-129.0),
            Real(1.5),
            Large(u64::MAX)
        ]
    );
    assert!(Vec::<Amount>::parse_reply("[12px]").is_err());
}
