//! A reply being put together from a response, or from the events of a stream.

use serde_json::Value;

use super::tokens::{self, Piece};
use crate::model::{Finish, Mode, Reply, Request, Usage};

#[derive(Default)]
pub(in crate::provider) struct Draft {
    pub text: String,
    pub refusal: String,
    pub pieces: Vec<Piece>,
    pub finish: Option<Finish>,
    pub usage: Usage,
    /// What the server says about its own software.
    pub fingerprint: String,
    /// Fields for a request that goes on from where this one stopped.
    pub resume: Option<Value>,
    /// The stream's last event has come.
    pub is_over: bool,
    calls: Vec<ToolCall>,
    model: Option<String>,
    id: Option<String>,
}

struct ToolCall {
    index: u64,
    arguments: String,
}

impl Draft {
    /// Adds to the arguments of one tool call. A stream may interleave several calls.
    pub fn add_arguments(&mut self, index: u64, json: &str) {
        match self.calls.iter_mut().rfind(|call| call.index == index) {
            Some(call) => call.arguments.push_str(json),
            None => self.calls.push(ToolCall {
                index,
                arguments: json.to_owned(),
            }),
        }
    }

    /// Adds a tool call that came whole.
    pub fn add_call(&mut self, arguments: &str) {
        self.calls.push(ToolCall {
            index: self.calls.len() as u64,
            arguments: arguments.to_owned(),
        });
    }

    /// Notes the served model and the response's id, from the first event that has them.
    pub fn identify(&mut self, model: &Value, id: &Value) {
        let named = |value: &Value| {
            let name = value.as_str().filter(|name| !name.is_empty())?;
            Some(name.to_owned())
        };
        if self.model.is_none() {
            self.model = named(model);
        }
        if self.id.is_none() {
            self.id = named(id);
        }
    }

    /// Notes why the reply ended. A later event cannot make a bad ending look complete.
    pub fn end(&mut self, finish: Finish) {
        if matches!(self.finish, None | Some(Finish::Complete)) {
            self.finish = Some(finish);
        }
    }

    /// The part of the answer that can be shown so far. It only ever grows at its end.
    pub fn so_far(&self, mode: Mode) -> &str {
        match (mode, self.calls.first()) {
            (Mode::Tool, Some(first)) => &first.arguments,
            (Mode::Tool, None) => "",
            _ => &self.text,
        }
    }

    /// Gives `None` if no finish reason came.
    pub fn into_reply(self, request: &Request) -> Option<Reply> {
        let finish = if self.refusal.is_empty() {
            self.finish?
        } else {
            Finish::Refused(self.refusal)
        };
        // Several calls become several answers, which the reader refuses if they differ.
        let calls: Vec<_> = self.calls.into_iter().map(|call| call.arguments).collect();
        let arguments = calls.join("\n");
        let prefers_call = request.mode == Mode::Tool || self.text.trim().is_empty();
        let text = if prefers_call && !arguments.is_empty() {
            arguments
        } else {
            self.text
        };

        let mut reply = Reply::new(text).with_finish(finish).with_usage(self.usage);
        reply.model = self.model;
        reply.id = self.id;
        if let Some(most_alternatives) = request.token_probabilities {
            reply.tokens = tokens::place(self.pieces, &reply.text, most_alternatives);
        }
        Some(reply)
    }
}
