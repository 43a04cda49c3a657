//! Models on the Hugging Face Hub, by way of its usual cache.

mod cache;
mod progress;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hf_hub::{HFClient, HFClientBuilder, HFClientSync, HFError, HFRepositorySync, RepoTypeModel};

use self::progress::Bar;
use super::folder;
use crate::error::ErrorKind;

type Repository = HFRepositorySync<RepoTypeModel>;

const DOWNLOAD_FAILED: &str =
    "there is no such folder or file, and the download from Hugging Face failed";
const WEIGHT_FILES: [&str; 2] = ["model.safetensors", "model-*.safetensors"];

pub(super) struct Hub {
    client: HFClientSync,
    cache: PathBuf,
    is_offline: bool,
}

impl Hub {
    pub fn from_env() -> Result<Self> {
        let mut hub = Self::new(HFClient::builder(), cache::folder()?)?;
        let offline = std::env::var("HF_HUB_OFFLINE").unwrap_or_default();
        hub.is_offline = matches!(&*offline.to_lowercase(), "1" | "true" | "yes" | "on");
        Ok(hub)
    }

    fn new(builder: HFClientBuilder, cache: PathBuf) -> Result<Self> {
        let client = builder.cache_dir(&cache).build()?;
        Ok(Self {
            client: HFClientSync::from_inner(client)?,
            cache,
            is_offline: false,
        })
    }

    /// The cached folder of `owner/model`, or the cached file of `owner/model/file.gguf`.
    pub fn fetch(&self, name: &str) -> Result<PathBuf> {
        let address = Address::parse(name).context(
            "there is no such folder or file, and it is not a Hugging Face name such as `owner/model`",
        )?;
        let repository = self.client.model(address.owner, address.model);
        match address.gguf_file {
            Some(file) => self.fetch_file(&repository, file, name),
            None => self.fetch_folder(&repository, name),
        }
    }

    fn fetch_file(&self, repository: &Repository, file: &str, name: &str) -> Result<PathBuf> {
        let download = || repository.download_file().filename(file);
        if let Ok(cached) = download().local_files_only(true).send() {
            return Ok(cached);
        }
        self.check_online()?;
        let bar = Bar::new(name, &self.cache);
        download().progress(bar).send().context(DOWNLOAD_FAILED)
    }

    fn fetch_folder(&self, repository: &Repository, name: &str) -> Result<PathBuf> {
        if let Ok(cached) = repository.snapshot_download().local_files_only(true).send()
            && folder::is_complete(&cached)
        {
            return Ok(cached);
        }
        self.check_online()?;
        let download = |files: &[&str]| {
            let patterns: Vec<_> = files.iter().map(ToString::to_string).collect();
            repository.snapshot_download().allow_patterns(patterns)
        };

        // The weights come last. So a model that cannot run is refused without them, and a folder
        // that has them has everything.
        let small_files = [folder::REQUIRED, folder::OPTIONAL].concat();
        let path = download(&small_files).send().context(DOWNLOAD_FAILED)?;
        ensure!(
            path.join(folder::CONFIG).exists(),
            "the repository has no config.json; name a GGUF file as `{name}/file.gguf`"
        );
        folder::check(&path)?;
        let weights = download(&WEIGHT_FILES).progress(Bar::new(name, &self.cache));
        weights.send().context(DOWNLOAD_FAILED)
    }

    fn check_online(&self) -> Result<()> {
        ensure!(
            !self.is_offline,
            "it is not in the Hugging Face cache, and HF_HUB_OFFLINE is set"
        );
        Ok(())
    }
}

/// The parts of a model's name on the Hub.
struct Address<'a> {
    owner: &'a str,
    model: &'a str,
    gguf_file: Option<&'a str>,
}

impl<'a> Address<'a> {
    /// Gives nothing for what looks like a path, so that a mistyped one is not sent to the Hub.
    fn parse(name: &'a str) -> Option<Self> {
        let is_plain = |part: &str| part.starts_with(char::is_alphanumeric);
        if !name.split('/').all(is_plain) {
            return None;
        }
        let mut parts = name.splitn(3, '/');
        let address = Self {
            owner: parts.next()?,
            model: parts.next()?,
            gguf_file: parts.next(),
        };
        if name.ends_with(".gguf") != address.gguf_file.is_some() {
            return None;
        }
        Some(address)
    }
}

/// What kind of failure a failed load is. All but a failed download are faults of the model.
pub(crate) fn error_kind(cause: &anyhow::Error) -> ErrorKind {
    let Some(failure) = cause.downcast_ref::<HFError>() else {
        return ErrorKind::UnusableModel;
    };
    match failure {
        HFError::RepoNotFound { .. }
        | HFError::RevisionNotFound { .. }
        | HFError::EntryNotFound { .. } => ErrorKind::NotFound,
        HFError::AuthRequired { .. } | HFError::Forbidden { .. } => ErrorKind::Auth,
        HFError::RateLimited { .. } => ErrorKind::RateLimited,
        HFError::Request { .. } | HFError::Xet { .. } => ErrorKind::Unreachable,
        HFError::CacheLockTimeout { .. } => ErrorKind::Busy,
        _ => ErrorKind::UnusableModel,
    }
}
