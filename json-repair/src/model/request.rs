//! One call to a model, as plain data.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::mode::Mode;
use crate::source::{Attachment, Message};

/// One call to a model. It can be built, compared and serialized.
///
/// ```
/// use json_repair::{Message, Request, Role};
///
/// let mut request = Request::new([Message::new(Role::User, "Say hello.")]);
/// request.max_output_tokens = Some(20);
///
/// let stored = serde_json::to_string(&request)?;
/// assert_eq!(serde_json::from_str::<Request>(&stored)?, request);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// A system message, any examples as pairs of turns, and one user message. All but the last
    /// are the same for every text of a job, so a server can cache them.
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
    /// Asks for [`Reply::tokens`](crate::Reply::tokens), each with up to this many alternatives.
    /// A model that has no probabilities answers without them.
    pub token_probabilities: Option<u8>,
    schema_name: String,
    schema: SchemaText,
    /// The server puts the schema in the prompt, where it costs tokens.
    pub(crate) schema_is_input: bool,
}

impl Request {
    /// A request in [`Mode::Prompt`] that sets nothing else, and whose schema takes any value.
    pub fn new(messages: impl IntoIterator<Item = Message>) -> Self {
        let any_value = RawValue::from_string("{}".to_owned()).expect("this is JSON");
        Self {
            messages: messages.into_iter().collect(),
            attachments: Vec::new(),
            mode: Mode::Prompt,
            max_output_tokens: None,
            temperature: None,
            reasoning_effort: None,
            token_probabilities: None,
            schema_name: "Output".to_owned(),
            schema: SchemaText(any_value.into()),
            schema_is_input: false,
        }
    }

    /// Sets the mode, and the JSON Schema of the reply with a name for it.
    #[must_use]
    pub fn with_schema(
        self,
        mode: Mode,
        name: impl Into<String>,
        schema: impl Into<Arc<RawValue>>,
    ) -> Self {
        Self {
            mode,
            schema_name: name.into(),
            schema: SchemaText(schema.into()),
            ..self
        }
    }

    /// All the messages as one text, for a back end that takes no turns.
    pub fn prompt(&self) -> String {
        let texts: Vec<_> = self
            .messages
            .iter()
            .map(|message| message.text.as_str())
            .collect();
        texts.join("\n\n")
    }

    /// The JSON Schema of the reply in the mode's dialect, with properties in declared order.
    pub fn schema(&self) -> &RawValue {
        &self.schema.0
    }

    /// A name for the schema or tool that every provider takes.
    pub fn schema_name(&self) -> String {
        const LONGEST: usize = 64;
        let mut name = String::new();
        if !self
            .schema_name
            .starts_with(|c: char| c.is_ascii_alphabetic())
        {
            name.push('T');
        }
        let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        name.extend(self.schema_name.chars().map(safe));
        name.truncate(LONGEST);
        name
    }

    /// The bytes of all the messages.
    #[cfg(feature = "http")]
    pub(crate) fn text_len(&self) -> usize {
        self.messages.iter().map(|message| message.text.len()).sum()
    }

    pub(crate) fn estimated_input_tokens(&self) -> u64 {
        const PER_MESSAGE: u64 = 8;
        const PER_ATTACHMENT: u64 = 1_600;
        let mut tokens = PER_ATTACHMENT * self.attachments.len() as u64;
        for message in &self.messages {
            tokens += estimate_tokens(&message.text) + PER_MESSAGE;
        }
        if self.schema_is_input {
            tokens += estimate_tokens(self.schema().get());
        }
        tokens
    }
}

/// A schema is stored as a string, because other forms of JSON may reorder its properties.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct SchemaText(Arc<RawValue>);

impl PartialEq for SchemaText {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

impl From<SchemaText> for String {
    fn from(schema: SchemaText) -> Self {
        schema.0.get().to_owned()
    }
}

impl TryFrom<String> for SchemaText {
    type Error = serde_json::Error;

    fn try_from(json: String) -> Result<Self, Self::Error> {
        Ok(Self(RawValue::from_string(json)?.into()))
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
