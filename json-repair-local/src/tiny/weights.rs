//! The tensors of a tiny model.

use candle_core::{Device, Tensor};
use serde_json::Value;

/// What the weights hold.
pub enum Fill {
    /// The same noise as in `reference.py`.
    Noise,
    /// Pairs of a token and the one that the model writes after it.
    Successions(Vec<(u32, u32)>),
}

/// A tensor, with its name in each file format.
pub struct Weight {
    pub safetensors: String,
    pub gguf: String,
    pub tensor: Tensor,
}

pub fn size(config: &Value, key: &str) -> usize {
    config[key].as_u64().unwrap() as usize
}

pub fn head_size(config: &Value) -> usize {
    if config["head_dim"].is_number() {
        return size(config, "head_dim");
    }
    size(config, "hidden_size") / size(config, "num_attention_heads")
}

pub fn all(config: &Value, fill: &Fill) -> Vec<Weight> {
    let hidden = size(config, "hidden_size");
    let table = [size(config, "vocab_size"), hidden];
    let mut weights = Vec::new();
    let mut add = |safetensors: &str, gguf: &str, shape: &[usize]| {
        let mut numbers = Vec::new();
        for index in 0..shape.iter().product() {
            numbers.push(match fill {
                Fill::Noise => noise(safetensors, index),
                Fill::Successions(pairs) => recital(safetensors, index, hidden, pairs),
            });
        }
        weights.push(Weight {
            safetensors: safetensors.to_owned(),
            gguf: gguf.to_owned(),
            tensor: Tensor::from_vec(numbers, shape, &Device::Cpu).unwrap(),
        });
    };
    add("model.embed_tokens.weight", "token_embd.weight", &table);
    add("model.norm.weight", "output_norm.weight", &[hidden]);
    if config["tie_word_embeddings"] == false {
        add("lm_head.weight", "output.weight", &table);
    }
    for layer in 0..size(config, "num_hidden_layers") {
        for (safetensors, gguf, shape) in layer_tensors(config) {
            let safetensors = format!("model.layers.{layer}.{safetensors}");
            add(&safetensors, &format!("blk.{layer}.{gguf}"), &shape);
        }
    }
    weights
}

/// The two names and the shape of each tensor in a layer.
fn layer_tensors(config: &Value) -> Vec<(&'static str, &'static str, Vec<usize>)> {
    let hidden = size(config, "hidden_size");
    let inner = size(config, "intermediate_size");
    let head = head_size(config);
    let queries = head * size(config, "num_attention_heads");
    let keys = head * size(config, "num_key_value_heads");
    let mut tensors = vec![
        ("input_layernorm.weight", "attn_norm.weight", vec![hidden]),
        (
            "self_attn.q_proj.weight",
            "attn_q.weight",
            vec![queries, hidden],
        ),
        (
            "self_attn.k_proj.weight",
            "attn_k.weight",
            vec![keys, hidden],
        ),
        (
            "self_attn.v_proj.weight",
            "attn_v.weight",
            vec![keys, hidden],
        ),
        (
            "self_attn.o_proj.weight",
            "attn_output.weight",
            vec![hidden, queries],
        ),
        (
            "post_attention_layernorm.weight",
            "ffn_norm.weight",
            vec![hidden],
        ),
        (
            "mlp.gate_proj.weight",
            "ffn_gate.weight",
            vec![inner, hidden],
        ),
        ("mlp.up_proj.weight", "ffn_up.weight", vec![inner, hidden]),
        (
            "mlp.down_proj.weight",
            "ffn_down.weight",
            vec![hidden, inner],
        ),
    ];
    if config["model_type"] == "qwen2" {
        tensors.push(("self_attn.q_proj.bias", "attn_q.bias", vec![queries]));
        tensors.push(("self_attn.k_proj.bias", "attn_k.bias", vec![keys]));
        tensors.push(("self_attn.v_proj.bias", "attn_v.bias", vec![keys]));
    }
    if config["model_type"] == "qwen3" {
        tensors.push(("self_attn.q_norm.weight", "attn_q_norm.weight", vec![head]));
        tensors.push(("self_attn.k_norm.weight", "attn_k_norm.weight", vec![head]));
    }
    tensors
}

fn noise(name: &str, index: usize) -> f32 {
    let mut state = index as u32;
    for byte in name.bytes() {
        state = (state ^ (state >> 15) ^ u32::from(byte)).wrapping_mul(2_654_435_761);
    }
    let noise = state as f32 / 2f32.powi(31) - 1.0;
    if name.contains("norm") {
        1.0 + noise / 2.0
    } else {
        noise / 4.0
    }
}

/// The layers add nothing, so the output matrix sees which token came last.
fn recital(name: &str, index: usize, hidden: usize, successions: &[(u32, u32)]) -> f32 {
    let row = (index / hidden) as u32;
    let column = (index % hidden) as u32;
    let is_one = match name {
        "model.embed_tokens.weight" => row == column,
        "lm_head.weight" => successions.contains(&(column, row)),
        _ => name.contains("norm"),
    };
    f32::from(is_one)
}
