//! Ollama's own API, and its OpenAI-compatible one.

use futures_util::StreamExt;
use json_repair::*;
use serde_json::{Value, json};

use super::formats::reply;
use super::server::*;
use json_repair_tests::types::*;
use json_repair_tests::{GOOD, TEXT};

#[tokio::test]
async fn nothing_is_penalized_or_shortened_unless_the_user_says_so() {
    let server = Server::playing([ok(reply("ollama", GOOD, None))]).await;
    Ticket::extract(&server.client("ollama"), TEXT)
        .await
        .unwrap();
    let own = server
        .provider("ollama")
        .body_field("options", json!({"repeat_penalty": null, "num_ctx": 9}));
    Ticket::extract(&own.build().unwrap(), TEXT)
        .mode(Mode::Json)
        .reasoning_effort("none")
        .await
        .unwrap();

    let [usual, own] = [0, 1].map(|index| server.seen().remove(index).body);
    assert_eq!(usual["options"], json!({"repeat_penalty": 1}));
    assert_eq!(
        [&usual["truncate"], &usual["shift"], &usual["stream"]],
        [false; 3]
    );
    assert_eq!(usual["format"]["required"], json!(["category", "summary"]));
    assert_eq!(
        json!([own["options"], own["format"], own["think"]]),
        json!([{"num_ctx": 9}, "json", false])
    );
}

#[tokio::test]
async fn a_source_that_was_shortened_is_an_error_on_either_api() {
    for (base, path) in [
        ("/proxy", "/proxy/api/chat"),
        ("/proxy/v1/", "/proxy/v1/chat/completions"),
    ] {
        for (input, output, finish, is_whole) in [
            (3000, 20, "stop", true),
            (4096, 20, "stop", false),
            (2050, 20, "stop", false),
            (4090, 20, "stop", false),
            (4076, 20, "length", false),
        ] {
            let server = Server::answering(move |_, seen| {
                let mut answer = reply(
                    if path.ends_with("chat") {
                        "ollama"
                    } else {
                        "openai"
                    },
                    GOOD,
                    Some(finish),
                );
                answer["usage"] = json!({"prompt_tokens": input, "completion_tokens": output});
                (answer["prompt_eval_count"], answer["eval_count"]) = (input.into(), output.into());
                match seen.head.split(' ').nth(1) {
                    Some("/proxy/api/ps") => {
                        ok(json!({"models": [{"name": "m:latest", "context_length": 4096}]}))
                    }
                    Some(asked) if asked == path => ok(answer),
                    _ => status(404, Value::Null),
                }
            })
            .await;
            let client = server
                .provider("ollama")
                .base_url(format!("{}{base}", server.url))
                .build()
                .unwrap();
            let error = Ticket::extract(&client, "word ".repeat(3000)).await.err();
            let expected = (!is_whole).then_some(ErrorKind::ContextFull);
            assert_eq!(error.map(|error| error.kind()), expected, "{path} {input}");
        }
    }
}

#[tokio::test]
async fn two_tool_calls_that_differ_are_two_answers() {
    let calls = |summaries: &[&str]| {
        let call = |summary| json!({"function": {"name": "Ticket", "arguments": {"category": "bug", "summary": summary}}});
        let calls: Vec<_> = summaries.iter().map(call).collect();
        ok(
            json!({"message": {"content": "", "tool_calls": calls}, "done": true, "done_reason": "stop"}),
        )
    };
    let server = Server::playing([calls(&["a", "b"]), calls(&["c"])]).await;
    let ticket = Ticket::extract(&server.client("ollama"), TEXT)
        .mode(Mode::Tool)
        .await
        .unwrap();
    assert_eq!(ticket.summary, "c");
}

#[tokio::test]
async fn a_stream_of_lines_gives_a_value_only_after_its_last() {
    let line = |text| format!("{}\n", json!({"message": {"content": text}, "done": false}));
    let content = line(r#"{"category": "bug", "summary": "é"#) + &line(r#"😀"}"#);
    let endings = [
        "",
        r#"{"error": "the runner stopped"}"#,
        r#"{"done": true, "done_rea"#,
        r#"{"done": true, "done_reason": "stop", "prompt_eval_count": 3, "eval_count": 4}"#,
    ];
    let server = Server::playing(endings.map(|ending| Act::Lines(content.clone() + ending))).await;
    let client = server.client("ollama");
    let events: Vec<_> = Ticket::extract(&client, TEXT)
        .stream()
        .map(Result::unwrap)
        .collect()
        .await;
    assert_eq!(
        events
            .iter()
            .filter(|event| matches!(event, Event::Retry(_)))
            .count(),
        3
    );
    assert!(
        matches!(&events[0], Event::Partial(first) if json!(first)["summary"] == "é"),
        "{events:?}"
    );
    assert!(matches!(events.last(), Some(Event::Done(ticket)) if ticket.summary == "é😀"));
    assert_eq!(client.stats().usage.total(), 7);

    let capped = server
        .provider("ollama")
        .max_body_bytes(20)
        .build()
        .unwrap();
    let error = Ticket::extract(&capped, TEXT)
        .stream()
        .next()
        .await
        .unwrap()
        .unwrap_err();
    assert!(
        error.to_string().contains("past the limit of 20 bytes"),
        "{error}"
    );
}

/// A server whose model has these capabilities.
async fn able_to(capabilities: &'static [&str]) -> Server {
    Server::answering(move |_, seen| {
        let mut compatible = chat(GOOD, "stop");
        compatible["system_fingerprint"] = "fp_ollama".into();
        ok(match seen.head.split(' ').nth(1) {
            Some("/api/show") if seen.body["model"] == "m" => json!({"capabilities": capabilities}),
            Some("/api/chat") => reply("ollama", GOOD, None),
            _ => compatible,
        })
    })
    .await
}

#[tokio::test]
async fn options_and_images_go_where_it_wants_them() {
    let server = able_to(&["completion", "vision"]).await;
    let client = server
        .client("ollama")
        .temperature(0.5)
        .max_output_tokens(70)
        .reasoning_effort("low");
    let image = Attachment::image("image/png", *b"png");
    Ticket::extract(&client, TEXT)
        .mode(Mode::Tool)
        .attach(image)
        .await
        .unwrap();
    let body = server.seen().remove(1).body;
    assert_eq!(
        body["options"],
        json!({"num_predict": 70, "temperature": 0.5, "repeat_penalty": 1})
    );
    let parameters = &body["tools"][0]["function"]["parameters"];
    assert_eq!(
        json!([
            body["think"],
            body["messages"][1]["images"],
            parameters["type"]
        ]),
        json!(["low", ["cG5n"], "object"])
    );
}

#[tokio::test]
async fn a_file_that_the_model_would_not_see_is_an_error() {
    for provider in ["ollama", "vllm"] {
        for (capabilities, file, cause) in [
            (
                &["completion"][..],
                Attachment::image("image/png", *b"png"),
                "cannot see images",
            ),
            (
                &["completion", "vision"],
                Attachment::pdf(*b"pdf"),
                "cannot read a PDF",
            ),
        ] {
            let client = able_to(capabilities).await.client(provider);
            let error = Ticket::extract(&client, TEXT)
                .attach(file)
                .await
                .unwrap_err();
            assert!(error.to_string().contains(cause), "{provider}: {error}");
        }
    }
}
