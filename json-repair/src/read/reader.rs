//! The public way to read a reply, and its settings.

use std::any::TypeId;
use std::ops::Range;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::align::{Settings, Transcript};
use super::explain::Limits;
use super::fix::{self, Fix};
use super::pipeline::Pipeline;
use crate::check::{IssueKind, ParseError, Witness};
use crate::shape::shaped::Shaped;
use crate::shape::validation::{Finding, findings};
use crate::shape::{DateOrder, Shape, shape_of};

/// Reads replies, with settable limits. [`parse_reply`](crate::LlmOutput::parse_reply) is the short form.
///
/// ```
/// use json_repair::{FixKind, Reader};
///
/// let read = Reader::new().read::<Vec<u32>>("[1, 2,]")?;
/// assert_eq!(read.value, [1, 2]);
/// assert_eq!(read.fixes[0].kind, FixKind::TrailingComma);
///
/// assert!(Reader::new().strict(true).read::<Vec<u32>>("[1, 2,]").is_err());
/// # Ok::<(), json_repair::ParseError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Reader {
    pub(super) strict: bool,
    pub(super) max_bytes: usize,
    pub(super) max_depth: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) date_order: Option<DateOrder>,
}

/// A value, and what was fixed to get it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Read<T> {
    /// The checked value.
    pub value: T,
    /// In the order of the text. Empty if the reply was the value's JSON and nothing else.
    pub fixes: Vec<Fix>,
}

/// The JSON in `reply`, as standard JSON on one line. Keys keep their order, and numbers every digit.
/// [`Reader::fix`] also lists the fixes, and has settings.
///
/// ```
/// let json = json_repair::fix("Here you are: {total: 14.10, 'paid': True,}")?;
/// assert_eq!(json, r#"{"total":14.10,"paid":true}"#);
/// # Ok::<(), json_repair::ParseError>(())
/// ```
///
/// # Errors
/// The reply has no JSON, is cut off, or has more than one reading.
pub fn fix(reply: &str) -> Result<String, ParseError> {
    let pipeline = Reader::new().transcriber();
    let Transcript(json) = pipeline.run(&mut pipeline.aligner(reply), |value, _| value)?;
    Ok(json)
}

/// The outcome of reading a reply, with what the loop needs to know about it.
pub(crate) struct Assessment<T> {
    pub result: Result<T, ParseError>,
    pub fixes: Vec<Fix>,
    /// Where the value is in the text. A bare choice, JSON Lines and escaped JSON are not one JSON
    /// value there, so they have a range only if they passed every check.
    pub answer: Option<Range<usize>>,
}

impl Default for Reader {
    fn default() -> Self {
        Self::new()
    }
}

impl Reader {
    /// A reader that recovers what has one reading, in replies of up to 16 MiB and 128 levels.
    pub const fn new() -> Self {
        Self {
            strict: false,
            max_bytes: 16 << 20,
            max_depth: 128,
            date_order: None,
        }
    }

    /// Finds the JSON among fences and prose, but changes nothing in it.
    pub const fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Refuses a longer reply without reading it.
    pub const fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Refuses deeper nesting. Each level takes stack, so a limit in the thousands needs a large one.
    pub const fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// How a date such as `04/12/2017` is read, where its field and its type do not say.
    pub const fn date_order(self, order: DateOrder) -> Self {
        Self {
            date_order: Some(order),
            ..self
        }
    }

    /// Reads `reply` as a `T`.
    ///
    /// # Errors
    /// Every issue of the first layer that fails.
    pub fn read<T: Shaped + DeserializeOwned>(&self, reply: &str) -> Result<Read<T>, ParseError> {
        self.reading(shape_of::<T>(), reply, None).into_read()
    }

    /// Reads `reply` as any JSON, and gives it as standard JSON on one line. Keys keep their order,
    /// and numbers every digit. [`fix`](crate::fix) is the short form.
    ///
    /// ```
    /// use json_repair::{FixKind, Reader};
    ///
    /// let read = Reader::new().max_bytes(1 << 30).fix("[1.10, 1e400,]")?;
    /// assert_eq!(read.value, "[1.10,1e400]");
    /// assert_eq!(read.fixes[0].kind, FixKind::TrailingComma);
    /// # Ok::<(), json_repair::ParseError>(())
    /// ```
    ///
    /// # Errors
    /// The reply has no JSON, is cut off, or has more than one reading.
    pub fn fix(&self, reply: &str) -> Result<Read<String>, ParseError> {
        let assessment = Assessment::of(&self.transcriber(), reply);
        assessment.map(|Transcript(json)| json).into_read()
    }

    fn transcriber(&self) -> Pipeline<'static, Transcript> {
        self.pipeline(shape_of::<serde_json::Value>(), None, |_| Vec::new())
    }

    /// The value alone, which spares listing the fixes.
    #[inline]
    pub(crate) fn value<T: Shaped + DeserializeOwned>(&self, reply: &str) -> Result<T, ParseError> {
        let pipeline = self.pipeline(shape_of::<T>(), None, findings);
        pipeline.run(&mut pipeline.aligner(reply), |value, _| value)
    }

    /// Reads a reply as `shape` has it, and checks it against any `source`.
    pub(crate) fn reading<T: Shaped + DeserializeOwned>(
        &self,
        shape: &Shape,
        reply: &str,
        source: Option<&dyn Witness>,
    ) -> Assessment<T> {
        self.assess(shape, reply, source, findings)
    }

    /// Checks a reply against a shape that no Rust type stands behind.
    pub(crate) fn untyped(&self, shape: &Shape, reply: &str) -> Assessment<IgnoredAny> {
        self.untyped_with_source(shape, reply, None)
    }

    /// Where `reply` has a `null` that is all its answer. An object or a list beside it, of any shape,
    /// may be the answer instead.
    pub(crate) fn lone_null(&self, reply: &str) -> Option<Range<usize>> {
        let null = self.untyped(shape_of::<()>(), reply);
        let span = null.answer.filter(|_| null.result.is_ok())?;
        let any = self.untyped(shape_of::<serde_json::Value>(), reply);
        let has_rival = match any.result {
            Ok(_) => any.answer.as_ref() != Some(&span),
            Err(error) => error
                .issues()
                .iter()
                .any(|issue| issue.kind() != IssueKind::NoAnswer),
        };
        (!has_rival).then_some(span)
    }

    pub(crate) fn untyped_with_source(
        &self,
        shape: &Shape,
        reply: &str,
        source: Option<&dyn Witness>,
    ) -> Assessment<IgnoredAny> {
        self.assess(shape, reply, source, |_| Vec::new())
    }

    fn assess<T: DeserializeOwned + 'static>(
        &self,
        shape: &Shape,
        reply: &str,
        source: Option<&dyn Witness>,
        validate: fn(&T) -> Vec<Finding>,
    ) -> Assessment<T> {
        #[cfg(feature = "schema")]
        if super::align::is_of_schema(shape) {
            return self.arbitrated(shape, reply, source);
        }
        Assessment::of(&self.pipeline(shape, source, validate), reply)
    }

    #[inline]
    pub(super) fn pipeline<'a, T: 'static>(
        &self,
        shape: &'a Shape,
        source: Option<&'a dyn Witness>,
        validate: fn(&T) -> Vec<Finding>,
    ) -> Pipeline<'a, T> {
        let output = TypeId::of::<T>();
        let is_text = [TypeId::of::<Transcript>(), TypeId::of::<Box<RawValue>>()].contains(&output);
        let is_untyped = [
            TypeId::of::<IgnoredAny>(),
            TypeId::of::<serde_json::Value>(),
        ]
        .contains(&output);
        Pipeline {
            shape,
            source,
            validate,
            last_word: None,
            settings: Settings {
                strict: self.strict,
                date_order: self.date_order,
                builds_type: !is_text && !is_untyped,
                keeps_digits: is_text,
            },
            limits: Limits {
                max_bytes: self.max_bytes,
                max_depth: self.max_depth,
            },
        }
    }
}

impl<T> Assessment<T> {
    pub fn into_read(self) -> Result<Read<T>, ParseError> {
        Ok(Read {
            value: self.result?,
            fixes: self.fixes,
        })
    }

    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Assessment<U> {
        Assessment {
            result: self.result.map(convert),
            fixes: self.fixes,
            answer: self.answer,
        }
    }
}

impl<T: DeserializeOwned> Assessment<T> {
    pub(super) fn of(pipeline: &Pipeline<T>, reply: &str) -> Self {
        let mut aligner = pipeline.aligner(reply);
        aligner.scan.fixes = Some(Vec::new());
        let outcome = pipeline.run(&mut aligner, |value, span| (value, span));
        let answer = match &outcome {
            Ok((_, span)) => Some(span.clone()),
            Err(error) => error.answer(),
        };
        Self {
            result: outcome.map(|(value, _)| value),
            answer,
            fixes: fix::placed(reply, aligner.scan.fixes.unwrap_or_default()),
        }
    }
}
