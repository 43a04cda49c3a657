//! From a model's name to its network, vocabulary and chat template.

mod folder;
mod gguf;
mod gguf_tokenizer;
mod hub;
mod progress;
mod safetensors;

use std::path::Path;

use anyhow::Result;
use hf_hub::HFError;

use self::hub::Hub;
use super::chat::ChatTemplate;
use super::network::Network;
use super::vocabulary::Vocabulary;
use crate::model::ErrorKind;

pub(super) struct Parts {
    pub network: Network,
    pub vocabulary: Vocabulary,
    pub template: ChatTemplate,
}

/// Loads the folder or GGUF file at `name`, or else the Hugging Face model of that name.
pub(super) fn load(name: &str) -> Result<Parts> {
    let path = if Path::new(name).exists() {
        name.into()
    } else {
        Hub::from_env()?.fetch(name)?
    };
    if path.is_dir() {
        folder::load(&path)
    } else {
        gguf::load(&path)
    }
}

/// What kind of failure a failed load is.
pub(super) fn error_kind(cause: &anyhow::Error) -> ErrorKind {
    match cause.downcast_ref() {
        Some(
            HFError::RepoNotFound { .. }
            | HFError::RevisionNotFound { .. }
            | HFError::EntryNotFound { .. },
        ) => ErrorKind::NotFound,
        Some(HFError::AuthRequired { .. } | HFError::Forbidden { .. }) => ErrorKind::Auth,
        Some(HFError::RateLimited { .. }) => ErrorKind::RateLimited,
        Some(HFError::Request { .. } | HFError::Xet { .. }) => ErrorKind::Unreachable,
        // Another process is downloading the same file.
        Some(HFError::CacheLockTimeout { .. }) => ErrorKind::Unavailable,
        _ => ErrorKind::Config,
    }
}
