//! Runs the loop against a model. Every public driver ends up here.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use futures_timer::Delay;
use futures_util::future::{Either, select};
use tracing::Instrument;

use super::handle::Client;
use super::limits::Limits;
use super::modes::Ladder;
use super::send::send;
use super::stream::{Retry, Watcher};
use crate::model::{ErrorKind, ModelError};
use crate::session::{Error, Machine, ReadAs, Report};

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
    /// On success, `read` has the value.
    pub async fn run(
        mut self,
        read: &mut ReadAs<'_>,
        watcher: Option<&mut (dyn Watcher + '_)>,
    ) -> Result<Report, Error> {
        self.machine.settings = Arc::clone(&self.client.settings);
        let span = tracing::info_span!(
            "extract",
            output = self.machine.shape().name(),
            model = self.client.shared.model.name()
        );
        let ended = match self.client.settings.deadline {
            None => self.attempts(read, watcher).instrument(span.clone()).await,
            Some(deadline) => match select(
                pin!(self.attempts(read, watcher).instrument(span.clone())),
                Delay::new(deadline),
            )
            .await
            {
                Either::Left((ended, _)) => ended,
                Either::Right(_) => Err(ModelError::new(
                    ErrorKind::Deadline,
                    format!("the deadline of {deadline:?} passed"),
                )),
            },
        };
        span.in_scope(|| {
            let report = &self.machine.report;
            tracing::debug!(outcome = ?report.outcome(), calls = report.calls(), error = ?ended.as_ref().err().map(ModelError::kind), "finished");
            if !ended.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotTried) {
                self.client.shared.tally.add_outcome(report);
            }
        });
        match ended {
            Ok(()) => Ok(self.machine.report),
            Err(cause) => Err(self.machine.fail(&cause)),
        }
    }

    async fn attempts(
        &mut self,
        read: &mut ReadAs<'_>,
        mut watcher: Option<&mut (dyn Watcher + '_)>,
    ) -> Result<(), ModelError> {
        self.misuse.take().map_or(Ok(()), Err)?;
        let (client, machine) = (&self.client, &mut self.machine);
        if let Some(reply) = self.given.take() {
            let verdict = machine.given(reply, read);
            announce(client, &machine.report);
            if verdict? {
                return Ok(());
            }
        }
        let shape = Arc::clone(machine.shape());
        let mut ladder = Ladder::new(
            &client.shared.refusals,
            client.shared.model.modes(),
            client.settings.mode,
            &shape,
            &mut machine.report,
        )?;
        loop {
            let mut request = machine.request(ladder.current())?;
            // A reply of a few parts is no view of the value.
            let following = watcher.as_deref_mut().filter(|_| machine.asks_for_whole());
            let started = Instant::now();
            let reply = match send(
                client,
                self.limits.as_deref(),
                &mut request,
                &machine.lowered,
                following,
                &mut machine.report,
            )
            .await
            {
                Ok(reply) => reply,
                Err(error) if ladder.step_down(&error, &mut machine.report) => continue,
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::ModeRejected | ErrorKind::SchemaRejected
                    ) =>
                {
                    return Err(ModelError::new(
                        error.kind(),
                        format!("{error}; `Mode::Auto` finds a mode that it takes"),
                    ));
                }
                Err(error) => return Err(error),
            };
            ladder.confirm();
            let verdict = machine.receive(&request, reply, started.elapsed(), read);
            announce(client, &machine.report);
            if verdict? {
                return Ok(());
            }
            if let (Some(watcher), Some(error)) = (
                &mut watcher,
                machine
                    .report
                    .attempts
                    .last()
                    .and_then(|last| last.error.as_ref()),
            ) {
                watcher.retry(Retry::new(error.to_string(), Some(error.layer())));
            }
        }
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
