//! The order of day and month, and how a description states it.

use serde::{Deserialize, Serialize};

use super::atoms::{self, Atoms};

/// Which of day and month comes first in a date such as `04/12/2017`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DateOrder {
    /// `04/12/2017` is 4 December.
    DayFirst,
    /// `04/12/2017` is 12 April.
    MonthFirst,
}

impl DateOrder {
    /// The order that `text` states in plain words, such as "day first" or "MM/DD/YYYY".
    pub(crate) fn stated_in(text: &str) -> Option<Self> {
        Statement::of(text).or(None)
    }
}

/// What a text says about the order.
#[derive(Clone, Copy)]
pub(in crate::shape) enum Statement {
    Silent,
    /// It names an order, but denies it, doubts it or names the other one too.
    Unclear,
    Order(DateOrder),
}

/// Words that deny or doubt what their clause says. The "t" is that of "isn't".
const DOUBTS: &str = "not no never t cannot neither nor non without avoid instead rather than \
    if whether may might maybe perhaps sometimes usually often mostly rarely seldom probably some";
/// Words that take back part of what their whole sentence says.
const EXCEPTIONS: &str = "unless except otherwise";
/// With these, "day first" is about the order of a list.
const SORTING: &str = "sort sorted list listed rank ranked group grouped most least last next \
    current earlier later newer older each";
/// What may follow "day first". Other words make it something else, as in "the day first seen".
const SEQUELS: &str = "and then followed before as like in on with for so but or not is e i \
    date dates format formats form order notation style here throughout everywhere always dd mm";

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

/// A word in lower case, and what stands between it and the next.
struct Word<'a> {
    text: String,
    gap: &'a str,
}

impl Word<'_> {
    fn ends_sentence(&self) -> bool {
        let has_stop = self.gap.contains(['.', '!', ';']) && self.gap.contains(char::is_whitespace);
        has_stop || self.gap.contains("\n\n")
    }

    /// A clause goes on past "not:" or "never,".
    fn ends_clause(&self) -> bool {
        self.gap.contains([',', ':', '(', ')', '—']) && !is_among(&self.text, DOUBTS)
    }

    fn joins_next(&self) -> bool {
        matches!(self.gap, "/" | "-" | ".")
    }
}

fn has_any(words: &[Word], known: &str) -> bool {
    words.iter().any(|word| is_among(&word.text, known))
}

impl Statement {
    pub fn of(text: &str) -> Self {
        let all = atoms::split(text);
        let atoms = Atoms { text, all: &all };
        let word_at = |index| Word {
            text: text[atoms.span(index, index)].to_lowercase(),
            gap: atoms.gap_after(index),
        };
        let words: Vec<_> = (0..all.len()).map(word_at).collect();

        let mut affirmed = Vec::new();
        let mut doubted = Vec::new();
        for sentence in words.split_inclusive(Word::ends_sentence) {
            for clause in sentence.split_inclusive(Word::ends_clause) {
                let orders = (0..clause.len()).filter_map(|index| order_at(clause, index));
                if has_any(clause, DOUBTS) || has_any(sentence, EXCEPTIONS) {
                    doubted.extend(orders);
                } else {
                    affirmed.extend(orders);
                }
            }
        }
        let Some(&order) = affirmed.first() else {
            return if doubted.is_empty() {
                Self::Silent
            } else {
                Self::Unclear
            };
        };
        if doubted.contains(&order) || affirmed.iter().any(|other| *other != order) {
            return Self::Unclear;
        }
        Self::Order(order)
    }

    /// The order that holds under this statement, where `outer` would hold without it.
    pub fn or(self, outer: Option<DateOrder>) -> Option<DateOrder> {
        match self {
            Self::Silent => outer,
            Self::Unclear => None,
            Self::Order(order) => Some(order),
        }
    }
}

fn order_at(clause: &[Word], index: usize) -> Option<DateOrder> {
    as_pattern(clause, index).or_else(|| in_words(clause, index))
}

/// As "DD/MM/YYYY" or "month-day-year", but not the end of "YYYY-MM-DD".
fn as_pattern(clause: &[Word], index: usize) -> Option<DateOrder> {
    const DAY: &str = "d dd day";
    const MONTH: &str = "m mm month";
    const YEAR: &str = "y yy yyyy year";
    let [first, second, third, ..] = &clause[index..] else {
        return None;
    };
    let follows_year = clause[..index]
        .last()
        .is_some_and(|word| word.joins_next() && is_among(&word.text, YEAR));
    if follows_year || !first.joins_next() || !second.joins_next() || !is_among(&third.text, YEAR) {
        return None;
    }
    if is_among(&first.text, DAY) && is_among(&second.text, MONTH) {
        return Some(DateOrder::DayFirst);
    }
    let is_month_first = is_among(&first.text, MONTH) && is_among(&second.text, DAY);
    is_month_first.then_some(DateOrder::MonthFirst)
}

/// As "day first" or "the month comes first".
fn in_words(clause: &[Word], index: usize) -> Option<DateOrder> {
    let order = match clause[index].text.as_str() {
        "day" => DateOrder::DayFirst,
        "month" => DateOrder::MonthFirst,
        _ => return None,
    };
    let after = clause[index + 1..].iter().map(|word| word.text.as_str());
    let mut after = after.skip_while(|word| is_among(word, "is comes goes written"));
    if after.next()? != "first" || after.next().is_some_and(|word| !is_among(word, SEQUELS)) {
        return None;
    }
    let before = &clause[..index];
    let follows_superlative = before.last().is_some_and(|word| word.text.ends_with("est"));
    (!follows_superlative && !has_any(before, SORTING)).then_some(order)
}
