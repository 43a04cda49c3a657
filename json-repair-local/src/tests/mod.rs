//! Tests that load a tiny model.

mod batch;
mod chat;
mod engine;
mod grammar;
mod network;
mod probabilities;
mod support;
