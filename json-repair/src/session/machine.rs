//! The loop. A driver asks for the next [`Request`], gets a [`Reply`] from somewhere, and hands it
//! back, until there is a value or an error.
//!
//! ```text
//! request ─► finish reason ─► syntax ─► shape ─► semantics ─► value
//!    ▲             └────────────┴─────────┴─────────┘
//!    └── more room | reminder | mend | correct | parts ◄┴─► error, at the cap or when no request can help
//! ```

use std::sync::Arc;
use std::time::Duration;

use super::patch::Patch;
use super::repetition::is_looping;
use super::{Attempt, Error, Purpose, Report, Settings, prompt};
use crate::check::{IssueKind, Layer, ParseError};
use crate::model::*;
use crate::read::{Assessment, Reader};
use crate::shape::blueprint::Template;
use crate::shape::{Kind, Shape};
use crate::source::{Attachment, Message, Role};

/// Reads a reply as the caller's type, and keeps the value if there is one.
pub(crate) type ReadAs<'r> =
    dyn FnMut(Reader, &Shape, &str, Option<&str>) -> Assessment<()> + Send + 'r;

/// The limit after a cut-off, when none was set and the server reported no usage.
const ASSUMED_OUTPUT_LIMIT: u32 = 2_048;

enum Ask {
    First,
    MoreRoom,
    Reminder,
    Whole {
        reply: String,
        error: ParseError,
        with_source: bool,
    },
    Parts {
        patch: Patch,
        error: ParseError,
    },
}

pub(crate) struct Machine {
    shape: Arc<Shape>,
    pub lowered: Arc<Shape>,
    pub settings: Arc<Settings>,
    pub source: Option<String>,
    pub attachments: Vec<Attachment>,
    /// Texts, each with its answer as JSON.
    pub examples: Vec<(String, String)>,
    pub report: Report,
    ask: Ask,
    /// Set by a cut-off, and kept from then on.
    raised_limit: Option<u32>,
    /// Hashes of the requests that were answered.
    asked: Vec<u64>,
}

fn hash(request: &Request) -> u64 {
    crate::shape::hash(request.messages.last().map(|message| &message.text))
}

impl Machine {
    pub fn new(shape: Arc<Shape>, settings: Arc<Settings>, source: Option<String>) -> Self {
        let (attachments, examples, asked) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            lowered: Arc::clone(&shape),
            shape,
            settings,
            source,
            attachments,
            examples,
            report: Report::default(),
            ask: Ask::First,
            raised_limit: None,
            asked,
        }
    }

    pub fn shape(&self) -> &Arc<Shape> {
        &self.shape
    }

    /// Whether the next reply is to be the whole value rather than parts of it.
    pub fn asks_for_whole(&self) -> bool {
        !matches!(self.ask, Ask::Parts { .. })
    }

    /// Ends the extraction.
    pub fn fail(&mut self, cause: &ModelError) -> Error {
        Error::of_extraction(
            self.shape.name().unwrap_or("value"),
            cause,
            std::mem::take(&mut self.report),
        )
    }

    /// The next request, or why the budget allows none.
    pub fn request(&mut self, support: ModeSupport) -> Result<Request, ModelError> {
        let is_blank = self
            .source
            .as_deref()
            .is_some_and(|text| text.trim_start_matches('\u{feff}').trim().is_empty());
        if is_blank && self.attachments.is_empty() && self.settings.instructions.is_none() {
            return Err(ModelError::new(
                ErrorKind::EmptyText,
                "the text is blank, so the model could only invent a value",
            ));
        }
        let shape = self.shape.lowered(support.dialect);
        match &self.ask {
            // The parts' schema is in the draft's dialect, which the server may not take.
            Ask::Parts { patch, error }
                if matches!(support.mode, Mode::Schema | Mode::Tool)
                    && patch.shape().dialect != support.dialect =>
            {
                self.ask = Ask::Whole {
                    reply: patch.draft().to_owned(),
                    error: error.clone(),
                    with_source: true,
                };
            }
            _ => {}
        }
        let (source, instructions) = (
            self.source.as_deref(),
            self.settings.instructions.as_deref(),
        );
        let message = |role, text| Message { role, text };
        let repair = |text| {
            vec![
                message(Role::System, prompt::repair_system(instructions)),
                message(Role::User, text),
            ]
        };
        let (messages, asked) = match &self.ask {
            Ask::Whole {
                reply,
                error,
                with_source,
            } => (
                repair(prompt::whole(
                    source.filter(|_| *with_source),
                    &shape,
                    reply,
                    error,
                )),
                &shape,
            ),
            Ask::Parts { patch, error } => {
                let was_unanswered = self
                    .report
                    .attempts
                    .last()
                    .is_some_and(Attempt::gave_no_parts);
                (
                    repair(prompt::parts(source, patch, error, was_unanswered)),
                    &patch.asked,
                )
            }
            ask => {
                let mut messages = vec![message(
                    Role::System,
                    prompt::system(&shape, instructions, !support.shows_schema),
                )];
                for (text, json) in &self.examples {
                    messages.extend([
                        message(Role::User, prompt::first(text, &shape, support.mode)),
                        message(Role::Assistant, shape.as_asked(json)),
                    ]);
                }
                let source = source.unwrap_or_default();
                let text = if matches!(ask, Ask::Reminder) {
                    prompt::reminder(source, &shape)
                } else {
                    prompt::first(source, &shape, support.mode)
                };
                messages.push(message(Role::User, text));
                (messages, &shape)
            }
        };
        let needs_source = !matches!(
            self.ask,
            Ask::Whole {
                with_source: false,
                ..
            }
        );
        let name = asked.name().unwrap_or("Output");
        let mut request =
            Request::new(messages).with_schema(support.mode, name, Arc::clone(asked.schema()));
        if needs_source {
            request.attachments = self.attachments.clone();
        }
        request.max_output_tokens = self.raised_limit.or(self.settings.max_output_tokens);
        request.temperature = self.settings.temperature;
        request.reasoning_effort = self.settings.reasoning_effort.clone();
        request.schema_is_input = support.shows_schema || support.mode == Mode::Tool;
        self.lowered = Arc::clone(asked);
        if !matches!(self.ask, Ask::First | Ask::MoreRoom) && self.asked.contains(&hash(&request)) {
            request
                .messages
                .iter_mut()
                .last()
                .into_iter()
                .for_each(|last| last.text += &prompt::insistence(self.asked.len() + 1));
        }
        self.within_budget(request)
    }

    /// Caps the output at what is left of the budget.
    fn within_budget(&self, mut request: Request) -> Result<Request, ModelError> {
        /// Most servers refuse a limit far above their own, so an ample budget sets none.
        const AMPLE: u64 = 8_192;
        let Some(budget) = self.settings.token_budget else {
            return Ok(request);
        };
        let (spent, input) = (
            self.report.usage().total(),
            request.estimated_input_tokens(),
        );
        let Some(left) = budget.checked_sub(spent + input).filter(|&left| left >= 16) else {
            let message = format!(
                "the next call needs about {input} tokens of input, and {spent} of the budget of {budget} are spent; raise `token_budget`"
            );
            return Err(ModelError::new(ErrorKind::Budget, message));
        };
        if left < request.max_output_tokens.map_or(AMPLE, u64::from) {
            request.max_output_tokens = u32::try_from(left).ok();
        }
        Ok(request)
    }

    /// Starts from a reply that the caller has. `Ok(true)` means that `read` has the value.
    pub fn given(&mut self, text: String, read: &mut ReadAs) -> Result<bool, ModelError> {
        let shape = Arc::clone(&self.shape);
        self.judge(
            Purpose::Given,
            Mode::Prompt,
            &shape,
            Reply::new(text),
            Duration::ZERO,
            read,
        )
    }

    /// Takes the reply to `request`. `Ok(true)` means that `read` has the value.
    pub fn receive(
        &mut self,
        request: &Request,
        reply: Reply,
        elapsed: Duration,
        read: &mut ReadAs,
    ) -> Result<bool, ModelError> {
        let (purpose, shape) = match &self.ask {
            Ask::First => (Purpose::First, &self.lowered),
            Ask::MoreRoom => (Purpose::MoreRoom, &self.lowered),
            Ask::Reminder => (Purpose::Reminder, &self.lowered),
            Ask::Whole { with_source, .. } => (
                if *with_source {
                    Purpose::Correct
                } else {
                    Purpose::Mend
                },
                &self.lowered,
            ),
            Ask::Parts { patch, .. } => (Purpose::Parts(patch.paths()), patch.shape()),
        };
        if reply.finish == Finish::CutOff {
            let used = u32::try_from(reply.usage.output)
                .ok()
                .filter(|&used| used > 0);
            let limit = request
                .max_output_tokens
                .or(used.map(|used| used.max(ASSUMED_OUTPUT_LIMIT / 8)));
            self.raised_limit = Some(limit.unwrap_or(ASSUMED_OUTPUT_LIMIT).saturating_mul(2));
        }
        let accepted = self.judge(
            purpose,
            request.mode,
            &Arc::clone(shape),
            reply,
            elapsed,
            read,
        )?;
        if !accepted {
            self.asked.push(hash(request));
        }
        Ok(accepted)
    }

    fn judge(
        &mut self,
        purpose: Purpose,
        mode: Mode,
        shape: &Arc<Shape>,
        reply: Reply,
        elapsed: Duration,
        read: &mut ReadAs,
    ) -> Result<bool, ModelError> {
        let Reply {
            text,
            finish,
            usage,
            ..
        } = reply;
        let mut attempt = Attempt {
            purpose,
            mode,
            reply: text,
            merged: None,
            finish,
            fixes: Vec::new(),
            error: None,
            usage,
            elapsed,
        };
        let unread =
            |layer, message: &str| Some(ParseError::whole(layer, message, IssueKind::NoAnswer));
        match &attempt.finish {
            Finish::Complete => {
                if let Ask::Parts { patch, .. } = &self.ask {
                    attempt.merged = patch.merge(&attempt.reply, self.settings.reader);
                }
                let text = attempt.merged.as_ref().unwrap_or(&attempt.reply);
                let reading = read(self.settings.reader, shape, text, self.source.as_deref());
                (attempt.fixes, attempt.error) = (reading.fixes, reading.result.err());
                // A reply without the parts was never meant as the whole, so the draft's issues stand.
                if let (Ask::Parts { error: earlier, .. }, None, Some(error)) =
                    (&self.ask, &attempt.merged, &mut attempt.error)
                    && error.layer() == Layer::Shape
                {
                    error.clone_from(earlier);
                }
            }
            Finish::CutOff | Finish::ContextFull => {
                attempt.error = unread(Layer::Truncated, "the reply was cut off")
            }
            Finish::Malformed(reason) => {
                attempt.error = unread(
                    Layer::Syntax,
                    &format!("the server discarded the reply: {reason}"),
                )
            }
            Finish::Refused(_) | Finish::Filtered(_) | Finish::Failed(_) => {}
        }
        let next = (!attempt.is_accepted()).then(|| self.next_ask(&attempt, shape));
        self.report.attempts.push(attempt);
        let Some(next) = next else { return Ok(true) };
        self.ask = next?;
        Ok(false)
    }

    fn next_ask(&mut self, attempt: &Attempt, shape: &Arc<Shape>) -> Result<Ask, ModelError> {
        let error = usable(attempt)?;
        let invalid =
            |advice: &str| ModelError::new(ErrorKind::Invalid, format!("{error}\n{advice}"));
        let has = |cause| error.issues().iter().any(|issue| issue.kind() == cause);
        if has(IssueKind::Uncheckable) {
            return Err(invalid("No other reply can mend this."));
        }
        if self.report.attempts.len() >= self.settings.max_repairs as usize {
            return Err(invalid(match attempt.finish {
                Finish::CutOff => "Try a higher `max_output_tokens`.",
                _ => {
                    "Try describing the field in a doc comment, `instructions`, a higher `max_repairs` or a stronger model."
                }
            }));
        }
        let previous = std::mem::replace(&mut self.ask, Ask::First);
        let text = attempt.merged.as_ref().unwrap_or(&attempt.reply);
        let whole = |reply: &str, error: &ParseError, with_source| Ask::Whole {
            reply: reply.to_owned(),
            error: error.clone(),
            with_source,
        };
        let is_form_only = error.issues().iter().all(|issue| {
            matches!(
                issue.kind(),
                IssueKind::Punctuation | IssueKind::UnknownKey | IssueKind::MisspeltKey
            )
        }) && has_enough_members(shape, text);

        if self.source.is_none() {
            return match previous {
                Ask::Whole { .. } | Ask::Parts { .. }
                    if (has(IssueKind::NoAnswer) || has(IssueKind::CutOff)) =>
                {
                    Ok(previous)
                }
                _ if has(IssueKind::Missing)
                    || has(IssueKind::Omitted)
                    || has(IssueKind::TooShort)
                    || error.layer() == Layer::Truncated
                    || ((has(IssueKind::NoAnswer) || has(IssueKind::CutOff))
                        && error.layer() == Layer::Shape)
                    || text.trim().is_empty() =>
                {
                    Err(invalid(
                        "The reply lacks data that the model could only invent: pass the text with `.source(text)`.",
                    ))
                }
                _ => Ok(whole(text, error, !is_form_only)),
            };
        }
        let is_custom = matches!(shape.repair_prompt, Some(Template::Custom(_)));
        Ok(match previous {
            _ if attempt.finish == Finish::CutOff => Ask::MoreRoom,
            // The reply gave none of the parts, so the draft and its faults stand.
            Ask::Parts { patch, error } if attempt.merged.is_none() => Ask::Parts { patch, error },
            _ if (has(IssueKind::NoAnswer) || has(IssueKind::CutOff)) => Ask::Reminder,
            // The model copies the reply that it is shown, so it is asked afresh.
            Ask::Whole {
                error: earlier,
                with_source: true,
                ..
            } if earlier.issues() == error.issues() && !is_custom => Ask::Reminder,
            _ if is_form_only && attempt.purpose != Purpose::Mend => whole(text, error, false),
            _ if is_custom => whole(text, error, true),
            _ => match error
                .answer()
                .and_then(|answer| Patch::new(shape, &text[answer], error))
            {
                Some(patch) => Ask::Parts {
                    patch,
                    error: error.clone(),
                },
                None => whole(text, error, true),
            },
        })
    }
}

/// The attempt's issues, unless its finish reason ends the extraction.
fn usable(attempt: &Attempt) -> Result<&ParseError, ModelError> {
    let (kind, message) = match (&attempt.finish, &attempt.error) {
        (Finish::ContextFull, _) => (
            ErrorKind::ContextFull,
            "the model's context filled up; shorten the text or use a larger context".to_owned(),
        ),
        (Finish::CutOff, _) if is_looping(&attempt.reply) => (
            ErrorKind::Repeating,
            "the model repeated itself until it was cut off; try another temperature or a stronger model"
                .to_owned(),
        ),
        (_, Some(error)) => return Ok(error),
        (Finish::Refused(reason), _) => (ErrorKind::Refused, format!("the model refused: {reason}")),
        (Finish::Filtered(reason), _) => {
            (ErrorKind::Filtered, format!("a content filter stopped the reply: {reason}"))
        }
        (Finish::Failed(reason), _) => {
            (ErrorKind::Other, format!("the server ended the reply with a failure: {reason}"))
        }
        (finish, None) => (ErrorKind::Other, finish.to_string()),
    };
    Err(ModelError::new(kind, message))
}

/// A reply that is not JSON may also lack a field, which a mend without the source would invent.
fn has_enough_members(shape: &Shape, text: &str) -> bool {
    let Kind::Object(object) = &shape[shape.root].kind else {
        return true;
    };
    text.matches([':', '：']).count() >= object.required
}
