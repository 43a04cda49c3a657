//! Tells a bracket that may open the answer from one that belongs to the prose.

use std::ops::Range;

use super::prose::{self, Standing};
use super::rivals::Reach;
use super::search::Search;
use crate::read::scan::TextFlaw;

impl Search<'_, '_> {
    /// Deals with the bracket at `at`, and gives where to go on. The prose before it starts at `from`.
    #[inline]
    pub(super) fn bracket(&mut self, from: usize, at: usize) -> Result<usize, TextFlaw> {
        let bytes = self.text.as_bytes();
        if at > from && bytes[at - 1] == b'"' && self.is_encoded(at - 1)? {
            return self.candidate(at - 1);
        }
        if matches!(bytes[at..], [b'{', b'"', ..] | [_, b'\n' | b'{', ..]) {
            return self.candidate(at);
        }
        self.doubtful_bracket(at)
    }

    #[inline(never)]
    fn doubtful_bracket(&mut self, at: usize) -> Result<usize, TextFlaw> {
        let rest = &self.text[at..];
        if let Some(len) = prose::prose_like_len(rest, self.forms)
            && !self.stands_as_answer(at..at + len)
        {
            if rest.starts_with('{') && self.forms.object {
                self.mention(at, &rest[..len], Standing::InSentence, Reach::AnyAnswer);
            }
            self.mention_all_in(at..at + len);
            self.note_surrounding_text(at..at + len);
            return Ok(at + len);
        }
        if !prose::is_subscript_or_reference(self.before(at), rest) {
            return self.candidate(at);
        }
        if rest.starts_with("[\"") && at >= self.scanned_in_vain_to {
            self.scanned_in_vain_to = self.mention_list(at..self.text.len());
        }
        self.open_in_prose(at, 1);
        Ok(at + 1)
    }

    /// Whether the quote at `at` opens a string that holds JSON.
    fn is_encoded(&self, at: usize) -> Result<bool, TextFlaw> {
        let inside = &self.text[at + 1..];
        let is_next_quote_escaped = inside
            .find('"')
            .is_some_and(|quote| inside[..quote].ends_with('\\'));
        if !is_next_quote_escaped || self.text[..at].ends_with('\\') {
            return Ok(false);
        }
        let mut scan = self.aligner.scan.fork(at);
        let is_whole = scan.string().is_ok();
        scan.flaw.map_or(Ok(is_whole), Err)
    }

    /// Whether a bracket that prose could have is set apart as the answer.
    fn stands_as_answer(&self, span: Range<usize>) -> bool {
        match Standing::between(self.before(span.start), &self.text[span.end..]) {
            Standing::Alone => true,
            Standing::InSentence => false,
            Standing::Announced => {
                // One item after a colon may still be a citation, as in `Source: [1]`.
                let has_several_items =
                    self.forms.items.any && self.text[span.clone()].contains(',');
                has_several_items || span.len() == "[]".len()
            }
        }
    }

    /// Notes that the prose opens `count` brackets from `at`.
    pub(super) fn open_in_prose(&mut self, at: usize, count: usize) {
        self.note_surrounding_text(at..at + 1);
        self.found.open_brackets += count;
        self.found.last_open_bracket = self.text.as_bytes()[at];
    }
}
