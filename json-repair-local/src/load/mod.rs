//! From a model's name to its network, vocabulary and chat template.

mod folder;
mod gguf;
mod hub;
mod model;

use std::path::PathBuf;

use anyhow::Result;

use self::hub::Hub;
pub(crate) use self::hub::error_kind;
pub(crate) use self::model::Model;

/// Loads the folder or GGUF file at `name`, or else the Hugging Face model of that name.
pub(crate) fn load(name: &str) -> Result<Model> {
    let mut path = PathBuf::from(name);
    if !path.exists() {
        path = Hub::from_env()?.fetch(name)?;
    }
    if path.is_dir() {
        folder::load(&path)
    } else {
        gguf::load(&path)
    }
}
