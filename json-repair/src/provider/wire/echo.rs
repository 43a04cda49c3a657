//! Tells a server's own words from those that it quotes from the request.
//!
//! A support ticket may well say "credit balance is too low", and a field may be called `tool`.
//! When an error quotes them, they say nothing about the account or the mode.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::Request;

/// So many words in a row are in both texts only because one quotes the other.
const RUN: usize = 3;

/// A validation error may end with a dump of all that it was given, which starts with one of these.
const DUMP_MARKERS: [&str; 3] = ["'input':", "\"input\":", "input_value="];

/// `message` in lower case, without what it quotes from `request`.
pub(super) fn own_words(message: &str, request: &Request) -> String {
    let mut message = plain(message);
    for marker in DUMP_MARKERS {
        if let Some(start) = message.find(marker) {
            message.truncate(start);
        }
    }

    let mut echoes = Echoes::new(&message);
    for sent in &request.messages {
        echoes.mark(&sent.text);
    }
    echoes.mark(request.schema().get());
    echoes.mark(&request.schema_name());
    echoes.without_marked()
}

/// Lower case, with escaped white space as spaces so that it joins no words.
fn plain(text: &str) -> String {
    let mut text = text.to_lowercase();
    for escape in [r"\n", r"\r", r"\t"] {
        text = text.replace(escape, " ");
    }
    text
}

fn word_spans(text: &str) -> Vec<Range<usize>> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let mut spans = Vec::new();
    let mut start = 0;
    for (index, separator) in text.match_indices(is_separator) {
        spans.push(start..index);
        start = index + separator.len();
    }
    spans.push(start..text.len());
    spans.retain(|span| !span.is_empty());
    spans
}

fn words<'a>(text: &'a str, spans: &[Range<usize>]) -> Vec<&'a str> {
    spans.iter().map(|span| &text[span.clone()]).collect()
}

/// The words of a message, and which of them were found to be quoted.
struct Echoes<'a> {
    message: &'a str,
    spans: Vec<Range<usize>>,
    is_marked: Vec<bool>,
}

impl<'a> Echoes<'a> {
    fn new(message: &'a str) -> Self {
        let spans = word_spans(message);
        Self {
            message,
            is_marked: vec![false; spans.len()],
            spans,
        }
    }

    /// Marks each run of words that `sent` has too, and each of its words that is in quotes.
    fn mark(&mut self, sent: &str) {
        let sent = plain(sent);
        let sent_words = words(&sent, &word_spans(&sent));
        let own_words = words(self.message, &self.spans);
        let run = RUN.min(sent_words.len()).max(1);

        let mut suspects: HashMap<&[&str], Vec<usize>> = HashMap::new();
        for (start, window) in own_words.windows(run).enumerate() {
            suspects.entry(window).or_default().push(start);
        }
        for (start, word) in own_words.windows(1).enumerate() {
            if self.touches_quote(start) {
                suspects.entry(word).or_default().push(start);
            }
        }
        for window in sent_words.windows(run).chain(sent_words.windows(1)) {
            for start in suspects.remove(window).unwrap_or_default() {
                self.is_marked[start..start + window.len()].fill(true);
            }
        }
    }

    fn touches_quote(&self, word: usize) -> bool {
        const QUOTES: [char; 3] = ['\'', '"', '`'];
        let span = &self.spans[word];
        self.message[..span.start].ends_with(QUOTES) || self.message[span.end..].starts_with(QUOTES)
    }

    fn without_marked(&self) -> String {
        let mut kept = String::new();
        let mut from = 0;
        for (span, &is_marked) in self.spans.iter().zip(&self.is_marked) {
            if is_marked {
                kept.push_str(&self.message[from..span.start]);
                from = span.end;
            }
        }
        kept + &self.message[from..]
    }
}
