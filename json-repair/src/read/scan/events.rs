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
}

#[derive(Default)]
pub(in crate::read) struct Events {
    closers: Vec<u8>,
    /// An entry or a closer is due rather than a value; `true` before the first entry.
    between: Option<bool>,
    /// Where the last value began.
    pub token_start: usize,
}

impl Events {
    /// How many brackets are open.
    pub fn depth(&self) -> usize {
        self.closers.len()
    }

    /// On a halt the state is as it was, so the step can be tried again on a longer text.
    #[inline]
    pub fn next(&mut self, scan: &mut Scanner) -> Result<Event, ScanFailed> {
        if let (Some(first), Some(&closer)) = (self.between, self.closers.last()) {
            if !scan.next_entry(first, closer)? {
                self.closers.pop();
                self.between = Some(false);
                return Ok(Event::Close);
            }
            if closer == b'}' {
                let key = scan.key()?;
                self.between = None;
                return Ok(Event::Key(key));
            }
        }
        let byte = scan.peek()?;
        self.token_start = scan.pos;
        let event = match byte {
            bracket @ (b'{' | b'[') => {
                scan.open()?;
                self.closers.push(if bracket == b'{' { b'}' } else { b']' });
                Event::Open(bracket)
            }
            b'-' | b'0'..=b'9' => scan.number().map(|_| Event::Number)?,
            _ if scan.at_string() => Event::String,
            _ => scan.literal().map(|_| Event::Literal)?,
        };
        self.between = Some(matches!(event, Event::Open(_)));
        Ok(event)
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
