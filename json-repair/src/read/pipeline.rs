//! From reply text to a checked value, layer by layer.

use std::ops::Range;

use serde::de::DeserializeOwned;

use super::align::{Aligner, Settings, ValueDe};
use super::explain::{self, Limits};
use super::locate::{self, Answer, Build, FirstStep, Refusal, Rewrite};
use super::scan::Mark;
use crate::check::{Issue, Layer, ParseError, Witness};
use crate::shape::Shape;
use crate::shape::validation::Finding;

type LastWord<'a, T> = dyn Fn(&T) -> Vec<Issue> + 'a;

/// All that reading a reply as a `T` needs, but for the reply.
pub(super) struct Pipeline<'a, T> {
    pub shape: &'a Shape,
    pub source: Option<&'a dyn Witness>,
    /// Runs the user's own checks on the built value.
    pub validate: fn(&T) -> Vec<Finding>,
    /// Runs a schema's validator on it.
    pub last_word: Option<&'a LastWord<'a, T>>,
    pub settings: Settings,
    pub limits: Limits,
}

/// A checked value.
struct Located<T> {
    value: T,
    /// Where it is in the reply.
    span: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Text {
    Original,
    Rewritten,
}

impl<'a, T: DeserializeOwned> Pipeline<'a, T> {
    #[inline(always)]
    pub fn aligner(&self, reply: &'a str) -> Aligner<'a> {
        Aligner::of_reply(
            reply,
            self.limits.max_depth,
            self.shape,
            self.source,
            &self.settings,
        )
    }

    /// Reads the reply that `aligner` is at the start of. `give` makes the result of the value and
    /// its span, so that a caller who wants only the value does not pay for moving it twice.
    #[inline]
    pub fn run<R>(
        &self,
        aligner: &mut Aligner,
        give: impl FnOnce(T, Range<usize>) -> R,
    ) -> Result<R, ParseError> {
        let text = aligner.scan.text;
        if text.len() > self.limits.max_bytes {
            return Err(explain::too_long(text, self.limits));
        }
        let mut first_step = FirstStep::for_reply(aligner);
        // Most replies are the value and nothing else, and need no search.
        let is_bracketed = matches!(text.as_bytes(), [b'{', .., b'}'] | [b'[', .., b']']);
        let has_later_checks = self.shape.has_validators || self.last_word.is_some();
        if is_bracketed && first_step == FirstStep::Build && !has_later_checks {
            match T::deserialize(ValueDe::new(aligner, &aligner.shape[self.shape.root])) {
                Ok(value) if self.is_settled(aligner) => return Ok(give(value, 0..text.len())),
                Ok(_) => {}
                Err(_) => first_step = FirstStep::Survey,
            }
            aligner.scan.rewind(Mark::start(self.limits.max_depth));
        }
        let located = self.search(aligner, first_step, Text::Original)?;
        Ok(give(located.value, located.span))
    }

    /// Whether the value that was just built is the whole reply, and leaves nothing to look into.
    #[inline(always)]
    fn is_settled(&self, aligner: &Aligner) -> bool {
        let scan = &aligner.scan;
        scan.pos == scan.text.len()
            && !aligner.needs_second_look
            && scan.skipped_word.is_none()
            && !(self.settings.strict && scan.first_repair.is_some())
    }

    #[inline(never)]
    fn search(
        &self,
        aligner: &mut Aligner,
        first_step: FirstStep,
        text: Text,
    ) -> Result<Located<T>, ParseError> {
        let mut built = None;
        let mut build = |json: ValueDe| {
            built = Some(T::deserialize(json)?);
            Ok(())
        };
        let answer = match locate::answer(aligner, first_step, &mut build) {
            Ok(answer) => answer,
            Err(Refusal::NeedsRewrite(rewrite))
                if text == Text::Original && !self.settings.strict =>
            {
                return self.read_rewritten(aligner, &rewrite);
            }
            Err(refusal) => return Err(refusal_error(aligner, refusal, self.limits)),
        };
        // What was built last may be a draft, if the answer itself could not be built.
        let value = built.filter(|_| answer.is_built);
        let mut found = Found::default();
        if let Some(value) = &value {
            if self.shape.has_validators {
                found.findings = (self.validate)(value);
            }
            if let Some(last_word) = self.last_word {
                found.objections = last_word(value);
            }
        }
        if aligner.needs_second_look || value.is_none() || !found.is_empty() {
            let mut rebuild = |json: ValueDe| T::deserialize(json).map(drop);
            gather_issues(aligner, &answer, found, &mut rebuild, self.limits)?;
        }
        Ok(Located {
            value: value.ok_or_else(explain::no_keys)?,
            span: answer.value..answer.span.end,
        })
    }

    /// Reads the reply again with `rewrite` applied. No place in that text is given out, since the
    /// caller has only the original.
    #[cold]
    fn read_rewritten(
        &self,
        aligner: &mut Aligner,
        rewrite: &Rewrite,
    ) -> Result<Located<T>, ParseError> {
        let original = aligner.scan.text;
        let rewritten = rewrite.apply(original);
        let mut again = self.aligner(&rewritten);
        again.scan.fixes = aligner.scan.fixes.as_ref().map(|_| Vec::new());
        let first_step = FirstStep::for_reply(&again);
        let outcome = self.search(&mut again, first_step, Text::Rewritten);
        aligner.scan.fixes = again.scan.fixes.map(|fixes| rewrite.original_fixes(fixes));
        match outcome {
            Ok(located) => Ok(Located {
                span: rewrite.span.clone(),
                ..located
            }),
            Err(error) if error.layer() >= Layer::Shape => Err(explain::without_answer(&error)),
            Err(_) => Err(explain::flaw(original, rewrite.flaw, self.limits)),
        }
    }
}

/// What the checks of a built value have found.
#[derive(Default)]
struct Found {
    /// From the user's own checks.
    findings: Vec<Finding>,
    /// From a schema's validator.
    objections: Vec<Issue>,
}

impl Found {
    fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.objections.is_empty()
    }
}

/// Walks the answer again, for all its issues.
#[cold]
fn gather_issues(
    aligner: &mut Aligner,
    answer: &Answer,
    found: Found,
    build: &mut Build,
    limits: Limits,
) -> Result<(), ParseError> {
    let root = &aligner.shape[aligner.shape.root];
    let restart = |aligner: &mut Aligner| {
        aligner.start_over();
        aligner.scan.pos = answer.value;
        aligner.scan.depth_left = limits.max_depth;
        aligner.scan.flaw = None;
    };
    // The fixes were listed by the first walk.
    let fixes = aligner.scan.fixes.take();
    restart(aligner);
    let mut log = aligner.gather(root);
    if !answer.is_built && log.fits_shape() {
        // serde refused what the shape allows. Its message has no path, but the log is left at it.
        restart(aligner);
        aligner.log = Some(Box::default());
        let rebuilt = build(ValueDe::new(aligner, root));
        log = *aligner.log.take().unwrap_or_default();
        if let Err(error) = rebuilt {
            log.add_refusal(Layer::Shape, error.to_string());
        }
    }
    aligner.scan.fixes = fixes;
    log.add_findings(found.findings);
    log.add_objections(found.objections);
    log.add_merges();
    match log.into_error() {
        Some(error) => Err(error.in_answer(answer.value..answer.span.end)),
        None => Ok(()),
    }
}

#[cold]
fn refusal_error(aligner: &mut Aligner, refusal: Refusal, limits: Limits) -> ParseError {
    let text = aligner.scan.text;
    match refusal {
        Refusal::NoJson => explain::no_json(text),
        Refusal::Echo => explain::echo(),
        Refusal::NotStrict(at, fix) => explain::not_strict(text, at, fix),
        Refusal::TextFlaw(flaw) => explain::flaw(text, flaw, limits),
        Refusal::NeedsRewrite(rewrite) => explain::flaw(text, rewrite.flaw, limits),
        Refusal::Unrelated(json) => {
            // The issues say what is wanted, but this JSON is no draft to repair.
            match gather_issues(aligner, &json, Found::default(), &mut |_| Ok(()), limits) {
                Err(error) if error.layer() == Layer::Shape => explain::without_answer(&error),
                _ => explain::no_keys(),
            }
        }
    }
}
