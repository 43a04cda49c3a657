//! HTTP for every provider: connections, time-outs, redirects and the cap on a body. Retries are
//! the client's.

use std::error::Error as StdError;
use std::io;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{AsyncBufReadExt, StreamExt, TryStreamExt};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap};
use reqwest::{ClientBuilder, Method, RequestBuilder, Response, Url, redirect};
use sse_stream::SseByteStream;

use super::secrets::Secrets;
use super::token::{Serial, TokenSource};
use crate::advice::Advice;
use crate::model::{ErrorKind, ModelError};

const MOST_REDIRECTS: usize = 4;

#[derive(Clone, Copy)]
pub(in crate::provider) struct Limits {
    pub connect_timeout: Duration,
    pub timeout: Duration,
    pub max_body_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connect_timeout: Duration::from_secs(10),
            timeout: Duration::from_secs(600),
            max_body_bytes: 64 << 20,
        }
    }
}

pub(in crate::provider) enum Connections {
    /// We make the client, from the user's builder if there is one.
    Own(Option<Box<ClientBuilder>>),
    Given(reqwest::Client),
}

pub(in crate::provider) struct Transport {
    /// It is made at the first request, because loading certificates is I/O.
    client: OnceLock<Result<reqwest::Client, ModelError>>,
    builder: Mutex<Option<Box<ClientBuilder>>>,
    headers: HeaderMap,
    tokens: Option<TokenSource>,
    pub(super) secrets: Secrets,
    limits: Limits,
}

impl Transport {
    pub(super) fn new(
        connections: Connections,
        headers: HeaderMap,
        tokens: Option<TokenSource>,
        secrets: Secrets,
        limits: Limits,
    ) -> Self {
        let (client, builder) = match connections {
            Connections::Own(builder) => (OnceLock::new(), builder),
            Connections::Given(client) => (OnceLock::from(Ok(client)), None),
        };
        Self {
            client,
            builder: Mutex::new(builder),
            headers,
            tokens,
            secrets,
            limits,
        }
    }

    /// A POST of `body`, or a GET without one.
    pub async fn send(&self, url: &Url, body: Option<Vec<u8>>) -> Result<Response, ModelError> {
        let request = match body {
            Some(body) => self.request(Method::POST, url)?.body(body),
            None => self.request(Method::GET, url)?,
        };
        self.execute(url, request).await
    }

    /// A request with the time-out, for `execute` to send.
    pub(super) fn request(&self, method: Method, url: &Url) -> Result<RequestBuilder, ModelError> {
        let client = self.client.get_or_init(|| self.make_client(url));
        let client = client.as_ref().map_err(Clone::clone)?;
        let request = client.request(method, url.clone());
        Ok(request.timeout(self.limits.timeout))
    }

    /// Adds the headers and sends the request. A content type that it has already stays.
    pub(super) async fn execute(
        &self,
        url: &Url,
        request: RequestBuilder,
    ) -> Result<Response, ModelError> {
        let (client, request) = request.build_split();
        let mut request = request.map_err(|error| self.broken(url, error))?;
        let headers = request.headers_mut();
        let own_type = headers.remove(CONTENT_TYPE);
        headers.extend(self.headers.clone());
        if let Some(own_type) = own_type {
            headers.insert(CONTENT_TYPE, own_type);
        }
        let mut serial = None;
        if let Some(tokens) = &self.tokens {
            let bearer = tokens.bearer(&self.secrets, self.limits.timeout).await?;
            headers.insert(AUTHORIZATION, bearer.header);
            serial = Some(bearer.serial);
        }
        let sending = async { client.execute(request).await };
        #[cfg(feature = "blocking")]
        let sent = crate::client::on_own_runtime(sending).await?;
        #[cfg(not(feature = "blocking"))]
        let sent = sending.await;
        let mut response = sent.map_err(|error| self.broken(url, error))?;
        if let Some(serial) = serial {
            response.extensions_mut().insert(serial);
        }
        Ok(response)
    }

    /// Drops the token that the server has refused. The next request gets a new one.
    pub(super) fn drop_token(&self, serial: Serial) {
        if let Some(tokens) = &self.tokens {
            tokens.note_refused(serial);
        }
    }

    /// The whole body of a response.
    pub async fn bytes(&self, response: Response) -> Result<Vec<u8>, ModelError> {
        let mut body = Vec::new();
        let mut chunks = self.chunks(response);
        while let Some(chunk) = chunks.try_next().await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    /// The data of each event of a response. One that is not streamed is a single event.
    pub(super) fn events(&self, response: Response) -> BoxStream<'_, Result<String, ModelError>> {
        let content_type = response.headers().get(CONTENT_TYPE);
        let is = |name: &str| {
            content_type.is_some_and(|value| value.as_bytes().starts_with(name.as_bytes()))
        };
        #[cfg(feature = "bedrock")]
        if is("application/vnd.amazon.eventstream") {
            return super::aws_events::decode(self.chunks(response))
                .map_err(|error| self.in_stream(&*error))
                .boxed();
        }
        if is("text/event-stream") {
            SseByteStream::new(self.chunks(response))
                .map_ok(|event| event.data.unwrap_or_default())
                .map_err(|error| match &error {
                    sse_stream::Error::Body(cause) => self.in_stream(&**cause),
                    _ => self.in_stream(&error),
                })
                .boxed()
        } else if is("application/x-ndjson") {
            let chunks = self.chunks(response).map_err(io::Error::other);
            let lines = chunks.into_async_read().lines();
            lines
                .map_err(|error| match error.get_ref() {
                    Some(cause) => self.in_stream(cause),
                    None => self.in_stream(&error),
                })
                .boxed()
        } else {
            stream::once(self.text(response)).boxed()
        }
    }

    async fn text(&self, response: Response) -> Result<String, ModelError> {
        let url = self.secrets.address(response.url());
        let bytes = self.bytes(response).await?;
        String::from_utf8(bytes).map_err(|error| {
            let message = format!("the answer from {url} is not UTF-8");
            ModelError::new(ErrorKind::Unavailable, message).with_source(error.utf8_error())
        })
    }

    /// The bytes of a body as they come, up to the cap.
    fn chunks(&self, response: Response) -> BoxStream<'_, Result<Bytes, ModelError>> {
        self.chunks_up_to(self.limits.max_body_bytes, response)
    }

    pub(super) fn chunks_up_to(
        &self,
        most_bytes: usize,
        response: Response,
    ) -> BoxStream<'_, Result<Bytes, ModelError>> {
        let next = move |(mut response, before): (Response, usize)| async move {
            let chunk = match response.chunk().await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => return Ok(None),
                Err(error) => return Err(self.broken(response.url(), error)),
            };
            let total = before.saturating_add(chunk.len());
            if total > most_bytes {
                return Err(self.too_large(response.url()));
            }
            Ok(Some((chunk, (response, total))))
        };
        stream::try_unfold((response, 0), next).boxed()
    }

    fn make_client(&self, url: &Url) -> Result<reqwest::Client, ModelError> {
        let mut given = self.builder.lock().unwrap_or_else(PoisonError::into_inner);
        let builder = match given.take() {
            Some(builder) => *builder,
            None => default_builder(url),
        };
        let built = builder
            .redirect(redirect::Policy::custom(within_origin))
            .connect_timeout(self.limits.connect_timeout)
            .build();
        built.map_err(|error| {
            let message = format!("cannot set up HTTP: {}", self.secrets.root_cause(&error));
            let source = self.secrets.clean_source(error.without_url());
            ModelError::new(ErrorKind::Config, message).with_source(source)
        })
    }

    fn broken(&self, url: &Url, error: reqwest::Error) -> ModelError {
        let error = error.without_url();
        let url = self.secrets.address(url);
        let cause = self.secrets.root_cause(&error);
        let broken = if error.is_connect() {
            let advice = "is the server running, and is this its address?";
            let message = format!("cannot connect to {url}: {cause}; {advice}");
            ModelError::new(ErrorKind::Unreachable, message)
        } else if error.is_timeout() {
            let timeout = self.limits.timeout;
            let message = format!(
                "{url} timed out after {timeout:?}; {}",
                Advice::RaiseTimeout
            );
            ModelError::new(ErrorKind::Timeout, message)
        } else {
            let message = format!("the connection to {url} broke: {cause}");
            ModelError::new(ErrorKind::Unavailable, message)
        };
        broken.with_source(self.secrets.clean_source(error))
    }

    fn too_large(&self, url: &Url) -> ModelError {
        ModelError::other(format_args!(
            "the answer from {} is past the limit of {} bytes{}",
            self.secrets.address(url),
            self.limits.max_body_bytes,
            Advice::RaiseBodyLimit
        ))
    }

    /// Our own error, which the parser of events passed on, or else the parser's.
    fn in_stream(&self, error: &(dyn StdError + 'static)) -> ModelError {
        if let Some(own) = error.downcast_ref::<ModelError>() {
            return own.clone();
        }
        let cause = self.secrets.root_cause(error);
        let message = format!("the event stream is malformed: {cause}");
        ModelError::new(ErrorKind::Unavailable, message).with_source(cause)
    }
}

/// A server on this machine needs neither a proxy nor certificates, which are slow to load.
fn default_builder(url: &Url) -> ClientBuilder {
    let builder = reqwest::Client::builder();
    let is_loopback = matches!(
        url.host_str(),
        Some("localhost" | "127.0.0.1" | "[::1]" | "0.0.0.0")
    );
    if is_loopback && url.scheme() == "http" {
        builder.no_proxy().tls_certs_only([])
    } else {
        builder
    }
}

/// A redirect to another origin would take the key along.
fn within_origin(hop: redirect::Attempt) -> redirect::Action {
    let previous = hop.previous();
    let is_same_origin = previous
        .first()
        .is_some_and(|first| first.origin() == hop.url().origin());
    if is_same_origin && previous.len() <= MOST_REDIRECTS {
        hop.follow()
    } else {
        hop.stop()
    }
}
