//! Takes a well-formed value as an answer, unless the text around it shows that it is not whole.

use super::context::{self, Context};
use super::prose;
use super::rewrite::{self, Rewrite};
use super::rivals::EQUAL_ITEMS;
use super::search::{AFTER_CLOSE, Answer, Refusal, Search, TWO_ANSWERS};
use crate::check::IssueKind;
use crate::read::fix::FixKind;
use crate::read::scan::{FlawKind, TextFlaw, is_space};

const INNER_PART: FlawKind = FlawKind::Syntax(
    "expected one whole JSON value, got a part of a broken one",
    IssueKind::Ambiguous,
);

const ARGUMENT: FlawKind = FlawKind::Syntax(
    "expected one whole JSON value, got one argument of a call",
    IssueKind::Ambiguous,
);

const OPERAND: FlawKind = FlawKind::Syntax(
    "expected one whole JSON value, got one piece of a sum or of a joined text",
    IssueKind::Ambiguous,
);

const NO_BRACKETS: FlawKind = FlawKind::Syntax(
    "expected one list, with `[` before its first item and `]` after its last",
    IssueKind::Punctuation,
);

impl Search<'_, '_> {
    /// Takes `found` as the answer or compares it with the answer, and gives where to go on.
    #[inline]
    pub(super) fn accept(&mut self, mut found: Answer) -> Result<usize, TextFlaw> {
        let before = self.before(found.span.start);
        let after = &self.text[found.span.end..];
        if !context::is_fenced(before, after) {
            let context = Context::new(before, after);
            if context.is_alternative() {
                return self.alternative(&found);
            }
            self.check_is_whole(&found, &context)?;
            if let Some(end) = self.json_lines(&found)? {
                return Ok(end);
            }
            self.check_end(&mut found)?;
        }
        let end = found.span.end;
        if let Some(mut first) = self.found.answer.take() {
            self.compare(&mut first, &found);
            self.found.answer = Some(first);
        } else {
            self.found.tags.pass_answer();
            self.found.answer = Some(found);
        }
        Ok(end)
    }

    /// An alternative that is not in the sketch has data in it, so it is one of several answers.
    #[cold]
    fn alternative(&mut self, found: &Answer) -> Result<usize, TextFlaw> {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let sketch = squeezed(self.aligner.shape.sketch());
        if !sketch.contains(&squeezed(&self.text[found.span.clone()])) {
            return Err(TWO_ANSWERS.at(found.span.start));
        }
        self.aligner.scan.note(found.span.start, FixKind::OtherJson);
        self.found.fallback = Some(Refusal::Echo);
        Ok(found.span.end)
    }

    /// Refuses a value that is a piece of something else.
    fn check_is_whole(&self, found: &Answer, context: &Context) -> Result<(), TextFlaw> {
        let at = found.span.start;
        let open = (self.found.open_brackets > 0).then_some(self.found.last_open_bracket);
        if context.is_inner_part(open, self.forms) {
            return Err(INNER_PART.at(at));
        }
        // A later value can only repeat the first, and a look back from each would not be linear.
        let is_first = self.found.answer.is_none() && self.found.rewrite.is_none();
        if is_first && context.is_argument(self.forms) {
            return Err(ARGUMENT.at(at));
        }
        if !self.text[at..].starts_with(['{', '[']) && context.is_operand() {
            return Err(OPERAND.at(at));
        }
        Ok(())
    }

    /// Proposes a list, if `first` is an object where a list is wanted and more follow it. Gives
    /// where they end.
    fn json_lines(&mut self, first: &Answer) -> Result<Option<usize>, TextFlaw> {
        if !self.is_lone_item(first) || first.value != first.span.start {
            return Ok(None);
        }
        let start = first.value;
        let (others, end) = rewrite::following_objects(&self.aligner.scan, first.span.end);
        let context = Context::new("", &self.text[end..]);
        let next = self.text.len() - context.after.len();
        if context.trails_off() {
            return Err(FlawKind::DOTS.at(next));
        }
        if context.after == "," {
            return Err(FlawKind::Cut.at(self.text.len()));
        }
        let Some(&second) = others.first() else {
            return Ok(None);
        };
        // A lone closing bracket shows that the start of the list is lost, maybe with some items.
        if context.after.starts_with([',', ']']) {
            return Err(NO_BRACKETS.at(next));
        }
        let meaning = self.aligner.fingerprint_or_raw(start, self.root);
        if others
            .iter()
            .all(|&other| self.aligner.fingerprint_or_raw(other, self.root) == meaning)
        {
            return Err(EQUAL_ITEMS.at(second));
        }
        self.propose(Rewrite {
            span: start..end,
            json: format!("[{}]", &self.text[start..end]),
            fix: FixKind::JsonLines,
            flaw: NO_BRACKETS.at(second),
        });
        Ok(Some(end))
    }

    /// Takes surplus closing brackets into the span, and refuses a value that goes on after them.
    fn check_end(&mut self, found: &mut Answer) -> Result<(), TextFlaw> {
        loop {
            let after = self.text[found.span.end..].trim_start_matches(is_space);
            let at = self.text.len() - after.len();
            let goes_on = match after.bytes().next() {
                None | Some(b'`' | b'<') => false,
                Some(b'}' | b']' | b',') if self.found.open_brackets > 0 => {
                    return Err(INNER_PART.at(found.span.start));
                }
                Some(b'}' | b']') => {
                    self.aligner.scan.note(at, FixKind::SurplusBracket);
                    found
                        .first_repair
                        .get_or_insert((at, FixKind::SurplusBracket));
                    found.span.end = at + 1;
                    continue;
                }
                Some(b'"') if at == found.span.end => !self.is_stray_quote(found),
                _ => context::continues(after, self.text.as_bytes()[found.value], self.forms),
            };
            return if goes_on {
                Err(AFTER_CLOSE.at(at))
            } else {
                Ok(())
            };
        }
    }

    /// Whether the quote that touches the end of `found` is harmless. After `"}`, it may instead be
    /// the real end of the last string.
    fn is_stray_quote(&self, found: &Answer) -> bool {
        let is_paired = self.text[..found.span.start].ends_with('"');
        let last_value = self.text[..found.span.end].trim_end_matches(['}', ']']);
        is_paired
            || (!last_value.ends_with('"') && prose::ends_line(&self.text[found.span.end + 1..]))
    }
}
