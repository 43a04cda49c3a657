//! The thread that owns the engine and answers requests in the order they came.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::{io, thread};

use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};

use super::engine::{Engine, Listener};
use crate::model::{ModelError, Reply, Request};

pub(super) enum Event {
    Text(String),
    Done(Result<Reply, ModelError>),
}

struct Job {
    request: Request,
    events: UnboundedSender<Event>,
}

/// Dropping it ends the thread, which frees the model.
pub(super) struct Worker(mpsc::Sender<Job>);

impl Worker {
    pub fn start(model: String) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        thread::Builder::new()
            .name("json-repair-local".into())
            .spawn(move || {
                let mut engine = None;
                for job in jobs.into_iter().filter(Listener::is_waiting) {
                    match catch_unwind(AssertUnwindSafe(|| answer(&mut engine, &model, &job))) {
                        Ok(result) => job.send(Event::Done(result)),
                        Err(_) => engine = None,
                    }
                }
            })?;
        Ok(Self(sender))
    }

    /// Dropping the events abandons the request. They end without `Done` only after a panic.
    pub fn submit(&self, request: Request) -> UnboundedReceiver<Event> {
        let (events, receiver) = unbounded();
        self.0.send(Job { request, events }).ok();
        receiver
    }
}

/// A failed load is not remembered, so a later call can finish an interrupted download.
fn answer(engine: &mut Option<Engine>, model: &str, job: &Job) -> Result<Reply, ModelError> {
    let engine = match engine {
        Some(engine) => engine,
        None => engine.insert(Engine::load(model)?),
    };
    engine.answer(&job.request, job)
}

impl Job {
    fn send(&self, event: Event) {
        self.events.unbounded_send(event).ok();
    }
}

impl Listener for Job {
    fn is_waiting(&self) -> bool {
        !self.events.is_closed()
    }

    fn hear(&self, text: String) {
        self.send(Event::Text(text));
    }
}
