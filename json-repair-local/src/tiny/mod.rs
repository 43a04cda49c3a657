//! Tiny models that a test writes to disk, in either format. json-repair's tests use them too.
#![allow(dead_code, reason = "each of the two test programs uses a part")]

mod files;
mod tokenizer;
mod weights;

use serde_json::Value;
use tempfile::TempDir;

#[allow(unused_imports, reason = "each of the two test programs uses a part")]
pub use self::tokenizer::{CLOSE_LIST, END, OPEN_LIST, START, TWO_ZEROS, bytes};
use self::weights::Fill;

/// An entry of the file that `reference.py` writes.
pub fn reference(name: &str) -> Value {
    let mut all: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    all[name].take()
}

pub struct Tiny {
    reference: Value,
    fill: Fill,
}

impl Tiny {
    /// A reference model. Its weights are noise, so only a grammar makes its replies JSON.
    pub fn random(name: &str) -> Self {
        Self {
            reference: reference(name),
            fill: Fill::Noise,
        }
    }

    /// A model that answers anything with `tokens`. If one comes twice, it goes round for ever.
    pub fn reciting(tokens: &[u32]) -> Self {
        // A prompt ends with a line break.
        let mut previous = u32::from(b'\n');
        let mut successions = Vec::new();
        for &token in tokens {
            successions.push((previous, token));
            previous = token;
        }
        let tiny = Self {
            reference: reference("llama"),
            fill: Fill::Successions(successions),
        };
        tiny.with("hidden_size", 288)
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
        files::write_folder(folder.path(), &self.reference["config"], &self.fill);
        folder
    }

    /// A folder that holds `model.gguf`.
    pub fn gguf(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("model.gguf");
        files::write_gguf(&path, &self.reference, &self.fill);
        folder
    }
}
