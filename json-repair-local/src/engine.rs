//! A loaded model: one request in, one reply out.

use std::fmt;
use std::ops::ControlFlow;
use std::time::Instant;

use crate::batch::{Batch, Caller};
use crate::error::Error;
use crate::load::{self, Model};
use crate::memory::Memory;
use crate::reply::Reply;
use crate::request::Request;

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
    /// `on_step` is called before each pass of the network, even if there is no new text, so that
    /// it can stop a long prompt from being read.
    ///
    /// # Errors
    /// Those of `complete`, and [`ErrorKind::Stopped`](crate::ErrorKind::Stopped) if `on_step` breaks.
    pub fn stream(
        &mut self,
        request: &Request,
        on_step: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Reply, Error> {
        let mut result = None;
        let mut caller = Some(OnlyCaller {
            request,
            on_step,
            result: &mut result,
        });
        self.batch().serve(|| caller.take());
        result.expect("a batch answers every caller")
    }

    pub(crate) fn batch<C: Caller>(&mut self) -> Batch<'_, C> {
        Batch::new(&self.model, &mut self.memory)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// The caller of [`Engine::stream`].
struct OnlyCaller<'a, F> {
    request: &'a Request,
    on_step: F,
    result: &'a mut Option<Result<Reply, Error>>,
}

impl<F: FnMut(&str) -> ControlFlow<()>> Caller for OnlyCaller<'_, F> {
    fn request(&self) -> &Request {
        self.request
    }

    fn on_step(&mut self, text: &str) -> ControlFlow<()> {
        (self.on_step)(text)
    }

    fn on_end(self, result: Result<Reply, Error>) {
        *self.result = Some(result);
    }
}
