//! Notices that a map may have a key twice, without keeping its keys.

use std::cell::Cell;
use std::mem;

/// So few hashes are quickest to compare pair by pair.
const FEW_HASHES: usize = 16;

/// The most hashes that a thread keeps room for between replies.
const MOST_SPARE_ROOM: usize = 1 << 13;

thread_local! {
    /// The buffer of the last reply. Growing a new one for each costs more than the hashing does.
    static SPARE: Cell<Vec<u64>> = const { Cell::new(Vec::new()) };
}

/// A hash of each key of the maps that are open, the innermost last.
#[derive(Default)]
pub(super) struct KeyHashes(Vec<u64>);

impl KeyHashes {
    /// Makes ready for the keys of one more map, and gives where they will start.
    #[inline]
    pub fn open_map(&mut self) -> usize {
        if self.0.capacity() == 0 {
            self.take_spare();
        }
        self.len()
    }

    #[inline(never)]
    fn take_spare(&mut self) {
        self.0 = SPARE.try_with(Cell::take).unwrap_or_default();
    }

    #[inline(never)]
    fn leave_as_spare(&mut self) {
        self.0.clear();
        // A thread that is ending has no use for it.
        let _ = SPARE.try_with(|spare| spare.set(mem::take(&mut self.0)));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn push(&mut self, hash: u64) {
        self.0.push(hash);
    }

    #[inline]
    pub fn since(&self, from: usize) -> &[u64] {
        &self.0[from..]
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    /// Forgets the keys from `from` on, and gives the sorted hashes that came more than once.
    #[inline]
    pub fn close_map(&mut self, from: usize) -> Vec<u64> {
        let hashes = self.since(from);
        let repeated = if hashes.len() <= FEW_HASHES && are_distinct(hashes) {
            Vec::new()
        } else {
            self.repeats_since(from)
        };
        self.truncate(from);
        repeated
    }

    /// The sorted hashes that come more than once. Those from `from` on are spoilt.
    #[inline(never)]
    fn repeats_since(&mut self, from: usize) -> Vec<u64> {
        // Two tables of bits rule out nearly every hash, which spares sorting them all.
        let count = self.len() - from;
        let words = (count / 2).next_power_of_two();
        self.0.reserve_exact(2 * words);
        self.0.resize(self.len() + 2 * words, 0);
        let (hashes, tables) = self.0[from..].split_at_mut(count);
        let (seen, seen_again) = tables.split_at_mut(words);

        let place = |hash: u64| ((hash >> 6) as usize & (words - 1), 1u64 << (hash & 63));
        for &hash in hashes.iter() {
            let (word, bit) = place(hash);
            seen_again[word] |= seen[word] & bit;
            seen[word] |= bit;
        }
        let mut kept = 0;
        for index in 0..count {
            let (word, bit) = place(hashes[index]);
            if seen_again[word] & bit != 0 {
                hashes[kept] = hashes[index];
                kept += 1;
            }
        }
        let candidates = &mut hashes[..kept];
        candidates.sort_unstable();
        let repeats = candidates.chunk_by(u64::eq).filter(|run| run.len() > 1);
        repeats.map(|run| run[0]).collect()
    }
}

impl Drop for KeyHashes {
    #[inline]
    fn drop(&mut self) {
        if (1..=MOST_SPARE_ROOM).contains(&self.0.capacity()) {
            self.leave_as_spare();
        }
    }
}

#[inline]
fn are_distinct(mut hashes: &[u64]) -> bool {
    while let [first, rest @ ..] = hashes {
        if rest.iter().any(|other| other == first) {
            return false;
        }
        hashes = rest;
    }
    true
}

/// Quick rather than strong: equal hashes lead to a second look, and at worst to a refusal.
#[inline]
pub(super) fn quick_hash(bytes: &[u8]) -> u64 {
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * u128::from(MIXER);
        product as u64 ^ (product >> 64) as u64
    };
    let mut hash = MIXER.wrapping_mul(bytes.len() as u64 + 1);
    let last_word = match bytes.last_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => short_word(bytes),
    };
    for word in bytes.as_chunks().0 {
        hash = mix(hash, u64::from_le_bytes(*word));
    }
    mix(hash, last_word)
}

/// Fewer than eight bytes as one word. The pieces overlap, so that no loop is needed.
#[inline]
fn short_word(bytes: &[u8]) -> u64 {
    if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        return u64::from(u32::from_le_bytes(*head)) << 32 | u64::from(u32::from_le_bytes(*tail));
    }
    let [first, ..] = bytes else {
        return 0;
    };
    let middle = bytes[bytes.len() / 2];
    let last = bytes[bytes.len() - 1];
    u64::from(u32::from_le_bytes([*first, middle, last, 0]))
}
