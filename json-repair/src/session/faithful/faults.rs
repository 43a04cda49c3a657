//! What is wrong with a draft, by path.

use crate::check::{IssueKind, Layer, ParseError};
use crate::read::{Reader, Tree};
use crate::session::facts::Facts;
use crate::shape::{QuickMap, Segment};

/// The kinds of the issues at each path. A path on the way to an issue is there too, with none.
pub(super) struct Faults(QuickMap<Vec<Segment>, Vec<IssueKind>>);

impl Faults {
    pub fn new(facts: Facts, reader: Reader, draft: &Tree, error: &ParseError) -> Self {
        let mut faults = Self(QuickMap::default());
        for issue in error.issues() {
            faults.add(issue.path().segments(), issue.kind());
        }
        if error.layer() == Layer::Shape || error.unlisted() > 0 {
            faults.add_unlisted(facts, reader, draft, &mut Vec::new());
        }
        faults
    }

    /// The issues of the very place at `path`.
    pub fn at(&self, path: &[Segment]) -> &[IssueKind] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    /// Whether the place at `path`, or any in it, has an issue.
    pub fn are_within(&self, path: &[Segment]) -> bool {
        self.0.contains_key(path)
    }

    fn add(&mut self, path: &[Segment], kind: IssueKind) {
        for len in (0..path.len()).rev() {
            if self.are_within(&path[..len]) {
                break;
            }
            self.0.insert(path[..len].to_vec(), Vec::new());
        }
        self.0.entry(path.to_vec()).or_default().push(kind);
    }

    /// An error lists only the first layer that fails, but a model may mend the next one unasked.
    fn add_unlisted(&mut self, facts: Facts, reader: Reader, tree: &Tree, path: &mut Vec<Segment>) {
        if !self.are_within(path) {
            for issue in facts.issues_of(tree, reader) {
                let whole_path = [path, issue.path().segments()].concat();
                self.add(&whole_path, issue.kind());
            }
            return;
        }
        for (segment, child) in tree.steps() {
            path.push(segment);
            self.add_unlisted(facts, reader, child, path);
            path.pop();
        }
    }
}
