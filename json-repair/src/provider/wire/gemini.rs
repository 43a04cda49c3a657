//! Gemini's generateContent.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Body, Draft, Undecoded, Wire, base64_of, or_default};
use crate::model::{Finish, Mode, Request, Usage};
use crate::source::Role;

pub(in crate::provider) struct GenerateContent;

const FILTERS: [&str; 11] = [
    "SAFETY",
    "RECITATION",
    "LANGUAGE",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "ESCALATION",
    "MODEL_ARMOR",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
];

impl Wire for GenerateContent {
    fn path(&self, model: &str, stream: bool) -> String {
        let method = if stream {
            "streamGenerateContent?alt=sse"
        } else {
            "generateContent"
        };
        format!("/models/{}:{method}", model.trim_start_matches("models/"))
    }

    fn body<'a>(&self, _: &str, request: &'a Request, _: bool) -> Body<'a> {
        let (system, turns): (Vec<_>, Vec<_>) = request
            .messages
            .iter()
            .partition(|message| message.role == Role::System);
        let contents = turns.iter().zip((0..turns.len()).rev()).map(|(message, later)| {
            let attachments = request.attachments.iter().filter(|_| later == 0);
            let files = attachments
                .map(|file| json!({"inlineData": {"mimeType": file.media_type(), "data": base64_of(file)}}));
            let parts: Value = files.chain([json!({"text": message.text})]).collect();
            json!({"role": if message.role == Role::User { "user" } else { "model" }, "parts": parts})
        });
        let mut body = Body::new(json!({}));
        body.set(&["contents"], Some(contents.collect::<Value>()));
        body.set(
            &["systemInstruction", "parts"],
            system
                .first()
                .map(|message| json!([{"text": message.text}])),
        );
        body.set(
            &["generationConfig", "maxOutputTokens"],
            request.max_output_tokens,
        );
        body.set(&["generationConfig", "temperature"], request.temperature);
        body.set(
            &["generationConfig", "thinkingConfig", "thinkingLevel"],
            request.reasoning_effort.as_deref().map(str::to_uppercase),
        );
        body.set(
            &["generationConfig", "responseMimeType"],
            matches!(request.mode, Mode::Schema | Mode::Json).then_some("application/json"),
        );
        match request.mode {
            Mode::Schema => {
                body.set(
                    &["generationConfig", "responseJsonSchema"],
                    Some(Value::Null),
                );
                body.put_schema(
                    &["generationConfig", "responseJsonSchema"],
                    request.schema(),
                );
            }
            Mode::Tool => {
                let name = request.schema_name();
                body.set(
                    &["tools"],
                    Some(json!([{"functionDeclarations": [{"name": name, "parametersJsonSchema": null}]}])),
                );
                body.put_schema(
                    &["tools", "functionDeclarations", "parametersJsonSchema"],
                    request.schema(),
                );
                body.set(
                    &["toolConfig", "functionCallingConfig"],
                    Some(json!({"mode": "ANY", "allowedFunctionNames": [name]})),
                );
            }
            Mode::Auto | Mode::Json | Mode::Prompt => {}
        }
        body
    }

    fn decode(&self, json: &str, draft: &mut Draft) -> Result<(), Undecoded> {
        let response: Response = serde_json::from_str(json)?;
        if response.error.is_some() {
            return Err(Undecoded::Error);
        }
        if response.usage_metadata.is_object() {
            let count = |key| response.usage_metadata[key].as_u64().unwrap_or(0);
            let reasoning = count("thoughtsTokenCount");
            let usage = Usage::new(
                count("promptTokenCount"),
                count("candidatesTokenCount").saturating_add(reasoning),
            );
            draft.usage = Usage {
                cached: count("cachedContentTokenCount"),
                reasoning,
                ..usage
            };
        }
        if let Some(reason) = response.prompt_feedback["blockReason"].as_str() {
            draft.finish = Some(Finish::Filtered(reason.to_owned()));
        }
        let Some(candidate) = response.candidates.into_iter().next() else {
            return Ok(());
        };
        for part in candidate.content.parts.iter().filter(|part| !part.thought) {
            draft.text.push_str(&part.text);
            if let Some(arguments) = part.function_call.args {
                draft.add_arguments(draft.arguments.len() as u64, arguments.get());
            }
        }
        let reason = candidate.finish_reason.as_str();
        let detail = || {
            [reason, &candidate.finish_message]
                .join(" ")
                .trim_end()
                .to_owned()
        };
        draft.finish = Some(match reason {
            "" => return Ok(()),
            "STOP" => Finish::Complete,
            "MAX_TOKENS" => Finish::CutOff,
            "CONTINUATION" => {
                draft.resume = candidate
                    .continuation_token
                    .map(|token| json!({"continuationToken": token}));
                Finish::CutOff
            }
            "MALFORMED_FUNCTION_CALL"
            | "MALFORMED_RESPONSE"
            | "UNEXPECTED_TOOL_CALL"
            | "TOO_MANY_TOOL_CALLS" => Finish::Malformed(detail()),
            _ if FILTERS.contains(&reason) => Finish::Filtered(detail()),
            _ => Finish::Failed(detail()),
        });
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    candidates: Vec<Candidate<'a>>,
    prompt_feedback: Value,
    usage_metadata: Value,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Candidate<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    content: Content<'a>,
    #[serde(deserialize_with = "or_default")]
    finish_reason: String,
    #[serde(deserialize_with = "or_default")]
    finish_message: String,
    continuation_token: Option<String>,
}

#[derive(Default, Deserialize)]
struct Content<'a> {
    #[serde(borrow, default, deserialize_with = "or_default")]
    parts: Vec<Part<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Part<'a> {
    #[serde(deserialize_with = "or_default")]
    text: String,
    #[serde(deserialize_with = "or_default")]
    thought: bool,
    #[serde(borrow, deserialize_with = "or_default")]
    function_call: Call<'a>,
}

#[derive(Default, Deserialize)]
struct Call<'a> {
    /// Kept as text, so that no digit and no repeated key is lost.
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}
