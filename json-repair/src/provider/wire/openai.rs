//! OpenAI's Chat Completions, which most other servers copy.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Body, Draft, Undecoded, Wire, as_parts, base64_of, or_default, turns};
use crate::model::{Finish, Mode, Request, Usage};
use crate::source::Attachment;

/// Where the servers of this family differ.
pub(in crate::provider) struct ChatCompletions {
    pub limit_field: &'static str,
    /// The tool is forced by its name rather than by `"required"`.
    pub names_tool: bool,
    /// Usage must be asked for in a stream.
    pub asks_stream_usage: bool,
    /// OpenRouter: routes must honour the mode, and effort has a field of its own.
    pub is_router: bool,
}

impl ChatCompletions {
    pub const OPENAI: Self = Self {
        limit_field: "max_completion_tokens",
        names_tool: true,
        asks_stream_usage: true,
        is_router: false,
    };
    pub const SELF_HOSTED: Self = Self {
        limit_field: "max_tokens",
        names_tool: false,
        ..Self::OPENAI
    };
}

fn part(attachment: &Attachment) -> Value {
    let url = format!(
        "data:{};base64,{}",
        attachment.media_type(),
        base64_of(attachment)
    );
    match attachment.is_pdf() {
        true => json!({"type": "file", "file": {"filename": "document.pdf", "file_data": url}}),
        false => json!({"type": "image_url", "image_url": {"url": url}}),
    }
}

impl Wire for ChatCompletions {
    fn path(&self, _: &str, _: bool) -> String {
        "/chat/completions".to_owned()
    }

    fn body<'a>(&self, model: &str, request: &'a Request, stream: bool) -> Body<'a> {
        let messages = turns(&request.messages, &request.attachments, as_parts(part));
        let mut body = Body::new(json!({"model": model}));
        body.set(&["messages"], Some(messages));
        body.set(&[self.limit_field], request.max_output_tokens);
        body.set(&["temperature"], request.temperature);
        body.set(
            if self.is_router {
                &["reasoning", "effort"]
            } else {
                &["reasoning_effort"]
            },
            request.reasoning_effort.as_deref(),
        );
        body.set(&["stream"], stream.then_some(true));
        body.set(
            &["stream_options", "include_usage"],
            (stream && self.asks_stream_usage).then_some(true),
        );
        body.set(
            &["provider", "require_parameters"],
            (self.is_router && request.mode != Mode::Prompt).then_some(true),
        );
        match request.mode {
            Mode::Schema => {
                let format = json!({"type": "json_schema", "json_schema": {"name": request.schema_name(), "strict": true, "schema": null}});
                body.set(&["response_format"], Some(format));
                body.put_schema(
                    &["response_format", "json_schema", "schema"],
                    request.schema(),
                );
            }
            Mode::Tool => {
                let name = request.schema_name();
                body.set(&["tools"], Some(json!([{"type": "function", "function": {"name": name, "strict": true, "parameters": null}}])));
                body.put_schema(&["tools", "function", "parameters"], request.schema());
                let by_name = json!({"type": "function", "function": {"name": name}});
                body.set(
                    &["tool_choice"],
                    Some(if self.names_tool {
                        by_name
                    } else {
                        "required".into()
                    }),
                );
                body.set(&["parallel_tool_calls"], (!self.is_router).then_some(false));
            }
            Mode::Json => body.set(&["response_format", "type"], Some("json_object")),
            Mode::Auto | Mode::Prompt => {}
        }
        body
    }

    fn decode(&self, json: &str, draft: &mut Draft) -> Result<(), Undecoded> {
        if json.trim() == "[DONE]" {
            draft.is_over = true;
            return Ok(());
        }
        let response: Response = serde_json::from_str(json)?;
        let choice = response.choices.into_iter().next().unwrap_or_default();
        if response.error.is_some() || choice.error.is_some() || response.x_groq.error.is_some() {
            return Err(Undecoded::Error);
        }
        draft.is_from_ollama |= response.system_fingerprint == "fp_ollama";
        if let Some(usage) = response.usage.or(response.x_groq.usage) {
            draft.usage = Usage {
                cached: usage
                    .prompt_tokens_details
                    .cached_tokens
                    .max(usage.prompt_cache_hit_tokens),
                reasoning: usage.completion_tokens_details.reasoning_tokens,
                ..Usage::new(usage.prompt_tokens, usage.completion_tokens)
            };
        }
        let is_whole = choice.message.is_some();
        add_message(choice.message.or(choice.delta).unwrap_or_default(), draft);
        let finish = match &*choice.finish_reason {
            "" if !is_whole => return Ok(()),
            "" | "stop" | "tool_calls" | "function_call" | "eos" => Finish::Complete,
            "length" => Finish::CutOff,
            "model_length" => Finish::ContextFull,
            "content_filter" => Finish::Filtered("content_filter".to_owned()),
            "repetition" => Finish::Malformed("repetition".to_owned()),
            fault @ ("error" | "abort" | "aborted" | "insufficient_system_resource") => {
                return Err(Undecoded::Aborted(fault.to_owned()));
            }
            unknown => Finish::Failed(unknown.to_owned()),
        };
        // A later chunk must not make a cut-off reply look complete.
        draft.finish = draft
            .finish
            .take()
            .filter(|earlier| *earlier != Finish::Complete)
            .or(Some(finish));
        Ok(())
    }
}

fn add_message(message: Message, draft: &mut Draft) {
    match message.content {
        Value::String(text) if draft.text.is_empty() => draft.text = text,
        Value::String(text) => draft.text.push_str(&text),
        Value::Array(parts) => draft.text.extend(
            parts
                .iter()
                .filter(|part| part["type"] == "text")
                .filter_map(|part| part["text"].as_str()),
        ),
        _ => {}
    }
    draft.refusal.push_str(&message.refusal);
    for (call, position) in message.tool_calls.into_iter().zip(0..) {
        if let Some(raw) = call.function.arguments {
            // A string by the standard, an object on some servers.
            let arguments = serde_json::from_str::<String>(raw.get())
                .map_or(Cow::Borrowed(raw.get()), Cow::Owned);
            draft.add_arguments(call.index.unwrap_or(position), &arguments);
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    choices: Vec<Choice<'a>>,
    usage: Option<Tokens>,
    error: Option<IgnoredAny>,
    #[serde(deserialize_with = "or_default")]
    system_fingerprint: String,
    #[serde(deserialize_with = "or_default")]
    x_groq: Groq,
}

#[derive(Default, Deserialize)]
struct Groq {
    usage: Option<Tokens>,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice<'a> {
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    delta: Option<Message<'a>>,
    #[serde(deserialize_with = "or_default")]
    finish_reason: String,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    content: Value,
    #[serde(deserialize_with = "or_default")]
    refusal: String,
    #[serde(borrow, deserialize_with = "or_default")]
    tool_calls: Vec<ToolCall<'a>>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    index: Option<u64>,
    #[serde(borrow, default, deserialize_with = "or_default")]
    function: Function<'a>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    #[serde(deserialize_with = "or_default")]
    prompt_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    completion_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    prompt_cache_hit_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    prompt_tokens_details: Details,
    #[serde(deserialize_with = "or_default")]
    completion_tokens_details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    #[serde(deserialize_with = "or_default")]
    cached_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    reasoning_tokens: u64,
}
