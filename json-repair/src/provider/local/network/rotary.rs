//! Rotary position embeddings.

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
        Self {
            frequencies: (0..head_size / 2).map(frequency).collect(),
            interleaved: false,
        }
    }
}

/// The rotations of the tokens of one pass.
pub(super) struct Angles {
    cos: Tensor,
    sin: Tensor,
    interleaved: bool,
}

impl Angles {
    pub fn new(positions: Range<usize>, rotary: &Rotary) -> Result<Self> {
        let radians = |position| {
            rotary
                .frequencies
                .iter()
                .map(move |frequency| position as f32 * frequency)
        };
        let radians = Tensor::from_iter(positions.clone().flat_map(radians), &Device::Cpu)?
            .reshape((positions.len(), ()))?;
        Ok(Self {
            cos: radians.cos()?,
            sin: radians.sin()?,
            interleaved: rotary.interleaved,
        })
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
