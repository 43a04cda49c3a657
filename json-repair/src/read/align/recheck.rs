//! Runs the `validate` rules of a type that serde converts away before the typed walk sees it.

use serde::Deserialize;
use serde_json::Value;

use super::{Aligner, Purpose, ValueDe};
use crate::shape::Node;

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

    /// Rechecks the value that `read` gives. Only the gathering pass pays for that.
    pub(super) fn recheck_with(
        &mut self,
        node: &Node,
        read: impl FnOnce(&mut Self) -> Option<Value>,
    ) {
        let Some(recheck) = node.rules.as_ref().and_then(|rules| rules.recheck) else {
            return;
        };
        self.suspect |= self.pass.is_final();
        if self.pass.gathers()
            && let Some(json) = read(self)
            && let Some(log) = &mut self.log
        {
            log.add_findings(recheck(json));
        }
    }
}
