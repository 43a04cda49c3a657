//! The error for a request that a replay does not have, which shows what changed.

use std::collections::HashSet;
use std::path::PathBuf;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::entry::Asked;
use super::folder::Folder;
use crate::advice::Advice;
use crate::model::{ErrorKind, ModelError};

/// Every text of a job misses after a change to the prompt, so each miss reads only this many entries.
const MOST_COMPARED: usize = 2_000;
const MOST_LINES: usize = 24;
const MOST_CHARS_IN_LINE: usize = 160;
/// How much of a line is shown ahead of where it differs.
const LEADING_CHARS: usize = 40;

pub(super) fn error(folder: &Folder, asked: &Asked) -> ModelError {
    let wanted = asked.lines();
    let place = folder.path.display();
    let message = match nearest(folder, &wanted) {
        Some((path, recorded)) => format!(
            "this request is not in the cache at {place}; {}. \
             It (+) differs from the nearest one, {} (-), in:\n{}",
            Advice::RecordInCache,
            path.file_name().unwrap_or_default().display(),
            differences(&recorded, &wanted).join("\n")
        ),
        None => format!("there is no cache at {place}; {}", Advice::RecordInCache),
    };
    ModelError::new(ErrorKind::NotRecorded, message)
}

/// The entry that differs from `wanted` in the fewest words.
fn nearest(folder: &Folder, wanted: &[String]) -> Option<(PathBuf, Vec<String>)> {
    let wanted_words = words(wanted);
    let candidates = folder.requests().take(MOST_COMPARED);
    candidates
        .map(|(path, request)| (path, request.lines()))
        .min_by_key(|(path, lines)| {
            let distance = words(lines).symmetric_difference(&wanted_words).count();
            (distance, path.clone())
        })
}

fn words(lines: &[String]) -> HashSet<&str> {
    let words = lines.iter().flat_map(|line| line.split([' ', ',']));
    words.collect()
}

fn differences(recorded: &[String], wanted: &[String]) -> Vec<String> {
    let mut shown = Vec::new();
    for operation in capture_diff_slices(Algorithm::Patience, recorded, wanted) {
        let (tag, old, new) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let (old, new) = (&recorded[old], &wanted[new]);
        for index in 0..old.len().max(new.len()) {
            let (old, new) = (old.get(index), new.get(index));
            shown.extend(old.map(|line| format!("- {}", excerpt(line, new))));
            shown.extend(new.map(|line| format!("+ {}", excerpt(line, old))));
        }
    }
    if shown.len() > MOST_LINES {
        let left_out = shown.len() - MOST_LINES;
        shown.truncate(MOST_LINES);
        shown.push(format!("and {left_out} more lines"));
    }
    shown
}

/// The label of `line`, and its part that differs from `other`. A carriage return is made visible.
fn excerpt(line: &str, other: Option<&String>) -> String {
    let (label, text) = line.split_once(": ").unwrap_or((line, ""));
    let other_text = other.and_then(|other| other.split_once(": "));
    let other_chars = other_text.map_or("", |(_, text)| text).chars();
    let pairs = text.chars().zip(other_chars);
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let skipped = shared.saturating_sub(LEADING_CHARS);

    let mut shown = format!("{label}: {}", if skipped > 0 { "…" } else { "" });
    let mut rest = text.chars().skip(skipped);
    for character in rest.by_ref().take(MOST_CHARS_IN_LINE) {
        if character.is_control() || character == '\u{feff}' {
            shown.extend(character.escape_debug());
        } else {
            shown.push(character);
        }
    }
    if rest.next().is_some() {
        shown.push('…');
    }
    shown
}
