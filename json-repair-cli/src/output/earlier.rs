//! Decides which results of earlier runs stand, and refuses to mix in those of another job.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::Path;

use super::form::Form;
use super::journal::{Digest, Journal, Task};
use super::mirror::Unexplained;
use crate::input::{Input, Inputs, Layout};
use crate::record::Cause;
use crate::stop::{Stop, say};

pub const START_AGAIN: &str = "give another --out, or delete the file to start again";

/// The offsets of entries in the journal, by the position of their input.
pub type Offsets = BTreeMap<usize, u64>;

/// What earlier runs left.
#[derive(Default)]
pub struct Earlier {
    /// The offsets of the entries that need not be asked for again, by their input and its position.
    results: BTreeMap<(Digest, usize), u64>,
    /// The inputs that have a value, each with the offset of an entry. This run must have them all.
    with_value: BTreeMap<Digest, u64>,
    /// The models and settings, other than this run's, that gave a value.
    other_calls: BTreeSet<String>,
}

impl Earlier {
    /// Refuses a file with a line that no run wrote, since that line would be lost.
    pub fn read(path: &Path, journal: &mut Journal, call: &str) -> Result<Self, Stop> {
        let mut lines = Unexplained::read(path).map_err(|error| Stop::misuse_of(path, error))?;
        let mut earlier = Self::default();
        let end = journal.read_entries(|offset, entry| {
            for form in Form::ALL {
                if !lines.is_empty() {
                    lines.explain(&form.line(&entry.record));
                }
            }
            // Another model or other settings may do better where these failed.
            let stands = match &entry.record.error {
                Some(failure) => failure.cause == Cause::Call && entry.call == call,
                None => true,
            };
            if let Some(position) = entry.moved_from {
                earlier.results.remove(&(entry.input, position));
            }
            if stands {
                earlier
                    .results
                    .insert((entry.input, entry.position), offset);
            }
            if entry.record.error.is_none() {
                earlier.with_value.insert(entry.input, offset);
                earlier.other_calls.insert(entry.call);
            }
        })?;
        if let Some(number) = lines.first_number() {
            let cause = format!(
                "line {number} is not one that this command wrote; give another --out, or empty the file to have it written again from {}",
                journal.path.display()
            );
            return Err(Stop::misuse_of(path, cause));
        }
        journal.cut_to(end)?;
        earlier.other_calls.remove(call);
        Ok(earlier)
    }

    /// A file with nothing but failures may go to another task, since nothing is lost by that.
    pub fn check_task(&self, path: &Path, earlier: &Task, task: &Task) -> Result<(), Stop> {
        if self.with_value.is_empty() || earlier == task {
            return Ok(());
        }
        let other = if earlier.schema == task.schema {
            "other instructions"
        } else {
            "another schema"
        };
        Err(Stop::misuse_of(
            path,
            format!("it has values for {other}; {START_AGAIN}"),
        ))
    }

    /// Finds each result's input, which may have moved as others were put in or taken out.
    pub fn match_with(
        mut self,
        inputs: &mut Inputs,
        path: &Path,
        journal: &Journal,
    ) -> Result<Offsets, Stop> {
        let mut kept = Offsets::new();
        if self.results.is_empty() {
            return Ok(kept);
        }
        inputs.keep_for_rereading()?;
        let mut moved = Vec::new();
        inputs.for_each(|input| {
            let digest = digest_of(&input);
            self.with_value.remove(&digest);
            if let Some(offset) = self.results.remove(&(digest, input.position)) {
                kept.insert(input.position, offset);
            } else if self.any_result_of(digest).is_some() {
                moved.push((digest, input.position));
            }
            ControlFlow::Continue(())
        });
        // These come last, so that an input never takes the result of its twin.
        for (digest, position) in moved {
            if let Some(offset) = self
                .any_result_of(digest)
                .and_then(|key| self.results.remove(&key))
            {
                kept.insert(position, offset);
            }
        }

        if let Some(&offset) = self.with_value.values().min() {
            let id = journal.entry_at(offset)?.record.id;
            let or_renamed = match inputs.layout {
                Layout::OneText => ", or its path is written in another way",
                Layout::Lines | Layout::LabelledLines => "",
            };
            let cause = format!(
                "it has values for other input: the text with the id {id} has changed or gone{or_renamed}; {START_AGAIN}"
            );
            return Err(Stop::misuse_of(path, cause));
        }
        for other in self.other_calls {
            say(format_args!(
                "note: {} keeps the values that it has from a run with {other}",
                path.display()
            ));
        }
        Ok(kept)
    }

    fn any_result_of(&self, digest: Digest) -> Option<(Digest, usize)> {
        let mut entries = self.results.range((digest, 0)..=(digest, usize::MAX));
        entries.next().map(|(key, _)| *key)
    }
}

/// An id that is only the input's position is left out, since it changes when the input moves.
pub fn digest_of(input: &Input) -> Digest {
    let id = if input.has_own_id { input.id.get() } else { "" };
    match &input.text {
        Ok(text) => Digest::of(&[id, text]),
        Err(_) => Digest::of(&[id]),
    }
}
