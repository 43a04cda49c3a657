//! The models that come with the crate.

mod connect;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "local")]
mod local;
#[cfg(feature = "http")]
mod wire;

#[cfg(feature = "http")]
pub use http::Provider;
