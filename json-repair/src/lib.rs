//! Typed, checked data from a language model, in one derive and one line. You get the value that the
//! model meant, with the place in the text that each field came from, or you get an error.
//!
//! ```
//! use json_repair::{LlmOutput, Scripted};
//!
//! #[derive(serde::Deserialize, LlmOutput)]
//! struct Order {
//!     item: String,
//!     #[llm(min = 1)]
//!     quantity: u32,
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), json_repair::Error> {
//! // This stands in for a model. For a real one, write `Client::connect("ollama/smollm2")?`.
//! let client = Scripted::new().reply("Sure! {item: 'desk lamps', quantity: 3,}").client();
//!
//! let order = Order::extract(&client, "Please send three desk lamps.").await?;
//! assert_eq!((order.item.as_str(), order.quantity), ("desk lamps", 3));
//! # Ok(()) }
//! ```
//!
//! | to | start at |
//! | --- | --- |
//! | describe a value and its rules | [the derive](derive@LlmOutput) |
//! | extract one value, or many | [the trait](trait@LlmOutput), and the settings of [`Extract`] and [`Bulk`] |
//! | choose a model, a fallback or a cache | [`Client`] |
//! | see where each field came from | [`Extracted`] and [`Evidence`] |
//! | handle a failure | [`Error`] and [`ErrorKind`] |
//! | read a reply that you already have | [`Reader`] |
//! | test your own code | [`Scripted`] |
//! | use a model or an HTTP client of your own | [`Model`] and [`session`] |
//!
//! The manual is in the repository's `docs` folder, and starts at `getting-started.md`.

mod advice;
mod check;
mod client;
pub mod model;
mod output;
pub mod provider;
mod read;
#[cfg(feature = "schema")]
mod schema;
pub mod session;
mod shape;
mod source;

pub use async_trait::async_trait;
pub use json_repair_derive::LlmOutput;
pub use {schemars, serde_json};

pub use advice::Advice;
pub use check::{Issue, IssueKind, Layer, ParseError, Position};
pub use client::*;
#[doc(inline)]
pub use model::{
    Cost, ErrorKind, Finish, Mode, ModeSupport, Model, ModelError, OnText, Price, Reply, Request,
    Usage,
};
pub use output::LlmOutput;
#[cfg(feature = "http")]
pub use provider::Provider;
pub use read::{Fix, FixKind, Read, Reader, fix};
#[cfg(feature = "http")]
pub use reqwest;
#[cfg(feature = "schema")]
pub use schema::*;
#[doc(inline)]
pub use session::{
    Attempt, Error, Evidence, Extracted, FailedChunk, Field, Handover, Item, Outcome, Purpose,
    Reason, Report,
};
pub use shape::{DateOrder, Dialect, PartialOf, Path, Segment, Shaped};
pub use source::{Attachment, Conversation, Message, Role, Text};

/// What the derive's output uses.
#[doc(hidden)]
pub mod __private {
    pub use std::clone::Clone;
    pub use std::convert::identity;
    pub use std::default::Default;
    pub use std::fmt;
    pub use std::marker::PhantomData;
    pub use std::option::Option;

    pub use schemars::JsonSchema;
    pub use serde::de::DeserializeOwned;
    pub use serde_json::Value;

    pub use crate::__repair_prompt as repair_prompt;
    pub use crate::shape::blueprint::*;
    pub use crate::shape::gate::Gate;
    pub use crate::shape::shaped::{Class, Shaped, partial_at, shown_field};
    pub use crate::shape::validation::{
        Order, Probe, ProbeFallback, builds, each, judge_as_json, recheck,
    };
    pub use crate::shape::walk::{Measure, Step, Walk, default_passes};
}
