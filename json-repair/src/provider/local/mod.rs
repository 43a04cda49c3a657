//! A model that runs inside the process. `docs/embedded-model.md` is its manual.
//!
//! ```text
//! Local ─► worker ─► engine ─► chat, vocabulary        the prompt's tokens
//!                       ├────► memory                  each type's grammar, prefix and habits
//!                       └────► decode ─► grammar, draft, network, sample
//! ```

mod chat;
mod decode;
mod draft;
mod engine;
mod grammar;
mod load;
mod memory;
mod network;
mod sample;
#[cfg(test)]
#[path = "../../../tests/local/tiny.rs"]
mod tiny;
mod utf8;
mod vocabulary;
mod worker;

use async_trait::async_trait;
use futures_util::StreamExt;

use self::worker::{Event, Worker};
use crate::model::{ErrorKind, Mode, ModeSupport, ModelError, Reply, Request};
use crate::model::{Model, OnText};
use crate::session::Error;
use crate::shape::Dialect;

const MODES: [ModeSupport; 2] = [
    ModeSupport::new(Mode::Schema, Dialect::GRAMMAR),
    ModeSupport::PROMPT,
];

pub(super) struct Local {
    name: String,
    worker: Worker,
}

impl Local {
    /// The model at the path or Hugging Face name `model`, which the first call loads.
    pub fn new(model: &str) -> Result<Self, Error> {
        let worker = Worker::start(model.to_owned()).map_err(|cause| {
            Error::config(format!("cannot start the embedded model's thread: {cause}"))
        })?;
        Ok(Self {
            name: format!("local/{model}"),
            worker,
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
        if !request.attachments.is_empty() {
            return Err(ModelError::new(
                ErrorKind::Rejected,
                "the embedded model reads only text, not images or PDFs",
            ));
        }
        if let Some(temperature) = request
            .temperature
            .filter(|value| !(0.0..f64::INFINITY).contains(value))
        {
            return Err(ModelError::new(
                ErrorKind::Config,
                format!("the temperature must be 0 or more, not {temperature}"),
            ));
        }
        let mut events = self.worker.submit(request.clone());
        while let Some(event) = events.next().await {
            match event {
                Event::Text(text) => on_text(&text),
                Event::Done(result) => return result,
            }
        }
        Err(ModelError::other(
            "the embedded model panicked, and will be loaded again by the next call",
        ))
    }

    fn modes(&self) -> &[ModeSupport] {
        &MODES
    }

    fn name(&self) -> &str {
        &self.name
    }
}
