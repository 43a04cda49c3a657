//! What the text around a value says about it.

use crate::read::scan::is_blank;

pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_inline_space(c: char) -> bool {
    is_space(c) && c != '\n'
}

/// A tag whose name has one of these in it holds reasoning.
const REASONING_WORDS: [&str; 6] = [
    "think",
    "thought",
    "reasoning",
    "reflection",
    "scratch",
    "monologue",
];

/// Reasoning markers that are not XML tags.
const MARKERS: [(&str, &str); 3] = [
    ("<|channel|>analysis", "<|end|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("[THINK]", "[/THINK]"),
];

pub(in crate::read) enum Reasoning {
    /// A block opens; it ends with this marker, in any case.
    Opens { len: usize, closer: String },
    /// A block ends that the prompt opened.
    Closes { len: usize },
}

/// The reasoning marker that `text` starts with. A tag that names the wanted type wraps the answer.
pub(in crate::read) fn reasoning_marker(text: &str, type_names: &[String]) -> Option<Reasoning> {
    if let Some((opener, closer)) = MARKERS.iter().find(|(opener, _)| text.starts_with(opener)) {
        return Some(Reasoning::Opens {
            len: opener.len(),
            closer: (*closer).to_owned(),
        });
    }
    if let Some((_, closer)) = MARKERS[1..]
        .iter()
        .find(|(_, closer)| text.starts_with(closer))
    {
        return Some(Reasoning::Closes { len: closer.len() });
    }
    let inside = text.strip_prefix('<')?;
    let end = inside
        .bytes()
        .take(48)
        .position(|byte| byte == b'>' || byte == b'<')
        .filter(|&end| inside.as_bytes()[end] == b'>')?;
    let name = inside[..end].trim_start_matches('/').split(' ').next()?;
    let is = |known: &&str| known.eq_ignore_ascii_case(name);
    let has = |word: &&str| {
        name.as_bytes()
            .windows(word.len())
            .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    };
    let is_block = !inside[..end].ends_with('/')
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-:".contains(&byte));
    (is_block
        && (REASONING_WORDS.iter().any(has) || is(&"analysis"))
        && !type_names.iter().any(|name| is(&name.as_str())))
    .then(|| match inside.starts_with('/') {
        true => Reasoning::Closes { len: end + 2 },
        false => Reasoning::Opens {
            len: end + 2,
            closer: format!("</{name}>"),
        },
    })
}

/// Whether `text` is too short to tell if it starts with a reasoning marker.
pub(in crate::read) fn may_become_marker(text: &str) -> bool {
    let is_unfinished_tag =
        text.starts_with('<') && text.len() <= 48 && !text[1..].contains(['>', '<', '{', '[']);
    is_unfinished_tag || MARKERS.iter().any(|(opener, _)| opener.starts_with(text))
}

/// The end of the first `closer` in `text`.
pub(in crate::read) fn find_closer(text: &str, closer: &str) -> Option<usize> {
    let (text, closer) = (text.as_bytes(), closer.as_bytes());
    let matches = |&at: &usize| {
        text.get(at..at + closer.len())
            .is_some_and(|found| found.eq_ignore_ascii_case(closer))
    };
    memchr::memchr_iter(closer[0], text)
        .find(matches)
        .map(|at| at + closer.len())
}

/// Whether only a fence or tags come between the start of the line and the end of `before`.
pub(in crate::read) fn starts_line(before: &str) -> bool {
    let mut before = before;
    for _ in 0..4 {
        before = before.trim_end_matches(is_inline_space);
        if before.is_empty()
            || before.ends_with('\n')
            || before
                .trim_end_matches(char::is_alphanumeric)
                .ends_with("```")
        {
            return true;
        }
        let tag = before
            .ends_with('>')
            .then(|| before.bytes().rev().take(64).position(|byte| byte == b'<'))
            .flatten();
        before = match (
            before.strip_suffix('`'),
            tag.map(|back| before.split_at(before.len() - back - 1)),
        ) {
            (Some(outside), _) => outside,
            (_, Some((_, tag))) if tag.starts_with("</") || tag.starts_with("<|") => return true,
            (_, Some((outside, _))) => outside,
            _ => return false,
        };
    }
    false
}

/// Whether only a fence or tags come between the start of `after` and the end of the line.
pub(super) fn ends_line(after: &str) -> bool {
    let after = after.trim_start_matches(|c| is_inline_space(c) || c == ']' || c == '}');
    let after = if after.starts_with("```") {
        ""
    } else {
        after
            .trim_start_matches('`')
            .trim_start_matches(is_inline_space)
    };
    after.is_empty() || after.starts_with(['\n', '<'])
}

/// Whether `before` ends by announcing something, as `The list:` does.
pub(in crate::read) fn announces(before: &str) -> bool {
    before
        .trim_end_matches(|c| is_inline_space(c) || c == '`' || c == '*')
        .ends_with([':', '：', '='])
}

/// The length of a bracket such as `[1]`, `[2, 3]`, `[ ]` or `{}`, which prose has too.
pub(super) fn prose_like_len(text: &str) -> Option<usize> {
    let (closer, allowed): (u8, &[u8]) = if text.starts_with('[') {
        (b']', b"0123456789,.- ")
    } else {
        (b'}', b" ")
    };
    let inside = text
        .bytes()
        .skip(1)
        .take_while(|byte| allowed.contains(byte))
        .count();
    (text.as_bytes().get(inside + 1) == Some(&closer)).then_some(inside + 2)
}

/// Where the brackets that open at the start of `text` balance, for text that is not quite JSON.
pub(super) fn rough_len(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth <= 1 => return Some(at + 1),
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The word or quoted key that `text` ends with, ahead of a colon that was cut off.
pub(super) fn last_key(text: &str) -> &str {
    let text = text.trim_end_matches(|c: char| {
        c.is_ascii() && (is_blank(c as u8) || c == '"' || c == '\'') || c == '”'
    });
    &text[text
        .trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '-')
        .len()..]
}
