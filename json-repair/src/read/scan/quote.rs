//! Whether an unescaped quote ends its string, or is a part of the text.
//!
//! Inner quotes are taken only in pairs, and only where neither could be the end of the string.

use super::comment::line_comment;
use super::space::{FOREIGN_COLON, FOREIGN_COMMAS};
use super::{OpenString, ScanFailed, Scanner, is_space};
use crate::read::fix::FixKind;

const UNCLEAR_END: &str = "cannot tell where this text ends: a quote inside text needs a backslash";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quote {
    /// The string ends here.
    Closing,
    /// The string goes on.
    Inner,
}

/// What a quote does, going by its neighbours.
enum Role {
    ClosesString,
    OpensQuotation,
    ClosesQuotation,
    Apostrophe,
    Unclear,
}

/// A quote with the text on each side of it.
struct Neighbours<'a> {
    quote: char,
    before: char,
    after: &'a str,
    /// The same as `after`, without the spaces at its start.
    next: &'a str,
    /// A comma, a colon, a closing bracket or the end of the text comes next.
    is_at_structure: bool,
}

#[inline]
pub(super) fn is_structural(byte: u8) -> bool {
    matches!(byte, b',' | b':' | b'}' | b']')
}

impl Neighbours<'_> {
    fn space_after(&self) -> &str {
        &self.after[..self.after.len() - self.next.len()]
    }

    fn touches_next(&self) -> bool {
        self.space_after().is_empty()
    }

    fn is_doubled(&self) -> bool {
        self.after.starts_with(self.quote)
    }

    /// Whether a mark follows that some writers put between entries.
    fn is_at_other_separator(&self) -> bool {
        self.next.starts_with(FOREIGN_COMMAS)
            || self.next.starts_with([FOREIGN_COLON, ';', '；', '؛'])
    }

    /// Whether a comment, a fence or a closing tag touches the quote.
    fn touches_markup(&self) -> bool {
        self.after.starts_with("/*") || self.after.starts_with('`') || self.after.starts_with("</")
    }

    fn role_in_quotation(&self) -> Role {
        let could_open = self.before.is_whitespace()
            || matches!(self.before, ':' | '[' | '{')
            || (self.before == ',' && self.touches_next())
            || self.after.starts_with(|c: char| c.is_ascii_alphanumeric());
        if self.is_at_structure || could_open {
            Role::Unclear
        } else {
            Role::ClosesQuotation
        }
    }

    /// What looks like a comment may be more of the text, as in `href="//host"`.
    fn role_before_comment(&self, comment: &str) -> Role {
        let quotes = comment.matches(self.quote).count();
        let is_unpaired = self.quote == '"' && quotes % 2 == 1;
        if is_unpaired || (self.touches_next() && quotes > 0) {
            Role::Unclear
        } else {
            Role::ClosesString
        }
    }

    /// Whether the quote stands as an opening one does in a sentence: after a space, before a word.
    fn opens_after_space(&self) -> bool {
        self.before == ' '
            && self.touches_next()
            && !self.is_doubled()
            && !matches!(self.next, "/" | "<")
    }
}

impl<'a> Scanner<'a> {
    /// Steps over the quote at the cursor, and says whether it closed the string.
    pub(super) fn quote(&mut self, string: &mut OpenString) -> Result<Quote, ScanFailed> {
        let quote = self.rest().chars().next().unwrap_or('"');
        if quote != string.closer {
            // A curly string stops at every character that shares the quotes' first byte.
            string.in_quotation |= quote == string.opener;
            self.take(quote, quote.len_utf8());
            return Ok(Quote::Inner);
        }
        if string.is_triple {
            return self.quote_in_triple(quote);
        }
        let neighbours = self.neighbours(quote);
        if quote.is_ascii() && self.pos == string.start + 1 && neighbours.is_doubled() {
            return self.open_triple(string);
        }
        if (self.streaming || string.in_quotation) && self.needs_more_text(&neighbours) {
            return Err(self.cut());
        }
        match self.role(string, &neighbours) {
            Role::ClosesString => return self.close_string(string, &neighbours),
            Role::OpensQuotation => self.open_quotation(string)?,
            Role::ClosesQuotation => string.in_quotation = false,
            Role::Apostrophe => {}
            Role::Unclear => return Err(self.punctuation(self.pos, UNCLEAR_END)),
        }
        self.take(quote, quote.len_utf8());
        Ok(Quote::Inner)
    }

    fn neighbours(&self, quote: char) -> Neighbours<'a> {
        let earlier = &self.text[..self.pos];
        let before = if earlier.ends_with(r"\n") {
            '\n'
        } else {
            earlier.chars().next_back().unwrap_or(' ')
        };
        let after = &self.rest()[quote.len_utf8()..];
        let next = after.trim_start_matches(is_space);
        let is_at_structure = next.bytes().next().is_none_or(is_structural)
            || self.closes_tuple(self.text.len() - next.len());
        Neighbours {
            quote,
            before,
            after,
            next,
            is_at_structure,
        }
    }

    /// Whether the text ends before it shows what follows the quote.
    fn needs_more_text(&self, neighbours: &Neighbours) -> bool {
        if matches!(neighbours.next, "" | "/" | "<") {
            return true;
        }
        self.streaming
            && line_comment(neighbours.next).is_some_and(|body| neighbours.next.ends_with(body))
    }

    fn role(&self, string: &OpenString, neighbours: &Neighbours) -> Role {
        if string.in_quotation {
            return neighbours.role_in_quotation();
        }
        if neighbours.is_at_structure || neighbours.is_at_other_separator() {
            return Role::ClosesString;
        }
        let can_open = string.opener == string.closer;
        if can_open && neighbours.opens_after_space() {
            return Role::OpensQuotation;
        }
        if !neighbours.space_after().contains('\n')
            && let Some(comment) = line_comment(neighbours.next)
        {
            return neighbours.role_before_comment(comment);
        }
        if !neighbours.touches_next() || neighbours.touches_markup() {
            return Role::ClosesString;
        }
        if neighbours.quote == '’' {
            return Role::Apostrophe;
        }
        if neighbours.is_doubled() {
            return Role::Unclear;
        }
        if can_open && self.opens_without_space(string, neighbours) {
            return Role::OpensQuotation;
        }
        Role::ClosesString
    }

    /// Whether a quote that touches text on both sides opens a quotation.
    fn opens_without_space(&self, string: &OpenString, neighbours: &Neighbours) -> bool {
        if matches!(neighbours.before, '(' | '[' | '{' | '=') {
            return true;
        }
        // Any mark could be a separator between two strings, so only a word is taken as quoted.
        if neighbours.before.is_ascii_alphanumeric()
            || !neighbours.next.starts_with(char::is_alphanumeric)
        {
            return false;
        }
        // In a list, a script without spaces may as well have its "and" between two items.
        let is_member_value = self.text[..string.start]
            .trim_end()
            .ends_with([':', FOREIGN_COLON]);
        neighbours.before.is_ascii() || is_member_value
    }

    fn open_quotation(&mut self, string: &mut OpenString) -> Result<(), ScanFailed> {
        if self.last_guess == Some(string.start) {
            return Err(self.punctuation(self.pos, UNCLEAR_END));
        }
        self.repair(self.pos, FixKind::InnerQuotes);
        string.in_quotation = true;
        string.first_quotation.get_or_insert(self.pos);
        Ok(())
    }

    fn close_string(
        &mut self,
        string: &OpenString,
        neighbours: &Neighbours,
    ) -> Result<Quote, ScanFailed> {
        let quote_len = neighbours.quote.len_utf8();
        if let Some(first) = string.first_quotation {
            // In `""text""` the quotes may be doubled, as CSV has them, and no part of the text.
            if first == string.start + quote_len && neighbours.before == neighbours.quote {
                return Err(self.punctuation(first, "expected one quote around text, got two"));
            }
            self.last_guess = Some(self.pos + quote_len);
        }
        self.pos += quote_len;
        Ok(Quote::Closing)
    }

    /// How many times in a row, up to four, `quote` stands at the cursor.
    fn quotes_in_a_row(&self, quote: char) -> usize {
        self.rest()
            .chars()
            .take(4)
            .take_while(|&c| c == quote)
            .count()
    }

    /// Steps over the second and third quotes of a string that opens with three.
    fn open_triple(&mut self, string: &mut OpenString) -> Result<Quote, ScanFailed> {
        if self.rest().len() == 2 {
            return Err(self.cut());
        }
        if self.quotes_in_a_row(string.closer) > 2 {
            return Err(self.punctuation(self.pos, UNCLEAR_END));
        }
        self.repair(string.start, FixKind::Quotes);
        string.is_triple = true;
        self.pos += 2;
        Ok(Quote::Inner)
    }

    fn quote_in_triple(&mut self, quote: char) -> Result<Quote, ScanFailed> {
        let count = self.quotes_in_a_row(quote);
        if self.streaming && count == self.rest().len() {
            return Err(self.cut());
        }
        match count {
            ..3 => {
                self.take(quote, 1);
                Ok(Quote::Inner)
            }
            3 => {
                self.pos += 3;
                Ok(Quote::Closing)
            }
            _ => Err(self.punctuation(self.pos, UNCLEAR_END)),
        }
    }
}
