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
