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
mod parallel;
mod reading;
mod rotary;
mod weights;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use candle_nn::{Module, RmsNorm};

use self::attention::Rows;
pub(crate) use self::cache::Cache;
pub(crate) use self::config::{Architecture, Config};
use self::layer::Layer;
pub(crate) use self::matrix::Matrix;
pub(crate) use self::reading::Reading;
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

    /// How much a cache grows with each token.
    pub fn token_bytes(&self) -> usize {
        self.layers.iter().map(Layer::token_bytes).sum()
    }

    /// Makes one pass for all of `readings`, and so goes through the weights only once.
    pub fn forward(&self, readings: &mut [Reading]) -> Result<()> {
        let positions = readings.iter().flat_map(Reading::positions);
        let angles = Angles::new(positions, &self.config.rotary)?;
        let tokens = readings.iter().flat_map(|reading| &reading.tokens);
        let tokens = Tensor::from_iter(tokens.copied(), &Device::Cpu)?;
        let mut hidden = self.embedding.lookup(&tokens)?;
        for (index, layer) in self.layers.iter().enumerate() {
            // Only the logits read the last layer's output, so it can leave out the other rows.
            let is_last = index + 1 == self.layers.len();
            let mut sequences = Vec::new();
            for reading in readings.iter_mut() {
                let count = reading.tokens.len();
                sequences.push(Rows {
                    count,
                    kept: if is_last { reading.wanted } else { count },
                    past: reading.cache.layer(index),
                });
            }
            hidden = layer.forward(&hidden, &angles, &mut sequences)?;
        }

        let mut logits = self.logits(&hidden)?.into_iter();
        for reading in readings {
            reading.cache.commit(&reading.tokens);
            reading.logits.extend(logits.by_ref().take(reading.wanted));
        }
        Ok(())
    }

    fn logits(&self, hidden: &Tensor) -> Result<Vec<Vec<f32>>> {
        if hidden.dim(0)? == 0 {
            return Ok(Vec::new());
        }
        let normed = self.norm.forward(hidden)?;
        Ok(self.output.apply(&normed)?.to_vec2()?)
    }
}
