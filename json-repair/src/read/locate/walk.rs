//! The one way through the text around an answer, for whole replies and for streams.

use super::marker::{self, Marker, STRIPPED_FINAL};
use crate::read::root_forms::{RootForms, Scalars};
use crate::read::scan::is_space;

/// The first byte of `◁` and of the curly quotes.
const SYMBOL_LEAD: u8 = 0xe2;

/// Something in the text that is not plain prose.
pub(in crate::read) enum Landmark<'t> {
    /// `{` or `[`.
    Bracket,
    /// What may be the start of a string, a number or a word that fits the type.
    Scalar,
    Marker(Marker<'t>),
    /// The text ends, or in a stream is too short to tell what stands here.
    End,
}

/// Finds one landmark after another.
#[derive(Default)]
pub(in crate::read) struct Walk {
    is_streaming: bool,
    /// The prose up to here is known to need a look at each byte.
    bytewise_until: usize,
}

impl Walk {
    /// A walk through a text that may still grow. It passes over scalars, which a stream does not show.
    pub fn streaming() -> Self {
        Self {
            is_streaming: true,
            ..Self::default()
        }
    }

    /// The first landmark from `from` on, and where it is.
    #[inline]
    pub fn next<'t>(
        &mut self,
        text: &'t str,
        from: usize,
        forms: &RootForms,
    ) -> (usize, Landmark<'t>) {
        if text.as_bytes().get(from) == Some(&b'{') {
            return (from, Landmark::Bracket);
        }
        if from == 0
            && !text.starts_with(marker::starts_no_opening_words)
            && let Some(opening) = self.opening(text)
        {
            return opening;
        }
        let wants_scalars = forms.scalars.any && !self.is_streaming;
        let mut at = from;
        while at < text.len() {
            if !wants_scalars && at >= self.bytewise_until {
                at = self.skip_plain_prose(text, at);
            }
            if let Some(landmark) = self.landmark_at(text, at, forms) {
                return (at, landmark);
            }
            if wants_scalars && may_start_scalar(text, at, &forms.scalars) {
                return (at, Landmark::Scalar);
            }
            at += 1;
        }
        (text.len(), Landmark::End)
    }

    /// The words that open a reasoning block only at the start of a reply.
    fn opening<'t>(&self, text: &'t str) -> Option<(usize, Landmark<'t>)> {
        let reply = text.trim_start_matches(is_space);
        if self.is_streaming && marker::may_become_opener(reply) {
            return Some((0, Landmark::End));
        }
        let marker = Marker::opening_words(reply)?;
        Some((text.len() - reply.len(), Landmark::Marker(marker)))
    }

    /// Jumps to the next ASCII bracket, unless another sort of marker may come before it.
    #[inline]
    fn skip_plain_prose(&mut self, text: &str, from: usize) -> usize {
        let rest = &text.as_bytes()[from..];
        let len = memchr::memchr3(b'{', b'[', b'<', rest).unwrap_or(rest.len());
        let prose = &text[from..from + len];
        // A closer at the very start of a reply has no draft to take back.
        let has_closer = from > 0 && prose.contains(STRIPPED_FINAL);
        if has_closer || (!prose.is_ascii() && prose.contains('◁')) {
            self.bytewise_until = from + len;
            return from;
        }
        from + len
    }

    #[inline]
    fn landmark_at<'t>(&self, text: &'t str, at: usize, forms: &RootForms) -> Option<Landmark<'t>> {
        match text.as_bytes()[at..] {
            [] => Some(Landmark::End),
            [b'{', ..] | [b'[', b'{' | b'"', ..] => Some(Landmark::Bracket),
            [b'[', ..] => self.marker(&text[at..], forms).or(Some(Landmark::Bracket)),
            [b'<' | SYMBOL_LEAD, ..] | [b'a', b's', b's', ..] => self.marker(&text[at..], forms),
            _ => None,
        }
    }

    fn marker<'t>(&self, text: &'t str, forms: &RootForms) -> Option<Landmark<'t>> {
        if self.is_streaming && marker::may_become_marker(text) {
            return Some(Landmark::End);
        }
        Marker::at_start_of(text, forms).map(Landmark::Marker)
    }
}

#[inline]
fn may_start_scalar(text: &str, at: usize, scalars: &Scalars) -> bool {
    let bytes = text.as_bytes();
    let is_inside_word = at > 0 && (bytes[at - 1].is_ascii_alphanumeric() || bytes[at - 1] == b'_');
    if is_inside_word && !bytes[..at].ends_with(STRIPPED_FINAL.as_bytes()) {
        return false;
    }
    match bytes[at] {
        b'"' | b'\'' | SYMBOL_LEAD | b'-' | b'.' | b'+' | b'0'..=b'9' => true,
        b't' | b'f' | b'n' | b'T' | b'F' | b'N' => true,
        b'a'..=b'z' | b'A'..=b'Z' | 0xc0.. => !scalars.choices.is_empty(),
        _ => false,
    }
}
