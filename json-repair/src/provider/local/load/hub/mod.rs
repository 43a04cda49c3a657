//! Models on the Hugging Face Hub, by way of its usual cache.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use hf_hub::{HFClientSync, HFRepositorySync, RepoTypeModel};

use super::folder;
use super::progress::Bar;

type Repository = HFRepositorySync<RepoTypeModel>;

const FAILED: &str = "there is no such folder or file, and the download from Hugging Face failed";

pub(super) struct Hub {
    client: HFClientSync,
    offline: bool,
}

impl Hub {
    pub fn from_env() -> Result<Self> {
        let offline = std::env::var("HF_HUB_OFFLINE")
            .unwrap_or_default()
            .to_lowercase();
        Ok(Self {
            client: HFClientSync::new()?,
            offline: ["1", "true", "yes", "on"].contains(&&*offline),
        })
    }

    /// The cached folder of `owner/model`, or the cached file of `owner/model/file.gguf`.
    pub fn fetch(&self, name: &str) -> Result<PathBuf> {
        let is_name = name
            .split('/')
            .all(|part| part.starts_with(char::is_alphanumeric));
        let (repository, file) = match name.splitn(3, '/').collect::<Vec<_>>()[..] {
            [owner, model] if is_name && !model.ends_with(".gguf") => {
                (self.client.model(owner, model), None)
            }
            [owner, model, file] if is_name && file.ends_with(".gguf") => {
                (self.client.model(owner, model), Some(file))
            }
            _ => bail!(
                "there is no such folder or file, and it is not a Hugging Face name such as `owner/model`"
            ),
        };
        let cached = match file {
            Some(file) => repository
                .download_file()
                .filename(file)
                .local_files_only(true)
                .send()
                .ok(),
            None => repository
                .snapshot_download()
                .local_files_only(true)
                .send()
                .ok()
                .filter(|path| folder::is_complete(path)),
        };
        if let Some(path) = cached {
            return Ok(path);
        }
        ensure!(
            !self.offline,
            "it is not in the Hugging Face cache, and HF_HUB_OFFLINE is set"
        );
        match file {
            Some(file) => repository
                .download_file()
                .filename(file)
                .progress(Bar::new(name))
                .send()
                .context(FAILED),
            None => download_folder(&repository, name),
        }
    }
}

/// The weights come last: a model that cannot run is refused without them, and a folder that has
/// them has everything.
fn download_folder(repository: &Repository, name: &str) -> Result<PathBuf> {
    let download = |files: &[&str]| {
        repository
            .snapshot_download()
            .allow_patterns(files.iter().map(ToString::to_string).collect::<Vec<_>>())
    };
    let path = download(&[folder::REQUIRED, folder::OPTIONAL].concat())
        .send()
        .context(FAILED)?;
    ensure!(
        path.join("config.json").exists(),
        "the repository has no config.json; name a GGUF file as `{name}/file.gguf`"
    );
    folder::check(&path)?;
    download(&["model.safetensors", "model-*.safetensors"])
        .progress(Bar::new(name))
        .send()
        .context(FAILED)
}

#[cfg(test)]
mod tests;
