//! Python's tuples, which are read as lists.
//!
//! A tuple is checked as a whole when it is first seen. After that its parentheses pass for square
//! brackets, so the paths for standard JSON need not remember which sort of bracket is open.

use super::{Event, Events, ScanFailed, Scanner};
use crate::check::IssueKind;
use crate::read::fix::FixKind;

/// A bracket that is open while a tuple is checked.
struct OpenBracket {
    at: usize,
    items: usize,
}

impl Scanner<'_> {
    /// Whether the byte at `at` is a parenthesis that closes a tuple.
    pub(super) fn closes_tuple(&self, at: usize) -> bool {
        self.byte_at(at) == Some(b')') && self.checked_tuple.contains(&at)
    }

    /// Checks that the parenthesis at the cursor opens a tuple.
    pub(super) fn check_tuple(&mut self) -> Result<(), ScanFailed> {
        if !self.checked_tuple.contains(&self.pos) {
            let mut ahead = self.fork(self.pos);
            ahead.checked_tuple = self.pos..usize::MAX;
            if let Err(failed) = ahead.match_brackets() {
                self.flaw = ahead.flaw;
                return Err(failed);
            }
            self.checked_tuple = self.pos..ahead.pos;
        }
        self.repair(self.pos, FixKind::Tuple);
        Ok(())
    }

    /// Reads the value at the cursor, and checks each pair of brackets in it.
    fn match_brackets(&mut self) -> Result<(), ScanFailed> {
        let mut events = Events::with_bare_words();
        let mut open: Vec<OpenBracket> = Vec::new();
        loop {
            let event = events.next(self)?;
            if let Some(holder) = open.last_mut() {
                holder.items += usize::from(!matches!(event, Event::Close));
            }
            match event {
                Event::Open(_) => open.push(OpenBracket {
                    at: events.token_start,
                    items: 0,
                }),
                Event::Close => {
                    if let Some(bracket) = open.pop() {
                        self.check_pair(&bracket)?;
                    }
                }
                Event::String => {
                    self.string()?;
                }
                _ => {}
            }
            if open.is_empty() {
                return Ok(());
            }
        }
    }

    /// Checks the pair of brackets that has just closed.
    fn check_pair(&mut self, bracket: &OpenBracket) -> Result<(), ScanFailed> {
        let closer = self.pos - 1;
        let is_tuple = self.byte_at(bracket.at) == Some(b'(');
        if is_tuple != (self.byte_at(closer) == Some(b')')) {
            let message = "expected a list in square brackets, got brackets that do not match";
            return Err(self.syntax(closer, message, IssueKind::Ambiguous));
        }
        if !is_tuple {
            return Ok(());
        }
        // `(5)` is only a value in parentheses, and in accounts `(1,250)` is a negative amount.
        let inside = self.text[bracket.at + 1..closer].trim_end();
        let is_one_value = bracket.items == 1 && !inside.ends_with(',');
        if is_one_value || is_grouped_number(inside) {
            let message = "expected a JSON value, got one in parentheses";
            return Err(self.syntax(closer, message, IssueKind::Ambiguous));
        }
        Ok(())
    }
}

/// Whether `text` could be one number with commas between its thousands.
fn is_grouped_number(text: &str) -> bool {
    if !text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b',' || byte == b'.')
    {
        return false;
    }
    let whole = text.split('.').next().unwrap_or_default();
    whole.contains(',') && whole.split(',').skip(1).all(|group| group.len() == 3)
}
