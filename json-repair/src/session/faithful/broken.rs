//! Compares a new reply with an earlier one that was not well-formed, and so has only its words.

use std::collections::BTreeMap;

use super::breach::{Breach, Motive, shown};
use super::comparison::Sight;
use crate::check::{Issue, IssueKind};
use crate::read::Tree;
use crate::session::ask::Faulty;
use crate::session::facts::{Facts, says};
use crate::source::{Source, folded_words};

/// What the `mended` reply, whose value is `new` if it has one, loses of the `unread` one or adds to it.
pub(in crate::session) fn compare_with_unread(
    facts: Facts,
    sight: Sight,
    unread: &Faulty,
    mended: &str,
    new: Option<&Tree>,
) -> Option<Breach> {
    let issue = unread.error.issues().first()?;
    let message = if issue.kind() == IssueKind::NoAnswer {
        beyond_prose(&unread.reply, new?)?
    } else if sight == Sight::Source && is_about_second_answer(issue, &unread.reply) {
        // Of two answers, the model has to drop one.
        return None;
    } else {
        Mend::new(facts, sight, &unread.reply, mended).difference()?
    };
    Some(Breach::new(&[], message, Motive::None))
}

/// What `new` has that the `prose`, which is all that the model was shown, does not say.
fn beyond_prose(prose: &str, new: &Tree) -> Option<String> {
    let prose = Source::new(prose);
    if let Some(leaf) = new.leaves().find(|leaf| !says(&prose, leaf)) {
        return Some(format!("the repair made up {}", shown(leaf)));
    }
    // Any refusal can be made into an empty value, or into one text.
    let has_data = new.leaves().count() > 1 || new.leaves().any(|leaf| leaf.text().is_none());
    (!has_data).then(|| "the reply holds no data".to_owned())
}

fn is_about_second_answer(issue: &Issue, reply: &str) -> bool {
    let offset = issue.position().map_or(reply.len(), |at| at.offset);
    let before = reply.get(..offset).unwrap_or(reply);
    let is_in_value = before.matches(['{', '[']).count() > before.matches(['}', ']']).count();
    issue.kind() == IssueKind::Ambiguous && !is_in_value
}

/// The words of a broken reply, and of the one that is to mend it.
struct Mend<'a> {
    facts: Facts<'a>,
    sight: Sight,
    old: Words,
    new: Words,
}

impl<'a> Mend<'a> {
    fn new(facts: Facts<'a>, sight: Sight, broken: &str, mended: &str) -> Self {
        Self {
            facts,
            sight,
            old: Words::of(bracketed(broken)),
            new: Words::of(bracketed(mended)),
        }
    }

    fn difference(&self) -> Option<String> {
        if let Some(word) = self.lost_data().or_else(|| self.lost_key()) {
            return Some(format!("the repair dropped something near {word:?}"));
        }
        let word = self.invention()?;
        Some(format!("the repair made up something near {word:?}"))
    }

    fn is_said(&self, word: &str) -> bool {
        self.facts.source.is_some_and(|source| {
            if is_numeral(word) {
                !source.find_number(word).is_empty()
            } else {
                source.has_text(word)
            }
        })
    }

    /// With a source to go by, words that it lacks may be exchanged for others.
    fn is_reworded(&self) -> bool {
        self.facts.can_search() && surplus(&self.new.data, &self.old.data).next().is_some()
    }

    fn lost_data(&self) -> Option<&str> {
        let must_keep_all = self.sight == Sight::Blind && !self.is_reworded();
        let is_gone = |word: &str| !self.new.data.contains_key(word);
        let mut lost = surplus(&self.old.data, &self.new.data);
        lost.find(|word| must_keep_all || (is_gone(word) && self.is_said(word)))
    }

    /// A key that comes less often than before stands for an item that is gone.
    fn lost_key(&self) -> Option<&str> {
        let mut lost = surplus(&self.old.keys, &self.new.keys);
        lost.find(|key| self.sight == Sight::Blind || self.new.keys.contains_key(*key))
    }

    fn invention(&self) -> Option<&str> {
        if self.sight == Sight::Source {
            return None;
        }
        let is_reworded = self.is_reworded();
        let is_wording = |word: &str| is_reworded && !is_numeral(word);
        let mut gained = surplus(&self.new.data, &self.old.data);
        let data = gained.find(|word| !is_wording(word) && !self.is_said(word));
        data.or_else(|| surplus(&self.new.keys, &self.old.keys).next())
    }
}

type Counts = BTreeMap<String, usize>;

/// The keys and the other words of something like JSON, each with how often it comes.
#[derive(Default)]
struct Words {
    keys: Counts,
    data: Counts,
}

impl Words {
    fn of(json: &str) -> Self {
        let mut words = Self::default();
        // A line break means the same whether or not it is escaped.
        let json = json
            .replace("\\n", "\n")
            .replace("\\t", "\t")
            .replace("\\r", "\r");
        for (word, end) in words_and_numerals(&json) {
            if word == "null" || word == "none" {
                continue;
            }
            let after = json[end..].trim_start_matches(['"', '\'', '”', '\\', ' ']);
            let counts = match after.strip_prefix([':', '：']).map(str::trim_start) {
                // A member that is null says no more than one that is left out.
                Some(value) if value.starts_with("null") || value.starts_with("None") => continue,
                Some(_) => &mut words.keys,
                None => &mut words.data,
            };
            *counts.entry(word).or_default() += 1;
        }
        words
    }
}

/// Each folded word with its end. A numeral is one word with its sign and its fraction, since it is
/// another number without them.
fn words_and_numerals(json: &str) -> Vec<(String, usize)> {
    let mut all = Vec::new();
    let mut words = folded_words(json).peekable();
    while let Some((mut word, mut end)) = words.next() {
        if is_numeral(&word) {
            if ends_with_signed_digits(&json[..end]) {
                word.insert(0, '-');
            }
            let has_fraction = json[end..].strip_prefix('.').is_some_and(starts_with_digit);
            if let Some((fraction, fraction_end)) = words.next_if(|_| has_fraction) {
                let fraction = fraction.trim_end_matches('0');
                if !fraction.is_empty() {
                    word = format!("{word}.{fraction}");
                }
                end = fraction_end;
            }
        }
        all.push((word, end));
    }
    all
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn is_numeral(word: &str) -> bool {
    starts_with_digit(word.trim_start_matches('-'))
}

fn ends_with_signed_digits(text: &str) -> bool {
    let before = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let before_dash = before.strip_suffix('-');
    before_dash.is_some_and(|earlier| !earlier.ends_with(char::is_alphanumeric))
}

/// The words that come more often in `these` than in `those`.
fn surplus<'w>(these: &'w Counts, those: &'w Counts) -> impl Iterator<Item = &'w str> {
    let is_surplus = |(word, count): &(&String, &usize)| those.get(*word).unwrap_or(&0) < count;
    let words = these.iter().filter(is_surplus);
    words.map(|(word, _)| word.as_str())
}

/// The part of a reply from its first bracket to its last.
fn bracketed(reply: &str) -> &str {
    let start = reply.find(['{', '[']).unwrap_or(0);
    let end = reply.rfind(['}', ']']).filter(|&end| end > start);
    &reply[start..end.unwrap_or(reply.len())]
}
