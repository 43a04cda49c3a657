//! The issues of a walk, and their wording.

use std::fmt::Display;

use super::{AlignError, Aligner};
use crate::check::rule::{Broken, one_of};
use crate::check::{Issue, IssueKind, Layer, ParseError, excerpt};
use crate::read::scan::Scanner;
use crate::shape::validation::Finding;
use crate::shape::{Kind, Node, Path, Segment, Shape};

/// Past this, issues are only counted, so that a huge reply cannot make a far larger error.
const MOST_ISSUES: usize = 10_000;

#[derive(Default)]
struct Listed {
    issues: Vec<Issue>,
    unlisted: usize,
}

#[derive(Default)]
pub(in crate::read) struct Log {
    path: Vec<Segment>,
    shape: Listed,
    semantic: Listed,
}

impl Log {
    pub fn add(&mut self, layer: Layer, kind: IssueKind, message: impl FnOnce() -> String) {
        let listed = if layer == Layer::Shape {
            &mut self.shape
        } else {
            &mut self.semantic
        };
        if listed.issues.len() < MOST_ISSUES {
            listed.issues.push(Issue::new(
                self.path.iter().cloned().collect::<Path>(),
                message(),
                kind,
            ));
        } else {
            listed.unlisted += 1;
        }
    }

    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        let depth = self.path.len();
        for finding in findings {
            self.path.extend_from_slice(finding.path.segments());
            self.add(Layer::Semantic, IssueKind::Custom, || finding.message);
            self.path.truncate(depth);
        }
    }

    pub fn fits_shape(&self) -> bool {
        self.shape.issues.is_empty()
    }

    /// The issues of the first layer that has any.
    pub fn into_error(self) -> Option<ParseError> {
        let layers = [(Layer::Shape, self.shape), (Layer::Semantic, self.semantic)];
        let (layer, listed) = layers
            .into_iter()
            .find(|(_, listed)| !listed.issues.is_empty())?;
        Some(ParseError::new(layer, listed.issues, listed.unlisted))
    }
}

/// What a node wants, in a few words.
fn expectation(shape: &Shape, node: &Node, depth: usize) -> String {
    match &node.kind {
        Kind::Any => "any value".into(),
        Kind::Null => "null".into(),
        Kind::Bool => "true or false".into(),
        Kind::Integer { .. } => "an integer".into(),
        Kind::Float { .. } | Kind::Decimal { .. } => "a number".into(),
        Kind::Text(Some(format)) => format.hint.into(),
        Kind::Text(None) => match node.rules.as_ref().and_then(|rules| rules.one_of.as_ref()) {
            Some(names) => one_of(names.iter()),
            None => "a string".into(),
        },
        Kind::Choice { options, .. } => one_of(options.iter().map(|option| &option.name)),
        Kind::List { .. } => "a list".into(),
        Kind::Tuple { items, .. } => format!("a list of {} items", items.len()),
        Kind::Object(object) if depth > 0 => {
            let keys: Vec<_> = object
                .fields
                .iter()
                .take(8)
                .map(|field| field.name.wire())
                .collect();
            format!("an object with {}", keys.join(", "))
        }
        Kind::Map { .. } | Kind::Object(_) | Kind::Tagged { .. } => "an object".into(),
        Kind::External { variants, .. } => {
            format!(
                "{}, with any data as {{\"name\": data}}",
                one_of(variants.iter().map(|variant| &variant.name))
            )
        }
        Kind::Option(..) | Kind::Encoded(_) | Kind::Untagged(_) if depth > 3 => {
            "another value".into()
        }
        Kind::Option(inner, _) => {
            format!("{} or null", expectation(shape, &shape[*inner], depth + 1))
        }
        Kind::Encoded(inner) => expectation(shape, &shape[*inner], depth + 1),
        Kind::Untagged(variants) => variants
            .iter()
            .map(|id| expectation(shape, &shape[*id], depth + 1))
            .collect::<Vec<_>>()
            .join(", or "),
    }
}

/// The start of the value at `at`, as it was written.
fn written(text: &str, at: usize) -> String {
    let window = text[at..]
        .char_indices()
        .nth(62)
        .map_or(&text[at..], |(end, _)| &text[at..at + end]);
    let mut scan = Scanner::new(window, 64);
    excerpt(if scan.skip_value().is_ok() {
        &window[..scan.pos]
    } else {
        window
    })
}

impl Aligner<'_> {
    #[inline]
    pub(super) fn enter(&mut self, segment: impl FnOnce(&Self) -> Segment) {
        if self.log.is_some() {
            self.push_segment(segment(self));
        }
    }

    #[cold]
    fn push_segment(&mut self, segment: Segment) {
        if let Some(log) = &mut self.log {
            log.path.push(segment);
        }
    }

    #[inline]
    pub(super) fn leave(&mut self) {
        if self.log.is_some() {
            self.pop_segment();
        }
    }

    #[cold]
    fn pop_segment(&mut self) {
        self.log.as_mut().and_then(|log| log.path.pop());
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

    /// A shape issue that the gathering pass walks on from.
    pub(super) fn misfit_here(
        &mut self,
        kind: IssueKind,
        message: impl FnOnce() -> String,
    ) -> Result<(), AlignError> {
        let error = self.misfit(kind, message);
        if self.pass.gathers {
            Ok(())
        } else {
            Err(error)
        }
    }

    #[cold]
    pub(super) fn wanted(&mut self, what: impl Display, at: usize) -> AlignError {
        let text = self.scan.text;
        self.misfit(IssueKind::WrongType, || {
            format!("expected {what}, got {}", written(text, at))
        })
    }

    #[cold]
    pub(super) fn expected(&mut self, node: &Node, at: usize) -> AlignError {
        let (shape, text) = (self.shape, self.scan.text);
        let is_blank = ["null", "None", "\"\""]
            .iter()
            .any(|blank| text[at..].starts_with(blank));
        let kind = match node.kind {
            _ if is_blank => IssueKind::Missing,
            Kind::Choice { .. } => IssueKind::Choice,
            _ => IssueKind::WrongType,
        };
        self.misfit(kind, || {
            format!(
                "expected {}, got {}",
                expectation(shape, node, 0),
                written(text, at)
            )
        })
    }

    #[cold]
    pub(super) fn missing(&mut self, node: &Node, kind: IssueKind) -> Result<(), AlignError> {
        let shape = self.shape;
        self.misfit_here(kind, || {
            format!(
                "expected {}, but the key is missing",
                expectation(shape, node, 0)
            )
        })
    }

    /// Logs a rule that the value at `at` breaks; for a container, `count` is its size.
    #[cold]
    pub(super) fn broke(&mut self, rule: Broken, at: usize, count: Option<usize>) {
        self.suspect = true;
        let (text, Some(log)) = (self.scan.text, &mut self.log) else {
            return;
        };
        let kind = match rule {
            Broken::NoSource | Broken::SourceIsAttached => IssueKind::Uncheckable,
            Broken::OneOf(_) => IssueKind::Choice,
            Broken::Blank => IssueKind::Missing,
            Broken::TooFew(..) => IssueKind::TooShort,
            Broken::TooMany(..) => IssueKind::TooLong,
            Broken::AtLeast(_) | Broken::AtMost(_) => IssueKind::Range,
            Broken::Pattern(_) | Broken::Format(_) => IssueKind::Format,
            Broken::NotInSource => IssueKind::NotInSource,
        };
        let got = || count.map_or_else(|| written(text, at), |count| count.to_string());
        log.add(Layer::Semantic, kind, || {
            format!("expected {rule}, got {}", got())
        });
    }
}
