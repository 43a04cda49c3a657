//! Anthropic's Messages.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Body, Draft, Undecoded, Wire, as_parts, base64_of, or_default, turns};
use crate::model::{Finish, Mode, Request};
use crate::source::{Attachment, Role};

/// The field is required. Thinking spends it too, so it is not small.
const OUTPUT_LIMIT_IF_UNSET: u32 = 8_192;

pub(in crate::provider) struct Messages;

fn block(attachment: &Attachment) -> Value {
    let source = json!({"type": "base64", "media_type": attachment.media_type(), "data": base64_of(attachment)});
    json!({"type": if attachment.is_pdf() { "document" } else { "image" }, "source": source})
}

impl Wire for Messages {
    fn path(&self, _: &str, _: bool) -> String {
        "/messages".to_owned()
    }

    fn body<'a>(&self, model: &str, request: &'a Request, stream: bool) -> Body<'a> {
        let (system, others): (Vec<_>, Vec<_>) = request
            .messages
            .iter()
            .partition(|message| message.role == Role::System);
        let messages = turns(others, &request.attachments, as_parts(block));
        let mut body = Body::new(
            json!({"model": model, "max_tokens": request.max_output_tokens.unwrap_or(OUTPUT_LIMIT_IF_UNSET)}),
        );
        body.set(&["messages"], Some(messages));
        body.set(
            &["system"],
            system.first().map(|message| message.text.as_str()),
        );
        body.set(&["temperature"], request.temperature);
        body.set(
            &["output_config", "effort"],
            request.reasoning_effort.as_deref(),
        );
        body.set(&["stream"], stream.then_some(true));
        match request.mode {
            Mode::Schema => {
                body.set(
                    &["output_config", "format"],
                    Some(json!({"type": "json_schema", "schema": null})),
                );
                body.put_schema(&["output_config", "format", "schema"], request.schema());
            }
            Mode::Tool => {
                let name = request.schema_name();
                body.set(
                    &["tools"],
                    Some(json!([{"name": name, "strict": true, "input_schema": null}])),
                );
                body.put_schema(&["tools", "input_schema"], request.schema());
                body.set(
                    &["tool_choice"],
                    Some(json!({"type": "tool", "name": name, "disable_parallel_tool_use": true})),
                );
            }
            Mode::Auto | Mode::Json | Mode::Prompt => {}
        }
        body
    }

    fn decode(&self, json: &str, draft: &mut Draft) -> Result<(), Undecoded> {
        let mut event: Item = serde_json::from_str(json)?;
        let index = event.index;
        match event.kind.as_str() {
            "error" => return Err(Undecoded::Error),
            _ if !event.error.is_null() => return Err(Undecoded::Error),
            "message_stop" => draft.is_over = true,
            "message_start" => event = event.message.map(|message| *message).unwrap_or_default(),
            // A streamed tool call starts with an empty input, which the deltas replace.
            "content_block_start" => draft.text.extend(
                event
                    .content_block
                    .take()
                    .filter(|block| block.kind == "text")
                    .map(|block| block.text),
            ),
            "content_block_delta" | "message_delta" => {
                event = Item {
                    usage: event.usage,
                    ..event.delta.map(|delta| *delta).unwrap_or_default()
                }
            }
            _ => {}
        }
        for (block, position) in event.content.iter().zip(0..).chain([(&event, index)]) {
            match (block.kind.as_str(), block.input) {
                ("text" | "text_delta", _) => draft.text.push_str(&block.text),
                ("input_json_delta", _) => draft.add_arguments(position, &block.partial_json),
                ("tool_use", Some(input)) => draft.add_arguments(position, input.get()),
                _ => {}
            }
        }
        add_usage(&event.usage, draft);
        draft.finish = Some(match event.stop_reason.as_str() {
            "" => return Ok(()),
            "end_turn" | "tool_use" | "stop_sequence" => Finish::Complete,
            "max_tokens" | "pause_turn" => Finish::CutOff,
            "model_context_window_exceeded" => Finish::ContextFull,
            "schema_enforcement_failed" => Finish::Malformed(event.stop_reason),
            "refusal" => {
                let why = ["explanation", "category"]
                    .into_iter()
                    .find_map(|key| event.stop_details[key].as_str());
                Finish::Refused(why.unwrap_or("no reason given").to_owned())
            }
            _ => Finish::Failed(event.stop_reason),
        });
        Ok(())
    }
}

/// A stream's counts are cumulative, and a later event may leave some out.
fn add_usage(usage: &Value, draft: &mut Draft) {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let cached = count(&usage["cache_read_input_tokens"]);
    let input = count(&usage["input_tokens"])
        .saturating_add(cached)
        .saturating_add(count(&usage["cache_creation_input_tokens"]));
    let total = &mut draft.usage;
    total.input = total.input.max(input);
    total.cached = total.cached.max(cached);
    total.output = total.output.max(count(&usage["output_tokens"]));
    total.reasoning = total
        .reasoning
        .max(count(&usage["output_tokens_details"]["thinking_tokens"]));
}

/// A message, an event, a block or a delta: their fields do not clash.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    #[serde(rename = "type", deserialize_with = "or_default")]
    kind: String,
    #[serde(deserialize_with = "or_default")]
    index: u64,
    #[serde(borrow, deserialize_with = "or_default")]
    content: Vec<Item<'a>>,
    #[serde(borrow)]
    message: Option<Box<Item<'a>>>,
    #[serde(borrow)]
    content_block: Option<Box<Item<'a>>>,
    #[serde(borrow)]
    delta: Option<Box<Item<'a>>>,
    #[serde(deserialize_with = "or_default")]
    text: String,
    #[serde(deserialize_with = "or_default")]
    partial_json: String,
    /// Kept as text, so that no digit and no repeated key is lost.
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(deserialize_with = "or_default")]
    stop_reason: String,
    stop_details: Value,
    usage: Value,
    error: Value,
}
