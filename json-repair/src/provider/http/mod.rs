//! Models behind HTTP: the presets, the builder, and the one transport that they share.

mod builder;
mod model;
mod ollama;
mod preset;
mod secrets;
mod transport;

pub use builder::Provider;
