//! What is wrong with a text that cannot be scanned.

use super::Scanner;
use crate::check::IssueKind;

/// Scanning stopped, and [`Scanner::flaw`] says why.
#[derive(Debug)]
pub(in crate::read) struct ScanFailed;

#[derive(Clone, Copy, Debug)]
pub(in crate::read) struct TextFlaw {
    pub at: usize,
    pub kind: FlawKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::read) enum FlawKind {
    /// The text ends inside a value.
    Cut,
    TooDeep,
    Syntax(&'static str, IssueKind),
}

impl FlawKind {
    /// A word such as `unknown` may be text or may stand for a gap, so it is more than punctuation.
    pub const BARE_TEXT: Self = Self::Syntax(
        "expected a JSON value; text goes in double quotes",
        IssueKind::Ambiguous,
    );

    pub const DOTS: Self = Self::Syntax(
        "expected every item written out, got dots",
        IssueKind::Omitted,
    );

    pub fn at(self, at: usize) -> TextFlaw {
        TextFlaw { at, kind: self }
    }

    pub fn is_syntax(self) -> bool {
        matches!(self, Self::Syntax(..))
    }
}

impl Scanner<'_> {
    /// Whether the last scan failed only because the text ran out.
    pub fn is_cut(&self) -> bool {
        self.flaw.is_some_and(|flaw| flaw.kind == FlawKind::Cut)
    }

    #[cold]
    pub fn fail(&mut self, at: usize, kind: FlawKind) -> ScanFailed {
        self.flaw = Some(kind.at(at));
        ScanFailed
    }

    #[cold]
    pub(super) fn cut(&mut self) -> ScanFailed {
        self.fail(self.text.len(), FlawKind::Cut)
    }

    /// Fails with `message`, unless what stands at `at` tells of a likelier cause.
    #[cold]
    pub(super) fn syntax(
        &mut self,
        at: usize,
        message: &'static str,
        kind: IssueKind,
    ) -> ScanFailed {
        let rest = &self.text[at..];
        if rest.starts_with("...") || rest.starts_with('…') {
            return self.fail(at, FlawKind::DOTS);
        }
        if rest.starts_with("```") {
            // The fence closes while the value is still open.
            return self.fail(at, FlawKind::Cut);
        }
        self.fail(at, FlawKind::Syntax(message, kind))
    }

    #[cold]
    pub(super) fn punctuation(&mut self, at: usize, message: &'static str) -> ScanFailed {
        self.syntax(at, message, IssueKind::Punctuation)
    }
}
