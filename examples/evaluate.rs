//! Runs a model on a folder of tasks, and prints a line of JSON for each text:
//! `{"value": {...} or null, "calls": 1, "tokens": 123, "seconds": 1.5}`.
//!
//! ```text
//! cargo run --release --example evaluate -- ollama/smollm2 prompt TASKS --skip 20 --out RESULTS
//! ```
//!
//! The folder holds `ticket.jsonl`, `venue.jsonl` and `order.jsonl`, with a `text` on each line.

use std::error::Error;
use std::fs::File;
use std::io::{Write, stdout};
use std::path::PathBuf;

use clap::Parser;
use json_repair::{Client, LlmOutput, Mode, Reader};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Parser)]
struct Options {
    /// As `provider/model`.
    model: String,
    /// auto, schema, tool, json or prompt.
    mode: Mode,
    folder: PathBuf,
    #[arg(long, value_delimiter = ',', default_value = "ticket,venue,order")]
    tasks: Vec<String>,
    /// Leave out this many texts at the start of each task.
    #[arg(long, default_value_t = 0)]
    skip: usize,
    /// Run at most this many texts of each task.
    #[arg(long)]
    take: Option<usize>,
    /// Make no local fixes.
    #[arg(long)]
    strict: bool,
    /// Write a file for each task into this folder instead of printing.
    #[arg(long)]
    out: Option<PathBuf>,
    /// Print every reply and report to standard error.
    #[arg(long)]
    verbose: bool,
}

/// A support ticket.
#[derive(Serialize, Deserialize, LlmOutput)]
struct Ticket {
    #[llm(one_of = "bug,feature,question")]
    category: String,
    /// One sentence.
    #[llm(non_empty)]
    summary: String,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Venue {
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
struct Order {
    number: String,
    #[llm(one_of = "USD,EUR,GBP")]
    currency: String,
    paid: bool,
    #[llm(min_len = 1)]
    lines: Vec<OrderLine>,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct OrderLine {
    item: String,
    #[llm(min = 1)]
    quantity: u32,
    unit_price: f64,
}

#[derive(Deserialize)]
struct Task {
    text: String,
}

async fn run<T: LlmOutput + Serialize + Send>(
    client: &Client,
    options: &Options,
    task: &str,
) -> Result<(), Box<dyn Error>> {
    let file = format!("{task}.jsonl");
    let path = options.folder.join(&file);
    let content =
        std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut out: Box<dyn Write> = match &options.out {
        Some(folder) => Box::new(
            File::create_new(folder.join(&file))
                .map_err(|error| format!("{}: {error}", folder.join(&file).display()))?,
        ),
        None => Box::new(stdout()),
    };
    let tasks = serde_json::Deserializer::from_str(content.trim_start_matches('\u{feff}'))
        .into_iter::<Task>();
    for task in tasks
        .skip(options.skip)
        .take(options.take.unwrap_or(usize::MAX))
    {
        let text = task
            .map_err(|error| format!("{}: {error}", path.display()))?
            .text;
        let (value, report) = match T::extract(client, text).with_report().await {
            Ok(done) => (Some(done.value), done.report),
            Err(error) if error.kind().is_fatal() => return Err(error.into()),
            Err(error) => (None, error.report().clone()),
        };
        if options.verbose {
            report
                .attempts
                .iter()
                .for_each(|attempt| eprintln!("> {:?}", attempt.reply));
            eprintln!("{report}\n");
        }
        let (calls, tokens, seconds) = (
            report.calls(),
            report.usage().total(),
            report.elapsed().as_secs_f64(),
        );
        writeln!(
            out,
            "{}",
            json!({"value": value, "calls": calls, "tokens": tokens, "seconds": seconds})
        )?;
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::parse();
    let reader = Reader::new().strict(options.strict);
    let client = Client::connect(&options.model)?
        .mode(options.mode)
        .reader(reader)
        .temperature(0.0)
        .max_output_tokens(300);
    options.out.iter().try_for_each(std::fs::create_dir_all)?;
    for task in &options.tasks {
        match task.as_str() {
            "ticket" => run::<Ticket>(&client, &options, task).await?,
            "venue" => run::<Venue>(&client, &options, task).await?,
            "order" => run::<Order>(&client, &options, task).await?,
            _ => {
                return Err(format!(
                    "unknown task {task:?}; the known ones are ticket, venue and order"
                )
                .into());
            }
        }
    }
    eprintln!("{}", client.stats());
    Ok(())
}
