//! A value as a flat run of events, for skipping it, surveying it or following it as it streams.

use super::{ScanFailed, Scanner, Text};

#[derive(Clone, Copy)]
pub(in crate::read) enum Event {
    /// `{` or `[`.
    Open(u8),
    Close,
    Key(Text),
    /// The cursor is at a string, which the caller reads.
    String,
    Number,
    Literal,
    BareWord,
}

/// What comes next in the text.
#[derive(Clone, Copy, Default, PartialEq)]
enum Due {
    #[default]
    Value,
    FirstEntry,
    LaterEntry,
}

#[derive(Default)]
pub(in crate::read) struct Events {
    closers: Vec<u8>,
    due: Due,
    allows_bare_words: bool,
    /// Where the last value began.
    pub token_start: usize,
}

impl Events {
    /// Events in which a bare word is a value rather than a flaw.
    pub fn with_bare_words() -> Self {
        Self {
            allows_bare_words: true,
            ..Self::default()
        }
    }

    /// How many brackets are open.
    pub fn depth(&self) -> usize {
        self.closers.len()
    }

    /// Reads the next event. After a failure the state is as it was, so the step can be tried
    /// again on a longer text.
    #[inline]
    pub fn next(&mut self, scan: &mut Scanner) -> Result<Event, ScanFailed> {
        if self.due != Due::Value
            && let Some(&closer) = self.closers.last()
        {
            if !scan.next_entry(self.due == Due::FirstEntry, closer)? {
                self.closers.pop();
                self.due = Due::LaterEntry;
                return Ok(Event::Close);
            }
            if closer == b'}' {
                let key = scan.key()?;
                self.due = Due::Value;
                return Ok(Event::Key(key));
            }
        }
        let event = self.value(scan)?;
        self.due = match event {
            Event::Open(_) => Due::FirstEntry,
            _ => Due::LaterEntry,
        };
        Ok(event)
    }

    #[inline]
    fn value(&mut self, scan: &mut Scanner) -> Result<Event, ScanFailed> {
        let byte = scan.peek()?;
        self.token_start = scan.pos;
        match byte {
            b'{' | b'[' => {
                scan.open()?;
                self.closers.push(if byte == b'{' { b'}' } else { b']' });
                Ok(Event::Open(byte))
            }
            b'-' | b'0'..=b'9' => {
                scan.number()?;
                Ok(Event::Number)
            }
            _ if scan.at_string() => Ok(Event::String),
            _ => self.word(scan),
        }
    }

    fn word(&self, scan: &mut Scanner) -> Result<Event, ScanFailed> {
        let earlier_flaw = scan.flaw;
        if scan.literal().is_ok() {
            return Ok(Event::Literal);
        }
        if !self.allows_bare_words || scan.bare_word().is_none() {
            return Err(ScanFailed);
        }
        scan.flaw = earlier_flaw;
        scan.skipped_word.get_or_insert(self.token_start);
        Ok(Event::BareWord)
    }

    /// Reads one whole value. `see` gets each event, and the text of each key and string.
    #[inline]
    pub fn run(
        &mut self,
        scan: &mut Scanner,
        mut see: impl FnMut(&Self, Event, &str),
    ) -> Result<(), ScanFailed> {
        self.closers.clear();
        loop {
            let event = self.next(scan)?;
            match event {
                Event::Key(key) => see(self, event, scan.get(key)),
                Event::String => {
                    let text = scan.string()?;
                    see(self, event, scan.get(text));
                }
                _ => see(self, event, ""),
            }
            if self.closers.is_empty() {
                return Ok(());
            }
        }
    }
}
