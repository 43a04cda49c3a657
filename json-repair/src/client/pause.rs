//! The wait that a server's rate limit imposes on every call of a client.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::lock::lock;

/// A wait that the clock could not hold is cut to this.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// Nothing is sent until this time.
#[derive(Default)]
pub(super) struct Pause(Mutex<Option<Instant>>);

impl Pause {
    pub fn extend(&self, wait: Duration) {
        let end = Instant::now() + wait.min(LONGEST);
        let mut until = lock(&self.0);
        *until = until.max(Some(end));
    }

    /// `None` once it is over.
    pub fn left(&self) -> Option<Duration> {
        let until = (*lock(&self.0))?;
        until.checked_duration_since(Instant::now())
    }
}
