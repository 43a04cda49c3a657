//! Ollama's own chat API. Its OpenAI-compatible one cannot turn off the repeat penalty, nor the
//! shortening of a prompt that is too long.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Body, Draft, Undecoded, Wire, base64_of, or_default, turns};
use crate::model::{Finish, Mode, Request, Usage};

pub(in crate::provider) struct Chat;

impl Wire for Chat {
    fn path(&self, _: &str, _: bool) -> String {
        "/api/chat".to_owned()
    }

    fn body<'a>(&self, model: &str, request: &'a Request, stream: bool) -> Body<'a> {
        let messages = turns(&request.messages, &request.attachments, |last, images| {
            last["images"] = images.iter().map(base64_of).collect();
        });
        let mut body =
            Body::new(json!({"model": model, "stream": stream, "truncate": false, "shift": false}));
        body.set(&["messages"], Some(messages));
        // An extraction repeats its source and its keys, so a penalty steers it to wrong values.
        body.set(&["options", "repeat_penalty"], Some(1));
        body.set(&["options", "num_predict"], request.max_output_tokens);
        body.set(&["options", "temperature"], request.temperature);
        let think = |effort| {
            if effort == "none" {
                Value::Bool(false)
            } else {
                Value::from(effort)
            }
        };
        body.set(&["think"], request.reasoning_effort.as_deref().map(think));
        match request.mode {
            Mode::Schema => {
                body.set(&["format"], Some(Value::Null));
                body.put_schema(&["format"], request.schema());
            }
            Mode::Tool => {
                let function = json!({"name": request.schema_name(), "parameters": null});
                body.set(
                    &["tools"],
                    Some(json!([{"type": "function", "function": function}])),
                );
                body.put_schema(&["tools", "function", "parameters"], request.schema());
            }
            Mode::Json => body.set(&["format"], Some("json")),
            Mode::Auto | Mode::Prompt => {}
        }
        body
    }

    fn decode(&self, json: &str, draft: &mut Draft) -> Result<(), Undecoded> {
        let response: Response = serde_json::from_str(json)?;
        if response.error.is_some() {
            return Err(Undecoded::Error);
        }
        let Some(is_done) = response.done else {
            return Err(Undecoded::Malformed);
        };
        draft.text.push_str(&response.message.content);
        for call in response.message.tool_calls {
            // Each call comes whole.
            draft.add_arguments(
                draft.call.map_or(0, |last| last + 1),
                call.function.arguments.get(),
            );
        }
        if is_done {
            draft.is_over = true;
            draft.usage = Usage::new(response.prompt_eval_count, response.eval_count);
            draft.finish = match response.done_reason.as_str() {
                // The runner went away.
                "" => None,
                "stop" => Some(Finish::Complete),
                "length" => Some(Finish::CutOff),
                unknown => Some(Finish::Failed(unknown.to_owned())),
            };
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    message: Message<'a>,
    done: Option<bool>,
    #[serde(deserialize_with = "or_default")]
    done_reason: String,
    #[serde(deserialize_with = "or_default")]
    prompt_eval_count: u64,
    #[serde(deserialize_with = "or_default")]
    eval_count: u64,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(deserialize_with = "or_default")]
    content: String,
    #[serde(borrow, deserialize_with = "or_default")]
    tool_calls: Vec<ToolCall<'a>>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    #[serde(borrow)]
    function: Function<'a>,
}

#[derive(Deserialize)]
struct Function<'a> {
    #[serde(borrow)]
    arguments: &'a RawValue,
}
