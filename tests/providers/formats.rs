use futures_util::StreamExt;
use json_repair::*;
use serde_json::{Value, json};

use super::server::*;
use json_repair_tests::types::*;
use json_repair_tests::{GOOD, TEXT};

fn message(content: Value, stop: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": content, "stop_reason": stop, "stop_details": null})
}

fn candidate(parts: Value, finish: &str) -> Value {
    json!({"candidates": [{"finishReason": finish, "content": {"role": "model", "parts": parts}}]})
}

/// A reply with this text and finish reason, in the provider's format.
pub fn reply(provider: &str, text: &str, finish: Option<&str>) -> Value {
    match provider {
        "anthropic" => message(
            json!([{"type": "thinking", "thinking": "{}", "signature": "x"}, {"type": "text", "text": text}]),
            finish.unwrap_or("end_turn"),
        ),
        "gemini" => candidate(
            json!([{"text": "{}", "thought": true}, {"text": text}]),
            finish.unwrap_or("STOP"),
        ),
        "ollama" => json!({"message": {"role": "assistant", "content": text, "thinking": "{}"},
            "done": true, "done_reason": finish.unwrap_or("stop")}),
        _ => chat(text, finish.unwrap_or("stop")),
    }
}

async fn sent(provider: &str, set_up: impl Fn(Extract<Ticket>) -> Extract<Ticket>) -> Seen {
    let server = Server::playing([ok(reply(provider, GOOD, None))]).await;
    set_up(Ticket::extract(&server.client(provider), TEXT))
        .await
        .unwrap();
    server.seen().remove(0)
}

fn keys(object: &Value) -> String {
    let mut keys: Vec<_> = object
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    keys.sort_unstable();
    keys.join(" ")
}

#[tokio::test]
async fn each_preset_has_its_path_and_key_and_sends_nothing_unset() {
    for (provider, path, auth, fields) in [
        (
            "openai",
            "/chat/completions",
            "authorization: Bearer",
            "messages model response_format",
        ),
        (
            "azure",
            "/openai/v1/chat/completions",
            "api-key:",
            "messages model response_format",
        ),
        (
            "groq",
            "/openai/v1/chat/completions",
            "authorization: Bearer",
            "messages model response_format",
        ),
        (
            "openrouter",
            "/chat/completions",
            "authorization: Bearer",
            "messages model provider response_format",
        ),
        (
            "deepseek",
            "/chat/completions",
            "authorization: Bearer",
            "messages model parallel_tool_calls tool_choice tools",
        ),
        (
            "ollama",
            "/api/chat",
            "authorization: Bearer",
            "format messages model options shift stream truncate",
        ),
        (
            "llama.cpp",
            "/v1/chat/completions",
            "authorization: Bearer",
            "messages model response_format",
        ),
        (
            "vllm",
            "/v1/chat/completions",
            "authorization: Bearer",
            "messages model response_format",
        ),
        (
            "anthropic",
            "/v1/messages",
            "authorization: Bearer",
            "max_tokens messages model output_config system",
        ),
        (
            "gemini",
            "/v1/models/m:generateContent",
            "x-goog-api-key:",
            "contents generationConfig systemInstruction",
        ),
    ] {
        let seen = sent(provider, |extract| extract).await;
        assert!(
            seen.head.starts_with(&format!("POST {path} "))
                && seen.head.contains(&format!("{auth} {KEY}")),
            "{}",
            seen.head
        );
        assert_eq!(keys(&seen.body), fields);
        let has_sketch = seen
            .text
            .replace(r#"\""#, "")
            .contains("bug|feature|question");
        assert_eq!(
            has_sketch,
            !["azure", "anthropic"].contains(&provider),
            "{provider}"
        );
    }
}

#[tokio::test]
async fn options_and_files_go_where_each_provider_wants_them() {
    let set_up = |extract: Extract<Ticket>| {
        let files = extract
            .attach(Attachment::image("image/png", *b"png"))
            .attach(Attachment::pdf(*b"pdf"));
        files
            .temperature(0.5)
            .max_output_tokens(70)
            .reasoning_effort("low")
            .mode(Mode::Tool)
    };
    let expectations = [
        (
            "openai",
            json!({"/max_completion_tokens": 70, "/temperature": 0.5, "/reasoning_effort": "low", "/tool_choice/function/name": "Ticket",
            "/tools/0/function/strict": true, "/tools/0/function/parameters/type": "object",
            "/messages/1/content/0/image_url/url": "data:image/png;base64,cG5n", "/messages/1/content/1/file/file_data": "data:application/pdf;base64,cGRm"}),
        ),
        (
            "llamacpp",
            json!({"/max_tokens": 70, "/tool_choice": "required"}),
        ),
        (
            "openrouter",
            json!({"/reasoning/effort": "low", "/provider/require_parameters": true}),
        ),
        (
            "anthropic",
            json!({"/max_tokens": 70, "/output_config/effort": "low", "/tool_choice/name": "Ticket", "/tools/0/input_schema/type": "object",
            "/messages/0/content/0/source/data": "cG5n", "/messages/0/content/1/type": "document"}),
        ),
        (
            "gemini",
            json!({"/generationConfig/maxOutputTokens": 70, "/generationConfig/thinkingConfig/thinkingLevel": "LOW",
            "/toolConfig/functionCallingConfig/mode": "ANY", "/tools/0/functionDeclarations/0/parametersJsonSchema/type": "object",
            "/contents/0/parts/1/inlineData/mimeType": "application/pdf"}),
        ),
    ];
    for (provider, expected) in expectations {
        let body = sent(provider, set_up).await.body;
        for (pointer, value) in expected.as_object().unwrap() {
            assert_eq!(body.pointer(pointer), Some(value), "{provider} {pointer}");
        }
    }
}

#[tokio::test]
async fn extra_headers_and_fields_are_merged_in() {
    let server = Server::playing([ok(reply("gemini", GOOD, None))]).await;
    let provider = server
        .provider("gemini")
        .header("X-Team", "a")
        .body_field("generationConfig", json!({"seed": 7}))
        .body_field("systemInstruction", Value::Null);
    Ticket::extract(&provider.build().unwrap(), TEXT)
        .await
        .unwrap();
    let seen = server.seen().remove(0);
    assert!(seen.head.contains("x-team: a"));
    assert_eq!(
        (keys(&seen.body), keys(&seen.body["generationConfig"])),
        (
            "contents generationConfig".into(),
            "responseJsonSchema responseMimeType seed".into()
        )
    );
}

#[tokio::test]
async fn tool_arguments_keep_their_digits_and_usage_adds_up() {
    let arguments = r#"{"path": 12345678901234567890123, "code": 1.50}"#;
    let bodies = [
        (
            "openai",
            json!({"choices": [{"finish_reason": "tool_calls", "message": {"content": null, "tool_calls": [{"function": {"arguments": arguments}}]}}],
            "usage": {"prompt_tokens": 30, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens_details": {"reasoning_tokens": 5}}}),
        ),
        (
            "anthropic",
            json!({"content": [{"type": "text", "text": "Here."}, {"type": "tool_use", "input": "@"}], "stop_reason": "tool_use",
            "usage": {"input_tokens": 20, "cache_read_input_tokens": 8, "cache_creation_input_tokens": 2, "output_tokens": 20, "output_tokens_details": {"thinking_tokens": 5}}}),
        ),
        (
            "gemini",
            json!({"candidates": [{"finishReason": "STOP", "content": {"parts": [{"functionCall": {"name": "Edit", "args": "@"}}]}}],
            "usageMetadata": {"promptTokenCount": 30, "cachedContentTokenCount": 8, "candidatesTokenCount": 15, "thoughtsTokenCount": 5}}),
        ),
    ];
    for (provider, body) in bodies {
        let server = Server::playing([Act::Send(
            200,
            String::new(),
            body.to_string().replace("\"@\"", arguments),
        )])
        .await;
        let done = Edit::extract(&server.client(provider), TEXT)
            .mode(Mode::Tool)
            .with_report()
            .await
            .unwrap();
        assert_eq!(
            (done.value.path.as_str(), done.value.code.as_str()),
            ("12345678901234567890123", "1.50")
        );
        let usage = done.report.usage();
        assert_eq!(
            (usage.input, usage.output, usage.cached, usage.reasoning),
            (30, 20, 8, 5),
            "{provider}"
        );
    }
}

#[tokio::test]
async fn no_bad_ending_gives_a_value() {
    use ErrorKind::*;
    let ending = |provider, finish| (provider, ok(reply(provider, GOOD, Some(finish))));
    let error = |code, error: Value| status(code, json!({"error": error}));
    for ((provider, act), kind, requests) in [
        (ending("openai", "length"), Invalid, 3),
        (ending("openai", "content_filter"), Filtered, 1),
        (ending("openai", "something_new"), Other, 1),
        (ending("ollama", "length"), Invalid, 3),
        (ending("ollama", ""), Unavailable, 4),
        (ending("ollama", "unload"), Other, 1),
        (
            (
                "ollama",
                error(400, json!("the input length exceeds the context length")),
            ),
            ContextFull,
            1,
        ),
        (
            ("ollama", error(404, json!("model 'm' not found"))),
            NotFound,
            1,
        ),
        (ending("vllm", "abort"), Unavailable, 4),
        (ending("vllm", "repetition"), Invalid, 3),
        (ending("anthropic", "max_tokens"), Invalid, 3),
        (ending("anthropic", "refusal"), Refused, 1),
        (
            ending("anthropic", "model_context_window_exceeded"),
            ContextFull,
            1,
        ),
        (ending("gemini", "MAX_TOKENS"), Invalid, 3),
        (ending("gemini", "RECITATION"), Filtered, 1),
        (ending("gemini", "MALFORMED_FUNCTION_CALL"), Invalid, 3),
        (ending("gemini", "OTHER"), Other, 1),
        (
            (
                "gemini",
                ok(json!({"promptFeedback": {"blockReason": "SAFETY"}})),
            ),
            Filtered,
            1,
        ),
        (
            (
                "openai",
                ok(
                    json!({"choices": [{"finish_reason": "stop", "message": {"content": null, "refusal": "No."}}]}),
                ),
            ),
            Refused,
            1,
        ),
        (
            (
                "openrouter",
                error(200, json!({"code": 502, "message": "upstream"})),
            ),
            Unavailable,
            4,
        ),
        (
            (
                "openrouter",
                error(200, json!({"code": 402, "message": "pay"})),
            ),
            Quota,
            1,
        ),
        (
            ("azure", error(400, json!({"code": "content_filter"}))),
            Filtered,
            1,
        ),
        (
            (
                "openai",
                error(400, json!({"code": "context_length_exceeded"})),
            ),
            ContextFull,
            1,
        ),
        (
            (
                "openai",
                error(400, json!({"message": "Could not finish the message"})),
            ),
            Invalid,
            3,
        ),
        (
            (
                "openai",
                error(400, json!({"message": "Unsupported value: 'temperature'"})),
            ),
            Rejected,
            1,
        ),
        (("openai", error(401, json!({"message": "bad"}))), Auth, 1),
        (
            ("openai", error(404, json!({"code": "model_not_found"}))),
            NotFound,
            1,
        ),
        (
            ("openai", error(429, json!({"type": "insufficient_quota"}))),
            Quota,
            1,
        ),
        (
            (
                "anthropic",
                error(
                    429,
                    json!({"details": {"error_code": "enforced_spend_limit_reached"}}),
                ),
            ),
            Quota,
            1,
        ),
        (
            ("anthropic", error(529, json!({"type": "overloaded_error"}))),
            Unavailable,
            4,
        ),
        (
            (
                "gemini",
                error(400, json!({"message": "API key not valid."})),
            ),
            Auth,
            1,
        ),
        (
            (
                "gemini",
                error(
                    429,
                    json!({"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}),
                ),
            ),
            Quota,
            1,
        ),
        (
            (
                "gemini",
                error(429, json!({"details": [{"retryDelay": "900.5s"}]})),
            ),
            RateLimited,
            1,
        ),
    ] {
        let server = Server::playing([act]).await;
        let error = Ticket::extract(&server.client(provider), TEXT)
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind(), server.seen().len()),
            (kind, requests),
            "{provider}: {error}"
        );
    }
}

#[tokio::test]
async fn a_bad_reply_inside_a_400_is_read_like_any_other() {
    let body = json!({"error": {"code": "json_validate_failed", "failed_generation": "{category: 'bug', summary: 'x'}"}});
    let server = Server::playing([status(400, body)]).await;
    assert_eq!(
        Ticket::extract(&server.client("groq"), TEXT)
            .await
            .unwrap()
            .summary,
        "x"
    );
}

#[tokio::test]
async fn a_paused_gemini_reply_is_continued() {
    let mut paused = reply("gemini", &GOOD[..20], Some("CONTINUATION"));
    paused["candidates"][0]["continuationToken"] = "abc".into();
    let server = Server::playing([ok(paused), ok(reply("gemini", &GOOD[20..], None))]).await;
    assert_eq!(
        Ticket::extract(&server.client("gemini"), TEXT)
            .with_report()
            .await
            .unwrap()
            .report
            .calls(),
        1
    );
    assert_eq!(server.seen()[1].body["continuationToken"], "abc");
}

#[tokio::test]
async fn auto_steps_down_and_remembers() {
    let server = Server::answering(|_, seen| {
        match seen.body["response_format"]["json_schema"]["name"].as_str() {
            Some("Ticket") => status(
                400,
                json!({"error": {"message": "Invalid schema for response_format 'Ticket'"}}),
            ),
            Some(_) => ok(chat(r#"{"path": "a", "code": "b"}"#, "stop")),
            None if seen.body["tools"].is_array() => status(
                400,
                json!({"error": {"message": "this model does not support tools"}}),
            ),
            None => ok(chat(GOOD, "stop")),
        }
    })
    .await;
    let client = server.client("openai").max_repairs(0);
    for requests in [3, 4] {
        let report = Ticket::extract(&client, TEXT)
            .with_report()
            .await
            .unwrap()
            .report;
        assert_eq!(
            report
                .refused_modes
                .iter()
                .map(|(mode, _)| *mode)
                .collect::<Vec<_>>(),
            [Mode::Schema, Mode::Tool]
        );
        assert_eq!(
            (report.attempts[0].mode, server.seen().len()),
            (Mode::Json, requests)
        );
    }
    assert_eq!(
        Edit::extract(&client, TEXT)
            .with_report()
            .await
            .unwrap()
            .report
            .attempts[0]
            .mode,
        Mode::Schema
    );
    assert_eq!(
        Ticket::extract(&client, TEXT)
            .mode(Mode::Schema)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::SchemaRejected
    );
}

#[tokio::test]
async fn each_format_streams_and_a_stream_without_its_end_is_retried() {
    let (start, end) = (r#"{"category": "bug", "summary": "é"#, r#"😀"}"#);
    let delta = |text| json!({"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": null}]});
    let block = |text| json!({"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": text}});
    let part = |text| json!({"candidates": [{"content": {"parts": [{"text": text}]}}]});
    let streams = [
        (
            "openai",
            vec![json!({"choices": []}), delta(start), delta(end)],
            vec![
                json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
                json!({"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}),
            ],
        ),
        (
            "anthropic",
            vec![
                json!({"type": "message_start", "message": {"type": "message", "content": [], "stop_reason": null, "usage": {"input_tokens": 3, "output_tokens": 1}}}),
                json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "{"}}),
                json!({"type": "ping"}),
                block(start),
                block(end),
            ],
            vec![
                json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 4}}),
                json!({"type": "message_stop"}),
            ],
        ),
        (
            "gemini",
            vec![part(start), part(end)],
            vec![
                json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 3, "candidatesTokenCount": 4}}),
            ],
        ),
    ];
    for (provider, content, ending) in streams {
        let events = |events: &[Value]| {
            Act::Events(
                events
                    .iter()
                    .map(|event| format!(": keep-alive\r\ndata: {event}\r\n\r\n"))
                    .collect(),
            )
        };
        let failing = [
            content.clone(),
            vec![json!({"type": "error", "error": {"type": "overloaded_error"}})],
        ]
        .concat();
        let server = Server::playing([
            events(&content),
            events(&failing),
            events(&[content, ending].concat()),
        ])
        .await;
        let client = server.client(provider);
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
            2,
            "{provider}"
        );
        assert!(
            matches!(&events[0], Event::Partial(first) if json!(first)["summary"] == "é"),
            "{events:?}"
        );
        assert!(matches!(events.last(), Some(Event::Done(ticket)) if ticket.summary == "é😀"));
        assert_eq!(client.stats().usage.total(), 7);
    }
}
