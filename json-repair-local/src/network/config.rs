//! Which network a model is, and its sizes.

use std::num::NonZeroUsize;

use anyhow::{Result, bail};

use super::rotary::Rotary;

/// The architectures that this network computes. Their other differences show in their tensors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Architecture {
    Llama,
    Qwen2,
    Qwen3,
    SmolLm3,
}

impl Architecture {
    /// Both file formats use the same names.
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "llama" => Ok(Self::Llama),
            "qwen2" => Ok(Self::Qwen2),
            "qwen3" => Ok(Self::Qwen3),
            "smollm3" => Ok(Self::SmolLm3),
            _ => bail!(
                "the architecture `{name}` is not supported; \
                 the supported ones are llama, qwen2, qwen3 and smollm3"
            ),
        }
    }

    /// SmolLM3 leaves out the rotation in every fourth layer, unless it states another `interval`.
    pub fn unrotated_layers(self, layers: usize, interval: Option<NonZeroUsize>) -> Vec<usize> {
        if self != Self::SmolLm3 {
            return Vec::new();
        }
        let interval = interval.map_or(4, NonZeroUsize::get);
        (interval - 1..layers).step_by(interval).collect()
    }
}

/// The sizes and constants of a network.
pub(crate) struct Config {
    pub layers: usize,
    pub head_size: usize,
    /// The most tokens that a prompt and its reply may hold together.
    pub context: usize,
    pub norm_epsilon: f64,
    pub rotary: Rotary,
    /// The indices of the layers that have no position embedding ("NoPE").
    pub unrotated_layers: Vec<usize>,
    /// Whether the model says that its embedding cannot double as its output matrix.
    pub needs_output_matrix: bool,
}
