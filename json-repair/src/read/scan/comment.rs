//! Comments, and telling a remark from one that stands for items left out.

use super::{ScanFailed, Scanner, is_space};
use crate::read::fix::FixKind;

/// Words that say that something is left out.
const OMISSION_WORDS: [&str; 8] = [
    "omitted",
    "truncated",
    "etc",
    "brevity",
    "snip",
    "snipped",
    "elided",
    "skipped",
];

/// Marks and phrases that say the same, and need not be whole words.
const OMISSION_MARKS: [&str; 4] = ["...", "…", "and so on", "省略"];

/// Words that may say so, but that a remark on a member has too.
const HINT_WORDS: [&str; 10] = [
    "more",
    "rest",
    "remaining",
    "other",
    "others",
    "additional",
    "further",
    "continue",
    "continues",
    "continued",
];

/// How a comment starts that carries a list on, such as "and the like".
const CONTINUATION_STARTS: [&str; 16] = [
    "and ", "plus ", "+", "same ", "similar", "likewise", "many ", "several ", "add ", "insert ",
    "todo", "und ", "usw", "et ", "y ", "и ",
];

/// The same in Chinese and Japanese, where the word can stand anywhere.
const CONTINUATION_MARKS: [&str; 4] = ["其", "更多", "など", "他"];

struct Comment<'a> {
    body: &'a str,
    /// The length with its marks.
    len: usize,
    is_block: bool,
}

impl<'a> Comment<'a> {
    /// The whole comment that `text` starts with.
    fn at_start_of(text: &'a str) -> Option<Self> {
        if let Some(body) = line_comment(text) {
            let mark_len = if text.starts_with('#') { 1 } else { 2 };
            return Some(Self {
                body,
                len: mark_len + body.len(),
                is_block: false,
            });
        }
        let inside = text.strip_prefix("/*")?;
        let end = memchr::memmem::find(inside.as_bytes(), b"*/")?;
        Some(Self {
            body: &inside[..end],
            len: end + "/**/".len(),
            is_block: true,
        })
    }

    fn has_word(&self, words: &[&str]) -> bool {
        let is_listed = |word: &str| words.iter().any(|known| known.eq_ignore_ascii_case(word));
        self.body.split(|c: char| !c.is_alphabetic()).any(is_listed)
    }

    fn says_omitted(&self) -> bool {
        self.has_word(&OMISSION_WORDS) || OMISSION_MARKS.iter().any(|mark| self.body.contains(mark))
    }

    fn hints_omitted(&self) -> bool {
        self.has_word(&HINT_WORDS)
    }

    fn carries_list_on(&self) -> bool {
        let body = self.body.trim_start().to_lowercase();
        CONTINUATION_STARTS
            .iter()
            .any(|start| body.starts_with(start))
            || (!body.is_ascii() && CONTINUATION_MARKS.iter().any(|mark| body.contains(mark)))
    }
}

/// The text of the line comment that `text` starts with.
pub(super) fn line_comment(text: &str) -> Option<&str> {
    let body = text.strip_prefix("//").or_else(|| text.strip_prefix('#'))?;
    let end = memchr::memchr2(b'\n', b'\r', body.as_bytes()).unwrap_or(body.len());
    Some(&body[..end])
}

/// Whether `text` starts with a comment which suggests that items are left out.
pub(in crate::read) fn is_omission_comment(text: &str) -> bool {
    Comment::at_start_of(text)
        .is_some_and(|comment| comment.says_omitted() || comment.hints_omitted())
}

/// Whether `text` starts with a comment that is only a remark. A space must follow its mark, since
/// prose has `#12` and `//host` too.
pub(in crate::read) fn is_harmless_comment(text: &str) -> bool {
    let is_marked = ["// ", "# ", "/* "]
        .iter()
        .any(|mark| text.starts_with(mark));
    is_marked && !is_omission_comment(text)
}

/// The place between two entries, or between an entry and a bracket.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub in_list: bool,
    /// The closing bracket follows.
    pub is_last: bool,
    /// An opening bracket or a comma comes before.
    pub entry_is_due: bool,
}

/// The comments in one gap: where the first of each sort starts.
#[derive(Default)]
pub(super) struct Seen {
    block: Option<usize>,
    on_own_line: Option<usize>,
    says_omitted: Option<usize>,
    hints_omitted: Option<usize>,
    carries_list_on: Option<usize>,
}

impl Seen {
    /// Where a comment stands for entries that are left out.
    #[inline]
    pub fn omission(&self, gap: Gap) -> Option<usize> {
        if gap.in_list {
            self.omitted_items(gap)
        } else {
            self.omitted_members(gap)
        }
    }

    fn omitted_items(&self, gap: Gap) -> Option<usize> {
        let by_wording = self.says_omitted.or(self.hints_omitted);
        if by_wording.is_some() || !gap.is_last {
            return by_wording;
        }
        // Where a last item would stand, the wording and its language do not matter.
        if gap.entry_is_due {
            self.on_own_line.or(self.block).or(self.carries_list_on)
        } else {
            self.on_own_line
        }
    }

    fn omitted_members(&self, gap: Gap) -> Option<usize> {
        let stands_apart = self.on_own_line.is_some() || (gap.is_last && gap.entry_is_due);
        match (stands_apart, gap.is_last) {
            (true, true) => self.says_omitted.or(self.hints_omitted),
            (false, false) => None,
            _ => self.says_omitted,
        }
    }

    fn add(&mut self, at: usize, comment: &Comment, space_before: &str) {
        let sorts = [
            (&mut self.block, comment.is_block),
            (&mut self.on_own_line, space_before.contains('\n')),
            (&mut self.says_omitted, comment.says_omitted()),
            (&mut self.hints_omitted, comment.hints_omitted()),
            (&mut self.carries_list_on, comment.carries_list_on()),
        ];
        for (first, applies) in sorts {
            if applies {
                first.get_or_insert(at);
            }
        }
    }
}

impl Scanner<'_> {
    /// Moves past comments and spaces of every sort, and gives the next byte as it is written.
    #[inline(never)]
    pub(super) fn peek_past_comments(&mut self, seen: &mut Seen) -> Result<u8, ScanFailed> {
        let mut space_start = self.pos;
        loop {
            self.skip_blanks();
            let Some(byte) = self.byte_at(self.pos) else {
                return Err(self.cut());
            };
            if byte.is_ascii_graphic() && byte != b'/' && byte != b'#' {
                return Ok(byte);
            }
            let at = self.pos;
            let rest = self.rest();
            if let Some(comment) = Comment::at_start_of(rest) {
                seen.add(at, &comment, &self.text[space_start..at]);
                self.repair(at, FixKind::Comment);
                self.pos += comment.len;
                space_start = self.pos;
            } else if let Some(after) = rest.strip_prefix(is_space) {
                self.repair(at, FixKind::OddSpace);
                self.pos += rest.len() - after.len();
            } else if rest == "/" || rest.starts_with("/*") {
                return Err(self.cut());
            } else {
                return Ok(byte);
            }
        }
    }
}
