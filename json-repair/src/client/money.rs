//! What a client's calls cost, and the budget of one extraction in money.

use std::sync::Arc;

use super::handle::Client;
use super::limits::{Budget, Quote};
use crate::advice::Advice;
use crate::model::{
    Cost, ErrorKind, ModelError, Price, Processing, Reply, Request, Usage, list_cost,
};

/// The budget in money of each extraction.
#[derive(Clone, Default)]
pub(super) struct Purse {
    pub dollars: Option<f64>,
    /// What one extraction has spent. The clients that make its calls share it.
    pub ledger: Option<Arc<Budget>>,
}

impl Purse {
    /// Starts to count for an extraction, unless this is a part of one that has started.
    pub fn open(&mut self) {
        if self.ledger.is_none() {
            let budget = self.dollars.map(Budget::of_one_extraction);
            self.ledger = budget.map(Arc::new);
        }
    }
}

impl Client {
    /// Your own price for this client's model, in place of the vendor's list price.
    ///
    /// A price belongs to one model, so in a chain of fallbacks set it on each client before `or`.
    pub fn price(mut self, price: Price) -> Self {
        self.price = Some(price);
        self
    }

    /// What `reply` cost: at your own price if there is one, else what the model says, else at the
    /// list price.
    pub fn cost_of(&self, reply: &Reply, processing: Processing) -> Cost {
        if self.price == Some(Price::FREE) {
            return Cost::ZERO;
        }
        if !reply.usage.is_counted() || (self.price.is_none() && reply.cost != Cost::UNKNOWN) {
            return reply.cost;
        }
        self.cost_of_usage(reply.usage, reply.model.as_deref(), processing)
    }

    /// The `served` model comes first, since a deployment or a router may go by any name.
    fn cost_of_usage(&self, usage: Usage, served: Option<&str>, processing: Processing) -> Cost {
        if let Some(price) = &self.price {
            return price.cost(usage, processing);
        }
        let Some((provider, requested)) = self.shared.model.name().split_once('/') else {
            return Cost::UNKNOWN;
        };
        let other = served.filter(|served| *served != requested);
        let models = other.into_iter().chain([requested]);
        models
            .map(|model| list_cost(provider, model, usage, processing))
            .find(|cost| *cost != Cost::UNKNOWN)
            .unwrap_or(Cost::UNKNOWN)
    }

    /// The most that `request` can cost, in billionths of a dollar.
    pub(super) fn quote(&self, request: &Request) -> Result<Quote, ModelError> {
        self.quote_for_input(request.estimated_input_tokens())
    }

    fn quote_for_input(&self, tokens: u64) -> Result<Quote, ModelError> {
        const SAMPLE_OUTPUT: u64 = 1_000_000;
        let nanos = |usage| self.cost_of_usage(usage, None, Processing::Direct).nanos();
        let plain = Usage::new(tokens, 0);
        let written = Usage {
            cache_written: tokens,
            ..plain
        };
        let with_output = Usage::new(tokens, SAMPLE_OUTPUT);
        let (Some(plain), Some(written), Some(with_output)) =
            (nanos(plain), nanos(written), nanos(with_output))
        else {
            let message = format!(
                "the price of {} is not known, so a budget in money cannot be kept; \
                 {}, or use a budget in tokens",
                self.shared.model.name(),
                Advice::SetPrice
            );
            return Err(ModelError::new(ErrorKind::Config, message));
        };
        Ok(Quote {
            input: plain.max(written),
            per_output_token: with_output.saturating_sub(plain) as f64 / SAMPLE_OUTPUT as f64,
        })
    }

    /// Refuses a price that is no amount, and any of `budgets` that could not be kept with this model.
    pub(super) fn check_money<'b>(
        &self,
        budgets: impl IntoIterator<Item = &'b Budget>,
    ) -> Result<(), ModelError> {
        if let Some(price) = self.price.filter(|price| !price.is_valid()) {
            let message = format!("a rate cannot be negative or infinite, as in {price:?}");
            return Err(ModelError::new(ErrorKind::Config, message));
        }
        for budget in budgets.into_iter().filter(|budget| budget.is_in_money()) {
            budget.check()?;
            self.quote_for_input(1_000)?;
        }
        Ok(())
    }
}
