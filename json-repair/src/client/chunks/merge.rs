//! Merges the chunks of a document, in order, into its value or an error that has all that was found.

use std::collections::HashMap;
use std::ops::Range;

use super::document::Document;
use super::visit::{Failure, Log, Visit};
use super::visits::Visits;
use crate::check::{Issue, IssueKind, Layer, ParseError};
use crate::client::check::{Taker, reading};
use crate::model::{ErrorKind, ModelError};
use crate::session::chunks::{Assembly, Claim, Ruling, Seam, assemble, read_checked, weigh};
use crate::session::{Error, FailedChunk, Field, Report, Shortfall};

/// Hears of a merge as it goes.
pub(in crate::client) trait Listener: Send {
    /// The next item will not change any more.
    fn claim(&mut self, _claim: &Claim) {}
    fn takes_items(&self) -> bool {
        true
    }
    fn gap(&mut self, _range: Range<usize>) {}
    fn progress(&mut self, _done: usize, _total: usize) {}
}

impl Listener for () {
    fn takes_items(&self) -> bool {
        false
    }
}

pub(super) struct Merger<'d> {
    document: &'d Document,
    /// How far the document has been read.
    cut: usize,
    /// The items that the next chunk may repeat or complete.
    held: Vec<Claim>,
    items: Vec<Claim>,
    /// The values outside lists.
    values: Vec<Claim>,
    absences: Vec<Field>,
    set_aside: Vec<Claim>,
    failed: Vec<FailedChunk>,
    /// Chunks that gave claims with issues. They have not failed if their neighbours had those whole.
    at_fault: Vec<FailedChunk>,
    /// What no single claim is to blame for.
    issues: Vec<Issue>,
    /// How many calls each chunk has had.
    calls: HashMap<Range<usize>, usize>,
    log: Log,
    /// A check of the merged value may have any item repaired, so none is given out until it has passed.
    /// An item that has been given out is never repaired.
    may_change_items: bool,
}

impl<'d> Merger<'d> {
    pub fn new(document: &'d Document) -> Self {
        Self {
            document,
            cut: document.start(),
            held: Vec::new(),
            items: Vec::new(),
            values: Vec::new(),
            absences: Vec::new(),
            set_aside: Vec::new(),
            failed: Vec::new(),
            at_fault: Vec::new(),
            issues: Vec::new(),
            calls: HashMap::new(),
            log: Log::new(),
            may_change_items: false,
        }
    }

    /// On success `taker` has the value.
    pub async fn run(
        mut self,
        listener: &mut dyn Listener,
        taker: &mut dyn Taker,
    ) -> Result<(Report, Vec<Field>), Error> {
        let total = self.document.text.len();
        self.may_change_items = taker.has_checks() || !listener.takes_items();
        let mut visits = Visits::new(self.document);
        while let Some(visit) = visits.next().await {
            self.note_unread(visit.range.start, listener);
            self.take(visit, &mut visits, listener).await;
            let is_last = self.document.text[self.cut..].trim_start().is_empty();
            if !is_last {
                listener.progress(self.cut, total);
            }
        }
        self.release(usize::MAX, listener);
        self.note_unread(total, listener);
        listener.progress(total, total);

        let mut claims = self.settle_values().await;
        claims.append(&mut self.items);
        self.check(claims, taker, listener).await
    }

    /// After a failure that dooms every chunk, there are stretches that were never read.
    fn note_unread(&mut self, next_start: usize, listener: &mut dyn Listener) {
        let unread = self.cut..next_start.max(self.cut);
        if self.document.text[unread.clone()].trim_start().is_empty() {
            return;
        }
        let cause = ModelError::new(
            ErrorKind::NotTried,
            "not read, since another chunk's failure ended the job",
        );
        listener.gap(unread.clone());
        self.failed.push(FailedChunk::new(unread, cause.into()));
    }

    async fn take(
        &mut self,
        mut visit: Visit,
        visits: &mut Visits<'_>,
        listener: &mut dyn Listener,
    ) {
        self.calls.insert(visit.range.clone(), visit.calls());
        self.log.append(&mut visit.log);
        self.absences.append(&mut visit.harvest.absences);
        self.set_aside.append(&mut visit.harvest.set_aside);
        let (items, values): (Vec<_>, Vec<_>) =
            visit.harvest.claims.into_iter().partition(Claim::is_item);
        self.values.extend(values);

        let held = std::mem::take(&mut self.held);
        let mut seam = Seam::new(&self.document.text, held, self.cut, items, &visit.range);
        if let Some(tear) = seam.tear() {
            let mut across = visits
                .beside(self.document.read_across(tear, visit.range.end))
                .await;
            self.log.append(&mut across.log);
            seam.mend(across.harvest.claims, &self.document.text);
            if let Some(Failure::OfChunk(error)) = across.failure {
                self.failed.push(FailedChunk::new(across.range, error));
            }
        }
        let first_later = seam.later.iter().map(Claim::position).min();
        self.held = seam.earlier;
        self.held.append(&mut seam.later);
        self.held.sort_by_key(Claim::position);
        self.release(first_later.unwrap_or(usize::MAX), listener);

        self.cut = visit.range.end;
        match visit.failure {
            Some(Failure::OfClaims(error)) => {
                self.at_fault.push(FailedChunk::new(visit.range, error))
            }
            Some(Failure::OfChunk(error)) => {
                listener.gap(visit.range.clone());
                self.failed.push(FailedChunk::new(visit.range, error));
            }
            None => {}
        }
    }

    /// Lets go of the held items that start before `limit`.
    fn release(&mut self, limit: usize, listener: &mut dyn Listener) {
        let count = self.held.partition_point(|claim| claim.position() < limit);
        for claim in self.held.drain(..count) {
            if !self.may_change_items {
                listener.claim(&claim);
            }
            self.items.push(claim);
        }
    }

    /// One value for each place outside the lists, as far as the chunks agree or the model can tell.
    async fn settle_values(&mut self) -> Vec<Claim> {
        let mut weighed = weigh(std::mem::take(&mut self.values));
        self.set_aside.append(&mut weighed.outweighed);
        let text = &self.document.text;
        for dispute in weighed.disputes {
            // The chunk that failed may have had the answer, and the extraction fails in any case.
            let mut ruling = Ruling::Unsettled;
            if self.failed.is_empty() {
                match self.document.settle(&dispute, &mut self.log).await {
                    Ok(given) => ruling = given,
                    Err(error) => self
                        .failed
                        .push(FailedChunk::new(dispute.range(text), error)),
                }
            }
            let mut losers = dispute.rivals.clone();
            match ruling {
                Ruling::For(winner) => {
                    losers.retain(|rival| !rival.agrees_with(&winner));
                    weighed.agreed.push(winner);
                }
                Ruling::Withdrawn => {}
                Ruling::Unsettled => self.issues.push(dispute.issue(text)),
            }
            self.set_aside.append(&mut losers);
        }
        weighed.agreed
    }

    /// Checks the merged value as a whole. What fails the user's own check of one item or field is
    /// repaired in its chunk.
    async fn check(
        mut self,
        mut claims: Vec<Claim>,
        taker: &mut dyn Taker,
        listener: &mut dyn Listener,
    ) -> Result<(Report, Vec<Field>), Error> {
        loop {
            let assembly = assemble(&self.document.shape, &claims);
            let is_whole = self.failed.is_empty()
                && self.issues.is_empty()
                && claims.iter().all(|claim| claim.issues.is_empty());
            let Some(json) = assembly.json() else {
                return Err(self.error(&assembly, &claims));
            };
            let reader = self.document.client.settings.effective_reader();
            let mut read = read_checked(&json, &self.document.shape, reader, &mut reading(taker));
            if read.is_ok() && is_whole {
                let checking = taker.check();
                match checking.await {
                    Ok(issues) if issues.is_empty() => {}
                    Ok(issues) => read = Err(ParseError::new(Layer::Semantic, issues, 0)),
                    Err(failure) => return Err(self.unchecked(failure, json, &claims)),
                }
            }
            match read {
                Ok(()) if is_whole => return Ok(self.success(&assembly, claims, listener)),
                Ok(()) => {}
                Err(error) if is_whole && self.repair(&error, &assembly, &mut claims).await => {
                    continue;
                }
                Err(error) => self.blame(&error, &assembly, &mut claims, is_whole),
            }
            return Err(self.error(&assembly, &claims));
        }
    }

    fn success(
        mut self,
        assembly: &Assembly,
        claims: Vec<Claim>,
        listener: &mut dyn Listener,
    ) -> (Report, Vec<Field>) {
        if self.may_change_items {
            for item in claims.iter().filter(|claim| claim.is_item()) {
                listener.claim(item);
            }
        }
        let report = self.report(&claims, false);
        let mut fields = assembly.fields(claims, self.absences);
        for field in &mut fields {
            field.place_in_turn(&self.document.source);
        }
        (report, fields)
    }

    /// The error for a merged value whose check could not be run.
    fn unchecked(mut self, failure: ModelError, json: String, claims: &[Claim]) -> Error {
        let name = self.document.shape.name().unwrap_or("value");
        Error::of_extraction(name, failure, self.report(claims, true), Some(json), false)
    }

    /// Says whether any claim has changed.
    async fn repair(
        &mut self,
        error: &ParseError,
        assembly: &Assembly,
        claims: &mut [Claim],
    ) -> bool {
        let mut has_changed = false;
        for (index, issues) in assembly.blame(error.issues(), claims).0 {
            let calls = self.calls.entry(claims[index].chunk.clone()).or_insert(1);
            let is_own_check = issues.iter().all(|issue| issue.kind() == IssueKind::Custom);
            let is_final = claims[index].is_item() && !self.may_change_items;
            if !is_own_check || is_final || self.document.repairs_left(*calls) == 0 {
                continue;
            }
            *calls += 1;
            let claim = &mut claims[index];
            match self
                .document
                .repair(claim, issues.clone(), &mut self.log)
                .await
            {
                Ok(Some(repaired)) => {
                    has_changed |= repaired.json() != claim.json();
                    *claim = repaired;
                }
                Err(error) => {
                    claim.issues = issues;
                    self.at_fault
                        .push(FailedChunk::new(claim.chunk.clone(), error));
                }
                Ok(None) => {}
            }
        }
        has_changed
    }

    /// Rules for the whole say nothing about a value that is known not to be whole.
    fn blame(
        &mut self,
        error: &ParseError,
        assembly: &Assembly,
        claims: &mut [Claim],
        is_whole: bool,
    ) {
        let (blamed, others) = assembly.blame(error.issues(), claims);
        for (index, issues) in blamed {
            if claims[index].issues.is_empty() {
                claims[index].issues = issues;
            }
        }
        if is_whole {
            self.issues.extend(others);
        }
    }

    fn report(&mut self, claims: &[Claim], has_failed: bool) -> Report {
        let mut report = Report::of_chunks(std::mem::take(&mut self.log), has_failed);
        report.set_aside = self.set_aside.iter().map(Claim::to_item).collect();
        report.found_nothing = claims.is_empty() && !has_failed;
        report
    }

    fn error(mut self, assembly: &Assembly, claims: &[Claim]) -> Error {
        let faulty: Vec<_> = claims
            .iter()
            .filter(|claim| !claim.issues.is_empty())
            .collect();
        self.at_fault
            .retain(|failed| faulty.iter().any(|claim| claim.chunk == failed.range));
        self.failed.append(&mut self.at_fault);
        self.failed.sort_by_key(|failed| failed.range.start);
        self.issues.extend(assembly.issues(claims));
        let is_empty = claims.is_empty() && self.failed.is_empty() && self.issues.is_empty();
        let report = self.report(claims, !is_empty);
        let shortfall = Shortfall {
            as_read: assembly.json(),
            items: assembly.items(claims),
            issues: self.issues,
            failed_chunks: self.failed,
        };
        Error::of_document(
            self.document.shape.name().unwrap_or("value"),
            report,
            shortfall,
        )
    }
}
