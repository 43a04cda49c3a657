//! Answers that have one reading but are not JSON where they stand: a bare choice, JSON Lines and
//! JSON with escaped quotes. The reply is read again with the answer written as JSON.

use std::ops::Range;

use super::marker::after_framing;
use crate::read::fix::FixKind;
use crate::read::root_forms::RootForms;
use crate::read::scan::{Scanner, TextFlaw, is_space};
use crate::shape::quoted;

/// How far into a bracket its first quote is looked for, so that the search stays linear.
const LOOK_AHEAD: usize = 64;

/// A piece of the reply, and the JSON that it means.
pub(in crate::read) struct Rewrite {
    pub span: Range<usize>,
    pub json: String,
    pub fix: FixKind,
    /// What to report if the reply has to be read as it stands.
    pub flaw: TextFlaw,
}

impl Rewrite {
    pub fn apply(&self, reply: &str) -> String {
        [
            &reply[..self.span.start],
            &self.json,
            &reply[self.span.end..],
        ]
        .concat()
    }

    /// The fixes of the rewritten reply as they fall in the original, with this rewrite among them.
    pub fn original_fixes(&self, fixes: Vec<(usize, FixKind)>) -> Vec<(usize, FixKind)> {
        let json = self.span.start..self.span.start + self.json.len();
        let mut moved = Vec::new();
        // The JSON has no places of its own in the original, so each kind of fix in it is listed once.
        let mut inside = vec![self.fix];
        for (offset, kind) in fixes {
            if offset >= json.end {
                moved.push((self.span.end + offset - json.end, kind));
            } else if offset < json.start {
                moved.push((offset, kind));
            } else if !inside.contains(&kind) {
                inside.push(kind);
            }
        }
        moved.extend(inside.into_iter().map(|kind| (json.start, kind)));
        moved
    }
}

/// The one line that `text[from..]` holds, apart from fences, tags and emphasis.
pub(super) fn only_line(text: &str, from: usize, forms: &RootForms) -> Option<Range<usize>> {
    let rest = after_framing(&text[from..], forms).trim_start_matches('*');
    let len = rest.find(['\n', '<', '[', '`']).unwrap_or(rest.len());
    if !after_framing(&rest[len..], forms).is_empty() {
        return None;
    }
    let line = rest[..len].trim_end_matches(|c| is_space(c) || c == '*');
    let start = text.len() - rest.len();
    Some(start..start + line.len())
}

/// The JSON for `line`, if it is exactly one choice, with or without a full stop.
pub(super) fn bare_choice(line: &str, forms: &RootForms) -> Option<String> {
    let without_stop = line.strip_suffix('.').unwrap_or(line).trim_end_matches('*');
    let choice = [line, without_stop]
        .into_iter()
        .find(|word| forms.scalars.has_choice(word))?;
    // A line to itself is what makes a string an answer.
    Some(format!("\n{}\n", quoted(choice)))
}

/// Where each object starts that follows the one that ends at `end`, and where the last one ends.
pub(super) fn following_objects(scan: &Scanner, mut end: usize) -> (Vec<usize>, usize) {
    let mut starts = Vec::new();
    loop {
        let after = scan.text[end..].trim_start_matches(is_space);
        let next = after
            .strip_prefix(',')
            .unwrap_or(after)
            .trim_start_matches(is_space);
        let start = scan.text.len() - next.len();
        let mut ahead = scan.fork(start);
        if !next.starts_with('{') || ahead.skip_value().is_err() {
            return (starts, end);
        }
        starts.push(start);
        end = ahead.pos;
    }
}

/// Whether the first key or item of the bracket that starts `text` has a backslash before its quote.
pub(super) fn has_escaped_quotes(text: &str) -> bool {
    let mut rest = &text.as_bytes()[..text.len().min(LOOK_AHEAD)];
    loop {
        rest = match rest {
            [b'{' | b'[' | b' ' | b'\t'..=b'\r', after @ ..] => after,
            [b'\\', b'n' | b'r' | b't', after @ ..] => after,
            _ => return rest.starts_with(b"\\\""),
        };
    }
}

/// Takes one layer of backslashes off the value that starts `text`, and gives its length too.
///
/// The writer may have escaped everything or only the quotes. A double backslash means something
/// else in each case, so it has a reading only where it comes before an inner quote.
pub(super) fn unescaped(text: &str) -> Option<(String, usize)> {
    let mut json = String::new();
    let mut depth = 0usize;
    let mut in_string = false;
    let mut rest = text;
    while depth > 0 || json.is_empty() {
        let (meaning, len) = match rest.as_bytes() {
            [b'\\', b'\\', b'\\', b'"', ..] if in_string => ("\\\"", 4),
            [b'\\', b'\\', ..] | [b'"', ..] => return None,
            [b'\\', b'"', ..] => {
                in_string = !in_string;
                ("\"", 2)
            }
            [b'\\', b'n' | b'r' | b't', ..] if !in_string => ("\n", 2),
            _ => {
                let c = rest.chars().next()?;
                match c {
                    '{' | '[' if !in_string => depth += 1,
                    '}' | ']' if !in_string => depth -= 1,
                    _ => {}
                }
                (&rest[..c.len_utf8()], c.len_utf8())
            }
        };
        json.push_str(meaning);
        rest = &rest[len..];
    }
    Some((json, text.len() - rest.len()))
}
