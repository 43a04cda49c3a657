//! The issues of a walk, and the path that the walk is at.

use std::collections::HashSet;
use std::fmt::Display;

use super::merges::Tally;
use super::wording::{expectation, string_at, written};
use super::{AlignError, Aligner};
use crate::advice::Advice;
use crate::check::rule::Broken;
use crate::check::{Issue, IssueKind, Layer, ParseError, divergence};
use crate::read::scan::Text;
use crate::shape::name::Name;
use crate::shape::validation::{Finding, Remark, is_too_wide};
use crate::shape::{Kind, Node, Path, Segment};

/// Past this many, issues are only counted, so that a huge reply cannot make a far larger error.
const MOST_ISSUES: usize = 10_000;

/// Issues are also only counted once their paths take this much. Each has a copy of every key above
/// it, so one long key over many bad values would otherwise be copied thousands of times.
const MOST_PATH_BYTES: usize = 2 << 20;

/// So many issues are listed however long their paths are.
const FEWEST_ISSUES: usize = 10;

const TOO_WIDE: &str =
    "serde cannot read a 128-bit integer under `flatten`, `tag` or `untagged`; use a 64-bit one";

/// The issues of one layer.
#[derive(Default)]
struct Listing {
    issues: Vec<Issue>,
    path_bytes: usize,
    unlisted: usize,
}

impl Listing {
    fn is_full(&self) -> bool {
        let count = self.issues.len();
        count >= MOST_ISSUES || (count >= FEWEST_ISSUES && self.path_bytes >= MOST_PATH_BYTES)
    }
}

/// The issues that a walk has found.
#[derive(Default)]
pub(in crate::read) struct Log {
    pub(super) path: Vec<Segment>,
    pub(super) tally: Tally,
    shape: Listing,
    semantic: Listing,
}

impl Log {
    /// Adds an issue at the current path.
    pub fn add(&mut self, layer: Layer, kind: IssueKind, message: impl FnOnce() -> String) {
        let listing = match layer {
            Layer::Shape => &mut self.shape,
            _ => &mut self.semantic,
        };
        if listing.is_full() {
            listing.unlisted += 1;
            return;
        }
        let path: Path = self.path.iter().cloned().collect();
        listing.path_bytes += path.bytes();
        listing.issues.push(Issue::new(path, message(), kind));
    }

    /// Adds what the user's checks found, whose paths start at the current one.
    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        let depth = self.path.len();
        for finding in findings {
            self.path.extend_from_slice(finding.path.segments());
            match finding.remark {
                Remark::Complaint(message) => self.add_refusal(Layer::Semantic, message),
                Remark::Kept { key_type, entries } => {
                    self.tally.add_built(&self.path, key_type, entries)
                }
            }
            self.path.truncate(depth);
        }
    }

    /// Adds a validator's issues, but for those at a path that has one already.
    pub fn add_objections(&mut self, mut objections: Vec<Issue>) {
        let faulty: HashSet<_> = self.semantic.issues.iter().map(Issue::path).collect();
        objections.retain(|issue| !faulty.contains(issue.path()));
        for issue in objections {
            self.path = issue.path().segments().to_vec();
            self.add(Layer::Semantic, issue.kind(), || issue.message().to_owned());
        }
    }

    /// Adds the message with which the user's code, or serde's, refused a value.
    pub fn add_refusal(&mut self, layer: Layer, message: String) {
        if is_too_wide(&message) {
            return self.add(layer, IssueKind::Uncheckable, || TOO_WIDE.to_owned());
        }
        self.add(layer, IssueKind::Custom, || message);
    }

    /// Adds an issue for each set or map that has kept fewer entries than the reply gave it.
    pub fn add_merges(&mut self) {
        // Under a shape issue the counts are of a value that was not read whole.
        if !self.fits_shape() {
            return;
        }
        for (path, lost) in self.tally.losses() {
            self.path = path.segments().to_vec();
            self.add(Layer::Shape, IssueKind::Duplicate, || {
                format!("expected no item or key twice, got {lost} that the type counts as the same as another")
            });
        }
    }

    pub fn fits_shape(&self) -> bool {
        self.shape.issues.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.fits_shape() && self.semantic.issues.is_empty()
    }

    /// The issues of the first layer that has any.
    pub fn into_error(self) -> Option<ParseError> {
        for (layer, listing) in [(Layer::Shape, self.shape), (Layer::Semantic, self.semantic)] {
            if !listing.issues.is_empty() {
                return Some(ParseError::new(layer, listing.issues, listing.unlisted));
            }
        }
        None
    }
}

fn kind_of(rule: &Broken) -> IssueKind {
    match rule {
        _ if rule.is_uncheckable() => IssueKind::Uncheckable,
        Broken::NoSource | Broken::SourceIsAttached => IssueKind::Uncheckable,
        Broken::OneOf(_) => IssueKind::Choice,
        Broken::Blank => IssueKind::Missing,
        Broken::TooFew(..) => IssueKind::TooShort,
        Broken::TooMany(..) => IssueKind::TooLong,
        Broken::AtLeast(_) | Broken::AtMost(_) => IssueKind::Range,
        Broken::Pattern(_) | Broken::Format(_) => IssueKind::Format,
        Broken::NotInSource | Broken::NoEvidence => IssueKind::NotInSource,
    }
}

impl Aligner<'_> {
    /// Adds a step to the path, if there is a log to need it.
    #[inline]
    pub(super) fn enter(&mut self, segment: impl FnOnce(&Self) -> Segment) {
        if self.log.is_some() {
            self.push_segment(segment(self));
        }
    }

    #[inline]
    pub(super) fn enter_key(&mut self, key: Text) {
        if self.log.is_some() {
            self.push_key(key);
        }
    }

    #[cold]
    #[inline(never)]
    fn push_key(&mut self, key: Text) {
        self.push_segment(Segment::Key(self.scan.get(key).to_owned()));
    }

    #[inline]
    pub(super) fn enter_name(&mut self, name: &Name) {
        self.enter(|_| Segment::Key(name.wire().to_owned()));
    }

    #[cold]
    fn push_segment(&mut self, segment: Segment) {
        if let Some(log) = &mut self.log {
            log.path.push(segment);
        }
    }

    /// Takes the last step off the path.
    #[inline]
    pub(super) fn leave(&mut self) {
        if self.log.is_some() {
            self.pop_segment();
        }
    }

    #[cold]
    fn pop_segment(&mut self) {
        if let Some(log) = &mut self.log {
            log.path.pop();
        }
    }

    /// Logs a shape issue at the current path.
    #[cold]
    pub(super) fn misfit(
        &mut self,
        kind: IssueKind,
        message: impl FnOnce() -> String,
    ) -> AlignError {
        if let Some(log) = &mut self.log {
            log.add(Layer::Shape, kind, message);
        }
        AlignError::SILENT
    }

    /// Logs a shape issue that the gathering pass walks on from.
    pub(super) fn misfit_here(
        &mut self,
        kind: IssueKind,
        message: impl FnOnce() -> String,
    ) -> Result<(), AlignError> {
        let error = self.misfit(kind, message);
        self.stop_unless_gathering(error)
    }

    pub(super) fn stop_unless_gathering(&self, error: AlignError) -> Result<(), AlignError> {
        if self.pass.gathers() {
            Ok(())
        } else {
            Err(error)
        }
    }

    /// Logs that the value at `at` is not `what`.
    #[cold]
    pub(super) fn wanted(&mut self, kind: IssueKind, what: impl Display, at: usize) -> AlignError {
        let text = self.scan.text;
        self.misfit(kind, || {
            format!("expected {what}, got {}", written(text, at))
        })
    }

    #[cold]
    pub(super) fn wrong_type(&mut self, what: impl Display, at: usize) -> AlignError {
        self.wanted(IssueKind::WrongType, what, at)
    }

    /// Logs that the value at `at` does not fit `node`.
    #[cold]
    pub(super) fn expected(&mut self, node: &Node, at: usize) -> AlignError {
        if self.log.is_none() {
            return AlignError::SILENT;
        }
        let value = &self.scan.text[at..];
        let is_blank = ["null", "None", "\"\""]
            .iter()
            .any(|blank| value.starts_with(blank));
        let kind = match node.kind {
            _ if is_blank => IssueKind::Missing,
            Kind::Choice { .. } => IssueKind::Choice,
            Kind::External { .. } if !value.starts_with(['{', '[']) => IssueKind::Choice,
            _ => IssueKind::WrongType,
        };
        self.wanted(kind, expectation(self.shape, node), at)
    }

    /// Logs that the member at the current path is not there.
    #[cold]
    pub(super) fn missing(&mut self, node: &Node, kind: IssueKind) -> Result<(), AlignError> {
        let shape = self.shape;
        self.misfit_here(kind, || {
            let what = expectation(shape, node);
            format!("expected {what}, but the key is missing")
        })
    }

    /// Logs a rule that the value at `at` breaks. For a list or a map, `count` is its size.
    #[cold]
    pub(super) fn broke(&mut self, rule: Broken, at: usize, count: Option<usize>) {
        self.needs_second_look = true;
        let text = self.scan.text;
        let source = self.source.filter(|_| matches!(rule, Broken::NotInSource));
        let Some(log) = &mut self.log else {
            return;
        };
        log.add(Layer::Semantic, kind_of(&rule), || {
            // The call is at fault and not the value, so what was expected of that would mislead.
            if matches!(rule, Broken::NoSource) {
                return format!("a `verbatim` or `grounded` field cannot be checked without the source text; {}", Advice::GiveSource);
            }
            let got = count.map_or_else(|| written(text, at), |count| count.to_string());
            match source.and_then(|source| divergence(&string_at(text, at)?, source)) {
                Some(remark) => format!("expected {rule}, got {got}: {remark}"),
                None => format!("expected {rule}, got {got}"),
            }
        });
    }
}
