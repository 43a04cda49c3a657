//! Compares a new value with an earlier reply that was not well-formed, and so has only its words.

use std::collections::BTreeMap;

use super::breach::{Breach, Motive, shown};
use crate::check::{Issue, IssueKind};
use crate::read::Tree;
use crate::session::facts::{Facts, says};
use crate::source::{Source, folded_words};

/// The keys and the other words of something like JSON, each with how often it comes.
#[derive(Default)]
struct Words {
    keys: BTreeMap<String, usize>,
    data: BTreeMap<String, usize>,
}

impl Words {
    fn of(json: &str) -> Self {
        let mut words = Self::default();
        // A line break means the same whether or not it is escaped.
        let json = json
            .replace("\\n", "\n")
            .replace("\\t", "\t")
            .replace("\\r", "\r");
        for (word, end) in folded_words(&json) {
            let after = json[end..].trim_start_matches(['"', '\'', '”', '\\', ' ']);
            let value = after.strip_prefix([':', '：']).map(str::trim_start);
            // A member that is null says no more than one that is left out.
            let is_empty_member =
                value.is_some_and(|value| value.starts_with("null") || value.starts_with("None"));
            if is_empty_member || word == "null" || word == "none" {
                continue;
            }
            let counts = if value.is_some() {
                &mut words.keys
            } else {
                &mut words.data
            };
            *counts.entry(word).or_default() += 1;
        }
        words
    }
}

/// The words that come more often in `these` than in `those`.
fn surplus<'w>(
    these: &'w BTreeMap<String, usize>,
    those: &BTreeMap<String, usize>,
) -> Vec<&'w str> {
    let is_surplus = |(word, count): &(&String, &usize)| those.get(*word).unwrap_or(&0) < count;
    these
        .iter()
        .filter(is_surplus)
        .map(|(word, _)| word.as_str())
        .collect()
}

/// The part of a reply from its first bracket to its last.
fn bracketed(reply: &str) -> &str {
    let start = reply.find(['{', '[']).unwrap_or(0);
    let end = reply
        .rfind(['}', ']'])
        .filter(|&end| end > start)
        .unwrap_or(reply.len());
    &reply[start..end]
}

/// Whether the flaw that `issue` is about lies inside the first value, rather than in a second answer.
fn is_in_first_value(issue: &Issue, reply: &str) -> bool {
    let before = issue
        .position()
        .and_then(|position| reply.get(..position.offset))
        .unwrap_or(reply);
    before.matches(['{', '[']).count() > before.matches(['}', ']']).count()
}

/// What the `mended` reply loses of the `broken` one, or adds to it when the model `is_blind` to
/// the source.
pub(in crate::session) fn compare_with_broken(
    facts: Facts,
    (broken, issue): (&str, &Issue),
    mended: &str,
    is_blind: bool,
) -> Option<Breach> {
    // Of two answers, the model has to drop one.
    if !is_blind && issue.kind() == IssueKind::Ambiguous && !is_in_first_value(issue, broken) {
        return None;
    }
    let old = Words::of(bracketed(broken));
    let new = Words::of(bracketed(mended));
    let is_said = |word: &&str| facts.source.is_some_and(|source| source.has_text(word));
    let lost = surplus(&old.data, &new.data);
    let gained = surplus(&new.data, &old.data);
    // With a source to go by, words that it lacks may be exchanged for others.
    let is_reworded =
        facts.can_search() && (!gained.is_empty() || (!is_blind && !old.keys.is_empty()));
    let lost = lost.into_iter().find(|word| {
        (is_blind && !is_reworded) || (is_said(word) && !new.data.contains_key(*word))
    });
    let is_wording = |word: &&str| is_reworded && !word.starts_with(|c: char| c.is_ascii_digit());
    let gained = gained
        .into_iter()
        .find(|word| !is_wording(word) && !is_said(word));
    let is_kept_key = |key: &&str| is_blind || new.keys.contains_key(*key);

    let dropped = lost.or(surplus(&old.keys, &new.keys).into_iter().find(is_kept_key));
    let invented = gained
        .or(surplus(&new.keys, &old.keys).first().copied())
        .filter(|_| is_blind);
    let message = match (dropped, invented) {
        (Some(word), _) => format!("the repair dropped something near {word:?}"),
        (_, Some(word)) => format!("the repair made up something near {word:?}"),
        (None, None) => return None,
    };
    Some(Breach::new(&[], message, Motive::None))
}

/// What `new` has that the `prose`, which is all that the model was shown, does not say.
pub(in crate::session) fn compare_with_prose(prose: &str, new: &Tree) -> Option<Breach> {
    let prose = Source::new(prose);
    let is_text = |leaf: &Tree| matches!(leaf.content, crate::read::Content::Text(_));
    let message = match new.leaves().find(|leaf| !says(&prose, leaf)) {
        Some(leaf) => format!("the repair made up {}", shown(leaf)),
        // Any refusal can be made into an empty value, or into one text.
        None if new.leaves().count() < 2 && new.leaves().all(is_text) => {
            "the reply holds no data".to_owned()
        }
        None => return None,
    };
    Some(Breach::new(&[], message, Motive::None))
}
