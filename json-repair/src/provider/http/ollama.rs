//! Unless it is told not to, Ollama shortens a prompt that is too long for its context, and drops the
//! prompt's start when the reply fills the rest. Its OpenAI-compatible API and its older versions
//! cannot be told, and answer 200, so the token counts are checked afterwards.

use reqwest::Url;
use serde_json::Value;

use super::transport::Transport;
use crate::provider::wire::Draft;
use crate::repair::{ErrorKind, Finish, ModelError, Request};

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
        let is_half = usage.input.abs_diff(context / 2) <= 16 && request.estimated_input_tokens() >= context;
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
        let context = known.map(|context| format!(" of {context} tokens")).unwrap_or_default();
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

/// The context that the model is loaded with. Proxies and the hosted service do not tell.
async fn context_length(transport: &Transport, chat_url: &Url, model: &str) -> Option<u64> {
    let running = if chat_url.path().ends_with("/api/chat") { "ps" } else { "../../api/ps" };
    let mut response = transport.send(&chat_url.join(running).ok()?, None).await.ok()?;
    let running: Value = serde_json::from_slice(&transport.bytes(&mut response).await.ok()?).ok()?;
    let is_ours =
        |name: &str| name.trim_end_matches(":latest").eq_ignore_ascii_case(model.trim_end_matches(":latest"));
    running["models"].as_array()?.iter().find(|entry| entry["name"].as_str().is_some_and(is_ours))?["context_length"].as_u64()
}
