//! The model-labelled replies in `data/`.

use json_repair::{LlmOutput, ParseError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::types::*;

/// A reply with its right outcome.
#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    /// The name of the type, as [`parse_as`] knows it.
    #[serde(rename = "type")]
    pub target: String,
    pub reply: String,
    /// `value` if it must be read, `refuse` if it must not, or `either`.
    pub verdict: String,
    pub value: Option<Value>,
    /// The layer that must refuse it, where only one fits.
    pub layer: Option<String>,
}

pub fn cases() -> Vec<Case> {
    let files = [
        include_str!("../data/replies.jsonl"),
        include_str!("../data/more-replies.jsonl"),
    ];
    files
        .into_iter()
        .flat_map(str::lines)
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Reads `reply` as a `T`, and gives that as JSON to compare.
pub fn parse<T: LlmOutput + Serialize>(reply: &str) -> Result<Value, ParseError> {
    T::parse_reply(reply).map(|value| serde_json::to_value(value).unwrap())
}

/// The same for the type that a case names.
pub fn parse_as(target: &str, reply: &str) -> Result<Value, ParseError> {
    match target {
        "Ticket" => parse::<Ticket>(reply),
        "Person" => parse::<Person>(reply),
        "People" => parse::<Vec<Person>>(reply),
        "Invoice" => parse::<Invoice>(reply),
        "Edit" => parse::<Edit>(reply),
        "Step" => parse::<Step>(reply),
        "Currency" => parse::<Currency>(reply),
        "Any" => parse::<Value>(reply),
        other => panic!("no type {other}"),
    }
}
