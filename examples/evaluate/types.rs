//! What each task extracts.

use json_repair::LlmOutput;
use serde::{Deserialize, Serialize};

/// A support ticket.
#[derive(Serialize, Deserialize, LlmOutput)]
pub struct Ticket {
    #[llm(one_of = "bug,feature,question")]
    category: String,
    /// One sentence.
    #[llm(non_empty)]
    summary: String,
}

#[derive(Serialize, Deserialize, LlmOutput)]
pub struct Venue {
    name: String,
    #[llm(one_of = "pub,restaurant,coffee_shop")]
    kind: String,
    #[llm(one_of = "Chinese,English,Fast food,French,Indian,Italian,Japanese")]
    food: Option<String>,
    #[llm(one_of = "city_centre,riverside")]
    area: Option<String>,
    family_friendly: Option<bool>,
    /// The name of a place nearby.
    near: Option<String>,
}

#[derive(Serialize, Deserialize, LlmOutput)]
pub struct Order {
    number: String,
    #[llm(one_of = "USD,EUR,GBP")]
    currency: String,
    paid: bool,
    #[llm(min_len = 1)]
    lines: Vec<OrderLine>,
}

#[derive(Serialize, Deserialize, LlmOutput)]
pub struct OrderLine {
    item: String,
    #[llm(min = 1)]
    quantity: u32,
    unit_price: f64,
}

/// A till receipt.
#[derive(Serialize, Deserialize, LlmOutput)]
pub struct Receipt {
    company: String,
    /// As YYYY-MM-DD. The receipt has the day first.
    date: chrono::NaiveDate,
    total: f64,
}

/// A job advertisement.
#[derive(Serialize, Deserialize, LlmOutput)]
pub struct Job {
    title: String,
    employer: String,
    city: Option<String>,
    #[llm(one_of = "full_time,part_time,internship")]
    contract: Option<String>,
    /// For a year.
    salary: Option<u32>,
    closing_date: chrono::NaiveDate,
}
