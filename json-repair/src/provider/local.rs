//! The embedded model: json-repair-local's engine as a [`Model`].

use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use async_trait::async_trait;
use json_repair_local as engine;

use crate::advice::Advice;
use crate::model::{
    ErrorKind, Finish, Mode, ModeSupport, Model, ModelError, OnText, Probability, Reply, Request,
    Strength, Token, Usage,
};
use crate::session::Error;
use crate::shape::Dialect;
use crate::source::{Message, Role};

const MODES: [ModeSupport; 2] = [
    ModeSupport::new(Mode::Schema, Dialect::GRAMMAR).with_strength(Strength::MayBeSmall),
    ModeSupport::PROMPT.with_strength(Strength::MayBeSmall),
];

/// A model that runs on the CPU inside this process, which `local/…` connects to.
///
/// Calls run on threads of its own, up to eight at a time. Dropping it frees the model.
///
/// ```no_run
/// use json_repair::{Client, provider::Local};
///
/// let client = Client::new(Local::new("HuggingFaceTB/SmolLM3-3B")?);
/// # Ok::<(), json_repair::Error>(())
/// ```
#[derive(Debug)]
pub struct Local {
    /// The path or Hugging Face name.
    model: String,
    /// The name that [`Client::connect`](crate::Client::connect) takes.
    name: String,
    worker: engine::Worker,
}

impl Local {
    /// The model in the folder or GGUF file `model`, or else the one of that name on Hugging Face.
    /// Nothing is downloaded or loaded until the first call.
    ///
    /// # Errors
    /// The system cannot start a thread.
    pub fn new(model: &str) -> Result<Self, Error> {
        let worker = engine::Worker::start(model);
        Ok(Self {
            model: model.to_owned(),
            name: format!("local/{model}"),
            worker: worker.map_err(|error| Error::config(format!("{error:#}")))?,
        })
    }
}

#[async_trait]
impl Model for Local {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.stream(request, &mut |_: &str| {}).await
    }

    async fn stream(
        &self,
        request: &Request,
        on_text: &mut OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let request = to_engine_request(request)?;
        let answer = self.worker.stream(request, on_text).await;
        let mut reply = from_engine_reply(answer.map_err(from_engine_error)?);
        reply.model = Some(self.model.clone());
        Ok(reply)
    }

    fn modes(&self) -> &[ModeSupport] {
        &MODES
    }

    fn name(&self) -> &str {
        &self.name
    }

    /// Weights on disk can be replaced under the same name, so their size and age count too.
    fn identity(&self) -> String {
        let path = Path::new(&self.model);
        let in_folder = fs::read_dir(path).into_iter().flatten().flatten();
        let files = in_folder.map(|file| file.path()).chain([path.to_owned()]);
        let facts = files.filter_map(|file| fs::metadata(file).ok());
        let facts: Vec<_> = facts.filter(fs::Metadata::is_file).collect();
        let bytes: u64 = facts.iter().map(fs::Metadata::len).sum();
        let changed = facts.iter().filter_map(|file| file.modified().ok()).max();
        match changed.and_then(|time| time.duration_since(UNIX_EPOCH).ok()) {
            Some(age) => format!("{} ({bytes} bytes of {} s)", self.name, age.as_secs()),
            None => self.name.clone(),
        }
    }
}

fn to_engine_request(request: &Request) -> Result<engine::Request, ModelError> {
    if !request.attachments.is_empty() {
        let message = "the embedded model reads only text, not images or PDFs";
        return Err(ModelError::new(ErrorKind::Rejected, message));
    }
    let mut converted = engine::Request::new(request.messages.iter().map(to_engine_message));
    converted.schema = match request.mode {
        Mode::Schema => Some(request.schema().get().to_owned()),
        Mode::Prompt => None,
        other => {
            let message = format!("the embedded model has no {other} mode");
            return Err(ModelError::new(ErrorKind::ModeRejected, message));
        }
    };
    if let Some(limit) = request.max_output_tokens {
        converted.max_output_tokens = limit as usize;
    }
    if let Some(temperature) = request.temperature {
        converted.temperature = temperature as f32;
    }
    converted.token_probabilities = request.token_probabilities.map(usize::from);
    Ok(converted)
}

fn to_engine_message(message: &Message) -> engine::Message {
    let role = match message.role {
        Role::System => engine::Role::System,
        Role::User => engine::Role::User,
        Role::Assistant => engine::Role::Assistant,
    };
    engine::Message::new(role, &message.text)
}

fn from_engine_reply(reply: engine::Reply) -> Reply {
    let mut converted = Reply::new(reply.text);
    converted.finish = match reply.finish {
        engine::Finish::Complete => Finish::Complete,
        engine::Finish::CutOff => Finish::CutOff,
        engine::Finish::ContextFull => Finish::ContextFull,
    };
    converted.usage = Usage::new(reply.usage.input as u64, reply.usage.output as u64);
    converted.usage.cached = reply.usage.cached as u64;
    converted.tokens = reply.tokens.into_iter().map(from_engine_token).collect();
    converted
}

fn from_engine_token(token: engine::Token) -> Token {
    let mut converted = Token::new(token.span, Probability::from_log(token.log_probability));
    for alternative in token.alternatives {
        let text = String::from_utf8_lossy(&alternative.bytes).into_owned();
        let probability = Probability::from_log(alternative.log_probability);
        converted.alternatives.push((text, probability));
    }
    converted
}

fn from_engine_error(error: engine::Error) -> ModelError {
    let kind = match error.kind() {
        engine::ErrorKind::NotFound => ErrorKind::UnknownModel,
        engine::ErrorKind::Auth => ErrorKind::Auth,
        engine::ErrorKind::RateLimited => ErrorKind::RateLimited,
        engine::ErrorKind::Unreachable => ErrorKind::Unreachable,
        engine::ErrorKind::Busy => ErrorKind::Unavailable,
        engine::ErrorKind::UnusableModel | engine::ErrorKind::InvalidRequest => ErrorKind::Config,
        engine::ErrorKind::InvalidSchema => ErrorKind::SchemaRejected,
        engine::ErrorKind::ContextFull => ErrorKind::ContextFull,
        _ => ErrorKind::Other,
    };
    let error = ModelError::new(kind, format!("{error:#}")).with_source(error);
    if kind == ErrorKind::ContextFull {
        return error.advising(Advice::UseChunks);
    }
    error
}
