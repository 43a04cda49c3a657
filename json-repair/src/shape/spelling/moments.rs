//! The dates and times of day that a text says, in whichever way it spells them.

use super::atoms::{Atoms, Class, digit_value};

/// The months in English, German, French, Spanish, Italian, Portuguese and Dutch.
const MONTHS: [&str; 12] = [
    "january januar janvier enero gennaio janeiro januari jan janv ene",
    "february februar février febrero febbraio fevereiro februari feb févr fev",
    "march märz mars marzo março maart mar mär mrz mrt",
    "april avril abril aprile apr avr abr",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho jun",
    "july juli juillet julio luglio julho jul juil",
    "august août agosto augustus aug",
    "september septembre septiembre settembre setembro sep sept",
    "october oktober octobre octubre ottobre outubro oct okt",
    "november novembre noviembre novembro nov",
    "december dezember décembre diciembre dicembre dezembro dec dez déc dic",
];
/// The small words inside dates such as "3rd of March" and "3 de marzo de 2026".
const FILLERS: [&str; 8] = ["st", "nd", "rd", "th", "of", "er", "de", "del"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Moment {
    Date { year: Year, month: u32, day: u32 },
    Time { hour: u32, minute: u32, second: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Year {
    Full(u32),
    /// Two digits, in any century.
    Short(u32),
    Unsaid,
}

/// Each thing that the date or time at the atom `first` can mean, and its last atom.
pub(crate) fn read(atoms: Atoms, first: usize) -> Option<(Vec<Moment>, usize)> {
    // Every way of writing a moment has digits in its first or second atom.
    let is_digits = |index| atoms.get(index, Class::Digits).is_some();
    if !is_digits(first) && !is_digits(first + 1) {
        return None;
    }
    let ways = [
        in_digits,
        packed,
        with_counters,
        day_then_month,
        month_then_day,
        year_then_month,
        time_of_day,
    ];
    let mut readings = ways.iter().filter_map(|way| way(atoms, first));
    let (mut moments, last) = readings.find(|(moments, _)| !moments.is_empty())?;
    moments.dedup();
    Some((moments, last))
}

type Readings = Option<(Vec<Moment>, usize)>;

/// The atom at `index` as a number, if it has so many digits.
fn number(atoms: Atoms, index: usize, lengths: &[usize]) -> Option<u32> {
    let digits = atoms.get(index, Class::Digits)?.chars();
    if !lengths.contains(&digits.clone().count()) {
        return None;
    }
    let values = digits.filter_map(digit_value);
    Some(values.fold(0, |number, digit| number * 10 + digit))
}

fn small(atoms: Atoms, index: usize) -> Option<u32> {
    number(atoms, index, &[1, 2])
}

fn full_year(atoms: Atoms, index: usize) -> Option<Year> {
    number(atoms, index, &[4]).map(Year::Full)
}

fn any_year(atoms: Atoms, index: usize) -> Option<Year> {
    full_year(atoms, index).or_else(|| number(atoms, index, &[2]).map(Year::Short))
}

fn date(year: Option<Year>, month: Option<u32>, day: Option<u32>) -> Option<Moment> {
    Some(Moment::Date {
        year: year?,
        month: month.filter(|month| (1..=12).contains(month))?,
        day: day.filter(|day| (1..=31).contains(day))?,
    })
}

/// As `2017-09-25`, `25.09.17` or `09/25/2017`.
fn in_digits(atoms: Atoms, first: usize) -> Readings {
    let [day_first, month_first] = with_year_last(atoms, first)?;
    let year_first = date(
        any_year(atoms, first),
        small(atoms, first + 1),
        small(atoms, first + 2),
    );
    let readings = [year_first, day_first, month_first].into_iter().flatten();
    Some((readings.collect(), first + 2))
}

/// If three numbers are joined as a date, what they mean with the day first and with the month first.
pub(super) fn with_year_last(atoms: Atoms, first: usize) -> Option<[Option<Moment>; 2]> {
    for index in first..first + 3 {
        atoms.get(index, Class::Digits)?;
    }
    let separator = atoms.gap_after(first).trim_matches(' ');
    if !matches!(separator, "-" | "/" | ".")
        || atoms.gap_after(first + 1).trim_matches(' ') != separator
    {
        return None;
    }
    let left = small(atoms, first);
    let middle = small(atoms, first + 1);
    let year = any_year(atoms, first + 2);
    Some([date(year, middle, left), date(year, left, middle)])
}

/// As `20170925`.
fn packed(atoms: Atoms, first: usize) -> Readings {
    let digits =
        number(atoms, first, &[8]).filter(|digits| (19_000_000..21_000_000).contains(digits))?;
    let year = Year::Full(digits / 10_000);
    let moment = date(Some(year), Some(digits / 100 % 100), Some(digits % 100))?;
    Some((vec![moment], first))
}

/// As `2017年9月25日`, in Chinese, Japanese or Korean.
fn with_counters(atoms: Atoms, first: usize) -> Readings {
    let year = full_year(atoms, first)?;
    for (offset, counters) in [(1, "年년"), (3, "月월"), (5, "日일号")] {
        atoms
            .get(first + offset, Class::Uncased)
            .filter(|&counter| counters.contains(counter))?;
    }
    let moment = date(Some(year), small(atoms, first + 2), small(atoms, first + 4))?;
    Some((vec![moment], first + 5))
}

fn month_named(atoms: Atoms, index: usize) -> Option<u32> {
    let word = atoms.word(index)?;
    let position = MONTHS
        .iter()
        .position(|names| names.split(' ').any(|name| name == word))?;
    Some(position as u32 + 1)
}

/// The atom after `index` that goes on with a date, past any fillers.
fn next_part(atoms: Atoms, mut index: usize) -> Option<usize> {
    loop {
        let gap = atoms.gap_after(index).trim();
        if index + 1 == atoms.all.len() || !matches!(gap, "" | "," | "." | ".," | "-" | "/") {
            return None;
        }
        index += 1;
        if atoms
            .word(index)
            .is_none_or(|word| !FILLERS.contains(&word.as_str()))
        {
            return Some(index);
        }
    }
}

/// The date of this month and day, with any year that follows the atom `last`.
fn with_year(atoms: Atoms, last: usize, month: u32, day: u32) -> Readings {
    let following =
        next_part(atoms, last).filter(|&index| !atoms.gap_after(index).starts_with(':'));
    let said = following.and_then(|index| Some((any_year(atoms, index)?, index)));
    let (year, last) = said.unwrap_or((Year::Unsaid, last));
    Some((vec![date(Some(year), Some(month), Some(day))?], last))
}

/// As `3rd of March 2026` or `03-MAR-26`.
fn day_then_month(atoms: Atoms, first: usize) -> Readings {
    let day = small(atoms, first)?;
    let month_at = next_part(atoms, first)?;
    with_year(atoms, month_at, month_named(atoms, month_at)?, day)
}

/// As `March 3, 2026`.
fn month_then_day(atoms: Atoms, first: usize) -> Readings {
    let day = small(atoms, first + 1)?;
    let month = month_named(atoms, first)?;
    with_year(atoms, next_part(atoms, first)?, month, day)
}

/// As `2026-Mar-03`.
fn year_then_month(atoms: Atoms, first: usize) -> Readings {
    let year = full_year(atoms, first)?;
    let moment = date(
        Some(year),
        month_named(atoms, first + 1),
        small(atoms, first + 2),
    )?;
    let separator = atoms.gap_after(first);
    let is_joined = matches!(separator, "-" | "/") && atoms.gap_after(first + 1) == separator;
    is_joined.then(|| (vec![moment], first + 2))
}

/// As `14:30`, `14:30:05`, `2:30 pm` or `2pm`.
fn time_of_day(atoms: Atoms, first: usize) -> Readings {
    let hour = small(atoms, first)?;
    let mut last = first;
    let mut next_sixtieth = || {
        let value = number(atoms, last + 1, &[2])
            .filter(|&value| value < 60 && atoms.gap_after(last) == ":")?;
        last += 1;
        Some(value)
    };
    let minute = next_sixtieth();
    let second = next_sixtieth().unwrap_or(0);
    let (hours, last) = match half_of_day(atoms, last) {
        Some((offset, last)) if (1..=12).contains(&hour) => (vec![hour % 12 + offset], last),
        // Tills print `13:30 PM`.
        Some((12, last)) if minute.is_some() && (13..24).contains(&hour) => (vec![hour], last),
        _ if minute.is_none() || hour > 24 => return None,
        // Without "am" or "pm", `2:30` may be in the afternoon.
        _ if hour < 12 => (vec![hour, hour + 12], last),
        _ => (vec![hour % 24], last),
    };
    let minute = minute.unwrap_or(0);
    let times = hours.into_iter().map(|hour| Moment::Time {
        hour,
        minute,
        second,
    });
    Some((times.collect(), last))
}

/// The hours that "am" or "p.m." after the atom `index` adds, and its last atom.
fn half_of_day(atoms: Atoms, index: usize) -> Option<(u32, usize)> {
    let word = atoms
        .word(index + 1)
        .filter(|_| atoms.gap_after(index).trim().is_empty())?;
    let is_dotted =
        atoms.gap_after(index + 1) == "." && atoms.word(index + 2).is_some_and(|word| word == "m");
    match word.as_str() {
        "am" => Some((0, index + 1)),
        "pm" => Some((12, index + 1)),
        "a" if is_dotted => Some((0, index + 2)),
        "p" if is_dotted => Some((12, index + 2)),
        _ => None,
    }
}
