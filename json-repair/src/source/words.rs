//! Finds a run of words in a text, whatever their case and whatever stands between them.

use std::ops::Range;
use std::sync::OnceLock;

use crate::shape::QuickMap;
use crate::shape::spelling::atoms::{self, Atoms, Class};

/// A word that occurs so seldom is quickest to try at each of its positions.
const FEW_POSITIONS: usize = 64;
/// The positions of a common word are told apart by so many atoms.
const LONGEST_SEQUEL: usize = 32;

/// What a search is for, without what makes no difference to it.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Phrase {
    /// The symbols before the first atom, which is all of a phrase that has none.
    pub lead: String,
    /// The hash of each atom's folded form.
    pub words: Vec<u64>,
    /// The symbols after the last atom.
    pub tail: String,
}

impl Phrase {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        let all = atoms::split(text);
        let start = all.first().map_or(text.len(), |first| first.span.start);
        let end = all.last().map_or(text.len(), |last| last.span.end);
        Self {
            lead: text[..start].to_owned(),
            words: hashes(Atoms { text, all: &all }),
            tail: text[end..].to_owned(),
        }
    }
}

pub(super) struct WordIndex {
    /// For each atom of the text, the hash of its folded form.
    hashes: Vec<u64>,
    words: QuickMap<u64, Word>,
}

/// Where one word is among the atoms of the text.
#[derive(Default)]
struct Word {
    positions: Vec<usize>,
    /// The same positions, sorted by the atoms from there on.
    by_sequel: OnceLock<Vec<usize>>,
}

/// FNV-1a, which is quick on short words.
fn hash(atom: &str) -> u64 {
    const START: u64 = 0xcbf2_9ce4_8422_2325;
    let mix = |hash: u64, c: char| (hash ^ u64::from(c)).wrapping_mul(0x100_0000_01b3);
    if atom.is_ascii() {
        atom.bytes()
            .map(|byte| char::from(byte.to_ascii_lowercase()))
            .fold(START, mix)
    } else {
        atoms::folded(atom).fold(START, mix)
    }
}

fn hashes(atoms: Atoms) -> Vec<u64> {
    let texts = atoms.all.iter().map(|atom| &atoms.text[atom.span.clone()]);
    texts.map(hash).collect()
}

impl WordIndex {
    pub fn new(atoms: Atoms) -> Self {
        let hashes = hashes(atoms);
        let mut words: QuickMap<_, Word> = QuickMap::default();
        for (position, &hash) in hashes.iter().enumerate() {
            words.entry(hash).or_default().positions.push(position);
        }
        Self { hashes, words }
    }

    /// Each run of the text's atoms that has the hashes `wanted`, in order.
    pub fn find(&self, wanted: &[u64]) -> Vec<Range<usize>> {
        let (offset, positions) = self.candidates(wanted).unwrap_or_default();
        let run_around = |position: &usize| {
            let first = position.checked_sub(offset)?;
            let run = first..first + wanted.len();
            (self.hashes.get(run.clone())? == wanted).then_some(run)
        };
        let mut runs: Vec<_> = positions.iter().filter_map(run_around).collect();
        runs.sort_unstable_by_key(|run| run.start);
        runs
    }

    /// The index of one word of `wanted`, and the positions at which that word may be a part of it.
    /// `None` if the text lacks a word.
    fn candidates(&self, wanted: &[u64]) -> Option<(usize, &[usize])> {
        let words = wanted.iter().map(|hash| self.words.get(hash));
        let words: Vec<_> = words.collect::<Option<_>>()?;
        let numbered = words.iter().enumerate();
        let (index, rarest) = numbered.min_by_key(|(_, word)| word.positions.len())?;
        if wanted.len() == 1 || rarest.positions.len() <= FEW_POSITIONS {
            return Some((index, &rarest.positions));
        }
        // Thousands of names can be made of a few common words, such as `row 3, seat 12`.
        Some((0, self.going_on_as(words[0], wanted)))
    }

    /// The positions of `word` at which the text starts as `wanted` does.
    fn going_on_as<'w>(&self, word: &'w Word, wanted: &[u64]) -> &'w [usize] {
        let sequel = |at: usize, len: usize| &self.hashes[at..self.hashes.len().min(at + len)];
        let sorted = word.by_sequel.get_or_init(|| {
            let mut positions = word.positions.clone();
            positions.sort_unstable_by_key(|&at| sequel(at, LONGEST_SEQUEL));
            positions
        });
        let wanted = &wanted[..wanted.len().min(LONGEST_SEQUEL)];
        let start = sorted.partition_point(|&at| sequel(at, wanted.len()) < wanted);
        let end = sorted.partition_point(|&at| sequel(at, wanted.len()) <= wanted);
        &sorted[start..end]
    }
}

/// Whether a cut before the atom at `index` falls inside a code such as `A1B2`. A word and a number
/// that only touch each other, as in `500mg` or `EUR12`, are two tokens.
pub(super) fn cuts_a_code(atoms: Atoms, index: usize) -> bool {
    let joins_previous = |index: usize| {
        let (Some(previous), Some(atom)) = (index.checked_sub(1), atoms.all.get(index)) else {
            return false;
        };
        let is_cased = ![atoms.all[previous].class, atom.class].contains(&Class::Uncased);
        is_cased && atoms.gap_after(previous).is_empty()
    };
    joins_previous(index) && (joins_previous(index - 1) || joins_previous(index + 1))
}
