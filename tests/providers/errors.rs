//! What an error response is taken to mean, and what the error then carries.

use std::error::Error as _;
use std::time::Duration;

use futures_util::StreamExt;
use json_repair::ErrorKind::*;
use json_repair::*;
use json_repair_tests::types::Ticket;
use json_repair_tests::{TEXT, seeds};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::fixtures::*;
use super::server::*;

async fn failure(act: Act, request: &Request) -> ModelError {
    let server = Server::playing([act]).await;
    server.model("openai").complete(request).await.unwrap_err()
}

/// Messages that servers send, with their status and their meaning in schema mode.
const MESSAGES: &[(u16, &str, ErrorKind)] = &[
    (
        400,
        "Your credit balance is too low to access the API.",
        Quota,
    ),
    (
        400,
        "Please enable billing on your project in Google AI Studio.",
        Quota,
    ),
    (400, "API key not valid. Please pass a valid API key.", Auth),
    (403, "Your input was flagged for harassment", Filtered),
    (
        400,
        "Please reduce the length of the messages or completion.",
        ContextFull,
    ),
    (
        400,
        "The prompt is longer than the maximum model length of 4096.",
        ContextFull,
    ),
    (
        400,
        "prompt too long; exceeded max context length by 12 tokens",
        ContextFull,
    ),
    (
        400,
        "the input length exceeds the context length",
        ContextFull,
    ),
    (
        400,
        "Invalid schema for response_format 'Ticket'",
        SchemaRejected,
    ),
    (
        400,
        "This response_format type is unavailable now",
        ModeRejected,
    ),
    (
        404,
        "No endpoints found that can handle the requested parameters.",
        ModeRejected,
    ),
    (
        500,
        "failed to load model vocabulary required for format",
        ModeRejected,
    ),
    (
        400,
        "max_tokens is too large: 32000. This model supports at most 16384.",
        OutputLimit,
    ),
    (
        400,
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        OutputLimit,
    ),
    (
        400,
        "`max_completion_tokens` must be less than or equal to `8192`",
        OutputLimit,
    ),
    (
        400,
        "It has a maxOutputTokens value of 99999 but the supported range is lower.",
        OutputLimit,
    ),
    (
        400,
        "'max_tokens' is too large: 9000. The maximum context length is 8192.",
        OutputLimit,
    ),
    (
        400,
        "Unsupported parameter: 'max_tokens' is not supported with this model.",
        Rejected,
    ),
    (400, "Unsupported value: 'temperature'", Rejected),
    (404, "No endpoints found that support image input", Rejected),
    (403, "Blocked by policy 12.", Rejected),
    (401, "bad", Auth),
    (404, "model 'm' not found", UnknownModel),
];

#[tokio::test]
async fn the_servers_own_words_give_the_kind() {
    let request = in_mode(Mode::Schema, asking(TEXT));
    for &(code, message, kind) in MESSAGES {
        let error = failure(complaint(code, message), &request).await;
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[tokio::test]
async fn the_status_and_the_codes_give_the_kind() {
    let daily = json!({"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]});
    let spent = json!({"details": {"error_code": "enforced_spend_limit_reached"}});
    for (code, body, kind) in [
        (
            200,
            json!({"code": 502, "message": "upstream"}),
            Unavailable,
        ),
        (200, json!({"code": 402, "message": "pay"}), Quota),
        (400, json!({"code": "content_filter"}), Filtered),
        (400, json!({"code": "context_length_exceeded"}), ContextFull),
        (400, json!({"code": "billing_hard_limit_reached"}), Quota),
        (
            400,
            json!({"details": [{"reason": "API_KEY_INVALID"}]}),
            Auth,
        ),
        (403, json!({"type": "permission_error"}), Auth),
        (403, json!({"status": "PERMISSION_DENIED"}), Auth),
        (404, json!({"code": "model_not_found"}), UnknownModel),
        (429, json!({"type": "insufficient_quota"}), Quota),
        (429, spent, Quota),
        (429, daily, Quota),
        (429, json!({"message": "Slow down."}), RateLimited),
        (529, json!({"type": "overloaded_error"}), Unavailable),
    ] {
        let error = failure(error(code, body), &asking(TEXT)).await;
        assert_eq!(error.kind(), kind, "{error}");
    }
}

#[tokio::test]
async fn what_a_server_quotes_from_the_text_never_gives_the_kind() {
    let codes = [
        "billing_error",
        "invalid_api_key",
        "flagged",
        "grammar",
        "tool",
    ];
    let messages = MESSAGES.iter().map(|&(_, message, _)| message);
    let baits: Vec<_> = messages.chain(codes).collect();
    for mut rng in seeds(200) {
        let bait = rng.choice(&baits).unwrap();
        let before = rng.choice(["", "My app shows ", "Hello,\n"]).unwrap();
        let after = rng.choice(["", "\nPlease help.", " again"]).unwrap();
        let text = format!("{before}{bait}{after}");
        let body = match rng.u8(..6) {
            0 => json!({"error": {"message": "Invalid input", "input": text}}),
            1 => json!({"error": {"message": format!("Invalid input: {text}")}}),
            2 => json!({"error": {"message": format!("Cannot read {}", json!(text))}}),
            3 => json!({"error": format!("Cannot read '{bait}' at 12")}),
            4 => json!({"detail": [{"msg": "Invalid input", "input": text}]}),
            _ => json!({"message": format!("[{{'msg': 'bad', 'input': {{'tools': {text:?}}}}}]")}),
        };
        let mode = rng
            .choice([Mode::Schema, Mode::Tool, Mode::Prompt])
            .unwrap();
        let request = in_mode(mode, asking(&text));
        let code = rng.choice([400, 403, 422]).unwrap();
        let error = failure(status(code, body), &request).await;
        assert_eq!(error.kind(), Rejected, "{text:?}: {error}");
    }
}

#[tokio::test]
async fn a_fields_name_never_gives_the_kind() {
    for field in ["ratePerDay", "flagged", "billing_error", "spend_limit"] {
        let schema = json!({"type": "object", "properties": {field: {"type": "string"}}});
        let schema = RawValue::from_string(schema.to_string()).unwrap();
        let request = asking(TEXT).with_schema(Mode::Schema, "Plan", schema);
        let message = format!("Invalid schema for response_format 'Plan': Missing '{field}'.");
        let error = failure(complaint(400, &message), &request).await;
        assert_eq!(error.kind(), SchemaRejected, "{error}");
    }
}

#[tokio::test]
async fn one_blocked_or_echoed_text_does_not_end_a_job() {
    let page = "<html>You do not have permission: blocked by the firewall</html>";
    let echo = json!({"message": "Invalid input", "input": "id=10; my app shows billing_error"});
    for act in [
        raw(403, "", page),
        status(403, json!({"message": "Forbidden"})),
        error(400, echo),
    ] {
        let server = Server::answering(move |_, seen| {
            if seen.text.contains("id=10;") {
                act.clone()
            } else {
                good("openai")
            }
        })
        .await;
        let texts = (0..40).map(|id| format!("id={id}; my app shows billing_error"));
        let job = Ticket::extract_all(&server.client("openai"), texts);
        let results: Vec<_> = job.collect().await;
        assert_eq!(results.len(), 40);
        for (index, result) in results {
            let kind = result.err().map(|error| error.kind());
            assert_eq!(kind, (index == 10).then_some(Rejected));
        }
    }
}

#[tokio::test]
async fn a_routers_error_shows_what_its_provider_said() {
    let upstream = json!({"error": {"message": "Invalid schema: too deep"}});
    let request = in_mode(Mode::Schema, asking(TEXT));
    for raw in [
        upstream.to_string().into(),
        upstream,
        Value::from("Invalid schema: too deep"),
    ] {
        let body = json!({"message": "Provider returned error", "metadata": {"raw": raw}});
        let error = failure(error(400, body), &request).await;
        assert_eq!(error.kind(), SchemaRejected);
        assert!(
            error
                .to_string()
                .ends_with("error: Invalid schema: too deep")
        );
    }
}

#[tokio::test]
async fn an_error_has_the_status_the_request_id_and_the_wait() {
    let body = r#"{"error": {"details": [{"retryDelay": "900.5s"}]}, "request_id": "req_1"}"#;
    let id = "request-id: req_1\r\n";
    for (act, code, wait) in [
        (
            raw(429, "x-request-id: req_1\r\nretry-after: 7\r\n", ""),
            429,
            Some(7_000),
        ),
        (raw(429, "", body), 429, Some(900_500)),
        (raw(400, id, ""), 400, None),
        (raw(200, id, "<html>"), 200, None),
        (events(&[delta(0, "{", None)]), 200, None),
        (events(&[json!({"error": {"code": 502}})]), 200, None),
    ] {
        let error = failure(act, &asking(TEXT)).await;
        assert_eq!(error.status(), Some(code), "{error}");
        assert_eq!(error.request_id(), Some("req_1"), "{error}");
        assert_eq!(error.retry_after(), wait.map(Duration::from_millis));
    }
}

#[tokio::test]
async fn an_error_keeps_its_source() {
    let broken = failure(Act::Reset, &asking(TEXT)).await;
    assert!(broken.source().unwrap().is::<reqwest::Error>());
    assert_eq!(broken.status(), None);

    let malformed = failure(raw(200, "", "<html>"), &asking(TEXT)).await;
    assert!(malformed.source().unwrap().is::<serde_json::Error>());
}
