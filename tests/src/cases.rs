//! The model-labelled replies in `data/replies.jsonl`.

use json_repair::{LlmOutput, ParseError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::types::*;

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    #[serde(rename = "type")]
    pub target: String,
    pub reply: String,
    pub verdict: String,
    pub value: Option<Value>,
    pub layer: Option<String>,
}

pub fn cases() -> Vec<Case> {
    include_str!("../data/replies.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn parse<T: LlmOutput + Serialize>(reply: &str) -> Result<Value, ParseError> {
    T::parse_reply(reply).map(|value| serde_json::to_value(value).unwrap())
}

pub fn parse_as(target: &str, reply: &str) -> Result<Value, ParseError> {
    match target {
        "Ticket" => parse::<Ticket>(reply),
        "Person" => parse::<Person>(reply),
        "People" => parse::<Vec<Person>>(reply),
        "Invoice" => parse::<Invoice>(reply),
        "Edit" => parse::<Edit>(reply),
        "Step" => parse::<Step>(reply),
        "Any" => parse::<Value>(reply),
        other => panic!("no type {other}"),
    }
}
