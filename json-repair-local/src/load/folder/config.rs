//! What `config.json` says about the network.

use std::f32::consts::TAU;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::network::{Architecture, Config, Pairing, Rotary};

pub(super) fn network_config(config: &Value) -> Result<Config> {
    let architecture = Architecture::named(&field::<String>(config, "model_type")?)?;
    let activation = config["hidden_act"].as_str().unwrap_or("silu");
    ensure!(
        activation == "silu",
        "the activation `{activation}` is not supported"
    );
    ensure!(
        config["use_sliding_window"] != true,
        "sliding-window attention is not supported"
    );
    let layers = field(config, "num_hidden_layers")?;
    let head_size = head_size(config)?;
    Ok(Config {
        layers,
        head_size,
        context: field(config, "max_position_embeddings")?,
        norm_epsilon: field(config, "rms_norm_eps")?,
        rotary: rotary(config, head_size)?,
        unrotated_layers: unrotated_layers(config, architecture, layers)?,
        needs_output_matrix: config["tie_word_embeddings"] == false,
    })
}

/// `eos_token_id` is one number or a list of them.
pub(super) fn end_tokens(config: &Value) -> Vec<u32> {
    let ids = match &config["eos_token_id"] {
        Value::Array(ids) => ids.as_slice(),
        id => std::slice::from_ref(id),
    };
    let numbers = ids.iter().filter_map(Value::as_u64);
    numbers.filter_map(|id| id.try_into().ok()).collect()
}

fn head_size(config: &Value) -> Result<usize> {
    if let Some(size) = field(config, "head_dim")? {
        return Ok(size);
    }
    let width: usize = field(config, "hidden_size")?;
    let heads: NonZeroUsize = field(config, "num_attention_heads")?;
    Ok(width / heads)
}

fn unrotated_layers(
    config: &Value,
    architecture: Architecture,
    layers: usize,
) -> Result<Vec<usize>> {
    if architecture != Architecture::SmolLm3 {
        return Ok(Vec::new());
    }
    // Despite its name, this list has a 1 for each layer that does rotate.
    let Some(rotates) = field::<Option<Vec<u8>>>(config, "no_rope_layers")? else {
        let interval = field(config, "no_rope_layer_interval")?;
        return Ok(architecture.unrotated_layers(layers, interval));
    };
    ensure!(
        rotates.len() >= layers,
        "`no_rope_layers` in config.json lists {} of the {layers} layers",
        rotates.len()
    );
    Ok((0..layers).filter(|&layer| rotates[layer] == 0).collect())
}

fn rotary(config: &Value, head_size: usize) -> Result<Rotary> {
    // Transformers 5 moved `rope_theta` and `rope_scaling` into `rope_parameters`.
    let parameters = match &config["rope_parameters"] {
        Value::Null => &config["rope_scaling"],
        parameters => parameters,
    };
    let base = match field(parameters, "rope_theta")? {
        Some(base) => Some(base),
        None => field(config, "rope_theta")?,
    };
    let mut rotary = Rotary::new(base, head_size, Pairing::HalfApart);
    let scaling = parameters["rope_type"].as_str();
    match scaling.or(parameters["type"].as_str()) {
        None | Some("default") => {}
        Some("llama3") => scale_as_llama3(&mut rotary.frequencies, parameters)?,
        Some(other) => bail!("the rope scaling `{other}` is not supported"),
    }
    Ok(rotary)
}

/// Slows the low frequencies, leaves the high ones, and blends those in between.
fn scale_as_llama3(frequencies: &mut [f32], parameters: &Value) -> Result<()> {
    let factor: f32 = field(parameters, "factor")?;
    let low: f32 = field(parameters, "low_freq_factor")?;
    let high: f32 = field(parameters, "high_freq_factor")?;
    let trained_context: f32 = field(parameters, "original_max_position_embeddings")?;
    for frequency in frequencies {
        let turns = trained_context * *frequency / TAU;
        let unscaled_share = ((turns - low) / (high - low)).clamp(0.0, 1.0);
        *frequency *= unscaled_share + (1.0 - unscaled_share) / factor;
    }
    Ok(())
}

fn field<T: DeserializeOwned>(config: &Value, key: &str) -> Result<T> {
    T::deserialize(&config[key]).with_context(|| format!("config.json has no valid `{key}`"))
}
