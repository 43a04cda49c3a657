//! Finds where a text says a value. A match is always whole tokens: `250` is not in `1250`.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::dates::{Mentions, MomentIndex};
use super::matches::{Matches, Places, Searches};
use super::numbers::{self, NumberIndex};
use super::text::Text;
use super::words::{self, Phrase, WordIndex};
use crate::check::{Claim, Testimony, Witness};
use crate::shape::spelling::Date;
use crate::shape::spelling::atoms::{self, Atom, Atoms};
use crate::shape::spelling::moments::{self, Moment, Year};

/// A text to search. Each index is built when it is first needed, and then serves every search.
pub(crate) struct Source {
    text: Text,
    /// Part of the source is in files, which cannot be searched.
    has_attachments: bool,
    atoms: OnceLock<Vec<Atom>>,
    words: OnceLock<WordIndex>,
    numbers: OnceLock<NumberIndex>,
    moments: OnceLock<MomentIndex>,
    phrase_searches: Searches<Phrase, Arc<Matches>>,
    moment_searches: Searches<Vec<Moment>, Places>,
}

impl Source {
    pub fn new(text: impl Into<Arc<str>>) -> Self {
        Self::of(Text::plain(text))
    }

    pub fn of(text: Text) -> Self {
        Self {
            text,
            has_attachments: false,
            atoms: OnceLock::new(),
            words: OnceLock::new(),
            numbers: OnceLock::new(),
            moments: OnceLock::new(),
            phrase_searches: Searches::new(),
            moment_searches: Searches::new(),
        }
    }

    pub fn with_attachments(self, has_attachments: bool) -> Self {
        Self {
            has_attachments,
            ..self
        }
    }

    pub fn text(&self) -> &str {
        self.text.said()
    }

    pub fn has_attachments(&self) -> bool {
        self.has_attachments
    }

    fn atoms(&self) -> Atoms<'_> {
        Atoms {
            text: self.text(),
            all: self.atoms.get_or_init(|| atoms::split(self.text())),
        }
    }

    fn numbers(&self) -> &NumberIndex {
        self.numbers.get_or_init(|| NumberIndex::new(self.atoms()))
    }

    fn moments(&self) -> &MomentIndex {
        self.moments.get_or_init(|| MomentIndex::new(self.atoms()))
    }

    /// Where the text has these very words. Any run of white space counts as one space.
    pub fn find_exactly(&self, wanted: &str) -> Places {
        self.matches(wanted).spelt(self.text(), wanted)
    }

    /// Where the text has these words, in any case and with any punctuation between them.
    pub fn find_words(&self, wanted: &str) -> Places {
        Arc::clone(&self.matches(wanted).places)
    }

    fn matches(&self, wanted: &str) -> Arc<Matches> {
        let search = |phrase: &Phrase| Arc::new(Matches::new(self.find_phrase(phrase)));
        self.phrase_searches.outcome(Phrase::new(wanted), search)
    }

    fn find_phrase(&self, Phrase { lead, words, tail }: &Phrase) -> Places {
        if words.is_empty() {
            return self.find_symbols(lead).collect();
        }
        let index = self.words.get_or_init(|| WordIndex::new(self.atoms()));
        let runs = index.find(words).into_iter();
        runs.filter_map(|run| self.whole_tokens(run, lead, tail))
            .collect()
    }

    fn find_symbols<'s>(&'s self, wanted: &'s str) -> impl Iterator<Item = Range<usize>> + 's {
        let first = wanted.chars().next();
        let starts = first
            .into_iter()
            .flat_map(|first| self.text().match_indices(first));
        starts.filter_map(|(at, _)| {
            let len = shared_len(self.text()[at..].chars(), wanted.chars());
            (len > 0).then_some(at..at + len)
        })
    }

    /// The bytes of this run of atoms, with the symbols `lead` and `tail` where the text has them
    /// too. `None` if either end would cut a token in two, or they are not in one turn.
    fn whole_tokens(&self, run: Range<usize>, lead: &str, tail: &str) -> Option<Range<usize>> {
        let atoms = self.atoms();
        let words = atoms.span(run.start, run.end - 1);
        let start =
            words.start - shared_len(self.text()[..words.start].chars().rev(), lead.chars().rev());
        let end = words.end + shared_len(self.text()[words.end..].chars(), tail.chars());
        let cuts_code = words::cuts_a_code(atoms, run.start) || words::cuts_a_code(atoms, run.end);
        let cuts_number = self.cuts_a_numeral(start) || self.cuts_a_numeral(end);
        let is_whole = !cuts_code && !cuts_number && self.text.is_in_one_piece(&(start..end));
        is_whole.then_some(start..end)
    }

    fn cuts_a_numeral(&self, offset: usize) -> bool {
        numbers::may_be_inside_numeral(self.text(), offset)
            && self.numbers().is_inside_numeral(offset)
    }

    /// Where the text says `number`, which is written as in JSON.
    pub fn find_number(&self, number: &str) -> &[Range<usize>] {
        self.numbers().find(number)
    }

    pub fn has_any_number(&self) -> bool {
        !self.numbers().is_empty()
    }

    pub fn has_any_moment(&self) -> bool {
        !self.moments().is_empty()
    }

    /// Where the text says the date or time that `wanted` is. For a date with a time, it has to say
    /// both, and the places are those of the date.
    pub fn find_moment(&self, wanted: &str) -> Places {
        let moments = self.moments_to_find(wanted);
        self.moment_searches.outcome(moments, |moments| {
            let mentions = self.mentions_of(moments).into_iter();
            let mut places: Vec<_> = mentions.flat_map(|found| found.places.clone()).collect();
            places.sort_by_key(|place| place.start);
            places.into()
        })
    }

    /// The moments whose places are those of `wanted`. There are none if the text lacks its time.
    fn moments_to_find(&self, wanted: &str) -> Vec<Moment> {
        let all = atoms::split(wanted);
        let atoms = Atoms {
            text: wanted,
            all: &all,
        };
        let Some((readings, last)) = moments::read(atoms, 0) else {
            return Vec::new();
        };
        if last + 1 < all.len() {
            let has_marker = atoms.word(last + 1).is_some_and(|word| word == "t");
            let time = moments::read(atoms, last + 1 + usize::from(has_marker));
            if time.is_none_or(|(times, _)| self.mentions_of(&times[..1]).is_empty()) {
                return Vec::new();
            }
        }
        // A time in a value is on the 24-hour clock, which is the first reading.
        match readings[..] {
            [time @ Moment::Time { .. }, ..] => vec![time],
            _ => readings,
        }
    }

    fn mentions_of(&self, moments: &[Moment]) -> Vec<&Mentions> {
        moments
            .iter()
            .flat_map(|&moment| self.moments().find(moment))
            .collect()
    }

    /// Whether the text says these words, or the date or time that they are, in any spelling.
    pub fn has_text(&self, wanted: &str) -> bool {
        !self.find_words(wanted).is_empty() || !self.find_moment(wanted).is_empty()
    }
}

/// How many bytes at the start of `text` are all of `symbols`, white space aside. 0 if they are not.
fn shared_len(mut text: impl Iterator<Item = char>, symbols: impl Iterator<Item = char>) -> usize {
    let mut len = 0;
    for symbol in symbols.filter(|symbol| !symbol.is_whitespace()) {
        let next = text.find(|c| {
            len += c.len_utf8();
            !c.is_whitespace()
        });
        if next != Some(symbol) {
            return 0;
        }
    }
    len
}

impl Witness for Source {
    fn spellings_of(&self, date: Date) -> Vec<&str> {
        let moment = Moment::Date {
            year: Year::Full(date.year),
            month: date.month,
            day: date.day,
        };
        let mentions = self.mentions_of(&[moment]).into_iter();
        let places = mentions.flat_map(|found| &found.spellings);
        let mut spellings: Vec<_> = places.map(|place| &self.text()[place.clone()]).collect();
        spellings.sort_unstable();
        spellings.dedup();
        spellings
    }

    fn says(&self, claim: Claim) -> Testimony {
        let is_said = match claim {
            Claim::Words(words) => !self.find_exactly(words).is_empty(),
            Claim::Number(number) => !self.find_number(number).is_empty(),
            Claim::Formatted(text) => self.has_text(text),
        };
        match (is_said, self.has_attachments) {
            (true, _) => Testimony::Said,
            (false, true) => Testimony::MayBeInAttachment,
            (false, false) => Testimony::NotSaid,
        }
    }
}
