//! The Llama-family network on candle's CPU kernels: tokens in, logits out.
//!
//! candle's ready-made models can neither rewind their cache nor give logits for several
//! positions. Keeping a prompt prefix needs the first and checking a draft needs the second.

mod attention;
mod cache;
mod config;
mod layer;
mod mapped;
mod matrix;
mod rotary;
mod weights;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use candle_nn::{Module, RmsNorm};

pub(crate) use self::cache::Cache;
pub(crate) use self::config::{Architecture, Config};
use self::layer::Layer;
pub(crate) use self::matrix::Matrix;
use self::rotary::Angles;
pub(crate) use self::rotary::{Pairing, Rotary};
pub(crate) use self::weights::{TensorName, Weights};

pub(crate) struct Network {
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
        let embedding_name = TensorName::new("model.embed_tokens.weight", "token_embd.weight");
        let output_name = TensorName::new("lm_head.weight", "output.weight");
        let norm_name = TensorName::new("model.norm.weight", "output_norm.weight");

        let embedding = weights.matrix(&embedding_name)?;
        let output = if config.needs_output_matrix || weights.has(&output_name) {
            weights.matrix(&output_name)?
        } else {
            embedding.clone()
        };
        output.repack()?;
        let norm = RmsNorm::new(weights.vector(&norm_name)?, config.norm_epsilon);
        let mut layers = Vec::new();
        for index in 0..config.layers {
            layers.push(Layer::new(index, &config, weights)?);
        }
        Ok(Self {
            config,
            embedding,
            layers,
            norm,
            output,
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
        let pasts = cache.layers(self.layers.len());
        for (index, layer) in self.layers.iter().enumerate() {
            // Only the logits read the last layer's output, so it can leave out the other rows.
            let is_last = index + 1 == self.layers.len();
            let kept = if is_last { wanted.max(1) } else { tokens.len() };
            hidden = layer.forward(&hidden, kept, &angles, &mut pasts[index])?;
        }
        cache.commit(tokens);
        if wanted == 0 {
            return Ok(Vec::new());
        }
        let normed = self.norm.forward(&hidden)?;
        Ok(self.output.apply(&normed)?.to_vec2()?)
    }
}
