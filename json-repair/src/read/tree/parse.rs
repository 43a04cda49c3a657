//! From the text of an answer to its tree.

use std::ops::Range;

use super::{Content, Tree};
use crate::read::scan::{Literal, Members, ScanFailed, Scanner};

/// An answer has passed its reader's limit on nesting, which this must not undercut.
const ANY_DEPTH: usize = usize::MAX / 2;
/// The reader has not looked into a string that it did not take as JSON.
const DEPTH_IN_STRING: usize = 128;

pub(super) fn scanner(text: &str) -> Scanner<'_> {
    Scanner::new(text, ANY_DEPTH)
}

impl Tree {
    /// The value that the reader found at `answer`. Several objects in a row are a list.
    pub fn of_answer(reply: &str, answer: Range<usize>) -> Option<Self> {
        let mut scan = scanner(&reply[..answer.end]);
        scan.pos = answer.start;
        let Ok(first) = value(&mut scan) else {
            return Self::of_escaped(reply, answer);
        };
        let mut values = vec![first];
        while scan
            .rest()
            .trim_start_matches([',', ' ', '\t', '\r', '\n'])
            .starts_with('{')
        {
            scan.pos += scan.rest().find('{')?;
            values.push(value(&mut scan).ok()?);
        }
        if values.len() == 1 {
            return values.pop();
        }
        Some(Self {
            content: Content::List(values),
            node: None,
            span: answer,
        })
    }

    /// An answer whose quotes are all escaped, as if it stood in a string.
    fn of_escaped(reply: &str, answer: Range<usize>) -> Option<Self> {
        let text = serde_json::from_str(&format!("\"{}\"", &reply[answer.clone()])).ok()?;
        Self {
            content: Content::Text(text),
            node: None,
            span: answer,
        }
        .decoded()
    }

    /// The tree of JSON that was written here.
    pub fn of_json(json: &str) -> Option<Self> {
        Self::of_answer(json, 0..json.len())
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
        match &mut self.content {
            Content::List(items) => items.iter_mut().for_each(|item| item.place_at(span)),
            Content::Object(members) => members
                .iter_mut()
                .for_each(|(_, value)| value.place_at(span)),
            _ => {}
        }
    }
}

fn value(scan: &mut Scanner) -> Result<Tree, ScanFailed> {
    let byte = scan.peek()?;
    let start = scan.pos;
    let content = match Members::open(scan)? {
        Some(members) if byte == b'{' => object(scan, members)?,
        Some(members) => list(scan, members)?,
        None => scalar(scan, byte)?,
    };
    Ok(Tree {
        content,
        node: None,
        span: start..scan.pos,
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
fn standard_number(digits: &str) -> String {
    let sign = if digits.starts_with('-') { "-" } else { "" };
    let size = digits.trim_start_matches(['+', '-']).trim_end_matches('.');
    let zero = if size.starts_with('.') { "0" } else { "" };
    [sign, zero, size].concat()
}
