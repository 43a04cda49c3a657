//! What the next request is for.

use serde::{Deserialize, Serialize};

use crate::check::ParseError;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ask {
    First,
    /// The first request again, after a cut-off.
    MoreRoom,
    /// The value afresh, with a stricter reminder and no earlier reply.
    Reminder,
    /// This reply with its punctuation or keys mended. The source is not shown.
    Mend(Faulty),
    /// This reply corrected as a whole.
    Correct(Faulty),
    /// The parts of the draft that are at fault.
    Parts,
}

/// A reply to show to the model, with what is wrong with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Faulty {
    pub reply: String,
    pub error: ParseError,
}

impl Ask {
    pub fn faulty(&self) -> Option<&Faulty> {
        match self {
            Self::Mend(faulty) | Self::Correct(faulty) => Some(faulty),
            _ => None,
        }
    }
}
