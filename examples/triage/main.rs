//! Triages a file of mails into tickets. Killed at any moment and started again, it loses and
//! repeats no result.
//!
//! ```text
//! JSON_REPAIR_MODEL=ollama/smollm2 cargo run --release --example triage -- mails.jsonl tickets.jsonl
//! ```
//!
//! Each input line is `{"text": "…"}`, with an optional `id` that is copied to its result.

mod input;
mod journal;

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use json_repair::{Client, ErrorKind, LlmOutput};
use serde::{Deserialize, Serialize};

use input::Mail;
use journal::Journal;

type Failure = Box<dyn Error>;

/// A support ticket.
#[derive(Serialize, Deserialize, LlmOutput)]
struct Ticket {
    #[llm(one_of = "bug,feature,question")]
    category: String,
    /// One sentence.
    #[llm(non_empty)]
    summary: String,
}

#[derive(Parser)]
struct Options {
    /// JSON Lines with a `text` on each.
    input: PathBuf,
    /// Tickets are appended here, and failures beside it in `*.failures.jsonl`. Delete that file to try them again.
    output: PathBuf,
    /// As `provider/model`.
    #[arg(long, env = "JSON_REPAIR_MODEL")]
    model: String,
    #[arg(long, default_value_t = 8)]
    concurrency: usize,
    #[arg(long)]
    requests_per_minute: Option<u32>,
    /// Stop when this run has used so many tokens.
    #[arg(long)]
    total_tokens: Option<u64>,
}

/// Gives how many mails are left for another run.
async fn triage(options: &Options, client: &Client) -> Result<u64, Failure> {
    let mut tickets = Journal::open(&options.output)?;
    let mut failures = Journal::open(&options.output.with_extension("failures.jsonl"))?;
    let mut done = std::mem::take(&mut tickets.done);
    done.extend(failures.done.drain());

    let (mut total, mut matched) = (0, 0);
    for mail in input::mails(&options.input)? {
        let mail = mail?;
        total += 1;
        match done.get(&mail.number) {
            Some(hash) if *hash == mail.hash => matched += 1,
            Some(_) => break,
            None if mail.text.is_err() => {
                failures.append(&mail, "error", &mail.text.as_ref().err())?;
                failures.done.insert(mail.number, mail.hash);
            }
            None => {}
        }
    }
    if matched < done.len() {
        return Err(format!(
            "{} holds results for other input; give another output file",
            options.output.display()
        )
        .into());
    }
    done.extend(failures.done.drain());
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta} left")?;
    let progress = ProgressBar::new(total)
        .with_style(style)
        .with_position(done.len() as u64);

    let (started, unreadable) = (
        RefCell::new(HashMap::<usize, Mail>::new()),
        RefCell::new(None),
    );
    let mails = input::mails(&options.input)?
        .map_while(|mail| mail.map_err(|error| unreadable.replace(Some(error))).ok());
    let texts = mails
        .filter(|mail| !done.contains_key(&mail.number))
        .enumerate()
        .map(|(index, mail)| {
            let text = mail.text.clone().unwrap_or_default();
            started.borrow_mut().insert(index, mail);
            text
        });
    let mut results = Ticket::extract_all(client, texts).concurrency(options.concurrency);
    if let Some(requests) = options.requests_per_minute {
        results = results.requests_per_minute(requests);
    }
    if let Some(tokens) = options.total_tokens {
        results = results.total_tokens(tokens);
    }
    while let Some((index, result)) = results.next().await {
        let mail = started
            .borrow_mut()
            .remove(&index)
            .expect("each index comes once");
        match result {
            Ok(ticket) => tickets.append(&mail, "ticket", &ticket)?,
            Err(error) if error.kind().is_fatal() => return Err(error.into()),
            Err(error) if matches!(error.kind(), ErrorKind::NotTried | ErrorKind::Budget) => {
                continue;
            }
            Err(error) => failures.append(&mail, "error", &error.to_string())?,
        }
        progress.inc(1);
    }
    progress.abandon();
    eprintln!(
        "{} tickets in {}, {} failures in {}",
        tickets.len,
        tickets.path.display(),
        failures.len,
        failures.path.display()
    );
    unreadable
        .take()
        .map_or(Ok(total - progress.position()), Err)
}

#[tokio::main]
async fn main() -> ExitCode {
    let options = Options::parse();
    let ended = async {
        let client = Client::connect(&options.model)?.max_output_tokens(500);
        let left = triage(&options, &client).await;
        eprintln!("this run: {}", client.stats());
        left
    };
    match ended.await {
        Ok(0) => return ExitCode::SUCCESS,
        Ok(left) => eprintln!("the token budget ended with {left} mails left; run again to go on"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}
