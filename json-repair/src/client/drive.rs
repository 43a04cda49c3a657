//! Runs a session against a model. Every public driver ends up here.

use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_timer::Delay;
use futures_util::future::{Either, select};
use tracing::Instrument;

use super::handle::Client;
use super::limits::Limits;
use super::refusals::Refusal;
use super::send::Sender;
use super::watcher::{Retry, Watcher};
use crate::model::{ErrorKind, ModelError, Reply};
use crate::session::{Error, Machine, ReadAs, Report, Verdict};

/// One extraction, whatever its type.
pub(super) struct Job {
    pub client: Client,
    pub machine: Machine,
    /// A reply to start from.
    pub given: Option<String>,
    pub limits: Option<Arc<Limits>>,
    /// A mistake in how the call was built.
    pub misuse: Option<ModelError>,
}

impl Job {
    /// On success `read` has the value, and the range is its place in the last attempt's text.
    pub async fn run(
        mut self,
        read: &mut ReadAs<'_>,
        watcher: Option<&mut (dyn Watcher + '_)>,
    ) -> Result<(Report, Range<usize>), Error> {
        self.machine.state.settings = Arc::clone(&self.client.settings);
        let span = tracing::info_span!(
            "extract",
            output = self.machine.shape().name(),
            model = self.client.shared.model.name()
        );
        let deadline = self.client.patience.deadline;
        let attempts = self.attempts(read, watcher).instrument(span.clone());
        let ended = within(deadline, attempts).await;

        let _entered = span.enter();
        let report = &self.machine.state.report;
        let error = ended.as_ref().err().map(ModelError::kind);
        tracing::debug!(outcome = ?report.outcome(), calls = report.calls(), ?error, "finished");
        if error != Some(ErrorKind::NotTried) {
            self.client.shared.tally.add_outcome(report);
        }
        match ended {
            Ok(answer) => Ok((self.machine.state.report, answer)),
            Err(cause) => Err(self.machine.error(cause)),
        }
    }

    async fn attempts(
        &mut self,
        read: &mut ReadAs<'_>,
        mut watcher: Option<&mut (dyn Watcher + '_)>,
    ) -> Result<Range<usize>, ModelError> {
        if let Some(misuse) = self.misuse.take() {
            return Err(misuse);
        }
        if let Some(reply) = self.given.take() {
            let verdict = self.machine.given(reply, read);
            announce(&self.client, &self.machine.state.report);
            if let Verdict::Accepted(answer) = verdict? {
                return Ok(answer);
            }
        }
        self.skip_refused_modes()?;
        loop {
            let started = Instant::now();
            let reply = self.reply(watcher.as_deref_mut()).await?;
            let verdict = self.machine.receive(reply, started.elapsed(), read);
            let report = &self.machine.state.report;
            announce(&self.client, report);
            if let Verdict::Accepted(answer) = verdict? {
                return Ok(answer);
            }
            let error = report.attempts.last().and_then(|last| last.error.as_ref());
            if let (Some(watcher), Some(error)) = (&mut watcher, error) {
                watcher.retry(Retry::new(error.to_string(), Some(error.layer())));
            }
        }
    }

    fn skip_refused_modes(&mut self) -> Result<(), ModelError> {
        let refusals = &self.client.shared.refusals;
        while let Some(reason) =
            refusals.reason(self.machine.support()?.mode(), self.machine.shape())
        {
            if !self.machine.step_down(reason) {
                break;
            }
        }
        Ok(())
    }

    /// Sends the next request, in weaker modes if need be, until the model replies.
    async fn reply(
        &mut self,
        mut watcher: Option<&mut (dyn Watcher + '_)>,
    ) -> Result<Reply, ModelError> {
        let sender = Sender {
            client: &self.client,
            limits: self.limits.as_deref(),
        };
        let machine = &mut self.machine;
        let mut refusals = Vec::new();
        loop {
            let mut request = machine.request()?;
            // A reply of a few parts is no view of the value.
            let following = watcher
                .as_deref_mut()
                .and_then(|watcher| Some((watcher, machine.whole_shape()?)));
            let answer = sender
                .send(&mut request, following, &mut machine.state.report)
                .await;
            machine.sent_with_limit(request.max_output_tokens);
            let error = match answer {
                Ok(reply) => {
                    // Only a weaker mode that works shows that the mode was the trouble.
                    for refusal in refusals {
                        self.client.shared.refusals.remember(refusal);
                    }
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let refusal = Refusal::new(request.mode, machine.shape(), &error);
            machine.failed(error)?;
            if let Some(refusal) = refusal {
                tracing::info!(mode = %request.mode, "the server refused this mode; stepping down");
                refusals.push(refusal);
            }
        }
    }
}

async fn within<T>(
    deadline: Option<Duration>,
    work: impl Future<Output = Result<T, ModelError>>,
) -> Result<T, ModelError> {
    let Some(deadline) = deadline else {
        return work.await;
    };
    match select(pin!(work), Delay::new(deadline)).await {
        Either::Left((ended, _)) => ended,
        Either::Right(_) => Err(ModelError::new(
            ErrorKind::Deadline,
            format!("the deadline of {deadline:?} passed"),
        )),
    }
}

/// Tells the statistics, the log and the hooks of the latest attempt. The log gets no text: even an
/// issue's path can quote the reply.
fn announce(client: &Client, report: &Report) {
    let Some(attempt) = report.attempts.last() else {
        return;
    };
    client.shared.tally.add_attempt(attempt);
    tracing::debug!(
        number = report.attempts.len(),
        mode = %attempt.mode,
        finish = %attempt.finish,
        layer = attempt.layer().map(|layer| layer.as_str()),
        issues = attempt.issues().len(),
        fixes = attempt.fixes.len(),
        input_tokens = attempt.usage.input,
        output_tokens = attempt.usage.output,
        elapsed = ?attempt.elapsed,
        "attempt"
    );
    for hook in &client.hooks {
        hook(attempt);
    }
}
