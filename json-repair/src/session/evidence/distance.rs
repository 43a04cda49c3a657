//! How far apart two places of a text are, for telling which values belong to one record.

use std::ops::Range;

use memchr::memmem;

/// What parts one record from the next, with how many bytes further away a value counts beyond it.
const BREAKS: [(&str, usize); 5] = [
    ("\n", 40),
    ("。", 40),
    ("；", 40),
    ("\n\n", 120),
    ("\n\r\n", 120),
];
/// Breaks count in so many bytes.
const LONGEST_LOOK: usize = 1_000;

/// Where each break of a text ends, with the weight of all the breaks up to there.
pub(super) struct Breaks(Vec<(usize, usize)>);

impl Breaks {
    pub fn new(text: &str) -> Self {
        let mut breaks = Vec::new();
        for (mark, weight) in BREAKS {
            let starts = memmem::find_iter(text.as_bytes(), mark);
            breaks.extend(starts.map(|start| (start + mark.len(), weight)));
        }
        breaks.sort();
        let mut total = 0;
        for (_, weight) in &mut breaks {
            total += *weight;
            *weight = total;
        }
        Self(breaks)
    }

    /// The bytes between two places, and more for each break there.
    pub fn distance(&self, one: &Range<usize>, other: &Range<usize>) -> usize {
        let gap = gap(one, other);
        let near_end = gap.start + gap.len().min(LONGEST_LOOK);
        gap.len() + self.weight_up_to(near_end) - self.weight_up_to(gap.start)
    }

    fn weight_up_to(&self, offset: usize) -> usize {
        let count = self.0.partition_point(|&(end, _)| end <= offset);
        self.0[..count].last().map_or(0, |&(_, total)| total)
    }
}

/// What lies between two places. It is empty if they overlap.
pub(super) fn gap(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.end.min(other.end)..one.start.max(other.start)
}

/// Where the paragraph that holds `offset` starts, if that is near.
pub(super) fn paragraph_start(text: &str, offset: usize) -> usize {
    let start = offset.saturating_sub(LONGEST_LOOK);
    let before = &text.as_bytes()[start..offset];
    let is_blank_line = |&at: &usize| matches!(before[at + 1..], [b'\n', ..] | [b'\r', b'\n', ..]);
    let mut line_ends = memchr::memrchr_iter(b'\n', before);
    start + line_ends.find(is_blank_line).unwrap_or(0)
}
