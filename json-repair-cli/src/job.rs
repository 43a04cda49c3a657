//! Runs the model over the inputs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::{Stream, stream};
use json_repair::{Bulk, Client, Extracted, Price, Provider, Reader, Schema, Stats};
use serde_json::value::RawValue;

use crate::advice::for_the_shell;
use crate::args::Call;
use crate::input::{Input, Inputs};
use crate::record::Record;
use crate::stop::Stop;

/// The confidence below which `--second-look` asks the other model.
const SECOND_LOOK_BELOW: f32 = 0.5;

const INSTALL_LOCAL: &str = "this json-repair was built without the embedded model; install it with \
    `cargo install --locked --path json-repair-cli --features local` in a checkout, or with \
    `cargo install --locked --git <repository URL> json-repair-cli --features local`";

pub type Json = Box<RawValue>;

/// What takes a job's results.
pub trait Sink {
    /// Whether it has a result for this input already. The record that it then gets is void.
    fn has(&self, _input: &Input) -> bool {
        false
    }

    /// Whether a text that is done has to wait for those before it, which bounds how many do.
    fn needs_order(&self) -> bool;

    /// It is called once for each input.
    fn take(&mut self, input: Input, record: Record) -> Result<(), Stop>;
}

pub struct Job<'a> {
    schema: Schema<Json>,
    call: &'a Call,
    client: Client,
    /// The client for `--second-look`, unless that names the job's own model.
    onlooker: Option<Client>,
}

impl<'a> Job<'a> {
    /// Sends nothing.
    pub fn new(schema: Schema<Json>, call: &'a Call) -> Result<Self, Stop> {
        if call.min_confidence.is_some() && call.model.len() < 2 {
            return Err(Stop::Misuse(
                "--min-confidence needs a second --model to go to".to_owned(),
            ));
        }
        if let Some(folder) = call
            .cache
            .as_ref()
            .filter(|folder| call.replay && !folder.is_dir())
        {
            return Err(Stop::misuse_of(folder, "there is no such cache to replay"));
        }
        let prices = &call.limits.price;
        if prices.len() > call.model.len() {
            return Err(Stop::Misuse(
                "--price is given more often than --model".to_owned(),
            ));
        }
        let timeout = call.limits.timeout;
        let mut models = call.model.iter().chain(&call.second_look);
        if timeout.is_some() && models.all(|model| is_embedded(model)) {
            return Err(Stop::Misuse(
                "--timeout is for a server, and the embedded model has none".to_owned(),
            ));
        }
        let mut client = connect(&call.model[0], prices.first(), timeout)?;
        for (index, fallback) in call.model.iter().enumerate().skip(1) {
            client = client.or(connect(fallback, prices.get(index), timeout)?);
        }
        if let Some(confidence) = call.min_confidence {
            client = client.escalate_below(confidence);
        }
        let onlooker = match &call.second_look {
            Some(model) if call.model != [model.as_str()] => {
                Some(with_settings(connect(model, None, timeout)?, call))
            }
            _ => None,
        };
        Ok(Self {
            schema,
            call,
            client: with_settings(client, call),
            onlooker,
        })
    }

    /// Those of each client that has made calls.
    pub fn stats(&self) -> Vec<Stats> {
        self.onlooker
            .iter()
            .chain([&self.client])
            .map(Client::stats)
            .collect()
    }

    pub fn bulk<S: Stream<Item = String>>(&self, texts: S) -> Bulk<Json, S, Extracted<Json>> {
        let limits = &self.call.limits;
        let mut bulk = self.schema.extract_all(&self.client, texts).with_report();
        if let Some(concurrency) = limits.concurrency {
            bulk = bulk.concurrency(concurrency.get());
        }
        if let Some(requests) = limits.requests_per_minute {
            bulk = bulk.requests_per_minute(requests.get());
        }
        if let Some(tokens) = limits.total_tokens {
            bulk = bulk.total_tokens(tokens);
        }
        if let Some(dollars) = limits.total_cost {
            bulk = bulk.total_cost(dollars);
        }
        if self.call.second_look.is_some() {
            // A client that looks at its own answer is asked in other words.
            let client = self.onlooker.as_ref().unwrap_or(&self.client);
            bulk = bulk.second_look(client, SECOND_LOOK_BELOW);
        }
        if self.call.chunks {
            bulk = bulk.in_chunks();
        }
        bulk
    }

    /// Gives the sink a record for every input, even if the job ends early.
    pub async fn run(&self, inputs: &Inputs, sink: &mut impl Sink) -> Result<(), Stop> {
        let needs_order = sink.needs_order();
        let sink = RefCell::new(sink);
        let under_way = RefCell::new(BTreeMap::new());
        let mut feed = inputs.in_background();

        let texts = stream::unfold(&mut feed, async |feed| {
            let input = feed.next().await?;
            // The library answers a blank text with no call, so an input that needs none keeps its place.
            let text = if sink.borrow().has(&input) {
                ""
            } else {
                input.for_model()
            }
            .to_owned();
            under_way.borrow_mut().insert(input.position, input);
            Some((text, feed))
        });
        let mut bulk = self.bulk(texts);
        if needs_order {
            bulk = bulk.ordered();
        }
        let mut last_error = String::new();
        while let Some((position, answer)) = bulk.next().await {
            let input = under_way.borrow_mut().remove(&position);
            let input = input.expect("each text has one result");
            if let Err(error) = &answer {
                last_error = for_the_shell(error);
            }
            let record = Record::new(&input, answer);
            sink.borrow_mut().take(input, record)?;
        }
        drop(bulk);

        // An error that dooms every text, such as a bad key, is the last thing that a job gives.
        let sink = sink.into_inner();
        let mut give_up = |input| {
            let record = Record::not_tried(&input, &last_error);
            sink.take(input, record)
        };
        for input in under_way.into_inner().into_values() {
            give_up(input)?;
        }
        while let Some(input) = feed.next().await {
            give_up(input)?;
        }
        Ok(())
    }
}

/// Runs `work` on a runtime of its own.
pub fn block_on<T>(work: impl Future<Output = Result<T, Stop>>) -> Result<T, Stop> {
    let runtime = tokio::runtime::Runtime::new();
    let runtime =
        runtime.map_err(|error| Stop::Broken(format!("no thread could be started: {error}")))?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

fn is_embedded(model: &str) -> bool {
    model.trim().to_ascii_lowercase().starts_with("local/")
}

fn connect(model: &str, price: Option<&Price>, timeout: Option<Duration>) -> Result<Client, Stop> {
    let connected = match timeout {
        Some(timeout) if !is_embedded(model) => {
            Provider::from_env(model).and_then(|provider| provider.timeout(timeout).build())
        }
        _ => Client::connect(model),
    };
    let client = connected.map_err(|error| {
        if is_embedded(model) && !cfg!(feature = "local") {
            return Stop::Misuse(INSTALL_LOCAL.to_owned());
        }
        Stop::Misuse(for_the_shell(error))
    })?;
    Ok(match price {
        Some(price) => client.price(*price),
        None => client,
    })
}

fn with_settings(mut client: Client, call: &Call) -> Client {
    client = client
        .mode(call.mode)
        .reader(Reader::new().strict(call.strict));
    if let Some(temperature) = call.temperature {
        client = client.temperature(temperature);
    }
    if let Some(instructions) = &call.instructions {
        client = client.instructions(instructions);
    }
    if let Some(effort) = &call.reasoning_effort {
        client = client.reasoning_effort(effort);
    }
    if call.no_probabilities {
        client = client.token_probabilities(false);
    }
    if let Some(tokens) = call.limits.max_output_tokens {
        client = client.max_output_tokens(tokens.get());
    }
    if let Some(repairs) = call.limits.max_repairs {
        client = client.max_repairs(repairs);
    }
    if let Some(retries) = call.limits.max_retries {
        client = client.max_retries(retries);
    }
    match &call.cache {
        Some(folder) if call.replay => client.replay(folder),
        Some(folder) => client.cache(folder),
        None => client,
    }
}

/// The options that bear on what a text gives, as they would be typed. Pace and budgets do not.
pub fn describe(call: &Call) -> String {
    fn with(option: &str, value: Option<impl ToString>) -> Option<String> {
        value.map(|value| format!("{option} {}", value.to_string()))
    }
    let flag = |option: &str, is_set: bool| is_set.then(|| option.to_owned());
    let models = call.model.iter().map(|model| with("--model", Some(model)));
    let settings = [
        with("--min-confidence", call.min_confidence),
        with("--mode", Some(call.mode)),
        with("--temperature", call.temperature),
        flag("--chunks", call.chunks),
        flag("--strict", call.strict),
        flag("--no-probabilities", call.no_probabilities),
        with("--second-look", call.second_look.as_ref()),
        with("--reasoning-effort", call.reasoning_effort.as_ref()),
        with("--max-output-tokens", call.limits.max_output_tokens),
        with("--max-repairs", call.limits.max_repairs),
    ];
    models
        .chain(settings)
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}
