//! Wire names, and which other spellings mean the same one.

/// A key, variant or choice.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    /// The wire name, then its aliases.
    pub spellings: &'static [&'static str],
    pub wire: &'static str,
    folded: Vec<String>,
}

impl Name {
    pub fn new(spellings: &'static [&'static str]) -> Self {
        let folded = spellings.iter().map(|spelling| fold(spelling)).collect();
        Self {
            spellings,
            wire: spellings[0],
            folded,
        }
    }

    pub fn single(name: &'static &'static str) -> Self {
        Self::new(std::slice::from_ref(name))
    }

    /// For names that are made once per type and kept for good.
    pub fn leaked(name: &str) -> Self {
        Self::single(Box::leak(Box::new(&*name.to_owned().leak())))
    }

    #[inline]
    pub fn is(&self, text: &str) -> bool {
        self.spellings.contains(&text)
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
        let separates = match c {
            '-' => before.is_alphabetic() && after.is_alphabetic(),
            '_' | ' ' => {
                (before.is_alphabetic() && after.is_alphanumeric())
                    || (before.is_alphanumeric() && after.is_alphabetic())
            }
            _ => false,
        };
        if c.is_ascii() && !separates {
            folded.push(c.to_ascii_lowercase());
        } else if !separates {
            folded.extend(c.to_lowercase());
        }
        before = c;
    }
    folded
}
