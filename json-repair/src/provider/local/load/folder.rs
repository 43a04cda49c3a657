//! A model in the Hugging Face layout: `config.json`, a tokenizer and safetensors weights.

use std::f32::consts::TAU;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::super::chat::ChatTemplate;
use super::super::network::{Config, Network, Rotary, check_architecture};
use super::super::vocabulary::Vocabulary;
use super::Parts;
use super::safetensors::{self, Safetensors};

/// The files that every model needs besides its weights.
pub(super) const REQUIRED: [&str; 3] = ["config.json", "tokenizer.json", "tokenizer_config.json"];
/// The files that are read if the model has them.
pub(super) const OPTIONAL: [&str; 3] = [
    "generation_config.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
];

pub(super) fn is_complete(folder: &Path) -> bool {
    REQUIRED.iter().all(|name| folder.join(name).exists())
        && safetensors::files(folder).is_ok_and(|files| files.iter().all(|file| file.exists()))
}

/// Fails if the model could not run, which is known before its weights are downloaded.
pub(super) fn check(folder: &Path) -> Result<()> {
    network_config(&read_json(&folder.join("config.json"))?)?;
    template(folder, &read_json(&folder.join("tokenizer_config.json"))?).map(drop)
}

pub(super) fn load(folder: &Path) -> Result<Parts> {
    let config = read_json(&folder.join("config.json"))?;
    let network_config = network_config(&config)?;
    let tokenizer_config = read_json(&folder.join("tokenizer_config.json"))?;
    let template = template(folder, &tokenizer_config)?;
    let tokenizer = read(&folder.join("tokenizer.json"))?;
    let network = Network::new(network_config, &Safetensors::open(folder)?)?;

    let mut end_ids = end_tokens(&config);
    let generation = folder.join("generation_config.json");
    if generation.exists() {
        end_ids.extend(end_tokens(&read_json(&generation)?));
    }
    let end_text = token_text(&tokenizer_config["eos_token"]);
    let vocabulary = Vocabulary::new(&tokenizer, end_ids, end_text, network.vocabulary_size())?;
    Ok(Parts {
        network,
        vocabulary,
        template,
    })
}

fn network_config(config: &Value) -> Result<Config> {
    check_architecture(&field::<String>(config, "model_type")?)?;
    let activation = config["hidden_act"].as_str().unwrap_or("silu");
    ensure!(
        activation == "silu",
        "the activation `{activation}` is not supported"
    );
    ensure!(
        config["use_sliding_window"] != true,
        "sliding-window attention is not supported"
    );
    let head_size = match field(config, "head_dim")? {
        Some(size) => size,
        None => {
            field::<usize>(config, "hidden_size")?
                / field::<std::num::NonZeroUsize>(config, "num_attention_heads")?
        }
    };
    Ok(Config {
        layers: field(config, "num_hidden_layers")?,
        head_size,
        context: field(config, "max_position_embeddings")?,
        norm_epsilon: field(config, "rms_norm_eps")?,
        rotary: rotary(config, head_size)?,
    })
}

fn rotary(config: &Value, head_size: usize) -> Result<Rotary> {
    // Transformers 5 moved `rope_theta` and `rope_scaling` into `rope_parameters`.
    let scaling = config
        .get("rope_parameters")
        .unwrap_or(&config["rope_scaling"]);
    let base = scaling["rope_theta"]
        .as_f64()
        .or(config["rope_theta"].as_f64())
        .unwrap_or(10_000.0);
    let mut rotary = Rotary::new(base as f32, head_size);
    match scaling["rope_type"].as_str().or(scaling["type"].as_str()) {
        None | Some("default") => {}
        Some("llama3") => {
            let factor: f32 = field(scaling, "factor")?;
            let low: f32 = field(scaling, "low_freq_factor")?;
            let high: f32 = field(scaling, "high_freq_factor")?;
            let trained_context: f32 = field(scaling, "original_max_position_embeddings")?;
            for frequency in &mut rotary.frequencies {
                let turns = trained_context * *frequency / TAU;
                let unscaled = ((turns - low) / (high - low)).clamp(0.0, 1.0);
                *frequency *= unscaled + (1.0 - unscaled) / factor;
            }
        }
        Some(other) => bail!("the rope scaling `{other}` is not supported"),
    }
    Ok(rotary)
}

fn template(folder: &Path, tokenizer_config: &Value) -> Result<ChatTemplate> {
    let file = folder.join("chat_template.jinja");
    let source = match &tokenizer_config["chat_template"] {
        _ if file.exists() => Some(read(&file)?),
        Value::Array(named) => {
            let default = named.iter().find(|entry| entry["name"] == "default");
            default
                .and_then(|entry| entry["template"].as_str())
                .map(str::to_owned)
        }
        other => other.as_str().map(str::to_owned),
    };
    ChatTemplate::new(
        source,
        token_text(&tokenizer_config["bos_token"]),
        token_text(&tokenizer_config["eos_token"]),
    )
}

fn token_text(token: &Value) -> Option<&str> {
    token.as_str().or(token["content"].as_str())
}

/// `eos_token_id` is one number or a list of them.
fn end_tokens(config: &Value) -> Vec<u32> {
    let ids = &config["eos_token_id"];
    let ids = ids
        .as_array()
        .map_or(std::slice::from_ref(ids), Vec::as_slice);
    ids.iter()
        .filter_map(|id| id.as_u64()?.try_into().ok())
        .collect()
}

fn field<T: DeserializeOwned>(config: &Value, key: &str) -> Result<T> {
    T::deserialize(&config[key]).with_context(|| format!("config.json has no valid `{key}`"))
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub(super) fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&read(path)?).with_context(|| format!("{} is not JSON", path.display()))
}
