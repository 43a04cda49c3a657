//! Cuts a long text into chunks at its own boundaries.

use std::ops::Range;

use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

/// Bytes follow tokens across scripts more closely than characters do.
struct Bytes;

impl ChunkSizer for Bytes {
    fn size(&self, chunk: &str) -> usize {
        chunk.len()
    }
}

/// The chunks of `text[within]`, in order and with only white space between them. Each ends at the
/// strongest boundary that keeps it to `most_bytes`: a section, a paragraph, a line, a sentence or a word.
pub(crate) fn split(text: &str, within: Range<usize>, most_bytes: usize) -> Vec<Range<usize>> {
    let splitter = TextSplitter::new(ChunkConfig::new(most_bytes).with_sizer(Bytes));
    let mut chunks = Vec::new();
    let mut start = within.start;
    loop {
        start = within.end - text[start..within.end].trim_start().len();
        // The splitter looks through all the rest of its text for each chunk, which is quadratic, so
        // it is shown little more than one chunk at a time.
        let sight = start.saturating_add(most_bytes).saturating_add(LOOK_AHEAD);
        let end = next_character(text, sight.min(within.end));
        let Some((offset, chunk)) = splitter.chunk_indices(&text[start..end]).next() else {
            return chunks;
        };
        let chunk = start + offset..start + offset + chunk.len();
        start = chunk.end;
        chunks.push(chunk);
    }
}

/// Enough to tell what sort of boundary a chunk of the greatest size would end at.
const LOOK_AHEAD: usize = 64;

/// Two blank lines end a section.
const SECTION_BREAKS: [&str; 2] = ["\n\n\n", "\n\r\n\r\n"];

/// The sections of `text` from `start` on. A very short one is a heading, and goes with the next.
pub(crate) fn sections(text: &str, mut start: usize) -> Vec<Range<usize>> {
    const LONGEST_HEADING: usize = 60;
    let mut sections = Vec::new();
    for at in memchr::memchr_iter(b'\n', text.as_bytes()) {
        let is_break = SECTION_BREAKS
            .iter()
            .any(|mark| text[at..].starts_with(mark));
        if is_break && at > start + LONGEST_HEADING {
            sections.push(start..at);
            start = at;
        }
    }
    sections.push(start..text.len());
    sections
}

/// Whether a section starts at `at`.
pub(crate) fn starts_section(text: &str, at: usize) -> bool {
    let space = &text[text[..at].trim_end().len()..at];
    SECTION_BREAKS.iter().any(|mark| space.contains(mark))
}

/// Marks that a piece of text starts after, the strongest first.
const BOUNDARIES: [&[&str]; 5] = [
    &SECTION_BREAKS,
    &["\n\n", "\n\r\n"],
    &["\n"],
    &[". ", "! ", "? ", "。", "！", "？"],
    &[" "],
];

/// Where to start reading so as to see what leads up to `at`: at the strongest boundary among the
/// `most_bytes` before it, and at the earliest of those.
pub(crate) fn lead_in(text: &str, at: usize, most_bytes: usize) -> usize {
    let Some(earliest) = at.checked_sub(most_bytes) else {
        return 0;
    };
    let earliest = next_character(text, earliest);
    let before = text[earliest..at].trim_end();
    let first_of = |marks: &[&str]| {
        let ends = marks
            .iter()
            .filter_map(|mark| Some(before.find(mark)? + mark.len()));
        ends.filter(|end| *end < before.len()).min()
    };
    let start = earliest + BOUNDARIES.into_iter().find_map(first_of).unwrap_or(0);
    at - text[start..at].trim_start().len()
}

/// `place` with up to `most_bytes` of the text on each side.
pub(crate) fn surroundings(text: &str, place: Range<usize>, most_bytes: usize) -> Range<usize> {
    let mut end = next_character(text, text.len().min(place.end + most_bytes));
    // A word that is cut short could be read as another.
    if end < text.len()
        && let Some(space) = text[place.end..end].rfind(char::is_whitespace)
    {
        end = place.end + space;
    }
    lead_in(text, place.start, most_bytes)..end
}

pub(crate) fn has_blank_line(text: &str) -> bool {
    text.contains("\n\n") || text.contains("\n\r\n")
}

/// The first boundary of a character at or after `offset`.
fn next_character(text: &str, mut offset: usize) -> usize {
    while !text.is_char_boundary(offset) {
        offset += 1;
    }
    offset
}
