#![cfg_attr(feature = "openai", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "openai"),
    doc = "Typed, checked data from a language model. Start at [`LlmOutput`](trait@LlmOutput)."
)]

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

/// Compiles and runs the code in the manual.
#[cfg(all(doctest, feature = "openai"))]
#[cfg_attr(all(feature = "chrono", feature = "rust_decimal"), doc = include_str!("../../docs/attributes.md"))]
#[cfg_attr(feature = "batch", doc = include_str!("../../docs/batches.md"))]
#[doc = include_str!("../../docs/evidence.md")]
#[cfg_attr(feature = "cache", doc = include_str!("../../docs/production.md"))]
#[doc = include_str!("../../docs/fallback.md")]
#[doc = include_str!("../../docs/getting-started.md")]
#[cfg_attr(feature = "blocking", doc = include_str!("../../docs/run-time.md"))]
#[cfg_attr(feature = "schema", doc = include_str!("../../docs/schemas.md"))]
#[cfg_attr(feature = "chunks", doc = include_str!("../../docs/long-documents.md"))]
#[doc = include_str!("../../docs/loop.md")]
#[doc = include_str!("../../docs/providers.md")]
#[cfg_attr(feature = "chrono", doc = include_str!("../../docs/reading.md"))]
#[doc = include_str!("../../docs/streams-and-bulk.md")]
#[doc = include_str!("../../docs/testing.md")]
#[doc = include_str!("../../docs/your-own-model.md")]
struct Manual;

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
