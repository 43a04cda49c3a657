//! Reads JSON Lines, or the array or indented objects that people save in their place.

use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::ControlFlow;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::text::{BOM, check_start, not_utf8, without_bom};

/// The members of a line that the command uses, each just as it is written.
#[derive(Deserialize)]
pub struct Line {
    #[serde(default, deserialize_with = "even_if_null")]
    pub id: Option<Box<RawValue>>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub text: Option<Box<RawValue>>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub gold: Option<Box<RawValue>>,
}

/// Takes a place such as "line 3", or none for the whole file, and what is there.
pub type Take<'a> = dyn FnMut(Option<String>, Result<Line, String>) -> ControlFlow<()> + 'a;

/// Gives every line to `take`. Whatever cannot be read is given too, as an error.
pub fn read(file: impl Read, take: &mut Take) -> ControlFlow<()> {
    let mut file = BufReader::new(file);
    let read = Start::read(&mut file).and_then(|start| {
        if let Err(cause) = check_start(&start.bytes) {
            return Ok(take(None, Err(cause)));
        }
        let is_document = start.is_document();
        // The blank lines go back in, so that the numbers of the others are the editor's.
        let blanks = io::repeat(b'\n').take(start.blank_lines);
        let file = BufReader::new(blanks.chain(Cursor::new(start.bytes)).chain(file));
        if is_document {
            return Ok(read_document(file, take));
        }
        read_lines(file, take)
    });
    read.unwrap_or_else(|error| take(None, Err(error.to_string())))
}

/// Whether `text` starts as a file does that [`read`] is for.
pub fn starts_with_line(text: &str) -> bool {
    let text = text.trim_start();
    let items = text.strip_prefix('[').unwrap_or(text);
    let mut values = serde_json::Deserializer::from_str(items).into_iter::<&RawValue>();
    let first = values.next().and_then(Result::ok);
    first.is_some_and(|first| Line::parse(first).is_ok_and(|line| line.text.is_some()))
}

/// The beginning of the first line that is not blank.
struct Start {
    blank_lines: u64,
    bytes: Vec<u8>,
}

impl Start {
    /// An array may be one endless line, so only this much is looked at.
    const MOST_BYTES: u64 = 4096;

    fn read(file: &mut impl BufRead) -> io::Result<Self> {
        let mut blank_lines = 0;
        loop {
            let mut bytes = Vec::new();
            let length = file.take(Self::MOST_BYTES).read_until(b'\n', &mut bytes)?;
            while bytes.starts_with(BOM.as_bytes()) {
                bytes.drain(..BOM.len());
            }
            if length == 0 || !bytes.trim_ascii().is_empty() {
                return Ok(Self { blank_lines, bytes });
            }
            blank_lines += u64::from(bytes.ends_with(b"\n"));
        }
    }

    /// Whether values may run over several lines.
    fn is_document(&self) -> bool {
        let line = self.bytes.trim_ascii();
        line == b"{" || line.starts_with(b"[")
    }
}

/// A line that is at fault costs only itself.
fn read_lines(mut file: impl BufRead, take: &mut Take) -> io::Result<ControlFlow<()>> {
    let mut bytes = Vec::new();
    for number in 1_u64.. {
        bytes.clear();
        if file.read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let mut take_here = |line| take(Some(format!("line {number}")), line);
        let flow = match std::str::from_utf8(&bytes) {
            Ok(line) => read_line(without_bom(line), &mut take_here),
            Err(error) => take_here(Err(not_utf8(bytes[error.valid_up_to()]))),
        };
        if flow.is_break() {
            return Ok(flow);
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// A line has several objects if a file with no final newline was joined to the next.
fn read_line(
    line: &str,
    take: &mut dyn FnMut(Result<Line, String>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    for value in serde_json::Deserializer::from_str(line.trim_end()).into_iter::<&RawValue>() {
        match value {
            Ok(value) if value.get().starts_with('{') => take(Line::parse(value))?,
            Ok(value) => return take(Line::parse(value)),
            Err(error) => {
                let cause = format!(
                    "it is not JSON: {} at column {}",
                    cause_of(&error),
                    error.column()
                );
                return take(Err(cause));
            }
        }
    }
    ControlFlow::Continue(())
}

/// Reads arrays and objects, an item at a time. There is no telling where to go on after a fault.
fn read_document(file: impl Read, take: &mut Take) -> ControlFlow<()> {
    let mut items = Items {
        take,
        count: 0,
        flow: ControlFlow::Continue(()),
    };
    let mut json = serde_json::Deserializer::from_reader(file);
    while json.end().is_err() {
        if let Err(error) = json.deserialize_any(&mut items) {
            items.flow?;
            let cause = format!(
                "{} at column {}, so the rest of the file is not read",
                cause_of(&error),
                error.column()
            );
            return (items.take)(Some(format!("line {}", error.line())), Err(cause));
        }
    }
    ControlFlow::Continue(())
}

struct Items<'a, 'b> {
    take: &'a mut Take<'b>,
    count: u64,
    flow: ControlFlow<()>,
}

impl Items<'_, '_> {
    fn give<E: de::Error>(&mut self, line: Result<Line, String>) -> Result<(), E> {
        self.count += 1;
        self.flow = (self.take)(Some(format!("item {}", self.count)), line);
        match self.flow {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(E::custom("no more items are wanted")),
        }
    }
}

impl<'de> Visitor<'de> for &mut Items<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with a \"text\"")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            self.give(Line::parse(&item))?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<(), A::Error> {
        let line = Line::deserialize(MapAccessDeserializer::new(members))?;
        self.give(Ok(line))
    }
}

impl Line {
    fn parse(value: &RawValue) -> Result<Self, String> {
        // serde would take a list for the members in their order.
        if !value.get().starts_with('{') {
            return Err(format!(
                "it is {}, not an object with a \"text\"",
                sort_of(value)
            ));
        }
        serde_json::from_str(value.get()).map_err(|error| cause_of(&error))
    }

    pub fn decoded_text(&self) -> Result<String, String> {
        let text = self.text.as_deref().ok_or("it has no \"text\"")?;
        if !text.get().starts_with('"') {
            return Err(format!("its \"text\" is {}, not a string", sort_of(text)));
        }
        // Escapes were checked when the line was read, all but the pairing of surrogates.
        serde_json::from_str(text.get()).map_err(|_| {
            "its \"text\" has half of a surrogate pair, which is no character".to_owned()
        })
    }
}

fn even_if_null<'de, D: Deserializer<'de>>(member: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(member).map(Some)
}

fn sort_of(value: &RawValue) -> &'static str {
    match value.get().bytes().next() {
        Some(b'{') => "an object",
        Some(b'[') => "a list",
        Some(b'"') => "a string",
        Some(b't' | b'f') => "a bool",
        Some(b'n') => "null",
        _ => "a number",
    }
}

/// The message without serde_json's position, which may not be one in the file.
pub fn cause_of(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).to_owned()
}
