//! Models that cannot be loaded.

use std::fs;
use std::path::Path;

use json_repair::{ErrorKind, LlmOutput};
use serde_json::json;

use crate::support::{Fixed, assert_fails, connect, serve};
use crate::tiny::Tiny;

async fn assert_refused(model: impl AsRef<Path>, cause: &str) {
    let result = Fixed::extract(&connect(model), "a").await;
    assert_fails(result, ErrorKind::Config, cause);
}

fn cut_short(file: &Path) {
    let bytes = fs::read(file).unwrap();
    fs::write(file, &bytes[..bytes.len() - 99]).unwrap();
}

#[tokio::test]
async fn a_model_that_is_not_supported_says_why() {
    let cases = [
        ("model_type", json!("gemma3"), "`gemma3` is not supported"),
        ("rope_scaling", json!({"type": "yarn"}), "`yarn`"),
        ("rms_norm_eps", json!("small"), "no valid `rms_norm_eps`"),
        ("vocab_size", json!(256), "but the weights have 256"),
        ("no_rope_layers", json!([1]), "lists 1 of the 4 layers"),
    ];
    for (key, value, cause) in cases {
        let folder = Tiny::random("smollm3").with(key, value).folder();
        assert_refused(&folder, cause).await;
    }
    let gemma = Tiny::random("llama").with("model_type", "gemma3").gguf();
    assert_refused(gemma.path().join("model.gguf"), "`gemma3` is not supported").await;
}

#[tokio::test]
async fn a_damaged_model_says_why() {
    let gguf = Tiny::random("llama").gguf();
    let file = gguf.path().join("model.gguf");
    cut_short(&file);
    assert_refused(&file, "cut short").await;

    let folder = Tiny::random("llama").folder();
    cut_short(&folder.path().join("model.safetensors"));
    assert_refused(&folder, "cut short").await;
    assert_refused(folder.path().join("config.json"), "as a GGUF file").await;
    assert_refused(folder.path().join("absent"), "no such folder or file").await;
    fs::write(folder.path().join("tokenizer_config.json"), "{}").unwrap();
    assert_refused(&folder, "no chat template").await;
}

#[tokio::test]
async fn a_failed_load_is_tried_again() {
    let (client, folder) = serve(Tiny::random("llama"));
    let file = |name| folder.path().join(name);
    let shard = "model-00001-of-00001.safetensors";
    fs::rename(file("model.safetensors"), file(shard)).unwrap();
    let result = Fixed::extract(&client, "a").await;
    assert_fails(result, ErrorKind::Config, "model.safetensors");

    let index = json!({"weight_map": {"lm_head.weight": shard}});
    fs::write(file("model.safetensors.index.json"), index.to_string()).unwrap();
    assert_eq!(Fixed::extract(&client, "a").await.unwrap().choice, "only");
}
