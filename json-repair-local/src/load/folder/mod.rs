//! A model in the Hugging Face layout: `config.json`, a tokenizer and safetensors weights.

mod config;
mod files;
mod safetensors;

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use self::files::{read_json, read_text};
use self::safetensors::Safetensors;
use super::model::Model;
use crate::chat::ChatTemplate;
use crate::network::Network;
use crate::vocabulary::Vocabulary;

pub(super) const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const GENERATION_CONFIG: &str = "generation_config.json";
const CHAT_TEMPLATE: &str = "chat_template.jinja";

/// The files that every model needs besides its weights.
pub(super) const REQUIRED: [&str; 3] = [CONFIG, TOKENIZER, TOKENIZER_CONFIG];
/// The files that are read if the model has them.
pub(super) const OPTIONAL: [&str; 3] = [GENERATION_CONFIG, CHAT_TEMPLATE, safetensors::INDEX];

pub(super) fn is_complete(folder: &Path) -> bool {
    let Ok(weights) = safetensors::files(folder) else {
        return false;
    };
    let has_weights = weights.iter().all(|file| file.exists());
    has_weights && REQUIRED.iter().all(|name| folder.join(name).exists())
}

/// Fails if the model could not run, which is known before its weights are downloaded.
pub(super) fn check(folder: &Path) -> Result<()> {
    config::network_config(&read_json(&folder.join(CONFIG))?)?;
    chat_template(folder, &read_json(&folder.join(TOKENIZER_CONFIG))?)?;
    Ok(())
}

pub(super) fn load(folder: &Path) -> Result<Model> {
    let config = read_json(&folder.join(CONFIG))?;
    let network_config = config::network_config(&config)?;
    let tokenizer_config = read_json(&folder.join(TOKENIZER_CONFIG))?;
    let template = chat_template(folder, &tokenizer_config)?;
    let tokenizer = read_text(&folder.join(TOKENIZER))?;
    let network = Network::new(network_config, &Safetensors::open(folder)?)?;

    let mut end_tokens = config::end_tokens(&config);
    let generation_config = folder.join(GENERATION_CONFIG);
    if generation_config.exists() {
        end_tokens.extend(config::end_tokens(&read_json(&generation_config)?));
    }
    let end_text = token_text(&tokenizer_config["eos_token"]);
    let vocabulary = Vocabulary::new(&tokenizer, end_tokens, end_text, network.vocabulary_size())?;
    Model::new(network, vocabulary, template)
}

fn chat_template(folder: &Path, tokenizer_config: &Value) -> Result<ChatTemplate> {
    let begin_text = token_text(&tokenizer_config["bos_token"]);
    let end_text = token_text(&tokenizer_config["eos_token"]);
    let file = folder.join(CHAT_TEMPLATE);
    if file.exists() {
        ChatTemplate::new(Some(&read_text(&file)?), begin_text, end_text)
    } else {
        ChatTemplate::new(inline_template(tokenizer_config), begin_text, end_text)
    }
}

/// A tokenizer's config holds either one template or a list of named ones.
fn inline_template(tokenizer_config: &Value) -> Option<&str> {
    match &tokenizer_config["chat_template"] {
        Value::Array(named) => {
            let default = named.iter().find(|entry| entry["name"] == "default")?;
            default["template"].as_str()
        }
        template => template.as_str(),
    }
}

/// A token is given as its text, or as an object that holds it.
fn token_text(token: &Value) -> Option<&str> {
    token.as_str().or(token["content"].as_str())
}
