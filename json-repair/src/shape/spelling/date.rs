//! Turns a string that is exactly one date, in any spelling, into the standard one.

use std::fmt;

use super::atoms::{self, Atoms, Class};
use super::moments::{self, Moment, Year};
use super::order::DateOrder;
use super::weekday;

/// No date is spelled at greater length, so a longer string is not looked at.
const LONGEST: usize = 100;

/// The formats that start with a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dated {
    Date,
    /// With a time of day, and no zone.
    DateTime,
    /// With a time and an offset, which only the standard spelling has.
    Instant,
}

/// A day that exists. It displays as `YYYY-MM-DD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Date {
    pub year: u32,
    pub month: u32,
    pub day: u32,
}

impl Date {
    pub fn new(year: u32, month: u32, day: u32) -> Option<Self> {
        let is_leap_year =
            year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let days = match month {
            1 | 3 | 5 | 7 | 8 | 10 | 12 => 31,
            4 | 6 | 9 | 11 => 30,
            2 => 28 + u32::from(is_leap_year),
            _ => 0,
        };
        (1..=days)
            .contains(&day)
            .then_some(Self { year, month, day })
    }

    /// The date that a text in a date format starts with, and the rest of the text.
    pub fn leading(text: &str) -> Option<(Self, &str)> {
        let all = atoms::split(text);
        let atoms = Atoms { text, all: &all };
        let (readings, last) = moments::read(atoms, 0)?;
        Some((
            Self::in_full(*readings.first()?)?,
            &text[all[last].span.end..],
        ))
    }

    fn in_full(moment: Moment) -> Option<Self> {
        match moment {
            Moment::Date {
                year: Year::Full(year @ 1000..),
                month,
                day,
            } => Self::new(year, month, day),
            _ => None,
        }
    }

    /// A year of two digits is read only where its century is beyond doubt.
    fn with_century(moment: Moment) -> Option<Self> {
        let Moment::Date {
            year: Year::Short(year),
            month,
            day,
        } = moment
        else {
            return Self::in_full(moment);
        };
        match year {
            0..=39 => Self::new(2000 + year, month, day),
            70..=99 => Self::new(1900 + year, month, day),
            _ => None,
        }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

/// What a string is in the standard spelling.
pub(crate) enum Respelling {
    Standard(String),
    /// It is one date, but only the order of day and month can say which.
    NeedsOrder,
    Unreadable,
}

pub(crate) fn respell(text: &str, dated: Dated, order: Option<DateOrder>) -> Respelling {
    if text.len() > LONGEST {
        return Respelling::Unreadable;
    }
    let Some(written) = Written::parse(text.trim()) else {
        return Respelling::Unreadable;
    };
    let time = match (dated, written.time) {
        (Dated::Date, _) => String::new(),
        (Dated::DateTime, Some(Clock::Certain(time))) => time,
        _ => return Respelling::Unreadable,
    };
    if order.is_none() && written.date.needs_order() {
        return Respelling::NeedsOrder;
    }
    let is_on_weekday = |date: &Date| {
        let actual = weekday::of(date.year, date.month, date.day);
        written.weekday.is_none_or(|named| named == actual)
    };
    match written.date.meaning(order).filter(is_on_weekday) {
        Some(date) => Respelling::Standard(format!("{date}{time}")),
        None => Respelling::Unreadable,
    }
}

/// What the words of a date can mean.
struct Readings {
    all: Vec<Moment>,
    /// For three numbers, what they mean with the day first and with the month first.
    by_order: Option<[Option<Moment>; 2]>,
}

impl Readings {
    /// The date at the atom `first`, and its last atom.
    fn at(atoms: Atoms, first: usize) -> Option<(Self, usize)> {
        let (all, last) = moments::read(atoms, first)?;
        if !matches!(all.first(), Some(Moment::Date { .. })) {
            return None;
        }
        let by_order = moments::with_year_last(atoms, first);
        Some((Self { all, by_order }, last))
    }

    fn could_swap(&self) -> bool {
        matches!(self.by_order, Some([Some(one), Some(other)]) if one != other)
    }

    fn has_short_year(&self) -> bool {
        matches!(
            self.all[0],
            Moment::Date {
                year: Year::Short(_),
                ..
            }
        )
    }

    fn needs_order(&self) -> bool {
        self.could_swap() || self.has_short_year()
    }

    fn in_order(&self, order: DateOrder) -> Option<Moment> {
        match (self.by_order, order) {
            (None, _) => Some(self.all[0]),
            (Some([day_first, _]), DateOrder::DayFirst) => day_first,
            (Some([_, month_first]), DateOrder::MonthFirst) => month_first,
        }
    }

    fn meaning(&self, order: Option<DateOrder>) -> Option<Date> {
        if self.needs_order() {
            Date::with_century(self.in_order(order?)?)
        } else {
            Date::in_full(self.all[0])
        }
    }
}

enum Clock {
    /// As `THH:MM:SS`.
    Certain(String),
    /// As `2:30`, which may be in the afternoon.
    EitherHalf,
}

/// A string that is one date, with nothing but its weekday and a time of day beside it.
struct Written {
    date: Readings,
    weekday: Option<u32>,
    time: Option<Clock>,
}

impl Written {
    fn parse(text: &str) -> Option<Self> {
        let all = atoms::split(text);
        if all.first()?.span.start != 0 {
            return None;
        }
        let mut cursor = Cursor {
            atoms: Atoms { text, all: &all },
            next: 0,
        };
        let mut weekday = cursor.weekday();
        cursor.skip_word(&["the", "den", "le"]);
        let (date, last) = Readings::at(cursor.atoms, cursor.next)?;
        cursor.pass(last)?;
        if weekday.is_none() {
            weekday = cursor.weekday();
        }
        let mut time = None;
        if !cursor.is_at_end() {
            cursor.skip_word(&["at", "um", "à"]);
            time = Some(cursor.time()?);
        }
        cursor.is_at_end().then_some(Self {
            date,
            weekday,
            time,
        })
    }
}

struct Cursor<'a> {
    atoms: Atoms<'a>,
    next: usize,
}

impl Cursor<'_> {
    fn is_at_end(&self) -> bool {
        self.next == self.atoms.all.len()
    }

    /// Moves past the atom `last`, unless a sign follows that could make it a range, a guess or the
    /// start of an offset.
    fn pass(&mut self, last: usize) -> Option<()> {
        let is_neutral = |c: char| c.is_whitespace() || ",.()（）".contains(c);
        self.atoms
            .gap_after(last)
            .chars()
            .all(is_neutral)
            .then(|| self.next = last + 1)
    }

    fn skip_word(&mut self, words: &[&str]) {
        if self
            .atoms
            .word(self.next)
            .is_some_and(|word| words.contains(&word.as_str()))
        {
            self.pass(self.next);
        }
    }

    fn weekday(&mut self) -> Option<u32> {
        let atom = self.atoms.all.get(self.next)?;
        let weekday = weekday::named(&self.atoms.text[atom.span.clone()].to_lowercase())?;
        self.pass(self.next)?;
        Some(weekday)
    }

    fn time(&mut self) -> Option<Clock> {
        let written_hour = self.atoms.get(self.next, Class::Digits)?;
        let (readings, last) = moments::read(self.atoms, self.next)?;
        let Moment::Time {
            hour,
            minute,
            second,
        } = readings[0]
        else {
            return None;
        };
        // 24:00 belongs to the next day.
        if self.atoms.digits(self.next)? == "24" {
            return None;
        }
        self.pass(last)?;
        if readings.len() > 1 && hour > 0 && written_hour.chars().count() == 1 {
            return Some(Clock::EitherHalf);
        }
        Some(Clock::Certain(format!(
            "T{hour:02}:{minute:02}:{second:02}"
        )))
    }
}

/// A place in the source that can be read as a date which a model gave.
pub(crate) struct SourceSpelling(Readings);

impl SourceSpelling {
    pub fn new(text: &str) -> Option<Self> {
        let all = atoms::split(text);
        let (readings, _) = Readings::at(Atoms { text, all: &all }, 0)?;
        Some(Self(readings))
    }

    pub fn could_swap(&self) -> bool {
        self.0.could_swap()
    }

    /// What it means in `order`, if that is not the date `given`. A century that the source leaves
    /// out is the model's to judge.
    pub fn correction(&self, given: Date, order: DateOrder) -> Option<Date> {
        let meant = match self.0.in_order(order)? {
            Moment::Date {
                year: Year::Short(year),
                month,
                day,
            } if year == given.year % 100 => Date::new(given.year, month, day)?,
            moment => Date::with_century(moment)?,
        };
        (meant != given).then_some(meant)
    }
}
