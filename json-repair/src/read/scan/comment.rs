//! Comments, and telling a remark from one that stands for items left out.

use super::{ScanFailed, Scanner};
use crate::read::fix::FixKind;

/// The comments between two entries: where the first of each sort starts.
#[derive(Default)]
pub(super) struct Seen {
    any: Option<usize>,
    block: Option<usize>,
    own_line: Option<usize>,
    /// Such as `...` or "omitted".
    says_omitted: Option<usize>,
    /// Such as "more" or "rest".
    hints_omitted: Option<usize>,
    /// Such as "and the like", which says so only after a list's last comma.
    goes_on: Option<usize>,
}

impl Seen {
    /// A comment that stands for entries. `last` says that the closer follows, and `vacant` that an
    /// entry was due, after an opener or a comma.
    #[inline]
    pub fn omission(&self, closer: u8, last: bool, vacant: bool) -> Option<usize> {
        self.any?;
        if closer == b']' {
            // Where an item would stand, the wording (and its language) does not matter.
            let in_place = self
                .own_line
                .or(self.block.or(self.goes_on).filter(|_| vacant))
                .filter(|_| last);
            return self.says_omitted.or(self.hints_omitted).or(in_place);
        }
        let apart = self.own_line.is_some() || (last && vacant);
        self.says_omitted
            .filter(|_| apart || last)
            .or(self.hints_omitted.filter(|_| apart && last))
    }

    fn add(&mut self, at: usize, body: &str, is_block: bool, on_own_line: bool) {
        const SAYS: [&str; 8] = [
            "omitted",
            "truncated",
            "etc",
            "brevity",
            "snip",
            "snipped",
            "elided",
            "skipped",
        ];
        const HINTS: [&str; 10] = [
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
        const GOES_ON: [&str; 16] = [
            "and ", "plus ", "+", "same ", "similar", "likewise", "many ", "several ", "add ",
            "insert ", "todo", "und ", "usw", "et ", "y ", "и ",
        ];
        let has = |list: &[&str]| {
            body.split(|c: char| !c.is_alphabetic())
                .any(|word| list.iter().any(|known| known.eq_ignore_ascii_case(word)))
        };
        let says = has(&SAYS)
            || ["...", "…", "and so on", "省略"]
                .iter()
                .any(|mark| body.contains(mark));
        let lead = body.trim_start().to_lowercase();
        let goes_on = GOES_ON.iter().any(|start| lead.starts_with(start))
            || (!lead.is_ascii()
                && ["其", "更多", "など", "他"]
                    .iter()
                    .any(|word| lead.contains(word)));
        self.goes_on = self.goes_on.or(goes_on.then_some(at));
        self.any.get_or_insert(at);
        self.block = self.block.or(is_block.then_some(at));
        self.own_line = self.own_line.or(on_own_line.then_some(at));
        self.says_omitted = self.says_omitted.or(says.then_some(at));
        self.hints_omitted = self.hints_omitted.or(has(&HINTS).then_some(at));
    }
}

/// The text of the line comment that `text` starts with.
pub(super) fn line_comment(text: &str) -> Option<&str> {
    let body = text.strip_prefix("//").or_else(|| text.strip_prefix('#'))?;
    Some(&body[..memchr::memchr2(b'\n', b'\r', body.as_bytes()).unwrap_or(body.len())])
}

impl Scanner<'_> {
    #[inline(never)]
    pub(super) fn peek_past_comments(&mut self, seen: &mut Seen) -> Result<u8, ScanFailed> {
        loop {
            let from = self.pos;
            let Some(byte) = self.skip_blanks() else {
                return Err(self.cut());
            };
            if byte.is_ascii() && byte != b'/' && byte != b'#' {
                return Ok(byte);
            }
            let (at, rest) = (self.pos, self.rest());
            let (body, len, is_block) = if let Some(body) = line_comment(rest) {
                (body, body.len() + if byte == b'#' { 1 } else { 2 }, false)
            } else if let Some(inside) = rest.strip_prefix("/*") {
                let Some(end) = memchr::memmem::find(inside.as_bytes(), b"*/") else {
                    return Err(self.cut());
                };
                (&inside[..end], end + 4, true)
            } else if let Some(space) = rest
                .chars()
                .next()
                .filter(|&c| c.is_whitespace() || c == '\u{feff}')
            {
                self.repair(at, FixKind::OddSpace);
                self.pos += space.len_utf8();
                continue;
            } else {
                return if rest == "/" {
                    Err(self.cut())
                } else {
                    Ok(byte)
                };
            };
            seen.add(at, body, is_block, self.text[from..at].contains('\n'));
            self.repair(at, FixKind::Comment);
            self.pos += len;
        }
    }
}
