//! All the integration tests, in one binary so that they link once.
#![allow(
    missing_docs,
    reason = "doc comments on test types would change their prompts"
)]

mod client;
mod derive;
#[cfg(all(feature = "openai", feature = "anthropic", feature = "gemini"))]
mod providers;
mod reader;
mod types;
