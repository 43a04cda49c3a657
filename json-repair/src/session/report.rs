//! What an extraction did.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::check::{Issue, Layer, ParseError};
use crate::model::Mode;
use crate::model::{Finish, Reply, Usage};
use crate::read::Fix;
use crate::shape::Path;

/// A value with the report of how it was got.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Extracted<T> {
    /// The checked value.
    pub value: T,
    /// Every attempt.
    pub report: Report,
}

/// What one extraction did. It displays as a line for each attempt, with its fixes and issues.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// In order.
    pub attempts: Vec<Attempt>,
    /// The modes that the server refused on the way, each with its reason.
    pub refused_modes: Vec<(Mode, String)>,
    /// How often a request was sent again after a rate limit, a server fault or a time-out.
    pub transport_retries: u32,
}

/// One reply and what was made of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    /// What was asked for.
    pub purpose: Purpose,
    /// The mode it was asked in.
    pub mode: Mode,
    /// The model's text, untouched.
    pub reply: String,
    /// The earlier answer with the parts that this reply gave put in.
    pub merged: Option<String>,
    /// Why the reply ended.
    pub finish: Finish,
    /// What was fixed locally: in `merged` if there is one, else in `reply`.
    pub fixes: Vec<Fix>,
    /// Why the text gave no value. `None` too when the finish reason ruled out reading it.
    pub error: Option<ParseError>,
    /// What it cost.
    pub usage: Usage,
    /// How long the call took, transport retries included.
    pub elapsed: Duration,
    /// The model that served the request, as the server names it.
    pub model: Option<String>,
    /// The server's id for the response.
    pub response_id: Option<String>,
}

/// What an [`Attempt`] asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Purpose {
    /// Nothing: the caller passed this reply to [`repair`](crate::LlmOutput::repair).
    Given,
    /// The value.
    First,
    /// The value again, with twice the output limit.
    MoreRoom,
    /// The value again, with a stricter reminder.
    Reminder,
    /// The same data with its punctuation or keys mended, without the source.
    Mend,
    /// The whole value corrected.
    Correct,
    /// Only these fields or items.
    Parts(Vec<Path>),
}

/// How an extraction ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The first reply was the value as it stood.
    FirstTry,
    /// The first reply gave the value after local fixes.
    FixedLocally,
    /// It took more calls. The first reply failed at this layer.
    Repaired(Layer),
    /// There is no value. The last reply failed at this layer, if it was read.
    Failed(Option<Layer>),
}

impl Attempt {
    /// An attempt whose reply has not been read yet.
    pub(super) fn new(purpose: Purpose, mode: Mode, reply: Reply, elapsed: Duration) -> Self {
        Self {
            purpose,
            mode,
            reply: reply.text,
            merged: None,
            finish: reply.finish,
            fixes: Vec::new(),
            error: None,
            usage: reply.usage,
            elapsed,
            model: reply.model,
            response_id: reply.id,
        }
    }

    /// The layer that failed, if one did.
    pub fn layer(&self) -> Option<Layer> {
        self.error.as_ref().map(ParseError::layer)
    }

    /// That layer's issues.
    pub fn issues(&self) -> &[Issue] {
        self.error.as_ref().map_or(&[], ParseError::issues)
    }

    pub(super) fn gave_no_parts(&self) -> bool {
        matches!(self.purpose, Purpose::Parts(_)) && self.merged.is_none()
    }

    /// Whether it gave the value.
    pub fn is_accepted(&self) -> bool {
        self.error.is_none() && self.finish == Finish::Complete
    }
}

impl Report {
    /// How many replies the model gave.
    pub fn calls(&self) -> usize {
        self.attempts
            .iter()
            .filter(|attempt| attempt.purpose != Purpose::Given)
            .count()
    }

    /// The tokens of all of them.
    pub fn usage(&self) -> Usage {
        self.attempts.iter().map(|attempt| attempt.usage).sum()
    }

    /// The time of all of them.
    pub fn elapsed(&self) -> Duration {
        self.attempts.iter().map(|attempt| attempt.elapsed).sum()
    }

    /// How it ended.
    pub fn outcome(&self) -> Outcome {
        match self.attempts.as_slice() {
            [only] if only.is_accepted() && only.fixes.is_empty() => Outcome::FirstTry,
            [only] if only.is_accepted() => Outcome::FixedLocally,
            [first, .., last] if last.is_accepted() => {
                Outcome::Repaired(first.layer().unwrap_or(Layer::Syntax))
            }
            attempts => Outcome::Failed(attempts.last().and_then(Attempt::layer)),
        }
    }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given => f.write_str("given reply"),
            Self::First => f.write_str("first request"),
            Self::MoreRoom => f.write_str("again with more room"),
            Self::Reminder => f.write_str("again with a reminder"),
            Self::Mend => f.write_str("mend the form"),
            Self::Correct => f.write_str("correct the whole"),
            Self::Parts(paths) => {
                write!(
                    f,
                    "only {}",
                    paths
                        .iter()
                        .map(Path::to_string)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self.outcome() {
            Outcome::FirstTry => "valid at the first try",
            Outcome::FixedLocally => "valid after local fixes",
            Outcome::Repaired(_) => "valid after repair",
            Outcome::Failed(_) => "failed",
        };
        write!(
            f,
            "{outcome}: {}, {} tokens, {:.2?}",
            count(self.calls(), "call"),
            self.usage().total(),
            self.elapsed()
        )?;
        for (mode, reason) in &self.refused_modes {
            write!(f, "\nthe server refused {mode} mode: {reason}")?;
        }
        for (attempt, number) in self.attempts.iter().zip(1..) {
            let verdict = match attempt.layer() {
                Some(layer) => format!("{layer} error"),
                None if attempt.is_accepted() => "accepted".to_owned(),
                None => attempt.finish.to_string(),
            };
            let merged = if attempt.merged.is_some() {
                "merged, "
            } else {
                ""
            };
            let Usage { input, output, .. } = attempt.usage;
            write!(
                f,
                "\n{number}. {} ({} mode, {input} + {output} tokens): {merged}{verdict}",
                attempt.purpose, attempt.mode
            )?;
            for fix in attempt.fixes.iter().take(10) {
                write!(f, "\n   fixed {fix}")?;
            }
            let listing = attempt.error.as_ref().map(|error| error.listing(10));
            for line in listing.unwrap_or_default().lines() {
                write!(f, "\n   {line}")?;
            }
        }
        Ok(())
    }
}
