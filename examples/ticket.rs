//! Extracts a support ticket from a text, and prints it with its report.
//!
//! ```text
//! cargo run -p json-repair-examples --features local --example ticket -- "Exporting to PDF crashes the app."
//! JSON_REPAIR_MODEL=ollama/smollm2 cargo run --example ticket -- "How do I rename a team?"
//! ```

use json_repair::{Client, LlmOutput};
use serde::Deserialize;

const DEFAULT_MODEL: &str = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct";
const DEFAULT_TEXT: &str =
    "Since the last update, the app crashes whenever I export a report to PDF.";

/// A support ticket.
#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code, reason = "the fields are only printed")]
struct Ticket {
    #[llm(one_of = "bug,feature,question")]
    category: String,
    /// One sentence.
    #[llm(non_empty)]
    summary: String,
}

#[tokio::main]
async fn main() -> Result<(), json_repair::Error> {
    let model = std::env::var("JSON_REPAIR_MODEL").unwrap_or_else(|_| DEFAULT_MODEL.to_owned());
    let text = std::env::args()
        .nth(1)
        .unwrap_or_else(|| DEFAULT_TEXT.to_owned());

    let client = Client::connect(model)?;
    let done = Ticket::extract(&client, text)
        .max_output_tokens(500)
        .with_report()
        .await?;
    println!("{:#?}\n{}", done.value, done.report);
    for field in done.doubts() {
        println!("{}: confidence {:.2}", field.path, field.confidence);
    }
    Ok(())
}
