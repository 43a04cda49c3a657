//! Replies that are written in the same passes.

use std::cell::RefCell;
use std::ops::ControlFlow;

use super::support::{RECORD, ask, engine};
use crate::batch::Caller;
use crate::tiny::Tiny;
use crate::{Engine, Error, ErrorKind, Message, Reply, Request, Role};

/// What the callers were told.
#[derive(Default)]
struct Log {
    /// Each piece of text with the number of its caller, in the order they came.
    pieces: Vec<(usize, String)>,
    results: Vec<(usize, Result<Reply, Error>)>,
}

impl Log {
    fn text_of(&self, caller: usize) -> String {
        let own = self.pieces.iter().filter(|(number, _)| *number == caller);
        own.map(|(_, text)| text.as_str()).collect()
    }

    /// Whether some caller got text before an earlier one had all of its own.
    fn is_interleaved(&self) -> bool {
        !self.pieces.is_sorted_by_key(|(number, _)| *number)
    }
}

struct Listener<'a> {
    number: usize,
    request: &'a Request,
    log: &'a RefCell<Log>,
}

impl Caller for Listener<'_> {
    fn request(&self) -> &Request {
        self.request
    }

    fn on_step(&mut self, text: &str) -> ControlFlow<()> {
        if text.is_empty() {
            return ControlFlow::Continue(());
        }
        let piece = (self.number, text.to_owned());
        self.log.borrow_mut().pieces.push(piece);
        if self.request.source() == "hang up" {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    fn on_end(self, result: Result<Reply, Error>) {
        self.log.borrow_mut().results.push((self.number, result));
    }
}

fn serve(engine: &mut Engine, requests: &[Request], most_tokens: usize) -> Log {
    let log = RefCell::default();
    let numbered = requests.iter().enumerate();
    let mut callers = numbered.map(|(number, request)| Listener {
        number,
        request,
        log: &log,
    });
    let mut batch = engine.batch();
    batch.most_tokens = most_tokens;
    batch.serve(|| callers.next());
    let mut log: Log = log.into_inner();
    log.results.sort_by_key(|(number, _)| *number);
    assert_eq!(log.results.len(), requests.len());
    log
}

fn random_request(random: &mut fastrand::Rng) -> Request {
    let length = random.usize(1..150);
    let text: String = (0..length).map(|_| random.alphanumeric()).collect();
    let mut request = ask(&text, [None, Some(RECORD)][random.usize(..2)]);
    let instructions = ["Read the text.", "Read the list."][random.usize(..2)];
    let system = Message::new(Role::System, instructions);
    request.messages.insert(0, system);
    request.max_output_tokens = random.usize(1..25);
    request.token_probabilities = Some(2);
    request
}

/// Rounding differs with the length of a draft, so two replies may part where two tokens are level.
#[track_caller]
fn assert_same(together: &Reply, alone: &Reply) {
    assert_eq!(together.usage.input, alone.usage.input);
    for (ours, theirs) in together.tokens.iter().zip(&alone.tokens) {
        let gap = ours.log_probability - theirs.log_probability;
        assert!(gap.abs() < 0.1, "{together:?}\n{alone:?}");
        if ours.alternatives[0].bytes != theirs.alternatives[0].bytes {
            return;
        }
    }
    assert_eq!(together.text, alone.text);
    assert_eq!(together.finish, alone.finish);
}

#[test]
fn each_caller_gets_the_reply_that_it_gets_alone() {
    let mut random = fastrand::Rng::with_seed(4);
    let tiny = Tiny::random("llama");
    let (mut shared, mut private) = (engine(&tiny), engine(&tiny));
    for most_tokens in [0, 200, 300, usize::MAX] {
        let requests: Vec<_> = (0..14).map(|_| random_request(&mut random)).collect();
        let log = serve(&mut shared, &requests, most_tokens);
        for ((number, result), request) in log.results.iter().zip(&requests) {
            let reply = result.as_ref().unwrap();
            assert_eq!(log.text_of(*number), reply.text);
            assert_same(reply, &private.complete(request).unwrap());
        }
    }
}

#[test]
fn replies_run_together_only_as_far_as_memory_allows() {
    let mut engine = engine(&Tiny::random("llama"));
    let mut request = ask("a text", Some(RECORD));
    request.max_output_tokens = 30;
    let requests = vec![request; 4];

    let roomy = serve(&mut engine, &requests, usize::MAX);
    assert!(roomy.is_interleaved());
    for (_, result) in &roomy.results[1..] {
        let usage = result.as_ref().unwrap().usage;
        assert_eq!(usage.cached, usage.input - 1);
    }
    assert!(!serve(&mut engine, &requests, 0).is_interleaved());
}

#[test]
fn a_caller_that_fails_or_hangs_up_spoils_no_other() {
    let mut engine = engine(&Tiny::random("llama"));
    let good = random_request(&mut fastrand::Rng::with_seed(5));
    let bad = [
        (ask("hang up", Some(RECORD)), ErrorKind::Stopped),
        (ask("a", Some("{")), ErrorKind::InvalidSchema),
        (ask(&"a".repeat(512), None), ErrorKind::ContextFull),
        (Request::new([]), ErrorKind::InvalidRequest),
    ];
    let alone = engine.complete(&good).unwrap();
    for (request, kind) in bad {
        let requests = [good.clone(), request, good.clone()];
        let results = serve(&mut engine, &requests, usize::MAX).results;
        assert_same(results[0].1.as_ref().unwrap(), &alone);
        assert_eq!(results[1].1.as_ref().unwrap_err().kind(), kind);
        assert_same(results[2].1.as_ref().unwrap(), &alone);
    }
}
