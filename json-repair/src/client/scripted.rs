//! A model that plays a script.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures_timer::Delay;

use super::handle::Client;
use super::lock::lock;
use crate::model::{ErrorKind, Finish, Mode, ModeSupport, ModelError, Reply, Request};
use crate::model::{Model, OnText};
use crate::shape::Dialect;

type Answer = Result<Reply, ModelError>;
type Fallback = Arc<dyn Fn(&Request) -> Answer + Send + Sync>;

/// A model that plays a script, to test your code offline through the real loop.
///
/// Clones share the script and the requests, so keep one to look at afterwards.
///
/// ```
/// use json_repair::{LlmOutput, Scripted};
///
/// # #[tokio::main] async fn main() -> Result<(), json_repair::Error> {
/// let model = Scripted::new().cut_off("[1, 2").reply("[1, 2, 3]");
/// let numbers = Vec::<u8>::extract(&model.client(), "one to three").max_output_tokens(50).await?;
/// assert_eq!(numbers, [1, 2, 3]);
/// assert_eq!(model.requests()[1].max_output_tokens, Some(100));
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Scripted(Arc<Mutex<Script>>);

#[derive(Default)]
struct Script {
    steps: VecDeque<(Duration, Answer)>,
    /// For the step that is added next.
    delay: Duration,
    otherwise: Option<Fallback>,
    chunk_chars: Option<usize>,
    requests: Vec<Request>,
}

impl Scripted {
    /// An empty script. A request past its end is an error.
    pub fn new() -> Self {
        Self::default()
    }

    /// A client that plays this script.
    pub fn client(&self) -> Client {
        Client::new(self.clone())
    }

    /// Adds any reply, with its own finish reason and usage, or any error.
    pub fn then(self, answer: Result<Reply, ModelError>) -> Self {
        let mut script = lock(&self.0);
        let delay = std::mem::take(&mut script.delay);
        script.steps.push_back((delay, answer));
        drop(script);
        self
    }

    /// Adds a complete reply.
    pub fn reply(self, text: impl Into<String>) -> Self {
        self.then(Ok(Reply::new(text)))
    }

    /// Adds a reply that hit the output limit.
    pub fn cut_off(self, text: impl Into<String>) -> Self {
        self.then(Ok(Reply::new(text).with_finish(Finish::CutOff)))
    }

    /// Adds a refusal.
    pub fn refusal(self, explanation: impl Into<String>) -> Self {
        self.then(Ok(
            Reply::new("").with_finish(Finish::Refused(explanation.into()))
        ))
    }

    /// Adds a rate limit that asks for this wait.
    pub fn rate_limit(self, wait: Duration) -> Self {
        self.then(Err(ModelError::new(
            ErrorKind::RateLimited,
            "a scripted rate limit",
        )
        .with_retry_after(wait)))
    }

    /// Makes the step that is added next take this long.
    pub fn delay(self, delay: Duration) -> Self {
        lock(&self.0).delay += delay;
        self
    }

    /// Answers every request past the end of the script.
    pub fn otherwise(
        self,
        answer: impl Fn(&Request) -> Result<Reply, ModelError> + Send + Sync + 'static,
    ) -> Self {
        lock(&self.0).otherwise = Some(Arc::new(answer));
        self
    }

    /// Streams replies in pieces of this many characters. The default is 8.
    pub fn chunk_chars(self, chars: usize) -> Self {
        lock(&self.0).chunk_chars = Some(chars.max(1));
        self
    }

    /// The requests so far, in order.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.0).requests.clone()
    }
}

#[async_trait]
impl Model for Scripted {
    async fn complete(&self, request: &Request) -> Answer {
        let (step, otherwise, number) = {
            let mut script = lock(&self.0);
            script.requests.push(request.clone());
            (
                script.steps.pop_front(),
                script.otherwise.clone(),
                script.requests.len(),
            )
        };
        match (step, otherwise) {
            (Some((delay, answer)), _) => {
                if !delay.is_zero() {
                    Delay::new(delay).await;
                }
                answer
            }
            (None, Some(otherwise)) => otherwise(request),
            (None, None) => Err(ModelError::other(format_args!(
                "the script has no reply for request {number}"
            ))),
        }
    }

    async fn stream(&self, request: &Request, on_text: &mut OnText<'_>) -> Answer {
        let reply = self.complete(request).await?;
        let chunk_chars = lock(&self.0).chunk_chars.unwrap_or(8);
        let mut rest = reply.text.as_str();
        while !rest.is_empty() {
            let next_chunk = rest.char_indices().nth(chunk_chars);
            let end = next_chunk.map_or(rest.len(), |(start, _)| start);
            on_text(&rest[..end]);
            rest = &rest[end..];
        }
        Ok(reply)
    }

    fn modes(&self) -> &[ModeSupport] {
        const fn full(mode: Mode) -> ModeSupport {
            ModeSupport::new(mode, Dialect::FULL)
        }
        const {
            &[
                full(Mode::Schema),
                full(Mode::Tool),
                full(Mode::Json),
                ModeSupport::PROMPT,
            ]
        }
    }

    fn name(&self) -> &str {
        "scripted"
    }
}

impl fmt::Debug for Scripted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scripted")
            .field("steps_left", &lock(&self.0).steps.len())
            .finish_non_exhaustive()
    }
}
