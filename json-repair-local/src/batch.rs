//! Writes several replies in the same passes of the network.
//!
//! A pass for a few tokens spends most of its time fetching the weights. Replies that share a pass
//! share that time. Each has a cache of its own, and so sees nothing of the others.

use std::ops::ControlFlow;

use anyhow::anyhow;

use crate::error::Error;
use crate::load::Model;
use crate::memory::Memory;
use crate::reply::{Finish, Reply};
use crate::request::Request;
use crate::sequence::{self, Sequence, cannot_write};

/// More replies than this in a pass gain next to nothing.
const MOST_SEQUENCES: usize = 8;
/// How much the caches of the replies may take together. The oldest reply may pass it alone.
const CACHE_BYTES: usize = 512 << 20;

/// Someone who waits for a reply.
pub(crate) trait Caller {
    fn request(&self) -> &Request;

    /// Takes the reply's new text, which may be empty, and says whether to go on.
    fn on_step(&mut self, text: &str) -> ControlFlow<()>;

    fn on_end(self, result: Result<Reply, Error>);
}

pub(crate) struct Batch<'a, C> {
    model: &'a Model,
    memory: &'a mut Memory,
    /// How many tokens the replies and their prompts may have together.
    pub most_tokens: usize,
    /// The replies under way, oldest first.
    running: Vec<(Sequence<'a>, C)>,
    /// The caller whose turn is next, with the tokens of its prompt.
    next: Option<(C, Vec<u32>)>,
}

impl<'a, C: Caller> Batch<'a, C> {
    pub fn new(model: &'a Model, memory: &'a mut Memory) -> Self {
        Self {
            model,
            memory,
            most_tokens: CACHE_BYTES / model.network.token_bytes(),
            running: Vec::new(),
            next: None,
        }
    }

    /// Answers callers until none is left. `waiting` gives the next one, if there is one by now.
    pub fn serve(mut self, mut waiting: impl FnMut() -> Option<C>) {
        loop {
            self.admit(&mut waiting);
            if self.running.is_empty() {
                return;
            }
            self.write();
            if let Err(error) = self.pass() {
                self.fail_all(&error);
            }
        }
    }

    /// Starts the next reply, if there is room for it.
    fn admit(&mut self, waiting: &mut impl FnMut() -> Option<C>) {
        // Prompts are read one at a time, so that each can copy its start from an earlier one.
        while self.running.len() < MOST_SEQUENCES && self.sequences().all(Sequence::has_read_prompt)
        {
            let Some((caller, prompt)) = self.next.take().or_else(|| self.encode_next(waiting))
            else {
                return;
            };
            let taken: usize = self.sequences().map(Sequence::length).sum();
            if !self.running.is_empty() && taken + prompt.len() > self.most_tokens {
                self.next = Some((caller, prompt));
                return;
            }
            let request = caller.request();
            let task = self.memory.recall(request);
            let running = self.running.iter();
            let alike = running.filter(|(_, other)| task.includes(other.request()));
            let in_use: Vec<_> = alike.map(|(sequence, _)| sequence.cache()).collect();
            match Sequence::begin(self.model, request, prompt, task, &in_use) {
                Ok(sequence) => self.running.push((sequence, caller)),
                Err(error) => caller.on_end(Err(error)),
            }
        }
    }

    /// The next caller whose request makes a prompt. Those before it get their errors.
    fn encode_next(&self, waiting: &mut impl FnMut() -> Option<C>) -> Option<(C, Vec<u32>)> {
        loop {
            let caller = waiting()?;
            match sequence::prompt(self.model, caller.request()) {
                Ok(prompt) => return Some((caller, prompt)),
                Err(error) => caller.on_end(Err(error)),
            }
        }
    }

    /// Lets each reply write what it can, and ends those that are over.
    fn write(&mut self) {
        for (mut sequence, mut caller) in std::mem::take(&mut self.running) {
            match sequence.write(|text| caller.on_step(text)).transpose() {
                Some(outcome) => self.end(sequence, caller, outcome),
                None => self.running.push((sequence, caller)),
            }
        }
    }

    fn pass(&mut self) -> anyhow::Result<()> {
        let sharers = self.count_fitting();
        let mut readings = Vec::new();
        for (sequence, _) in &mut self.running[..sharers] {
            readings.push(sequence.reading(sharers));
        }
        if readings.is_empty() {
            return Ok(());
        }
        self.model.network.forward(&mut readings)
    }

    /// How many of the oldest replies may grow. The others wait for one of them to end.
    fn count_fitting(&self) -> usize {
        let mut taken = 0;
        let fitting = self.sequences().take_while(|sequence| {
            let is_oldest = taken == 0;
            taken += sequence.length();
            is_oldest || taken <= self.most_tokens
        });
        fitting.count()
    }

    fn fail_all(&mut self, cause: &anyhow::Error) {
        for (sequence, caller) in std::mem::take(&mut self.running) {
            let error = cannot_write(anyhow!("{cause:#}"));
            self.end(sequence, caller, Err(error));
        }
    }

    fn end(&mut self, sequence: Sequence, caller: C, outcome: Result<Finish, Error>) {
        let task = self.memory.recall(caller.request());
        caller.on_end(sequence.end(outcome, task));
    }

    fn sequences(&self) -> impl Iterator<Item = &Sequence<'a>> {
        self.running.iter().map(|(sequence, _)| sequence)
    }
}
