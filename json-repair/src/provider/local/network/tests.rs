//! The network against the logits that Transformers gives for the same tiny models.

use super::super::load::load;
use super::super::tiny::{Tiny, reference};
use super::*;

fn open(path: &std::path::Path) -> Network {
    load(path.to_str().unwrap()).unwrap().network
}

fn tokens() -> Vec<u32> {
    (0..80).map(|index| index * 37 % 256).collect()
}

/// Rounding to 8 bits gives an error of up to 0.06. Leaving out a feature gives 0.6 or more.
#[track_caller]
fn assert_close(name: &str, logits: &[f32]) {
    let expected: Vec<f32> = serde_json::from_value(reference(name)["logits"].clone()).unwrap();
    let error: f32 = expected
        .iter()
        .zip(logits)
        .map(|(expected, got)| (expected - got).powi(2))
        .sum();
    let relative = (error
        / expected
            .iter()
            .map(|expected| expected.powi(2))
            .sum::<f32>())
    .sqrt();
    assert!(relative < 0.15, "{name} is off by {relative}");
}

#[test]
fn every_architecture_agrees_in_both_formats() {
    for name in ["llama", "llama3", "qwen2", "qwen3"] {
        let tiny = Tiny::random(name);
        let (folder, gguf) = (tiny.folder(), tiny.gguf());
        for path in [folder.path(), &gguf.path().join("model.gguf")] {
            assert_close(
                name,
                &open(path)
                    .forward(&mut Cache::default(), &tokens(), 1)
                    .unwrap()[0],
            );
        }
    }
}

#[test]
fn a_rewound_and_shrunk_cache_gives_the_same_logits() {
    let folder = Tiny::random("llama").folder();
    let (network, tokens, mut cache) = (open(folder.path()), tokens(), Cache::default());
    network
        .forward(&mut cache, &[&tokens[..30], &[1; 20]].concat(), 0)
        .unwrap();
    assert_eq!(cache.rewind_before(&tokens), 30);

    // Two layers of keys and values, each two heads of 16 floats.
    let token_bytes = 2 * 2 * 2 * 16 * 4;
    assert_eq!(cache.shrink(25, usize::MAX), 25 * token_bytes);
    assert_eq!(cache.shrink(25, 20 * token_bytes + 1), 20 * token_bytes);
    network.forward(&mut cache, &tokens[20..60], 0).unwrap();
    network.forward(&mut cache, &tokens[60..61], 1).unwrap();
    let with_draft = network
        .forward(&mut cache, &[&tokens[61..], &[7, 7]].concat(), 3)
        .unwrap();
    assert_close("llama", &with_draft[0]);
}
