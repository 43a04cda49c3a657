//! Requests and responses that many tests use.

use futures_util::StreamExt;
use json_repair::{Client, Event, LlmOutput, Message, Mode, Model, Reply, Request, Role};
use json_repair_tests::types::Ticket;
use json_repair_tests::{GOOD, TEXT};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::server::{Act, chat, ok};

/// One provider for each wire format.
pub const FORMATS: [&str; 4] = ["openai", "anthropic", "gemini", "ollama"];

/// The two halves of a good reply for a ticket whose summary is `é😀`.
pub const HALVES: [&str; 2] = [r#"{"category": "bug", "summary": "é"#, r#"😀"}"#];

/// A response with this text and finish reason, in the format of `provider` or `provider/model`.
pub fn reply(provider: &str, text: &str, finish: Option<&str>) -> Value {
    match provider.split('/').next().unwrap() {
        "anthropic" => json!({
            "type": "message",
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "{}", "signature": "x"},
                {"type": "text", "text": text},
            ],
            "stop_reason": finish.unwrap_or("end_turn"),
            "stop_details": null,
        }),
        "gemini" => json!({"candidates": [{
            "content": {"role": "model", "parts": [{"text": "{}", "thought": true}, {"text": text}]},
            "finishReason": finish.unwrap_or("STOP"),
        }]}),
        "ollama" => json!({
            "message": {"role": "assistant", "content": text, "thinking": "{}"},
            "done": true,
            "done_reason": finish.unwrap_or("stop"),
        }),
        _ => chat(text, finish.unwrap_or("stop")),
    }
}

pub fn good(provider: &str) -> Act {
    ok(reply(provider, GOOD, None))
}

/// An event of a Chat Completions stream.
pub fn delta(choice: u32, text: &str, finish: Option<&str>) -> Value {
    json!({"choices": [{"index": choice, "delta": {"content": text}, "finish_reason": finish}]})
}

pub fn asking(text: &str) -> Request {
    Request::new([
        Message::new(Role::System, "Extract."),
        Message::new(Role::User, text),
    ])
}

pub fn in_mode(mode: Mode, request: Request) -> Request {
    let schema = RawValue::from_string(Ticket::schema_json().to_owned()).unwrap();
    request.with_schema(mode, "Ticket", schema)
}

/// Streams a request, and checks that the pieces add up to the reply.
pub async fn streamed(model: &impl Model, request: &Request) -> Reply {
    let mut heard = String::new();
    let mut on_text = |text: &str| heard.push_str(text);
    let reply = model.stream(request, &mut on_text).await.unwrap();
    assert_eq!(heard, reply.text);
    reply
}

/// Streams a ticket that comes in [`HALVES`] and costs 7 tokens, after this many failed streams.
pub async fn assert_streams_after(client: &Client, failures: usize) {
    let stream = Ticket::extract(client, TEXT).stream();
    let events: Vec<_> = stream.map(Result::unwrap).collect().await;
    let is_retry = |event: &&Event<Ticket>| matches!(event, Event::Retry(_));
    assert_eq!(events.iter().filter(is_retry).count(), failures);
    assert!(
        matches!(&events[0], Event::Partial(first) if json!(first)["summary"] == "é"),
        "{events:?}"
    );
    assert!(matches!(events.last(), Some(Event::Done(ticket)) if ticket.summary == "é😀"));
    assert_eq!(client.stats().usage.total(), 7);
}

/// `expected` maps JSON pointers to values. A null stands for a member that is not there.
#[track_caller]
pub fn assert_has(body: &Value, expected: &Value) {
    for (pointer, value) in expected.as_object().unwrap() {
        let wanted = Some(value).filter(|value| !value.is_null());
        assert_eq!(body.pointer(pointer), wanted, "{pointer} in {body}");
    }
}
