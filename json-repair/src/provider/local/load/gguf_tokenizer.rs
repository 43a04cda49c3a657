//! A GGUF file's tokenizer, restated as a `tokenizer.json`.
//!
//! candle's own conversion treats a pre-tokenizer it does not know as GPT-2's with a leading
//! space, which gives SmolLM2 and Llama 3 other tokens than they were trained on.

use anyhow::{Result, bail, ensure};
use candle_core::quantized::gguf_file;
use serde_json::{Map, Value, json};

use super::gguf::Gguf;

/// The values of `tokenizer.ggml.token_type` for tokens that merging never produces.
const CONTROL: i32 = 3;
const USER_DEFINED: i32 = 4;

pub(super) fn json(gguf: &Gguf, tokens: &[&str]) -> Result<String> {
    let kind = gguf.text("tokenizer.ggml.model")?;
    ensure!(
        kind == "gpt2",
        "the GGUF tokenizer `{kind}` is not supported, only byte-level BPE (`gpt2`); use the model's safetensors"
    );
    let types: Vec<i32> = gguf.get("tokenizer.ggml.token_type", |list| {
        list.to_vec()?
            .iter()
            .map(gguf_file::Value::to_i32)
            .collect()
    })?;
    let added = tokens
        .iter()
        .zip(types)
        .enumerate()
        .filter(|(_, (_, kind))| matches!(*kind, CONTROL | USER_DEFINED));
    let added = added.map(|(id, (text, kind))| {
        json!({
            "id": id, "content": text, "special": kind == CONTROL,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let vocabulary: Map<_, _> = tokens
        .iter()
        .enumerate()
        .map(|(id, &text)| (text.into(), id.into()))
        .collect();
    let family = gguf.text("tokenizer.ggml.pre").unwrap_or("default");
    let tokenizer = json!({
        "added_tokens": added.collect::<Vec<_>>(),
        "normalizer": (family == "qwen2").then(|| json!({"type": "NFC"})),
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": pre_tokenizers(family)?},
        "decoder": byte_level(false),
        "model": {
            "type": "BPE",
            "vocab": vocabulary,
            "merges": gguf.texts("tokenizer.ggml.merges")?,
            "ignore_merges": family == "llama-bpe",
        },
    });
    Ok(tokenizer.to_string())
}

fn pre_tokenizers(family: &str) -> Result<Vec<Value>> {
    let words = |digits: &str| {
        let pattern = format!(
            r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
        );
        json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
    };
    Ok(match family {
        "default" | "gpt-2" => vec![byte_level(true)],
        "smollm" => vec![
            json!({"type": "Digits", "individual_digits": true}),
            byte_level(true),
        ],
        "llama-bpe" => vec![words(r"\p{N}{1,3}"), byte_level(false)],
        "qwen2" => vec![words(r"\p{N}"), byte_level(false)],
        other => {
            bail!("the GGUF pre-tokenizer `{other}` is not supported; use the model's safetensors")
        }
    })
}

fn byte_level(splits_words: bool) -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": splits_words})
}
