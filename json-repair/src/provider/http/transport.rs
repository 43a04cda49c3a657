//! HTTP for every provider: connections, time-outs, redirects and the cap on a body. Retries are the client's.

use std::io;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use futures_timer::Delay;
use futures_util::{AsyncBufReadExt, StreamExt, TryStreamExt, future::select, stream};
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Method, Response, Url, redirect};
use sse_stream::SseByteStream;

use super::secrets::Secrets;
use crate::model::{ErrorKind, ModelError};
use crate::provider::wire::failure::seconds;

#[derive(Clone, Copy)]
pub(super) struct Limits {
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

pub(super) enum Connections {
    Own(Option<Box<reqwest::ClientBuilder>>),
    Given(reqwest::Client),
}

pub(super) struct Transport {
    /// Made at the first request, because loading certificates is I/O.
    client: OnceLock<Result<reqwest::Client, ModelError>>,
    builder: Mutex<Option<Box<reqwest::ClientBuilder>>>,
    headers: HeaderMap,
    pub secrets: Secrets,
    limits: Limits,
}

/// The URL without the parts that can hold a secret.
pub(super) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// The wait that the response's headers ask for.
pub(super) fn wait_hint(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let until = |date| {
        Some(
            httpdate::parse_http_date(date)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    let millis = text("retry-after-ms")
        .and_then(seconds)
        .map(|wait| wait / 1000);
    millis.or_else(|| {
        text(RETRY_AFTER.as_str()).and_then(|after| seconds(after).or_else(|| until(after)))
    })
}

/// How a streamed response marks off its events.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    ServerSent,
    Lines,
}

impl Framing {
    /// `None` for a response that is not streamed.
    pub fn of(response: &Response) -> Option<Self> {
        let kind = response.headers().get(CONTENT_TYPE)?.as_bytes();
        let known = [
            ("text/event-stream", Self::ServerSent),
            ("application/x-ndjson", Self::Lines),
        ];
        known
            .into_iter()
            .find(|(name, _)| kind.starts_with(name.as_bytes()))
            .map(|(_, framing)| framing)
    }
}

impl Transport {
    pub fn new(
        connections: Connections,
        headers: HeaderMap,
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
            secrets,
            limits,
        }
    }

    fn connect(&self, url: &Url) -> Result<reqwest::Client, ModelError> {
        let own = || {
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
        };
        let given = self
            .builder
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        let same_origin = redirect::Policy::custom(|hop| match hop.previous() {
            [first, ..] if first.origin() == hop.url().origin() && hop.previous().len() < 5 => {
                hop.follow()
            }
            _ => hop.stop(),
        });
        let builder = given
            .map_or_else(own, |builder| *builder)
            .redirect(same_origin)
            .connect_timeout(self.limits.connect_timeout);
        builder.build().map_err(|error| {
            ModelError::new(
                ErrorKind::Config,
                format!("cannot set up HTTP: {}", self.root_cause(&error)),
            )
        })
    }

    /// A POST of `body`, or a GET without one.
    pub async fn send(&self, url: &Url, body: Option<Vec<u8>>) -> Result<Response, ModelError> {
        let client = self
            .client
            .get_or_init(|| self.connect(url))
            .as_ref()
            .map_err(Clone::clone)?;
        let request = match body {
            Some(body) => client.request(Method::POST, url.clone()).body(body),
            None => client.get(url.clone()),
        };
        request
            .headers(self.headers.clone())
            .timeout(self.limits.timeout)
            .send()
            .await
            .map_err(|error| self.broken(url, error))
    }

    fn root_cause(&self, error: &dyn std::error::Error) -> String {
        let root = std::iter::successors(Some(error), |error| error.source())
            .last()
            .unwrap_or(error);
        self.secrets.clean(&root.to_string())
    }

    fn broken(&self, url: &Url, error: reqwest::Error) -> ModelError {
        let error = error.without_url();
        let (url, cause) = (shown(url), self.root_cause(&error));
        let (kind, message) = if error.is_connect() {
            (
                ErrorKind::Unreachable,
                format!(
                    "cannot connect to {url}: {cause}; is the server running, and is this its address?"
                ),
            )
        } else if error.is_timeout() {
            (
                ErrorKind::Timeout,
                format!(
                    "{url} timed out after {:?}; `Provider::timeout` raises the limit",
                    self.limits.timeout
                ),
            )
        } else {
            (
                ErrorKind::Unavailable,
                format!("the connection to {url} broke: {cause}"),
            )
        };
        ModelError::new(kind, message)
    }

    /// The next bytes of a body of which `total` have come.
    async fn chunk(
        &self,
        response: &mut Response,
        total: &mut usize,
    ) -> Result<Option<bytes::Bytes>, ModelError> {
        let chunk = response
            .chunk()
            .await
            .map_err(|error| self.broken(response.url(), error))?;
        *total += chunk.as_ref().map_or(0, bytes::Bytes::len);
        if *total > self.limits.max_body_bytes {
            let (url, most) = (shown(response.url()), self.limits.max_body_bytes);
            return Err(ModelError::other(format_args!(
                "the answer from {url} is past the limit of {most} bytes; `Provider::max_body_bytes` raises it"
            )));
        }
        Ok(chunk)
    }

    pub async fn bytes(&self, response: &mut Response) -> Result<Vec<u8>, ModelError> {
        let announced = response.content_length().unwrap_or(0).min(1 << 20) as usize;
        let (mut body, mut total) = (Vec::with_capacity(announced), 0);
        while let Some(chunk) = self.chunk(response, &mut total).await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    /// Hands over the data of each event, until `take` says that it was the last.
    pub async fn events<E: From<ModelError>>(
        &self,
        response: Response,
        framing: Framing,
        mut take: impl FnMut(&str) -> Result<bool, E>,
    ) -> Result<(), E> {
        let chunks = stream::try_unfold((response, 0), |(mut response, mut total)| async move {
            Ok::<_, ModelError>(
                self.chunk(&mut response, &mut total)
                    .await?
                    .map(|chunk| (chunk, (response, total))),
            )
        })
        .boxed();
        let mut events = match framing {
            Framing::ServerSent => SseByteStream::new(chunks)
                .map_ok(|event| event.data.unwrap_or_default())
                .map_err(|error| match &error {
                    sse_stream::Error::Body(cause) => self.in_stream(&**cause),
                    _ => self.in_stream(&error),
                })
                .boxed(),
            Framing::Lines => (chunks.map_err(io::Error::other).into_async_read().lines())
                .map_err(|error| {
                    error
                        .get_ref()
                        .map_or_else(|| self.in_stream(&error), |cause| self.in_stream(cause))
                })
                .boxed(),
        };
        while let Some(data) = events.try_next().await? {
            if !data.trim().is_empty() && take(&data)? {
                // Reading to the end frees the connection for reuse, but the reply need not wait long for that.
                select(events.next(), Delay::new(Duration::from_millis(100))).await;
                break;
            }
        }
        Ok(())
    }

    /// Our own error, which the framing passed on, or else the framing's.
    fn in_stream(&self, error: &(dyn std::error::Error + 'static)) -> ModelError {
        error.downcast_ref().cloned().unwrap_or_else(|| {
            let message = format!("the event stream is malformed: {}", self.root_cause(error));
            ModelError::new(ErrorKind::Unavailable, message)
        })
    }
}
