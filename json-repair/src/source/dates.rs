//! The dates and times of day that a text says, in whichever way it spells them.

use std::collections::HashMap;
use std::ops::Range;

use super::atoms::{Atoms, Class};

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
pub(super) enum Moment {
    Date { year: Year, month: u32, day: u32 },
    Time { hour: u32, minute: u32, second: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Year {
    Full(u32),
    /// Two digits, in any century.
    Short(u32),
    Unsaid,
}

pub(super) struct MomentIndex(HashMap<Moment, Vec<Range<usize>>>);

impl MomentIndex {
    pub fn new(atoms: Atoms) -> Self {
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        let mut first = 0;
        while first < atoms.all.len() {
            let Some((moments, last)) = read(atoms, first) else {
                first += 1;
                continue;
            };
            for moment in moments {
                places
                    .entry(moment)
                    .or_default()
                    .push(atoms.span(first, last));
            }
            first = last + 1;
        }
        Self(places)
    }

    /// Where the text says `moment`, with its year in full, in short or left out.
    pub fn find(&self, moment: Moment) -> Vec<Range<usize>> {
        let spellings = match moment {
            Moment::Date {
                year: Year::Full(full),
                month,
                day,
            } => {
                let years = [Year::Full(full), Year::Short(full % 100), Year::Unsaid];
                years.map(|year| Moment::Date { year, month, day }).to_vec()
            }
            _ => vec![moment],
        };
        let places = spellings.iter().filter_map(|spelling| self.0.get(spelling));
        places.flatten().cloned().collect()
    }
}

/// Each thing that the date or time at the atom `first` can mean, and its last atom.
pub(super) fn read(atoms: Atoms, first: usize) -> Option<(Vec<Moment>, usize)> {
    let ways = [
        in_digits,
        packed,
        with_counters,
        day_then_month,
        month_then_day,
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
    let digits = atoms.digits(index)?;
    digits
        .parse()
        .ok()
        .filter(|_| lengths.contains(&digits.len()))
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
    atoms.get(first, Class::Digits)?;
    atoms.get(first + 2, Class::Digits)?;
    let separator = atoms.gap_after(first).trim_matches(' ');
    if !matches!(separator, "-" | "/" | ".")
        || atoms.gap_after(first + 1).trim_matches(' ') != separator
    {
        return None;
    }
    let [left, middle, right] = [first, first + 1, first + 2];
    let orders = [
        (left, middle, right),
        (right, middle, left),
        (right, left, middle),
    ];
    let in_order = |(year, month, day)| {
        date(
            any_year(atoms, year),
            small(atoms, month),
            small(atoms, day),
        )
    };
    Some((orders.into_iter().filter_map(in_order).collect(), right))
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
