//! The public API: errors, stopping, and what is kept between calls.

use std::error::Error as _;
use std::ops::ControlFlow;
use std::{fs, io};

use super::support::{ask, engine};
use crate::tiny::{END, Tiny, bytes};
use crate::{Engine, ErrorKind, Request};

#[test]
fn an_error_keeps_its_cause() {
    let folder = Tiny::random("llama").folder();
    fs::remove_file(folder.path().join("tokenizer.json")).unwrap();
    let error = Engine::load(folder.path().to_str().unwrap()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnusableModel);
    assert!(format!("{error:#}").contains("tokenizer.json"), "{error:#}");
    let root = error.source().unwrap().source().unwrap();
    let root: &io::Error = root.downcast_ref().unwrap();
    assert_eq!(root.kind(), io::ErrorKind::NotFound);
}

#[test]
fn a_missing_output_matrix_is_not_taken_for_a_tied_one() {
    let folder = Tiny::random("smollm3").folder();
    let config = folder.path().join("config.json");
    let tied = fs::read_to_string(&config).unwrap();
    fs::write(&config, tied.replace("true", "false")).unwrap();
    let error = Engine::load(folder.path().to_str().unwrap()).unwrap_err();
    let error = format!("{error:#}");
    assert!(error.contains("`lm_head.weight` is missing"), "{error}");
}

#[test]
fn a_bad_request_is_named_and_spoils_nothing() {
    let mut engine = engine(&Tiny::random("llama"));
    let mut hot = ask("a", None);
    hot.temperature = f32::NAN;
    let cases = [
        (Request::new([]), ErrorKind::InvalidRequest),
        (hot, ErrorKind::InvalidRequest),
        (ask("a", Some("{")), ErrorKind::InvalidSchema),
        (ask("a", Some("false")), ErrorKind::InvalidSchema),
        (ask("a", Some("[]")), ErrorKind::InvalidSchema),
        (ask("a", Some(r#"{"type": 1}"#)), ErrorKind::InvalidSchema),
        (ask(&"a".repeat(512), None), ErrorKind::ContextFull),
    ];
    for (request, kind) in cases {
        assert_eq!(engine.complete(&request).unwrap_err().kind(), kind);
    }
    let reply = engine.complete(&ask("a", Some(r#"{"const": "ok"}"#)));
    assert_eq!(reply.unwrap().text, r#""ok""#);
}

#[test]
fn a_long_prompt_can_be_stopped_and_taken_up_again() {
    let mut engine = engine(&Tiny::random("llama"));
    let mut request = ask(&"a".repeat(300), None);
    request.max_output_tokens = 1;
    let mut steps = [ControlFlow::Continue(()), ControlFlow::Break(())].into_iter();
    let stopped = engine.stream(&request, |_| steps.next().unwrap());
    assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Stopped);
    assert_eq!(engine.complete(&request).unwrap().usage.cached, 64);
}

#[test]
fn questions_with_no_system_message_share_a_prefix() {
    let mut engine = engine(&Tiny::random("llama"));
    let schema = Some(r#"{"type": "boolean"}"#);
    engine.complete(&ask("Is it red?", schema)).unwrap();
    let second = engine.complete(&ask("Is it blue?", schema)).unwrap();
    assert_eq!(second.usage.cached, 1 + "user\nIs it ".len());
}

#[test]
fn only_a_comma_inside_a_number_sets_the_grammar_aside() {
    // Without the grammar, the model would go on to write the `!`.
    let cases = [("[1,25]!", "[1,25]!"), ("[1, 25]!", "[1, 25]")];
    for (meant, written) in cases {
        let mut engine = engine(&Tiny::reciting(&[bytes(meant), vec![END]].concat()));
        let mut request = ask("1,25", Some(r#"{"type": "array"}"#));
        request.max_output_tokens = 20;
        // The later replies are drafted from the earlier ones.
        for _ in 0..3 {
            assert_eq!(engine.complete(&request).unwrap().text, written);
        }
    }
}
