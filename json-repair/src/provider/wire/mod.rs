//! Wire formats: a request as a provider's JSON, and its JSON as a reply. No I/O.
#![cfg_attr(
    not(all(feature = "openai", feature = "anthropic", feature = "gemini")),
    allow(dead_code)
)]

#[cfg(feature = "anthropic")]
pub(super) mod anthropic;
mod body;
pub(super) mod failure;
#[cfg(feature = "gemini")]
pub(super) mod gemini;
#[cfg(feature = "openai")]
pub(super) mod ollama;
#[cfg(feature = "openai")]
pub(super) mod openai;

use base64::Engine;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use body::Body;

use crate::model::{Finish, Reply, Request, Usage};
use crate::source::{Attachment, Message};

pub(super) trait Wire: Sync {
    /// What follows the base URL.
    fn path(&self, model: &str, stream: bool) -> String;

    fn body<'a>(&self, model: &str, request: &'a Request, stream: bool) -> Body<'a>;

    /// Adds a whole response, or one event of a streamed one, to `draft`.
    fn decode(&self, json: &str, draft: &mut Draft) -> Result<(), Undecoded>;
}

/// A response that gives no reply.
pub(super) enum Undecoded {
    /// It is an error, although its status was 200.
    Error,
    /// The server gave up while generating, for this reason.
    Aborted(String),
    Malformed,
}

impl From<serde_json::Error> for Undecoded {
    fn from(_: serde_json::Error) -> Self {
        Self::Malformed
    }
}

/// A reply being put together.
#[derive(Default)]
pub(super) struct Draft {
    pub text: String,
    /// The arguments of the tool calls.
    pub arguments: String,
    /// Which call `arguments` ends with.
    call: Option<u64>,
    refusal: String,
    pub finish: Option<Finish>,
    pub usage: Usage,
    /// Fields for a request that goes on from where this one stopped.
    pub resume: Option<Value>,
    pub is_from_ollama: bool,
    /// The stream's last event has come.
    pub is_over: bool,
}

impl Draft {
    /// Several calls become several answers, which the reader refuses if they differ.
    fn add_arguments(&mut self, call: u64, json: &str) {
        if self
            .call
            .replace(call)
            .is_some_and(|earlier| earlier != call)
        {
            self.arguments.push('\n');
        }
        self.arguments.push_str(json);
    }

    /// `None` if no finish reason came.
    pub fn into_reply(self) -> Option<Reply> {
        let finish = if self.refusal.is_empty() {
            self.finish?
        } else {
            Finish::Refused(self.refusal)
        };
        let text = if self.arguments.is_empty() {
            self.text
        } else {
            self.arguments
        };
        Some(Reply::new(text).with_finish(finish).with_usage(self.usage))
    }
}

/// A field that may be missing or null.
fn or_default<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// Messages as roles and contents. `attach` puts the attachments, if there are any, on the last.
fn turns<'a>(
    messages: impl IntoIterator<Item = &'a Message>,
    attachments: &[Attachment],
    attach: impl FnOnce(&mut Value, &[Attachment]),
) -> Vec<Value> {
    let turn = |message: &Message| json!({"role": message.role.as_str(), "content": message.text});
    let mut turns: Vec<_> = messages.into_iter().map(turn).collect();
    if let Some(last) = turns.last_mut().filter(|_| !attachments.is_empty()) {
        attach(last, attachments);
    }
    turns
}

/// Attaches by making the content a list: a `part` for each file, and then the text.
fn as_parts(part: fn(&Attachment) -> Value) -> impl FnOnce(&mut Value, &[Attachment]) {
    move |turn, attachments| {
        let text = json!({"type": "text", "text": turn["content"].take()});
        turn["content"] = attachments.iter().map(part).chain([text]).collect();
    }
}

fn base64_of(attachment: &Attachment) -> String {
    base64::engine::general_purpose::STANDARD.encode(attachment.bytes())
}
