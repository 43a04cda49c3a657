//! What the tests share.

use crate::load::{Model, load};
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
