//! What a stream has shown up to one moment.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The JSON so far. Making one costs the same however long the reply is, because all snapshots of
/// a reply share one buffer that only grows.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(super) buffer: Arc<Mutex<String>>,
    pub(super) len: usize,
    /// The quote and brackets that make the JSON well formed.
    pub(super) closers: String,
}

pub(super) fn lock(buffer: &Mutex<String>) -> MutexGuard<'_, String> {
    buffer.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Snapshot {
    pub fn json(&self) -> String {
        [&lock(&self.buffer)[..self.len], &self.closers].concat()
    }
}
