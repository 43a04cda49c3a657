//! Signs, before or after a well-formed value, that it is only a piece of something else.

use super::prose::{last_key, split_last_tag};
use super::wrapper::is_wrapper_key;
use crate::read::root_forms::RootForms;
use crate::read::scan::{Scanner, is_omission_comment, is_space};

const QUOTES: [char; 3] = ['"', '\'', '”'];

/// A look this far past a value is enough, and keeps the search linear.
const LOOK_AHEAD: usize = 256;

/// The longest remark that an alternative in a sketch is taken to have.
const LONGEST_REMARK: usize = 512;

/// The text on each side of a value, without the spaces next to it.
pub(super) struct Context<'t> {
    pub before: &'t str,
    pub after: &'t str,
}

impl<'t> Context<'t> {
    #[inline]
    pub fn new(before: &'t str, after: &'t str) -> Self {
        Self {
            before: before.trim_end_matches(is_space),
            after: after.trim_start_matches(is_space),
        }
    }

    /// Whether the value is a member or an item of something broken. `open` is the innermost
    /// bracket that the prose left open.
    pub fn is_inner_part(&self, open: Option<u8>, forms: &RootForms) -> bool {
        if let Some(key) = self.before.strip_suffix(':') {
            return open == Some(b'{') || (is_member(key) && !is_wrapper_key(forms, last_key(key)));
        }
        match self.before.strip_suffix(',') {
            Some(earlier) => open.is_some() || earlier.trim_end().ends_with('}'),
            None => false,
        }
    }

    /// Whether the value is one of several arguments of a call, as in `Person(age=52, parent={…})`.
    pub fn is_argument(&self, forms: &RootForms) -> bool {
        match self.before.bytes().next_back() {
            Some(b'(') => self.after.starts_with(',') && is_in_call(self.before),
            Some(b'=') => self.after.starts_with([')', ',']) || is_in_call(self.before),
            Some(b',' | b':') => is_in_call(self.before),
            Some(b'>') => {
                split_last_tag(self.before).is_some_and(|(_, tag)| is_argument_tag(tag, forms))
            }
            _ => false,
        }
    }

    /// Whether a scalar is one side of a sum or of a joined string.
    pub fn is_operand(&self) -> bool {
        self.before.ends_with(['+', '\\']) || self.after.starts_with('+')
    }

    /// Whether the value is one alternative of an echoed sketch, as in `{"do": "stop"} (remark)|{…}`.
    pub fn is_alternative(&self) -> bool {
        if let Some(earlier) = self.before.strip_suffix('|')
            && earlier.trim_end().ends_with(['}', ']', ')', '"'])
        {
            return true;
        }
        let mut after = self.after;
        if after.starts_with('(') {
            let mut pairs = after.as_bytes().windows(2).take(LONGEST_REMARK);
            if let Some(end) = pairs.position(|pair| pair == b")|") {
                after = &after[end + 1..];
            }
        }
        after
            .strip_prefix('|')
            .is_some_and(|next| next.trim_start().starts_with(['{', '[', '"']))
    }

    /// Whether dots or a comment after the value say that more like it are left out.
    pub fn trails_off(&self) -> bool {
        self.after.starts_with("...")
            || self.after.starts_with('…')
            || is_omission_comment(self.after)
    }
}

/// Whether a value fills a fenced block, which rules out that it is a piece.
#[inline]
pub(super) fn is_fenced(before: &str, after: &str) -> bool {
    after.starts_with("\n```") && (before.ends_with("```json\n") || before.ends_with("```\n"))
}

/// Whether `text` ends with a quoted key that starts the line or follows a comma, as a member does.
fn is_member(text: &str) -> bool {
    if !text.ends_with(QUOTES) {
        return false;
    }
    let unquoted = text.trim_end_matches(QUOTES);
    let Some(quote) = unquoted.rfind(['"', '\'', '“']) else {
        return true;
    };
    let ahead = unquoted[..quote].trim_end_matches([' ', '\t']);
    ahead.is_empty() || ahead.ends_with([',', '{', '\n'])
}

/// Whether `before` ends inside parentheses that touch a name.
fn is_in_call(before: &str) -> bool {
    let bytes = before.as_bytes();
    let mut closed = 0usize;
    for at in memchr::memrchr2_iter(b'(', b')', bytes) {
        if bytes[at] == b')' {
            closed += 1;
        } else if closed > 0 {
            closed -= 1;
        } else if before[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_') {
            return true;
        }
    }
    false
}

/// Whether `tag` opens one named argument of a tool call that is written as XML.
fn is_argument_tag(tag: &str, forms: &RootForms) -> bool {
    let is_named = ["<parameter=", "<parameter ", "<param "]
        .iter()
        .any(|start| tag.starts_with(start));
    let name = last_key(tag.trim_end_matches('>'));
    tag == "<arg_value>" || (is_named && !is_wrapper_key(forms, name))
}

/// The start of `after`, to scan.
fn look_ahead(after: &str) -> Scanner<'_> {
    let mut len = after.len().min(LOOK_AHEAD);
    while !after.is_char_boundary(len) {
        len -= 1;
    }
    Scanner::new(&after[..len], 1)
}

/// Whether `after`, which follows a value that starts with `opener`, goes on with members or items.
pub(super) fn continues(after: &str, opener: u8, forms: &RootForms) -> bool {
    match after.strip_prefix(',') {
        Some(rest) => continues_after_comma(look_ahead(rest), opener, forms),
        None => continues_without_comma(look_ahead(after), forms),
    }
}

fn continues_after_comma(mut scan: Scanner, opener: u8, forms: &RootForms) -> bool {
    let is_list = opener == b'[';
    let Ok(byte) = scan.peek() else {
        return is_list && scan.is_cut();
    };
    let starts_item = is_list && matches!(byte, b'-' | b'0'..=b'9' | b'{' | b'[');
    if starts_item || scan.at_string() || scan.rest().starts_with("...") {
        return true;
    }
    let Ok(key) = scan.key() else {
        return false;
    };
    forms.has_key(scan.get(key)) || starts_value(&mut scan)
}

fn continues_without_comma(mut scan: Scanner, forms: &RootForms) -> bool {
    let is_quoted = scan.at_string();
    let Ok(key) = scan.key() else {
        return false;
    };
    if !is_quoted && !forms.has_key(scan.get(key)) {
        return false;
    }
    if scan.peek().is_err() {
        return is_quoted;
    }
    starts_value(&mut scan)
}

fn starts_value(scan: &mut Scanner) -> bool {
    match scan.peek() {
        Ok(b'{' | b'[' | b'-' | b'0'..=b'9') => true,
        Ok(_) => scan.at_string() || scan.literal().is_ok(),
        Err(_) => false,
    }
}

/// Whether a closing bracket after `before` ends JSON rather than a smiley or an aside.
pub(super) fn closes_json(before: &str) -> bool {
    let before = before.trim_end_matches(is_space);
    before.ends_with(|c: char| QUOTES.contains(&c) || c.is_ascii_digit())
        || ["true", "false", "null"]
            .iter()
            .any(|word| before.ends_with(word))
}
