//! A loaded model: one request in, one reply out.

use std::collections::VecDeque;
use std::time::Instant;

use super::decode::{Decoder, Step};
use super::draft::Drafter;
use super::grammar::Compiler;
use super::load::{self, Parts};
use super::memory::Memory;
use super::utf8::Utf8Buffer;
use crate::model::{ErrorKind, Finish, Mode, ModelError, Reply, Request, Usage};

/// Ends a model that repeats itself long before the context would. The loop doubles it if need be.
const DEFAULT_OUTPUT_LIMIT: u32 = 1_024;

/// Whoever asked.
pub(super) trait Listener {
    fn is_waiting(&self) -> bool;
    /// Takes the next piece of the reply.
    fn hear(&self, text: String);
}

pub(super) struct Engine {
    parts: Parts,
    compiler: Compiler,
    memory: Memory,
}

impl Engine {
    pub fn load(model: &str) -> Result<Self, ModelError> {
        let started = Instant::now();
        let failed = |cause: anyhow::Error| {
            ModelError::new(
                load::error_kind(&cause),
                format!("cannot load the model `{model}`: {cause:#}"),
            )
        };
        let parts = load::load(model).map_err(failed)?;
        let compiler = Compiler::new(&parts.vocabulary).map_err(failed)?;
        tracing::info!(model, elapsed = ?started.elapsed(), "loaded");
        Ok(Self {
            parts,
            compiler,
            memory: Memory::default(),
        })
    }

    pub fn answer(
        &mut self,
        request: &Request,
        listener: &dyn Listener,
    ) -> Result<Reply, ModelError> {
        let Parts {
            network,
            vocabulary,
            template,
        } = &self.parts;
        let messages: Vec<_> = request
            .messages
            .iter()
            .map(|message| (message.role.as_str(), &*message.text))
            .collect();
        let (Some(&(_, system)), Some(&(_, source))) = (messages.first(), messages.last()) else {
            return Err(ModelError::new(
                ErrorKind::Rejected,
                "the request has no messages",
            ));
        };
        let prompt = template
            .encode(&messages, vocabulary)
            .map_err(error(ErrorKind::Config))?;
        let (input, context) = (prompt.len(), network.context());
        if input >= context {
            let message = format!(
                "the prompt has {input} tokens, and the model's context holds {context} with the reply; shorten or split the text"
            );
            return Err(ModelError::new(ErrorKind::ContextFull, message));
        }

        let schema = request.schema().get();
        let memory = self.memory.recall(schema, system);
        let grammar = match (request.mode, &mut memory.grammar) {
            (Mode::Schema, Some(grammar)) => Some(grammar.clone()),
            (Mode::Schema, unknown) => Some(
                unknown
                    .insert(
                        self.compiler
                            .compile(schema)
                            .map_err(error(ErrorKind::SchemaRejected))?,
                    )
                    .clone(),
            ),
            _ => None,
        };
        let cached = memory.begin(&prompt);
        let decoder = Decoder {
            network,
            vocabulary,
            cache: &mut memory.cache,
            grammar,
            temperature: request.temperature.unwrap_or(0.0) as f32,
            drafter: Drafter::new(source, vocabulary, &mut memory.habits),
            tokens: prompt,
            logits: VecDeque::new(),
        };
        let asked = request.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_LIMIT) as usize;
        let limit = if asked < context - input {
            (asked, Finish::CutOff)
        } else {
            (context - input, Finish::ContextFull)
        };
        let (reply, output) = write(decoder, limit, listener).map_err(error(ErrorKind::Other))?;
        Ok(reply.with_usage(Usage {
            cached: cached as u64,
            ..Usage::new(input as u64, output as u64)
        }))
    }
}

/// The reply and its number of tokens. At `limit` tokens it ends with `at_limit`.
fn write(
    mut decoder: Decoder,
    (limit, at_limit): (usize, Finish),
    listener: &dyn Listener,
) -> anyhow::Result<(Reply, usize)> {
    let (mut text, mut characters, mut written) = (String::new(), Utf8Buffer::default(), 0);
    let mut say = |piece: String| {
        if !piece.is_empty() {
            text += &piece;
            listener.hear(piece);
        }
    };
    let finish = loop {
        anyhow::ensure!(listener.is_waiting(), "the call was abandoned");
        if written <= limit && decoder.is_finished() {
            break Finish::Complete;
        }
        if written >= limit {
            break at_limit;
        }
        let Step::Wrote(tokens) = decoder.step()? else {
            break Finish::Complete;
        };
        let bytes: Vec<_> = tokens
            .iter()
            .take(limit - written)
            .flat_map(|&token| decoder.vocabulary.bytes(token))
            .collect();
        say(characters.push(&bytes));
        written += tokens.len();
    };
    Ok((Reply::new(text).with_finish(finish), written.min(limit)))
}

fn error(kind: ErrorKind) -> impl Fn(anyhow::Error) -> ModelError {
    move |cause| ModelError::new(kind, format!("{cause:#}"))
}
