//! What the derive gives a type.
#![allow(dead_code, reason = "most of these types are only read into")]

mod agreement;
mod checks;
mod foreign;

#[test]
fn misuse_is_a_compile_error_at_the_attribute() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}

#[test]
#[ignore = "these snapshots hold the wording of Rust 1.95; CI runs them"]
fn misuse_that_the_compiler_finds_names_the_way_out() {
    trybuild::TestCases::new().compile_fail("ui/typed/*.rs");
}
