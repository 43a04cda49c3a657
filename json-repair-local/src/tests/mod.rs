//! Tests that load a tiny model.

mod chat;
mod engine;
mod grammar;
mod network;
mod probabilities;
mod support;
