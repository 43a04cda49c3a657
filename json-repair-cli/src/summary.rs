//! What a person sees on standard error: progress, each failure, and the closing summary.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use json_repair::{Cost, ErrorKind, Reason, Usage};

use crate::advice::for_the_shell;
use crate::input::{Input, Inputs};
use crate::job::Job;
use crate::record::{CONFIG, Cause, NOT_TRIED, Record, UNREADABLE};
use crate::stop::{Ending, count, say};

pub struct Summary {
    bar: ProgressBar,
    values: u64,
    /// By the kind of error.
    failures: BTreeMap<String, u64>,
    /// How many of those may pass.
    pub passing: u64,
    /// How many results are from an earlier run.
    kept: u64,
    /// How many texts the first model handed on. A bill may hang on it, so it is never left unsaid.
    handed_on: u64,
    /// How models have failed on a text that a later one answered.
    hidden_failures: HashSet<(String, ErrorKind)>,
    /// Whether the server left out the tokens of some text.
    has_uncounted: bool,
}

/// What the calls came to.
pub struct Spending {
    pub calls: u64,
    pub cache_hits: u64,
    pub usage: Usage,
    pub cost: Cost,
}

impl Spending {
    pub fn of(job: &Job) -> Self {
        let stats = job.stats();
        Self {
            calls: stats.iter().map(|stats| stats.calls).sum(),
            cache_hits: stats.iter().map(|stats| stats.cache_hits).sum(),
            usage: stats.iter().map(|stats| stats.usage).sum(),
            cost: stats.iter().map(|stats| stats.cost).sum(),
        }
    }
}

impl Summary {
    pub fn without_progress() -> Self {
        Self {
            bar: ProgressBar::hidden(),
            values: 0,
            failures: BTreeMap::new(),
            passing: 0,
            kept: 0,
            handed_on: 0,
            hidden_failures: HashSet::new(),
            has_uncounted: false,
        }
    }

    /// Shows progress if standard error is a terminal.
    pub fn with_progress(inputs: &Inputs) -> Self {
        let mut summary = Self::without_progress();
        if !io::stderr().is_terminal() {
            return summary;
        }
        let (bar, template) = match inputs.count() {
            Some(total) => (
                ProgressBar::new(total),
                "{spinner} {wide_bar} {pos}/{len} texts, {eta} left",
            ),
            None => (
                ProgressBar::no_length(),
                "{spinner} {pos} texts in {elapsed}",
            ),
        };
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        summary.bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
        summary.bar.enable_steady_tick(Duration::from_millis(200));
        summary
    }

    /// Keeps the progress bar out of the way of what `print` writes.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    pub fn add_kept(&mut self, input: &Input, record: &Record) {
        self.kept += 1;
        self.count(input, record);
        // These take no time, which says nothing of the rest.
        self.bar.reset_eta();
    }

    pub fn add(&mut self, input: &Input, record: &Record) {
        self.handed_on += u64::from(record.model.is_some_and(|model| model > 0));
        self.has_uncounted |= record.tokens.is_none();
        self.warn_of_failed_models(input, record);
        self.count(input, record);
    }

    /// Without this, a misspelt first model would send every text to the costly one unnoticed.
    fn warn_of_failed_models(&mut self, input: &Input, record: &Record) {
        for handover in &record.handovers {
            let Reason::Failed(kind) = handover.reason else {
                continue;
            };
            if self.hidden_failures.insert((handover.model.clone(), kind)) {
                let message = for_the_shell(handover);
                self.aside(|| say(format_args!("warning: {}: {message}", input.place)));
            }
        }
    }

    fn count(&mut self, input: &Input, record: &Record) {
        self.bar.inc(1);
        let Some(failure) = &record.error else {
            self.values += 1;
            return;
        };
        self.passing += u64::from(failure.cause == Cause::Passing);
        let of_this_kind = self.failures.entry(failure.kind.clone()).or_default();
        *of_this_kind += 1;
        let message = match failure.kind.as_str() {
            // One cause leaves them all untried, and the summary has their number.
            NOT_TRIED if *of_this_kind > 1 || record.is_left_over => return,
            UNREADABLE => failure.message.clone(),
            _ => format!("{}: {}", input.place, failure.message),
        };
        self.aside(|| say(message));
    }

    /// Whether there was input, and none of it had a text.
    pub fn is_all_unreadable(&self) -> bool {
        self.values == 0 && self.failures.keys().eq([UNREADABLE])
    }

    /// Prints the counts, and what was spent in `scope`, such as "This run".
    pub fn close(&self, scope: &str, spending: &Spending) -> Ending {
        self.bar.finish_and_clear();
        let failed: u64 = self.failures.values().sum();
        let mut counts = format!(
            "{}: {} gave a value",
            count(self.values + failed, "text"),
            self.values
        );
        if failed > 0 {
            let kinds = self
                .failures
                .iter()
                .map(|(kind, count)| format!("{count} {kind}"));
            counts += &format!(
                ", {failed} did not ({})",
                kinds.collect::<Vec<_>>().join(", ")
            );
        }
        if self.handed_on > 0 {
            counts += &format!("; {} went to a fallback model", self.handed_on);
        }
        if self.kept > 0 {
            counts += &format!("; {} kept from an earlier run", self.kept);
        }
        say(format_args!("{counts}."));

        let mut calls = count(spending.calls, "call");
        if spending.cache_hits > 0 {
            calls += &format!(" and {} from the cache", spending.cache_hits);
        }
        let tokens = tokens(
            spending.usage.total(),
            spending.calls > 0 && self.has_uncounted,
        );
        say(format_args!(
            "{scope}: {calls}, {tokens}, cost {}.",
            spending.cost
        ));
        if self.failures.contains_key(CONFIG) {
            Ending::Misconfigured
        } else if failed > 0 {
            Ending::SomeMissing
        } else {
            Ending::EveryValue
        }
    }
}

/// What is not known is never shown as 0.
pub fn tokens(counted: u64, has_uncounted: bool) -> String {
    match (counted, has_uncounted) {
        (0, true) => "tokens unknown".to_owned(),
        (_, true) => format!("at least {}", count(counted, "token")),
        (_, false) => count(counted, "token"),
    }
}
