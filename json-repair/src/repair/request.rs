use std::fmt;
use std::sync::Arc;

use serde_json::value::RawValue;

use crate::shape::{Dialect, Shape};

/// How a model is held to the type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// The strongest mode that the server takes, stepping down when it refuses one.
    #[default]
    Auto,
    /// The server constrains the reply to the schema.
    Schema,
    /// The model must call one tool, whose parameters are the schema.
    Tool,
    /// The server constrains the reply to JSON, and the prompt describes the type.
    Json,
    /// Only the prompt describes the type.
    Prompt,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl std::str::FromStr for Mode {
    type Err = super::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let all = [
            Self::Auto,
            Self::Schema,
            Self::Tool,
            Self::Json,
            Self::Prompt,
        ];
        let found = all
            .into_iter()
            .find(|mode| mode.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            super::Error::config(format!(
                "unknown mode {name:?}; use auto, schema, tool, json or prompt"
            ))
        })
    }
}

/// A mode that a [`Model`](crate::Model) offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModeSupport {
    pub(crate) mode: Mode,
    pub(crate) dialect: Dialect,
    pub(crate) shows_schema: bool,
}

impl ModeSupport {
    /// Plain text in and out, which every model has.
    pub const PROMPT: Self = Self::new(Mode::Prompt, Dialect::SKETCH);
    /// Any JSON object.
    pub const JSON: Self = Self::new(Mode::Json, Dialect::SKETCH.with_object_root());

    /// `mode` with schemas in `dialect`. The prompt describes the type as well.
    pub const fn new(mode: Mode, dialect: Dialect) -> Self {
        Self {
            mode,
            dialect,
            shows_schema: false,
        }
    }

    /// The server shows the schema to the model, so the prompt need not describe the type.
    #[must_use]
    pub const fn showing_schema(self) -> Self {
        Self {
            shows_schema: true,
            ..self
        }
    }
}

/// Who says a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The standing instructions.
    System,
    /// A text to extract from, or a request to repair.
    User,
    /// An example's answer.
    Assistant,
}

impl Role {
    /// `system`, `user` or `assistant`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
        }
    }
}

/// One turn of a [`Request`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who says it.
    pub role: Role,
    /// What is said.
    pub text: String,
}

/// An image or a PDF to extract from.
#[derive(Clone, PartialEq, Eq)]
pub struct Attachment {
    media_type: String,
    bytes: Arc<[u8]>,
}

impl Attachment {
    /// An image of a media type such as `image/png`.
    pub fn image(media_type: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self {
            media_type: media_type.into(),
            bytes: bytes.into(),
        }
    }

    /// A PDF document.
    pub fn pdf(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::image("application/pdf", bytes)
    }

    /// The media type.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// Whether it is a PDF rather than an image.
    pub fn is_pdf(&self) -> bool {
        self.media_type == "application/pdf"
    }

    /// The file's content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Attachment({}, {} bytes)",
            self.media_type,
            self.bytes.len()
        )
    }
}

/// One call to a model.
#[derive(Clone)]
#[non_exhaustive]
pub struct Request {
    /// A system message, any examples as pairs of turns, and one user message.
    pub messages: Vec<Message>,
    /// They go with the last message.
    pub attachments: Vec<Attachment>,
    /// One of the modes that the model offers, never `Auto`.
    pub mode: Mode,
    /// To be sent only when set.
    pub max_output_tokens: Option<u32>,
    /// To be sent only when set.
    pub temperature: Option<f64>,
    /// To be sent only when set.
    pub reasoning_effort: Option<String>,
    pub(crate) shape: Arc<Shape>,
    /// The server puts the schema in the prompt, where it costs tokens.
    pub(crate) schema_is_input: bool,
}

impl Request {
    /// All the messages as one text, for a back end that takes no turns.
    pub fn prompt(&self) -> String {
        self.messages
            .iter()
            .map(|message| message.text.as_str())
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// The JSON Schema of the reply in the mode's dialect, with properties in declared order.
    pub fn schema(&self) -> &RawValue {
        self.shape.schema()
    }

    /// A name for the schema or tool that every provider takes.
    pub fn schema_name(&self) -> String {
        let name = self.shape.name().unwrap_or("Output");
        let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let lead = (!name.starts_with(|c: char| c.is_ascii_alphabetic())).then_some('T');
        lead.into_iter()
            .chain(name.chars().map(safe))
            .take(64)
            .collect()
    }

    /// The bytes of all the messages.
    #[cfg(feature = "http")]
    pub(crate) fn text_len(&self) -> usize {
        self.messages.iter().map(|message| message.text.len()).sum()
    }

    pub(crate) fn estimated_input_tokens(&self) -> u64 {
        let schema = if self.schema_is_input {
            self.schema().get()
        } else {
            ""
        };
        let messages: u64 = self
            .messages
            .iter()
            .map(|message| estimate_tokens(&message.text) + 8)
            .sum();
        messages + estimate_tokens(schema) + 1_600 * self.attachments.len() as u64
    }
}

/// A guess that errs high, for budgets. The server's count would need its tokenizer.
pub(crate) fn estimate_tokens(text: &str) -> u64 {
    // Digits and punctuation are often a token each, and so are other scripts' characters.
    let thirds = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b' ' => 1,
        0x80.. => 2,
        _ => 3,
    };
    text.bytes().map(thirds).sum::<u64>().div_ceil(3)
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("messages", &self.messages)
            .field("attachments", &self.attachments)
            .field("mode", &self.mode)
            .field("max_output_tokens", &self.max_output_tokens)
            .finish_non_exhaustive()
    }
}
