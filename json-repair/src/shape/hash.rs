use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// A 64-bit hash that is the same throughout the process.
pub(crate) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
