//! Each field of an unknown type is reported once, wherever the type is in it.

use std::collections::BTreeMap;

use json_repair::{Client, LlmOutput};
use serde::Deserialize;

#[derive(Default, Deserialize)]
struct Opaque;

#[derive(Deserialize)]
struct Foreign<T>(T);

#[derive(Deserialize, LlmOutput)]
struct Nested {
    known: u8,
    #[llm(non_empty)]
    list: Vec<Opaque>,
    #[serde(default)]
    map: Option<BTreeMap<String, (u8, Opaque)>>,
    path: std::time::Duration,
}

#[derive(Deserialize, LlmOutput)]
struct Deep(u8, Option<Vec<Opaque>>);

#[derive(Deserialize, LlmOutput)]
struct Wired {
    #[llm(wire = Vec<Opaque>)]
    count: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Newtype([Opaque; 2]);

#[derive(Deserialize, LlmOutput)]
enum Variants {
    Named { inner: Box<Opaque> },
}

#[derive(Deserialize, LlmOutput)]
struct Page<T> {
    items: Vec<T>,
}

#[derive(Deserialize, LlmOutput)]
struct AsArgument {
    page: Page<Opaque>,
}

#[derive(Deserialize, LlmOutput)]
struct BesideParameter<T: Clone> {
    known: T,
    inner: Opaque,
}

#[derive(Deserialize, LlmOutput)]
struct AroundParameter<T> {
    inner: Foreign<T>,
}

#[derive(Deserialize, LlmOutput)]
struct Outer {
    nested: Vec<Nested>,
}

fn call(client: Client) -> impl Future + Send {
    async move {
        let _ = Outer::extract(&client, "text").stream().next().await;
        let _ = AroundParameter::<u8>::extract(&client, "text").await;
    }
}

fn main() {}
