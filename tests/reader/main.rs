//! From reply text to value.

mod alignment;
mod cases;
mod fix;
mod large;
mod limits;
mod properties;
mod recovery;
mod rivals;
mod round_trip;
mod rules;
mod samples;
mod streams;
mod unions;
