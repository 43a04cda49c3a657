//! What the user and the environment say about a provider, and the checks on it.

use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

use super::endpoint::Endpoint;
use super::model::HttpModel;
use super::preset::{Preset, Site, ends_with_version};
use super::secrets::Secrets;
use super::transport::{Connections, Limits, Transport};
use crate::session::Error;

pub(in crate::provider) struct Settings {
    pub preset: &'static Preset,
    pub model: String,
    pub base_url: Option<String>,
    pub key: Option<String>,
    pub headers: Vec<(String, String)>,
    pub body_fields: Map<String, Value>,
    pub limits: Limits,
    pub connections: Connections,
    api_version: Option<String>,
}

/// An environment variable that is set and not blank.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    (!value.trim().is_empty()).then_some(value)
}

impl Settings {
    pub fn new(preset: &'static Preset, model: &str) -> Self {
        Self {
            preset,
            model: model.to_owned(),
            base_url: None,
            key: None,
            headers: Vec::new(),
            body_fields: Map::new(),
            limits: Limits::default(),
            connections: Connections::Own(None),
            api_version: None,
        }
    }

    pub fn read_env(&mut self) {
        let preset = self.preset;
        self.base_url = variable(preset.base_url_var);
        self.api_version = preset.api_version_var.and_then(variable);
        self.key = preset.key_vars.iter().copied().find_map(variable);
        for &(header, name) in preset.header_vars {
            if let Some(value) = variable(name) {
                self.headers.push((header.to_owned(), value));
            }
        }
    }

    pub fn into_model(self) -> Result<HttpModel, Error> {
        let site = self.site()?;
        self.check_key(&site)?;
        let mut secrets = Secrets::of_url(&site.url);
        let headers = self.header_map(&mut secrets)?;

        let api = (self.preset.api)(&site).at(&site);
        let transport = Transport::new(self.connections, headers, secrets, self.limits);
        let endpoint = Endpoint::new(api, &site.url, self.body_fields, transport);
        Ok(HttpModel::new(self.preset, site.model, endpoint))
    }

    fn site(&self) -> Result<Site, Error> {
        let mut url = self.parse_base_url()?;
        self.add_api_path(&mut url);
        let is_usual =
            Url::parse(self.preset.base_url).is_ok_and(|usual| usual.host() == url.host());
        Ok(Site {
            model: self.model.clone(),
            url,
            is_elsewhere: !is_usual,
        })
    }

    fn parse_base_url(&self) -> Result<Url, Error> {
        let Preset {
            name, base_url_var, ..
        } = self.preset;
        let text = self.base_url.as_deref().unwrap_or(self.preset.base_url);
        let text = text.trim();
        if text.is_empty() {
            let message = format!("no base URL for {name}: set {base_url_var}");
            return Err(Error::config(message));
        }
        let url = match self.preset.bare_host_port {
            Some(port) if !text.contains("://") => url_of_host(text, port),
            _ => Url::parse(text).ok(),
        };
        match url {
            Some(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
            _ => Err(Error::config(format!(
                "the base URL for {name} ({base_url_var}) is not an http:// or https:// URL"
            ))),
        }
    }

    fn add_api_path(&self, url: &mut Url) {
        let api_path = match &self.api_version {
            Some(version) => format!("/{}", version.trim().trim_matches('/')),
            None => self.preset.api_path.to_owned(),
        };
        let Some((before_version, _)) = api_path.rsplit_once('/') else {
            return;
        };
        if ends_with_version(url) {
            return;
        }
        // The base URL may already have the part of the API's path that precedes the version.
        let own = url.path().trim_end_matches('/');
        let own = own.strip_suffix(before_version).unwrap_or(own);
        url.set_path(&[own, &api_path].concat());
    }

    fn check_key(&self, site: &Site) -> Result<(), Error> {
        let preset = self.preset;
        if self.key.is_none() && self.needs_key(site) {
            let variables = preset.key_vars.join(" or ");
            let message = format!("no API key for {}: set {variables}", preset.name);
            return Err(Error::config(message));
        }
        if let Some(header) = preset.key_header
            && self.key.is_some()
            && matches!(self.connections, Connections::Given(_))
        {
            return Err(Error::config(format!(
                "your HTTP client could take the `{header}` header along a redirect: \
                 pass `http_builder` instead"
            )));
        }
        Ok(())
    }

    fn needs_key(&self, site: &Site) -> bool {
        let is_accounts_own = self.preset.base_url.is_empty() && site.url.scheme() == "https";
        let is_hosted = !site.is_elsewhere || is_accounts_own;
        let mut names = self.headers.iter().map(|(name, _)| name);
        let has_own_auth = names.any(|name| name.eq_ignore_ascii_case("authorization"));
        self.preset.needs_key && is_hosted && !has_own_auth
    }

    /// The headers of every request. Those that the user gave are added to `secrets`.
    fn header_map(&self, secrets: &mut Secrets) -> Result<HeaderMap, Error> {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for &(name, value) in self.preset.headers {
            headers.insert(name, HeaderValue::from_static(value));
        }
        for (name, text) in self.key_header().iter().chain(&self.headers) {
            let malformed = || {
                Error::config(format!(
                    "the header {name:?} has a character that HTTP does not allow, \
                     such as a line break"
                ))
            };
            let header = HeaderName::try_from(name).map_err(|_| malformed())?;
            let mut value = HeaderValue::try_from(text.trim()).map_err(|_| malformed())?;
            value.set_sensitive(true);
            headers.insert(header, value);
            secrets.add_header(name, text);
        }
        Ok(headers)
    }

    fn key_header(&self) -> Option<(String, String)> {
        let key = self.key.as_ref()?.trim();
        Some(match self.preset.key_header {
            Some(header) => (header.to_owned(), key.to_owned()),
            None => ("authorization".to_owned(), format!("Bearer {key}")),
        })
    }
}

/// Reads `host` or `host:port`, with or without a path.
fn url_of_host(text: &str, usual_port: u16) -> Option<Url> {
    let mut url = Url::parse(&format!("http://{text}")).ok()?;
    // A URL forgets port 80, so only the text tells whether it was given.
    let authority = text.split('/').next().unwrap_or_default();
    if url.port().is_none() && !authority.ends_with(":80") {
        url.set_port(Some(usual_port)).ok()?;
    }
    Some(url)
}
