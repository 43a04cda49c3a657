//! From reply text to a checked value, layer by layer.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::align::{Aligner, ValueDe};
use super::fix::{self, Fix};
use super::locate::{self, Answer, Build, Refusal};
use super::scan::{FlawKind, Scanner};
use crate::check::Witness;
use crate::check::{Issue, IssueKind, Layer, ParseError};
use crate::shape::shaped::Shaped;
use crate::shape::validation::{Finding, findings};
use crate::shape::{Shape, shape_of};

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

/// A reading with what the loop needs to know about it.
pub(crate) struct Assessment<T> {
    pub result: Result<T, ParseError>,
    pub fixes: Vec<Fix>,
    /// Where the value is in the text.
    pub answer: Option<Range<usize>>,
}

const NO_KEYS: &str = "expected the type's keys, got none of them";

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

    /// Reads `reply` as a `T`.
    ///
    /// # Errors
    /// Every issue of the first layer that fails.
    pub fn read<T: Shaped + DeserializeOwned>(&self, reply: &str) -> Result<Read<T>, ParseError> {
        let reading = self.reading(shape_of::<T>(), reply, None);
        Ok(Read {
            value: reading.result?,
            fixes: reading.fixes,
        })
    }

    /// The value alone, which spares listing the fixes.
    #[inline]
    pub(crate) fn value<T: Shaped + DeserializeOwned>(&self, reply: &str) -> Result<T, ParseError> {
        let mut aligner = self.aligner(shape_of::<T>(), reply, None);
        self.typed(&mut aligner, findings).map(|(value, _)| value)
    }

    pub(crate) fn reading<T: Shaped + DeserializeOwned>(
        &self,
        shape: &Shape,
        reply: &str,
        source: Option<&dyn Witness>,
    ) -> Assessment<T> {
        self.listing(shape, reply, source, findings)
    }

    /// Checks a reply against a shape that no Rust type stands behind.
    pub(crate) fn untyped(&self, shape: &Shape, reply: &str) -> Assessment<serde::de::IgnoredAny> {
        self.listing(shape, reply, None, |_| Vec::new())
    }

    fn listing<T: DeserializeOwned>(
        &self,
        shape: &Shape,
        reply: &str,
        source: Option<&dyn Witness>,
        validate: fn(&T) -> Vec<Finding>,
    ) -> Assessment<T> {
        let mut aligner = self.aligner(shape, reply, source);
        aligner.scan.fixes = Some(Vec::new());
        let (result, answer) = match self.typed(&mut aligner, validate) {
            Ok((value, answer)) => (Ok(value), Some(answer)),
            Err(error) => (Err(error.clone()), error.answer()),
        };
        Assessment {
            result,
            answer,
            fixes: fix::placed(reply, aligner.scan.fixes.unwrap_or_default()),
        }
    }

    #[inline]
    fn aligner<'a>(
        &self,
        shape: &'a Shape,
        reply: &'a str,
        source: Option<&'a dyn Witness>,
    ) -> Aligner<'a> {
        Aligner::new(
            Scanner::new(reply, self.max_depth),
            shape,
            source,
            self.strict,
        )
    }

    #[inline]
    fn typed<T: DeserializeOwned>(
        &self,
        aligner: &mut Aligner,
        validate: fn(&T) -> Vec<Finding>,
    ) -> Result<(T, Range<usize>), ParseError> {
        let (text, origin) = (aligner.scan.text, aligner.scan.mark());
        let mut hopeful = locate::can_read_unsurveyed(aligner.shape);
        // Most replies are the value and nothing else, and need no search.
        if hopeful
            && matches!(text.as_bytes(), [b'{', .., b'}'] | [b'[', .., b']'])
            && text.len() <= self.max_bytes
            && !aligner.shape.has_validators
        {
            match T::deserialize(ValueDe::new(aligner, &aligner.shape[aligner.shape.root])) {
                Ok(value)
                    if aligner.scan.pos == text.len()
                        && !aligner.suspect
                        && !(self.strict && aligner.scan.first_repair.is_some()) =>
                {
                    return Ok((value, 0..text.len()));
                }
                read => hopeful = read.is_ok(),
            }
            aligner.scan.rewind(origin);
        }
        self.searched(aligner, hopeful, validate)
    }

    #[inline(never)]
    fn searched<T: DeserializeOwned>(
        &self,
        aligner: &mut Aligner,
        hopeful: bool,
        validate: fn(&T) -> Vec<Finding>,
    ) -> Result<(T, Range<usize>), ParseError> {
        let mut built = None;
        let mut build = |value: ValueDe| T::deserialize(value).map(|value| built = Some(value));
        let answer = self.locate(aligner, hopeful, &mut build)?;
        let (value, findings) = match built.filter(|_| answer.is_built) {
            Some(value) if aligner.shape.has_validators => {
                let findings = validate(&value);
                (Some(value), findings)
            }
            value => (value, Vec::new()),
        };
        if aligner.suspect || value.is_none() || !findings.is_empty() {
            self.gather(aligner, &answer, findings, &mut |value| {
                T::deserialize(value).map(drop)
            })?;
        }
        let value =
            value.ok_or_else(|| ParseError::whole(Layer::Shape, NO_KEYS, IssueKind::NoAnswer))?;
        Ok((value, answer.value..answer.span.end))
    }

    fn locate(
        &self,
        aligner: &mut Aligner,
        hopeful: bool,
        build: &mut Build,
    ) -> Result<Answer, ParseError> {
        let len = aligner.scan.text.len();
        if len > self.max_bytes {
            let message = format!(
                "the reply has {len} bytes, past the limit of {}; `Reader::max_bytes` raises it",
                self.max_bytes
            );
            return Err(ParseError::whole(
                Layer::Syntax,
                message,
                IssueKind::NoAnswer,
            ));
        }
        locate::answer(aligner, hopeful, build).map_err(|refusal| self.explain(aligner, refusal))
    }

    /// Walks the answer again, for all its issues.
    #[cold]
    fn gather(
        &self,
        aligner: &mut Aligner,
        answer: &Answer,
        findings: Vec<Finding>,
        build: &mut Build,
    ) -> Result<(), ParseError> {
        let root = &aligner.shape[aligner.shape.root];
        let fixes = aligner.scan.fixes.take();
        let restart = |aligner: &mut Aligner| {
            aligner.start_over();
            (aligner.scan.pos, aligner.scan.depth_left, aligner.scan.flaw) =
                (answer.value, self.max_depth, None);
        };
        restart(aligner);
        let mut log = aligner.gather(root);
        if !answer.is_built && log.fits_shape() {
            // serde refused what the shape allows. Its message has no path, but the log is left at it.
            restart(aligner);
            aligner.log = Some(Box::default());
            let refused = build(ValueDe::new(aligner, root)).err();
            log = *aligner.log.take().unwrap_or_default();
            if let Some(error) = refused {
                log.add(Layer::Shape, IssueKind::Custom, || error.to_string());
            }
        }
        aligner.scan.fixes = fixes;
        log.add_findings(findings);
        log.into_error().map_or(Ok(()), |error| {
            Err(error.in_answer(answer.value..answer.span.end))
        })
    }

    #[cold]
    fn explain(&self, aligner: &mut Aligner, refusal: Refusal) -> ParseError {
        let text = aligner.scan.text;
        let in_text = |layer, at, message: &str, kind| {
            ParseError::one(layer, Issue::in_text(text, at, message, kind))
        };
        match refusal {
            Refusal::NoJson if text.trim().is_empty() => ParseError::whole(
                Layer::Syntax,
                "expected JSON, got an empty reply",
                IssueKind::NoAnswer,
            ),
            Refusal::NoJson => in_text(
                Layer::Syntax,
                0,
                "expected JSON, got none",
                IssueKind::NoAnswer,
            ),
            Refusal::Echo => ParseError::whole(
                Layer::Shape,
                "expected values, got the description of the format back",
                IssueKind::NoAnswer,
            ),
            Refusal::NotStrict(at, kind) => in_text(
                Layer::Syntax,
                at,
                &format!("expected standard JSON, got {kind}"),
                IssueKind::Punctuation,
            ),
            Refusal::Unrelated(answer) => {
                match self.gather(aligner, &answer, Vec::new(), &mut |_| Ok(())) {
                    Err(error) if error.layer() == Layer::Shape => {
                        ParseError::new(Layer::Shape, error.issues().to_vec(), error.unlisted())
                    }
                    _ => ParseError::whole(Layer::Shape, NO_KEYS, IssueKind::NoAnswer),
                }
            }
            Refusal::TextFlaw(flaw) => match flaw.kind {
                FlawKind::Cut => in_text(
                    Layer::Truncated,
                    flaw.at,
                    "the reply ends before the value is complete",
                    IssueKind::CutOff,
                ),
                FlawKind::Syntax(message, kind) => in_text(Layer::Syntax, flaw.at, message, kind),
                FlawKind::TooDeep => {
                    let message = format!(
                        "nesting is past the limit of {} levels, which `Reader::max_depth` raises",
                        self.max_depth
                    );
                    in_text(Layer::Syntax, flaw.at, &message, IssueKind::NoAnswer)
                }
            },
        }
    }
}
