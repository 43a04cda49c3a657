//! Token probabilities: where they are asked for, and how they are placed in the text.

use std::ops::Range;

use json_repair::*;
use json_repair_tests::{TEXT, seeds};
use serde_json::{Value, json};

use super::fixtures::*;
use super::server::*;

fn wanting(alternatives: u8) -> Request {
    let mut request = asking(TEXT);
    request.token_probabilities = Some(alternatives);
    request
}

fn asks(seen: &Seen) -> bool {
    seen.text.contains("logprobs")
}

fn which_ask(server: &Server) -> Vec<bool> {
    server.seen().iter().map(asks).collect()
}

fn entry(bytes: &[u8]) -> Value {
    let rivals = json!([{"token": "a", "logprob": -1.0}, {"token": "b", "logprob": null}]);
    let token = String::from_utf8_lossy(bytes);
    json!({"token": token, "bytes": bytes, "logprob": -0.5, "top_logprobs": rivals})
}

fn entries(tokens: &[&str]) -> Value {
    tokens.iter().map(|token| entry(token.as_bytes())).collect()
}

fn spans(reply: &Reply) -> Vec<Range<usize>> {
    let tokens = reply.tokens.iter();
    tokens.map(|token| token.span.clone()).collect()
}

#[tokio::test]
async fn they_are_asked_for_only_where_they_are_known_to_be_taken() {
    for (provider, effort, is_asked) in [
        ("openai/gpt-4.1-mini", None, true),
        ("openai/gpt-4o", None, true),
        ("openai/gpt-6-luna", None, false),
        ("openai/gpt-6-luna", Some("none"), true),
        ("openai/unknown", None, false),
        ("gemini/gemini-2.5-flash", None, true),
        ("gemini/gemini-3.8-flash", None, false),
        ("ollama", None, true),
        ("llamacpp", None, true),
        ("vllm", None, true),
        ("anthropic", None, false),
        ("groq", None, false),
        ("deepseek", None, false),
        ("openrouter", None, false),
    ] {
        let server = Server::playing([good(provider)]).await;
        let model = server.model(provider);
        let mut request = wanting(2);
        request.reasoning_effort = effort.map(str::to_owned);
        for request in [request.clone(), in_mode(Mode::Tool, request), asking(TEXT)] {
            assert_eq!(model.complete(&request).await.unwrap().tokens, []);
        }
        assert_eq!(which_ask(&server), [is_asked, false, false], "{provider}");
    }
}

#[tokio::test]
async fn each_format_gives_them() {
    let mut openai = reply("vllm", "[12]", None);
    openai["choices"][0]["logprobs"] = json!({"content": entries(&["[", "12", "]"])});
    let mut ollama = reply("ollama", "[12]", None);
    ollama["logprobs"] = entries(&["[", "12", "]"]);
    let mut gemini = reply("gemini", "[12]", None);
    let chosen = ["[", "12", "]"].map(|token| json!({"token": token, "logProbability": -0.5}));
    let top = json!({"candidates": [{"token": "a", "logProbability": -1.0}]});
    gemini["candidates"][0]["logprobsResult"] =
        json!({"chosenCandidates": chosen, "topCandidates": [top, top, top]});

    for (provider, body) in [
        ("vllm", openai),
        ("ollama", ollama),
        ("gemini/gemini-2.5-flash", gemini),
    ] {
        let server = Server::playing([ok(body)]).await;
        let reply = server.model(provider).complete(&wanting(1)).await.unwrap();
        assert_eq!(spans(&reply), [0..1, 1..3, 3..4], "{provider}");
        assert_eq!(reply.tokens[1].probability.log(), -0.5);
        let rival = ("a".to_owned(), model::Probability::from_log(-1.0));
        assert_eq!(reply.tokens[1].alternatives, [rival]);
    }
}

#[tokio::test]
async fn only_tokens_that_spell_the_text_are_kept() {
    let whole = [0..1, 1..2, 2..3];
    for (content, expected) in [
        (entries(&["[", "1", "]", "<|im_end|>"]), &whole[..]),
        (entries(&["[", "1", "]", ""]), &whole),
        (entries(&["[1]", "</think>", "[", "1", "]"]), &whole),
        (entries(&["[", "2", "]"]), &[]),
        (entries(&["1", "]"]), &[]),
        (entries(&["[", "1", "]", " more"]), &[]),
        (json!([{"token": "[1]", "logprob": null}]), &[]),
        (json!("nonsense"), &[]),
    ] {
        let mut body = chat("[1]", "stop");
        body["choices"][0]["logprobs"] = json!({"content": content});
        let server = Server::playing([ok(body)]).await;
        let reply = server.model("vllm").complete(&wanting(0)).await.unwrap();
        assert_eq!(reply.text, "[1]");
        assert_eq!(spans(&reply), expected, "{content}");
    }
}

/// Ollama writes a replacement character for each byte of a character that a token splits.
fn as_ollama_writes(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&"\u{FFFD}".repeat(chunk.invalid().len()));
    }
    text
}

#[tokio::test]
async fn streamed_tokens_are_placed_even_where_they_split_characters() {
    for mut rng in seeds(20) {
        let mut expected = Vec::new();
        let mut chunks = Vec::new();
        let mut lines = String::new();
        let mut start = 0;
        for _ in 0..3 {
            let text = rng.choice(["日本", " 🦀", "é1", "{\"a\":"]).unwrap();
            let mut exact = Vec::new();
            let mut lossy = Vec::new();
            for token in text.as_bytes().chunks(rng.usize(1..4)) {
                exact.push(entry(token));
                lossy.push(entry(as_ollama_writes(token).as_bytes()));
                expected.push(start..start + token.len());
                start += token.len();
            }
            let mut chunk = delta(0, text, None);
            chunk["choices"][0]["logprobs"] = json!({"content": exact});
            chunks.push(chunk);
            let line = json!({"message": {"content": text}, "logprobs": lossy, "done": false});
            lines += &format!("{line}\n");
        }
        chunks.push(delta(0, "", Some("stop")));
        lines += &reply("ollama", "", None).to_string();

        for (provider, act) in [("vllm", events(&chunks)), ("ollama", Act::Lines(lines))] {
            let server = Server::playing([act]).await;
            let reply = streamed(&server.model(provider), &wanting(0)).await;
            assert_eq!(spans(&reply), expected, "{provider}: {}", reply.text);
        }
    }
}

#[tokio::test]
async fn a_server_that_rejects_them_is_asked_once() {
    for (provider, code, message) in [
        (
            "openai/gpt-4o",
            403,
            "You are not allowed to request logprobs from this model",
        ),
        ("llamacpp", 500, "logprobs is not supported with this build"),
        ("vllm", 400, "Bad request"),
        (
            "gemini/gemini-2.5-pro",
            400,
            "Logprobs is not enabled for this model",
        ),
        (
            "gemini/gemini-2.5-pro",
            400,
            "Request contains an invalid argument.",
        ),
    ] {
        let server = Server::answering(move |_, seen| {
            if asks(seen) {
                complaint(code, message)
            } else {
                good(provider)
            }
        })
        .await;
        let model = server.model(provider);
        for _ in 0..2 {
            let request = in_mode(Mode::Schema, wanting(2));
            model.complete(&request).await.unwrap();
        }
        assert_eq!(which_ask(&server), [true, false, false], "{message}");
    }
}

#[tokio::test]
async fn a_bad_input_neither_turns_them_off_nor_goes_on_costing_two_requests() {
    let bad = || complaint(400, "Bad request");
    let server = Server::playing([bad(), bad(), good("vllm"), bad()]).await;
    let model = server.model("vllm");
    for is_ok in [false, true, false] {
        assert_eq!(model.complete(&wanting(2)).await.is_ok(), is_ok);
    }
    assert_eq!(which_ask(&server), [true, false, true, true]);
}

#[tokio::test]
async fn a_rejection_in_mid_stream_repeats_no_text() {
    let rejection = json!({"error": {"code": 400, "message": "cannot compute logprobs"}});
    let broken = events(&[delta(0, "[1", None), rejection]);
    let server = Server::playing([broken, good("vllm")]).await;
    let model = server.model("vllm");
    let result = model.stream(&wanting(2), &mut |_: &str| {}).await;
    assert!(result.unwrap_err().kind().is_transient());
    streamed(&model, &wanting(2)).await;
    assert_eq!(which_ask(&server), [true, false]);
}

#[tokio::test]
async fn one_crash_is_chance_but_two_turn_them_off() {
    let crash = || complaint(500, "Internal error");
    for (acts, expected) in [
        (vec![crash(), good("vllm")], &[true, true, true][..]),
        (
            vec![crash(), crash(), good("vllm")],
            &[true, true, false, false],
        ),
    ] {
        let server = Server::playing(acts).await;
        let model = server.model("vllm");
        let first = model.complete(&wanting(2)).await;
        assert_eq!(first.unwrap_err().kind(), ErrorKind::Unavailable);
        for _ in 0..2 {
            model.complete(&wanting(2)).await.unwrap();
        }
        assert_eq!(which_ask(&server), expected);
    }
}
