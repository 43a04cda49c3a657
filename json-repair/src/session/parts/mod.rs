//! Field-level repair: which parts of a draft to ask for again, and what a reply says of them.

mod answer;
mod question;

pub(super) use answer::Answered;
pub(super) use question::{Part, Question, WayOut};
