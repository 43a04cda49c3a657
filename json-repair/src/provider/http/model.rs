//! A wire format over the transport.

use async_trait::async_trait;
use reqwest::Url;
use reqwest::header::{HeaderMap, LOCATION};
use serde_json::Value;

use super::ollama;
use super::preset::Preset;
use super::transport::{Framing, Transport, shown, wait_hint};
use crate::model::{ErrorKind, Finish, Mode, ModeSupport, ModelError, Reply, Request};
use crate::model::{Model, OnText};
use crate::provider::wire::failure::{Failure, classify};
use crate::provider::wire::{Draft, Undecoded, Wire};

/// A reply that the server paused is resumed this often, and then counts as cut off.
const MOST_CONTINUATIONS: usize = 16;

pub(super) struct HttpModel {
    pub name: String,
    pub model: String,
    pub preset: &'static Preset,
    pub wire: &'static dyn Wire,
    pub modes: &'static [ModeSupport],
    /// For a whole response, and for a streamed one.
    pub endpoints: [Url; 2],
    pub body_fields: Option<Value>,
    pub transport: Transport,
}

/// A response that ends the call early.
enum Early {
    Error(ModelError),
    Reply(Reply),
}

impl From<ModelError> for Early {
    fn from(error: ModelError) -> Self {
        Self::Error(error)
    }
}

#[async_trait]
impl Model for HttpModel {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.call(request, None).await
    }

    async fn stream(
        &self,
        request: &Request,
        on_text: &mut OnText<'_>,
    ) -> Result<Reply, ModelError> {
        self.call(request, Some(on_text)).await
    }

    fn modes(&self) -> &[ModeSupport] {
        self.modes
    }

    fn name(&self) -> &str {
        &self.name
    }
}

impl HttpModel {
    async fn call(
        &self,
        request: &Request,
        on_text: Option<&mut OnText<'_>>,
    ) -> Result<Reply, ModelError> {
        let mut reply = match self.exchanges(request, on_text).await {
            Ok(reply) | Err(Early::Reply(reply)) => reply,
            Err(Early::Error(error)) => return Err(error),
        };
        let secrets = &self.transport.secrets;
        if let Finish::Refused(why)
        | Finish::Filtered(why)
        | Finish::Malformed(why)
        | Finish::Failed(why) = &mut reply.finish
        {
            *why = secrets.clean(why);
        }
        if secrets.occur_in(&reply.text) && !secrets.occur_in(&request.prompt()) {
            // Reports and errors quote replies, and a reply with the key blanked would be a wrong value.
            return Err(ModelError::other(format_args!(
                "the reply from {} holds the API key, so it was discarded",
                shown(&self.endpoints[0])
            )));
        }
        Ok(reply)
    }

    async fn exchanges(
        &self,
        request: &Request,
        mut on_text: Option<&mut OnText<'_>>,
    ) -> Result<Reply, Early> {
        let (url, is_ollama) = (&self.endpoints[0], self.preset.name == "ollama");
        if is_ollama {
            ollama::check_attachments(&self.transport, url, &self.model, request).await?;
        }
        let mut draft = Draft::default();
        for _ in 0..=MOST_CONTINUATIONS {
            let earlier = std::mem::take(&mut draft.usage);
            draft.finish = None;
            self.exchange(request, &mut draft, on_text.as_deref_mut())
                .await?;
            draft.usage = draft.usage + earlier;
            if draft.resume.is_none() {
                break;
            }
        }
        // Under another provider's name, Ollama shows itself only in its answer.
        if draft.is_from_ollama && !is_ollama {
            ollama::check_attachments(&self.transport, url, &self.model, request).await?;
        }
        if draft.is_from_ollama || is_ollama {
            ollama::check_context(&self.transport, url, &self.model, request, &mut draft).await?;
        }
        let no_finish = || {
            ModelError::new(
                ErrorKind::Unavailable,
                format!("the answer from {} ended with no finish reason", shown(url)),
            )
        };
        Ok(draft.into_reply().ok_or_else(no_finish)?)
    }

    async fn exchange(
        &self,
        request: &Request,
        draft: &mut Draft,
        mut on_text: Option<&mut OnText<'_>>,
    ) -> Result<(), Early> {
        let (wire, url) = (self.wire, &self.endpoints[usize::from(on_text.is_some())]);
        let mut body = wire.body(&self.model, request, on_text.is_some());
        self.body_fields
            .iter()
            .chain(&draft.resume.take())
            .for_each(|fields| body.merge(fields));
        let mut response = self
            .transport
            .send(url, Some(body.to_bytes(request.text_len())))
            .await?;

        let status = response.status();
        let mut take = |json: &str| {
            let answer = |draft: &'_ Draft| {
                if request.mode == Mode::Tool {
                    draft.arguments.len()
                } else {
                    draft.text.len()
                }
            };
            let before = answer(draft);
            wire.decode(json, draft)
                .map_err(|undecoded| self.undecoded(undecoded, json, request.mode))?;
            let text = if request.mode == Mode::Tool {
                &draft.arguments
            } else {
                &draft.text
            };
            if let Some(on_text) = on_text.as_mut().filter(|_| text.len() > before) {
                on_text(&text[before..]);
            }
            Ok::<_, Early>(draft.is_over)
        };
        if let Some(framing) = Framing::of(&response).filter(|_| status.is_success()) {
            return self.transport.events(response, framing, take).await;
        }
        let bytes = self.transport.bytes(&mut response).await;
        if !status.is_success() {
            // The status says enough even if the body broke off.
            return Err(self.failure(
                status.as_u16(),
                response.headers(),
                &String::from_utf8_lossy(&bytes.unwrap_or_default()),
                request.mode,
            ));
        }
        let not_text = |_| {
            ModelError::new(
                ErrorKind::Unavailable,
                format!("the answer from {} is not UTF-8", shown(url)),
            )
        };
        take(str::from_utf8(&bytes?).map_err(not_text)?).map(drop)
    }

    fn undecoded(&self, undecoded: Undecoded, json: &str, mode: Mode) -> Early {
        let (url, secrets) = (shown(&self.endpoints[0]), &self.transport.secrets);
        let message = match undecoded {
            Undecoded::Error => return self.failure(200, &HeaderMap::new(), json, mode),
            Undecoded::Aborted(reason) => format!("{url} gave up while generating: {reason}"),
            Undecoded::Malformed => {
                format!(
                    "the answer from {url} is not the JSON of its API: {}",
                    secrets.clean(json)
                )
            }
        };
        ModelError::new(ErrorKind::Unavailable, message).into()
    }

    fn failure(&self, status: u16, headers: &HeaderMap, body: &str, mode: Mode) -> Early {
        let (mut kind, message, wait) = match classify(status, body, mode) {
            Failure::Reply(reply) => return Early::Reply(reply),
            Failure::Error {
                kind,
                message,
                wait,
            } => (kind, self.transport.secrets.clean(&message), wait),
        };
        match headers.get("x-should-retry").map(|value| value.as_bytes()) {
            Some(b"true") if !kind.is_transient() && kind != ErrorKind::Quota => {
                kind = ErrorKind::Unavailable
            }
            Some(b"false") if kind.is_transient() => kind = ErrorKind::Other,
            _ => {}
        }
        let advice = match kind {
            _ if headers.contains_key(LOCATION) && status < 400 => {
                kind = ErrorKind::Config;
                "a redirect to another host is not followed, so give its address as the base URL"
                    .to_owned()
            }
            ErrorKind::Auth => format!("check the key ({})", self.preset.key_vars.join(" or ")),
            ErrorKind::Quota => "the account is out of credit or quota".to_owned(),
            ErrorKind::NotFound => {
                format!("check the model's name ({:?}) and the base URL", self.model)
            }
            ErrorKind::ContextFull if self.preset.name == "ollama" => {
                ollama::CONTEXT_ADVICE.to_owned()
            }
            ErrorKind::ContextFull => {
                "shorten the text or use a model with a larger context".to_owned()
            }
            _ => String::new(),
        };
        let advice = if advice.is_empty() {
            advice
        } else {
            format!("; {advice}")
        };
        let error = ModelError::new(
            kind,
            format!(
                "{} answered {status}: {message}{advice}",
                shown(&self.endpoints[0])
            ),
        );
        match wait_hint(headers).or(wait) {
            Some(wait) => error.with_retry_after(wait).into(),
            None => error.into(),
        }
    }
}
