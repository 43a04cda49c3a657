//! Dates in other spellings, and the order of day and month.

use std::collections::BTreeSet;

use chrono::{Datelike, Days, NaiveDate, NaiveDateTime};
use json_repair::DateOrder::{DayFirst, MonthFirst};
use json_repair::*;
use serde::Deserialize;
use serde_json::json;

/// The value as it displays, or the kind of the first issue.
type Outcome = Result<String, IssueKind>;

const NEEDS_ORDER: Outcome = Err(IssueKind::Uncheckable);
const NO_DATE: Outcome = Err(IssueKind::WrongType);

fn is(date: &str) -> Outcome {
    Ok(date.to_owned())
}

fn outcome<T: ToString>(read: Result<Read<T>, ParseError>) -> Outcome {
    match read {
        Ok(read) => Ok(read.value.to_string()),
        Err(error) => Err(error.issues()[0].kind()),
    }
}

fn date(reader: Reader, text: &str) -> Outcome {
    let reply = json!(text).to_string();
    let by_chrono = outcome(reader.read::<NaiveDate>(&reply));
    assert_eq!(
        by_chrono,
        outcome(reader.read::<jiff::civil::Date>(&reply)),
        "{text}"
    );
    by_chrono
}

fn ordered(order: DateOrder) -> Reader {
    Reader::new().date_order(order)
}

#[test]
fn a_date_with_one_reading_is_converted() {
    for text in [
        "3 March 2026",
        "Tue, Mar 3rd, 2026",
        "Tuesday the 3rd of March 2026",
        "2026年3月3日(火)",
        "03/03/2026",
        "2026/3/3",
        "2026-Mar-03",
        "03-MAR-2026",
        "3. März 2026",
        "3 de marzo de 2026",
        "03.03.2026 13:30",
        "March 3, 2026 at 2:30 p.m.",
        "3/3/2026 13:30:05 PM",
    ] {
        assert_eq!(date(Reader::new(), text), is("2026-03-03"), "{text}");
        assert_eq!(date(Reader::new().strict(true), text), NO_DATE, "{text}");
    }
    let read = Reader::new().read::<NaiveDate>(r#""25/09/2017""#).unwrap();
    assert_eq!(read.fixes[0].kind, FixKind::DateSpelling);
    assert_eq!(
        NaiveDate::parse_reply(r#""09/25/2017""#).unwrap(),
        read.value
    );
}

#[test]
fn what_is_not_exactly_one_date_is_refused() {
    for text in [
        "3 March",
        "March 2026",
        "25/09",
        "31/02/2026",
        "Wed, Mar 3rd, 2026",
        "3-5 March 2026",
        "3 March 2026 or later",
        "before 3 March 2026",
        "~3 March 2026",
        "3 March 2026?",
        "3 March 2026 -",
        "3 March 2026 - 4 March 2026",
        "3 March 2026, 4 March 2026",
        "3 March 2026 24:00",
        "3 March 2026 23:30 -05:00",
        "3 March 2026 23:30 UTC",
        "2026-03-03T23:30:00-05:00",
        "25/09/0017",
        "3 March 2026 BC",
        "04/12/55",
        "09/25/17",
    ] {
        assert_eq!(date(ordered(DayFirst), text), NO_DATE, "{text}");
    }
}

#[test]
fn no_spelling_of_any_day_is_read_as_another() {
    let first = NaiveDate::from_ymd_opt(1970, 1, 1).unwrap();
    for step in 0..690 {
        let day = first + Days::new(step * 37);
        let right = Ok(day.to_string());
        let spelled = |pattern| day.format(pattern).to_string();
        for pattern in ["%a, %b %-d, %Y", "%A %d %B %Y", "%Y.%m.%d"] {
            let text = spelled(pattern);
            assert_eq!(date(ordered(MonthFirst), &text), right);
        }
        for (order, long, short) in [
            (DayFirst, "%d/%m/%Y", "%-d.%-m.%y"),
            (MonthFirst, "%m-%d-%Y", "%m/%d/%y"),
        ] {
            assert_eq!(date(ordered(order), &spelled(long)), right);
            assert_eq!(date(ordered(order), &spelled(short)), right);
            assert_eq!(date(Reader::new(), &spelled(short)), NEEDS_ORDER);
            let could_swap = day.day() <= 12 && day.day() != day.month();
            let unstated = if could_swap {
                NEEDS_ORDER
            } else {
                right.clone()
            };
            assert_eq!(date(Reader::new(), &spelled(long)), unstated);
        }
    }
}

#[test]
fn a_date_and_time_needs_a_time_with_one_reading() {
    let read = |text: &str| outcome(Reader::new().read::<NaiveDateTime>(&json!(text).to_string()));
    assert_eq!(read("25/09/2017 09:30"), is("2017-09-25 09:30:00"));
    assert_eq!(read("Sep 25, 2017, 2:30:05 pm"), is("2017-09-25 14:30:05"));
    assert_eq!(read("25 Sep 2017 12:10 AM"), is("2017-09-25 00:10:00"));
    assert_eq!(read("04/12/2017 13:30"), NEEDS_ORDER);
    for text in [
        "25/09/2017",
        "25/09/2017 2:30",
        "25/09/2017 13:30+02:00",
        "25/09/2017 13:30:05.5",
    ] {
        assert_eq!(read(text), NO_DATE, "{text}");
    }
}

#[test]
fn the_nearest_statement_of_the_order_holds() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Inner(NaiveDate);
    #[derive(Debug, Deserialize, LlmOutput)]
    #[llm(day_first)]
    struct Outer {
        nested: Vec<Inner>,
        #[llm(month_first)]
        marked: Inner,
        /// Written as MM/DD/YYYY.
        described: Option<NaiveDate>,
    }
    let reply = r#"{"nested": ["04/12/2017"], "marked": "04/12/2017", "described": "04/12/17"}"#;
    let outer = ordered(MonthFirst).read::<Outer>(reply).unwrap().value;
    assert_eq!(outer.nested[0].0.to_string(), "2017-12-04");
    assert_eq!(outer.marked.0.to_string(), "2017-04-12");
    assert_eq!(outer.described, Some(outer.marked.0));
}

macro_rules! described {
    ($($description:literal => $expected:expr,)*) => {$({
        #[derive(Deserialize, LlmOutput)]
        #[llm(description = $description)]
        struct Described(NaiveDate);
        let read = Described::parse_reply(r#""04/12/2017""#);
        assert_eq!(read.ok().map(|read| read.0.day()), $expected, $description);
    })*};
}

#[test]
fn only_a_plain_statement_gives_the_order() {
    described! {
        "As YYYY-MM-DD. The receipt has the day first." => Some(4),
        "Day-first, not month-first" => Some(4),
        "Null if not given, as dd.mm.yyyy" => Some(4),
        "The month comes first in these dates" => Some(12),
        "As YYYY-MM-DD" => None,
        "A range is YYYY-MM-DD/YYYY-MM-DD" => None,
        "It isn't day first" => None,
        "Never: DD/MM/YYYY" => None,
        "DD/MM/YYYY or MM/DD/YYYY" => None,
        "Day first. Month first." => None,
        "Day first, unless the shop is American" => None,
        "The day first seen" => None,
        "The busiest month first" => None,
    }
}

#[test]
fn a_schema_s_date_is_converted_too() {
    #[derive(Deserialize, schemars::JsonSchema)]
    struct Foreign {
        /// Month first.
        #[schemars(extend("format" = "date"))]
        sent: String,
        #[schemars(extend("format" = "date"))]
        paid: Option<String>,
    }
    #[derive(Deserialize, LlmOutput)]
    struct Holder(#[llm(schemars, day_first)] Foreign);
    let Holder(read) =
        Holder::parse_reply(r#"{"sent": "04/12/2017", "paid": "04/12/2017"}"#).unwrap();
    assert_eq!(read.sent, "2017-04-12");
    assert_eq!(read.paid.unwrap(), "2017-12-04");
}

#[test]
fn a_date_that_the_model_converted_is_held_to_the_source() {
    let read = |reader: Reader, given: &str, source| {
        outcome(reader.read_with_source::<NaiveDate>(&json!(given).to_string(), source))
    };
    let plain = Reader::new();
    assert_eq!(read(plain, "2017-04-12", "Paid 04/12/2017"), NEEDS_ORDER);
    assert_eq!(read(plain, "12 April 2017", "Paid 04/12/17"), NEEDS_ORDER);
    assert_eq!(
        read(plain, "2017-04-12", "04/12/2017 (April 12)"),
        is("2017-04-12")
    );
    assert_eq!(
        read(plain, "2017-04-13", "Paid 04/12/2017"),
        is("2017-04-13")
    );
    let stated = ordered(DayFirst);
    for given in ["2017-04-12", "2017-12-04", "2004-12-17", "12/04/2017"] {
        assert_eq!(
            read(stated, given, "Paid 04/12/17"),
            is("2017-12-04"),
            "{given}"
        );
    }
    assert_eq!(
        read(stated, "1955-04-12", "Born 04/12/55"),
        is("1955-12-04")
    );
    assert_eq!(
        read(stated, "2017-04-12", "04/12/2017 to 12/04/2017"),
        is("2017-04-12")
    );
    assert_eq!(
        read(stated.strict(true), "2017-04-12", "04/12/2017"),
        Err(IssueKind::NotInSource)
    );

    let instant =
        stated.read_with_source::<jiff::Timestamp>(r#""2017-04-12T10:00:00Z""#, "04/12/2017");
    assert_eq!(instant.as_ref().unwrap().fixes[0].kind, FixKind::DateOrder);
    assert_eq!(outcome(instant), is("2017-12-04T10:00:00Z"));
}

#[test]
fn dates_are_compared_and_chosen_by_their_meaning() {
    let twice = BTreeSet::<NaiveDate>::parse_reply(r#"["2026-03-03", "3 March 2026"]"#);
    assert!(twice.is_err());

    #[derive(Debug, Deserialize, LlmOutput, PartialEq)]
    #[serde(untagged)]
    enum Due {
        InDays(u32),
        On(NaiveDate),
    }
    let on = Due::On(NaiveDate::from_ymd_opt(2026, 3, 3).unwrap());
    assert_eq!(Due::parse_reply(r#""3 March 2026""#).unwrap(), on);
    let error = Due::parse_reply(r#""04/12/2017""#).unwrap_err();
    assert!(error.to_string().contains("day_first"), "{error}");
}

#[tokio::test]
async fn no_repair_is_asked_to_guess_the_order() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Receipt {
        date: NaiveDate,
    }
    for reply in [
        r#"{"date": "05/01/2018 13:30"}"#,
        r#"{"date": "2018-05-01"}"#,
    ] {
        let model = Scripted::new().reply(reply).reply(reply);
        let client = model.client();
        let extract = || Receipt::extract(&client, "Date: 05/01/2018 13:30");
        let error = extract().await.unwrap_err();
        assert!(error.to_string().contains("day_first"), "{error}");
        assert_eq!(model.requests().len(), 1);
        let receipt = extract().reader(ordered(DayFirst)).await.unwrap();
        assert_eq!(receipt.date.to_string(), "2018-01-05");
    }
}
