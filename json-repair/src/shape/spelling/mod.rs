//! How people write dates, and the tokens that they are read from.

pub(crate) mod atoms;
mod date;
pub(crate) mod moments;
mod order;
mod weekday;

pub(crate) use date::{Date, Dated, Respelling, SourceSpelling, respell};
pub use order::DateOrder;
pub(super) use order::Statement;
