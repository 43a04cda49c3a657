//! Strings, numbers and words outside any bracket. One is an answer only on a line of its own,
//! and anywhere else it is a mention.

use super::prose;
use super::search::Search;
use crate::read::scan::{FlawKind, TextFlaw};

impl Search<'_, '_> {
    /// Deals with what may be a scalar at `at`, and gives where to go on.
    pub(super) fn scalar(&mut self, at: usize) -> Result<usize, TextFlaw> {
        if self.may_be_answer(at) && self.fills_line(at)? {
            return self.candidate(at);
        }
        let next = self.mention_scalar(at..self.text.len());
        self.pass_prose(at..next)?;
        Ok(next)
    }

    fn may_be_answer(&self, at: usize) -> bool {
        let before = self.before(at);
        let is_quoted_choice =
            !self.forms.scalars.choices.is_empty() && self.text[at..].starts_with('"');
        at >= self.scanned_in_vain_to
            && (prose::starts_line(before) || (is_quoted_choice && prose::announces(before)))
    }

    /// Whether a value starts at `at` and ends its line. A string that is cut off is a flaw, and so
    /// is a broken one that starts the reply.
    fn fills_line(&mut self, at: usize) -> Result<bool, TextFlaw> {
        let mut scan = self.aligner.scan.fork(at);
        let is_string = scan.at_string();
        if scan.skip_json().is_ok() && prose::ends_line(scan.rest()) {
            return Ok(true);
        }
        if !is_string {
            return Ok(false);
        }
        if let Some(flaw) = scan.flaw
            && (flaw.kind == FlawKind::Cut || self.text[..at].trim_end().is_empty())
        {
            return Err(flaw);
        }
        self.scanned_in_vain_to = scan.pos;
        Ok(false)
    }
}
