//! What the model answers.

use std::ops::Range;

/// What the model answered.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The answer. Bytes that are not UTF-8 have become U+FFFD.
    pub text: String,
    /// Why it ended.
    pub finish: Finish,
    /// How many tokens it took.
    pub usage: Usage,
    /// The tokens of `text` in order, if the request asked for their probabilities. Their spans
    /// cover the text with no gap or overlap. The token that ends a reply is not among them.
    pub tokens: Vec<Token>,
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// The model was done, or the schema allows nothing more.
    Complete,
    /// The request's output limit was reached.
    CutOff,
    /// The model's context is full.
    ContextFull,
}

/// Counts of tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The whole prompt.
    pub input: usize,
    /// The start of the prompt that an earlier call had already read.
    pub cached: usize,
    /// The reply, including what the grammar filled in.
    pub output: usize,
}

/// A token of a reply, and how likely the model found it.
///
/// Probabilities are taken after the grammar's mask, so those of the allowed tokens add up to 1,
/// and text that the grammar filled in has the probability 1. The temperature does not change them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Token {
    /// Its bytes in the reply's text. It may start or end inside a character.
    pub span: Range<usize>,
    /// The natural logarithm of its probability.
    pub log_probability: f32,
    /// The likeliest allowed tokens for this place, best first. They may include this one.
    pub alternatives: Vec<Alternative>,
}

/// A token that the model could have written.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alternative {
    /// Its text, which may be part of a character. A special token is spelled out: `<|im_end|>`.
    pub bytes: Vec<u8>,
    /// The natural logarithm of its probability.
    pub log_probability: f32,
}
