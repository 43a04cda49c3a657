//! Runs a small language model on the CPU: messages and a JSON Schema in, tokens and
//! probabilities out.
//!
//! ```no_run
//! use json_repair_local::{Engine, Message, Request, Role};
//!
//! let mut engine = Engine::load("HuggingFaceTB/SmolLM2-1.7B-Instruct")?;
//! let mut request = Request::new([Message::new(Role::User, "Is Oslo in Norway?")]);
//! request.schema = Some(r#"{"type": "boolean"}"#.to_owned());
//! request.token_probabilities = Some(2);
//!
//! let reply = engine.complete(&request)?;
//! println!("{} ({:.2})", reply.text, reply.tokens[0].log_probability.exp());
//! # Ok::<(), json_repair_local::Error>(())
//! ```
//!
//! An [`Engine`] blocks the thread that calls it. A [`Worker`] keeps one on a thread of its own,
//! for async callers. Build with `--release`, since the network is very slow without it.

// worker ─► engine ─► load        a name to a network, a vocabulary and a chat template
//              └────► batch       which replies share a pass of the network
//                       ├─► memory       each task's grammar, prompt prefix and habits
//                       └─► sequence     one request on its way to a reply
//                              ├─► chat, vocabulary    messages to the prompt's tokens
//                              ├─► decode ─► grammar, draft, network, sample
//                              └─► transcript          the reply's tokens to text and spans

mod batch;
mod chat;
mod decode;
mod draft;
mod engine;
mod error;
mod grammar;
mod load;
mod memory;
mod network;
mod reply;
mod request;
mod sample;
mod sequence;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tiny;
mod transcript;
mod vocabulary;
mod worker;

pub use engine::Engine;
pub use error::{Error, ErrorKind};
pub use reply::{Alternative, Finish, Reply, Token, Usage};
pub use request::{Message, Request, Role};
pub use worker::Worker;
