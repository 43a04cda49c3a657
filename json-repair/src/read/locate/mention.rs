//! Finds the values in prose and in other JSON that cannot be the answer but may correct it.

use std::ops::Range;

use super::prose::{self, Standing};
use super::rivals::Reach;
use super::search::Search;
use super::token::Token;
use super::walk::{Landmark, Walk};
use crate::read::scan::Scanner;

impl Search<'_, '_> {
    /// Notes the scalar at the start of `span`, if there is one, and gives where to go on.
    pub(super) fn mention_scalar(&mut self, span: Range<usize>) -> usize {
        let at = span.start;
        let rest = &self.text[span];
        let before = self.before(at);
        let scalars = &self.forms.scalars;
        let next_char = at + rest.chars().next().map_or(1, char::len_utf8);
        let mut token = Token::at_start_of(rest, scalars);
        if token.is_none()
            && !scalars.choices.is_empty()
            && (prose::announces(before) || prose::starts_line(before))
        {
            token = Token::restyled_choice(rest, scalars);
        }
        let Some(token) = token else {
            return next_char;
        };
        let standing = Standing::between(before, &self.text[at + token.len..]);
        if token.is_wanted_sort {
            let is_in_passing = self.forms.is_free && standing == Standing::InSentence;
            let reach = if is_in_passing {
                Reach::PlainAnswers
            } else {
                Reach::AnyAnswer
            };
            self.mention(at, &token.json, standing, reach);
        } else if standing != Standing::InSentence {
            self.mention(at, &token.json, Standing::InSentence, Reach::AnyAnswer);
        }
        // A quotation may hold the answer, a marker, or a scalar of another sort.
        let is_quotation = Scanner::new(rest, 0).at_string();
        if is_quotation && (!scalars.text || token.json.contains(['{', '[', '<', '◁'])) {
            return next_char;
        }
        at + token.len
    }

    /// Notes the values that fit the type in `span`, which is a bracket that is not the answer.
    pub(super) fn mention_all_in(&mut self, span: Range<usize>) {
        if !self.forms.scalars.any && !self.forms.list {
            return;
        }
        let text = &self.text[..span.end];
        let mut walk = Walk::default();
        let mut pos = span.start;
        let mut lists_end = span.start;
        loop {
            let (at, landmark) = walk.next(text, pos, self.forms);
            pos = match landmark {
                Landmark::End => return,
                Landmark::Marker(marker) => at + marker.len,
                Landmark::Scalar => self.mention_scalar(at..span.end),
                Landmark::Bracket => {
                    if at >= lists_end && text[at..].starts_with('[') {
                        lists_end = self.mention_list(at..span.end);
                    }
                    at + 1
                }
            };
        }
    }

    /// Notes the list at the start of `span`, and gives how far it was scanned.
    pub(super) fn mention_list(&mut self, span: Range<usize>) -> usize {
        let at = span.start;
        let mut scan = Scanner::new(&self.text[span], self.aligner.scan.depth_left);
        if !self.forms.list || scan.skip_value().is_err() {
            return at + scan.pos;
        }
        let json = &scan.text[..scan.pos];
        let is_citation = json.contains(|c: char| c.is_ascii_digit())
            && !json.contains(['"', '\''])
            && !self.forms.items.number
            && !prose::announces(self.before(at));
        let reach = if is_citation {
            Reach::PlainAnswers
        } else {
            Reach::AnyAnswer
        };
        self.mention(at, json, Standing::InSentence, reach);
        at + json.len()
    }
}
