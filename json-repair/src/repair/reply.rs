use std::fmt;
use std::iter::Sum;
use std::ops::Add;

/// What a model answered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// The answer, or a tool call's arguments, without any separate reasoning.
    pub text: String,
    /// Why it ended.
    pub finish: Finish,
    /// What it cost.
    pub usage: Usage,
}

impl Reply {
    /// A complete reply whose cost is not known.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            finish: Finish::Complete,
            usage: Usage::default(),
        }
    }

    /// Sets why it ended.
    #[must_use]
    pub fn with_finish(self, finish: Finish) -> Self {
        Self { finish, ..self }
    }

    /// Sets what it cost.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }
}

/// Why a reply ended. It is read before the text.
#[derive(Clone, Debug, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// All input, cached or not.
    pub input: u64,
    /// All output, reasoning included.
    pub output: u64,
    /// The part of the input that was read from a cache.
    pub cached: u64,
    /// The part of the output that was reasoning.
    pub reasoning: u64,
}

impl Usage {
    /// With nothing cached and no reasoning.
    pub fn new(input: u64, output: u64) -> Self {
        Self {
            input,
            output,
            cached: 0,
            reasoning: 0,
        }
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
            reasoning: self.reasoning.saturating_add(other.reasoning),
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Self::add)
    }
}
