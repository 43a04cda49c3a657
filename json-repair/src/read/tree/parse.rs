//! From the text of an answer to its tree.

use std::ops::Range;

use super::{Content, Tree};
use crate::read::scan::{Literal, Members, ScanFailed, Scanner, is_space};

/// An answer has passed its reader's limit on nesting, which this must not undercut.
const ANY_DEPTH: usize = usize::MAX / 2;
/// The reader has not looked into a string that it did not take as JSON.
const DEPTH_IN_STRING: usize = 128;

pub(super) fn scanner(text: &str) -> Scanner<'_> {
    Scanner::new(text, ANY_DEPTH)
}

impl Tree {
    /// The value that the reader found at `answer`, in any of the forms that it takes.
    pub fn of_answer(reply: &str, answer: Range<usize>) -> Option<Self> {
        let written = reply.get(answer.clone())?;
        let mut scan = scanner(&reply[..answer.end]);
        scan.pos = answer.start;
        let is_bracketed = written.trim_start().starts_with(['{', '[']);
        match (value(&mut scan), is_bracketed) {
            (Ok(first), true) => with_following_objects(first, &mut scan),
            (Err(_), true) => escaped(written, answer),
            (Ok(scalar), false) if !is_bare_line(&scalar, written, &scan) => Some(scalar),
            (_, false) => Some(bare_line(written, answer)),
        }
    }

    /// The tree of JSON that was written here.
    pub fn of_json(json: &str) -> Option<Self> {
        let mut scan = scanner(json);
        let tree = value(&mut scan).ok()?;
        scan.rest().trim().is_empty().then_some(tree)
    }

    /// The JSON that this string holds, if it holds just that. All of it has the string's span.
    pub(super) fn decoded(&self) -> Option<Self> {
        let Content::Text(text) = &self.content else {
            return None;
        };
        let mut scan = Scanner::new(text.trim(), DEPTH_IN_STRING);
        let mut inner = value(&mut scan).ok().filter(|_| scan.rest().is_empty())?;
        inner.place_at(&self.span);
        Some(inner)
    }

    fn place_at(&mut self, span: &Range<usize>) {
        self.span = span.clone();
        for child in self.children_mut() {
            child.place_at(span);
        }
    }
}

/// Several objects in a row are a list.
fn with_following_objects(first: Tree, scan: &mut Scanner) -> Option<Tree> {
    let start = first.span.start;
    let mut values = vec![first];
    loop {
        let next = scan.rest().trim_start_matches(|c| c == ',' || is_space(c));
        if !next.starts_with('{') {
            break;
        }
        scan.pos = scan.text.len() - next.len();
        values.push(value(scan).ok()?);
    }
    if values.len() == 1 {
        return values.pop();
    }
    Some(Tree::at(Content::List(values), start..scan.pos))
}

/// An answer whose quotes are all escaped, as if it stood in a string.
fn escaped(written: &str, span: Range<usize>) -> Option<Tree> {
    let end = written.rfind(['}', ']'])?;
    let one_line = written[..=end]
        .replace('\n', "\\n")
        .replace('\r', "\\r")
        .replace('\t', "\\t");
    let json: String = serde_json::from_str(&format!("\"{one_line}\"")).ok()?;
    let mut tree = value(&mut scanner(&json)).ok()?;
    tree.place_at(&span);
    Some(tree)
}

/// Whether `written` is a choice without quotes, of which `scalar` may be only the first word.
fn is_bare_line(scalar: &Tree, written: &str, scan: &Scanner) -> bool {
    // The range of an answer runs to the end of any wrapper around it.
    let closes_call = written.ends_with(')') && !written.contains('(');
    if written.ends_with(['}', ']']) || closes_call {
        return false;
    }
    let is_word = scalar.is_irregular && scalar.text().is_some();
    let goes_on = written.starts_with(char::is_alphanumeric) && !scan.rest().trim().is_empty();
    is_word || goes_on
}

/// A choice that is all of a reply, as in `In progress.`
fn bare_line(written: &str, span: Range<usize>) -> Tree {
    let choice = written.trim_end_matches(['.', '*']).to_owned();
    Tree {
        is_irregular: true,
        ..Tree::at(Content::Text(choice), span)
    }
}

fn value(scan: &mut Scanner) -> Result<Tree, ScanFailed> {
    let byte = scan.peek()?;
    let start = scan.pos;
    let is_quoted = scan.at_string();
    let content = match Members::open(scan)? {
        Some(members) if byte == b'{' => object(scan, members)?,
        Some(members) => list(scan, members)?,
        None => scalar(scan, byte)?,
    };
    let is_irregular = match &content {
        Content::Text(_) => !is_quoted,
        Content::Number(digits) => *digits != scan.text[start..scan.pos],
        _ => false,
    };
    Ok(Tree {
        is_irregular,
        ..Tree::at(content, start..scan.pos)
    })
}

fn object(scan: &mut Scanner, mut members: Members) -> Result<Content, ScanFailed> {
    let mut all = Vec::new();
    while let Some(member) = members.next(scan)? {
        let key = member.key.map_or("", |key| scan.get(key)).to_owned();
        all.push((key, value(scan)?));
    }
    Ok(Content::Object(all))
}

fn list(scan: &mut Scanner, mut members: Members) -> Result<Content, ScanFailed> {
    let mut items = Vec::new();
    while members.next(scan)?.is_some() {
        items.push(value(scan)?);
    }
    Ok(Content::List(items))
}

fn scalar(scan: &mut Scanner, byte: u8) -> Result<Content, ScanFailed> {
    if scan.at_string() {
        let text = scan.string()?;
        return Ok(Content::Text(scan.get(text).to_owned()));
    }
    if matches!(byte, b'-' | b'+' | b'.' | b'0'..=b'9') {
        let (_, digits) = scan.number()?;
        return Ok(Content::Number(standard_number(digits)));
    }
    if let Some(word) = scan.bare_word() {
        return Ok(Content::Text(scan.get(word).to_owned()));
    }
    Ok(match scan.literal()? {
        Literal::Null => Content::Null,
        Literal::Bool(flag) => Content::Bool(flag),
    })
}

/// The number as JSON writes it, where the reader also takes `+5`, `.5` and `5.`.
pub(super) fn standard_number(digits: &str) -> String {
    let sign = if digits.starts_with('-') { "-" } else { "" };
    let size = digits.trim_start_matches(['+', '-']).trim_end_matches('.');
    let zero = if size.starts_with('.') { "0" } else { "" };
    [sign, zero, size].concat()
}
