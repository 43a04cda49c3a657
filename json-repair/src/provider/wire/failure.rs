//! What an error response means. Wording varies, so status and codes come first.

use std::time::Duration;

use serde_json::Value;

use crate::model::{ErrorKind, Finish, Mode, Reply};

pub(in crate::provider) enum Failure {
    /// The error carries what the model wrote, so it is the loop's to judge.
    Reply(Reply),
    Error {
        kind: ErrorKind,
        message: String,
        wait: Option<Duration>,
    },
}

const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "billing_not_active",
    "billing_error",
    "spend_limit",
    "usage_limit_exceeded",
    "api usage limits",
    "perday",
];
const BAD_KEY: &[&str] = &[
    "api_key_invalid",
    "api key not valid",
    "invalid_api_key",
    "authentication_error",
];
const CONTEXT_FULL: &[&str] = &[
    "context_length_exceeded",
    "maximum context length",
    "exceed_context_size_error",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "exceeds the context length",
    "longer than the context length",
];
const FILTERED: &[&str] = &["\"content_filter\"", "content_policy_violation", "flagged"];
const BAD_SCHEMA: &[&str] = &[
    "invalid schema",
    "invalid_json_schema",
    "invalid json schema",
    "format.schema",
    "input_schema",
    "too complex",
    "grammar",
    "schema conversion",
    "optional parameters",
    "union types",
    "$ref",
    "recursi",
    "additionalproperties",
    "too many states",
];

/// The words by which a server names the fields of a mode.
fn words_of(mode: Mode) -> &'static [&'static str] {
    match mode {
        Mode::Schema | Mode::Json => &[
            "response_format",
            "response format",
            "json_schema",
            "json_object",
            "json mode",
            "structured output",
            "output_config.format",
            "output_config:",
            "output format",
            "output_format",
            "responsejsonschema",
            "response_mime_type",
            "responsemimetype",
            "no endpoints found that",
            "routing requirements",
        ],
        Mode::Tool => &[
            "tool",
            "function call",
            "function_call",
            "--jinja",
            "no endpoints found that",
            "routing requirements",
        ],
        Mode::Auto | Mode::Prompt => &[],
    }
}

/// `status` is 200 for an error that came inside a successful response.
pub(in crate::provider) fn classify(status: u16, body: &str, mode: Mode) -> Failure {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let json = json.get(0).unwrap_or(&json);
    let places = [
        &json["error"],
        &json["choices"][0]["error"],
        &json["x_groq"]["error"],
        json,
    ];
    let error = places
        .into_iter()
        .find(|error| !error.is_null())
        .unwrap_or(json);
    let status = if status == 200 {
        status_within(error)
    } else {
        status
    };
    let lower = body.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));

    if let (400, Some(text)) = (status, error["failed_generation"].as_str()) {
        let finish = if says(&["max completion tokens"]) {
            Finish::CutOff
        } else {
            Finish::Complete
        };
        return Failure::Reply(Reply::new(text).with_finish(finish));
    }
    if status == 400 && says(&["could not finish the message"]) {
        return Failure::Reply(Reply::new("").with_finish(Finish::CutOff));
    }
    // Some servers answer a request that they cannot serve with a 404 or a 5xx.
    let may_be_request =
        matches!(status, 400 | 404 | 422 | 500 | 501 | 503) && !json.is_null() || status == 400;
    let has_schema = matches!(mode, Mode::Schema | Mode::Tool);
    let kind = match status {
        402 => ErrorKind::Quota,
        400 | 403 | 429 if says(OUT_OF_CREDIT) => ErrorKind::Quota,
        400 | 403 if says(FILTERED) => ErrorKind::Filtered,
        401 | 403 => ErrorKind::Auth,
        400 if says(BAD_KEY) => ErrorKind::Auth,
        429 => ErrorKind::RateLimited,
        _ if says(CONTEXT_FULL) => ErrorKind::ContextFull,
        _ if may_be_request && has_schema && says(BAD_SCHEMA) => ErrorKind::SchemaRejected,
        _ if may_be_request
            && says(words_of(mode))
            && !says(&["model_not_found"])
            && (status < 500 || says(CANNOT)) =>
        {
            ErrorKind::ModeRejected
        }
        400 | 422 if has_schema && says(&["schema"]) => ErrorKind::SchemaRejected,
        404 => ErrorKind::NotFound,
        408 => ErrorKind::Timeout,
        409 | 498 | 500.. => ErrorKind::Unavailable,
        _ => ErrorKind::Rejected,
    };
    let message = [&error["message"], error, &error["detail"]]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or(body);
    let details = error["details"].as_array().into_iter().flatten();
    let wait = details
        .filter_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
        .next();
    Failure::Error {
        kind,
        message: message.to_owned(),
        wait,
    }
}

const CANNOT: &[&str] = &[
    "support",
    "requires",
    "must be",
    "no endpoints",
    "routing requirements",
];

fn status_within(error: &Value) -> u16 {
    let code = error["code"]
        .as_u64()
        .and_then(|code| u16::try_from(code).ok())
        .filter(|code| (400..600).contains(code));
    let names = [&error["type"], &error["code"]]
        .map(|name| name.as_str().unwrap_or_default())
        .join(" ");
    let by_name = [
        ("rate_limit", 429),
        ("quota", 429),
        ("authentication", 401),
        ("permission", 403),
        ("not_found", 404),
        ("invalid_request", 400),
    ];
    code.or(by_name
        .iter()
        .find(|(name, _)| names.contains(name))
        .map(|(_, status)| *status))
        .unwrap_or(502)
}

pub(in crate::provider) fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}
