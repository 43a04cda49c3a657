//! The Llama-family network on candle's CPU kernels: tokens in, logits out.
//!
//! candle's ready-made models can neither rewind their cache nor give logits for several
//! positions. Keeping a prompt prefix needs the first and checking a draft needs the second.

mod attention;
mod cache;
mod layer;
mod mapped;
mod matrix;
mod rotary;
#[cfg(test)]
mod tests;
mod weights;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use candle_nn::{Module, RmsNorm};

pub(super) use self::cache::Cache;
use self::layer::Layer;
pub(super) use self::matrix::Matrix;
use self::rotary::Angles;
pub(super) use self::rotary::Rotary;
pub(super) use self::weights::{Name, Weights};

/// The architectures that this network computes, by the name both file formats give them.
const ARCHITECTURES: [&str; 3] = ["llama", "qwen2", "qwen3"];

pub(super) fn check_architecture(name: &str) -> Result<()> {
    ensure!(
        ARCHITECTURES.contains(&name),
        "the architecture `{name}` is not supported; the supported ones are {}",
        ARCHITECTURES.join(", ")
    );
    Ok(())
}

/// The sizes and constants of a network.
pub(super) struct Config {
    pub layers: usize,
    pub head_size: usize,
    pub context: usize,
    pub norm_epsilon: f64,
    pub rotary: Rotary,
}

pub(super) struct Network {
    config: Config,
    embedding: Matrix,
    layers: Vec<Layer>,
    norm: RmsNorm,
    output: Matrix,
}

impl Network {
    pub fn new(config: Config, weights: &dyn Weights) -> Result<Self> {
        ensure!(
            config.layers > 0 && config.head_size > 0,
            "the model has no layers or no attention heads"
        );
        let embedding =
            weights.matrix(&Name::new("model.embed_tokens.weight", "token_embd.weight"))?;
        let output = Name::new("lm_head.weight", "output.weight");
        let output = if weights.has(&output) {
            weights.matrix(&output)?
        } else {
            embedding.clone()
        };
        let norm = weights.vector(&Name::new("model.norm.weight", "output_norm.weight"))?;
        Ok(Self {
            embedding,
            output: output.prepared()?,
            layers: (0..config.layers)
                .map(|index| Layer::new(index, &config, weights))
                .collect::<Result<_>>()?,
            norm: RmsNorm::new(norm, config.norm_epsilon),
            config,
        })
    }

    /// The most tokens that a prompt and its reply may hold together.
    pub fn context(&self) -> usize {
        self.config.context
    }

    pub fn vocabulary_size(&self) -> usize {
        self.output.rows()
    }

    /// Appends `tokens` to `cache`, and returns the logits that follow each of the last `wanted`.
    pub fn forward(
        &self,
        cache: &mut Cache,
        tokens: &[u32],
        wanted: usize,
    ) -> Result<Vec<Vec<f32>>> {
        let start = cache.tokens().len();
        let angles = Angles::new(start..start + tokens.len(), &self.config.rotary)?;
        let mut hidden = self.embedding.lookup(&Tensor::new(tokens, &Device::Cpu)?)?;
        for (index, (layer, past)) in self
            .layers
            .iter()
            .zip(cache.layers(self.layers.len()))
            .enumerate()
        {
            // Nothing reads the last layer's output but the logits.
            let kept = if index + 1 == self.layers.len() {
                wanted.max(1)
            } else {
                tokens.len()
            };
            hidden = layer.forward(&hidden, kept, &angles, past)?;
        }
        cache.commit(tokens);
        if wanted == 0 {
            return Ok(Vec::new());
        }
        let hidden = self.norm.forward(&hidden)?;
        Ok(self.output.apply(&hidden)?.to_vec2()?)
    }
}
