//! Turns one round of a part into the next: each session takes its reply, and asks again if it must.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::answers::Answers;
use super::folder::{Kind, give_way, give_way_at, unreadable};
use super::job::Job;
use super::round::{RoundWriter, Row, Rows, Stage, request_line};
use super::state::{Halt, Part, Spent, State};
use crate::advice::Advice;
use crate::client::extraction::Extraction;
use crate::model::{ErrorKind, ModelError, Processing, Reply, Request};
use crate::session::{Machine, Verdict};
use crate::shape::shaped::Shaped;

/// What an ended batch gave.
pub(super) struct Harvest {
    pub answers: Answers,
    /// Why a request may have no result.
    pub silence: String,
}

/// What a round's replies add up to.
#[derive(Default)]
struct Tally {
    spent: Spent,
    /// An error that every other request would meet too.
    obstacle: Option<ModelError>,
}

impl<T: Shaped + DeserializeOwned + Send, R> Job<T, R> {
    /// Writes the next round of the part at `place`, and commits it together with `state`, so that a
    /// kill leaves all or nothing of it. With no `harvest`, the requests are only written anew.
    ///
    /// It gives any error in the results that should keep the job from sending more for now.
    pub(super) async fn next_round(
        &mut self,
        place: usize,
        mut harvest: Option<Harvest>,
        mut state: State,
    ) -> Result<Option<ModelError>, ModelError> {
        let old = &self.state.parts[place];
        let new = Part::new(old.number, old.round + 1, old.first);
        let limits = self.limits_under(&state);
        let mut round = RoundWriter::new(new, &*self.service, limits, &self.folder)?;
        let mut rows = Rows::open(&self.folder, old)?;
        let mut tally = Tally::default();
        for index in old.indices() {
            give_way_at(index).await;
            let row = rows.next_row()?;
            let is_due = match row.stage {
                Stage::Asked | Stage::Held => true,
                Stage::Interrupted(_) => old.reopens,
                Stage::Succeeded | Stage::Failed(_) => false,
            };
            if !is_due {
                round.add(&row)?;
                continue;
            }
            let mut extraction = rows.resume(&row, &self.call)?;
            let mut retries = row.retries;
            let ending = match (&row.stage, &mut harvest) {
                (Stage::Asked, Some(harvest)) => {
                    let machine = &mut extraction.job.machine;
                    let answer = self.answer(index, machine, harvest, &mut tally.spent)?;
                    take(&mut extraction, answer, &mut retries, &mut tally).await
                }
                (Stage::Interrupted(_), _) => {
                    retries = 0;
                    reopen(&mut extraction).await
                }
                _ => None,
            };
            let mut session = extraction.job.machine;
            let stage = match (ending, state.halt) {
                (Some(ending), _) => ending,
                (None, Some(halt)) => Stage::Interrupted(cancelled(halt)),
                (None, None) => round.ask(index, &mut session)?,
            };
            self.count_outcome(&stage, &mut session);
            round.add_session(Row {
                index,
                stage,
                retries,
                session,
            })?;
        }

        let old_files = Kind::OURS.map(|kind| old.file(kind));
        state.parts[place] = round.finish()?;
        state.spent = state.spent + tally.spent;
        state.lessons = self.service.lessons();
        give_way().await;
        self.commit(state)?;
        give_way().await;
        drop(rows);
        for name in old_files {
            self.folder.remove(&name)?;
        }
        Ok(tally.obstacle)
    }

    /// What the batch answered to the session's request. The outer error is the disk's.
    fn answer(
        &self,
        index: usize,
        machine: &mut Machine,
        harvest: &mut Harvest,
        spent: &mut Spent,
    ) -> Result<Result<Reply, ModelError>, ModelError> {
        let lines = harvest.answers.lines_for(index);
        let lines = lines.map_err(|error| unreadable(self.folder.root(), error))?;
        let answer = machine
            .request()
            .and_then(|request| self.read_lines(&lines, &request, &harvest.silence, spent));
        Ok(answer)
    }

    /// A reply goes before an error. Two replies that differ cannot both be the request's.
    fn read_lines(
        &self,
        lines: &[String],
        request: &Request,
        silence: &str,
        spent: &mut Spent,
    ) -> Result<Reply, ModelError> {
        let mut replies = Vec::new();
        let mut failure = None;
        for line in lines {
            match self.service.reply(line, request) {
                Ok(mut reply) => {
                    reply.cost = self.call.client.cost_of(&reply, Processing::Batch);
                    *spent = *spent + Spent::on(&reply);
                    replies.push(reply);
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let unavailable = |message| ModelError::new(ErrorKind::Unavailable, message);
        let Some(reply) = replies.pop() else {
            return Err(failure.unwrap_or_else(|| unavailable(silence)));
        };
        let differs = |other: &Reply| other.text != reply.text || other.finish != reply.finish;
        if replies.iter().any(differs) {
            return Err(unavailable("the batch has different replies with its id"));
        }
        Ok(reply)
    }

    /// Writes the part's requests again, under the same ids, in place of a file that was lost.
    pub(super) async fn restore_requests(&mut self, place: usize) -> Result<(), ModelError> {
        let part = &self.state.parts[place];
        let mut file = self.folder.create(&part.file(Kind::Requests))?;
        let mut rows = Rows::open(&self.folder, part)?;
        let mut bytes = 0;
        for index in part.indices() {
            give_way_at(index).await;
            let row = rows.next_row()?;
            if matches!(row.stage, Stage::Asked) {
                let mut machine = rows.resume(&row, &self.call)?.job.machine;
                let line = request_line(&*self.service, &part.id_of(index), &mut machine)?;
                file.write_line(&line)?;
                bytes += line.len() as u64 + 1;
            }
        }
        file.commit()?;
        let mut state = self.state.clone();
        state.parts[place].bytes = bytes;
        self.commit(state)
    }

    /// Adds a text that has ended to the statistics. One that is only interrupted may yet go on.
    pub(super) fn count_outcome(&self, stage: &Stage, session: &mut Machine) {
        let report = &mut session.state.report;
        match stage {
            Stage::Succeeded => {}
            Stage::Failed(_) => report.end_without_value(),
            Stage::Asked | Stage::Held | Stage::Interrupted(_) => return,
        }
        self.call.client.shared.tally.add_outcome(report);
    }
}

/// Hands the session its answer, and gives its last stage if it has nothing more to ask.
async fn take<T: Shaped + DeserializeOwned + Send>(
    extraction: &mut Extraction<T>,
    answer: Result<Reply, ModelError>,
    retries: &mut u32,
    tally: &mut Tally,
) -> Option<Stage> {
    let Extraction { job, slot, .. } = extraction;
    let error = match answer {
        Ok(reply) => {
            *retries = 0;
            return ending(job.take(reply, Duration::ZERO, slot).await);
        }
        Err(error) => error,
    };
    match error.kind() {
        // The text is not at fault, so it waits until the user has seen to the account.
        ErrorKind::Auth | ErrorKind::Quota | ErrorKind::UnknownModel => {
            tally.obstacle.get_or_insert(error);
            None
        }
        kind if kind.is_transient() && *retries < job.client.patience.max_retries => {
            *retries += 1;
            job.machine.state.report.transport_retries += 1;
            None
        }
        kind if kind.is_transient() => {
            Some(Stage::Interrupted(error.advising(Advice::RetryFailed)))
        }
        _ => job.machine.failed(error).err().map(Stage::Failed),
    }
}

/// A session that was interrupted in the user's checks has its value, and needs only them again.
async fn reopen<T: Shaped + DeserializeOwned + Send>(
    extraction: &mut Extraction<T>,
) -> Option<Stage> {
    let verdict = extraction.read_stored();
    let Extraction { job, slot, .. } = extraction;
    ending(job.checked(verdict, slot).await)
}

fn ending(verdict: Result<Verdict, ModelError>) -> Option<Stage> {
    match verdict {
        Ok(Verdict::AskAgain) => None,
        Ok(Verdict::Accepted(_) | Verdict::Empty) => Some(Stage::Succeeded),
        Err(cause) if cause.kind() == ErrorKind::CheckFailed => {
            Some(Stage::Interrupted(cause.advising(Advice::RetryFailed)))
        }
        Err(cause) => Some(Stage::Failed(cause)),
    }
}

fn cancelled(halt: Halt) -> ModelError {
    let message = match halt {
        Halt::Cancelled => "the job was cancelled",
        Halt::CancelledElsewhere => "a batch of the job was cancelled at the service",
    };
    ModelError::new(ErrorKind::NotTried, message).advising(Advice::RetryFailed)
}
