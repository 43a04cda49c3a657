//! The target types of `data/replies.jsonl`, which other tests use too.

use json_repair::LlmOutput;
use serde::{Deserialize, Serialize};

/// A support ticket.
#[derive(Debug, Serialize, Deserialize, LlmOutput)]
pub struct Ticket {
    #[llm(one_of = "bug,feature,question")]
    pub category: String,
    /// One sentence.
    #[llm(non_empty)]
    pub summary: String,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
pub struct Person {
    #[llm(non_empty)]
    pub name: String,
    #[llm(max = 130)]
    pub age: u8,
    pub email: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
pub struct Invoice {
    pub number: String,
    pub currency: Currency,
    pub paid: bool,
    #[llm(min_len = 1)]
    pub lines: Vec<Line>,
    pub total: f64,
    pub note: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "UPPERCASE")]
pub enum Currency {
    Usd,
    Eur,
    Gbp,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub item: String,
    #[llm(min = 1)]
    pub quantity: u32,
    pub unit_price: f64,
}

/// A file to write: long text with quotes, backslashes and code fences inside.
#[derive(Debug, Serialize, Deserialize, LlmOutput)]
pub struct Edit {
    pub path: String,
    pub code: String,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Step {
    Search { query: String, limit: Option<u32> },
    Fetch { id: u64, tags: Vec<String> },
    Finish,
}
