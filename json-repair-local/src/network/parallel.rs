//! Work for the threads that candle multiplies on. Other threads would compete with their spinning.

use std::sync::{Mutex, PoisonError};

/// Calls `work` with each of `items`.
pub(super) fn for_each<I: Iterator + Send>(items: I, work: impl Fn(I::Item) + Sync) {
    let items = Mutex::new(items);
    let take = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
    candle_core::utils::barrier_pool().execute(|_| {
        while let Some(item) = take() {
            work(item);
        }
    });
}
