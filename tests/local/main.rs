//! The embedded model, on tiny models that the tests write. Only the ignored tests download one.

mod calls;
mod loading;
mod probabilities;
mod real;
mod replies;
mod support;
#[path = "../../json-repair-local/src/tiny/mod.rs"]
mod tiny;
