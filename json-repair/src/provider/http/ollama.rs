//! Ollama answers 200 although the model saw only part of the request, so its answers are checked.
//!
//! It drops files that the model cannot take. Unless it is told not to, which its OpenAI-compatible
//! API and its older versions cannot be, it also shortens a prompt that is too long for its context.

use reqwest::Url;
use serde_json::{Value, json};

use super::transport::Transport;
use crate::model::{ErrorKind, Finish, ModelError, Request};
use crate::provider::wire::Draft;
use crate::source::Attachment;

pub(super) const CONTEXT_ADVICE: &str =
    "shorten the text, or start the server with a larger OLLAMA_CONTEXT_LENGTH";

/// A shortened prompt still fills half the context, so less than this was not shortened.
const FEWEST_SUSPECT_TOKENS: u64 = 240;

/// No tokenizer gets this many bytes of a real text into the average token.
const IMPOSSIBLE_BYTES_PER_TOKEN: u64 = 10;

pub(super) async fn check_context(
    transport: &Transport,
    url: &Url,
    model: &str,
    request: &Request,
    draft: &mut Draft,
) -> Result<(), ModelError> {
    let usage = draft.usage;
    if usage.total() < FEWEST_SUSPECT_TOKENS {
        return Ok(());
    }
    let bytes = request.text_len() as u64;
    let known = context_length(transport, url, model).await;
    // Some versions cut to the whole context, and some to half of it.
    let was_cut_to = |context: u64| {
        let is_half =
            usage.input.abs_diff(context / 2) <= 16 && request.estimated_input_tokens() >= context;
        is_half || (usage.input + 1 >= context && (known.is_some() || usage.input <= context))
    };
    let was_shortened = match known {
        Some(context) => was_cut_to(context),
        None => {
            (11..=20).map(|power| 1 << power).any(was_cut_to)
                || (bytes > 8_192 && bytes > usage.input * IMPOSSIBLE_BYTES_PER_TOKEN)
        }
    };
    if was_shortened {
        let context = known
            .map(|context| format!(" of {context} tokens"))
            .unwrap_or_default();
        let message = format!(
            "the text is too long for Ollama's context{context}, so the model saw only part of it; {CONTEXT_ADVICE}"
        );
        return Err(ModelError::new(ErrorKind::ContextFull, message));
    }
    let is_cut_off = draft.finish == Some(Finish::CutOff);
    if known.is_some_and(|context| usage.total() + u64::from(is_cut_off) > context) {
        draft.finish = Some(Finish::ContextFull);
    }
    Ok(())
}

pub(super) async fn check_attachments(
    transport: &Transport,
    url: &Url,
    model: &str,
    request: &Request,
) -> Result<(), ModelError> {
    let refused = |message| Err(ModelError::new(ErrorKind::Rejected, message));
    if request.attachments.is_empty() {
        return Ok(());
    }
    if request.attachments.iter().any(Attachment::is_pdf) {
        return refused(
            "Ollama cannot read a PDF; pass its text, or attach its pages as images".to_owned(),
        );
    }
    let shown = ask(transport, url, "show", Some(json!({"model": model})))
        .await
        .unwrap_or_default();
    match shown["capabilities"].as_array() {
        Some(capabilities) if !capabilities.contains(&json!("vision")) => refused(format!(
            "the model {model:?} cannot see images; use one with vision"
        )),
        _ => Ok(()),
    }
}

/// The context that the model is loaded with.
async fn context_length(transport: &Transport, chat_url: &Url, model: &str) -> Option<u64> {
    let running = ask(transport, chat_url, "ps", None).await?;
    let is_ours = |name: &str| {
        name.trim_end_matches(":latest")
            .eq_ignore_ascii_case(model.trim_end_matches(":latest"))
    };
    running["models"]
        .as_array()?
        .iter()
        .find(|entry| entry["name"].as_str().is_some_and(is_ours))?["context_length"]
        .as_u64()
}

/// The answer of one of Ollama's own endpoints, which a proxy may hide.
async fn ask(
    transport: &Transport,
    chat_url: &Url,
    endpoint: &str,
    body: Option<Value>,
) -> Option<Value> {
    let api = if chat_url.path().ends_with("/api/chat") {
        "./"
    } else {
        "../../api/"
    };
    let url = chat_url.join(&[api, endpoint].concat()).ok()?;
    let mut response = transport
        .send(&url, body.map(|body| body.to_string().into()))
        .await
        .ok()?;
    serde_json::from_slice(&transport.bytes(&mut response).await.ok()?).ok()
}
