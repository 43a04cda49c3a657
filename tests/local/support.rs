//! What the tests of the embedded model share.

use std::path::Path;

use json_repair::{Attempt, Client, Error, ErrorKind, LlmOutput};
use serde::Deserialize;
use tempfile::TempDir;

use crate::tiny::{CLOSE_LIST, END, OPEN_LIST, Tiny};

/// A type with choices alone, so that even noise comes to an end.
#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
pub struct Switch {
    #[llm(one_of = "left,right")]
    side: String,
    on: bool,
    colour: Option<Colour>,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
enum Colour {
    Red,
    Green,
}

/// A type with one value.
#[derive(Debug, Deserialize, LlmOutput)]
pub struct Fixed {
    #[llm(one_of = "only")]
    pub choice: String,
}

/// `["é"]`, with the letter split between two tokens.
pub const ACCENT: [u32; 5] = [OPEN_LIST, 0xC3, 0xA9, CLOSE_LIST, END];
/// `["abababab…`
pub const ENDLESS: [u32; 4] = [OPEN_LIST, b'a' as u32, b'b' as u32, b'a' as u32];

/// A model that answers with a list of one string, which `tokens` spell.
pub fn listing(tokens: &[u32]) -> Tiny {
    Tiny::reciting(&[&[OPEN_LIST], tokens, &[CLOSE_LIST, END]].concat())
}

pub fn connect(path: impl AsRef<Path>) -> Client {
    Client::connect(format!("local/{}", path.as_ref().display())).unwrap()
}

/// A client for `tiny`, and the folder that must last until its first call. The model gets room
/// for a prompt that takes a token for each byte.
pub fn serve(tiny: Tiny) -> (Client, TempDir) {
    serve_with_context(tiny, 4096)
}

pub fn serve_with_context(tiny: Tiny, context: u32) -> (Client, TempDir) {
    let folder = tiny.with("max_position_embeddings", context).folder();
    (connect(&folder), folder)
}

/// The one call of an extraction that succeeds.
pub async fn attempt<T: LlmOutput + Send>(client: &Client, text: &str) -> Attempt {
    let done = T::extract(client, text).with_report().await.unwrap();
    let mut attempts = done.report.attempts;
    assert_eq!(attempts.len(), 1);
    attempts.remove(0)
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, cause: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error:?}");
    assert!(error.to_string().contains(cause), "{error:?}");
}
