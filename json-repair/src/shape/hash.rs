use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use foldhash::fast::RandomState;

/// For an entry for each word of a text or value of an answer, where the standard hash would take
/// a sixth of the time. This one is seeded at random too.
pub(crate) type QuickMap<K, V> = HashMap<K, V, RandomState>;
pub(crate) type QuickSet<T> = HashSet<T, RandomState>;

/// A 64-bit hash that is the same throughout the process.
pub(crate) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
