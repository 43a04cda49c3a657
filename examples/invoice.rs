//! Dates, exact decimals and a rule across fields.
//!
//! ```text
//! JSON_REPAIR_MODEL=ollama/smollm2 cargo run --features jiff,rust_decimal --example invoice
//! ```

use jiff::civil::Date;
use json_repair::{Client, LlmOutput};
use rust_decimal::Decimal;
use serde::Deserialize;

const TEXT: &str = "Invoice INV-2041, issued 2026-03-02, due 2026-04-01. \
    2 desk lamps at 19.99 EUR each and 1 chair at 120.10 EUR. Total 160.08 EUR.";

#[derive(Debug, Deserialize, LlmOutput)]
#[llm(validate = Invoice::adds_up, validate = Invoice::falls_due_later)]
#[allow(dead_code, reason = "some fields are only printed")]
struct Invoice {
    #[llm(verbatim, non_empty)]
    number: String,
    issued: Date,
    due: Option<Date>,
    currency: Currency,
    #[llm(min_len = 1)]
    lines: Vec<Line>,
    total: Decimal,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(rename_all = "UPPERCASE")]
enum Currency {
    Usd,
    Eur,
    Gbp,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code, reason = "some fields are only printed")]
struct Line {
    item: String,
    #[llm(min = 1)]
    quantity: u32,
    #[llm(min = 0)]
    unit_price: Decimal,
}

impl Invoice {
    fn adds_up(&self) -> Result<(), String> {
        let add = |sum: Decimal, line: &Line| {
            sum.checked_add(line.unit_price.checked_mul(line.quantity.into())?)
        };
        match self.lines.iter().try_fold(Decimal::ZERO, add) {
            Some(sum) if sum == self.total => Ok(()),
            Some(sum) => Err(format!(
                "the lines add up to {sum}, but the total is {}",
                self.total
            )),
            None => Err("the lines are too large to add up".to_owned()),
        }
    }

    fn falls_due_later(&self) -> Result<(), &'static str> {
        if self.due.is_some_and(|due| due < self.issued) {
            Err("it is due before it was issued")
        } else {
            Ok(())
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = std::env::var("JSON_REPAIR_MODEL")
        .map_err(|_| "set JSON_REPAIR_MODEL, for example to ollama/smollm2")?;
    let text = std::env::args().nth(1).unwrap_or_else(|| TEXT.to_owned());

    let done = Invoice::extract(&Client::connect(model)?, text)
        .with_report()
        .await?;
    println!("{:#?}\n{}", done.value, done.report);
    Ok(())
}
