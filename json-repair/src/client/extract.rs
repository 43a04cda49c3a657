//! One extraction, as a future.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::drive::Job;
use super::handle::Client;
use super::setters::setters;
use super::watcher::Watcher;
use crate::session::{Error, Example, Extracted, Machine, reading_into};
use crate::shape::shape_of;
use crate::shape::shaped::Shaped;
use crate::source::Attachment;

/// One extraction, not yet started. Await it for the value, or ask for a report or a stream.
///
/// ```
/// use json_repair::{LlmOutput, Outcome, Scripted};
///
/// # #[tokio::main] async fn main() -> Result<(), json_repair::Error> {
/// let client = Scripted::new().reply("Let me see.").reply(r#"["Ada", "Bo"]"#).client();
/// let done = Vec::<String>::extract(&client, "Ada met Bo.").instructions("List the names.").with_report().await?;
/// assert_eq!(done.value, ["Ada", "Bo"]);
/// assert!(matches!(done.report.outcome(), Outcome::Repaired(_)));
/// # Ok(()) }
/// ```
#[must_use = "nothing is sent until this is awaited or streamed"]
pub struct Extract<T> {
    pub(super) job: Job,
    output: PhantomData<fn() -> T>,
}

/// An [`Extract`] that gives its report with the value.
#[must_use = "nothing is sent until this is awaited"]
#[derive(Debug)]
pub struct WithReport<T>(Extract<T>);

impl<T: Shaped + DeserializeOwned> Extract<T> {
    pub(crate) fn new(client: &Client, source: Option<Arc<str>>, given: Option<String>) -> Self {
        let shape = Arc::clone(shape_of::<T>());
        let modes = client.shared.model.modes();
        let machine = Machine::new(shape, source, modes, Arc::clone(&client.settings));
        Self {
            job: Job {
                client: client.clone(),
                machine,
                given,
                limits: None,
                misuse: None,
            },
            output: PhantomData,
        }
    }

    setters!();

    fn client_mut(&mut self) -> &mut Client {
        &mut self.job.client
    }

    /// The text that a reply given to [`repair`](crate::LlmOutput::repair) was drawn from. Without
    /// it, data that the reply lacks cannot be asked for.
    pub fn source(mut self, text: impl Into<String>) -> Self {
        self.job.machine.state.input.text = Some(text.into().into());
        self
    }

    /// Adds an image or a PDF to extract from.
    pub fn attach(mut self, attachment: Attachment) -> Self {
        self.job.machine.attach(attachment);
        self
    }

    /// Shows the model a text with its right value, ahead of the real text.
    pub fn example(mut self, text: impl Into<String>, value: &T) -> Self
    where
        T: Serialize,
    {
        match Example::new(text.into(), value) {
            Ok(example) => self.job.machine.state.input.examples.push(example),
            Err(error) => self.job.misuse = Some(error),
        }
        self
    }

    /// Gives the report of every attempt together with the value.
    pub fn with_report(self) -> WithReport<T> {
        WithReport(self)
    }

    /// Also gives where the value is in the last attempt's text.
    pub(super) async fn run(
        self,
        watcher: Option<&mut (dyn Watcher + '_)>,
    ) -> Result<(Extracted<T>, Range<usize>), Error>
    where
        T: Send,
    {
        let mut value = None;
        let (report, answer) = self.job.run(&mut reading_into(&mut value), watcher).await?;
        let value = value.expect("the loop succeeds only on a reply that was read");
        Ok((Extracted { value, report }, answer))
    }
}

impl<T: Shaped + DeserializeOwned + Send> IntoFuture for Extract<T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.run(None).await.map(|(done, _)| done.value) })
    }
}

impl<T: Shaped + DeserializeOwned + Send> IntoFuture for WithReport<T> {
    type Output = Result<Extracted<T>, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.0.run(None).await.map(|(done, _)| done) })
    }
}

impl<T> fmt::Debug for Extract<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extract")
            .field("output", &std::any::type_name::<T>())
            .field("client", &self.job.client)
            .finish_non_exhaustive()
    }
}
