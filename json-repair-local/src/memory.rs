//! What is kept from one call to the next.

use anyhow::Result;

use crate::draft::Habits;
use crate::grammar::{Compiler, Grammar};
use crate::network::Cache;
use crate::request::Request;

/// How many tasks are remembered.
const MOST_TASKS: usize = 32;
/// How much the prompt prefixes of all but the latest task may take together.
const PREFIX_BYTES: usize = 128 << 20;

/// The latest tasks, most recent first.
#[derive(Default)]
pub(crate) struct Memory(Vec<Task>);

impl Memory {
    /// The task that `request` belongs to. The caches of the others shrink to their prefixes.
    pub fn recall(&mut self, request: &Request) -> &mut Task {
        let task = match self.0.iter().position(|task| task.includes(request)) {
            Some(index) => self.0.remove(index),
            None => Task::new(request),
        };
        self.0.insert(0, task);
        self.0.truncate(MOST_TASKS);

        let mut room = PREFIX_BYTES;
        for other in &mut self.0[1..] {
            room -= other.cache.shrink(other.prefix_length, room);
        }
        &mut self.0[0]
    }
}

/// What is kept for the requests that have the same schema and the same system message.
#[derive(Default)]
pub(crate) struct Task {
    schema: Option<String>,
    instructions: String,
    /// The grammar in its first state. Its clones share what the lexer learns.
    grammar: Option<Grammar>,
    /// How many of the cached tokens the next prompt is likely to start with.
    prefix_length: usize,
    cache: Cache,
    pub habits: Habits,
}

impl Task {
    fn new(request: &Request) -> Self {
        Self {
            schema: request.schema.clone(),
            instructions: request.instructions().to_owned(),
            ..Self::default()
        }
    }

    pub fn includes(&self, request: &Request) -> bool {
        self.schema == request.schema && self.instructions == request.instructions()
    }

    /// The grammar for a new reply, if the task has a schema.
    pub fn grammar(&mut self, compiler: &Compiler) -> Result<Option<Grammar>> {
        if self.grammar.is_none()
            && let Some(schema) = &self.schema
        {
            self.grammar = Some(compiler.compile(schema)?);
        }
        Ok(self.grammar.clone())
    }

    /// Hands out a cache that has as much of the start of `prompt` as can be had. It is copied
    /// from the task's own, which is then freed, or from one of the caches `in_use`.
    pub fn begin(&mut self, prompt: &[u32], in_use: &[&Cache]) -> Cache {
        let own = std::mem::take(&mut self.cache);
        let all = in_use.iter().copied().chain([&own]);
        let best = all.max_by_key(|cache| cache.shared_with(prompt));
        let best = best.unwrap_or(&own);
        let shared = best.shared_with(prompt);
        self.prefix_length = if shared > 0 { shared } else { prompt.len() };
        best.copy_start(shared)
    }

    /// Takes a cache back, for the next request of this task.
    pub fn end(&mut self, cache: Cache) {
        self.cache = cache;
    }
}
