//! The model that every HTTP provider is: it sends a request, gives way on what the request can do
//! without, and explains what went wrong.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use super::endpoint::{Endpoint, Failure, Listener};
use super::memory::Memory;
use super::preset::Preset;
use super::rejection::{Head, Rejection};
use crate::advice::Advice;
use crate::model::{
    BatchService, ErrorKind, Finish, ModeSupport, Model, ModelError, OnText, Reply, Request,
};
use crate::provider::wire::Delivery;
use crate::source::{Attachment, Message, Role};

/// A [`Model`] behind HTTP, of any provider. [`Provider::model`](crate::Provider::model) makes one.
///
/// It neither retries nor repairs: that is the work of the [`Client`](crate::Client) around it.
/// Clones share their connections.
#[derive(Clone)]
pub struct HttpModel {
    name: String,
    identity: String,
    pub(super) model: String,
    pub(super) preset: &'static Preset,
    pub(super) endpoint: Arc<Endpoint>,
    memory: Arc<Mutex<Memory>>,
    /// The batch services are built on this model, so it is told of them from outside.
    pub(in crate::provider) batch_service: fn(&Self) -> Option<Arc<dyn BatchService>>,
}

#[async_trait]
impl Model for HttpModel {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.call(request, Listener::new(None)).await
    }

    async fn stream(
        &self,
        request: &Request,
        on_text: &mut OnText<'_>,
    ) -> Result<Reply, ModelError> {
        self.call(request, Listener::new(Some(on_text))).await
    }

    fn modes(&self) -> &[ModeSupport] {
        &self.endpoint.api.modes
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn batch_service(&self) -> Option<Arc<dyn BatchService>> {
        (self.batch_service)(self)
    }
}

impl fmt::Debug for HttpModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpModel")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

impl HttpModel {
    pub(super) fn new(
        preset: &'static Preset,
        model: String,
        identity: String,
        endpoint: Endpoint,
    ) -> Self {
        Self {
            name: format!("{}/{model}", preset.name),
            identity,
            model,
            preset,
            endpoint: Arc::new(endpoint),
            memory: Arc::default(),
            batch_service: |_| None,
        }
    }

    pub(super) fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn call(
        &self,
        request: &Request,
        mut listener: Listener<'_, '_>,
    ) -> Result<Reply, ModelError> {
        self.check_mode(request)?;
        self.check_attachments(request)?;
        if let Some(guard) = &self.endpoint.api.guard {
            guard.before(&self.endpoint.transport, request).await?;
        }
        let mut reply = match self.negotiate(request, &mut listener).await {
            Ok((reply, head)) => self.check_not_swallowed(request, reply, &head)?,
            Err(Failure::Broken(error)) => return Err(error),
            Err(Failure::Rejected(rejection)) => match rejection.diagnosis.complaint.as_reply() {
                Some(reply) => reply,
                None => return Err(self.explain(request, &rejection).await),
            },
        };
        self.hand_over(request, &mut reply)?;
        listener.catch_up(&reply.text);
        Ok(reply)
    }

    /// The last steps before a reply goes to the caller.
    pub(super) fn hand_over(&self, request: &Request, reply: &mut Reply) -> Result<(), ModelError> {
        self.keep_secrets(request, reply)?;
        reply.usage = reply.usage + self.memory().take_unreported();
        Ok(())
    }

    fn check_attachments(&self, request: &Request) -> Result<(), ModelError> {
        if !self.preset.takes_pdfs && request.attachments.iter().any(Attachment::is_pdf) {
            let advice = "pass its text, or attach its pages as images";
            let message = format!("{} cannot read a PDF; {advice}", self.name);
            return Err(ModelError::new(ErrorKind::Rejected, message));
        }
        Ok(())
    }

    /// A format that has no field for a mode would drop it without a word.
    pub(super) fn check_mode(&self, request: &Request) -> Result<(), ModelError> {
        let mode = request.mode;
        if self.modes().iter().any(|offered| offered.mode() == mode) {
            return Ok(());
        }
        let message = format!("{} has no {mode} mode", self.name);
        Err(ModelError::new(ErrorKind::ModeRejected, message))
    }

    /// Sends the request, and again for as long as a choice of ours may be what the server rejects.
    async fn negotiate(
        &self,
        request: &Request,
        listener: &mut Listener<'_, '_>,
    ) -> Result<(Reply, Head), Failure> {
        let wire = &*self.endpoint.api.wire;
        let mut call = self.memory().plan(wire, request, listener.delivery());
        let planned = call.extras.clone();
        let mut has_renewed_token = false;
        loop {
            let rejection = match self.endpoint.answer(&call, listener).await {
                Ok(answer) => {
                    self.memory().note_taken(&call, &planned);
                    return Ok(answer);
                }
                Err(Failure::Rejected(rejection)) => rejection,
                Err(broken) => return Err(broken),
            };
            let is_about_reply = rejection.diagnosis.complaint.as_reply().is_some();
            let has_conceded =
                !is_about_reply && self.memory().concede(wire, &mut call, &rejection.diagnosis);
            if !has_conceded {
                // A token can be revoked, or expire before its time by this machine's clock.
                match rejection.refused_token() {
                    Some(token) if !has_renewed_token => self.endpoint.transport.drop_token(token),
                    _ => return Err(Failure::Rejected(rejection)),
                }
                has_renewed_token = true;
            }
            if listener.has_heard() {
                // Only the client can tell the listener that the answer starts again.
                return Err(self.error(ErrorKind::Unavailable, &rejection).into());
            }
            tracing::debug!(model = self.name, "sending again in another form");
        }
    }

    pub(super) fn check_not_swallowed(
        &self,
        request: &Request,
        reply: Reply,
        head: &Head,
    ) -> Result<Reply, ModelError> {
        let mut memory = self.memory();
        if memory.blames_mode(request, &reply) {
            memory.note_swallowed(request.mode, reply.usage);
            let address = self.endpoint.address();
            let message = format!("{address} gives an empty reply in {} mode", request.mode);
            return Err(head.stamp(ModelError::new(ErrorKind::ModeRejected, message)));
        }
        if !reply.text.trim().is_empty() {
            memory.note_answered(request);
        }
        Ok(reply)
    }

    /// Reports and errors quote replies, so a reply must hold no key.
    fn keep_secrets(&self, request: &Request, reply: &mut Reply) -> Result<(), ModelError> {
        let secrets = &self.endpoint.transport.secrets;
        if let Finish::Refused(why)
        | Finish::Filtered(why)
        | Finish::Malformed(why)
        | Finish::Failed(why) = &mut reply.finish
        {
            *why = secrets.clean(why);
        }
        reply.model.take_if(|model| secrets.has_key(model));
        reply.id.take_if(|id| secrets.has_key(id));
        // With the key blanked out, the text would give a wrong value.
        if secrets.has_key(&reply.text) && !secrets.has_key(&request.prompt()) {
            return Err(ModelError::other(format_args!(
                "the reply from {} holds the API key, so it was discarded",
                self.endpoint.address()
            )));
        }
        Ok(())
    }

    async fn explain(&self, request: &Request, rejection: &Rejection) -> ModelError {
        let kind = if rejection.diagnosis.may_be_schema_or_input() {
            self.blame_schema_or_input(request).await
        } else {
            rejection.kind()
        };
        self.error(kind, rejection)
    }

    /// A rejected schema can end a job, so one bad input must not pass for it.
    async fn blame_schema_or_input(&self, request: &Request) -> ErrorKind {
        if self.memory().has_answered(request) {
            return ErrorKind::Rejected;
        }
        if request.attachments.is_empty() {
            return ErrorKind::SchemaRejected;
        }
        // The schema alone, with room for next to no output, shows which of the two it is.
        let mut probe = request.clone();
        probe.messages = vec![Message::new(Role::User, "Answer in JSON.")];
        probe.attachments.clear();
        probe.token_probabilities = None;
        probe.max_output_tokens = Some(16);
        let wire = &*self.endpoint.api.wire;
        let call = self.memory().plan(wire, &probe, Delivery::Whole);
        match self.endpoint.answer(&call, &mut Listener::new(None)).await {
            Ok(_) => {
                self.memory().note_answered(request);
                ErrorKind::Rejected
            }
            Err(Failure::Rejected(again)) if again.diagnosis.may_be_schema_or_input() => {
                ErrorKind::SchemaRejected
            }
            Err(Failure::Rejected(other)) => other.kind(),
            Err(Failure::Broken(error)) => error.kind(),
        }
    }

    pub(super) fn error(&self, kind: ErrorKind, rejection: &Rejection) -> ModelError {
        self.error_at(&self.endpoint.address(), kind, rejection)
    }

    pub(super) fn error_at(
        &self,
        address: &str,
        kind: ErrorKind,
        rejection: &Rejection,
    ) -> ModelError {
        let status = rejection.head.status;
        let mut message = format!("{address} answered {status}: {}", rejection.message);
        if let Some(advice) = self.advice(kind, rejection) {
            message = format!("{message}; {advice}");
        }
        rejection.head.stamp(ModelError::new(kind, message))
    }

    fn advice(&self, kind: ErrorKind, rejection: &Rejection) -> Option<String> {
        if rejection.is_redirect() {
            let advice =
                "a redirect to another host is not followed, so give its address as the base URL";
            return Some(advice.to_owned());
        }
        let is_on_chat = self.endpoint.address().ends_with("/chat/completions");
        if is_on_chat
            && self.preset.responses_api.is_some()
            && rejection.diagnosis.points_to_responses_api()
        {
            let name = self.preset.name;
            return Some(format!(
                "for the Responses API, use `{name}-responses/{}`",
                self.model
            ));
        }
        Some(match kind {
            ErrorKind::Auth if rejection.refused_token().is_some() => {
                "check the scope and the rights of the token that `token_source` gives".to_owned()
            }
            ErrorKind::Auth => format!("check the key ({})", self.preset.key_vars.join(" or ")),
            ErrorKind::Quota => "the account is out of credit or quota".to_owned(),
            ErrorKind::UnknownModel => {
                format!("check the model's name ({:?}) and the base URL", self.model)
            }
            ErrorKind::ContextFull => format!(
                "{}, {}",
                Advice::UseChunks,
                self.endpoint.api.context_advice
            ),
            _ => return None,
        })
    }
}
