#![allow(dead_code, reason = "most of these types are only read into")]

mod agreement;
mod checks;
#[cfg(all(
    feature = "chrono",
    feature = "jiff",
    feature = "rust_decimal",
    feature = "url",
    feature = "uuid"
))]
mod foreign;
pub mod zoo;

#[test]
fn misuse_is_a_compile_error_at_the_attribute() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

#[test]
#[ignore = "these snapshots hold the wording of Rust 1.95; CI runs them"]
fn misuse_that_the_compiler_finds_names_the_way_out() {
    trybuild::TestCases::new().compile_fail("tests/ui/typed/*.rs");
}
