//! What the benchmarks share: the types, a timer and a stand-in server.

pub mod server;
pub mod timing;
pub mod types;
