//! A model in one GGUF file.

mod file;
mod tokenizer;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::file::Gguf;
use super::model::Model;
use crate::chat::ChatTemplate;
use crate::network::{Architecture, Config, Network, Pairing, Rotary, Weights};
use crate::vocabulary::Vocabulary;

/// Llama 3 files carry their rope scaling in this tensor, as one divisor for each frequency.
const ROPE_DIVISORS: &str = "rope_freqs.weight";

pub(super) fn load(path: &Path) -> Result<Model> {
    let gguf = Gguf::open(path)
        .with_context(|| format!("cannot read {} as a GGUF file", path.display()))?;
    let config = network_config(&gguf)?;
    let token_texts = gguf.texts("tokenizer.ggml.tokens")?;
    let tokenizer = tokenizer::json(&gguf, &token_texts)?;

    let spelling = |role| {
        let token = special_token(&gguf, role)?;
        token_texts.get(token as usize).map(|text| text.as_str())
    };
    let source = gguf.text("tokenizer.chat_template").ok();
    let template = ChatTemplate::new(source, spelling("bos"), spelling("eos"))?;

    let network = Network::new(config, &gguf)?;
    let mut end_tokens = Vec::new();
    for role in ["eos", "eot", "eom"] {
        end_tokens.extend(special_token(&gguf, role));
    }
    let vocabulary = Vocabulary::new(&tokenizer, end_tokens, None, network.vocabulary_size())?;
    Model::new(network, vocabulary, template)
}

fn special_token(gguf: &Gguf, role: &str) -> Option<u32> {
    let key = format!("tokenizer.ggml.{role}_token_id");
    let token = gguf.number(&key).ok()?;
    token.try_into().ok()
}

fn network_config(gguf: &Gguf) -> Result<Config> {
    let name = gguf.text("general.architecture")?;
    let architecture = Architecture::named(name)?;
    let key = |setting| format!("{name}.{setting}");
    let experts = gguf.number(&key("expert_count")).unwrap_or(0);
    ensure!(experts == 0, "mixture-of-experts models are not supported");
    let scaling = gguf.text(&key("rope.scaling.type")).unwrap_or("none");
    ensure!(
        scaling == "none",
        "the rope scaling `{scaling}` is not supported"
    );

    let head_size = match gguf.number(&key("attention.key_length")) {
        Ok(size) => size,
        Err(_) => {
            let width = gguf.number(&key("embedding_length"))?;
            let heads = gguf.number(&key("attention.head_count"))?;
            ensure!(heads > 0, "the model has no attention heads");
            width / heads
        }
    };
    let base = gguf.float(&key("rope.freq_base")).ok();
    let mut rotary = Rotary::new(base, head_size, pairing(architecture));
    if gguf.contains(ROPE_DIVISORS) {
        let divisors = gguf.read_vector(ROPE_DIVISORS)?.to_vec1::<f32>()?;
        for (frequency, divisor) in rotary.frequencies.iter_mut().zip(divisors) {
            *frequency /= divisor;
        }
    }
    let layers = gguf.number(&key("block_count"))?;
    let norm_epsilon = gguf.float(&key("attention.layer_norm_rms_epsilon"))?;
    Ok(Config {
        layers,
        head_size,
        context: gguf.number(&key("context_length"))?,
        norm_epsilon: norm_epsilon.into(),
        rotary,
        // The format has no key for either of these.
        unrotated_layers: architecture.unrotated_layers(layers, None),
        needs_output_matrix: false,
    })
}

/// llama.cpp's converter reorders the rows of the queries and keys of some architectures.
fn pairing(architecture: Architecture) -> Pairing {
    match architecture {
        Architecture::Llama | Architecture::SmolLm3 => Pairing::Neighbours,
        Architecture::Qwen2 | Architecture::Qwen3 => Pairing::HalfApart,
    }
}
