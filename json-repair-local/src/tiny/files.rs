//! Writes a tiny model in the two file formats.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;

use candle_core::quantized::gguf_file::{self, Value as Metadata};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use serde_json::{Value, json};

use super::tokenizer::{self, END, MERGES, START, TEMPLATE, TOOL_CALL};
use super::weights::{self, Fill, Weight, head_size, size};

pub fn write_folder(folder: &Path, config: &Value, fill: &Fill) {
    let write = |name, json: &Value| fs::write(folder.join(name), json.to_string()).unwrap();
    write("config.json", config);
    write("tokenizer.json", &tokenizer::json());
    let tokenizer_config = json!({"chat_template": TEMPLATE, "eos_token": "<|im_end|>"});
    write("tokenizer_config.json", &tokenizer_config);

    let mut tensors = HashMap::new();
    for weight in weights::all(config, fill) {
        tensors.insert(weight.safetensors, weight.tensor);
    }
    candle_core::safetensors::save(&tensors, folder.join("model.safetensors")).unwrap();
}

/// Lays the file out as llama.cpp's converter does.
pub fn write_gguf(path: &Path, reference: &Value, fill: &Fill) {
    let config = &reference["config"];
    let mut tensors = Vec::new();
    for weight in weights::all(config, fill) {
        tensors.push((weight.gguf.clone(), gguf_tensor(config, weight)));
    }
    if config["rope_scaling"].is_object() {
        let divisors: Vec<f32> = serde_json::from_value(reference["rope_freqs"].clone()).unwrap();
        let divisors = Tensor::new(divisors, &Device::Cpu).unwrap();
        let divisors = QTensor::quantize(&divisors, GgmlDType::F32).unwrap();
        tensors.push(("rope_freqs.weight".to_owned(), divisors));
    }
    let metadata = [network_metadata(config), tokenizer_metadata(config)].concat();
    let mut file = File::create(path).unwrap();
    gguf_file::write(&mut file, &borrowed(&metadata), &borrowed(&tensors)).unwrap();
}

fn gguf_tensor(config: &Value, weight: Weight) -> QTensor {
    let name = weight.gguf;
    let mut tensor = weight.tensor;
    let pairs_neighbours = config["model_type"] == "llama" || config["model_type"] == "smollm3";
    if pairs_neighbours && (name.contains("attn_q") || name.contains("attn_k")) {
        let columns = tensor.dim(1).unwrap();
        let halves = tensor.reshape(((), 2, head_size(config) / 2, columns));
        let pairs = halves.unwrap().transpose(1, 2).unwrap();
        tensor = pairs.reshape(tensor.shape()).unwrap();
    }
    // The feed-forward block is quantized, so that both ways of loading a matrix are used.
    let dtype = if tensor.rank() == 2 && name.contains("ffn") {
        GgmlDType::Q8_0
    } else {
        GgmlDType::F32
    };
    QTensor::quantize(&tensor, dtype).unwrap()
}

fn network_metadata(config: &Value) -> Vec<(String, Metadata)> {
    let architecture = config["model_type"].as_str().unwrap();
    let number = |key| Metadata::U32(size(config, key) as u32);
    let float = |key: &str| Metadata::F32(config[key].as_f64().unwrap() as f32);
    let head_size = Metadata::U32(head_size(config) as u32);
    let settings = [
        ("block_count", number("num_hidden_layers")),
        ("context_length", number("max_position_embeddings")),
        ("attention.key_length", head_size),
        ("attention.layer_norm_rms_epsilon", float("rms_norm_eps")),
        ("rope.freq_base", float("rope_theta")),
    ];
    let mut metadata = prefixed(architecture, settings);
    metadata.push(("general.architecture".to_owned(), text(architecture)));
    metadata
}

fn tokenizer_metadata(config: &Value) -> Vec<(String, Metadata)> {
    let family = match config["model_type"].as_str() {
        Some("llama") => "llama-bpe",
        Some("smollm3") => "smaug-bpe",
        _ => "qwen2",
    };
    let mut tokens = Vec::new();
    let mut token_types = Vec::new();
    for (id, spelling) in (0..).zip(tokenizer::token_texts()) {
        tokens.push(text(&spelling));
        token_types.push(Metadata::I32(match id {
            START | END => 3,
            TOOL_CALL => 4,
            _ => 1,
        }));
    }
    let settings = [
        ("chat_template", text(TEMPLATE)),
        ("ggml.model", text("gpt2")),
        ("ggml.pre", text(family)),
        ("ggml.tokens", Metadata::Array(tokens)),
        ("ggml.token_type", Metadata::Array(token_types)),
        ("ggml.merges", Metadata::Array(MERGES.map(text).into())),
        ("ggml.eos_token_id", Metadata::U32(END)),
    ];
    prefixed("tokenizer", settings)
}

fn text(text: &str) -> Metadata {
    Metadata::String(text.to_owned())
}

fn prefixed<const N: usize>(
    prefix: &str,
    settings: [(&str, Metadata); N],
) -> Vec<(String, Metadata)> {
    let entries = settings.map(|(key, value)| (format!("{prefix}.{key}"), value));
    entries.into()
}

fn borrowed<T>(entries: &[(String, T)]) -> Vec<(&str, &T)> {
    let pairs = entries.iter().map(|(name, value)| (name.as_str(), value));
    pairs.collect()
}
