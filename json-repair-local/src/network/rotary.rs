//! Rotary position embeddings.

use anyhow::Result;
use candle_core::{Device, Tensor};
use candle_nn::rotary_emb::rope_thd;

/// The base of the frequencies for a model that states none.
const DEFAULT_BASE: f32 = 10_000.0;

/// Which two of a head's values are rotated together.
#[derive(Clone, Copy)]
pub(crate) enum Pairing {
    Neighbours,
    HalfApart,
}

pub(crate) struct Rotary {
    /// Radians a position, for each pair of a head's values.
    pub frequencies: Vec<f32>,
    pairing: Pairing,
}

impl Rotary {
    pub fn new(base: Option<f32>, head_size: usize, pairing: Pairing) -> Self {
        let base = base.unwrap_or(DEFAULT_BASE);
        let frequency = |pair| base.powf(-2.0 * pair as f32 / head_size as f32);
        Self {
            frequencies: (0..head_size / 2).map(frequency).collect(),
            pairing,
        }
    }
}

/// The rotations of the tokens of one pass.
pub(super) struct Angles {
    cos: Tensor,
    sin: Tensor,
    pairing: Pairing,
}

impl Angles {
    pub fn new(positions: impl Iterator<Item = usize>, rotary: &Rotary) -> Result<Self> {
        let shape = ((), rotary.frequencies.len());
        let mut radians = Vec::new();
        for position in positions {
            for frequency in &rotary.frequencies {
                radians.push(position as f32 * frequency);
            }
        }
        let radians = Tensor::from_vec(radians, shape, &Device::Cpu)?;
        Ok(Self {
            cos: radians.cos()?,
            sin: radians.sin()?,
            pairing: rotary.pairing,
        })
    }

    /// Rotates queries or keys of the shape (1, tokens, heads, head size).
    pub fn rotate(&self, heads: &Tensor) -> Result<Tensor> {
        let half_apart = match self.pairing {
            Pairing::HalfApart => heads.clone(),
            // Queries and keys are reordered alike, so their products are unchanged.
            Pairing::Neighbours => {
                let pairs = heads.reshape(((), self.cos.dim(1)?, 2))?;
                pairs.transpose(1, 2)?.reshape(heads.shape())?
            }
        };
        Ok(rope_thd(&half_apart, &self.cos, &self.sin)?)
    }
}
