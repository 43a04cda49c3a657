use std::fmt;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::model::HttpModel;
use super::preset::{self, Preset};
use super::secrets::Secrets;
use super::transport::{Connections, Limits, Transport};
use crate::client::Client;
use crate::provider::connect::split;
use crate::session::Error;

/// Builds a [`Client`] for a model behind HTTP, where [`Client::connect`] is not enough.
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
    preset: &'static Preset,
    model: String,
    base_url: Option<String>,
    key: Option<String>,
    headers: Vec<(String, String)>,
    body_fields: serde_json::Map<String, Value>,
    limits: Limits,
    connections: Connections,
}

fn variable(name: &str) -> Option<String> {
    Some(name)
        .filter(|name| !name.is_empty())
        .and_then(|name| std::env::var(name).ok())
        .filter(|value| !value.trim().is_empty())
}

impl Provider {
    /// Starts from `provider/model`, and reads nothing from the environment.
    ///
    /// # Errors
    /// An unknown provider, or one whose feature is off.
    pub fn new(model: impl AsRef<str>) -> Result<Self, Error> {
        let (provider, model) = split(model.as_ref())?;
        Ok(Self {
            preset: preset::find(provider)?,
            model: model.to_owned(),
            base_url: None,
            key: None,
            headers: Vec::new(),
            body_fields: serde_json::Map::new(),
            limits: Limits::default(),
            connections: Connections::Own(None),
        })
    }

    /// As [`new`](Self::new), with the key and base URL of the provider's usual variables.
    ///
    /// # Errors
    /// As for `new`.
    pub fn from_env(model: impl AsRef<str>) -> Result<Self, Error> {
        let mut provider = Self::new(model)?;
        let preset = provider.preset;
        provider.base_url = variable(preset.base_url_var);
        provider.key = preset.key_vars.iter().copied().find_map(variable);
        provider.headers.extend(
            preset
                .header_vars
                .iter()
                .filter_map(|(header, name)| Some(((*header).to_owned(), variable(name)?))),
        );
        Ok(provider)
    }

    /// Where the server is, in the form that the provider's own variable takes. With this set, a key is optional.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self {
            base_url: Some(url.into()),
            ..self
        }
    }

    /// The key.
    pub fn api_key(self, key: impl Into<String>) -> Self {
        Self {
            key: Some(key.into()),
            ..self
        }
    }

    /// Adds a header to every request, or replaces one. Its value is treated as a secret.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a field to every request's body. An object is merged into the one there, and null removes a field.
    pub fn body_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.body_fields.insert(name.into(), value.into());
        self
    }

    /// The most time for making a connection. The default is 10 seconds.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.limits.connect_timeout = timeout;
        self
    }

    /// The most time for one request, to the end of its answer. The default is 10 minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.limits.timeout = timeout;
        self
    }

    /// The most bytes of one response. The default is 64 MiB.
    pub fn max_body_bytes(mut self, bytes: usize) -> Self {
        self.limits.max_body_bytes = bytes;
        self
    }

    /// Makes connections with your settings, such as a proxy or certificates. The redirect policy stays ours.
    pub fn http_builder(self, builder: reqwest::ClientBuilder) -> Self {
        Self {
            connections: Connections::Own(Some(Box::new(builder))),
            ..self
        }
    }

    /// Makes connections through your client, with its redirect policy and connect time-out.
    ///
    /// On a redirect to another host reqwest drops only the `Authorization` header, so for Azure
    /// and Gemini, whose keys go in others, `build` refuses this: use [`http_builder`](Self::http_builder).
    pub fn http_client(self, client: reqwest::Client) -> Self {
        Self {
            connections: Connections::Given(client),
            ..self
        }
    }

    /// Checks the settings and makes the client. Nothing is sent.
    ///
    /// # Errors
    /// A missing key, or a malformed URL or header.
    pub fn build(self) -> Result<Client, Error> {
        let (preset, url) = (self.preset, self.url()?);
        let is_elsewhere =
            Url::parse(preset.base_url).map_or(true, |usual| usual.host() != url.host());
        let has_own_auth = self
            .headers
            .iter()
            .any(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        let is_hosted = !is_elsewhere || (preset.base_url.is_empty() && url.scheme() == "https");
        if preset.needs_key && is_hosted && self.key.is_none() && !has_own_auth {
            return Err(Error::config(format!(
                "no API key for {}: set {}",
                preset.name,
                preset.key_vars.join(" or ")
            )));
        }
        if matches!(self.connections, Connections::Given(_))
            && self.key.is_some()
            && preset.key_header != "authorization"
        {
            let header = preset.key_header;
            return Err(Error::config(format!(
                "your HTTP client could take the `{header}` header along a redirect: pass `http_builder` instead"
            )));
        }
        let (headers, secrets) = self.headers(&url)?;
        let has_fields = !self.body_fields.is_empty();
        let wire = preset
            .versioned_wire
            .filter(|_| has_version(&url))
            .unwrap_or(preset.wire);
        Ok(Client::new(HttpModel {
            name: format!("{}/{}", preset.name, self.model),
            modes: preset
                .modes_elsewhere
                .filter(|_| is_elsewhere)
                .unwrap_or(preset.modes),
            endpoints: [false, true].map(|stream| joined(&url, &wire.path(&self.model, stream))),
            transport: Transport::new(self.connections, headers, secrets, self.limits),
            body_fields: has_fields.then(|| self.body_fields.into()),
            model: self.model,
            preset,
            wire,
        }))
    }

    fn url(&self) -> Result<Url, Error> {
        let preset = self.preset;
        let text = self.base_url.as_deref().unwrap_or(preset.base_url).trim();
        if text.is_empty() {
            return Err(Error::config(format!(
                "no base URL for {}: set {}",
                preset.name, preset.base_url_var
            )));
        }
        // Ollama's own variable is often just `host` or `host:port`.
        let is_bare_host = preset.name == "ollama" && !text.contains("://");
        let parsed = Url::parse(&if is_bare_host {
            format!("http://{text}")
        } else {
            text.to_owned()
        });
        let Some(mut url) = parsed
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
        else {
            return Err(Error::config(format!(
                "the base URL for {} ({}) is not an http:// or https:// URL",
                preset.name, preset.base_url_var
            )));
        };
        if is_bare_host
            && text
                .trim_end_matches('/')
                .rsplit_once(':')
                .is_none_or(|(_, port)| port.parse::<u16>().is_err())
        {
            let _ = url.set_port(url.port().or(Some(11434)));
        }
        if !has_version(&url) && !preset.api_path.is_empty() {
            let path = url.path().trim_end_matches('/');
            url.set_path(&[path.trim_end_matches("/openai"), preset.api_path].concat());
        }
        Ok(url)
    }

    fn headers(&self, url: &Url) -> Result<(HeaderMap, Secrets), Error> {
        let (mut headers, mut secrets) = (HeaderMap::new(), Secrets::default());
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in self.preset.headers {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        let scheme = if self.preset.key_header == "authorization" {
            "Bearer "
        } else {
            ""
        };
        let key = self.key.iter().map(|key| {
            (
                self.preset.key_header.to_owned(),
                format!("{scheme}{}", key.trim()),
            )
        });
        for (name, text) in key.chain(self.headers.iter().cloned()) {
            let (Ok(header), Ok(mut value)) = (
                HeaderName::try_from(&name),
                HeaderValue::try_from(text.trim()),
            ) else {
                return Err(Error::config(format!(
                    "the header {name:?} has a character that HTTP does not allow, such as a line break"
                )));
            };
            value.set_sensitive(true);
            headers.insert(header, value);
            secrets.add(&text, names_a_key(&name));
        }
        url.password()
            .into_iter()
            .for_each(|password| secrets.add(password, true));
        url.query_pairs()
            .filter(|(name, _)| names_a_key(name))
            .for_each(|(_, value)| secrets.add(&value, true));
        Ok((headers, secrets))
    }
}

fn has_version(url: &Url) -> bool {
    url.path()
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .is_some_and(|last| last.starts_with("v1"))
}

fn names_a_key(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["auth", "key", "token", "secret"]
        .iter()
        .any(|word| name.contains(word))
}

/// `base` with `path` after its own, and the queries of both.
fn joined(base: &Url, path: &str) -> Url {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let mut url = base.clone();
    let own = base.path().trim_end_matches('/');
    url.set_path(&[own, path].concat());
    let queries: Vec<_> = [base.query().unwrap_or_default(), query]
        .into_iter()
        .filter(|query| !query.is_empty())
        .collect();
    url.set_query(Some(queries.join("&").as_str()).filter(|query| !query.is_empty()));
    url
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider")
            .field("provider", &self.preset.name)
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}
