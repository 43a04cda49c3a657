//! Tags that we do not know, which may mark a draft as well as an answer.

use std::ops::Range;

use super::marker::{after_framing, is_draft_tag};
use super::prose::starts_line;
use crate::read::root_forms::RootForms;

/// A closing tag is matched against no more than this many open ones, so that the search stays linear.
const MOST_UNCLOSED: usize = 8;

struct OpenTag<'t> {
    name: &'t str,
    at: usize,
}

/// The unknown tags of a reply, as far as they bear on its answer.
#[derive(Default)]
pub(super) struct UnknownTags<'t> {
    open: Vec<OpenTag<'t>>,
    /// The tags that were open when the answer came. It is `None` until then.
    around_answer: Option<Vec<OpenTag<'t>>>,
    /// The first closing tag after the answer that no tag after the answer opened.
    closer: Option<OpenTag<'t>>,
}

impl<'t> UnknownTags<'t> {
    pub fn open(&mut self, name: &'t str, at: usize) {
        self.open.push(OpenTag { name, at });
    }

    pub fn close(&mut self, name: &'t str, at: usize) {
        let mut latest = self.open.iter().rev().take(MOST_UNCLOSED);
        if let Some(back) = latest.position(|tag| tag.name.eq_ignore_ascii_case(name)) {
            self.open.truncate(self.open.len() - back - 1);
        } else if self.around_answer.is_some() {
            self.closer.get_or_insert(OpenTag { name, at });
        }
    }

    #[inline]
    pub fn pass_answer(&mut self) {
        self.around_answer = Some(std::mem::take(&mut self.open));
    }

    /// Where a tag stands that leaves it in doubt whether the value in `answer` is final.
    ///
    /// A pair of tags proves itself a frame when it holds only the value and nothing follows it.
    #[inline]
    pub fn doubt(&self, text: &str, answer: &Range<usize>, forms: &RootForms) -> Option<usize> {
        let around = self.around_answer.as_ref()?;
        let Some(closer) = &self.closer else {
            // Inside a sentence, a tag that never closes is a placeholder or a part of a type's name.
            let opens_block = |tag: &&OpenTag| starts_line(&text[..tag.at]);
            return around.iter().find(opens_block).map(|tag| tag.at);
        };
        let Some(opener) = around
            .iter()
            .find(|tag| tag.name.eq_ignore_ascii_case(closer.name))
        else {
            return Some(closer.at);
        };
        let is_frame = after_framing(&text[opener.at..answer.start], forms).is_empty()
            && after_framing(&text[answer.end..], forms).is_empty()
            && !around.iter().any(|tag| is_draft_tag(tag.name));
        (!is_frame).then_some(opener.at)
    }
}
