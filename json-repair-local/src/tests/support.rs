//! What the tests share.

use std::collections::VecDeque;

use crate::load::{Model, load};
use crate::network::{Cache, Network, Reading};
use crate::tiny::Tiny;
use crate::{Engine, Message, Request, Role};

pub fn model(tiny: &Tiny) -> Model {
    load(tiny.folder().path().to_str().unwrap()).unwrap()
}

/// The model as loaded from safetensors and from GGUF. Unix keeps a mapped file that is deleted.
pub fn in_both_formats(tiny: &Tiny) -> [Model; 2] {
    let folder = tiny.gguf();
    let gguf = load(folder.path().join("model.gguf").to_str().unwrap());
    [model(tiny), gguf.unwrap()]
}

pub fn engine(tiny: &Tiny) -> Engine {
    Engine::load(tiny.folder().path().to_str().unwrap()).unwrap()
}

pub fn ask(text: &str, schema: Option<&str>) -> Request {
    let mut request = Request::new([Message::new(Role::User, text)]);
    request.schema = schema.map(str::to_owned);
    request
}

/// A type with a bool, a choice and a free text.
pub const RECORD: &str = r#"{
    "type": "object",
    "properties": {"on": {"type": "boolean"}, "side": {"enum": ["left", "low", "right"]}, "note": {"type": "string"}},
    "required": ["on", "side", "note"],
    "additionalProperties": false
}"#;

/// Makes a pass for one sequence, and gives the logits after each of the last `wanted` tokens.
pub fn read(network: &Network, cache: &mut Cache, tokens: &[u32], wanted: usize) -> Vec<Vec<f32>> {
    let mut logits = VecDeque::new();
    let reading = Reading {
        cache,
        tokens: tokens.to_vec(),
        wanted,
        logits: &mut logits,
    };
    network.forward(&mut [reading]).unwrap();
    logits.into()
}
