//! Each wire format against a stand-in on loopback, with replies shaped as the vendors' SDKs type them.

mod dialects;
mod formats;
mod ollama;
mod server;
mod transport;
