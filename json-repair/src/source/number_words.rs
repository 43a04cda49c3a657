//! Whole numbers that are written out in English, such as "twenty-one" or "two dozen".

use crate::shape::spelling::atoms::{Atoms, Class};

const LONGEST_WORD: usize = "seventeen".len();

enum Word {
    Adds(u64),
    Multiplies(u64),
}

fn word_at(atoms: Atoms, index: usize) -> Option<Word> {
    let word = atoms.get(index, Class::Letters)?;
    let mut buffer = [0; LONGEST_WORD];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    Some(match &*lower {
        b"zero" => Word::Adds(0),
        b"one" => Word::Adds(1),
        b"two" => Word::Adds(2),
        b"three" => Word::Adds(3),
        b"four" => Word::Adds(4),
        b"five" => Word::Adds(5),
        b"six" => Word::Adds(6),
        b"seven" => Word::Adds(7),
        b"eight" => Word::Adds(8),
        b"nine" => Word::Adds(9),
        b"ten" => Word::Adds(10),
        b"eleven" => Word::Adds(11),
        b"twelve" => Word::Adds(12),
        b"thirteen" => Word::Adds(13),
        b"fourteen" => Word::Adds(14),
        b"fifteen" => Word::Adds(15),
        b"sixteen" => Word::Adds(16),
        b"seventeen" => Word::Adds(17),
        b"eighteen" => Word::Adds(18),
        b"nineteen" => Word::Adds(19),
        b"twenty" => Word::Adds(20),
        b"thirty" => Word::Adds(30),
        b"forty" => Word::Adds(40),
        b"fifty" => Word::Adds(50),
        b"sixty" => Word::Adds(60),
        b"seventy" => Word::Adds(70),
        b"eighty" => Word::Adds(80),
        b"ninety" => Word::Adds(90),
        b"dozen" => Word::Multiplies(12),
        b"hundred" => Word::Multiplies(100),
        b"thousand" => Word::Multiplies(1_000),
        b"million" => Word::Multiplies(1_000_000),
        b"billion" => Word::Multiplies(1_000_000_000),
        _ => return None,
    })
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
