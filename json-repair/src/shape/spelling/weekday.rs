//! The days of the week.

/// From Monday on, in the languages whose months are known. A short form that two days share, or
/// that is also a month, is left out.
const NAMES: [&str; 7] = [
    "monday mon montag lundi lunes lunedì maandag 月 월",
    "tuesday tue tues dienstag mardi martes martedì dinsdag 火 화",
    "wednesday wed mittwoch mercredi miércoles mercoledì woensdag 水 수",
    "thursday thu thur thurs donnerstag jeudi jueves giovedì donderdag 木 목",
    "friday fri freitag vendredi viernes venerdì vrijdag 金 금",
    "saturday sat samstag samedi sábado sabato zaterdag 土 토",
    "sunday sun sonntag dimanche domingo domenica zondag 日 일",
];

/// The days since Monday, for a name in lower case.
pub(super) fn named(word: &str) -> Option<u32> {
    let has_word = |names: &&str| names.split(' ').any(|name| name == word);
    NAMES.iter().position(has_word).map(|index| index as u32)
}

/// The days since Monday, by Zeller's congruence. The year must be after 0.
pub(super) fn of(year: u32, month: u32, day: u32) -> u32 {
    let (year, month) = match month {
        1 | 2 => (year - 1, month + 12),
        _ => (year, month),
    };
    let leap_days = year / 4 - year / 100 + year / 400;
    (day + 13 * (month + 1) / 5 + year + leap_days + 5) % 7
}
