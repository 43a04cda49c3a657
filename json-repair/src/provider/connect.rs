use crate::client::Client;
use crate::session::Error;

impl Client {
    /// A client for `provider/model`, such as `ollama/smollm2` or `openrouter/vendor/model`.
    ///
    /// The providers are `openai`, `anthropic`, `gemini`, `azure`, `openrouter`, `groq`,
    /// `deepseek`, `ollama`, `llamacpp`, `vllm` and `local`. Keys and base URLs come from each
    /// provider's usual environment variables. Nothing is sent or loaded until the first call.
    ///
    /// # Errors
    /// An unknown provider, one whose feature is off, a missing key or a malformed URL.
    pub fn connect(model: impl AsRef<str>) -> Result<Self, Error> {
        match split(model.as_ref())? {
            #[cfg(feature = "local")]
            ("local", name) => Ok(Self::new(super::local::Local::new(name)?)),
            #[cfg(not(feature = "local"))]
            ("local", _) => Err(needs_feature("local", "local")),
            #[cfg(feature = "http")]
            _ => super::Provider::from_env(model)?.build(),
            #[cfg(not(feature = "http"))]
            (provider @ ("anthropic" | "gemini"), _) => Err(needs_feature(provider, provider)),
            #[cfg(not(feature = "http"))]
            (provider, _) => Err(needs_feature(provider, "openai")),
        }
    }
}

/// The provider and the model's name, which may hold more slashes.
pub(super) fn split(model: &str) -> Result<(&str, &str), Error> {
    let parts = model
        .trim()
        .split_once('/')
        .filter(|(provider, name)| !provider.is_empty() && !name.is_empty());
    parts.ok_or_else(|| {
        Error::config(format!(
            "{model:?} is not of the form \"provider/model\", such as \"ollama/smollm2\""
        ))
    })
}

pub(super) fn needs_feature(provider: &str, feature: &str) -> Error {
    Error::config(format!(
        "`{provider}/` models need json-repair's `{feature}` feature, which is off"
    ))
}
