//! Runs the command as a user would, against a stand-in server on loopback.

mod batch;
mod calls;
mod eval;
mod fix;
mod folders;
mod input;
mod mistakes;
mod resume;
mod review;
mod server;
mod shell;
