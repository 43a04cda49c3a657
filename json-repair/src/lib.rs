#![cfg_attr(feature = "openai", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "openai"),
    doc = "Typed, checked data from a language model. Start at [`LlmOutput`](trait@LlmOutput)."
)]

mod check;
mod client;
pub mod model;
pub mod provider;
mod read;
pub mod session;
mod shape;
mod source;

pub use async_trait::async_trait;
pub use json_repair_derive::LlmOutput;
pub use {schemars, serde_json};

pub use check::{Issue, IssueKind, Layer, ParseError, Position};
pub use client::{
    Bulk, ByLayer, Client, Event, EventStream, Extract, ItemEvent, Partial, Retry, Scripted, Stats,
    Texts, WithReport,
};
#[cfg(feature = "chunks")]
pub use client::{ChunkEvent, InChunks, InChunksWithReport};
#[doc(inline)]
pub use model::{
    ErrorKind, Finish, Mode, ModeSupport, Model, ModelError, OnText, Reply, Request, Usage,
};
#[cfg(feature = "http")]
pub use provider::Provider;
pub use read::{Fix, FixKind, Read, Reader};
#[cfg(feature = "http")]
pub use reqwest;
#[doc(inline)]
pub use session::{
    Attempt, Error, Evidence, Extracted, FailedChunk, Field, Item, Outcome, Purpose, Report,
};
pub use shape::{DateOrder, Dialect, PartialOf, Path, Segment, Shaped};
pub use source::{Attachment, Message, Role};

use serde::de::DeserializeOwned;
use shape::shape_of;

/// A type that a model can be asked for.
///
/// `#[derive(Deserialize, LlmOutput)]` gives it to your own types. Standard types and containers of
/// such types have it too, so `Vec<Ticket>` and `serde_json::Value` work as they are.
///
/// ```
/// use json_repair::LlmOutput;
///
/// /// A person named in the text.
/// #[derive(Debug, serde::Deserialize, LlmOutput)]
/// struct Person {
///     #[llm(non_empty)]
///     name: String,
///     #[llm(max = 130)]
///     age: u8,
/// }
///
/// let person = Person::parse_reply("Sure! {name: 'Ada', age: \"36\",}")?;
/// assert_eq!((person.name.as_str(), person.age), ("Ada", 36));
///
/// let error = Person::parse_reply(r#"{"name": "Ada", "age": 236}"#).unwrap_err();
/// assert_eq!(error.to_string(), "semantic error: age: expected at most 130, got 236");
/// # Ok::<(), json_repair::ParseError>(())
/// ```
///
/// # Attributes
///
/// | on | `#[llm(...)]` | meaning |
/// | --- | --- | --- |
/// | field | `one_of = "a,b"` or `["a, b", "c"]` | the allowed strings |
/// | field | `non_empty` | not empty; for text, not blank |
/// | field | `min`, `max`; `min_len`, `max_len` | inclusive bounds; characters or items |
/// | field | `pattern = "…"`, `email`, `url`, `unique` | as in JSON Schema, and enforced |
/// | field | `each(…)` | the rules inside apply to every item or map value |
/// | field | `verbatim` | the source has these words, or this number or date in any spelling |
/// | type | `grounded` | the source has every text, number and date inside, in any spelling |
/// | field | `inferred` | `grounded` asks nothing of this field |
/// | field, type | `day_first`, `month_first` | how a date such as `04/12/2017` is read |
/// | field | `schemars` | take the shape from the type's `schemars::JsonSchema` |
/// | field, variant, type | `wire = Type` | what serde reads before it converts, as under `with` |
/// | field, type | `validate = path` | your `fn(&T) -> Result<(), impl Display>` |
/// | field, variant, type | doc comment or `description`, `example` | shown to the model |
/// | type | `allow_extra_keys` | unknown keys are ignored |
/// | type | `repair_prompt = "…{errors}…{reply}…{schema}…"` | replaces the generated template |
/// | type | `crate = path` | where json-repair is, if it is re-exported |
pub trait LlmOutput: Shaped + DeserializeOwned {
    /// Asks the client's model for this type from `text`, and checks and repairs the reply.
    fn extract(client: &Client, text: impl Into<String>) -> Extract<Self> {
        Extract::new(client, Some(text.into().into()), None)
    }

    /// Runs the same loop from a reply that you already have. A good reply costs no call.
    fn repair(client: &Client, reply: impl Into<String>) -> Extract<Self> {
        Extract::new(client, None, Some(reply.into()))
    }

    /// Extracts from each of `texts`, an iterator or a stream.
    fn extract_all<Sort, I: Texts<Sort>>(client: &Client, texts: I) -> Bulk<Self, I::Stream>
    where
        Self: Send,
    {
        Bulk::new(client, texts.into_stream())
    }

    /// Reads and checks a reply, with no model. [`Reader`] also lists the fixes, and has settings.
    ///
    /// # Errors
    /// Every issue of the first layer that fails.
    #[inline]
    fn parse_reply(reply: impl AsRef<str>) -> Result<Self, ParseError> {
        Reader::new().value(reply.as_ref())
    }

    /// The JSON Schema of what is accepted with no local fix.
    ///
    /// A `schemars::Schema` sorts its properties by name unless serde_json's `preserve_order` is
    /// on. [`schema_json`](Self::schema_json), and what models are sent, keep the declared order.
    fn schema() -> schemars::Schema {
        serde_json::from_str(Self::schema_json()).expect("a schema is an object")
    }

    /// The same schema as text, with properties in declared order.
    fn schema_json() -> &'static str {
        shape_of::<Self>().schema().get()
    }

    /// The short description of the type that goes in prompts.
    fn sketch() -> &'static str {
        shape_of::<Self>().sketch()
    }

    /// The template of the prompt that asks for a whole reply again.
    fn repair_prompt() -> &'static str {
        session::template(shape_of::<Self>())
    }
}

impl<T: Shaped + DeserializeOwned> LlmOutput for T {}

/// Compiles and runs the code in the manual.
#[cfg(all(doctest, feature = "openai"))]
#[doc = include_str!("../../docs/attributes.md")]
#[doc = include_str!("../../docs/evidence.md")]
#[cfg_attr(feature = "chunks", doc = include_str!("../../docs/long-documents.md"))]
#[doc = include_str!("../../docs/loop.md")]
#[doc = include_str!("../../docs/providers.md")]
#[doc = include_str!("../../docs/reading.md")]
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
    pub use crate::shape::shaped::{Class, Shaped, partial_at, shown_field};
    pub use crate::shape::validation::{
        Order, Probe, ProbeFallback, builds, each, judge_as_json, recheck,
    };
    pub use crate::shape::walk::{Measure, Step, Walk, default_passes};
}
