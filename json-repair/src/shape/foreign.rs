//! The shapes of other crates' types, each behind the feature of the crate's name.
#![allow(unused_imports, reason = "which are used depends on the features")]

use serde_json::Value;

use super::blueprint::{Blueprint, Format};
use super::shaped::{Class, Measure, Shaped, partial_whole};
use super::std_types::{formatted, identity, leaf, parses};

#[cfg(feature = "chrono")]
const _: () = {
    use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};
    // chrono would read "01-02-03" as a date in the year 1.
    const DATE: Format = Format {
        keyword: Some("date"),
        hint: "a date as YYYY-MM-DD",
        identity: Some(identity::<NaiveDate>),
        accepts: |text| {
            text.bytes().take_while(u8::is_ascii_digit).count() == 4 && parses::<NaiveDate>(text)
        },
    };
    leaf!(NaiveDate, Text, Blueprint::Text(Some(DATE)));
    formatted!(NaiveTime, None, "a time as HH:MM:SS");
    formatted!(
        NaiveDateTime,
        None,
        "a date and time as YYYY-MM-DDTHH:MM:SS"
    );
    formatted!(
        DateTime<Utc>,
        Some("date-time"),
        "a date and time as YYYY-MM-DDTHH:MM:SSZ"
    );
    formatted!(
        DateTime<FixedOffset>,
        Some("date-time"),
        "a date and time as YYYY-MM-DDTHH:MM:SS+HH:MM"
    );
};

#[cfg(feature = "jiff")]
const _: () = {
    use jiff::{SignedDuration, Span, Timestamp, Zoned, civil};
    formatted!(civil::Date, Some("date"), "a date as YYYY-MM-DD");
    formatted!(civil::Time, None, "a time as HH:MM:SS");
    formatted!(
        civil::DateTime,
        None,
        "a date and time as YYYY-MM-DDTHH:MM:SS"
    );
    formatted!(
        Timestamp,
        Some("date-time"),
        "a date and time as YYYY-MM-DDTHH:MM:SSZ"
    );
    formatted!(
        Zoned,
        None,
        "a date, time and zone as YYYY-MM-DDTHH:MM:SS+HH:MM[Area/City]"
    );
    formatted!(Span, Some("duration"), "an ISO 8601 duration", None);
    formatted!(
        SignedDuration,
        Some("duration"),
        "an ISO 8601 duration in hours, minutes and seconds"
    );
};

#[cfg(feature = "uuid")]
formatted!(uuid::Uuid, Some("uuid"), "a UUID");

#[cfg(feature = "url")]
formatted!(url::Url, Some("uri"), "an absolute URL");

#[cfg(feature = "rust_decimal")]
const _: () = {
    use super::number::Exact;
    use rust_decimal::Decimal;

    /// `Decimal` rounds away the digits it has no room for.
    fn fits(text: &str) -> bool {
        let read = text.parse().or_else(|_| Decimal::from_scientific(text));
        read.is_ok_and(|decimal: Decimal| Exact::parse(&decimal.to_string()) == Exact::parse(text))
    }
    leaf!(Decimal, Number, Blueprint::Decimal { fits }, |number| {
        Measure::Number(number.to_string())
    });
};
