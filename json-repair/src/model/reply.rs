//! What a model answers, as plain data.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Range};

use serde::{Deserialize, Serialize};

use super::cost::Cost;
use super::request::estimate_tokens;

/// What a model answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// The answer, or a tool call's arguments, without any separate reasoning.
    pub text: String,
    /// Why it ended.
    pub finish: Finish,
    /// Its tokens.
    pub usage: Usage,
    /// What it cost. A model may leave this unknown, and the client then works it out from the tokens.
    #[serde(default = "Cost::unknown")]
    pub cost: Cost,
    /// It was read from the client's cache, and no call was made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_cache: bool,
    /// The model that served the request, as the server names it.
    pub model: Option<String>,
    /// The server's id for this response.
    pub id: Option<String>,
    /// The tokens of `text` in order, if the request asked for probabilities and the model has them.
    pub tokens: Vec<Token>,
}

/// A token of a [`Reply`], and how likely the model found it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Token {
    /// Its bytes in the reply's text. A token may start or end inside a character.
    pub span: Range<usize>,
    /// How likely it was.
    pub probability: Probability,
    /// The likeliest tokens for this place, which may include this one.
    pub alternatives: Vec<(String, Probability)>,
}

impl Token {
    /// A token with no alternatives.
    pub fn new(span: Range<usize>, probability: Probability) -> Self {
        Self {
            span,
            probability,
            alternatives: Vec::new(),
        }
    }
}

/// A probability, kept as its natural logarithm so that small ones keep their digits.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Probability(f32);

/// The logarithm is never NaN.
impl Eq for Probability {}

impl Probability {
    /// From a natural logarithm. JSON has no infinity, so an impossible token gets the least finite one.
    pub fn from_log(log: f32) -> Self {
        if log.is_nan() {
            Self(f32::MIN)
        } else {
            Self(log.clamp(f32::MIN, 0.0))
        }
    }

    /// The natural logarithm, which is 0 or less.
    pub fn log(self) -> f32 {
        self.0
    }

    /// From 0 to 1.
    pub fn value(self) -> f32 {
        self.0.exp()
    }
}

impl Reply {
    /// The tokens to count against a budget.
    pub(crate) fn charge(&self, estimated_input: u64) -> u64 {
        let input = if self.usage.is_counted() {
            self.usage.input
        } else {
            estimated_input
        };
        input.saturating_add(self.output_tokens())
    }

    /// The server's count of the output, or else an estimate.
    pub(crate) fn output_tokens(&self) -> u64 {
        if self.usage.output > 0 {
            self.usage.output
        } else {
            estimate_tokens(&self.text)
        }
    }

    /// A complete reply whose cost is not known.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            finish: Finish::Complete,
            usage: Usage::default(),
            cost: Cost::UNKNOWN,
            from_cache: false,
            model: None,
            id: None,
            tokens: Vec::new(),
        }
    }

    /// Sets why it ended.
    #[must_use]
    pub fn with_finish(self, finish: Finish) -> Self {
        Self { finish, ..self }
    }

    /// Sets its tokens.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }
}

/// Why a reply ended. It is read before the text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finish {
    /// The model was done.
    Complete,
    /// The output limit was reached. The request is made again with twice the limit.
    CutOff,
    /// The context window is full, so more room cannot be given.
    ContextFull,
    /// The model declined, with this explanation.
    Refused(String),
    /// A content filter stopped it, for this reason.
    Filtered(String),
    /// The server says that the output is unusable, for this reason. It is asked for again.
    Malformed(String),
    /// The server reports this failure, or a reason that is not known to be good.
    Failed(String),
}

impl fmt::Display for Finish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Complete => "complete",
            Self::CutOff => "cut off",
            Self::ContextFull => "context full",
            Self::Refused(_) => "refused",
            Self::Filtered(_) => "filtered",
            Self::Malformed(_) => "malformed",
            Self::Failed(_) => "failed",
        })
    }
}

/// Tokens, as the server counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// All input, cached or not.
    pub input: u64,
    /// All output, reasoning included.
    pub output: u64,
    /// The part of the input that was read from a cache.
    pub cached: u64,
    /// The part of the input that was written to a cache, which some providers charge more for.
    pub cache_written: u64,
    /// The part of the output that was reasoning.
    pub reasoning: u64,
}

impl Usage {
    /// With nothing cached and no reasoning.
    pub const fn new(input: u64, output: u64) -> Self {
        Self {
            input,
            output,
            cached: 0,
            cache_written: 0,
            reasoning: 0,
        }
    }

    /// Whether the server counted the tokens of the call. No request is empty, so one that reports
    /// no input has not.
    pub const fn is_counted(self) -> bool {
        self.input > 0
    }

    /// Input plus output.
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            cached: self.cached.saturating_add(other.cached),
            cache_written: self.cache_written.saturating_add(other.cache_written),
            reasoning: self.reasoning.saturating_add(other.reasoning),
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Self::add)
    }
}
