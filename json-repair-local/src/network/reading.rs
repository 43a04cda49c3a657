//! One sequence's part in a pass of the network.

use std::collections::VecDeque;
use std::ops::Range;

use super::cache::Cache;

/// Tokens for the network to append to a cache.
pub(crate) struct Reading<'a> {
    pub cache: &'a mut Cache,
    pub tokens: Vec<u32>,
    /// How many of the last tokens need the logits that follow them.
    pub wanted: usize,
    /// Where those logits are put, in order.
    pub logits: &'a mut VecDeque<Vec<f32>>,
}

impl Reading<'_> {
    /// Where the tokens stand in their sequence.
    pub(super) fn positions(&self) -> Range<usize> {
        let start = self.cache.tokens().len();
        start..start + self.tokens.len()
    }
}
