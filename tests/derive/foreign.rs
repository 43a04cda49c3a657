use json_repair::LlmOutput;
use rust_decimal::Decimal;
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
struct Record {
    day: chrono::NaiveDate,
    at: chrono::DateTime<chrono::Utc>,
    date: jiff::civil::Date,
    instant: jiff::Timestamp,
    id: uuid::Uuid,
    link: url::Url,
}

#[test]
fn formatted_text_matches_its_schema() {
    let valid = r#"{"day": "2026-02-28", "at": "2026-02-28T10:00:00Z", "date": "2026-02-28", "instant": "2026-02-28T10:00:00Z",
        "id": "67e55044-10b1-426f-9247-bb680e5fe0c8", "link": "https://example.com/"}"#;
    super::agreement::schema_matches_reader::<Record>(valid);
    assert_eq!(
        Record::parse_reply(valid.replace("02-28", "02-30"))
            .unwrap_err()
            .issues()
            .len(),
        4
    );
    assert!(chrono::NaiveDate::parse_reply(r#""01-02-03""#).is_err());
}

#[test]
fn decimals_keep_their_digits() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "t")]
    enum Money {
        Cash {
            #[llm(max = 1234567890.3)]
            amount: Decimal,
        },
    }
    let read = |amount| {
        Money::parse_reply(format!(r#"{{"t": "Cash", "amount": {amount}}}"#))
            .map(|Money::Cash { amount }| amount.to_string())
            .ok()
    };
    assert_eq!(
        read("1234567890.123456789012").as_deref(),
        Some("1234567890.123456789012")
    );
    assert_eq!(
        (read(r#""1.50""#).as_deref(), read("1e2").as_deref()),
        (Some("1.50"), Some("100"))
    );
    assert_eq!(
        [
            read("0.12345678901234567890123456789012"),
            read("1234567890.30000000001"),
            read(r#""1,5""#)
        ],
        [None, None, None]
    );
}

#[test]
fn two_spellings_of_one_value_are_a_duplicate() {
    use std::collections::{BTreeMap, BTreeSet};
    let id = "67e55044-10b1-426f-9247-bb680e5fe0c8";
    assert!(BTreeSet::<Decimal>::parse_reply("[1.0, 1.00]").is_err());
    assert!(
        BTreeSet::<uuid::Uuid>::parse_reply(format!(r#"["{id}", "{}"]"#, id.to_uppercase()))
            .is_err()
    );
    assert!(
        BTreeMap::<uuid::Uuid, u8>::parse_reply(format!(
            r#"{{"{id}": 1, "{}": 2}}"#,
            id.to_uppercase()
        ))
        .is_err()
    );
}
