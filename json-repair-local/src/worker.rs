//! A thread that owns an engine, for async callers.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use futures_channel::mpsc::{UnboundedSender, unbounded};
use futures_util::StreamExt;
use rayon::ThreadPoolBuilder;

use crate::batch::Caller;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::reply::Reply;
use crate::request::Request;

/// An [`Engine`] on threads of its own, which starts requests in the order they came.
///
/// It writes up to eight replies in the same passes of the network, which takes less time in all.
/// It works under any async runtime. Dropping it ends the threads and frees the model.
#[derive(Debug)]
pub struct Worker {
    jobs: mpsc::Sender<Job>,
}

impl Worker {
    /// Starts the threads. The first request loads the model, by a name that [`Engine::load`] takes.
    ///
    /// # Errors
    /// The system cannot start a thread.
    pub fn start(name: &str) -> Result<Self, Error> {
        let (jobs, queue) = mpsc::channel();
        let name = name.to_owned();
        // Rayon's global pool will not do, since all of its threads may be waiting for this model.
        let pool = ThreadPoolBuilder::new().thread_name(|_| "json-repair-local".to_owned());
        let pool = pool.build().map_err(|cause| {
            Error::new(ErrorKind::Internal, "cannot start the model's threads").caused_by(cause)
        })?;
        // A pool lasts until its work has ended.
        pool.spawn(move || serve(&name, queue));
        Ok(Self { jobs })
    }

    /// Answers a request, and hands over the text as it comes, in whole characters.
    ///
    /// Dropping the future stops the reply after the current pass of the network. A download or a
    /// load runs to its end.
    ///
    /// # Errors
    /// Those of [`Engine::load`] and [`Engine::complete`]. After a failed load, the next request
    /// tries again.
    pub async fn stream(
        &self,
        request: Request,
        mut on_text: impl FnMut(&str),
    ) -> Result<Reply, Error> {
        // A request that cannot be answered should not start a download.
        request.check()?;
        let (events, mut received) = unbounded();
        // If the thread is gone, the job is dropped, and that ends the events.
        self.jobs.send(Job { request, events }).ok();
        while let Some(event) = received.next().await {
            match event {
                Event::Text(text) => on_text(&text),
                Event::Done(result) => return result,
            }
        }
        let message = "the model's thread panicked; the next call will load the model again";
        Err(Error::new(ErrorKind::Internal, message))
    }
}

fn serve(name: &str, queue: mpsc::Receiver<Job>) {
    let mut engine = None;
    for job in queue.iter().filter(|job| !job.is_abandoned()) {
        let work = AssertUnwindSafe(|| serve_until_idle(name, &mut engine, job, &queue));
        if catch_unwind(work).is_err() {
            // A panic may have left the engine's caches half changed.
            engine = None;
        }
    }
}

/// Answers `first`, and every job that comes before the last reply has ended.
fn serve_until_idle(
    name: &str,
    engine: &mut Option<Engine>,
    first: Job,
    queue: &mpsc::Receiver<Job>,
) {
    let engine = match engine {
        Some(engine) => engine,
        None => match Engine::load(name) {
            Ok(loaded) => engine.insert(loaded),
            Err(error) => return first.on_end(Err(error)),
        },
    };
    let mut first = Some(first);
    let later = || queue.try_iter().find(|job| !job.is_abandoned());
    engine.batch().serve(|| first.take().or_else(later));
}

enum Event {
    Text(String),
    Done(Result<Reply, Error>),
}

struct Job {
    request: Request,
    events: UnboundedSender<Event>,
}

impl Caller for Job {
    fn request(&self) -> &Request {
        &self.request
    }

    fn on_step(&mut self, text: &str) -> ControlFlow<()> {
        if self.is_abandoned() {
            return ControlFlow::Break(());
        }
        if !text.is_empty() {
            self.send(Event::Text(text.to_owned()));
        }
        ControlFlow::Continue(())
    }

    fn on_end(self, result: Result<Reply, Error>) {
        self.send(Event::Done(result));
    }
}

impl Job {
    fn is_abandoned(&self) -> bool {
        self.events.is_closed()
    }

    /// Does nothing if the caller has gone.
    fn send(&self, event: Event) {
        self.events.unbounded_send(event).ok();
    }
}
