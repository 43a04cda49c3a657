//! The questions that follow the reading of a chunk: about a doubt, a dispute or a repair.

use super::document::Document;
use super::visit::{Failure, Log, Visit};
use crate::check::Issue;
use crate::client::drive::Given;
use crate::model::{ErrorKind, Strength};
use crate::session::chunks::{Claim, Dispute, Doubt, Ruling, assemble, check_untyped, chunk_shape};
use crate::session::{Error, Scope, Task};

impl Document {
    /// Puts to the model the items of a chunk that the text does not bear out.
    pub async fn clear_up_doubt(&self, visit: &mut Visit) {
        // A small model stands by such items at random, so it is not asked.
        if self.strength == Strength::MayBeSmall {
            visit.harvest.set_leaked_items_aside(&self.examples);
            // Instructions may ask for records to be written.
            if self.client.settings.instructions.is_none() {
                visit.harvest.set_foreign_items_aside();
            }
        }
        let Some(doubt) = Doubt::about(&visit.harvest.claims) else {
            return;
        };
        let scope = Scope::Question(doubt.question.clone());
        let mut job = self.job(
            &doubt.shape(),
            self.source.slice(visit.range.clone()),
            scope,
        );
        let mut answer = None;
        if let Some(repairs) = self.repairs_left(visit.calls()).checked_sub(1) {
            job.client = job.client.max_repairs(repairs);
            let mut asked = self
                .finish(job, Task::Doubt, visit.range.clone(), check_untyped)
                .await;
            visit.log.append(&mut asked.log);
            match asked.failure {
                None => answer = Some(asked.harvest.claims),
                Some(Failure::OfChunk(error)) if error.kind() != ErrorKind::Invalid => {
                    visit.failure = Some(Failure::OfChunk(error));
                }
                Some(_) => {}
            }
        }
        doubt.settle(answer.as_deref(), &mut visit.harvest);
    }

    /// Asks the model, with the passages in view, which of the rivals holds.
    pub async fn settle(&self, dispute: &Dispute, log: &mut Log) -> Result<Ruling, Error> {
        let shape = dispute.shape(chunk_shape(&self.shape));
        let (text, question) = dispute.text_and_question(&self.source, &shape);
        let job = self.job(&shape, text, Scope::Question(question));
        let mut visit = self
            .finish(job, Task::Dispute, dispute.range(&self.text), check_untyped)
            .await;
        log.append(&mut visit.log);
        match visit.failure {
            None => Ok(dispute.ruling(visit.harvest.claims.pop(), self.strength)),
            Some(Failure::OfChunk(error)) if error.kind() != ErrorKind::Invalid => Err(error),
            Some(_) => Ok(Ruling::Unsettled),
        }
    }

    /// Makes one call to repair `claim` in its chunk, for `issues` that only the merged value showed.
    /// It gives `None` if the model left the claim out.
    pub async fn repair(
        &self,
        claim: &Claim,
        issues: Vec<Issue>,
        log: &mut Log,
    ) -> Result<Option<Claim>, Error> {
        let shape = chunk_shape(&self.shape);
        let mut alone = [claim.clone()];
        alone[0].issues = issues;
        let assembly = assemble(shape, &alone);
        let Some(reply) = assembly.json() else {
            return Ok(None);
        };
        let scope = Scope::Chunk {
            is_divisible: false,
            may_stop: false,
        };
        let mut job = self.job(shape, self.source.slice(claim.chunk.clone()), scope);
        job.client = job.client.max_repairs(1);
        job.given = Some(Given {
            reply,
            issues: assembly.issues(&alone),
        });
        let mut visit = self
            .finish(job, Task::Repair, claim.chunk.clone(), check_untyped)
            .await;
        log.append(&mut visit.log);
        if let Some(Failure::OfClaims(error) | Failure::OfChunk(error)) = visit.failure {
            return Err(error);
        }
        let mut claims = visit.harvest.claims.into_iter();
        Ok(claims.find(|new| new.may_replace(claim)))
    }
}
