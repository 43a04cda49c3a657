//! How a value is placed in the text around it.

use crate::read::root_forms::RootForms;
use crate::read::scan::{is_harmless_comment, is_space};

/// How many tags may stand between the start of a line and a value.
const MOST_TAGS: usize = 4;

/// How far back the start of a tag or a fence is looked for, so that the search stays linear.
const LOOK_BACK: usize = 64;

fn is_inline_space(c: char) -> bool {
    is_space(c) && c != '\n'
}

/// Whether `before` ends with a fence, with or without the name of a language.
fn ends_with_fence(before: &str) -> bool {
    let last_bytes = before.bytes().rev().take(LOOK_BACK);
    let language_len = last_bytes.take_while(u8::is_ascii_alphanumeric).count();
    before[..before.len() - language_len].ends_with("```")
}

/// Splits off the tag that `before` ends with.
pub(super) fn split_last_tag(before: &str) -> Option<(&str, &str)> {
    if !before.ends_with('>') {
        return None;
    }
    let back = before
        .bytes()
        .rev()
        .take(LOOK_BACK)
        .position(|byte| byte == b'<')?;
    Some(before.split_at(before.len() - back - 1))
}

/// Whether only a fence or tags come between the start of the line and the end of `before`.
pub(super) fn starts_line(mut before: &str) -> bool {
    for _ in 0..MOST_TAGS {
        before = before.trim_end_matches(is_inline_space);
        if before.is_empty() || before.ends_with('\n') || ends_with_fence(before) {
            return true;
        }
        if let Some(outside) = before.strip_suffix('`') {
            before = outside;
            continue;
        }
        let Some((outside, tag)) = split_last_tag(before) else {
            return false;
        };
        if tag.starts_with("</") || tag.contains('|') {
            return true;
        }
        before = outside;
    }
    false
}

/// Whether only a fence, tags or a remark come between the start of `after` and the end of the line.
pub(super) fn ends_line(after: &str) -> bool {
    let after = after.trim_start_matches(|c| is_inline_space(c) || c == ']' || c == '}');
    if after.starts_with("```") || after.starts_with("[/") || after.starts_with("[END ") {
        return true;
    }
    let after = after
        .trim_start_matches('`')
        .trim_start_matches(is_inline_space);
    after.is_empty() || after.starts_with(['\n', '<']) || is_harmless_comment(after)
}

/// Whether `before` ends by announcing something, as `The list:` does.
pub(super) fn announces(before: &str) -> bool {
    let before = before.trim_end_matches(|c| is_inline_space(c) || c == '`' || c == '*');
    before.ends_with([':', '：', '='])
}

/// How much a value stands out from the text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// It has a line to itself.
    Alone,
    /// It follows a colon and ends its line.
    Announced,
    InSentence,
}

impl Standing {
    pub fn between(before: &str, after: &str) -> Self {
        if starts_line(before) && ends_line(after) {
            return Self::Alone;
        }
        let after = after.trim_start_matches('*');
        if announces(before) && ends_line(after.strip_prefix('.').unwrap_or(after)) {
            return Self::Announced;
        }
        Self::InSentence
    }
}

/// The length of a bracket that prose has too, such as `[1]`, `[2, 3]`, `[ ]` or `{}`. Where bare
/// words can be choices, `[see above]` is one as well.
pub(super) fn prose_like_len(text: &str, forms: &RootForms) -> Option<usize> {
    let (inside, closer) = if let Some(inside) = text.strip_prefix('[') {
        let allows_words = forms.has_choices();
        let is_allowed = |c: char| {
            matches!(c, '0'..='9' | ',' | '.' | '-' | ' ')
                || (allows_words && (c.is_alphabetic() || c == '_'))
        };
        (inside.trim_start_matches(is_allowed), ']')
    } else {
        (text.strip_prefix('{')?.trim_start_matches(' '), '}')
    };
    let after = inside.strip_prefix(closer)?;
    Some(text.len() - after.len())
}

/// Whether the bracket that starts `rest` is a subscript, as in `row["name"]`, or a reference, as
/// in `[#12]`.
pub(super) fn is_subscript_or_reference(before: &str, rest: &str) -> bool {
    match rest.as_bytes() {
        [b'[', b'"', ..] => {
            before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ')')
                && !starts_line(before)
        }
        [_, b'#', next, ..] => next.is_ascii_alphanumeric(),
        _ => false,
    }
}

/// Where the brackets that open at the start of `text` balance, for text that is not quite JSON.
pub(super) fn rough_len(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    let mut in_string = false;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => {
                bytes.next();
            }
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) if depth <= 1 => return Some(at + 1),
            (b'}' | b']', false) => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The word that `text` ends with, in quotes or not.
pub(super) fn last_key(text: &str) -> &str {
    let text = text.trim_end_matches(|c| is_space(c) || matches!(c, '"' | '\'' | '”'));
    let before = text.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '-');
    &text[before.len()..]
}
