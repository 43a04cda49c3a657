//! What a marker does to the search: it may hide drafts, take them back, or leave all in doubt.

use super::marker::{Closers, Marker, Role};
use super::prose;
use super::search::{Findings, Search};
use super::walk::{Landmark, Walk};
use crate::check::IssueKind;
use crate::read::fix::FixKind;
use crate::read::scan::{FlawKind, TextFlaw};

const UNKNOWN_TOKEN: FlawKind = FlawKind::Syntax(
    "cannot tell whether this special token marks a draft or the answer",
    IssueKind::Ambiguous,
);

const SECOND_CLOSER: FlawKind = FlawKind::Syntax(
    "the reasoning ends a second time here, so the value before this may be a draft",
    IssueKind::Ambiguous,
);

impl<'a> Search<'_, 'a> {
    /// Deals with the marker at `at`, and gives where to go on.
    pub(super) fn marker(&mut self, at: usize, marker: Marker<'a>) -> Result<usize, TextFlaw> {
        let end = at + marker.len;
        match marker.role {
            Role::OpensReasoning(_) | Role::ClosesReasoning if at < self.afterthought_end => {}
            Role::OpensReasoning(closers) => return self.open_reasoning(at, end, &closers),
            Role::ClosesReasoning => return Ok(self.close_reasoning(at, end)),
            Role::UnknownToken => self.note_conflict(UNKNOWN_TOKEN.at(at)),
            Role::OpensTag(name) => self.found.tags.open(name, at),
            Role::ClosesTag(name) => self.found.tags.close(name, at),
            Role::Framing => {}
        }
        self.note_surrounding_text(at..end);
        Ok(end)
    }

    /// Skips a block that comes before the answer. One that comes after it may correct it, so the
    /// search goes on inside.
    fn open_reasoning(
        &mut self,
        at: usize,
        inside: usize,
        closers: &Closers,
    ) -> Result<usize, TextFlaw> {
        let Some(len) = closers.find_end(&self.text[inside..]) else {
            return Err(FlawKind::Cut.at(self.text.len()));
        };
        self.aligner.scan.note(at, FixKind::Reasoning);
        if self.found.answer.is_some() {
            self.afterthought_end = inside + len;
            return Ok(inside);
        }
        self.reasoning_end = Some(inside + len);
        Ok(inside + len)
    }

    /// Deals with a closer that has no opener. The first can end a block that the prompt opened, and
    /// then all that came before it was a draft.
    fn close_reasoning(&mut self, at: usize, end: usize) -> usize {
        let has_value = self.found.answer.is_some() || self.found.rewrite.is_some();
        if self.reasoning_end.is_none() && self.afterthought_end == 0 {
            self.aligner.scan.rewind(self.origin);
            self.aligner.scan.note(0, FixKind::Reasoning);
            self.found = Findings::default();
        } else if has_value {
            self.found.retraction = Some(SECOND_CLOSER.at(at));
        }
        self.reasoning_end = Some(end);
        end
    }

    /// Forgives a flaw in what starts at `start`, if a lone closer shows that it was in a draft.
    /// Gives where to go on.
    #[cold]
    pub(super) fn past_draft(&mut self, start: usize, flaw: TextFlaw) -> Result<usize, TextFlaw> {
        if !flaw.kind.is_syntax() || self.reasoning_end.is_some() || self.afterthought_end > 0 {
            return Err(flaw);
        }
        // A closer inside brackets that balance is a part of the broken value.
        let rest = &self.text[start..];
        let value_len = if rest.starts_with(['{', '[']) {
            prose::rough_len(rest)
        } else {
            None
        };
        let mut pos = start + value_len.unwrap_or(0);
        let mut walk = Walk::default();
        loop {
            let (at, landmark) = walk.next(self.text, pos, self.forms);
            let marker = match landmark {
                Landmark::End => return Err(flaw),
                Landmark::Marker(marker) => marker,
                Landmark::Bracket | Landmark::Scalar => {
                    pos = at + self.text[at..].chars().next().map_or(1, char::len_utf8);
                    continue;
                }
            };
            pos = at + marker.len;
            match marker.role {
                Role::OpensReasoning(_) => return Err(flaw),
                Role::ClosesReasoning if at >= flaw.at || self.ends_draft_in_string(at, pos) => {
                    return Ok(self.close_reasoning(at, pos));
                }
                _ => {}
            }
        }
    }

    /// Whether a closer that was scanned as a part of a string is set apart as a real one is.
    fn ends_draft_in_string(&self, at: usize, end: usize) -> bool {
        prose::starts_line(&self.text[..at])
            || self.text[end..].trim_start().starts_with(['{', '[', '`'])
    }
}
