//! A loaded model: one request in, one reply out.

use std::fmt;
use std::ops::ControlFlow;
use std::time::Instant;

use crate::decode::{Decoder, Step};
use crate::error::{Error, ErrorKind};
use crate::load::{self, Model};
use crate::memory::Memory;
use crate::reply::{Finish, Reply, Usage};
use crate::request::Request;
use crate::transcript::Transcript;

/// A model in memory, which answers one request at a time on the caller's thread.
///
/// Between calls it keeps the grammar and the start of the prompt for each pair of a schema and a
/// system message, so later requests of the same kind are faster.
pub struct Engine {
    name: String,
    model: Model,
    memory: Memory,
}

impl Engine {
    /// Loads a model of the architecture `llama`, `qwen2`, `qwen3` or `smollm3`.
    ///
    /// `name` is the path of a folder in the Hugging Face layout, or of a GGUF file, which must not
    /// be changed while it is in use. If there is no such path, it is `owner/model` or
    /// `owner/model/file.gguf` on Hugging Face, and is downloaded unless it is in the cache.
    ///
    /// # Errors
    /// The download fails, or the files are damaged or not supported.
    pub fn load(name: &str) -> Result<Self, Error> {
        let started = Instant::now();
        let model = load::load(name).map_err(|cause| {
            let message = format!("cannot load the model `{name}`");
            Error::new(load::error_kind(&cause), message).caused_by(cause)
        })?;
        tracing::info!(model = name, elapsed = ?started.elapsed(), "loaded");
        Ok(Self {
            name: name.to_owned(),
            model,
            memory: Memory::default(),
        })
    }

    /// Answers a request.
    ///
    /// # Errors
    /// The request or its schema is not valid, or the prompt does not fit the model's context.
    pub fn complete(&mut self, request: &Request) -> Result<Reply, Error> {
        self.stream(request, |_| ControlFlow::Continue(()))
    }

    /// As [`complete`](Self::complete), and hands over the text as it comes, in whole characters.
    ///
    /// `on_step` is called after each pass of the network, even if there is no new text, so that
    /// it can stop a long prompt from being read.
    ///
    /// # Errors
    /// Those of `complete`, and [`ErrorKind::Stopped`] if `on_step` breaks.
    pub fn stream(
        &mut self,
        request: &Request,
        mut on_step: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Reply, Error> {
        request.check()?;
        let prompt = self.prompt(request)?;
        let input = prompt.len();
        let limit = Limit::new(request, self.model.network.context() - input);

        let task = self.memory.recall(request);
        let grammar = task.grammar(&self.model.compiler).map_err(|cause| {
            let message = "the schema cannot be made into a grammar";
            Error::new(ErrorKind::InvalidSchema, message).caused_by(cause)
        })?;
        let cached = task.begin(&prompt);

        let mut decoder = Decoder::new(&self.model, request, prompt, grammar, task);
        let mut transcript = Transcript::new(&self.model.vocabulary);
        let finish = write(&mut decoder, &mut transcript, limit, &mut on_step)?;
        if finish == Finish::Complete {
            // The reply is over, so there is nothing left for the caller to stop.
            let _ = on_step(transcript.flush());
        }

        let output = transcript.token_count();
        let (text, tokens) = transcript.into_text_and_tokens();
        Ok(Reply {
            text,
            finish,
            usage: Usage {
                input,
                cached,
                output,
            },
            tokens,
        })
    }

    /// The tokens of the prompt, which leave room for at least one more.
    fn prompt(&self, request: &Request) -> Result<Vec<u32>, Error> {
        let model = &self.model;
        let encoded = model.template.encode(&request.messages, &model.vocabulary);
        let prompt = encoded.map_err(|cause| {
            let message = "cannot make a prompt of the messages";
            Error::new(ErrorKind::UnusableModel, message).caused_by(cause)
        })?;
        let context = model.network.context();
        if prompt.len() >= context {
            let message = format!(
                "the prompt has {} tokens, and the model's context holds {context} with the reply; \
                 shorten or split the text",
                prompt.len()
            );
            return Err(Error::new(ErrorKind::ContextFull, message));
        }
        Ok(prompt)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// How long a reply may get, and how it ends if it gets that long.
struct Limit {
    tokens: usize,
    finish: Finish,
}

impl Limit {
    fn new(request: &Request, room_in_context: usize) -> Self {
        if request.max_output_tokens < room_in_context {
            Self {
                tokens: request.max_output_tokens,
                finish: Finish::CutOff,
            }
        } else {
            Self {
                tokens: room_in_context,
                finish: Finish::ContextFull,
            }
        }
    }
}

/// Moves tokens from the decoder to the transcript until the reply ends.
fn write(
    decoder: &mut Decoder,
    transcript: &mut Transcript,
    limit: Limit,
    on_step: &mut dyn FnMut(&str) -> ControlFlow<()>,
) -> Result<Finish, Error> {
    while !decoder.is_complete() {
        let room = limit.tokens - transcript.token_count();
        if room == 0 {
            return Ok(limit.finish);
        }
        let step = decoder.step().map_err(|cause| {
            Error::new(ErrorKind::Internal, "cannot write the reply").caused_by(cause)
        })?;
        let mut tokens = match step {
            Step::Read => Vec::new(),
            Step::Wrote(tokens) => tokens,
            Step::Ended => break,
        };
        let overflows = tokens.len() > room;
        tokens.truncate(room);
        if on_step(transcript.extend(tokens)).is_break() {
            return Err(Error::new(ErrorKind::Stopped, "the reply was stopped"));
        }
        if overflows {
            return Ok(limit.finish);
        }
    }
    Ok(Finish::Complete)
}
