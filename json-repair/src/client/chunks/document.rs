//! A long document, and the job that each call about it is.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use super::visit::{Failure, Visit};
use crate::client::drive::Job;
use crate::client::handle::Client;
use crate::client::limits::{Budget, Limits, Pace};
use crate::model::{ErrorKind, ModelError, Strength};
use crate::session::chunks::{Check, Harvest, check_part, has_list_root, has_wide_items};
use crate::session::{Error, Example, Input, Machine, Scope, Task};
use crate::shape::Shape;
use crate::source::{Text, sections, split};

const LEAST_CHUNK_BYTES: usize = 16;

/// How the user wants a document read.
#[derive(Clone)]
pub(in crate::client) struct Plan {
    pub concurrency: usize,
    pub chunk_bytes: Option<usize>,
    pub pace: Option<Arc<Pace>>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            concurrency: 8,
            chunk_bytes: None,
            pace: None,
        }
    }
}

/// A small model overlooks most of a list in more than a few paragraphs. Nothing is known of an
/// unknown model's context, so its chunks fit one of 4,096 tokens.
fn default_chunk_bytes(strength: Strength, shape: &Shape) -> usize {
    match strength {
        Strength::MayBeSmall if has_list_root(shape) => 1_200,
        Strength::MayBeSmall => 2_000,
        Strength::Unknown => 6_000,
        Strength::Strong => 24_000,
    }
}

pub(super) struct Document {
    pub source: Text,
    /// All of the source that can be evidence. Ranges count its bytes.
    pub text: Arc<str>,
    pub shape: Arc<Shape>,
    pub client: Client,
    pub concurrency: usize,
    pub strength: Strength,
    pub chunk_bytes: usize,
    /// No chunk reaches from one section into another.
    pub keeps_sections_apart: bool,
    pub examples: Vec<Example>,
    limits: Vec<Arc<Limits>>,
    pub check: Check,
    started: Instant,
    /// A chunk of this length has not fitted the context, so no longer one is sent.
    pub overflows_at: AtomicUsize,
}

impl Document {
    pub fn new(job: Job, plan: Plan, check: Check) -> Result<Self, Error> {
        let input = &job.machine.state.input;
        let text = match (job.misuse, &input.text) {
            (Some(misuse), _) => return Err(misuse.into()),
            (None, Some(text)) if job.given.is_none() && input.attachments.is_empty() => text,
            _ => {
                let message =
                    "`in_chunks` splits a text, so it cannot go with `attach` or `repair`";
                return Err(Error::config(message));
            }
        };
        if input.is_blank() {
            let message = "the text is blank, so the model could only invent a value";
            return Err(ModelError::new(ErrorKind::EmptyText, message).into());
        }
        let mut client = job.client;
        let budget = client.settings_mut().token_budget.take();
        let dollars = client.purse.dollars.take();
        let mut limits = job.limits;
        let own_limits = Limits {
            pace: plan.pace,
            budget: budget.map(|tokens| Arc::new(Budget::new(tokens))),
            cost_budget: dollars.map(|dollars| Arc::new(Budget::in_dollars(dollars))),
        };
        limits.push(Arc::new(own_limits));
        let shape = job.machine.shape();
        let strength = job.machine.support()?.strength;
        let chunk_bytes = plan
            .chunk_bytes
            .unwrap_or(default_chunk_bytes(strength, shape));
        Ok(Self {
            source: text.clone(),
            text: Arc::clone(text.said()),
            shape: Arc::clone(shape),
            client,
            concurrency: plan.concurrency,
            strength,
            chunk_bytes: chunk_bytes.max(LEAST_CHUNK_BYTES),
            keeps_sections_apart: strength == Strength::MayBeSmall
                && plan.chunk_bytes.is_none()
                && has_wide_items(shape),
            examples: input.examples.clone(),
            limits,
            check,
            started: Instant::now(),
            overflows_at: AtomicUsize::new(usize::MAX),
        })
    }

    /// The document's chunks, without their overlaps.
    pub fn chunks(&self) -> Vec<Range<usize>> {
        let chunks_of = |range| split(&self.text, range, self.chunk_bytes);
        if !self.keeps_sections_apart {
            return chunks_of(self.start()..self.text.len());
        }
        sections(&self.text, self.start())
            .into_iter()
            .flat_map(chunks_of)
            .collect()
    }

    /// Where the text starts, after any byte order mark.
    pub fn start(&self) -> usize {
        self.text.len() - self.text.trim_start_matches('\u{feff}').len()
    }

    /// How many more calls the cap allows a chunk that has had `calls`.
    pub fn repairs_left(&self, calls: usize) -> u32 {
        let calls = u32::try_from(calls).unwrap_or(u32::MAX);
        self.client
            .settings
            .max_repairs
            .saturating_add(1)
            .saturating_sub(calls)
    }

    /// A job about `text`, under the deadline and the limits of the whole document.
    pub fn job(&self, shape: &Arc<Shape>, text: Text, scope: Scope) -> Job {
        let mut client = self.client.clone();
        let mut misuse = None;
        if let Some(deadline) = &mut client.patience.deadline {
            if self.started.elapsed() >= *deadline {
                let message = format!("the deadline of {deadline:?} passed");
                misuse = Some(ModelError::new(ErrorKind::Deadline, message));
            }
            *deadline = deadline.saturating_sub(self.started.elapsed());
        }
        let modes = client.shared.model.modes();
        let settings = Arc::clone(&client.settings);
        let mut machine = Machine::new(Arc::clone(shape), Input::of(text), modes, settings);
        machine.state.input.scope = scope;
        let mut job = Job::new(client, machine);
        job.limits.clone_from(&self.limits);
        job.misuse = misuse;
        job
    }

    /// Runs the job, and takes its answer apart.
    pub async fn finish(
        &self,
        mut job: Job,
        task: Task,
        range: Range<usize>,
        check: Check,
    ) -> Visit {
        let mut read = check_part(check);
        let ended = job.run(&mut read, None).await;
        let machine = job.machine;
        let (harvest, failure) = match ended {
            _ if machine.state.report.found_nothing => (Harvest::default(), None),
            Ok(_) => match machine.harvest(range.clone()) {
                Some(harvest) => (harvest, None),
                None => {
                    let cause =
                        ModelError::new(ErrorKind::Invalid, "the reply cannot be taken apart");
                    (
                        Harvest::default(),
                        Some(Failure::OfChunk(machine.error(cause, &mut read))),
                    )
                }
            },
            Err(error) => match machine.salvage(range.clone(), &mut read) {
                Some(harvest) if error.kind() == ErrorKind::Invalid => {
                    (harvest, Some(Failure::OfClaims(error)))
                }
                harvest => (harvest.unwrap_or_default(), Some(Failure::OfChunk(error))),
            },
        };
        Visit {
            was_stopped: machine.has_stopped_list && !machine.state.report.found_nothing,
            log: vec![(task, range.clone(), machine.state.report)],
            range,
            harvest,
            failure,
        }
    }
}
