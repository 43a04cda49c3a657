//! One decoder layer: attention, then the gated feed-forward block.

use anyhow::{Result, ensure};
use candle_core::Tensor;
use candle_nn::{Module, RmsNorm};

use super::attention::{Rows, attend};
use super::config::Config;
use super::matrix::Matrix;
use super::parallel;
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

    /// How much this layer's keys and values grow with each token.
    pub fn token_bytes(&self) -> usize {
        (self.key.matrix.rows() + self.value.matrix.rows()) * size_of::<f32>()
    }

    /// `hidden` has the rows of one sequence after another, and all are added to their pasts. The
    /// result has the rows that are kept.
    pub fn forward(
        &self,
        hidden: &Tensor,
        angles: &Angles,
        sequences: &mut [Rows],
    ) -> Result<Tensor> {
        let normed = self.attention_norm.forward(hidden)?;
        let projections = [&self.query, &self.key, &self.value];
        let [queries, keys, values] = Projection::apply_all(projections, &normed)?;
        let mut queries = self.split_heads(&queries)?;
        let mut keys = self.split_heads(&keys)?;
        let values = self.split_heads(&values)?;
        if let Some(norms) = &self.head_norms {
            queries = norms.query.forward(&queries)?;
            keys = norms.key.forward(&keys)?;
        }
        if self.rotates {
            queries = angles.rotate(&queries)?;
            keys = angles.rotate(&keys)?;
        }
        let drawn = attend(&queries, &keys, &values, sequences)?;
        if drawn.dim(0)? == 0 {
            return Ok(drawn);
        }
        let attended = self.attention_output.apply(&drawn)?;
        let hidden = kept_rows(hidden, sequences)?.add(&attended)?;
        Ok(hidden.add(&self.feed_forward(&hidden)?)?)
    }

    /// Gives `rows` the shape (1, tokens, heads, head size).
    fn split_heads(&self, rows: &Tensor) -> Result<Tensor> {
        Ok(rows.reshape((1, rows.dim(0)?, (), self.head_size))?)
    }

    fn feed_forward(&self, hidden: &Tensor) -> Result<Tensor> {
        let normed = self.feed_forward_norm.forward(hidden)?;
        let [gate, up] = Projection::apply_all([&self.gate, &self.up], &normed)?;
        self.down.apply(&gated(&gate, &up)?)
    }
}

/// `silu(gate) * up`. candle would work it out on one thread.
fn gated(gate: &Tensor, up: &Tensor) -> Result<Tensor> {
    const PIECE: usize = 4096;
    let shape = gate.shape();
    ensure!(
        shape == up.shape(),
        "the feed-forward matrices do not match"
    );
    let gates = gate.flatten_all()?.to_vec1::<f32>()?;
    let mut numbers = up.flatten_all()?.to_vec1::<f32>()?;
    let pieces = numbers.chunks_mut(PIECE).zip(gates.chunks(PIECE));
    parallel::for_each(pieces, |(numbers, gates)| {
        for (number, gate) in numbers.iter_mut().zip(gates) {
            *number *= gate / (1.0 + (-gate).exp());
        }
    });
    Ok(Tensor::from_vec(numbers, shape, gate.device())?)
}

fn kept_rows(hidden: &Tensor, sequences: &[Rows]) -> Result<Tensor> {
    if sequences.iter().all(|rows| rows.kept == rows.count) {
        return Ok(hidden.clone());
    }
    let mut end = 0;
    let mut indices = Vec::new();
    for rows in sequences {
        end += rows.count as u32;
        indices.extend(end - rows.kept as u32..end);
    }
    let indices = Tensor::new(indices, hidden.device())?;
    Ok(hidden.index_select(&indices, 0)?)
}

struct Projection {
    matrix: Matrix,
    bias: Option<Tensor>,
}

impl Projection {
    fn apply(&self, input: &Tensor) -> Result<Tensor> {
        self.add_bias(&self.matrix.apply(input)?)
    }

    fn apply_all<const N: usize>(projections: [&Self; N], input: &Tensor) -> Result<[Tensor; N]> {
        let matrices = projections.map(|projection| &projection.matrix);
        let mut products = Matrix::apply_all(matrices, input)?;
        for (product, projection) in products.iter_mut().zip(projections) {
            *product = projection.add_bias(product)?;
        }
        Ok(products)
    }

    fn add_bias(&self, product: &Tensor) -> Result<Tensor> {
        match &self.bias {
            Some(bias) => Ok(product.broadcast_add(bias)?),
            None => Ok(product.clone()),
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
