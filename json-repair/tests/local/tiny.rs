//! Tiny models that a test writes to disk, in either format. The unit tests use this file too.
#![allow(dead_code, reason = "each of the two test programs uses a part")]

use std::collections::HashMap;
use std::fs;

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use candle_core::{Device, Tensor};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

/// Tokens 0 to 255 are the bytes, and these follow.
const EXTRA_TOKENS: [&str; 5] = ["<|im_start|>", "<|im_end|>", "<tool_call>", "[\"", "\"]"];
const MERGES: [&str; 2] = ["[ \"", "\" ]"];
pub const START: u32 = 256;
pub const END: u32 = 257;
pub const OPEN_LIST: u32 = 259;
pub const CLOSE_LIST: u32 = 260;

const TEMPLATE: &str = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}\
    {% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

/// An entry of the file that `reference.py` writes.
pub fn reference(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("reference.json")).unwrap()[name].take()
}

pub struct Tiny {
    reference: Value,
    /// Each token's successor, for a model that recites.
    script: Option<Vec<(u32, u32)>>,
}

struct Weight {
    safetensors: String,
    gguf: String,
    tensor: Tensor,
}

impl Tiny {
    /// A reference model. Its weights are noise, so only a grammar makes its replies JSON.
    pub fn random(name: &str) -> Self {
        Self {
            reference: reference(name),
            script: None,
        }
    }

    /// A model that answers anything with `tokens`. If one comes twice, it goes round for ever.
    pub fn reciting(tokens: &[u32]) -> Self {
        let before = [u32::from(b'\n')].into_iter().chain(tokens.iter().copied());
        let script = Some(before.zip(tokens.iter().copied()).collect());
        Self {
            script,
            ..Self::random("llama")
        }
        .with("hidden_size", 288)
        .with("head_dim", 8)
        .with("intermediate_size", 32)
        .with("num_hidden_layers", 1)
    }

    /// Changes `config.json`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.reference["config"][key] = value.into();
        self
    }

    /// A folder in the Hugging Face layout.
    pub fn folder(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        let tokens = tokens();
        let added = (START..OPEN_LIST).map(|id| {
            json!({
                "id": id, "content": tokens[id as usize], "special": id <= END,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            })
        });
        let vocabulary: Map<_, _> = tokens
            .iter()
            .enumerate()
            .map(|(id, text)| (text.clone(), id.into()))
            .collect();
        let byte_level =
            json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
        let tokenizer = json!({
            "added_tokens": added.collect::<Vec<_>>(),
            // Some published tokenizers are saved like this, and must not shorten a source.
            "truncation": {"max_length": 8, "strategy": "LongestFirst", "stride": 0},
            "pre_tokenizer": byte_level,
            "decoder": byte_level,
            "model": {"type": "BPE", "vocab": vocabulary, "merges": MERGES},
        });
        let tokenizer_config = json!({"chat_template": TEMPLATE, "eos_token": "<|im_end|>"});
        for (name, json) in [
            ("config", self.config()),
            ("tokenizer", &tokenizer),
            ("tokenizer_config", &tokenizer_config),
        ] {
            fs::write(folder.path().join(format!("{name}.json")), json.to_string()).unwrap();
        }
        let tensors: HashMap<_, _> = self
            .weights()
            .into_iter()
            .map(|weight| (weight.safetensors, weight.tensor))
            .collect();
        candle_core::safetensors::save(&tensors, folder.path().join("model.safetensors")).unwrap();
        folder
    }

    /// A folder that holds `model.gguf`, laid out as llama.cpp's converter does.
    pub fn gguf(&self) -> TempDir {
        use gguf_file::Value::{Array, F32, I32, String as Text, U32};
        let architecture = self.config()["model_type"].as_str().unwrap();
        let size = |key| U32(self.size(key) as u32);
        let float = |key: &str| F32(self.config()[key].as_f64().unwrap() as f32);
        let kinds = (0..=CLOSE_LIST).map(|id| match id {
            START | END => I32(3),
            258 => I32(4),
            _ => I32(1),
        });
        let metadata = [
            ("general.architecture", Text(architecture.into())),
            (
                &format!("{architecture}.block_count"),
                size("num_hidden_layers"),
            ),
            (
                &format!("{architecture}.context_length"),
                size("max_position_embeddings"),
            ),
            (
                &format!("{architecture}.attention.key_length"),
                U32(self.head_size() as u32),
            ),
            (
                &format!("{architecture}.attention.layer_norm_rms_epsilon"),
                float("rms_norm_eps"),
            ),
            (
                &format!("{architecture}.rope.freq_base"),
                float("rope_theta"),
            ),
            ("tokenizer.chat_template", Text(TEMPLATE.into())),
            ("tokenizer.ggml.model", Text("gpt2".into())),
            (
                "tokenizer.ggml.pre",
                Text(
                    if architecture == "llama" {
                        "llama-bpe"
                    } else {
                        "qwen2"
                    }
                    .into(),
                ),
            ),
            (
                "tokenizer.ggml.tokens",
                Array(tokens().into_iter().map(Text).collect()),
            ),
            ("tokenizer.ggml.token_type", Array(kinds.collect())),
            (
                "tokenizer.ggml.merges",
                Array(MERGES.map(|merge| Text(merge.into())).into()),
            ),
            ("tokenizer.ggml.eos_token_id", U32(END)),
        ];
        let mut tensors = Vec::new();
        for Weight {
            gguf, mut tensor, ..
        } in self.weights()
        {
            if architecture == "llama" && (gguf.contains("attn_q") || gguf.contains("attn_k")) {
                let halves = tensor
                    .reshape(((), 2, self.head_size() / 2, tensor.dim(1).unwrap()))
                    .unwrap();
                tensor = halves
                    .transpose(1, 2)
                    .unwrap()
                    .reshape(tensor.shape())
                    .unwrap();
            }
            // The feed-forward block is quantized, so that both ways of loading a matrix are used.
            let dtype = if tensor.rank() == 2 && gguf.contains("ffn") {
                GgmlDType::Q8_0
            } else {
                GgmlDType::F32
            };
            tensors.push((gguf, QTensor::quantize(&tensor, dtype).unwrap()));
        }
        if self.config()["rope_scaling"].is_object() {
            let divisors: Vec<f32> =
                serde_json::from_value(self.reference["rope_freqs"].clone()).unwrap();
            let divisors = Tensor::new(divisors, &Device::Cpu).unwrap();
            tensors.push((
                "rope_freqs.weight".into(),
                QTensor::quantize(&divisors, GgmlDType::F32).unwrap(),
            ));
        }
        let folder = TempDir::new().unwrap();
        let metadata: Vec<_> = metadata.iter().map(|(key, value)| (*key, value)).collect();
        let tensors: Vec<_> = tensors
            .iter()
            .map(|(name, tensor)| (name.as_str(), tensor))
            .collect();
        gguf_file::write(
            &mut fs::File::create(folder.path().join("model.gguf")).unwrap(),
            &metadata,
            &tensors,
        )
        .unwrap();
        folder
    }

    fn config(&self) -> &Value {
        &self.reference["config"]
    }

    fn size(&self, key: &str) -> usize {
        self.config()[key].as_u64().unwrap() as usize
    }

    fn head_size(&self) -> usize {
        self.config().get("head_dim").map_or(
            self.size("hidden_size") / self.size("num_attention_heads"),
            |_| self.size("head_dim"),
        )
    }

    fn weights(&self) -> Vec<Weight> {
        let (hidden, inner, vocabulary) = (
            self.size("hidden_size"),
            self.size("intermediate_size"),
            self.size("vocab_size"),
        );
        let head = self.head_size();
        let (queries, keys) = (
            head * self.size("num_attention_heads"),
            head * self.size("num_key_value_heads"),
        );
        let mut weights = Vec::new();
        let mut add = |safetensors: String, gguf: String, shape: &[usize]| {
            let values = (0..shape.iter().product())
                .map(|index| self.weight(&safetensors, index))
                .collect();
            weights.push(Weight {
                tensor: Tensor::from_vec(values, shape, &Device::Cpu).unwrap(),
                safetensors,
                gguf,
            });
        };
        add(
            "model.embed_tokens.weight".into(),
            "token_embd.weight".into(),
            &[vocabulary, hidden],
        );
        add(
            "model.norm.weight".into(),
            "output_norm.weight".into(),
            &[hidden],
        );
        if self.config()["tie_word_embeddings"] == false {
            add(
                "lm_head.weight".into(),
                "output.weight".into(),
                &[vocabulary, hidden],
            );
        }
        for layer in 0..self.size("num_hidden_layers") {
            let mut add = |safetensors: &str, gguf: &str, part: &str, shape: &[usize]| {
                add(
                    format!("model.layers.{layer}.{safetensors}.{part}"),
                    format!("blk.{layer}.{gguf}.{part}"),
                    shape,
                );
            };
            add("input_layernorm", "attn_norm", "weight", &[hidden]);
            add("post_attention_layernorm", "ffn_norm", "weight", &[hidden]);
            add(
                "self_attn.o_proj",
                "attn_output",
                "weight",
                &[hidden, queries],
            );
            add("mlp.gate_proj", "ffn_gate", "weight", &[inner, hidden]);
            add("mlp.up_proj", "ffn_up", "weight", &[inner, hidden]);
            add("mlp.down_proj", "ffn_down", "weight", &[hidden, inner]);
            for (letter, rows) in [("q", queries), ("k", keys), ("v", keys)] {
                let (safetensors, gguf) =
                    (format!("self_attn.{letter}_proj"), format!("attn_{letter}"));
                add(&safetensors, &gguf, "weight", &[rows, hidden]);
                if self.config()["model_type"] == "qwen2" {
                    add(&safetensors, &gguf, "bias", &[rows]);
                }
                if self.config()["model_type"] == "qwen3" && letter != "v" {
                    add(
                        &format!("self_attn.{letter}_norm"),
                        &format!("{gguf}_norm"),
                        "weight",
                        &[head],
                    );
                }
            }
        }
        weights
    }

    fn weight(&self, name: &str, index: usize) -> f32 {
        let Some(script) = &self.script else {
            let state = name.bytes().fold(index as u32, |state, byte| {
                (state ^ state >> 15 ^ u32::from(byte)).wrapping_mul(2_654_435_761)
            });
            let noise = state as f32 / 2f32.powi(31) - 1.0;
            return if name.contains("norm") {
                1.0 + noise / 2.0
            } else {
                noise / 4.0
            };
        };
        // The layers add nothing, so the output matrix sees which token came last.
        let hidden = self.size("hidden_size");
        let (row, column) = ((index / hidden) as u32, (index % hidden) as u32);
        f32::from(match name {
            "model.embed_tokens.weight" => row == column,
            "lm_head.weight" => script.contains(&(column, row)),
            _ => name.contains("norm"),
        })
    }
}

/// Byte-level BPE spells each byte as a visible character.
fn tokens() -> Vec<String> {
    let mut stand_ins = '\u{100}'..;
    let bytes = (0..=255).map(|byte| match byte {
        b'!'..=b'~' | 0xA1..=0xAC | 0xAE.. => char::from(byte),
        _ => stand_ins.next().unwrap(),
    });
    bytes
        .map(String::from)
        .chain(EXTRA_TOKENS.map(String::from))
        .collect()
}
