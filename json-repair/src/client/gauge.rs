//! How a model's own count of tokens compares with our estimate, which errs high.

use std::sync::Mutex;

use super::lock::lock;
use crate::model::{Reply, Request, Usage, estimate_tokens};

/// Tells the usage of a reply that was stopped before the server could count it.
#[derive(Default)]
pub(super) struct Gauge(Mutex<Totals>);

#[derive(Default)]
struct Totals {
    estimated: Usage,
    counted: Usage,
}

impl Gauge {
    pub fn learn(&self, request: &Request, reply: &Reply) {
        // Reasoning is counted, but is not in the text.
        if !reply.usage.is_counted() || reply.usage.output == 0 || reply.usage.reasoning > 0 {
            return;
        }
        let mut totals = lock(&self.0);
        totals.estimated = totals.estimated + estimate(request, &reply.text);
        totals.counted = totals.counted + reply.usage;
    }

    /// Until a reply has been counted, this is the high estimate.
    pub fn usage(&self, request: &Request, text: &str) -> Usage {
        let scaled = |tokens: u64, counted: u64, estimated: u64| match estimated {
            0 => tokens,
            _ => (tokens as f64 * counted as f64 / estimated as f64).ceil() as u64,
        };
        let Totals { estimated, counted } = *lock(&self.0);
        let high = estimate(request, text);
        Usage::new(
            scaled(high.input, counted.input, estimated.input).min(high.input),
            scaled(high.output, counted.output, estimated.output).min(high.output),
        )
    }
}

fn estimate(request: &Request, text: &str) -> Usage {
    Usage::new(request.estimated_input_tokens(), estimate_tokens(text))
}
