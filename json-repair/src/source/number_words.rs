//! Whole numbers that are written out in English, such as "twenty-one" or "two dozen".

use crate::shape::spelling::atoms::{Atoms, Class};

const UNDER_TWENTY: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = [
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];
const MULTIPLIERS: [(&str, u64); 5] = [
    ("dozen", 12),
    ("hundred", 100),
    ("thousand", 1_000),
    ("million", 1_000_000),
    ("billion", 1_000_000_000),
];

enum Word {
    Adds(u64),
    Multiplies(u64),
}

fn word_at(atoms: Atoms, index: usize) -> Option<Word> {
    let word = atoms.get(index, Class::Letters)?;
    let is_it = |known: &&str| known.eq_ignore_ascii_case(word);
    if let Some(value) = UNDER_TWENTY.iter().position(is_it) {
        return Some(Word::Adds(value as u64));
    }
    if let Some(position) = TENS.iter().position(is_it) {
        return Some(Word::Adds(20 + 10 * position as u64));
    }
    let (_, factor) = MULTIPLIERS.iter().find(|(known, _)| is_it(known))?;
    Some(Word::Multiplies(*factor))
}

/// A number as far as it has been read.
struct Sum {
    thousands: u64,
    rest: u64,
    /// The next word adds to the number only if it is below this, so "two three" is two numbers.
    room: u64,
}

impl Sum {
    /// `None` if `word` is no part of this number.
    fn with(&self, word: Word) -> Option<Self> {
        let Self {
            thousands,
            rest,
            room,
        } = *self;
        match word {
            Word::Adds(value) if value < room => {
                let room = if value >= 20 { 10 } else { 0 };
                Some(Self {
                    thousands,
                    rest: rest + value,
                    room,
                })
            }
            Word::Multiplies(factor @ ..1_000) if rest < 100 => {
                let room = if factor == 100 { 100 } else { 0 };
                Some(Self {
                    thousands,
                    rest: rest.max(1) * factor,
                    room,
                })
            }
            Word::Multiplies(factor @ 1_000..) => {
                let thousands = thousands.checked_add(rest.max(1) * factor)?;
                Some(Self {
                    thousands,
                    rest: 0,
                    room: 100,
                })
            }
            _ => None,
        }
    }
}

/// The number that starts at the atom `first`, and its last atom.
pub(super) fn read(atoms: Atoms, first: usize) -> Option<(u64, usize)> {
    // In "2 million" the word belongs to the digits.
    let follows_digits = first > 0 && atoms.get(first - 1, Class::Digits).is_some();
    if follows_digits && matches!(word_at(atoms, first)?, Word::Multiplies(_)) {
        return None;
    }
    let empty = Sum {
        thousands: 0,
        rest: 0,
        room: 100,
    };
    let mut sum = empty.with(word_at(atoms, first)?)?;
    let mut last = first;
    while matches!(atoms.gap_after(last), " " | "-") {
        let has_and = sum.room == 100 && atoms.word(last + 1).is_some_and(|word| word == "and");
        let next = last + 1 + usize::from(has_and);
        let Some(longer) = word_at(atoms, next).and_then(|word| sum.with(word)) else {
            break;
        };
        sum = longer;
        last = next;
    }
    Some((sum.thousands.saturating_add(sum.rest), last))
}
