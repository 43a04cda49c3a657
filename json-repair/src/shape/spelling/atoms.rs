//! A text as runs of letters and runs of digits, which everything that searches it works from.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Digits,
    Letters,
    /// One letter of a script that has no case. Such scripts are written without spaces, or join
    /// small words to the next, so a value may start at any letter.
    Uncased,
}

#[derive(Clone, Debug)]
pub(crate) struct Atom {
    pub class: Class,
    pub span: Range<usize>,
}

/// The value of a decimal digit in the Latin, Arabic, Persian, Devanagari or full-width script.
pub(crate) fn digit_value(c: char) -> Option<u32> {
    const ZEROS: [u32; 5] = [0x30, 0x660, 0x6f0, 0x966, 0xff10];
    let mut offsets = ZEROS.iter().map(|&zero| u32::from(c).wrapping_sub(zero));
    offsets.find(|&offset| offset < 10)
}

fn class_of(c: char) -> Option<Class> {
    match c {
        'a'..='z' | 'A'..='Z' => Some(Class::Letters),
        '0'..='9' => Some(Class::Digits),
        '\0'..='\x7f' => None,
        _ => class_beyond_ascii(c),
    }
}

fn class_beyond_ascii(c: char) -> Option<Class> {
    let is_accent = ('\u{300}'..='\u{36f}').contains(&c);
    if c.is_lowercase() || c.is_uppercase() || is_accent {
        Some(Class::Letters)
    } else if digit_value(c).is_some() {
        Some(Class::Digits)
    } else if c.is_alphanumeric() {
        Some(Class::Uncased)
    } else {
        None
    }
}

pub(crate) fn split(text: &str) -> Vec<Atom> {
    let mut atoms: Vec<Atom> = Vec::new();
    let mut end = 0;
    while let Some(c) = text[end..].chars().next() {
        let at = end;
        end += c.len_utf8();
        let Some(class) = class_of(c) else { continue };
        end += ascii_run(&text.as_bytes()[end..], class);
        match atoms.last_mut() {
            Some(last) if last.class == class && class != Class::Uncased && last.span.end == at => {
                last.span.end = end;
            }
            _ => atoms.push(Atom {
                class,
                span: at..end,
            }),
        }
    }
    atoms
}

/// How many of the first `bytes` are ASCII characters of this class.
fn ascii_run(bytes: &[u8], class: Class) -> usize {
    let bytes = bytes.iter();
    match class {
        Class::Letters => bytes.take_while(|byte| byte.is_ascii_alphabetic()).count(),
        Class::Digits => bytes.take_while(|byte| byte.is_ascii_digit()).count(),
        Class::Uncased => 0,
    }
}

/// The characters of an atom without case, and with every digit in ASCII.
pub(crate) fn folded(atom: &str) -> impl Iterator<Item = char> {
    let ascii_digit = |c| digit_value(c).and_then(|value| char::from_digit(value, 10));
    let unified = atom.chars().map(move |c| ascii_digit(c).unwrap_or(c));
    // Going through upper case makes `ß` equal to `ss`, and the two Greek sigmas equal.
    unified
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
}

/// Each run of letters or digits in `text`, folded, with the offset at which it ends.
pub(crate) fn folded_words(text: &str) -> impl Iterator<Item = (String, usize)> {
    let fold = |atom: Atom| (folded(&text[atom.span.clone()]).collect(), atom.span.end);
    split(text).into_iter().map(fold)
}

/// A text with its atoms.
#[derive(Clone, Copy)]
pub(crate) struct Atoms<'a> {
    pub text: &'a str,
    pub all: &'a [Atom],
}

impl<'a> Atoms<'a> {
    /// The text of the atom at `index`, if it is of this class.
    pub fn get(self, index: usize, class: Class) -> Option<&'a str> {
        let atom = self.all.get(index).filter(|atom| atom.class == class)?;
        Some(&self.text[atom.span.clone()])
    }

    /// The atom at `index` in lower case, if it is a word.
    pub fn word(self, index: usize) -> Option<String> {
        self.get(index, Class::Letters).map(str::to_lowercase)
    }

    /// The atom at `index` in ASCII, if it is digits.
    pub fn digits(self, index: usize) -> Option<Cow<'a, str>> {
        let digits = self.get(index, Class::Digits)?;
        if digits.is_ascii() {
            return Some(digits.into());
        }
        Some(folded(digits).collect())
    }

    /// What stands between the atom at `index` and the next one, or the end.
    pub fn gap_after(self, index: usize) -> &'a str {
        let next = self.all.get(index + 1);
        let end = next.map_or(self.text.len(), |next| next.span.start);
        &self.text[self.all[index].span.end..end]
    }

    /// The bytes from the atom `first` to the atom `last`.
    pub fn span(self, first: usize, last: usize) -> Range<usize> {
        self.all[first].span.start..self.all[last].span.end
    }
}
