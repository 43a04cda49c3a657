//! One decoder layer: attention, then the gated feed-forward block.

use anyhow::Result;
use candle_core::Tensor;
use candle_nn::{Module, RmsNorm};

use super::attention::attend;
use super::cache::Head;
use super::config::Config;
use super::matrix::Matrix;
use super::rotary::Angles;
use super::weights::{TensorName, Weights};

pub(super) struct Layer {
    attention_norm: RmsNorm,
    query: Projection,
    key: Projection,
    value: Projection,
    attention_output: Projection,
    /// Qwen3 normalises each head of the queries and keys.
    head_norms: Option<HeadNorms>,
    feed_forward_norm: RmsNorm,
    gate: Projection,
    up: Projection,
    down: Projection,
    head_size: usize,
    /// Whether queries and keys are rotated by their positions.
    rotates: bool,
}

struct HeadNorms {
    query: RmsNorm,
    key: RmsNorm,
}

impl Layer {
    pub fn new(index: usize, config: &Config, weights: &dyn Weights) -> Result<Self> {
        let load = LayerLoader {
            index,
            norm_epsilon: config.norm_epsilon,
            weights,
        };
        Ok(Self {
            attention_norm: load.norm("input_layernorm", "attn_norm")?,
            query: load.projection("self_attn.q_proj", "attn_q")?,
            key: load.projection("self_attn.k_proj", "attn_k")?,
            value: load.projection("self_attn.v_proj", "attn_v")?,
            attention_output: load.projection("self_attn.o_proj", "attn_output")?,
            head_norms: load.head_norms()?,
            feed_forward_norm: load.norm("post_attention_layernorm", "ffn_norm")?,
            gate: load.projection("mlp.gate_proj", "ffn_gate")?,
            up: load.projection("mlp.up_proj", "ffn_up")?,
            down: load.projection("mlp.down_proj", "ffn_down")?,
            head_size: config.head_size,
            rotates: !config.unrotated_layers.contains(&index),
        })
    }

    /// `hidden` has a row for each token, and all are added to `past`. The result has a row for
    /// each of the last `kept`.
    pub fn forward(
        &self,
        hidden: &Tensor,
        kept: usize,
        angles: &Angles,
        past: &mut Vec<Head>,
    ) -> Result<Tensor> {
        let first_kept = hidden.dim(0)? - kept;
        let normed = self.attention_norm.forward(hidden)?;
        let mut queries = self.heads(&self.query, &normed)?;
        let mut keys = self.heads(&self.key, &normed)?;
        let values = self.heads(&self.value, &normed)?;
        if let Some(norms) = &self.head_norms {
            queries = norms.query.forward(&queries)?;
            keys = norms.key.forward(&keys)?;
        }
        if self.rotates {
            queries = angles.rotate(&queries)?;
            keys = angles.rotate(&keys)?;
        }
        let kept_queries = queries.narrow(1, first_kept, kept)?;
        let drawn = attend(&kept_queries, &keys, &values, past)?;
        let attended = self.attention_output.apply(&drawn)?;
        let hidden = hidden.narrow(0, first_kept, kept)?.add(&attended)?;
        Ok(hidden.add(&self.feed_forward(&hidden)?)?)
    }

    /// Projects `input`, and splits it into the shape (1, tokens, heads, head size).
    fn heads(&self, projection: &Projection, input: &Tensor) -> Result<Tensor> {
        let rows = projection.apply(input)?;
        Ok(rows.reshape((1, input.dim(0)?, (), self.head_size))?)
    }

    fn feed_forward(&self, hidden: &Tensor) -> Result<Tensor> {
        let normed = self.feed_forward_norm.forward(hidden)?;
        let gate = self.gate.apply(&normed)?.silu()?;
        let gated = gate.mul(&self.up.apply(&normed)?)?;
        self.down.apply(&gated)
    }
}

struct Projection {
    matrix: Matrix,
    bias: Option<Tensor>,
}

impl Projection {
    fn apply(&self, input: &Tensor) -> Result<Tensor> {
        let product = self.matrix.apply(input)?;
        match &self.bias {
            Some(bias) => Ok(product.broadcast_add(bias)?),
            None => Ok(product),
        }
    }
}

/// Loads the parts of one layer, each by its names in the two file formats.
struct LayerLoader<'a> {
    index: usize,
    norm_epsilon: f64,
    weights: &'a dyn Weights,
}

impl LayerLoader<'_> {
    fn norm(&self, safetensors: &str, gguf: &str) -> Result<RmsNorm> {
        let name = self.name(safetensors, gguf, "weight");
        Ok(RmsNorm::new(self.weights.vector(&name)?, self.norm_epsilon))
    }

    fn head_norms(&self) -> Result<Option<HeadNorms>> {
        let name = self.name("self_attn.q_norm", "attn_q_norm", "weight");
        if !self.weights.has(&name) {
            return Ok(None);
        }
        Ok(Some(HeadNorms {
            query: self.norm("self_attn.q_norm", "attn_q_norm")?,
            key: self.norm("self_attn.k_norm", "attn_k_norm")?,
        }))
    }

    fn projection(&self, safetensors: &str, gguf: &str) -> Result<Projection> {
        let matrix_name = self.name(safetensors, gguf, "weight");
        let matrix = self.weights.matrix(&matrix_name)?;
        matrix.repack()?;
        let bias_name = self.name(safetensors, gguf, "bias");
        let mut bias = None;
        if self.weights.has(&bias_name) {
            bias = Some(self.weights.vector(&bias_name)?);
        }
        Ok(Projection { matrix, bias })
    }

    fn name(&self, safetensors: &str, gguf: &str, part: &str) -> TensorName {
        TensorName::new(
            format!("model.layers.{}.{safetensors}.{part}", self.index),
            format!("blk.{}.{gguf}.{part}", self.index),
        )
    }
}
