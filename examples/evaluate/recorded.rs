//! A model that keeps its replies in a folder, so that a run can be scored again at no cost.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use json_repair::{ModeSupport, Model, ModelError, OnText, Reply, Request, async_trait};

pub struct Recorded<M> {
    pub model: M,
    pub folder: PathBuf,
}

impl<M: Model> Recorded<M> {
    fn file(&self, request: &Request) -> Result<PathBuf, ModelError> {
        let mut hasher = DefaultHasher::new();
        let json = serde_json::to_string(request).map_err(ModelError::other)?;
        (self.model.name(), json).hash(&mut hasher);
        Ok(self.folder.join(format!("{:016x}.json", hasher.finish())))
    }
}

#[async_trait]
impl<M: Model> Model for Recorded<M> {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.stream(request, &mut |_: &str| {}).await
    }

    async fn stream(
        &self,
        request: &Request,
        on_text: &mut OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let file = self.file(request)?;
        if let Ok(json) = std::fs::read(&file) {
            let reply: Reply = serde_json::from_slice(&json).map_err(ModelError::other)?;
            on_text(&reply.text);
            return Ok(reply);
        }
        let reply = self.model.stream(request, on_text).await?;
        let json = serde_json::to_vec(&reply).map_err(ModelError::other)?;
        std::fs::write(file, json).map_err(ModelError::other)?;
        Ok(reply)
    }

    fn modes(&self) -> &[ModeSupport] {
        self.model.modes()
    }
}
