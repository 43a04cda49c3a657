//! Reads a document's chunks a bounded number at a time, and gives them in order.

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};

use futures_util::stream::{self, BoxStream, StreamExt};

use super::document::Document;
use super::visit::Visit;

pub(super) struct Visits<'d> {
    /// `None` once every chunk has been read.
    running: Option<BoxStream<'d, (usize, Vec<Visit>)>>,
    finished: BTreeMap<usize, Vec<Visit>>,
    next: usize,
    due: VecDeque<Visit>,
}

impl<'d> Visits<'d> {
    pub fn new(document: &'d Document) -> Self {
        let chunks = stream::iter(document.chunks().into_iter().enumerate());
        let visits =
            chunks.map(move |(index, chunk)| async move { (index, document.visit(chunk).await) });
        Self {
            running: Some(visits.buffer_unordered(document.concurrency).boxed()),
            finished: BTreeMap::new(),
            next: 0,
            due: VecDeque::new(),
        }
    }

    pub async fn next(&mut self) -> Option<Visit> {
        while self.due.is_empty() {
            while self.running.is_some() && !self.finished.contains_key(&self.next) {
                poll_fn(|cx| self.poll_one(cx)).await;
            }
            let (index, visits) = self.finished.pop_first()?;
            self.next = index + 1;
            self.due.extend(visits);
        }
        self.due.pop_front()
    }

    /// Awaits `work` while the chunks go on. They may hold tokens of the budget that it is waiting for.
    pub async fn beside<R>(&mut self, work: impl Future<Output = R>) -> R {
        let mut work = pin!(work);
        poll_fn(|cx| {
            let done = work.as_mut().poll(cx);
            while done.is_pending() && self.running.is_some() && self.poll_one(cx).is_ready() {}
            done
        })
        .await
    }

    /// Cancels the chunks that are under way, and starts no more. Those that are in are still given.
    fn stop(&mut self) {
        self.running = None;
    }

    fn poll_one(&mut self, cx: &mut Context) -> Poll<()> {
        let Some(running) = &mut self.running else {
            return Poll::Ready(());
        };
        match std::task::ready!(running.poll_next_unpin(cx)) {
            Some((index, visits)) => {
                let is_doomed = visits.iter().any(Visit::ends_the_job);
                self.finished.insert(index, visits);
                if is_doomed {
                    self.stop();
                }
            }
            None => self.stop(),
        }
        Poll::Ready(())
    }
}
