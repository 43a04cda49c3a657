//! A GGUF file's tokenizer, restated as a `tokenizer.json`.
//!
//! candle's own conversion treats a pre-tokenizer it does not know as GPT-2's with a leading
//! space, which gives SmolLM2 and Llama 3 other tokens than they were trained on.

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::file::Gguf;

/// The values of `tokenizer.ggml.token_type` for tokens that merging never produces.
const CONTROL: i32 = 3;
const USER_DEFINED: i32 = 4;

/// How a text is split before its pieces are merged into tokens.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Gpt2,
    SmolLm2,
    Llama3,
    Qwen2,
}

impl Family {
    fn named(name: &str) -> Result<Self> {
        match name {
            "default" | "gpt-2" => Ok(Self::Gpt2),
            "smollm" => Ok(Self::SmolLm2),
            // SmolLM3 has Llama 3's tokenizer, under the second name.
            "llama-bpe" | "smaug-bpe" => Ok(Self::Llama3),
            "qwen2" => Ok(Self::Qwen2),
            _ => bail!(
                "the GGUF pre-tokenizer `{name}` is not supported; use the model's safetensors"
            ),
        }
    }

    fn pre_tokenizers(self) -> Vec<Value> {
        let mut gpt2_words = byte_level();
        gpt2_words["use_regex"] = true.into();
        let single_digits = json!({"type": "Digits", "individual_digits": true});
        match self {
            Self::Gpt2 => vec![gpt2_words],
            Self::SmolLm2 => vec![single_digits, gpt2_words],
            Self::Llama3 => vec![words_and(r"\p{N}{1,3}"), byte_level()],
            Self::Qwen2 => vec![words_and(r"\p{N}"), byte_level()],
        }
    }
}

pub(super) fn json(gguf: &Gguf, token_texts: &[&String]) -> Result<String> {
    let kind = gguf.text("tokenizer.ggml.model")?;
    ensure!(
        kind == "gpt2",
        "the GGUF tokenizer `{kind}` is not supported, only byte-level BPE (`gpt2`); \
         use the model's safetensors"
    );
    let family = Family::named(gguf.text("tokenizer.ggml.pre").unwrap_or("default"))?;
    let token_types = gguf.integers("tokenizer.ggml.token_type")?;

    let mut vocabulary = Map::new();
    let mut added_tokens = Vec::new();
    for (id, &text) in token_texts.iter().enumerate() {
        vocabulary.insert(text.clone(), id.into());
        if let Some(&token_type @ (CONTROL | USER_DEFINED)) = token_types.get(id) {
            added_tokens.push(json!({
                "id": id, "content": text, "special": token_type == CONTROL,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            }));
        }
    }
    let normalizer = match family {
        Family::Qwen2 => json!({"type": "NFC"}),
        _ => Value::Null,
    };
    let tokenizer = json!({
        "added_tokens": added_tokens,
        "normalizer": normalizer,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": family.pre_tokenizers()},
        "decoder": byte_level(),
        "model": {
            "type": "BPE",
            "vocab": vocabulary,
            "merges": gguf.texts("tokenizer.ggml.merges")?,
            "ignore_merges": family == Family::Llama3,
        },
    });
    Ok(tokenizer.to_string())
}

/// Splits a text into words, punctuation, white space, and whatever the pattern `digits` matches.
fn words_and(digits: &str) -> Value {
    let pieces = [
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)",
        r"[^\r\n\p{L}\p{N}]?\p{L}+",
        digits,
        r" ?[^\s\p{L}\p{N}]+[\r\n]*",
        r"\s*[\r\n]+",
        r"\s+(?!\S)",
        r"\s+",
    ];
    let pattern = pieces.join("|");
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

/// Spells each byte as a visible character, and splits nothing.
fn byte_level() -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false})
}
