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
