//! What a request waits for before it is sent.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use futures_timer::Delay;

use super::handle::lock;
use crate::model::{ErrorKind, ModelError, Reply, Request, estimate_tokens};

/// After a rate limit, nothing is sent until this time.
#[derive(Default)]
pub(super) struct Pause(Mutex<Option<Instant>>);

impl Pause {
    pub fn extend(&self, wait: Duration) {
        let mut until = lock(&self.0);
        *until = (*until).max(Some(Instant::now() + wait));
    }

    fn left(&self) -> Option<Duration> {
        lock(&self.0).and_then(|until| until.checked_duration_since(Instant::now()))
    }

    /// Waits out the pause, and then for a turn under `pace`.
    pub async fn wait(&self, pace: Option<&Pace>) {
        loop {
            while let Some(left) = self.left() {
                Delay::new(left).await;
            }
            if let Some(wait) = pace.map(Pace::take_turn).filter(|wait| !wait.is_zero()) {
                Delay::new(wait).await;
            }
            if self.left().is_none() {
                return;
            }
        }
    }
}

/// Spaces a job's requests evenly.
pub(super) struct Pace {
    interval: Duration,
    next: Mutex<Instant>,
}

impl Pace {
    pub fn per_minute(requests: u32) -> Self {
        Self {
            interval: Duration::from_secs(60) / requests.max(1),
            next: Mutex::new(Instant::now()),
        }
    }

    fn take_turn(&self) -> Duration {
        let (now, mut next) = (Instant::now(), lock(&self.next));
        let turn = now.max(*next);
        *next = turn + self.interval;
        turn - now
    }
}

/// A job's limits.
#[derive(Clone, Default)]
pub(super) struct Limits {
    pub pace: Option<Arc<Pace>>,
    pub budget: Option<Arc<Budget>>,
}

/// A job's tokens. Each request reserves the most it can use, and gives back what it did not.
pub(super) struct Budget {
    total: u64,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    spent: u64,
    reserved: u64,
    is_exhausted: bool,
    waiting: Vec<Waker>,
}

pub(super) struct Reservation<'a> {
    budget: &'a Budget,
    reserved: u64,
    input: u64,
    /// What is charged on drop.
    cost: u64,
}

/// A reservation needs an output limit; a reply that needs more is cut off and asked for again.
const OUTPUT_LIMIT_IF_UNSET: u32 = 1_024;

impl Budget {
    pub fn new(total: u64) -> Self {
        Self {
            total,
            ledger: Mutex::default(),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        lock(&self.ledger).is_exhausted
    }

    pub fn error(&self, kind: ErrorKind) -> ModelError {
        ModelError::new(
            kind,
            format!("the job's budget of {} tokens is used up", self.total),
        )
    }

    /// Waits until the request fits beside those under way. `None` if it never will.
    pub async fn reserve(&self, request: &mut Request) -> Option<Reservation<'_>> {
        let input = request.estimated_input_tokens();
        let wanted = u64::from(request.max_output_tokens.unwrap_or(OUTPUT_LIMIT_IF_UNSET));
        let output = poll_fn(|cx| {
            let mut ledger = lock(&self.ledger);
            let output = self
                .total
                .saturating_sub(ledger.spent + ledger.reserved + input)
                .min(wanted);
            if output < wanted && ledger.reserved > 0 {
                ledger.waiting.push(cx.waker().clone());
                return Poll::Pending;
            }
            let fits = output >= wanted.min(64);
            ledger.is_exhausted |= !fits;
            ledger.reserved += if fits { input + output } else { 0 };
            Poll::Ready(fits.then_some(output))
        })
        .await?;
        request.max_output_tokens = u32::try_from(output).ok();
        Some(Reservation {
            budget: self,
            reserved: input + output,
            input,
            cost: input + output,
        })
    }
}

impl Reservation<'_> {
    /// A call that failed is charged its input, and one that timed out all that it reserved.
    pub fn settle(mut self, result: &Result<Reply, ModelError>) {
        self.cost = match result {
            Ok(reply) if reply.usage.total() > 0 => reply.usage.total(),
            Ok(reply) => self.input + estimate_tokens(&reply.text),
            Err(error) if error.kind() == ErrorKind::Timeout => self.reserved,
            Err(_) => self.input,
        };
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut ledger = lock(&self.budget.ledger);
        ledger.reserved -= self.reserved;
        ledger.spent = ledger
            .spent
            .saturating_add(self.cost)
            .min(self.budget.total);
        ledger.waiting.drain(..).for_each(Waker::wake);
    }
}
