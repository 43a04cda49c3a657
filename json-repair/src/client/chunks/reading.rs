//! Reads one chunk, again or in smaller ones if that is what it takes.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::document::Document;
use super::visit::{Failure, Log, Visit};
use crate::model::ErrorKind;
use crate::session::chunks::{Check, check_untyped, chunk_shape, has_list_root};
use crate::session::{Error, Scope, Task};
use crate::source::{lead_in, split, starts_section};

/// A chunk overlaps the one before by up to its size divided by this.
const OVERLAP_DIVISOR: usize = 8;
/// A chunk is not split again once it is this short, since its length cannot be the trouble.
const LEAST_DIVISIBLE_BYTES: usize = 256;

impl Document {
    /// Reads the chunk `whole`, in as many smaller ones as it takes.
    pub async fn visit(&self, whole: Range<usize>) -> Vec<Visit> {
        let mut visits = Vec::new();
        let mut log = Log::new();
        let mut pending = vec![(whole, self.chunk_bytes)];
        while let Some((core, size)) = pending.pop() {
            let is_divisible = core.len() > LEAST_DIVISIBLE_BYTES;
            if !is_divisible || core.len() < self.overflows_at.load(Ordering::Relaxed) {
                let mut visit = self
                    .read_with_overlap(core.clone(), size, is_divisible)
                    .await;
                log.append(&mut visit.log);
                if !is_divisible || !visit.needs_less_text() {
                    visit.log = std::mem::take(&mut log);
                    visits.push(visit);
                    continue;
                }
                if visit.has_overflowed() {
                    // Chunks differ a little in length, so those that are nearly as long would fail too.
                    self.overflows_at
                        .fetch_min(core.len() * 3 / 4, Ordering::Relaxed);
                }
            }
            // A little over half leaves room to find a boundary.
            let size = core.len() * 3 / 5;
            let halves = split(&self.text, core, size).into_iter().rev();
            pending.extend(halves.map(|half| (half, size)));
        }
        visits
    }

    /// Items without evidence cannot be told from their repeats, so they are read without an overlap.
    async fn read_with_overlap(
        &self,
        core: Range<usize>,
        size: usize,
        is_divisible: bool,
    ) -> Visit {
        let start = if self.keeps_sections_apart && starts_section(&self.text, core.start) {
            core.start
        } else {
            lead_in(&self.text, core.start, size / OVERLAP_DIVISOR)
        };
        let visit = self.read(Task::Chunk, start..core.end, is_divisible).await;
        let has_overlap = !self.text[start..core.start].trim().is_empty();
        if !visit.has_only_items_without_evidence() || !has_overlap || visit.failure.is_some() {
            return visit;
        }
        self.read(Task::Chunk, core, is_divisible)
            .await
            .after(visit)
    }

    /// Reads from a little before `tear` to `end`, in one piece.
    pub async fn read_across(&self, tear: usize, end: usize) -> Visit {
        let start = lead_in(&self.text, tear, self.chunk_bytes / OVERLAP_DIVISOR);
        self.read(Task::Seam, start..end, false).await
    }

    /// A list that was stopped is whole only if it does turn out to have run on.
    async fn read(&self, task: Task, range: Range<usize>, is_divisible: bool) -> Visit {
        let scope = |may_stop| Scope::Chunk {
            is_divisible,
            may_stop,
        };
        let visit = self.ask(task, range.clone(), scope(true)).await;
        if visit.failure.is_some()
            || !visit.was_stopped
            || visit.harvest.ends_in_what_was_set_aside()
        {
            return visit;
        }
        self.ask(task, range, scope(false)).await.after(visit)
    }

    async fn ask(&self, task: Task, range: Range<usize>, scope: Scope) -> Visit {
        let text = self.source.slice(range.clone());
        // A chunk of a conversation can fall between two turns.
        if text.is_blank() {
            return Visit::of_nothing(range);
        }
        let new_job = || {
            let mut job = self.job(chunk_shape(&self.shape), text.clone(), scope.clone());
            job.machine.state.input.examples.clone_from(&self.examples);
            job
        };
        let check = self.check_for_chunks();
        let mut visit = self.finish(new_job(), task, range.clone(), check).await;
        // A chunk that cannot be split has one more chance, in other words, to get out of a loop.
        let is_divisible = matches!(scope, Scope::Chunk { is_divisible, .. } if is_divisible);
        let has_looped = visit.error().map(Error::kind) == Some(ErrorKind::Repeating);
        let repairs = self.repairs_left(visit.calls()).checked_sub(1);
        if let Some(repairs) = repairs.filter(|_| has_looped && !is_divisible) {
            let mut job = new_job();
            job.client = job.client.max_repairs(repairs);
            job.machine.reword();
            visit = self.finish(job, task, range, check).await.after(visit);
        }
        if !matches!(visit.failure, Some(Failure::OfChunk(_))) {
            self.clear_up_doubt(&mut visit).await;
        }
        visit
    }

    /// A part of a list can be built as the user's type. A part of a record cannot.
    fn check_for_chunks(&self) -> Check {
        if has_list_root(&self.shape) {
            self.check
        } else {
            check_untyped
        }
    }
}
