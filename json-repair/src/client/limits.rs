//! The limits of a bulk job, which each of its requests waits for.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::lock::lock;
use crate::model::{ErrorKind, ModelError, Reply, Request};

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

    /// Books the next free turn, and gives the wait until then.
    pub fn take_turn(&self) -> Duration {
        let now = Instant::now();
        let mut next = lock(&self.next);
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
/// A request is not worth sending with less room than this, unless it asks for less.
const LEAST_OUTPUT: u64 = 64;

impl Budget {
    pub fn new(total: u64) -> Self {
        Self {
            total,
            ledger: Mutex::default(),
        }
    }

    /// Waits until the request fits beside those under way. One that never will is an error of this
    /// `kind`, which leaves the rest of the budget to shorter texts.
    pub async fn reserve(
        &self,
        request: &mut Request,
        kind: ErrorKind,
    ) -> Result<Reservation<'_>, ModelError> {
        let input = request.estimated_input_tokens();
        let wanted = u64::from(request.max_output_tokens.unwrap_or(OUTPUT_LIMIT_IF_UNSET));
        let Some(output) = poll_fn(|cx| self.poll_room(input, wanted, cx)).await else {
            let left = self.total - lock(&self.ledger).spent;
            let message = format!(
                "the next call needs about {input} tokens of input, and {left} are left of the job's budget of {}",
                self.total
            );
            return Err(ModelError::new(kind, message));
        };
        request.max_output_tokens = u32::try_from(output).ok();
        let reserved = input + output;
        Ok(Reservation {
            budget: self,
            reserved,
            input,
            cost: reserved,
        })
    }

    /// Reserves the input and as much of the `wanted` output as there will ever be room for.
    fn poll_room(&self, input: u64, wanted: u64, cx: &Context) -> Poll<Option<u64>> {
        let mut ledger = lock(&self.ledger);
        let room_when_alone = (self.total - ledger.spent).saturating_sub(input);
        if room_when_alone < wanted.min(LEAST_OUTPUT) {
            return Poll::Ready(None);
        }
        let output = room_when_alone.saturating_sub(ledger.reserved).min(wanted);
        if output < wanted && ledger.reserved > 0 {
            ledger.waiting.push(cx.waker().clone());
            return Poll::Pending;
        }
        ledger.reserved += input + output;
        Poll::Ready(Some(output))
    }
}

impl Reservation<'_> {
    /// A call that failed is charged its input, and one that timed out all that it reserved.
    pub fn settle(mut self, result: &Result<Reply, ModelError>) {
        self.cost = match result {
            Ok(reply) => reply.charge(self.input),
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
