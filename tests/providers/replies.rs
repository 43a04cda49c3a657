//! How responses are read, whole and streamed.

use json_repair::*;
use json_repair_tests::types::Ticket;
use json_repair_tests::{GOOD, TEXT};
use serde_json::{Value, json};

use super::fixtures::*;
use super::server::*;

#[tokio::test]
async fn tool_arguments_keep_their_digits_and_usage_adds_up() {
    let arguments = r#"{"path": 12345678901234567890123, "code": 1.50}"#;
    let openai = json!({
        "choices": [{
            "finish_reason": "tool_calls",
            "message": {"content": null, "tool_calls": [{"function": {"arguments": arguments}}]},
        }],
        "usage": {
            "prompt_tokens": 30,
            "completion_tokens": 20,
            "prompt_tokens_details": {"cached_tokens": 8, "cache_write_tokens": 2},
            "completion_tokens_details": {"reasoning_tokens": 5},
        },
    });
    let anthropic = json!({
        "content": [{"type": "text", "text": "Here."}, {"type": "tool_use", "input": "@"}],
        "stop_reason": "tool_use",
        "usage": {
            "input_tokens": 20,
            "cache_read_input_tokens": 8,
            "cache_creation_input_tokens": 2,
            "output_tokens": 20,
            "output_tokens_details": {"thinking_tokens": 5},
        },
    });
    let gemini = json!({
        "candidates": [{
            "finishReason": "STOP",
            "content": {"parts": [{"functionCall": {"name": "Edit", "args": "@"}}]},
        }],
        "usageMetadata": {
            "promptTokenCount": 30,
            "cachedContentTokenCount": 8,
            "candidatesTokenCount": 15,
            "thoughtsTokenCount": 5,
        },
    });
    for (provider, body, cache_written) in [
        ("openai", openai, 2),
        ("anthropic", anthropic, 2),
        ("gemini", gemini, 0),
    ] {
        let body = body.to_string().replace("\"@\"", arguments);
        let server = Server::playing([raw(200, "", &body)]).await;
        let request = in_mode(Mode::Tool, asking(TEXT));
        let reply = streamed(&server.model(provider), &request).await;
        assert_eq!(reply.text, arguments);

        let mut usage = Usage::new(30, 20);
        usage.cached = 8;
        usage.cache_written = cache_written;
        usage.reasoning = 5;
        assert_eq!(reply.usage, usage, "{provider}");
    }
}

#[tokio::test]
async fn a_reply_names_the_served_model_and_its_id() {
    for (provider, model_field, id_field) in [
        ("openai", "model", Some("id")),
        ("anthropic", "model", Some("id")),
        ("gemini", "modelVersion", Some("responseId")),
        ("ollama", "model", None),
    ] {
        let mut body = reply(provider, GOOD, None);
        body[model_field] = "m-2027".into();
        if let Some(field) = id_field {
            body[field] = "r1".into();
        }
        let server = Server::playing([ok(body)]).await;
        let reply = streamed(&server.model(provider), &asking(TEXT)).await;
        assert_eq!(reply.model.as_deref(), Some("m-2027"));
        assert_eq!(reply.id.as_deref(), id_field.and(Some("r1")));
    }
}

#[tokio::test]
async fn no_bad_ending_gives_a_value() {
    use ErrorKind::*;
    for (provider, finish, kind, requests) in [
        ("openai", "length", Invalid, 3),
        ("openai", "content_filter", Filtered, 1),
        ("openai", "something_new", Other, 1),
        ("ollama", "length", Invalid, 3),
        ("ollama", "", Unavailable, 4),
        ("ollama", "unload", Other, 1),
        ("vllm", "abort", Unavailable, 4),
        ("vllm", "repetition", Invalid, 3),
        ("anthropic", "max_tokens", Invalid, 3),
        ("anthropic", "refusal", Refused, 1),
        ("anthropic", "model_context_window_exceeded", ContextFull, 1),
        ("gemini", "MAX_TOKENS", Invalid, 3),
        ("gemini", "RECITATION", Filtered, 1),
        ("gemini", "MALFORMED_FUNCTION_CALL", Invalid, 3),
        ("gemini", "OTHER", Other, 1),
    ] {
        let server = Server::playing([ok(reply(provider, GOOD, Some(finish)))]).await;
        let client = server.client(provider);
        let error = Ticket::extract(&client, TEXT).await.unwrap_err();
        assert_eq!(error.kind(), kind, "{provider}: {error}");
        assert_eq!(server.seen().len(), requests, "{provider}: {error}");
    }
}

#[tokio::test]
async fn an_ending_is_found_wherever_the_server_puts_it() {
    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    let refusal = json!({"choices": [{"finish_reason": "stop", "message": {"refusal": "No."}}]});
    let no_room = complaint(400, "Could not finish the message");
    let late_stop = events(&[delta(0, "", Some("length")), delta(0, "", Some("stop"))]);
    for (provider, act, finish) in [
        ("gemini", ok(blocked), Finish::Filtered("SAFETY".into())),
        ("openai", ok(refusal), Finish::Refused("No.".into())),
        ("openai", no_room, Finish::CutOff),
        ("openai", late_stop, Finish::CutOff),
    ] {
        let server = Server::playing([act]).await;
        let reply = streamed(&server.model(provider), &asking(TEXT)).await;
        assert_eq!(reply.finish, finish);
    }
}

#[tokio::test]
async fn a_bad_reply_inside_a_400_is_read_like_any_other() {
    let generation = "{category: 'bug', summary: 'x'}";
    let body = json!({"code": "json_validate_failed", "failed_generation": generation});
    let server = Server::playing([error(400, body)]).await;
    let ticket = Ticket::extract(&server.client("groq"), TEXT).await.unwrap();
    assert_eq!(ticket.summary, "x");
}

#[tokio::test]
async fn a_paused_gemini_reply_is_continued() {
    let mut paused = reply("gemini", &GOOD[..20], Some("CONTINUATION"));
    paused["candidates"][0]["continuationToken"] = "abc".into();
    let rest = reply("gemini", &GOOD[20..], None);
    let server = Server::playing([ok(paused), ok(rest)]).await;
    let reply = streamed(&server.model("gemini"), &asking(TEXT)).await;
    assert_eq!(reply, Reply::new(GOOD));
    assert_eq!(server.bodies()[1]["continuationToken"], "abc");
}

fn gemini_part(index: u32, text: &str, finish: Option<&str>) -> Value {
    let content = json!({"parts": [{"text": text}]});
    json!({"candidates": [{"index": index, "content": content, "finishReason": finish}]})
}

/// A stream of [`HALVES`], and the events that end it.
fn stream_of(provider: &str) -> [Vec<Value>; 2] {
    let block = |delta| json!({"type": "content_block_delta", "index": 1, "delta": delta});
    match provider {
        "anthropic" => [
            vec![
                json!({"type": "message_start", "message": {
                    "type": "message",
                    "id": "r1",
                    "content": [],
                    "stop_reason": null,
                    "usage": {"input_tokens": 3, "output_tokens": 1},
                }}),
                block(json!({"type": "thinking_delta", "thinking": "{"})),
                json!({"type": "ping"}),
                block(json!({"type": "text_delta", "text": HALVES[0]})),
                block(json!({"type": "text_delta", "text": HALVES[1]})),
            ],
            vec![
                json!({
                    "type": "message_delta",
                    "delta": {"stop_reason": "end_turn"},
                    "usage": {"output_tokens": 4},
                }),
                json!({"type": "message_stop"}),
            ],
        ],
        "gemini" => [
            HALVES.map(|half| gemini_part(0, half, None)).to_vec(),
            vec![json!({
                "responseId": "r1",
                "candidates": [{"finishReason": "STOP"}],
                "usageMetadata": {"promptTokenCount": 3, "candidatesTokenCount": 4},
            })],
        ],
        _ => [
            vec![
                json!({"id": "", "choices": []}),
                delta(0, HALVES[0], None),
                delta(0, HALVES[1], None),
            ],
            vec![
                json!({"id": "r1", "choices": [{"delta": {}, "finish_reason": "stop"}]}),
                json!({"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}),
            ],
        ],
    }
}

#[tokio::test]
async fn each_format_streams_and_a_stream_without_its_end_is_retried() {
    for provider in ["openai", "anthropic", "gemini"] {
        let [content, ending] = stream_of(provider);
        let overloaded = json!({"type": "error", "error": {"type": "overloaded_error"}});
        let failing = [content.clone(), vec![overloaded]].concat();
        let whole = [content.clone(), ending].concat();
        let server = Server::playing([events(&content), events(&failing), events(&whole)]).await;
        assert_streams_after(&server.client(provider), 2).await;

        let reply = streamed(&server.model(provider), &asking(TEXT)).await;
        assert_eq!(reply.id.as_deref(), Some("r1"), "{provider}");
    }
}

#[tokio::test]
async fn interleaved_choices_are_not_joined() {
    type Part = fn(u32, &str, Option<&str>) -> Value;
    for (provider, part, stop, cut_off) in [
        ("openai", delta as Part, "stop", "length"),
        ("gemini", gemini_part, "STOP", "MAX_TOKENS"),
    ] {
        let stream = [
            part(1, "[9", None),
            part(0, "[1", None),
            part(1, "9", Some(cut_off)),
            part(0, "2]", Some(stop)),
        ];
        let server = Server::playing([events(&stream)]).await;
        let reply = streamed(&server.model(provider), &asking(TEXT)).await;
        assert_eq!(reply, Reply::new("[12]"));
    }
}

#[tokio::test]
async fn interleaved_tool_calls_stay_two_answers() {
    let part = |index: u32, arguments: &str| {
        let call = json!({"index": index, "function": {"arguments": arguments}});
        json!({"choices": [{"delta": {"tool_calls": [call]}}]})
    };
    let stream = [
        part(0, r#"{"n": 1"#),
        part(1, r#"{"n": 3"#),
        part(0, "2}"),
        part(1, "4}"),
        delta(0, "", Some("tool_calls")),
    ];
    let server = Server::playing([events(&stream)]).await;
    let request = in_mode(Mode::Tool, asking(TEXT));
    let reply = streamed(&server.model("openai"), &request).await;
    assert_eq!(reply.text, "{\"n\": 12}\n{\"n\": 34}");
}

#[tokio::test]
async fn an_answer_in_text_serves_where_a_tool_was_only_offered() {
    let server = Server::playing([events(&[delta(0, GOOD, Some("stop"))])]).await;
    let request = in_mode(Mode::Tool, asking(TEXT));
    let reply = streamed(&server.model("deepseek"), &request).await;
    assert_eq!(reply.text, GOOD);
}
