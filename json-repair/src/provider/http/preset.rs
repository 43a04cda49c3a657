//! What a vendor's file says about its servers.

use async_trait::async_trait;
use reqwest::Url;

use super::cloud::Cloud;
use super::transport::Transport;
use crate::model::{ModeSupport, ModelError, Request, Strength};
use crate::provider::wire::{Draft, Wire};

/// Where a vendor's server is, and how it is told who calls.
pub(in crate::provider) struct Preset {
    pub name: &'static str,
    /// It is empty where every account has its own.
    pub base_url: &'static str,
    pub base_url_var: &'static str,
    /// It gives the base URL and the API's path, in place of the fields here.
    pub cloud: Option<Cloud>,
    /// Where a base URL may be just `host` or `host:port`, the port for the former.
    pub bare_host_port: Option<u16>,
    /// The API's path and version, which is added to a base URL that ends with no version.
    pub api_path: &'static str,
    /// The variable that names another version to take the place of `api_path`.
    pub api_version_var: Option<&'static str>,
    /// The first that is set is used.
    pub key_vars: &'static [&'static str],
    /// Those of `key_vars` that hold a bearer token and not a key.
    pub token_vars: &'static [&'static str],
    /// The header that takes the bare key. Without one, the key is a bearer token.
    pub key_header: Option<&'static str>,
    /// The default base URL is of no use without a key.
    pub needs_key: bool,
    pub headers: &'static [(&'static str, &'static str)],
    /// Headers, each with the variable that sets it.
    pub header_vars: &'static [(&'static str, &'static str)],
    /// It is false where the API is known to have no part for one.
    pub takes_pdfs: bool,
    pub batch_api: Option<BatchApi>,
    pub api: fn(&Site) -> Api,
    /// OpenAI's Responses API, where the user may choose it.
    pub responses_api: Option<fn(&Site) -> Api>,
}

/// The ways in which vendors take many requests at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::provider) enum BatchApi {
    OpenAi,
    Anthropic,
    Gemini,
    /// Files for `vllm run-batch`, with no service.
    VllmFiles,
}

impl Preset {
    /// A hosted service that takes a bearer token, and whose base URL needs no further path.
    pub const fn new(name: &'static str, api: fn(&Site) -> Api) -> Self {
        Self {
            name,
            base_url: "",
            base_url_var: "",
            cloud: None,
            bare_host_port: None,
            api_path: "",
            api_version_var: None,
            key_vars: &[],
            token_vars: &[],
            key_header: None,
            needs_key: true,
            headers: &[],
            header_vars: &[],
            takes_pdfs: true,
            batch_api: None,
            api,
            responses_api: None,
        }
    }
}

/// One model at one address.
pub(in crate::provider) struct Site {
    pub model: String,
    /// On a cloud, the path that follows `url` and names the model.
    pub model_path: String,
    /// The base URL, with the API's path.
    pub url: Url,
    /// The host is not the vendor's usual one, so the server behind it is unknown.
    pub is_elsewhere: bool,
}

impl Site {
    /// Whether the base URL ends with a version, such as `/v1`.
    pub fn has_version(&self) -> bool {
        ends_with_version(&self.url)
    }
}

/// How to speak to the model at a [`Site`].
pub(in crate::provider) struct Api {
    pub wire: Box<dyn Wire>,
    pub modes: Vec<ModeSupport>,
    pub guard: Option<Box<dyn Guard>>,
    /// What to try, other than chunks, when the text does not fit the context.
    pub context_advice: &'static str,
}

impl Api {
    pub fn new(wire: impl Wire + 'static, modes: &'static [ModeSupport]) -> Self {
        Self {
            wire: Box::new(wire),
            modes: modes.to_vec(),
            guard: None,
            context_advice: "shorten the text or use a model with a larger context",
        }
    }

    /// Says what is known of the model, in each of its modes.
    pub fn with_strength(mut self, strength: Strength) -> Self {
        for support in &mut self.modes {
            *support = support.with_strength(strength);
        }
        self
    }

    /// Takes the model for a strong one if the vendor's own host serves it, or its name says so.
    /// A vendor whose models may be small has said that already.
    pub fn at(self, site: &Site) -> Self {
        const STRONG_FAMILIES: [&str; 3] = ["gpt-", "claude-", "gemini-"];
        let name = site.model.to_ascii_lowercase();
        let is_strong =
            !site.is_elsewhere || STRONG_FAMILIES.iter().any(|family| name.contains(family));
        let is_unknown = self
            .modes
            .iter()
            .all(|support| support.strength == Strength::Unknown);
        if is_strong && is_unknown {
            self.with_strength(Strength::Strong)
        } else {
            self
        }
    }
}

/// Checks for a server that answers 200 although it did not do what was asked.
#[async_trait]
pub(in crate::provider) trait Guard: Send + Sync {
    /// Runs before the request is sent.
    async fn before(&self, transport: &Transport, request: &Request) -> Result<(), ModelError>;

    /// Runs once the whole answer has come, and may change why it ended.
    async fn after(
        &self,
        transport: &Transport,
        request: &Request,
        draft: &mut Draft,
    ) -> Result<(), ModelError>;
}

pub(super) fn ends_with_version(url: &Url) -> bool {
    let path = url.path().trim_end_matches('/');
    let last = path.rsplit('/').next().unwrap_or_default();
    last.starts_with("v1")
}

/// `base` with `path` after its own, and the queries of both.
pub(in crate::provider) fn joined(base: &Url, path: &str) -> Url {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let mut url = base.clone();
    url.set_path(&[base.path().trim_end_matches('/'), path].concat());
    if !query.is_empty() {
        match base.query() {
            Some(own) => url.set_query(Some(&format!("{own}&{query}"))),
            None => url.set_query(Some(query)),
        }
    }
    url
}
