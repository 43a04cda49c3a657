//! One request on its way to a reply.

use std::ops::ControlFlow;

use crate::decode::{Decoder, Step};
use crate::error::{Error, ErrorKind};
use crate::load::Model;
use crate::memory::Task;
use crate::network::{Cache, Reading};
use crate::reply::{Finish, Reply, Usage};
use crate::request::Request;
use crate::transcript::Transcript;

pub(crate) struct Sequence<'a> {
    decoder: Decoder<'a>,
    transcript: Transcript<'a>,
    limit: Limit,
    /// How many tokens the prompt has.
    input: usize,
    /// How many of them did not have to be read.
    cached: usize,
}

impl<'a> Sequence<'a> {
    /// The start of the prompt is taken from the task's cache, or from one of those `in_use`.
    pub fn begin(
        model: &'a Model,
        request: &Request,
        prompt: Vec<u32>,
        task: &mut Task,
        in_use: &[&Cache],
    ) -> Result<Self, Error> {
        let grammar = task.grammar(&model.compiler).map_err(|cause| {
            let message = "the schema cannot be made into a grammar";
            Error::new(ErrorKind::InvalidSchema, message).caused_by(cause)
        })?;
        let cache = task.begin(&prompt, in_use);
        let habits = task.habits.clone();
        Ok(Self {
            limit: Limit::new(request, model.network.context() - prompt.len()),
            input: prompt.len(),
            cached: cache.tokens().len(),
            transcript: Transcript::new(&model.vocabulary),
            decoder: Decoder::new(model, request, prompt, grammar, cache, habits),
        })
    }

    /// How many tokens the prompt and the reply have so far.
    pub fn length(&self) -> usize {
        self.decoder.length()
    }

    pub fn cache(&self) -> &Cache {
        self.decoder.cache()
    }

    pub fn has_read_prompt(&self) -> bool {
        self.cache().tokens().len() >= self.input
    }

    /// What the network should read next, in a pass that `sharers` replies share.
    pub fn reading(&mut self, sharers: usize) -> Reading<'_> {
        self.decoder.reading(sharers)
    }

    /// Writes until the reply ends, and then says how. Gives nothing if it needs a pass first.
    pub fn write(
        &mut self,
        mut on_step: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Option<Finish>, Error> {
        let mut show = |text: &str| match on_step(text) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::new(ErrorKind::Stopped, "the reply was stopped")),
        };
        while !self.decoder.is_complete() {
            let room = self.limit.tokens - self.transcript.token_count();
            if room == 0 {
                return Ok(Some(self.limit.finish));
            }
            let mut tokens = match self.decoder.step().map_err(cannot_write)? {
                Step::Wrote(tokens) => tokens,
                Step::Ended => break,
                Step::NeedsPass => {
                    show("")?;
                    return Ok(None);
                }
            };
            let overflows = tokens.len() > room;
            tokens.truncate(room);
            show(self.transcript.extend(tokens))?;
            if overflows {
                return Ok(Some(self.limit.finish));
            }
        }
        // The reply is over, so there is nothing left for the caller to stop.
        let _ = on_step(self.transcript.flush());
        Ok(Some(Finish::Complete))
    }

    /// Gives the cache back to the task, and makes the reply if there is one.
    pub fn end(self, outcome: Result<Finish, Error>, task: &mut Task) -> Result<Reply, Error> {
        task.end(self.decoder.into_cache());
        let usage = Usage {
            input: self.input,
            cached: self.cached,
            output: self.transcript.token_count(),
        };
        let (text, tokens) = self.transcript.into_text_and_tokens();
        Ok(Reply {
            text,
            finish: outcome?,
            usage,
            tokens,
        })
    }
}

pub(crate) fn cannot_write(cause: anyhow::Error) -> Error {
    Error::new(ErrorKind::Internal, "cannot write the reply").caused_by(cause)
}

/// The tokens of the prompt, which leave room for at least one more.
pub(crate) fn prompt(model: &Model, request: &Request) -> Result<Vec<u32>, Error> {
    request.check()?;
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
