//! The loop, whatever the type. A driver asks for the next [`Request`], gets a [`Reply`] from
//! somewhere and hands it back, until there is a value or an error.
//!
//! ```text
//! request ─► judge: finish reason, syntax, shape, rules, faithfulness ─► value
//!    ▲                              │
//!    └───────────── policy ◄────────┘───► error, at the cap or when no request can help
//! ```

mod failure;
#[cfg(feature = "chunks")]
mod harvest;
mod inquiry;
mod rejection;
mod state;
mod succession;
mod value;

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub(crate) use self::state::State;
use self::state::{Phase, Sent, Written};
use self::succession::Legacy;
use super::ask::Ask;
use super::compose::Composer;
use super::context::{Context, ReadAs};
use super::draft::Draft;
use super::error::Error;
use super::input::{Input, Scope};
use super::judge::{Judgement, judge};
use super::policy::{self, Next, Progress, Situation};
use super::repetition::RunOn;
use super::report::{Attempt, Purpose};
use super::salvage;
use super::settings::Settings;
use super::target;
use crate::advice::Advice;
use crate::model::{ErrorKind, Finish, Mode, ModeSupport, ModelError, Reply, Request};
use crate::shape::{Dialect, Shape};
use crate::source::{Attachment, Source};

/// How a reply is read that no request was made for: as the type is declared.
const AS_DECLARED: ModeSupport = ModeSupport::new(Mode::Prompt, Dialect::FULL);

/// Whether a reply led to the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The reader has it. It stands at this place in the last attempt's text.
    Accepted(Range<usize>),
    /// The text has nothing, and the reader has the type's value for that.
    Empty,
    AskAgain,
}

pub(crate) struct Machine {
    shape: Arc<Shape>,
    pub state: State,
    source: OnceLock<Option<Arc<Source>>>,
    /// A chunk's list was closed here rather than by the model.
    pub has_stopped_list: bool,
    /// A chain is never saved, so this is not in the state.
    legacy: Legacy,
}

impl Machine {
    pub fn new(
        shape: Arc<Shape>,
        input: Input,
        modes: &[ModeSupport],
        settings: Arc<Settings>,
    ) -> Self {
        Self::resume(shape, State::new(input, modes, settings))
    }

    pub fn resume(shape: Arc<Shape>, state: State) -> Self {
        Self {
            shape,
            state,
            source: OnceLock::new(),
            has_stopped_list: false,
            legacy: Legacy::default(),
        }
    }

    pub fn shape(&self) -> &Arc<Shape> {
        &self.shape
    }

    pub fn attach(&mut self, attachment: Attachment) {
        self.state.input.attach(attachment);
        self.source = OnceLock::new();
    }

    /// Starts with other wording than usual, so that the same model may give another answer.
    pub fn reword(&mut self) {
        self.state.ask = Ask::Reminder;
    }

    fn source(&self) -> Option<&Arc<Source>> {
        self.source
            .get_or_init(|| self.state.input.source().map(Arc::new))
            .as_ref()
    }

    fn context(&self) -> Context<'_> {
        Context {
            shape: &self.shape,
            reader: self.state.settings.effective_reader(),
            source: self.source().map(Arc::as_ref),
            draft: self.state.draft.as_ref(),
            ask: &self.state.ask,
        }
    }

    /// The mode of the next request.
    pub fn support(&self) -> Result<ModeSupport, ModelError> {
        self.state.ladder.current(self.state.settings.mode)
    }

    /// The shape of the next reply, if that is to be the whole value.
    pub fn whole_shape(&self) -> Option<Arc<Shape>> {
        let is_whole = self.state.ask != Ask::Parts && !self.is_inquiring();
        let support = self.support().ok().filter(|_| is_whole)?;
        Some(target::asked(&self.shape, support))
    }

    /// The next request. Until its reply is received, this gives the same one.
    pub fn request(&mut self) -> Result<Request, ModelError> {
        let State {
            settings,
            input,
            report,
            spent_asks,
            ask,
            budget,
            phase,
            ..
        } = &self.state;
        let support = self.support()?;
        let composer = Composer {
            context: self.context(),
            input,
            settings,
            support,
        };
        let request = match (self.inquiry(&composer), phase) {
            (Some(inquiry), _) => {
                budget.allow(&inquiry, settings)?;
                inquiry
            }
            (None, Phase::Failed { cause, .. }) => return Err(cause.clone()),
            (None, Phase::Accepted(_) | Phase::Empty) => {
                return Err(misuse(
                    "the session has given its value; `reject` reopens it",
                ));
            }
            (None, Phase::Open) if input.is_blank() && settings.instructions.is_none() => {
                let message = "the text is blank, so the model could only invent a value";
                return Err(ModelError::new(ErrorKind::EmptyText, message));
            }
            (None, Phase::Open) => {
                let repeats = spent_asks.iter().filter(|spent| *spent == ask).count();
                let mut request = composer.request(report, repeats);
                budget.fit(&mut request, settings)?;
                request
            }
        };
        self.state.sent = Some(Sent {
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
        if let Some(sent) = &mut self.state.sent {
            sent.max_output_tokens = limit;
        }
    }

    fn sent(&self) -> Result<Sent, ModelError> {
        self.state
            .sent
            .ok_or_else(|| misuse("no request is waiting for an answer; call `request` first"))
    }

    /// Starts from a reply that the caller has.
    pub fn given(&mut self, text: String, read: &mut ReadAs) -> Result<Verdict, ModelError> {
        let attempt = Attempt::new(
            Purpose::Given,
            Mode::Prompt,
            Reply::new(text),
            Duration::ZERO,
        );
        self.take(attempt, AS_DECLARED, None, read);
        self.verdict()
    }

    /// Takes the reply to the last request.
    pub fn receive(
        &mut self,
        mut reply: Reply,
        elapsed: Duration,
        read: &mut ReadAs,
    ) -> Result<Verdict, ModelError> {
        let sent = self.sent()?;
        self.state.sent = None;
        if self.state.settings.token_budget.is_some() {
            self.state.budget.charge(&reply, sent.estimated_input);
        }
        if self.is_inquiring() {
            self.take_inquiry(&reply, elapsed, read);
            return self.verdict();
        }
        let mut run_on = None;
        if reply.finish == Finish::CutOff {
            let mut watch = self.new_list_watch();
            run_on = watch.as_mut().and_then(|watch| watch.push(&reply.text));
            if run_on == Some(RunOn::Exhausted)
                && let Some(closed) = watch.and_then(|watch| watch.closed())
            {
                reply.text = closed;
                reply.finish = Finish::Complete;
                reply.tokens.clear();
                self.has_stopped_list = true;
            } else if run_on.is_none() {
                self.state.budget.raise(sent.max_output_tokens, &reply);
            }
        } else if !matches!(self.state.ask, Ask::First | Ask::MoreRoom) {
            self.state.spent_asks.push(self.state.ask.clone());
        }
        let attempt = Attempt::new(self.purpose(), sent.support.mode, reply, elapsed);
        self.take(attempt, sent.support, run_on, read);
        self.doubt_presence(sent.support, run_on);
        self.verdict()
    }

    fn verdict(&self) -> Result<Verdict, ModelError> {
        match &self.state.phase {
            _ if self.is_inquiring() => Ok(Verdict::AskAgain),
            Phase::Open => Ok(Verdict::AskAgain),
            Phase::Accepted(answer) => Ok(Verdict::Accepted(answer.clone())),
            Phase::Empty => Ok(Verdict::Empty),
            Phase::Failed { cause, .. } => Err(cause.clone()),
        }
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
        support: ModeSupport,
        run_on: Option<RunOn>,
        read: &mut ReadAs,
    ) {
        let judgement = judge(self.context(), support, &mut attempt, read);
        let attempts = &mut self.state.report.attempts;
        if attempt.answer.is_some()
            && matches!(judgement, Judgement::Accepted(_) | Judgement::Faulty(..))
        {
            self.state.written = Some(Written {
                attempt: attempts.len(),
                support,
            });
        }
        attempts.push(attempt);
        let progress = match judgement {
            Judgement::Accepted(answer) => {
                self.state.phase = Phase::Accepted(answer);
                return self.hold_to_earlier_reading();
            }
            Judgement::Nothing => return self.end_with_nothing(Some(read)),
            Judgement::Faulty(draft, _) => self.replace_draft(draft),
            Judgement::Unusable => Progress::None,
            Judgement::Unfaithful(motive) => Progress::Unfaithful(motive),
            Judgement::Declined(path) => Progress::Declined(path),
        };
        self.go_on(progress, run_on, Some(read));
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
    fn go_on(&mut self, progress: Progress, run_on: Option<RunOn>, read: Option<&mut ReadAs>) {
        let attempt = self
            .state
            .report
            .attempts
            .last()
            .expect("an attempt was just added");
        let next = match (policy::ended_by_finish(attempt, run_on), &attempt.error) {
            (Some(cause), _) => Next::End(cause),
            _ if self.needs_less_text(attempt) => Next::End(ModelError::new(
                ErrorKind::OutputLimit,
                "the reply was cut off",
            )),
            (None, None) => Next::End(ModelError::other(&attempt.finish)),
            (None, Some(error)) => policy::decide(&Situation {
                context: self.context(),
                attempt,
                error,
                progress,
                has_repairs_left: self.state.calls_left() > 0,
            }),
        };
        self.state.phase = match next {
            Next::Ask(ask) => {
                self.state.ask = ask;
                Phase::Open
            }
            Next::Nothing => return self.end_with_nothing(read),
            Next::End(cause) => Phase::Failed {
                cause,
                source_breaks_rule: false,
            },
            Next::SourceBreaksRule(cause) => Phase::Failed {
                cause,
                source_breaks_rule: true,
            },
        };
    }

    /// The text has no value of the type. That is `None` or an empty list where the type allows it.
    fn end_with_nothing(&mut self, read: Option<&mut ReadAs>) {
        self.state.report.found_nothing = true;
        self.state.draft = None;
        let empty = target::empty_value(&self.shape).zip(read);
        let reader = self.state.settings.effective_reader();
        let has_value =
            empty.is_some_and(|(json, read)| read(reader, &self.shape, json, None).result.is_ok());
        self.state.phase = if has_value {
            Phase::Empty
        } else {
            let message = format!("the text has none{}", Advice::AskForOption);
            Phase::Failed {
                cause: ModelError::new(ErrorKind::NotFound, message),
                source_breaks_rule: false,
            }
        };
    }

    fn source_breaks_rule(&self) -> bool {
        matches!(
            self.state.phase,
            Phase::Failed {
                source_breaks_rule: true,
                ..
            }
        )
    }

    /// The error of an extraction that `cause` has ended.
    pub fn error(&self, cause: ModelError, read: &mut ReadAs) -> Error {
        let name = self.shape.name().unwrap_or("value");
        // A value that was accepted is newer than any draft. It is here because its check never ended.
        let (as_read, items) = match self.accepted_answer() {
            Some(unchecked) => (Some(unchecked.tree.to_string()), Vec::new()),
            None => {
                let draft = self.state.draft.as_ref();
                let as_read = draft.map(|draft| draft.json().to_owned());
                (as_read, salvage::items(self.context(), read))
            }
        };
        let report = self.state.report.clone();
        Error::of_extraction(name, cause, report, as_read, self.source_breaks_rule())
            .with_items(items)
    }

    /// A reply that says nothing before it is cut off has spent its room on reasoning.
    fn needs_less_text(&self, attempt: &Attempt) -> bool {
        matches!(
            self.state.input.scope,
            Scope::Chunk {
                is_divisible: true,
                ..
            }
        ) && attempt.finish == Finish::CutOff
            && !attempt.reply.trim().is_empty()
    }
}

fn misuse(message: &str) -> ModelError {
    ModelError::new(ErrorKind::Config, message)
}
