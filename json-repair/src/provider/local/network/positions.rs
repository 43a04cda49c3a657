//! How attention knows where a token stands: rotary embeddings and the causal mask.

use std::ops::Range;

use anyhow::Result;
use candle_core::{Device, Tensor};
use candle_nn::rotary_emb::rope_thd;

pub(in super::super) struct Rotary {
    /// Radians a position, for each pair of a head's values.
    pub frequencies: Vec<f32>,
    /// Whether a pair is two neighbours, as in Llama GGUF files, or lies half a head apart.
    pub interleaved: bool,
}

impl Rotary {
    pub fn new(base: f32, head_size: usize) -> Self {
        let frequency = |pair| base.powf(-2.0 * pair as f32 / head_size as f32);
        Self { frequencies: (0..head_size / 2).map(frequency).collect(), interleaved: false }
    }
}

/// The positions of the tokens of one pass.
pub(super) struct Positions {
    cos: Tensor,
    sin: Tensor,
    interleaved: bool,
    mask: Tensor,
}

impl Positions {
    pub fn new(range: Range<usize>, rotary: &Rotary) -> Result<Self> {
        let table = |values: Vec<f32>| Tensor::from_vec(values, (range.len(), ()), &Device::Cpu);
        let angles = |position| rotary.frequencies.iter().map(move |frequency| position as f32 * frequency);
        let mask = |position| {
            (0..range.end).map(move |other| if other > position { f32::NEG_INFINITY } else { 0.0 })
        };
        let angles = table(range.clone().flat_map(angles).collect())?;
        let mask = table(range.clone().flat_map(mask).collect())?;
        Ok(Self { cos: angles.cos()?, sin: angles.sin()?, interleaved: rotary.interleaved, mask })
    }

    /// Keeps each token from attending to those after it.
    pub fn hide_later(&self, scores: &Tensor) -> Result<Tensor> {
        Ok(scores.broadcast_add(&self.mask)?)
    }

    /// Rotates queries or keys of the shape (1, tokens, heads, head size).
    pub fn rotate(&self, heads: &Tensor) -> Result<Tensor> {
        let mut heads = heads.clone();
        if self.interleaved {
            // Queries and keys are reordered alike, so their products are unchanged.
            let pairs = heads.reshape(((), self.cos.dim(1)?, 2))?;
            heads = pairs.transpose(1, 2)?.reshape(heads.shape())?;
        }
        Ok(rope_thd(&heads, &self.cos, &self.sin)?)
    }
}
