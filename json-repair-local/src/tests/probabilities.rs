//! The probabilities and spans of a reply's tokens.

use super::support::{RECORD, ask, engine, model, read};
use crate::decode::{Decoder, Step};
use crate::load::Model;
use crate::memory::Memory;
use crate::network::Cache;
use crate::sample::{Choice, is_allowed};
use crate::sequence::prompt;
use crate::tiny::{END, Tiny, bytes};
use crate::{Finish, Request};

/// The start of a reply, and how many of its chosen tokens needed no pass of their own.
fn decode(model: &Model, memory: &mut Memory, request: &Request) -> (Vec<Choice>, usize) {
    let task = memory.recall(request);
    let grammar = task.grammar(&model.compiler).unwrap();
    let prompt = prompt(model, request).unwrap();
    let habits = task.habits.clone();
    let mut decoder = Decoder::new(model, request, prompt, grammar, Cache::default(), habits);
    let mut choices = Vec::new();
    let mut drafted = 0;
    let mut has_just_read = false;
    while choices.len() < 60 && !decoder.is_complete() {
        match decoder.step().unwrap() {
            Step::NeedsPass => {
                model.network.forward(&mut [decoder.reading(1)]).unwrap();
                has_just_read = true;
            }
            Step::Ended => break,
            Step::Wrote(written) => {
                let is_chosen = written[0].odds.as_ref().unwrap().log_probability < 0.0;
                if is_chosen && !has_just_read {
                    drafted += 1;
                }
                has_just_read = false;
                choices.extend(written);
            }
        }
    }
    (choices, drafted)
}

/// Works each probability out again, a token at a time, with no draft and nothing filled in.
fn assert_agree_with_plain_decoding(model: &Model, request: &Request, choices: &[Choice]) {
    let schema = request.schema.as_ref();
    let mut grammar = schema.map(|schema| model.compiler.compile(schema).unwrap());
    let mut cache = Cache::default();
    let mut unread = prompt(model, request).unwrap();
    for choice in choices {
        let rows = read(&model.network, &mut cache, &unread, 1);
        let allowed = grammar.as_mut().map(|grammar| grammar.allowed().unwrap());
        let weight = |token: u32| {
            assert!(is_allowed(token, allowed.as_ref()));
            rows[0][token as usize].exp()
        };
        let tokens = 0..model.network.vocabulary_size() as u32;
        let candidates = tokens.filter(|&token| is_allowed(token, allowed.as_ref()));
        let total: f32 = candidates.map(weight).sum();

        let odds = choice.odds.as_ref().unwrap();
        let mut claims = odds.alternatives.clone();
        claims.push((choice.token, odds.log_probability));
        for (token, claimed) in claims {
            let expected = (weight(token) / total).ln();
            assert!((claimed - expected).abs() < 0.1, "{claimed}, {expected}");
        }
        if let Some(grammar) = &mut grammar {
            grammar.accept(choice.token).unwrap();
        }
        unread = vec![choice.token];
    }
}

#[test]
fn drafts_forced_text_and_temperature_leave_them_right() {
    fastrand::seed(1);
    let model = model(&Tiny::random("llama"));
    for schema in [None, Some(RECORD)] {
        let mut memory = Memory::default();
        let mut request = ask("left or right, true or false", schema);
        request.token_probabilities = Some(3);
        let mut all_drafted = 0;
        // The first replies teach the drafter what to guess, and the last ones prove it wrong.
        for temperature in [0.0, 0.0, 0.0, 0.0, 0.3, 2.0] {
            request.temperature = temperature;
            let (choices, drafted) = decode(&model, &mut memory, &request);
            assert_agree_with_plain_decoding(&model, &request, &choices);
            all_drafted += drafted;
        }
        assert!(all_drafted > 0, "no draft was right with {schema:?}");
    }
}

#[test]
fn spans_tile_any_reply() {
    fastrand::seed(2);
    let mut engine = engine(&Tiny::random("llama"));
    for round in 0..80 {
        // Without a grammar, noise is full of broken characters.
        let mut request = ask("a", [None, Some(RECORD)][round % 2]);
        request.temperature = 1.5;
        request.max_output_tokens = round;
        request.token_probabilities = Some(round % 3);
        let reply = engine.complete(&request).unwrap();
        assert_eq!(reply.tokens.len(), reply.usage.output);
        let mut end = 0;
        for token in &reply.tokens {
            assert!(token.span.start == end && token.span.end >= end);
            assert!(token.alternatives.len() <= round % 3);
            end = token.span.end;
        }
        assert_eq!(end, reply.text.len(), "{reply:?}");
    }
}

#[test]
fn a_span_holds_the_bytes_of_its_token() {
    let tokens = [vec![0xFE], bytes("é!"), vec![0xE2, END]].concat();
    let mut engine = engine(&Tiny::reciting(&tokens));
    let mut request = ask("a", None);
    assert_eq!(engine.complete(&request).unwrap().tokens, []);

    request.token_probabilities = Some(1);
    let reply = engine.complete(&request).unwrap();
    assert_eq!(reply.text, "\u{FFFD}é!\u{FFFD}");
    assert_eq!(reply.finish, Finish::Complete);
    let spans: Vec<_> = reply.tokens.iter().map(|t| t.span.clone()).collect();
    assert_eq!(spans, [0..3, 3..4, 4..5, 5..6, 6..9]);
    assert_eq!(reply.tokens[1].alternatives[0].bytes, [0xC3]);
}
