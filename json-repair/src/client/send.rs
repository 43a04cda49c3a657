//! Gets one request answered, through rate limits, server faults and time-outs.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use futures_timer::Delay;

use super::handle::Client;
use super::limits::Limits;
use super::stream::{Retry, Watcher};
use crate::model::{ErrorKind, ModelError, Reply, Request};
use crate::session::Report;

/// A server that asks for a longer wait gets an error instead, which says so.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub(super) async fn send(
    client: &Client,
    limits: Option<&Limits>,
    request: &mut Request,
    shape: &std::sync::Arc<crate::shape::Shape>,
    mut watcher: Option<&mut (dyn Watcher + '_)>,
    report: &mut Report,
) -> Result<Reply, ModelError> {
    let (shared, settings) = (&client.shared, &client.settings);
    let mut retries = 0;
    loop {
        let reservation = match limits.and_then(|limits| limits.budget.as_ref()) {
            Some(budget) => {
                let is_untried =
                    report.attempts.is_empty() && report.refused_modes.is_empty() && retries == 0;
                let kind = if is_untried {
                    ErrorKind::NotTried
                } else {
                    ErrorKind::Budget
                };
                Some(
                    budget
                        .reserve(request)
                        .await
                        .ok_or_else(|| budget.error(kind))?,
                )
            }
            None => None,
        };
        shared
            .pause
            .wait(limits.and_then(|limits| limits.pace.as_deref()))
            .await;
        let result = match &mut watcher {
            Some(watcher) => {
                watcher.begin(shape);
                shared
                    .model
                    .stream(request, &mut |text: &str| watcher.text(text))
                    .await
            }
            None => shared.model.complete(request).await,
        };
        if let Some(reservation) = reservation {
            reservation.settle(&result);
        }
        let error = match result {
            Err(error) if error.kind().is_transient() => error,
            result => return result,
        };
        let wait = error
            .retry_after()
            .unwrap_or_else(|| backoff(settings.first_backoff, retries));
        if error.retry_after().is_some_and(|wait| wait > LONGEST_WAIT) {
            return Err(ModelError::new(
                error.kind(),
                format!("{error} (the server asks to wait {} s)", wait.as_secs()),
            ));
        }
        if error.kind() == ErrorKind::RateLimited {
            shared.pause.extend(wait);
        }
        if retries == settings.max_retries {
            return Err(error);
        }
        tracing::debug!(kind = ?error.kind(), ?wait, "sending again");
        retries += 1;
        report.transport_retries += 1;
        if let Some(watcher) = watcher.as_mut().filter(|watcher| watcher.has_shown()) {
            watcher.retry(Retry::new(error.to_string(), None));
        }
        Delay::new(wait).await;
    }
}

/// Doubles up to 16 times the first, less up to a quarter so that clients do not return together.
fn backoff(first: Duration, retries: u32) -> Duration {
    let jitter = RandomState::new().hash_one(retries) as f64 / u64::MAX as f64;
    first
        .min(LONGEST_WAIT)
        .saturating_mul(1 << retries.min(4))
        .mul_f64(1.0 - jitter / 4.0)
}
