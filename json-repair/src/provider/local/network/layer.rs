//! One decoder layer: attention, then the gated feed-forward block.

use anyhow::Result;
use candle_core::Tensor;
use candle_nn::{Module, RmsNorm};

use super::attention::attend;
use super::cache::Head;
use super::rotary::Angles;
use super::{Config, Matrix, Name, Weights};

pub(super) struct Layer {
    attention_norm: RmsNorm,
    query: Projection,
    key: Projection,
    value: Projection,
    attention_output: Projection,
    /// Qwen3 normalises each head of the queries and keys.
    head_norms: Option<(RmsNorm, RmsNorm)>,
    feed_forward_norm: RmsNorm,
    gate: Projection,
    up: Projection,
    down: Projection,
    head_size: usize,
}

impl Layer {
    pub fn new(index: usize, config: &Config, weights: &dyn Weights) -> Result<Self> {
        let name = |safetensors: &str, gguf: &str, part: &str| {
            Name::new(
                format!("model.layers.{index}.{safetensors}.{part}"),
                format!("blk.{index}.{gguf}.{part}"),
            )
        };
        let norm = |safetensors, gguf| -> Result<_> {
            Ok(RmsNorm::new(
                weights.vector(&name(safetensors, gguf, "weight"))?,
                config.norm_epsilon,
            ))
        };
        let projection = |safetensors, gguf| -> Result<_> {
            let bias = name(safetensors, gguf, "bias");
            Ok(Projection {
                matrix: weights
                    .matrix(&name(safetensors, gguf, "weight"))?
                    .prepared()?,
                bias: weights
                    .has(&bias)
                    .then(|| weights.vector(&bias))
                    .transpose()?,
            })
        };
        let head_norms = if weights.has(&name("self_attn.q_norm", "attn_q_norm", "weight")) {
            Some((
                norm("self_attn.q_norm", "attn_q_norm")?,
                norm("self_attn.k_norm", "attn_k_norm")?,
            ))
        } else {
            None
        };
        Ok(Self {
            attention_norm: norm("input_layernorm", "attn_norm")?,
            query: projection("self_attn.q_proj", "attn_q")?,
            key: projection("self_attn.k_proj", "attn_k")?,
            value: projection("self_attn.v_proj", "attn_v")?,
            attention_output: projection("self_attn.o_proj", "attn_output")?,
            head_norms,
            feed_forward_norm: norm("post_attention_layernorm", "ffn_norm")?,
            gate: projection("mlp.gate_proj", "ffn_gate")?,
            up: projection("mlp.up_proj", "ffn_up")?,
            down: projection("mlp.down_proj", "ffn_down")?,
            head_size: config.head_size,
        })
    }

    /// `hidden` has a row a token, and all are added to `past`. The result has the last `kept`.
    pub fn forward(
        &self,
        hidden: &Tensor,
        kept: usize,
        angles: &Angles,
        past: &mut Vec<Head>,
    ) -> Result<Tensor> {
        let count = hidden.dim(0)?;
        let normed = self.attention_norm.forward(hidden)?;
        let heads = |projection: &Projection| -> Result<_> {
            Ok(projection
                .apply(&normed)?
                .reshape((1, count, (), self.head_size))?)
        };
        let (mut queries, mut keys) = (heads(&self.query)?, heads(&self.key)?);
        if let Some((query_norm, key_norm)) = &self.head_norms {
            (queries, keys) = (query_norm.forward(&queries)?, key_norm.forward(&keys)?);
        }
        let queries = angles.rotate(&queries)?.narrow(1, count - kept, kept)?;
        let drawn = attend(&queries, &angles.rotate(&keys)?, &heads(&self.value)?, past)?;
        let hidden =
            (hidden.narrow(0, count - kept, kept)? + self.attention_output.apply(&drawn)?)?;

        let normed = self.feed_forward_norm.forward(&hidden)?;
        let gated = (self.gate.apply(&normed)?.silu()? * self.up.apply(&normed)?)?;
        Ok((hidden + self.down.apply(&gated)?)?)
    }
}

struct Projection {
    matrix: Matrix,
    bias: Option<Tensor>,
}

impl Projection {
    fn apply(&self, input: &Tensor) -> Result<Tensor> {
        let product = self.matrix.apply(input)?;
        Ok(match &self.bias {
            Some(bias) => product.broadcast_add(bias)?,
            None => product,
        })
    }
}
