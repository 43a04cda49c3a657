//! Finds the one answer in a reply, in a single pass over the text.
//!
//! A value is the answer when every other reading is ruled out. Each further value that fits the
//! type must mean the same, unless it is in a reasoning block that closed before the answer, and
//! each special token must be one that we know.
//!
//! [`walk`] finds the brackets, scalars and markers in the text. [`search`] holds what is known so
//! far, and the other modules each deal with one sort of finding. A stream goes through the same
//! walk, in [`seek`].

mod accept;
mod bracket;
mod candidate;
mod context;
mod driver;
mod marker;
mod mention;
mod prose;
mod reasoning;
mod rewrite;
mod rivals;
mod scalar;
mod search;
mod seek;
mod survey;
mod tags;
mod token;
mod walk;
mod wrapper;

pub(super) use driver::answer;
pub(super) use rewrite::Rewrite;
pub(super) use search::{Answer, Build, FirstStep, Refusal};
pub(super) use seek::{Seeker, opens_wrapper};
