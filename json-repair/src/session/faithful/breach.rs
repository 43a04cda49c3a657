//! What a repair did that it had no right to do.

use crate::check::{Issue, IssueKind, excerpt};
use crate::read::Tree;
use crate::shape::Segment;

#[derive(Clone, Debug)]
pub(in crate::session) struct Breach {
    pub issue: Issue,
    pub motive: Motive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::session) enum Motive {
    /// The model changed a fact to get past a rule, so asking again would only press it further.
    ToPassRule,
    /// Nothing asked for the change, so another reply may be without it.
    None,
}

impl Breach {
    pub fn new(path: &[Segment], message: String, motive: Motive) -> Self {
        let path = path.iter().cloned().collect();
        Self {
            issue: Issue::new(path, message, IssueKind::Unfaithful),
            motive,
        }
    }
}

/// The start of a value, for a message.
pub(super) fn shown(tree: &Tree) -> String {
    excerpt(&tree.to_string())
}
