//! What the model is asked.

use crate::error::{Error, ErrorKind};

/// Ends a model that repeats itself long before its context would.
const DEFAULT_OUTPUT_LIMIT: usize = 1_024;

/// One call to the model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The conversation so far. The reply is drafted from the last message, so a text to copy from
    /// belongs there.
    pub messages: Vec<Message>,
    /// The text of a JSON Schema that gives the reply its shape. Without one the model is free.
    ///
    /// The grammar fixes keys, types and choices, but it does not bend a value to make it pass.
    /// So the caller must check bounds, lengths, patterns, formats and whether a number is whole.
    /// For the same reason, two slips of the model are left as it wrote them, though they are not
    /// JSON: a lone backslash in a string, and a comma inside a number, as in `1,250`. After such
    /// a comma, the rest of the reply is written without the grammar.
    ///
    /// The schema is not shown to the model. Describe it in the messages.
    pub schema: Option<String>,
    /// The most tokens that the reply may have. The default is 1,024.
    pub max_output_tokens: usize,
    /// At 0, the default, the likeliest token is always taken.
    pub temperature: f32,
    /// Asks for [`Reply::tokens`](crate::Reply::tokens), each with up to this many alternatives.
    pub token_probabilities: Option<usize>,
}

impl Request {
    /// A request with no schema and the default settings.
    pub fn new(messages: impl IntoIterator<Item = Message>) -> Self {
        Self {
            messages: messages.into_iter().collect(),
            schema: None,
            max_output_tokens: DEFAULT_OUTPUT_LIMIT,
            temperature: 0.0,
            token_probabilities: None,
        }
    }

    /// Fails if no model could answer.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.messages.is_empty() {
            let message = "the request has no messages";
            return Err(Error::new(ErrorKind::InvalidRequest, message));
        }
        let temperature = self.temperature;
        if !temperature.is_finite() || temperature < 0.0 {
            let message = format!("the temperature must be 0 or more, not {temperature}");
            return Err(Error::new(ErrorKind::InvalidRequest, message));
        }
        Ok(())
    }

    /// The system message, or nothing if the conversation does not open with one.
    pub(crate) fn instructions(&self) -> &str {
        match self.messages.first() {
            Some(first) if first.role == Role::System => &first.text,
            _ => "",
        }
    }

    /// The text that the reply is likely to copy from.
    pub(crate) fn source(&self) -> &str {
        self.messages.last().map_or("", |last| &last.text)
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who says it.
    pub role: Role,
    /// What is said. Markers in it, such as `<|im_end|>` or `/think`, stay plain text.
    pub text: String,
}

impl Message {
    /// A turn in which `role` says `text`.
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self {
            role,
            text: text.into(),
        }
    }
}

/// Who says a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The standing instructions.
    System,
    /// The one who asks.
    User,
    /// The model.
    Assistant,
}

impl Role {
    /// The name that chat templates know it by.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
        }
    }
}
