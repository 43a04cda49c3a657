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

/// `taken` has each text with the value's own spelling.
#[track_caller]
fn reads_only<T: LlmOutput + serde::Serialize>(taken: &[(&str, &str)], refused: &[&str]) {
    let read = |text: &str| {
        let value = T::parse_reply(serde_json::json!(text).to_string()).ok()?;
        serde_json::to_value(value).ok()
    };
    for (text, value) in taken {
        assert_eq!(read(text), Some((*value).into()), "{text}");
    }
    for text in refused {
        assert_eq!(read(text), None, "{text}");
    }
}

#[test]
fn a_date_drops_nothing_and_has_a_whole_year() {
    let refused = [
        "05-03-24",
        "24-03-05",
        "2024-03-05T10:00:00",
        "2024-03-05 10:00-08:00",
        "2024-03",
    ];
    reads_only::<chrono::NaiveDate>(&[("2024-3-5", "2024-03-05")], &refused);
    reads_only::<jiff::civil::Date>(&[("20240305", "2024-03-05")], &refused);
}

#[test]
fn a_time_is_no_range_or_year_and_is_not_rounded() {
    let taken = [
        ("10:00", "10:00:00"),
        ("10:00:00.123456789", "10:00:00.123456789"),
    ];
    let refused = [
        "10:00-11:00",
        "2024",
        "10",
        "10:00:00Z",
        "2024-03-05T10:00",
        "10:00:00.1234567891",
        "10:00:60",
    ];
    reads_only::<chrono::NaiveTime>(&taken, &refused);
    reads_only::<jiff::civil::Time>(&taken, &refused);
    reads_only::<jiff::civil::Time>(&[], &["23:59:60"]);
}

#[test]
fn a_date_and_time_gains_no_midnight_and_loses_no_offset() {
    let taken = [("2024-03-05T10:00:00", "2024-03-05T10:00:00")];
    let refused = [
        "2024-03-05",
        "2024-03-05T10:00:00-08:00",
        "2024-03-05T10:00:00[Asia/Tokyo]",
        "05-03-24T10:00:00",
    ];
    reads_only::<chrono::NaiveDateTime>(&taken, &refused);
    reads_only::<jiff::civil::DateTime>(&taken, &refused);
}

#[test]
fn an_instant_needs_an_offset_that_is_no_range() {
    let taken = [("2024-03-05 10:00:00-11:00", "2024-03-05T21:00:00Z")];
    let refused = [
        "05-03-24T10:00:00Z",
        "2024-03-05T10:00:00",
        "2024-03-05 10:00-11:00",
        "2024-03-05T10:00:00.1234567891Z",
    ];
    reads_only::<chrono::DateTime<chrono::Utc>>(&taken, &refused);
    reads_only::<chrono::DateTime<chrono::FixedOffset>>(&[], &refused);
    reads_only::<jiff::Timestamp>(&taken, &refused);
    reads_only::<jiff::Timestamp>(&[("2024-03-05T10:00-05:00", "2024-03-05T15:00:00Z")], &[]);
    let zoned = "2024-03-05T10:00:00+01:00[+01:00]";
    reads_only::<jiff::Zoned>(
        &[(zoned, zoned), ("2024-03-05T10:00[+01:00]", zoned)],
        &["2024-03-05[+01:00]"],
    );
}

#[test]
fn a_duration_has_one_reading_and_is_not_rounded() {
    let taken = [("PT1H30M", "PT1H30M"), ("1h 30m", "PT1H30M")];
    let refused = ["3m", "1.0005us", "PT1.0000000001S"];
    reads_only::<jiff::Span>(&taken, &refused);
    reads_only::<jiff::SignedDuration>(&taken, &refused);
}

#[test]
fn verbatim_applies_to_numbers_and_dates() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Receipt {
        #[llm(verbatim)]
        count: u32,
        #[llm(verbatim)]
        total: Decimal,
        #[llm(verbatim)]
        day: Option<chrono::NaiveDate>,
    }
    let reply = r#"{"count": 3, "total": 12.5, "day": "2024-03-05"}"#;
    let read = |source| json_repair::Reader::new().read_with_source::<Receipt>(reply, source);
    assert_eq!(
        read("3 cups for 12.5 on 2024-03-05").unwrap().value.count,
        3
    );
    assert_eq!(read("Nothing was bought.").unwrap_err().issues().len(), 3);
}
