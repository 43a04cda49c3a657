//! The settings of a provider behind HTTP, as the user gives them.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use super::http::{Connections, HttpModel, Settings};
use super::spec::Spec;
use super::vendor::PRESETS;
use crate::client::Client;
use crate::session::Error;

/// Builds a [`Client`], or just its model, for a server behind HTTP, where [`Client::connect`] is
/// not enough.
///
/// ```
/// use std::time::Duration;
/// use json_repair::Provider;
///
/// # #[cfg(feature = "openai")]
/// let client = Provider::new("vllm/my-model")?
///     .base_url("http://127.0.0.1:9000")
///     .api_key("secret")
///     .body_field("seed", 7)
///     .timeout(Duration::from_secs(30))
///     .build()?;
/// # Ok::<(), json_repair::Error>(())
/// ```
#[must_use]
pub struct Provider {
    pub(super) settings: Settings,
}

impl Provider {
    /// Starts from `provider/model`, and reads nothing from the environment.
    ///
    /// # Errors
    /// An unknown provider, or one whose feature is off.
    pub fn new(model: impl AsRef<str>) -> Result<Self, Error> {
        let spec = Spec::parse(model.as_ref())?;
        if spec.is_embedded() {
            return Err(Error::config(
                "a `local/` model has no server to set up: use `Client::connect`",
            ));
        }
        let Some(preset) = PRESETS.iter().find(|preset| preset.name == spec.provider) else {
            return Err(spec.needs_feature());
        };
        Ok(Self {
            settings: Settings::new(preset, spec.model),
        })
    }

    /// As [`new`](Self::new), with the key and base URL of the provider's usual variables.
    ///
    /// # Errors
    /// As for `new`.
    pub fn from_env(model: impl AsRef<str>) -> Result<Self, Error> {
        let mut provider = Self::new(model)?;
        provider.settings.read_env();
        Ok(provider)
    }

    /// Where the server is, in the form that the provider's own variable takes. With this set, a
    /// key is optional.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.settings.base_url = Some(url.into());
        self
    }

    /// The key.
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.settings.key = Some(key.into());
        self
    }

    /// Adds a header to every request, or replaces one. Its value is treated as a secret.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a field to every request's body. An object is merged into the one there, and so is a
    /// list of objects that have an `id`. Null removes a field.
    pub fn body_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.settings.body_fields.insert(name.into(), value.into());
        self
    }

    /// The most time for making a connection. The default is 10 seconds.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.settings.limits.connect_timeout = timeout;
        self
    }

    /// The most time for one request, to the end of its answer. The default is 10 minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.limits.timeout = timeout;
        self
    }

    /// The most bytes of one response. The default is 64 MiB.
    pub fn max_body_bytes(mut self, bytes: usize) -> Self {
        self.settings.limits.max_body_bytes = bytes;
        self
    }

    /// Makes connections with your settings, such as a proxy or certificates. The redirect policy
    /// stays ours.
    pub fn http_builder(mut self, builder: reqwest::ClientBuilder) -> Self {
        self.settings.connections = Connections::Own(Some(Box::new(builder)));
        self
    }

    /// Makes connections through your client, with its redirect policy and connect time-out.
    ///
    /// On a redirect to another host reqwest drops only the `Authorization` header. The keys of
    /// Azure and Gemini go in others, so for them `build` refuses this: use
    /// [`http_builder`](Self::http_builder).
    pub fn http_client(mut self, client: reqwest::Client) -> Self {
        self.settings.connections = Connections::Given(client);
        self
    }

    /// Checks the settings and makes the model, for you to call or to wrap. Nothing is sent.
    ///
    /// # Errors
    /// A missing key, or a malformed URL or header.
    pub fn model(self) -> Result<HttpModel, Error> {
        self.settings.into_model()
    }

    /// Checks the settings and makes the client. Nothing is sent.
    ///
    /// # Errors
    /// As for [`model`](Self::model).
    pub fn build(self) -> Result<Client, Error> {
        self.model().map(Client::new)
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider")
            .field("provider", &self.settings.preset.name)
            .field("model", &self.settings.model)
            .finish_non_exhaustive()
    }
}
