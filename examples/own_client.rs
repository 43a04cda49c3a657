//! The loop driven by hand, with another crate's client: here async-openai.
//!
//! ```text
//! OPENAI_BASE_URL=http://127.0.0.1:11434/v1 cargo run --features async-openai --example own_client -- smollm2
//! ```

use std::error::Error;

use async_openai::config::OpenAIConfig;
use async_openai::types::chat::{
    ChatCompletionRequestAssistantMessage as AssistantMessage, ChatCompletionRequestMessage,
    ChatCompletionRequestSystemMessage as SystemMessage,
    ChatCompletionRequestUserMessage as UserMessage, CreateChatCompletionRequest,
    CreateChatCompletionResponse, FinishReason, ResponseFormat, ResponseFormatJsonSchema,
};
use json_repair::session::{Session, Step};
use json_repair::{
    Dialect, Finish, Issue, LlmOutput, Message, Mode, ModeSupport, Reply, Request, Role, Usage,
};
use serde::Deserialize;

const TEXT: &str = "Ida turned 41 last week, and sent us a card from Tromsø.";
const CUSTOMERS: [&str; 2] = ["Ida", "Bo"];

#[derive(Debug, Deserialize, LlmOutput)]
struct Person {
    #[llm(verbatim)]
    name: String,
    #[llm(max = 130)]
    age: u8,
}

fn message(message: &Message) -> ChatCompletionRequestMessage {
    let text = message.text.as_str();
    match message.role {
        Role::System => SystemMessage::from(text).into(),
        Role::User => UserMessage::from(text).into(),
        Role::Assistant => AssistantMessage::from(text).into(),
    }
}

fn body(model: &str, request: &Request) -> serde_json::Result<CreateChatCompletionRequest> {
    let json_schema = ResponseFormatJsonSchema {
        name: request.schema_name(),
        schema: serde_json::from_str(request.schema().get())?,
        strict: Some(true),
        description: None,
    };
    Ok(CreateChatCompletionRequest {
        model: model.to_owned(),
        messages: request.messages.iter().map(message).collect(),
        max_completion_tokens: request.max_output_tokens,
        response_format: Some(ResponseFormat::JsonSchema { json_schema }),
        ..Default::default()
    })
}

/// The finish reason matters: a reply that was cut off must never be read as a whole one.
fn reply(response: CreateChatCompletionResponse) -> Option<Reply> {
    let choice = response.choices.into_iter().next()?;
    let finish = match (choice.message.refusal, choice.finish_reason?) {
        (Some(reason), _) => Finish::Refused(reason),
        (None, FinishReason::Length) => Finish::CutOff,
        (None, FinishReason::ContentFilter) => Finish::Filtered("content_filter".to_owned()),
        (None, _) => Finish::Complete,
    };
    let mut reply = Reply::new(choice.message.content.unwrap_or_default()).with_finish(finish);
    if let Some(usage) = response.usage {
        reply.usage = Usage::new(usage.prompt_tokens.into(), usage.completion_tokens.into());
    }
    Some(reply)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let model = std::env::args().nth(1).ok_or("usage: own_client MODEL")?;
    let client = async_openai::Client::with_config(OpenAIConfig::default());

    let mut session =
        Session::<Person>::new(TEXT, &[ModeSupport::new(Mode::Schema, Dialect::OPENAI)]);
    let person = loop {
        let request = session.request()?;
        let response = client.chat().create(body(&model, &request)?).await?;
        let reply = reply(response).ok_or("the server sent no finished reply")?;
        match session.receive(reply)? {
            Step::Done(person) if CUSTOMERS.contains(&person.name.as_str()) => break person,
            Step::Done(_) => {
                session.reject([Issue::custom("name", "expected the name of a customer")])?
            }
            Step::Again => {}
        }
    };
    println!("{} is {}\n{}", person.name, person.age, session.report());
    Ok(())
}
