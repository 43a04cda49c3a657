//! The numbers that a text says, in whichever way it spells them.

use std::ops::Range;

use super::number_words;
use crate::shape::QuickMap;
use crate::shape::number::Exact;
use crate::shape::spelling::atoms::{Atoms, Class, digit_value};

const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];
const CURRENCY_SIGNS: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];
/// What can stand between the digits of one number. A plain space may as well part two.
const SEPARATORS: [&str; 7] = [".", ",", "'", "’", "\u{a0}", "\u{202f}", "\u{2009}"];

#[derive(Default)]
pub(super) struct NumberIndex {
    places: QuickMap<Exact, Vec<Range<usize>>>,
    /// Each numeral with its sign, in order. No token starts or ends inside one.
    numerals: Vec<Range<usize>>,
}

impl NumberIndex {
    pub fn new(atoms: Atoms) -> Self {
        let mut index = Self::default();
        let mut next = 0;
        while next < atoms.all.len() {
            next = match atoms.all[next].class {
                Class::Digits => index.add_digits(atoms, next),
                Class::Letters | Class::Uncased => index.add_words(atoms, next),
            };
        }
        index
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Where the text says `number`, which is written as in JSON.
    pub fn find(&self, number: &str) -> &[Range<usize>] {
        self.places
            .get(&Exact::parse(number))
            .map_or(&[], Vec::as_slice)
    }

    /// Whether `offset` falls inside a numeral, or between it and its sign.
    pub fn is_inside_numeral(&self, offset: usize) -> bool {
        let next = self
            .numerals
            .partition_point(|numeral| numeral.end <= offset);
        self.numerals
            .get(next)
            .is_some_and(|numeral| numeral.start < offset)
    }

    fn add(&mut self, number: &str, span: Range<usize>) {
        let places = self.places.entry(Exact::parse(number)).or_default();
        if places.last() != Some(&span) {
            places.push(span);
        }
    }

    /// Adds the number in words that starts at the atom `first`, if any, and gives the atom after it.
    fn add_words(&mut self, atoms: Atoms, first: usize) -> usize {
        let Some((number, last)) = number_words::read(atoms, first) else {
            return first + 1;
        };
        self.add(&number.to_string(), atoms.span(first, last));
        last + 1
    }

    /// Adds the digits and separators that start at the atom `first`, and gives the atom after them.
    fn add_digits(&mut self, atoms: Atoms, first: usize) -> usize {
        let last = end_of_run(atoms, first..atoms.all.len(), |gap| {
            SEPARATORS.contains(&gap)
        });
        if !is_list(atoms, first, last) {
            self.add_numeral(atoms, first, last);
            self.add_spaced_groups(atoms, first);
            return last + 1;
        }
        let mut start = first;
        while start <= last {
            let end = end_of_run(atoms, start..last + 1, |gap| gap != ",");
            self.add_numeral(atoms, start, end);
            start = end + 1;
        }
        // In a row of comma-separated values, `1,250` may still be one number.
        for size in sizes(atoms, first, last) {
            self.add(&size, atoms.span(first, last));
        }
        last + 1
    }

    fn add_numeral(&mut self, atoms: Atoms, first: usize, last: usize) {
        let mut span = atoms.span(first, last);
        let mut sizes = sizes(atoms, first, last);
        if first == last && has_leading_point(&atoms.text[..span.start]) {
            span.start -= 1;
            sizes = sizes.iter().map(|digits| format!("0.{digits}")).collect();
        }
        let sign = Sign::around(atoms.text, &span);
        let readings = sign.readings(span.start);
        let (_, token_start) = readings[0];
        self.numerals.push(token_start..span.end);
        let scale = scale_after(atoms, last);
        for size in &sizes {
            for &(prefix, start) in &readings {
                match prefix {
                    "" => self.add(size, start..span.end),
                    _ => self.add(&format!("{prefix}{size}"), start..span.end),
                }
                if let Some((power, end)) = scale {
                    self.add(&format!("{prefix}{size}e{power}"), start..end);
                }
            }
        }
        // What is no number, such as the date `25.09.2017`, has each of its parts.
        if sizes.is_empty() {
            for part in first..=last {
                self.add(
                    &atoms.digits(part).unwrap_or_default(),
                    atoms.span(part, part),
                );
            }
        }
    }

    /// Adds `1 250 000` as one number. Its groups are numbers too, as in a quantity beside a price.
    fn add_spaced_groups(&mut self, atoms: Atoms, first: usize) {
        const MOST_GROUPS: usize = 6;
        let is_group = |index| atoms.digits(index).is_some_and(|digits| digits.len() == 3);
        let mut last = first;
        while last - first < MOST_GROUPS && atoms.gap_after(last) == " " && is_group(last + 1) {
            last += 1;
        }
        if last == first {
            return;
        }
        if matches!(atoms.gap_after(last), "." | ",") && atoms.digits(last + 1).is_some() {
            last += 1;
        }
        let span = atoms.span(first, last);
        for size in sizes(atoms, first, last) {
            for (prefix, start) in Sign::around(atoms.text, &span).readings(span.start) {
                self.add(&format!("{prefix}{size}"), start..span.end);
            }
        }
    }
}

/// Whether a numeral could go on across `offset`, which needs no index to tell. A numeral has no
/// letter and no plain space, and ends in a digit.
pub(super) fn may_be_inside_numeral(text: &str, offset: usize) -> bool {
    let is_foreign = |c: char| c.is_ascii_whitespace() || c.is_alphabetic();
    let (before, after) = text.split_at(offset);
    let mut ahead = after.chars().take_while(|&c| !is_foreign(c));
    !before.ends_with(is_foreign) && ahead.any(|c| digit_value(c).is_some())
}

/// The last atom of the digits that start `within` and go on across gaps that `join` them.
fn end_of_run(atoms: Atoms, within: Range<usize>, join: impl Fn(&str) -> bool) -> usize {
    let mut last = within.start;
    while last + 1 < within.end
        && atoms.get(last + 1, Class::Digits).is_some()
        && join(atoms.gap_after(last))
    {
        last += 1;
    }
    last
}

/// Whether the commas among these digits part several numbers, as in `1,2,3` or in a row of values.
fn is_list(atoms: Atoms, first: usize, last: usize) -> bool {
    let has_comma = (first..last).any(|index| atoms.gap_after(index) == ",");
    let is_in_row =
        atoms.text[..atoms.all[first].span.start].ends_with(',') || atoms.gap_after(last) == ",";
    has_comma && (is_in_row || sizes(atoms, first, last).is_empty())
}

/// What these digits can mean without a sign. `1,250` is a thousand and more in some countries, and
/// one and a quarter in others.
fn sizes(atoms: Atoms, first: usize, last: usize) -> Vec<String> {
    let mut sizes = Vec::from_iter(whole_number(atoms, first, last));
    if first < last {
        let point = atoms.gap_after(last - 1);
        let is_point =
            matches!(point, "." | ",") && (first + 1 == last || atoms.gap_after(first) != point);
        if is_point && let Some(whole) = whole_number(atoms, first, last - 1) {
            sizes.push(whole + "." + &atoms.digits(last).unwrap_or_default());
        }
    }
    sizes
}

/// The digits without their separators, if they are grouped in threes, or in twos as in India.
fn whole_number(atoms: Atoms, first: usize, last: usize) -> Option<String> {
    let mut whole = atoms.digits(first)?.into_owned();
    if first < last && (whole.len() > 3 || whole.starts_with('0')) {
        return None;
    }
    for index in first + 1..=last {
        let group = atoms.digits(index)?;
        let separator = atoms.gap_after(index - 1);
        let is_indian = group.len() == 2 && index < last && separator == ",";
        if separator != atoms.gap_after(first) || (group.len() != 3 && !is_indian) {
            return None;
        }
        whole += &group;
    }
    Some(whole)
}

/// Whether `before` ends with the point of a number such as `.75`, rather than with a full stop.
fn has_leading_point(before: &str) -> bool {
    let Some(earlier) = before.strip_suffix('.') else {
        return false;
    };
    let opens =
        |c: char| c.is_whitespace() || MINUS_SIGNS.contains(&c) || CURRENCY_SIGNS.contains(&c);
    earlier.chars().next_back().is_none_or(opens)
}

/// The power of ten that `%`, `k` or `million` after the atom `last` stands for, and where it ends.
fn scale_after(atoms: Atoms, last: usize) -> Option<(i32, usize)> {
    let gap = atoms.gap_after(last);
    if let Some(after_sign) = gap.trim_start().strip_prefix('%') {
        return Some((-2, atoms.all[last].span.end + gap.len() - after_sign.len()));
    }
    if !gap.trim().is_empty() {
        return None;
    }
    let letters = atoms.get(last + 1, Class::Letters);
    let power = match (letters.or(atoms.get(last + 1, Class::Uncased))?, gap) {
        ("千" | "천", _) => 3,
        ("万" | "萬" | "만", _) => 4,
        ("亿" | "億" | "억", _) => 8,
        ("k" | "K", "") => 3,
        ("M", "") => 6,
        _ => match atoms.word(last + 1)?.as_str() {
            "percent" => -2,
            "thousand" => 3,
            "million" | "mio" => 6,
            "billion" | "bn" => 9,
            _ => return None,
        },
    };
    Some((power, atoms.all[last + 1].span.end))
}

#[derive(Clone, Copy)]
enum Sign {
    None,
    Minus {
        at: usize,
    },
    /// A script without spaces does not show whether a dash belongs to the word or to the number.
    MinusOrHyphen {
        at: usize,
    },
    /// Accountants write a loss as `(500)` or `500-`, but other writers mean nothing by it.
    Either,
}

impl Sign {
    fn around(text: &str, digits: &Range<usize>) -> Self {
        let before = &text[..digits.start];
        let before = before.strip_suffix(CURRENCY_SIGNS).unwrap_or(before);
        let after = &text[digits.end..];
        if let Some(earlier) = before.strip_suffix(MINUS_SIGNS) {
            return Self::of_dash_after(earlier);
        }
        let is_bracketed = before.ends_with('(') && after.starts_with(')');
        let trailing = after.strip_prefix('-');
        if is_bracketed || trailing.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric)) {
            return Self::Either;
        }
        Self::None
    }

    /// What a dash means between the `earlier` text and a number.
    fn of_dash_after(earlier: &str) -> Self {
        let at = earlier.len();
        let is_uncased = |c: char| c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase();
        // After a word, a number or another dash, it is a hyphen, as in `PO-310` or `10-20`.
        let joins = |c: char| c.is_alphanumeric() || MINUS_SIGNS.contains(&c) || "%).".contains(c);
        if earlier.ends_with(is_uncased) {
            Self::MinusOrHyphen { at }
        } else if earlier.ends_with(joins) {
            Self::None
        } else {
            Self::Minus { at }
        }
    }

    /// Each sign that the digits at `start` can have, with where the number then starts. The likelier
    /// one is first.
    fn readings(self, start: usize) -> Vec<(&'static str, usize)> {
        match self {
            Self::None => vec![("", start)],
            Self::Minus { at } => vec![("-", at)],
            Self::MinusOrHyphen { at } => vec![("", start), ("-", at)],
            Self::Either => vec![("", start), ("-", start)],
        }
    }
}
