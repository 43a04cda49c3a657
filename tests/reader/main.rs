//! From reply text to value.

mod alignment;
mod cases;
mod limits;
mod properties;
mod round_trip;
mod rules;
mod unions;
