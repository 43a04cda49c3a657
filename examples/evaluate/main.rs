//! Runs a model on a folder of tasks, and prints a line of JSON for each text, with its `value` or
//! `error`, its `fields`, and the `calls`, `tokens` and `seconds` that it took.
//!
//! ```text
//! cargo run --release --example evaluate -- ollama/smollm2 prompt TASKS --skip 20 --out RESULTS
//! ```
//!
//! The folder holds a file for each task, such as `order.jsonl`, with a `text` on each line.

mod recorded;
mod types;

use std::error::Error;
use std::fs::File;
use std::io::{Write, stdout};
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use json_repair::{Client, LlmOutput, Mode, Reader, provider};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::recorded::Recorded;

type Failure = Box<dyn Error>;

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
    /// Take the texts of this task instead, to see whether a value is made up.
    #[arg(long)]
    texts_of: Option<String>,
    /// What to ask for.
    #[arg(long, value_enum, default_value_t = Form::One)]
    form: Form,
    /// Let this model take a second look at fields with a confidence below one half.
    #[arg(long)]
    second_look: Option<String>,
    /// Ask for no token probabilities.
    #[arg(long)]
    no_probabilities: bool,
    /// Keep the replies in this folder, and use those that are there.
    #[arg(long)]
    replies: Option<PathBuf>,
    /// Write a file for each task into this folder instead of printing.
    #[arg(long)]
    out: Option<PathBuf>,
    /// Print every reply and report to standard error.
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    One,
    Option,
    List,
}

#[derive(Deserialize)]
struct Task {
    text: String,
}

impl Options {
    fn client(&self, model: &str) -> Result<Client, Failure> {
        let model = provider::connect(model)?;
        let client = match self.replies.clone() {
            Some(folder) => Client::new(Recorded { model, folder }),
            None => Client::new(model),
        };
        Ok(client
            .mode(self.mode)
            .reader(Reader::new().strict(self.strict))
            .token_probabilities(!self.no_probabilities)
            .temperature(0.0)
            .max_output_tokens(300))
    }

    fn texts(&self, task: &str) -> Result<Vec<String>, Failure> {
        let task = self.texts_of.as_deref().unwrap_or(task);
        let path = self.folder.join(format!("{task}.jsonl"));
        let in_file = |error: &dyn Error| format!("{}: {error}", path.display());
        let content = std::fs::read_to_string(&path).map_err(|error| in_file(&error))?;
        let tasks = serde_json::Deserializer::from_str(content.trim_start_matches('\u{feff}'))
            .into_iter::<Task>();
        let mut texts = Vec::new();
        for task in tasks.skip(self.skip).take(self.take.unwrap_or(usize::MAX)) {
            texts.push(task.map_err(|error| in_file(&error))?.text);
        }
        Ok(texts)
    }

    fn output(&self, task: &str) -> Result<Box<dyn Write>, Failure> {
        let Some(folder) = &self.out else {
            return Ok(Box::new(stdout()));
        };
        let path = folder.join(format!("{task}.jsonl"));
        let file =
            File::create_new(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(Box::new(file))
    }
}

struct Run {
    options: Options,
    client: Client,
    second: Option<Client>,
}

impl Run {
    async fn task<T: LlmOutput + Serialize + Send>(&self, task: &str) -> Result<(), Failure> {
        match self.options.form {
            Form::One => self.each_text::<T>(task).await,
            Form::Option => self.each_text::<Option<T>>(task).await,
            Form::List => self.each_text::<Vec<T>>(task).await,
        }
    }

    async fn each_text<T: LlmOutput + Serialize + Send>(&self, task: &str) -> Result<(), Failure> {
        let mut out = self.options.output(task)?;
        for text in self.options.texts(task)? {
            let mut extract = T::extract(&self.client, text);
            if let Some(second) = &self.second {
                extract = extract.second_look(second, 0.5);
            }
            let (mut line, report) = match extract.with_report().await {
                Ok(done) => (
                    json!({"value": done.value, "fields": done.fields}),
                    done.report,
                ),
                Err(error) if error.kind().is_fatal() => return Err(error.into()),
                Err(error) => (
                    json!({"value": null, "error": error.kind()}),
                    error.report().clone(),
                ),
            };
            if self.options.verbose {
                for attempt in &report.attempts {
                    eprintln!("> {:?}", attempt.reply);
                }
                eprintln!("{report}\n");
            }
            line["calls"] = report.calls().into();
            line["tokens"] = report.usage().total().into();
            line["seconds"] = report.elapsed().as_secs_f64().into();
            writeln!(out, "{line}")?;
        }
        Ok(())
    }
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let options = Options::parse();
    for folder in options.out.iter().chain(&options.replies) {
        std::fs::create_dir_all(folder)?;
    }
    let client = options.client(&options.model)?;
    let second = match &options.second_look {
        Some(model) if *model == options.model => Some(client.clone()),
        Some(model) => Some(options.client(model)?),
        None => None,
    };
    let run = Run {
        options,
        client,
        second,
    };
    for task in &run.options.tasks {
        match task.as_str() {
            "ticket" => run.task::<types::Ticket>(task).await?,
            "venue" => run.task::<types::Venue>(task).await?,
            "order" => run.task::<types::Order>(task).await?,
            "receipt" => run.task::<types::Receipt>(task).await?,
            "job" => run.task::<types::Job>(task).await?,
            _ => {
                let known = "ticket, venue, order, receipt and job";
                return Err(format!("unknown task {task:?}; the known ones are {known}").into());
            }
        }
    }
    eprintln!("{}", run.client.stats());
    Ok(())
}
