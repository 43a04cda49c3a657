//! Wire names, and which other spellings mean the same one.

use std::borrow::Cow;

/// Text in a shape. It is borrowed from a derive's output, or owned if the shape was made at run time.
pub(crate) type Label = Cow<'static, str>;

/// A key, variant or choice.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    wire: Label,
    aliases: Vec<Label>,
    /// Every spelling after [`fold`].
    folded: Vec<String>,
}

impl Name {
    pub fn new(wire: impl Into<Label>) -> Self {
        let wire = wire.into();
        Self {
            folded: vec![fold(&wire)],
            aliases: Vec::new(),
            wire,
        }
    }

    /// From the wire name followed by its aliases.
    pub fn aliased(spellings: &[&'static str]) -> Self {
        let mut name = Self::new(spellings[0]);
        for &alias in &spellings[1..] {
            name.aliases.push(alias.into());
            name.folded.push(fold(alias));
        }
        name
    }

    /// The spelling that a model is asked for.
    #[inline]
    pub fn wire(&self) -> &str {
        &self.wire
    }

    /// The wire name, for a caller that can make use of a borrowed one.
    #[inline]
    pub fn label(&self) -> &Label {
        &self.wire
    }

    /// The wire name, then its aliases.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.wire()).chain(self.aliases.iter().map(|alias| &**alias))
    }

    #[inline]
    pub fn is(&self, text: &str) -> bool {
        self.wire == text || self.aliases.iter().any(|alias| alias == text)
    }
}

pub(crate) enum Found {
    Exact(usize),
    /// It differs only in case, outer spaces or separators, and from this one name alone.
    Restyled(usize),
}

impl Found {
    pub fn index(self) -> usize {
        let (Self::Exact(index) | Self::Restyled(index)) = self;
        index
    }
}

#[inline]
pub(crate) fn find<'a>(names: impl Iterator<Item = &'a Name> + Clone, text: &str) -> Option<Found> {
    match names.clone().position(|name| name.is(text)) {
        Some(index) => Some(Found::Exact(index)),
        None => find_restyled(names, text),
    }
}

#[cold]
fn find_restyled<'a>(names: impl Iterator<Item = &'a Name>, text: &str) -> Option<Found> {
    let folded = fold(text);
    let mut matches = names
        .enumerate()
        .filter(|(_, name)| name.folded.contains(&folded));
    let (index, _) = matches.next()?;
    matches.next().is_none().then_some(Found::Restyled(index))
}

/// Drops case, outer spaces and separators between words. A dash beside a digit or at an end may
/// be a sign or a grade, so it stays.
pub(crate) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    let mut chars = text.trim().chars().peekable();
    let mut before = ' ';
    while let Some(c) = chars.next() {
        let after = chars.peek().copied().unwrap_or(' ');
        let is_separator = separates_words(before, c, after);
        before = c;
        if is_separator {
            continue;
        }
        if c.is_ascii() {
            folded.push(c.to_ascii_lowercase());
        } else {
            folded.extend(c.to_lowercase());
        }
    }
    folded
}

fn separates_words(before: char, c: char, after: char) -> bool {
    match c {
        '-' => before.is_alphabetic() && after.is_alphabetic(),
        '_' | ' ' => {
            (before.is_alphabetic() && after.is_alphanumeric())
                || (before.is_alphanumeric() && after.is_alphabetic())
        }
        _ => false,
    }
}

/// Whether `key` has nearly the same letters as `name`. A short name resembles too much to say so.
pub(crate) fn resembles(key: &str, name: &str) -> bool {
    if key.len() >= 64 || name.len() <= 3 {
        return false;
    }
    let mut lacking: Vec<char> = fold(name).chars().collect();
    let mut extra = 0;
    for letter in fold(key).chars() {
        match lacking.iter().position(|other| *other == letter) {
            Some(index) => {
                lacking.swap_remove(index);
            }
            None => extra += 1,
        }
    }
    extra + lacking.len() <= 2
}
