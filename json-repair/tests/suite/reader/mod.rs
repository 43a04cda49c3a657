pub mod cases;
mod limits;
pub mod properties;
mod rules;
mod unions;
pub mod writer;
