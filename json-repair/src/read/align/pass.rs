//! Why a value is being walked, which decides how much is checked on the way.

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pass {
    pub purpose: Purpose,
    /// What has one reading is converted.
    pub converts: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// To see whether the value has the shape.
    Try,
    /// To hash what the value means, so spelling and a `null` for no member are left out.
    Fingerprint,
    /// To see whether the value also keeps the rules and loses nothing.
    Judge,
    /// As `Judge`, but the `validate` rules of types that serde converts away are run too.
    Audit,
    /// To hand the value to the user's type.
    Build,
    /// To list every issue. A value that does not fit is skipped, and the walk goes on.
    Gather,
}

impl Pass {
    /// A trial of the value as it is written.
    pub const EXACT_TRIAL: Self = Self {
        purpose: Purpose::Try,
        converts: false,
    };

    pub fn with_purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    /// Whether rules and duplicates are checked.
    #[inline]
    pub fn checks(self) -> bool {
        !matches!(self.purpose, Purpose::Try | Purpose::Fingerprint)
    }

    /// Whether the user gets the outcome of this walk, as a value or as issues.
    #[inline]
    pub fn is_final(self) -> bool {
        matches!(self.purpose, Purpose::Build | Purpose::Gather)
    }

    #[inline]
    pub fn gathers(self) -> bool {
        self.purpose == Purpose::Gather
    }

    #[inline]
    pub fn fingerprints(self) -> bool {
        self.purpose == Purpose::Fingerprint
    }

    #[inline]
    pub fn judges(self) -> bool {
        matches!(self.purpose, Purpose::Judge | Purpose::Audit)
    }
}
