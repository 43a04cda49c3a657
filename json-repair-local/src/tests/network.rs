//! The network against the logits that Transformers gives for the same tiny models.

use std::collections::VecDeque;

use super::support::{in_both_formats, model, read};
use crate::load::Model;
use crate::network::{Cache, Reading};
use crate::tiny::{Tiny, reference};

/// Rounding to 8 bits stays well below this error, and leaving out a feature goes well above it.
const TOLERANCE: f32 = 0.15;

fn tokens() -> Vec<u32> {
    (0..80).map(|index| index * 37 % 256).collect()
}

fn last_logits(model: &Model) -> Vec<f32> {
    read(&model.network, &mut Cache::default(), &tokens(), 1).remove(0)
}

/// How far `logits` are from those of the reference model `name`, relative to their size.
fn error(name: &str, logits: &[f32]) -> f32 {
    let expected: Vec<f32> = serde_json::from_value(reference(name)["logits"].take()).unwrap();
    distance(&expected, logits)
}

fn distance(expected: &[f32], logits: &[f32]) -> f32 {
    let mut difference = 0.0;
    let mut size = 0.0;
    for (expected, got) in expected.iter().zip(logits) {
        difference += (expected - got).powi(2);
        size += expected.powi(2);
    }
    (difference / size).sqrt()
}

#[track_caller]
fn assert_close(name: &str, logits: &[f32]) {
    let error = error(name, logits);
    assert!(error < TOLERANCE, "{name} is off by {error}");
}

#[test]
fn every_architecture_agrees_in_both_formats() {
    for name in ["llama", "llama3", "qwen2", "qwen3", "smollm3"] {
        for model in in_both_formats(&Tiny::random(name)) {
            assert_close(name, &last_logits(&model));
        }
    }
}

#[test]
fn smollm3_rotates_only_the_layers_that_it_lists() {
    let listed = model(&Tiny::random("smollm3-listed"));
    assert_close("smollm3-listed", &last_logits(&listed));

    // The reference can tell a network that rotates in every layer from the right one.
    let all_rotated = model(&Tiny::random("smollm3").with("no_rope_layer_interval", 5));
    let error = error("smollm3", &last_logits(&all_rotated));
    assert!(error > TOLERANCE, "{error}");
}

#[test]
fn a_rewound_and_shrunk_cache_gives_the_same_logits() {
    let network = model(&Tiny::random("llama")).network;
    let tokens = tokens();
    let mut cache = Cache::default();
    let other_prompt = [&tokens[..30], &[1; 20]].concat();
    read(&network, &mut cache, &other_prompt, 0);
    assert_eq!(cache.rewind_before(&tokens), 30);

    // Two layers of keys and values, each two heads of 16 floats.
    let token_bytes = 2 * 2 * 2 * 16 * 4;
    assert_eq!(cache.shrink(25, usize::MAX), 25 * token_bytes);
    assert_eq!(cache.shrink(25, 20 * token_bytes + 1), 20 * token_bytes);
    read(&network, &mut cache, &tokens[20..60], 0);
    read(&network, &mut cache, &tokens[60..61], 1);
    let with_draft = [&tokens[61..], &[7, 7]].concat();
    let logits = read(&network, &mut cache, &with_draft, 3);
    assert_close("llama", &logits[0]);
}

#[test]
fn sequences_that_share_a_pass_get_the_logits_that_each_gets_alone() {
    let mut random = fastrand::Rng::with_seed(3);
    for name in ["llama", "qwen2", "qwen3", "smollm3"] {
        let network = model(&Tiny::random(name)).network;
        let mut alone: [Cache; 3] = Default::default();
        let mut together: [(Cache, VecDeque<Vec<f32>>); 3] = Default::default();
        for _ in 0..6 {
            let mut readings = Vec::new();
            let mut expected = Vec::new();
            for (twin, (cache, logits)) in alone.iter_mut().zip(&mut together) {
                let count = random.usize(1..8);
                let tokens: Vec<_> = (0..count).map(|_| random.u32(0..256)).collect();
                let wanted = random.usize(0..=count).saturating_sub(1);
                expected.push(read(&network, twin, &tokens, wanted));
                readings.push(Reading {
                    cache,
                    tokens,
                    wanted,
                    logits,
                });
            }
            network.forward(&mut readings).unwrap();
            for (expected, (_, logits)) in expected.iter().zip(&mut together) {
                assert_eq!(logits.len(), expected.len());
                for (expected, got) in expected.iter().zip(logits.drain(..)) {
                    let distance = distance(expected, &got);
                    assert!(distance < 0.02, "{name} is off by {distance}");
                }
            }
        }
    }
}
