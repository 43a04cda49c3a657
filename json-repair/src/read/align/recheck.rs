//! Runs the `validate` rules of a type that serde converts away before the typed walk sees it.

use serde::Deserialize;
use serde_json::Value;

use super::{Aligner, Purpose, ValueDe};
use crate::shape::Node;
use crate::shape::validation::Finding;

impl<'a> Aligner<'a> {
    /// Rechecks the value at the cursor, which stays where it is.
    #[cold]
    pub(super) fn recheck(&mut self, node: &'a Node) {
        self.recheck_with(node, |this| {
            let pass = this.pass.with_purpose(Purpose::Try);
            this.aside(this.scan.pos, pass, |this| {
                Value::deserialize(ValueDe::new(this, node)).ok()
            })
        });
    }

    /// Rechecks the value that `read` gives. Only gathering and an audit pay for that.
    pub(super) fn recheck_with(
        &mut self,
        node: &Node,
        read: impl FnOnce(&mut Self) -> Option<Value>,
    ) {
        let Some(recheck) = node.recheck() else {
            return;
        };
        self.needs_second_look |= self.pass.is_final();
        if !matches!(self.pass.purpose, Purpose::Gather | Purpose::Audit) {
            return;
        }
        let Some(findings) = read(self).map(&*recheck) else {
            return;
        };
        self.needs_second_look |= findings.iter().any(Finding::is_complaint);
        if let Some(log) = &mut self.log {
            log.add_findings(findings);
        }
    }
}
