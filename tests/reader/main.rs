//! From reply text to value.

mod cases;
mod limits;
mod properties;
mod rules;
mod unions;
