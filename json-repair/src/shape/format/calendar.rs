//! Which spellings of dates, times and durations have one reading and lose nothing.
//!
//! The date crates parse far more: they drop an offset or a time that the type has no room for,
//! supply midnight, take `05` as a year and round a long fraction. The `is_` functions are the
//! standard spellings, for a JSON Schema. The `is_plain_` ones also take other spellings of one
//! value, and leave it to a date crate to say whether that value exists.
#![cfg_attr(
    not(all(feature = "chrono", feature = "jiff")),
    allow(dead_code, reason = "which are used depends on the features")
)]

use super::matcher::Matcher;
use crate::shape::spelling::Date;

const HOUR: &str = "(?:[01][0-9]|2[0-3])";
const SIXTY: &str = "[0-5][0-9]";
/// Nanoseconds are the finest that the types hold.
const FRACTION: &str = "(?:[.,][0-9]{1,9}0*)?";
const PLAIN_DATE: &str = "(?:[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}|[0-9]{8})";
const PLAIN_OFFSET: &str = " ?(?:[Zz]|UTC|[+−-][0-9]{2}(?::?[0-9]{2}){0,2})";

pub(super) fn is_date(text: &str) -> bool {
    static FORM: Matcher = Matcher::new(|| "[0-9]{4}-[0-9]{2}-[0-9]{2}".to_owned());
    if !FORM.matches(text) {
        return false;
    }
    let number = |digits: &str| digits.parse::<u32>().unwrap_or_default();
    Date::new(number(&text[..4]), number(&text[5..7]), number(&text[8..])).is_some()
}

fn standard_time() -> String {
    format!(r"{HOUR}:{SIXTY}:{SIXTY}(?:\.[0-9]{{1,9}}0*)?")
}

pub(super) fn is_time(text: &str) -> bool {
    static FORM: Matcher = Matcher::new(|| format!("{}|{HOUR}:{SIXTY}", standard_time()));
    FORM.matches(text)
}

pub(super) fn is_offset_time(text: &str) -> bool {
    static FORM: Matcher =
        Matcher::new(|| format!("{}(?:[Zz]|[+-]{HOUR}:{SIXTY})", standard_time()));
    FORM.matches(text)
}

/// What follows the date that `text` starts with.
fn time_of(text: &str) -> Option<&str> {
    let (date, time) = text.split_once(['T', 't'])?;
    is_date(date).then_some(time)
}

pub(super) fn is_date_time(text: &str) -> bool {
    time_of(text).is_some_and(is_time)
}

pub(super) fn is_instant(text: &str) -> bool {
    time_of(text).is_some_and(is_offset_time)
}

/// `text` without the `[Area/City]` that it ends with.
pub(in crate::shape) fn before_zone(text: &str) -> Option<&str> {
    let (before, _) = text.strip_suffix(']')?.split_once('[')?;
    Some(before)
}

pub(super) fn is_zoned(text: &str) -> bool {
    before_zone(text).is_some_and(is_instant)
}

pub(super) fn is_duration(text: &str) -> bool {
    static FORM: Matcher = Matcher::new(|| {
        let days = "(?:[0-9]+Y)?(?:[0-9]+M)?(?:[0-9]+W)?(?:[0-9]+D)?";
        format!("-?P{days}(?:T(?:[0-9]+H)?(?:[0-9]+M)?(?:[0-9]+{FRACTION}S)?)?")
    });
    FORM.matches(text) && !text.ends_with(['P', 'T'])
}

/// jiff reads a leap second as the second before it, so only chrono's types take one.
pub(in crate::shape) fn has_leap_second(text: &str) -> bool {
    text.contains("23:59:60")
}

fn plain_time() -> String {
    format!("(?:[0-9]{{1,2}}:{SIXTY}(?::{SIXTY}{FRACTION})?|23:59:60{FRACTION})")
}

/// Digits with no colons are a time only after a `T`.
fn compact_time() -> String {
    format!("[Tt]{HOUR}(?:{SIXTY}(?:{SIXTY}{FRACTION})?)?")
}

fn plain_date_time() -> String {
    format!("{PLAIN_DATE}(?:[Tt ]{}|{})", plain_time(), compact_time())
}

pub(in crate::shape) fn is_plain_date(text: &str) -> bool {
    static FORM: Matcher = Matcher::new(|| PLAIN_DATE.to_owned());
    FORM.matches(text.trim())
}

pub(in crate::shape) fn is_plain_time(text: &str) -> bool {
    static FORM: Matcher = Matcher::new(|| format!("[Tt]?{}|{}", plain_time(), compact_time()));
    FORM.matches(text.trim())
}

pub(in crate::shape) fn is_plain_date_time(text: &str) -> bool {
    static FORM: Matcher = Matcher::new(plain_date_time);
    FORM.matches(text.trim())
}

pub(in crate::shape) fn is_plain_instant(text: &str) -> bool {
    static FORM: Matcher = Matcher::new(|| plain_date_time() + PLAIN_OFFSET);
    FORM.matches(text.trim()) && !may_be_a_range(text.trim())
}

/// Whether the end of `text` could be from one time until a later one, as `10:00-11:00` could. An
/// offset comes after seconds, and the two ends of a range are written alike.
fn may_be_a_range(text: &str) -> bool {
    let Some((before, end)) = text.rsplit_once('-') else {
        return false;
    };
    let start = before.trim_end().rsplit(['T', 't', ' ']).next();
    start.is_some_and(|start| start.len() == end.len() && start < end)
}

/// Whether a duration in words, such as `1h 30m`, says one thing that nanoseconds can hold.
pub(in crate::shape) fn is_plain_duration(text: &str) -> bool {
    static MINUTES_OR_MONTHS: Matcher = Matcher::new(|| "[+-]?[0-9.,]+ *m(?: ago)?".to_owned());
    static FINER_THAN_NANOSECONDS: Matcher = Matcher::new(|| {
        let milliseconds = "[.,][0-9]{6,}[1-9]0* *(?:ms|mil)";
        let microseconds = "[.,][0-9]{3,}[1-9]0* *(?:u|µ|mic)";
        let nanoseconds = "[.,][0-9]*[1-9]0* *n";
        format!(".*(?:{milliseconds}|{microseconds}|{nanoseconds}).*")
    });
    !MINUTES_OR_MONTHS.matches(text) && !FINER_THAN_NANOSECONDS.matches(text)
}
