//! The command line.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser};
use json_repair::{Mode, Price};

const STATUSES: &str =
    "The exit status is 0 if every input gave a value, 1 if some did not, and 2 for misuse.";

/// Mends JSON, and extracts checked data from text with a language model.
#[derive(Parser)]
#[command(name = "json-repair", version, after_help = STATUSES)]
pub enum Command {
    /// Turns a model's reply, or any sloppy JSON, into JSON. It calls no model.
    #[command(after_help = STATUSES)]
    Fix(Fix),
    /// Asks a model for a value of the schema from each text.
    #[command(after_help = STATUSES)]
    Extract(Extract),
    /// Scores a model on texts whose right values are known.
    #[command(after_help = STATUSES)]
    Eval(Eval),
}

#[derive(Args)]
pub struct Fix {
    /// A JSON Schema that the value has to fit.
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Find the JSON among fences and prose, but change nothing in it.
    #[arg(long)]
    pub strict: bool,
    /// The reply. With none, or with `-`, standard input is read.
    pub file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Extract {
    /// The JSON Schema of the value.
    #[arg(long, value_name = "FILE")]
    pub schema: PathBuf,
    /// Take the "text" of each JSON line, and its "id" if it has one.
    #[arg(long)]
    pub jsonl: bool,
    /// Give a line for each input, with its id, its value or error, and each field's span and confidence.
    #[arg(long)]
    pub report: bool,
    /// In the report, add to an error what was read before a check or a chunk failed.
    #[arg(long, requires = "report")]
    pub as_read: bool,
    /// Write to this file. The same command again goes on where a run stopped.
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Also write a page that shows each value in its text.
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Each is one text, unless --jsonl is given. A folder stands for all the files under it that are not hidden. With none, or with `-`, standard input is read.
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub call: Call,
    #[command(flatten)]
    pub batch: Batch,
}

#[derive(Args)]
pub struct Eval {
    /// The JSON Schema of the value.
    #[arg(long, value_name = "FILE")]
    pub schema: PathBuf,
    /// Print the scores as one JSON object.
    #[arg(long)]
    pub json: bool,
    /// JSON Lines with a "text" and its right value, "gold". With none, or with `-`, standard input is read.
    #[arg(value_name = "LABELLED.jsonl")]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub call: Call,
}

#[derive(Args)]
#[command(next_help_heading = "Calling the model")]
pub struct Call {
    /// As provider/model, such as ollama/smollm2. A second --model is the fallback.
    #[arg(long, value_name = "SPEC", env = "JSON_REPAIR_MODEL", required = true)]
    pub model: Vec<String>,
    /// Also go to the next model when a field has less confidence than this, from 0 to 1.
    #[arg(long, value_name = "C", value_parser = share)]
    pub min_confidence: Option<f32>,
    /// How the model is held to the schema: auto, schema, tool, json or prompt.
    #[arg(long, value_name = "M", default_value_t)]
    pub mode: Mode,
    /// The sampling temperature.
    #[arg(long, value_name = "T", value_parser = amount)]
    pub temperature: Option<f64>,
    /// More about the task, for the model.
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub instructions: Option<String>,
    /// Read each text a chunk at a time, so that it can be of any length.
    #[arg(long)]
    pub chunks: bool,
    /// Keep the model's replies in this folder, and use those that are there.
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Use only the replies in the cache, and call no model.
    #[arg(long, requires = "cache")]
    pub replay: bool,
    /// Make no local fixes to a reply.
    #[arg(long)]
    pub strict: bool,
    /// Ask for no token probabilities, which makes confidence weaker.
    #[arg(long)]
    pub no_probabilities: bool,
    /// Ask this model too when a field has less confidence than 0.5, and let that weigh on the confidence.
    #[arg(long, value_name = "SPEC", conflicts_with = "chunks")]
    pub second_look: Option<String>,
    /// How much a reasoning model thinks, in the provider's own words, such as "low".
    #[arg(long, value_name = "EFFORT")]
    pub reasoning_effort: Option<String>,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// How many texts are worked on at once [default: 8]
    #[arg(long, value_name = "N")]
    pub concurrency: Option<NonZeroUsize>,
    /// Space the requests evenly.
    #[arg(long, value_name = "N")]
    pub requests_per_minute: Option<NonZeroU32>,
    /// The most tokens that this run may use.
    #[arg(long, value_name = "N")]
    pub total_tokens: Option<u64>,
    /// The most that this run may cost.
    #[arg(long, value_name = "DOLLARS", value_parser = amount)]
    pub total_cost: Option<f64>,
    /// Dollars for a million tokens of input and of output, in place of the list price. A second --price is the fallback's.
    #[arg(long, value_name = "IN/OUT", value_parser = price)]
    pub price: Vec<Price>,
    /// The output limit of a text's first request. It doubles after a cut-off.
    #[arg(long, value_name = "N")]
    pub max_output_tokens: Option<NonZeroU32>,
    /// How many more calls may follow a reply that fails [default: 2]
    #[arg(long, value_name = "N")]
    pub max_repairs: Option<u32>,
    /// How often a request is sent again after a rate limit, a server fault or a time-out [default: 3]
    #[arg(long, value_name = "N")]
    pub max_retries: Option<u32>,
    /// How long a server may take over one request [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
#[command(next_help_heading = "Batch services")]
pub struct Batch {
    /// Send the texts to the provider's batch service, and keep the job in this folder. The same command again collects it.
    #[arg(long = "batch", value_name = "DIR", conflicts_with_all = [
        "chunks", "cache", "second_look", "min_confidence", "concurrency", "requests_per_minute", "total_tokens", "total_cost",
    ])]
    pub folder: Option<PathBuf>,
    /// Wait until the job is done.
    #[arg(long, requires = "folder")]
    pub wait: bool,
    /// Send again the texts of a finished job that failed for a passing reason.
    #[arg(long, requires = "folder")]
    pub retry_failed: bool,
    /// Cancel the job, and keep what it has answered.
    #[arg(long, requires = "folder", conflicts_with = "retry_failed")]
    pub cancel: bool,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("expected a number such as 0.5, which is 0 or more")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    // A clock cannot count much further, and nobody waits this long.
    const MOST: f64 = 365.0 * 24.0 * 60.0 * 60.0;
    let seconds = amount(text).ok().filter(|seconds| *seconds > 0.0);
    let seconds = seconds.ok_or("expected a number of seconds above 0, such as 1800")?;
    Ok(Duration::from_secs_f64(seconds.min(MOST)))
}

fn price(text: &str) -> Result<Price, &'static str> {
    let (input, output) = text
        .split_once('/')
        .ok_or("expected two numbers, such as 0.15/0.60")?;
    Ok(Price::per_million(amount(input)?, amount(output)?))
}

fn share(text: &str) -> Result<f32, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("expected a number from 0 to 1, such as 0.5")
}
