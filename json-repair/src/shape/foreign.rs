//! The shapes of other crates' types, each behind the feature of the crate's name.
//!
//! Each takes only text that has exactly one reading, of which the type loses nothing.
#![allow(unused_imports, reason = "which are used depends on the features")]

use super::blueprint::Blueprint;
use super::format::{self, Format, calendar};
use super::shaped::{Class, Shaped};
use super::std_types::{formatted, identity, leaf, parsed, shown_whole};
use super::walk::Measure;

#[cfg(feature = "chrono")]
const _: () = {
    use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};

    const WITH_OFFSET: Format = Format {
        hint: "a date and time as YYYY-MM-DDTHH:MM:SS+HH:MM",
        ..format::INSTANT
    };

    formatted!(NaiveDate, format::DATE, calendar::is_plain_date);
    formatted!(NaiveTime, format::TIME, calendar::is_plain_time);
    formatted!(
        NaiveDateTime,
        format::DATE_TIME,
        calendar::is_plain_date_time
    );
    formatted!(DateTime<Utc>, format::INSTANT, calendar::is_plain_instant);
    formatted!(
        DateTime<FixedOffset>,
        WITH_OFFSET,
        calendar::is_plain_instant
    );
};

#[cfg(feature = "jiff")]
const _: () = {
    use jiff::{SignedDuration, Span, Timestamp, Zoned, civil};

    const CLOCK_DURATION: Format = Format {
        hint: "an ISO 8601 duration in hours, minutes and seconds",
        ..format::DURATION
    };

    fn is_time(text: &str) -> bool {
        calendar::is_plain_time(text) && !calendar::has_leap_second(text)
    }

    fn is_date_time(text: &str) -> bool {
        calendar::is_plain_date_time(text) && !calendar::has_leap_second(text)
    }

    fn is_instant(text: &str) -> bool {
        calendar::is_plain_instant(text) && !calendar::has_leap_second(text)
    }

    /// With no offset, a time that the zone's clocks skip or repeat is not one instant.
    fn is_zoned(text: &str) -> bool {
        let (Some(time), Some(zoned)) = (calendar::before_zone(text), parsed::<Zoned>(text)) else {
            return false;
        };
        if !is_date_time(time) {
            return is_instant(time);
        }
        let on_the_clock = parsed::<civil::DateTime>(time);
        on_the_clock.is_some_and(|time| {
            !zoned
                .time_zone()
                .to_ambiguous_timestamp(time)
                .is_ambiguous()
        })
    }

    formatted!(civil::Date, format::DATE, calendar::is_plain_date);
    formatted!(civil::Time, format::TIME, is_time);
    formatted!(civil::DateTime, format::DATE_TIME, is_date_time);
    formatted!(Timestamp, format::INSTANT, is_instant);
    formatted!(Zoned, format::ZONED, is_zoned);
    formatted!(Span, format::DURATION, calendar::is_plain_duration, None);
    formatted!(SignedDuration, CLOCK_DURATION, calendar::is_plain_duration);
};

#[cfg(feature = "uuid")]
formatted!(uuid::Uuid, format::UUID);

#[cfg(feature = "url")]
formatted!(url::Url, format::URI, |text| !format::url::is_prose(
    text.trim()
));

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
