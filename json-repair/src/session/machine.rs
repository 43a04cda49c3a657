//! The loop, whatever the type. A driver asks for the next [`Request`], gets a [`Reply`] from
//! somewhere and hands it back, until there is a value or an error.
//!
//! ```text
//! request ─► judge: finish reason, syntax, shape, rules, faithfulness ─► value
//!    ▲                              │
//!    └───────────── policy ◄────────┘───► error, at the cap or when no request can help
//! ```

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ask::Ask;
use super::budget::Budget;
use super::compose::compose;
use super::context::{Context, ReadAs};
use super::draft::{Answer, Draft};
use super::error::Error;
use super::input::Input;
use super::judge::{Judgement, judge};
use super::ladder::Ladder;
use super::policy::{self, Next, Progress, Situation};
use super::report::{Attempt, Purpose, Report};
use super::settings::Settings;
use crate::check::{Issue, Layer, ParseError};
use crate::model::{ErrorKind, Finish, Mode, ModeSupport, ModelError, Reply, Request};
use crate::shape::{Dialect, Shape};
use crate::source::{Attachment, Source};

/// All that a saved session holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub settings: Arc<Settings>,
    pub input: Input,
    pub report: Report,
    ladder: Ladder,
    budget: Budget,
    ask: Ask,
    /// The earlier asks that the next one would repeat, and so buy the same reply.
    spent_asks: Vec<Ask>,
    draft: Option<Draft>,
    phase: Phase,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    /// The next thing to do is to make a request.
    Ready,
    Waiting(Sent),
    /// The last attempt gave the value, which is at `answer` in its text, in this dialect.
    Accepted {
        answer: Range<usize>,
        dialect: Dialect,
    },
    Failed {
        cause: ModelError,
        source_breaks_rule: bool,
    },
}

/// What has to be known of a request when its reply comes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sent {
    support: ModeSupport,
    max_output_tokens: Option<u32>,
    /// 0 unless there is a budget.
    estimated_input: u64,
}

/// Whether a reply gave the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The reader has it. It stands at this place in the attempt's text.
    Accepted(Range<usize>),
    AskAgain,
}

pub(crate) struct Machine {
    shape: Arc<Shape>,
    pub state: State,
    source: OnceLock<Option<Source>>,
}

impl Machine {
    pub fn new(
        shape: Arc<Shape>,
        text: Option<Arc<str>>,
        modes: &[ModeSupport],
        settings: Arc<Settings>,
    ) -> Self {
        let state = State {
            settings,
            input: Input {
                text,
                ..Input::default()
            },
            report: Report::default(),
            ladder: Ladder::new(modes),
            budget: Budget::default(),
            ask: Ask::First,
            spent_asks: Vec::new(),
            draft: None,
            phase: Phase::Ready,
        };
        Self::resume(shape, state)
    }

    pub fn resume(shape: Arc<Shape>, state: State) -> Self {
        Self {
            shape,
            state,
            source: OnceLock::new(),
        }
    }

    pub fn shape(&self) -> &Arc<Shape> {
        &self.shape
    }

    pub fn attach(&mut self, attachment: Attachment) {
        self.state.input.attach(attachment);
        self.source = OnceLock::new();
    }

    fn context(&self) -> Context<'_> {
        Context {
            shape: &self.shape,
            reader: self.state.settings.reader,
            source: self
                .source
                .get_or_init(|| self.state.input.source())
                .as_ref(),
            draft: self.state.draft.as_ref(),
            ask: &self.state.ask,
        }
    }

    /// The mode of the next request.
    pub fn support(&self) -> Result<ModeSupport, ModelError> {
        self.state.ladder.current(self.state.settings.mode)
    }

    /// The shape of the next reply, unless that is to be only parts of the value.
    pub fn whole_shape(&self) -> Option<Arc<Shape>> {
        let support = self
            .support()
            .ok()
            .filter(|_| self.state.ask != Ask::Parts)?;
        Some(self.shape.lowered(support.dialect))
    }

    /// The next request. Until its reply is received, this gives the same one.
    pub fn request(&mut self) -> Result<Request, ModelError> {
        match &self.state.phase {
            Phase::Failed { cause, .. } => return Err(cause.clone()),
            Phase::Accepted { .. } => {
                return Err(misuse(
                    "the session has given its value; `reject` reopens it",
                ));
            }
            Phase::Ready | Phase::Waiting(_) => {}
        }
        let State {
            settings,
            input,
            report,
            spent_asks,
            ask,
            budget,
            ..
        } = &self.state;
        if input.is_blank() && settings.instructions.is_none() {
            let message = "the text is blank, so the model could only invent a value";
            return Err(ModelError::new(ErrorKind::EmptyText, message));
        }
        let support = self.support()?;
        let mut request = compose(
            self.context(),
            input,
            settings,
            support,
            report,
            spent_asks.iter().filter(|spent| *spent == ask).count(),
        );
        budget.fit(&mut request, settings)?;
        self.state.phase = Phase::Waiting(Sent {
            support,
            max_output_tokens: request.max_output_tokens,
            estimated_input: settings
                .token_budget
                .map_or(0, |_| request.estimated_input_tokens()),
        });
        Ok(request)
    }

    /// Notes that the request went out with this output limit, which a job's budget may have set.
    pub fn sent_with_limit(&mut self, limit: Option<u32>) {
        if let Phase::Waiting(sent) = &mut self.state.phase {
            sent.max_output_tokens = limit;
        }
    }

    fn sent(&self) -> Result<Sent, ModelError> {
        match self.state.phase {
            Phase::Waiting(sent) => Ok(sent),
            _ => Err(misuse(
                "no request is waiting for an answer; call `request` first",
            )),
        }
    }

    /// Starts from a reply that the caller has.
    pub fn given(&mut self, text: String, read: &mut ReadAs) -> Result<Verdict, ModelError> {
        let attempt = Attempt::new(
            Purpose::Given,
            Mode::Prompt,
            Reply::new(text),
            Duration::ZERO,
        );
        self.take(attempt, Dialect::FULL, read)
    }

    /// Takes the reply to the last request.
    pub fn receive(
        &mut self,
        reply: Reply,
        elapsed: Duration,
        read: &mut ReadAs,
    ) -> Result<Verdict, ModelError> {
        let sent = self.sent()?;
        let purpose = self.purpose();
        let state = &mut self.state;
        if state.settings.token_budget.is_some() {
            state.budget.charge(&reply, sent.estimated_input);
        }
        if reply.finish == Finish::CutOff {
            state.budget.raise(sent.max_output_tokens, &reply);
        } else if !matches!(state.ask, Ask::First | Ask::MoreRoom) {
            state.spent_asks.push(state.ask.clone());
        }
        let attempt = Attempt::new(purpose, sent.support.mode, reply, elapsed);
        self.take(attempt, sent.support.dialect, read)
    }

    fn purpose(&self) -> Purpose {
        match self.state.ask {
            Ask::First => Purpose::First,
            Ask::MoreRoom => Purpose::MoreRoom,
            Ask::Reminder => Purpose::Reminder,
            Ask::Mend(_) => Purpose::Mend,
            Ask::Correct(_) => Purpose::Correct,
            Ask::Parts => Purpose::Parts(
                self.context()
                    .question()
                    .map_or_else(Vec::new, |question| question.paths()),
            ),
        }
    }

    fn take(
        &mut self,
        mut attempt: Attempt,
        dialect: Dialect,
        read: &mut ReadAs,
    ) -> Result<Verdict, ModelError> {
        let judgement = judge(self.context(), dialect, &mut attempt, read);
        let dialect = if attempt.merged.is_some() {
            Dialect::FULL
        } else {
            dialect
        };
        self.state.report.attempts.push(attempt);
        let progress = match judgement {
            Judgement::Accepted(answer) => {
                self.state.phase = Phase::Accepted {
                    answer: answer.clone(),
                    dialect,
                };
                return Ok(Verdict::Accepted(answer));
            }
            Judgement::Faulty(draft) => self.replace_draft(draft),
            Judgement::Unusable => Progress::None,
            Judgement::Unfaithful(motive) => Progress::Unfaithful(motive),
            Judgement::Declined(path) => Progress::Declined(path),
        };
        self.go_on(progress)?;
        Ok(Verdict::AskAgain)
    }

    fn replace_draft(&mut self, draft: Draft) -> Progress {
        let earlier = self
            .state
            .draft
            .as_ref()
            .map(|earlier| earlier.error.issues());
        let has_same_issues = earlier == Some(draft.error.issues());
        self.state.draft = Some(draft);
        if has_same_issues {
            return Progress::SameIssues;
        }
        // A question about other issues is another question.
        self.state.spent_asks.retain(|ask| *ask != Ask::Parts);
        Progress::NewDraft
    }

    /// Decides what follows the last attempt, which gave no value.
    fn go_on(&mut self, progress: Progress) -> Result<(), ModelError> {
        let attempts = &self.state.report.attempts;
        let attempt = attempts.last().expect("an attempt was just added");
        let next = match (policy::ended_by_finish(attempt), &attempt.error) {
            (Some(cause), _) => Next::End(cause),
            (None, None) => Next::End(ModelError::other(&attempt.finish)),
            (None, Some(error)) => policy::decide(&Situation {
                context: self.context(),
                attempt,
                error,
                progress,
                has_repairs_left: attempts.len() <= self.state.settings.max_repairs as usize,
            }),
        };
        let (cause, source_breaks_rule) = match next {
            Next::Ask(ask) => {
                self.state.ask = ask;
                self.state.phase = Phase::Ready;
                return Ok(());
            }
            Next::End(cause) => (cause, false),
            Next::SourceBreaksRule(cause) => (cause, true),
        };
        self.state.phase = Phase::Failed {
            cause: cause.clone(),
            source_breaks_rule,
        };
        Err(cause)
    }

    /// Takes back the value that the last reply gave, for issues that were found elsewhere.
    pub fn reject(&mut self, issues: Vec<Issue>) -> Result<(), ModelError> {
        let state = &mut self.state;
        let (Phase::Accepted { answer, dialect }, Some(attempt)) =
            (&state.phase, state.report.attempts.last_mut())
        else {
            return Err(misuse("there is no value to reject"));
        };
        if issues.is_empty() {
            return Err(misuse("a value cannot be rejected without an issue"));
        }
        let error = ParseError::new(Layer::Semantic, issues, 0);
        attempt.error = Some(error.clone());
        let text = attempt.merged.as_ref().unwrap_or(&attempt.reply);
        let asked = self.shape.lowered(*dialect);
        let progress = match Answer::new(
            text,
            answer.clone(),
            &asked,
            &self.shape,
            state.settings.reader,
        ) {
            Some(answer) => self.replace_draft(Draft::new(answer, error)),
            None => Progress::None,
        };
        self.go_on(progress)
    }

    /// Takes the error that came in place of a reply. `Ok` means that another request may work,
    /// in a weaker mode or with a lower limit.
    pub fn failed(&mut self, error: ModelError) -> Result<(), ModelError> {
        let sent = self.sent()?;
        let state = &mut self.state;
        // Some servers count the output limit into the context before they start.
        let is_about_limit = error.kind() == ErrorKind::OutputLimit
            || (error.kind() == ErrorKind::ContextFull && error.status().is_some());
        match (error.kind(), sent.max_output_tokens) {
            (ErrorKind::ModeRejected | ErrorKind::SchemaRejected, _) => {
                if self.step_down(error.to_string()) {
                    return Ok(());
                }
                Err(error.advising("`Mode::Auto` finds a mode that it takes"))
            }
            (_, Some(_)) if is_about_limit && state.budget.is_raised() => {
                let message = "the reply was cut off at the most that the model can write; \
                               ask for less at a time, or use a model with more room";
                Err(ModelError::new(ErrorKind::Invalid, message).with_source(error))
            }
            (_, Some(limit)) if is_about_limit => state
                .budget
                .lower(limit, &state.settings)
                .map(drop)
                .ok_or(error),
            _ => Err(error),
        }
    }

    /// Goes to the next weaker mode, and says whether there was one.
    pub fn step_down(&mut self, reason: String) -> bool {
        let can_step_down = self.state.ladder.can_step_down(self.state.settings.mode);
        let Some(refused) = self.support().ok().filter(|_| can_step_down) else {
            return false;
        };
        self.state.report.refused_modes.push((refused.mode, reason));
        self.state.ladder.step_down();
        self.state.phase = Phase::Ready;
        true
    }

    /// The error of an extraction that `cause` has ended.
    pub fn error(&self, cause: ModelError) -> Error {
        let source_breaks_rule = matches!(
            self.state.phase,
            Phase::Failed {
                source_breaks_rule: true,
                ..
            }
        );
        let name = self.shape.name().unwrap_or("value");
        let as_read = self
            .state
            .draft
            .as_ref()
            .map(|draft| draft.json().to_owned());
        Error::of_extraction(
            name,
            cause,
            self.state.report.clone(),
            as_read,
            source_breaks_rule,
        )
    }
}

fn misuse(message: &str) -> ModelError {
    ModelError::new(ErrorKind::Config, message)
}
