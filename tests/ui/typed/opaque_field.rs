use json_repair::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize)]
struct Opaque;

#[derive(Deserialize, LlmOutput)]
struct Holder {
    inner: Opaque,
}

fn main() {}
