//! What came of asking about one chunk.

use std::ops::Range;

use crate::model::ErrorKind;
use crate::session::chunks::Harvest;
use crate::session::{Error, Report, Task};

/// The calls that were made, each with its task and its bytes of the document.
pub(super) type Log = Vec<(Task, Range<usize>, Report)>;

/// What came of one chunk.
pub(super) struct Visit {
    /// The bytes that the model was shown.
    pub range: Range<usize>,
    pub harvest: Harvest,
    pub failure: Option<Failure>,
    pub log: Log,
    /// Its list was stopped because it seemed to run on.
    pub was_stopped: bool,
}

pub(super) enum Failure {
    /// Some claims have issues, and nothing else is wrong.
    OfClaims(Error),
    OfChunk(Error),
}

impl Visit {
    pub fn of_nothing(range: Range<usize>) -> Self {
        Self {
            range,
            harvest: Harvest::default(),
            failure: None,
            log: Log::new(),
            was_stopped: false,
        }
    }

    /// This, with the calls of the `earlier` visit that it replaces.
    pub fn after(mut self, earlier: Self) -> Self {
        self.log.splice(0..0, earlier.log);
        self
    }

    /// The calls about this very range, to the model that was asked last.
    pub fn calls(&self) -> usize {
        let own = self.log.iter().filter(|(_, range, _)| *range == self.range);
        own.map(|(.., report)| report.own_calls()).sum()
    }

    pub fn has_only_items_without_evidence(&self) -> bool {
        let mut items = self
            .harvest
            .claims
            .iter()
            .filter(|claim| claim.is_item())
            .peekable();
        items.peek().is_some() && items.all(|item| item.span().is_none())
    }

    pub fn error(&self) -> Option<&Error> {
        match &self.failure {
            Some(Failure::OfChunk(error)) => Some(error),
            _ => None,
        }
    }

    /// Whether every other chunk would fail as this one did.
    pub fn ends_the_job(&self) -> bool {
        self.error()
            .is_some_and(|error| error.ends_the_job() || error.kind() == ErrorKind::Deadline)
    }

    pub fn has_overflowed(&self) -> bool {
        self.error()
            .is_some_and(|error| error.kind() == ErrorKind::ContextFull)
    }

    /// A chunk whose reply is cut off ends as `OutputLimit`, but so does one whose limit is refused.
    pub fn needs_less_text(&self) -> bool {
        self.error().is_some_and(|error| match error.kind() {
            ErrorKind::OutputLimit => error.report().calls() > 0,
            kind => matches!(kind, ErrorKind::ContextFull | ErrorKind::Repeating),
        })
    }
}
