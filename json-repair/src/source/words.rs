//! Finds a run of words in a text, whatever their case and whatever stands between them.

use std::ops::Range;

use crate::shape::spelling::atoms::{self, Atoms, Class};

pub(super) struct WordIndex {
    /// For each atom of the text, the hash of its folded form.
    hashes: Vec<u64>,
    /// The positions of the atoms, sorted by hash and then by position.
    by_hash: Vec<usize>,
}

/// FNV-1a, which is quick on short words.
fn hash(atom: &str) -> u64 {
    const START: u64 = 0xcbf2_9ce4_8422_2325;
    let mix = |hash: u64, c: char| (hash ^ u64::from(c)).wrapping_mul(0x100_0000_01b3);
    if atom.is_ascii() {
        atom.chars()
            .map(|c| c.to_ascii_lowercase())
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
        let mut by_hash: Vec<_> = (0..hashes.len()).collect();
        by_hash.sort_unstable_by_key(|&position| (hashes[position], position));
        Self { hashes, by_hash }
    }

    fn positions(&self, hash: u64) -> &[usize] {
        let start = self.by_hash.partition_point(|&at| self.hashes[at] < hash);
        let end = self.by_hash.partition_point(|&at| self.hashes[at] <= hash);
        &self.by_hash[start..end]
    }

    /// Each run of the text's atoms that equals the atoms of `wanted`, in order.
    pub fn find(&self, wanted: Atoms) -> impl Iterator<Item = Range<usize>> + use<'_> {
        let wanted = hashes(wanted);
        // Starting from the rarest word keeps a search short in a long text.
        let anchors = wanted.iter().map(|&hash| self.positions(hash)).enumerate();
        let rarest = anchors.min_by_key(|(_, positions)| positions.len());
        let (offset, positions) = rarest.unwrap_or_default();
        positions.iter().filter_map(move |position| {
            let first = position.checked_sub(offset)?;
            let run = first..first + wanted.len();
            (self.hashes.get(run.clone())? == wanted).then_some(run)
        })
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
