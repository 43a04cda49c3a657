//! Each provider against a stand-in on loopback, whose replies are as the vendors' SDKs type them.

mod dialects;
mod errors;
mod fixtures;
mod limits;
mod models;
mod modes;
mod ollama;
mod probabilities;
mod replies;
mod requests;
mod secrets;
mod server;
mod transport;
