//! What users' own checks report.

use std::any::TypeId;
use std::fmt;
use std::ops::Deref;

use serde_json::Value;

use super::path::Path;

/// What the walk over a built value has found at one path.
pub struct Finding {
    pub(crate) path: Path,
    pub(crate) remark: Remark,
}

pub(crate) enum Remark {
    /// The message of a `validate` rule.
    Complaint(String),
    /// A set or map at or under the path has kept so many entries. The reply may have had more.
    Kept { key_type: TypeId, entries: usize },
}

impl Finding {
    /// A complaint about the checked value as a whole.
    pub(super) fn whole(message: impl fmt::Display) -> Self {
        Self {
            path: Path::default(),
            remark: Remark::Complaint(message.to_string()),
        }
    }

    pub(crate) fn is_complaint(&self) -> bool {
        matches!(self.remark, Remark::Complaint(_))
    }
}

type Check = dyn Fn(Value) -> Vec<Finding> + Sync;

/// A check on a value's JSON, for what serde converts or discards before the typed walk sees it.
#[derive(Clone, Copy)]
pub struct Recheck(pub &'static Check);

impl Recheck {
    /// Only for the shape of a Rust type, which is made once and kept until the process ends.
    pub(super) fn kept_for_good(check: impl Fn(Value) -> Vec<Finding> + Sync + 'static) -> Self {
        Self(Box::leak(Box::new(check)))
    }
}

impl Deref for Recheck {
    type Target = Check;

    fn deref(&self) -> &Check {
        self.0
    }
}

impl fmt::Debug for Recheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Recheck")
    }
}
