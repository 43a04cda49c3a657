//! Ollama's own API, and its OpenAI-compatible one.

use json_repair::*;
use json_repair_tests::types::Ticket;
use json_repair_tests::{GOOD, TEXT};
use serde_json::{Value, json};

use super::fixtures::*;
use super::server::*;

#[tokio::test]
async fn nothing_is_penalized_or_shortened_unless_the_user_says_so() {
    let server = Server::playing([good("ollama")]).await;
    let usual = server.client("ollama");
    Ticket::extract(&usual, TEXT).await.unwrap();
    let expected = json!({
        "/options": {"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0},
        "/truncate": false,
        "/shift": false,
        "/stream": false,
        "/format/required": ["category", "summary"],
    });
    assert_has(&server.bodies()[0], &expected);

    let options = json!({"repeat_penalty": null, "presence_penalty": 1.5, "num_ctx": 9});
    let own = server.provider("ollama").body_field("options", options);
    let own = own
        .build()
        .unwrap()
        .mode(Mode::Json)
        .reasoning_effort("none");
    Ticket::extract(&own, TEXT).await.unwrap();
    let expected = json!({
        "/options": {"presence_penalty": 1.5, "frequency_penalty": 0, "num_ctx": 9},
        "/format": "json",
        "/think": false,
    });
    assert_has(&server.bodies()[1], &expected);
}

#[test]
fn the_cloud_is_not_trusted_to_hold_a_reply_to_the_schema() {
    let dialect = |provider: Provider| provider.model().unwrap().modes()[0].dialect();
    let named = |name| Provider::new(name).unwrap();
    assert_eq!(dialect(named("ollama/cloudy:1b")), Dialect::GRAMMAR);
    for cloud in [
        named("ollama/gpt-oss:120b-cloud"),
        named("ollama/glm:cloud"),
        named("ollama/glm").base_url("https://ollama.com"),
    ] {
        assert_eq!(dialect(cloud), Dialect::OPENAI);
    }
}

/// A server behind `/proxy` with a context of 4,096 tokens, whose answers have these counts.
async fn counting(input: u64, output: u64, finish: &'static str) -> Server {
    Server::answering(move |_, seen| match seen.path() {
        "/proxy/api/ps" => ok(json!({"models": [{"name": "m:latest", "context_length": 4096}]})),
        "/proxy/api/chat" => {
            let mut answer = reply("ollama", GOOD, Some(finish));
            answer["prompt_eval_count"] = input.into();
            answer["eval_count"] = output.into();
            ok(answer)
        }
        "/proxy/v1/chat/completions" => {
            let mut answer = chat(GOOD, finish);
            answer["usage"] = json!({"prompt_tokens": input, "completion_tokens": output});
            ok(answer)
        }
        _ => status(404, Value::Null),
    })
    .await
}

#[tokio::test]
async fn a_source_that_was_shortened_is_an_error_on_either_api() {
    let full = Some(ErrorKind::ContextFull);
    for base in ["/proxy", "/proxy/v1/"] {
        for (input, finish, expected) in [
            (3000, "stop", None),
            (4096, "stop", full),
            (2050, "stop", full),
            (4090, "stop", full),
            (4076, "length", full),
        ] {
            let server = counting(input, 20, finish).await;
            let url = format!("{}{base}", server.url);
            let client = server.provider("ollama").base_url(url).build().unwrap();
            let error = Ticket::extract(&client, "word ".repeat(3000)).await.err();
            assert_eq!(error.map(|error| error.kind()), expected, "{base} {input}");
        }
    }
}

#[tokio::test]
async fn two_tool_calls_that_differ_are_two_answers() {
    let calls = |summaries: &[&str]| {
        let ticket = |summary| json!({"category": "bug", "summary": summary});
        let call = |summary| json!({"function": {"name": "Ticket", "arguments": ticket(summary)}});
        let mut answer = reply("ollama", "", None);
        answer["message"]["tool_calls"] = summaries.iter().map(call).collect();
        ok(answer)
    };
    let server = Server::playing([calls(&["a", "b"]), calls(&["c"])]).await;
    let client = server.client("ollama").mode(Mode::Tool);
    let ticket = Ticket::extract(&client, TEXT).await.unwrap();
    assert_eq!(ticket.summary, "c");
}

#[tokio::test]
async fn a_stream_of_lines_gives_a_value_only_after_its_last() {
    let line = |text| format!("{}\n", json!({"message": {"content": text}, "done": false}));
    let content = HALVES.map(line).concat();
    let endings = [
        "",
        r#"{"error": "the runner stopped"}"#,
        r#"{"done": true, "done_rea"#,
        r#"{"done": true, "done_reason": "stop", "prompt_eval_count": 3, "eval_count": 4}"#,
    ];
    let server = Server::playing(endings.map(|ending| Act::Lines(content.clone() + ending))).await;
    assert_streams_after(&server.client("ollama"), 3).await;

    let capped = server.provider("ollama").max_body_bytes(20);
    let result = capped.model().unwrap().complete(&asking(TEXT)).await;
    let error = result.unwrap_err().to_string();
    assert!(error.contains("past the limit of 20 bytes"), "{error}");
}

/// A server whose model has these capabilities.
async fn able_to(capabilities: &'static [&str]) -> Server {
    Server::answering(move |_, seen| match seen.path() {
        "/api/show" if seen.body["model"] == "m" => ok(json!({"capabilities": capabilities})),
        "/api/chat" => good("ollama"),
        _ => {
            let mut compatible = chat(GOOD, "stop");
            compatible["system_fingerprint"] = "fp_ollama".into();
            ok(compatible)
        }
    })
    .await
}

#[tokio::test]
async fn options_and_images_go_where_it_wants_them() {
    let server = able_to(&["completion", "vision"]).await;
    Ticket::extract(&server.client("ollama"), TEXT)
        .temperature(0.5)
        .max_output_tokens(70)
        .reasoning_effort("low")
        .mode(Mode::Tool)
        .attach(Attachment::image("image/png", *b"png"))
        .await
        .unwrap();
    let expected = json!({
        "/options/num_predict": 70,
        "/options/temperature": 0.5,
        "/think": "low",
        "/messages/1/images": ["cG5n"],
        "/tools/0/function/parameters/type": "object",
    });
    assert_has(&server.bodies()[1], &expected);
}

#[tokio::test]
async fn a_file_that_the_model_would_not_see_is_an_error() {
    let image = Attachment::image("image/png", *b"png");
    let pdf = Attachment::pdf(*b"pdf");
    for provider in ["ollama", "vllm"] {
        for (capabilities, file, cause) in [
            (&["completion"][..], &image, "cannot see images"),
            (&["completion", "vision"], &pdf, "cannot read a PDF"),
        ] {
            let client = able_to(capabilities).await.client(provider);
            let extract = Ticket::extract(&client, TEXT).attach(file.clone());
            let error = extract.await.unwrap_err();
            assert!(error.to_string().contains(cause), "{provider}: {error}");
        }
    }
}
