//! What the integration tests share.

pub mod cases;
pub mod partial;
pub mod types;
pub mod writer;
pub mod zoo;

use fastrand::Rng;

/// A good reply for a [`types::Ticket`].
pub const GOOD: &str = r#"{"category": "bug", "summary": "It crashes."}"#;
/// The text that [`GOOD`] is about.
pub const TEXT: &str = "The exporter crashes.";

/// `PROPERTY_ROUNDS` asks for a longer search than the usual quick one.
pub fn seeds(usual: u64) -> impl Iterator<Item = Rng> {
    (0..std::env::var("PROPERTY_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap()))
        .map(Rng::with_seed)
}

/// Compiles and runs the code in the manual, which is not in the library's package.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/attributes.md")]
#[doc = include_str!("../../docs/batches.md")]
#[doc = include_str!("../../docs/evidence.md")]
#[doc = include_str!("../../docs/production.md")]
#[doc = include_str!("../../docs/fallback.md")]
#[doc = include_str!("../../docs/getting-started.md")]
#[doc = include_str!("../../docs/run-time.md")]
#[doc = include_str!("../../docs/schemas.md")]
#[doc = include_str!("../../docs/long-documents.md")]
#[doc = include_str!("../../docs/loop.md")]
#[doc = include_str!("../../docs/providers.md")]
#[doc = include_str!("../../docs/reading.md")]
#[doc = include_str!("../../docs/streams-and-bulk.md")]
#[doc = include_str!("../../docs/testing.md")]
#[doc = include_str!("../../docs/your-own-model.md")]
struct Manual;

#[cfg(all(doctest, feature = "local"))]
#[doc = include_str!("../../docs/embedded-model.md")]
struct EmbeddedModel;
