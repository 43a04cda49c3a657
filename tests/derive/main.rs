//! What the derive gives a type.
#![allow(dead_code, reason = "most of these types are only read into")]

mod agreement;
mod built;
mod checks;
mod foreign;
mod grounded;
mod keywords;
mod merges;
mod partial;
mod urls;

/// What is wrong with `reply`, a line for each issue.
fn issues<T: json_repair::LlmOutput>(reply: &str) -> Vec<String> {
    match T::parse_reply(reply) {
        Ok(_) => Vec::new(),
        Err(error) => error.issues().iter().map(ToString::to_string).collect(),
    }
}

/// An independent judge of `schema`, which checks formats too.
fn validator(schema: &serde_json::Value) -> jsonschema::Validator {
    let options = jsonschema::options().should_validate_formats(true);
    options.build(schema).unwrap()
}

#[test]
fn misuse_is_a_compile_error_at_the_attribute() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}

#[test]
#[ignore = "these snapshots hold the wording of Rust 1.95; CI runs them"]
fn misuse_that_the_compiler_finds_names_the_way_out() {
    trybuild::TestCases::new().compile_fail("ui/typed/*.rs");
}
