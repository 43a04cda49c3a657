//! What became of one input.

use json_repair::session::Reason;
use json_repair::{Error, ErrorKind, Evidence, Extracted, Handover, Path, Report, Usage};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::advice::for_the_shell;
use crate::input::{Input, on_one_line};

/// What the library gives for a text.
pub type Answer = Result<Extracted<Box<RawValue>>, Error>;

/// The kind of error of an input that has no text.
pub const UNREADABLE: &str = "unreadable";

// These are kinds of the library, as they serialize.
pub const CONFIG: &str = "config";
pub const NOT_TRIED: &str = "not_tried";
pub const NOT_FOUND: &str = "not_found";

/// This is stored in the journal of `--out`, so a change to it needs a new version there.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub id: Box<RawValue>,
    /// `null` if there is an error.
    pub value: Box<RawValue>,
    pub error: Option<Failure>,
    pub calls: usize,
    /// `None` if the server did not count them.
    pub tokens: Option<u64>,
    pub fields: Vec<Field>,
    /// Which `--model` of this run had the last word, if any was asked.
    #[serde(skip)]
    pub model: Option<usize>,
    /// The models of this run that handed the text on.
    #[serde(skip)]
    pub handovers: Vec<Handover>,
    /// It was left when the error of another text ended the job.
    #[serde(skip)]
    pub is_left_over: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub kind: String,
    pub message: String,
    /// What was read before a check or a chunk failed.
    pub as_read: Option<Box<RawValue>>,
    pub cause: Cause,
}

/// What would have to change for a text that failed to give a value.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Nothing in the job: it met an outage, a bad key or the end of a budget.
    Passing,
    /// The input, which has no text to send.
    Input,
    /// The model or its settings.
    Call,
}

#[derive(Serialize, Deserialize)]
pub struct Field {
    pub path: String,
    /// Bytes of the user's text.
    pub span: Option<(usize, usize)>,
    pub confidence: f32,
    /// As JSON.
    pub value: String,
    /// The text lacks it, although it is no choice, bool or absence.
    pub is_missing: bool,
    #[serde(skip)]
    pub steps: Path,
}

impl Record {
    pub fn new(input: &Input, answer: Answer) -> Self {
        let mut record = Self::without_value(input);
        if record.error.is_some() {
            return record;
        }
        match answer {
            Ok(done) => {
                record.count_calls(&done.report);
                record.handovers = done.report.handovers;
                record.value = on_one_line(done.value.get());
                let fields = done.fields.into_iter();
                record.fields = fields
                    .map(|field| Field::new(field, input.bytes_skipped()))
                    .collect();
            }
            Err(error) => {
                record.count_calls(error.report());
                record.error = Some(Failure::new(&error));
            }
        }
        record
    }

    /// For an input that was left when the job ended early.
    pub fn not_tried(input: &Input, reason: &str) -> Self {
        let mut record = Self::without_value(input);
        record.is_left_over = record.error.is_none();
        record.error.get_or_insert_with(|| Failure {
            kind: NOT_TRIED.to_owned(),
            message: format!("the job stopped first: {reason}"),
            as_read: None,
            cause: Cause::Passing,
        });
        record
    }

    /// It has an error only if the input has no text.
    fn without_value(input: &Input) -> Self {
        let error = input.text.as_ref().err().map(|cause| Failure {
            kind: UNREADABLE.to_owned(),
            message: format!("{}: {cause}", input.place),
            as_read: None,
            cause: Cause::Input,
        });
        Self {
            id: input.id.clone(),
            value: RawValue::NULL.to_owned(),
            error,
            calls: 0,
            tokens: Some(0),
            fields: Vec::new(),
            model: None,
            handovers: Vec::new(),
            is_left_over: false,
        }
    }

    fn count_calls(&mut self, report: &Report) {
        let attempts = report.attempts.iter().map(|attempt| attempt.usage);
        let mut usages = attempts.chain(report.inquiries.iter().map(|inquiry| inquiry.usage));
        let is_counted = usages.all(Usage::is_counted);
        self.calls = report.calls();
        self.tokens = is_counted.then(|| report.usage().total());
        self.model = (self.calls > 0).then(|| report.link());
    }

    /// That of the most doubtful field.
    pub fn confidence(&self) -> f32 {
        self.fields
            .iter()
            .map(|field| field.confidence)
            .fold(1.0, f32::min)
    }
}

impl Failure {
    fn new(error: &Error) -> Self {
        let kind = serde_json::to_value(error.kind()).expect("a kind is JSON");
        Self {
            kind: kind.as_str().unwrap_or("other").to_owned(),
            message: for_the_shell(error),
            as_read: error.as_read().map(on_one_line),
            cause: Cause::of(error),
        }
    }
}

impl Cause {
    fn of(error: &Error) -> Self {
        // The error's own kind is that of a document's first failed chunk, and of a chain's last model.
        let mut chunks = error.failed_chunks().iter();
        let has_passing_chunk = chunks.any(|chunk| Self::of(&chunk.error) == Self::Passing);
        let was_a_model_down = error.report().handovers.iter().any(|handover| {
            matches!(handover.reason, Reason::Failed(kind) if kind.is_transient() || kind.is_fatal())
        });
        if has_passing_chunk || was_a_model_down {
            return Self::Passing;
        }
        Self::of_kind(error.kind())
    }

    /// A kind that is not known to last is tried again, since that can lose nothing.
    fn of_kind(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::EmptyText => Self::Input,
            ErrorKind::Invalid
            | ErrorKind::NotFound
            | ErrorKind::Refused
            | ErrorKind::Filtered
            | ErrorKind::Repeating => Self::Call,
            _ => Self::Passing,
        }
    }
}

impl Field {
    fn new(field: json_repair::Field, offset: usize) -> Self {
        let range = field.evidence.range();
        Self {
            path: field.path.to_string(),
            span: range.map(|range| (range.start + offset, range.end + offset)),
            confidence: field.confidence,
            value: field.value,
            is_missing: field.evidence == Evidence::Missing,
            steps: field.path,
        }
    }
}
