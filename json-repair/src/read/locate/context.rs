//! Signs, before or after a well-formed value, that it is only a piece of a broken one.

use super::prose::{is_space, last_key};
use super::survey::is_key;
use super::wrapper::is_wrapper_key;
use crate::read::root_forms::RootForms;
use crate::read::scan::Scanner;

const QUOTES: [char; 3] = ['"', '\'', '”'];

/// `open` is the innermost bracket that the prose left open.
pub(super) fn is_inner_part(before: &str, open: Option<u8>, forms: &RootForms) -> bool {
    let before = before.trim_end_matches(is_space);
    if let Some(key) = before.strip_suffix(':') {
        return open == Some(b'{')
            || (key.ends_with(QUOTES) && is_member(key) && !is_wrapper_key(forms, last_key(key)));
    }
    before
        .strip_suffix(',')
        .is_some_and(|earlier| open.is_some() || earlier.trim_end().ends_with('}'))
}

/// Whether the quoted key that `text` ends with starts the line or follows a comma, as a member does.
fn is_member(text: &str) -> bool {
    let unquoted = text.trim_end_matches(QUOTES);
    let ahead = unquoted
        .rfind(['"', '\'', '“'])
        .map_or("", |quote| unquoted[..quote].trim_end_matches([' ', '\t']));
    ahead.is_empty() || ahead.ends_with([',', '{', '\n'])
}

/// Whether the value is one alternative of an echoed sketch, as in `{"do": "stop"} (remark)|{…}`.
pub(super) fn is_alternative(before: &str, after: &str) -> bool {
    let follows_one = before
        .trim_end()
        .strip_suffix('|')
        .is_some_and(|earlier| earlier.trim_end().ends_with(['}', ']', ')', '"']));
    let after = after.trim_start();
    let remark_len = after.strip_prefix('(').and_then(|remark| {
        remark
            .as_bytes()
            .windows(2)
            .take(512)
            .position(|pair| pair == b")|")
    });
    let next = after[remark_len.map_or(0, |len| len + 2)..].strip_prefix('|');
    follows_one || next.is_some_and(|next| next.trim_start().starts_with(['{', '[', '"']))
}

/// Whether `after`, which follows a closing bracket, goes on with members or items.
pub(super) fn continues(after: &str, value_is_list: bool, forms: &RootForms) -> bool {
    // A short look is enough, and keeps the search linear.
    let window = (0..=after.len().min(256))
        .rev()
        .find_map(|end| after.get(..end))
        .unwrap_or_default();
    let mut scan = Scanner::new(window, 1);
    let has_comma = scan.rest().starts_with(',');
    scan.pos += usize::from(has_comma);
    let Some(byte) = (if has_comma {
        scan.peek().ok()
    } else {
        scan.byte_at(0)
    }) else {
        return has_comma && value_is_list;
    };
    let is_quoted = scan.at_string();
    if has_comma
        && (is_quoted || (value_is_list && matches!(byte, b'-' | b'0'..=b'9' | b'{' | b'[')))
    {
        return true;
    }
    if has_comma && scan.rest().starts_with("...") {
        return true;
    }
    let Ok(key) = scan.key() else { return false };
    let is_known = is_quoted || is_key(forms, scan.get(key));
    let starts_value = |scan: &mut Scanner| match scan.peek() {
        Ok(byte) => {
            matches!(byte, b'{' | b'[' | b'-' | b'0'..=b'9')
                || scan.at_string()
                || scan.literal().is_ok()
        }
        Err(_) => is_quoted,
    };
    (is_known && has_comma) || ((is_known || has_comma) && starts_value(&mut scan))
}

/// Whether a closing bracket after `before` ends JSON rather than a smiley or an aside.
pub(super) fn closes_json(before: &str) -> bool {
    let before = before.trim_end_matches(is_space);
    before.ends_with(|c: char| QUOTES.contains(&c) || c.is_ascii_digit())
        || ["true", "false", "null"]
            .iter()
            .any(|word| before.ends_with(word))
}
