//! The texts of a job, read one at a time.

pub mod folder;
pub mod hints;
mod lines;
mod source;
pub mod text;

use std::ops::ControlFlow;
use std::thread::JoinHandle;

use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::mpsc;

use self::lines::Line;
pub use self::source::{Source, plain_file};
use crate::stop::Stop;

/// A text, or the part of a file where one should have been.
pub struct Input {
    /// Among all the inputs of the job, from 0.
    pub position: usize,
    /// As it is written in the input. A file has its path, and what has neither has its position.
    pub id: Box<RawValue>,
    pub has_own_id: bool,
    /// Where a person finds it, such as "mails.jsonl, line 3".
    pub place: String,
    /// With any byte order mark, or why there is no text.
    pub text: Result<String, String>,
    /// The right value, in a labelled set.
    pub gold: Option<Box<RawValue>>,
}

impl Input {
    /// What the model is shown. It is empty if there is no text.
    pub fn for_model(&self) -> &str {
        text::without_bom(self.text.as_deref().unwrap_or_default())
    }

    /// How many bytes of the user's text come before [`for_model`](Self::for_model).
    pub fn bytes_skipped(&self) -> usize {
        self.text.as_deref().map_or(0, str::len) - self.for_model().len()
    }

    fn of_file(position: usize, source: &Source) -> Self {
        let file = source.open().map_err(|error| error.to_string());
        let id = match source.path {
            Some(_) => to_raw_value(&source.name()),
            None => to_raw_value(&position),
        };
        Self {
            position,
            id: id.expect("a string and a number are JSON"),
            has_own_id: source.path.is_some(),
            place: source.name(),
            text: file.and_then(text::read_whole),
            gold: None,
        }
    }

    fn of_line(position: usize, place: String, line: Result<Line, String>) -> Self {
        let has_own_id = line.as_ref().is_ok_and(|line| line.id.is_some());
        let (id, text, gold) = match line {
            Ok(line) => {
                let text = line.decoded_text();
                let id = line
                    .id
                    .map_or_else(|| position.to_string(), |id| id.get().to_owned());
                (id, text, line.gold)
            }
            // It may have an id that cannot be read, and its position could be that of another line.
            Err(cause) => ("null".to_owned(), Err(cause), None),
        };
        let id = on_one_line(&id);
        Self {
            position,
            id,
            has_own_id,
            place,
            text,
            gold,
        }
    }
}

/// A label that cannot be scored is found here, before a call is paid for.
fn check_label(gold: Option<&RawValue>) -> Result<(), String> {
    let gold = gold.ok_or("it has no \"gold\"")?;
    match serde_json::from_str::<serde_json::Value>(gold.get()) {
        Ok(_) => Ok(()),
        Err(error) => Err(format!(
            "its \"gold\" cannot be read: {}",
            lines::cause_of(&error)
        )),
    }
}

/// JSON has line breaks only between its tokens, where they mean nothing.
pub fn on_one_line(json: &str) -> Box<RawValue> {
    let line = json.split(['\r', '\n']).map(str::trim_ascii).collect();
    RawValue::from_string(line).expect("only JSON is passed here")
}

/// What a file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    OneText,
    Lines,
    /// Lines that each need a `gold`.
    LabelledLines,
}

/// All the inputs of a job.
#[derive(Clone)]
pub struct Inputs {
    pub sources: Vec<Source>,
    pub layout: Layout,
}

impl Inputs {
    /// Reads the inputs in order, for as long as `take` wants more.
    pub fn for_each(&self, mut take: impl FnMut(Input) -> ControlFlow<()>) {
        let mut position = 0;
        for source in &self.sources {
            let mut take_line = |within: Option<String>, line| {
                let place = match within {
                    Some(within) => format!("{}, {within}", source.name()),
                    None => source.name(),
                };
                let mut input = Input::of_line(position, place, line);
                if self.layout == Layout::LabelledLines {
                    input.text = input
                        .text
                        .and_then(|text| check_label(input.gold.as_deref()).map(|()| text));
                }
                position += 1;
                take(input)
            };
            let flow = if self.layout == Layout::OneText {
                position += 1;
                take(Input::of_file(position - 1, source))
            } else {
                match source.open() {
                    Ok(file) => lines::read(file, &mut take_line),
                    Err(error) => take_line(None, Err(error.to_string())),
                }
            };
            if flow.is_break() {
                return;
            }
        }
    }

    /// Reads on a thread of its own, so that a slow pipe does not hold up the calls under way.
    pub fn in_background(&self) -> Feed {
        const READ_AHEAD: usize = 4;
        let (sender, receiver) = mpsc::channel(READ_AHEAD);
        let inputs = self.clone();
        let reader = std::thread::spawn(move || {
            inputs.for_each(|input| match sender.blocking_send(input) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            });
        });
        Feed {
            receiver,
            reader: Some(reader),
        }
    }

    /// How many there are, if that can be found out without using them up.
    pub fn count(&self) -> Option<u64> {
        if self.layout == Layout::OneText {
            return Some(self.sources.len() as u64);
        }
        if !self.sources.iter().all(Source::can_be_read_again) {
            return None;
        }
        let mut count = 0;
        self.for_each(|_| {
            count += 1;
            ControlFlow::Continue(())
        });
        Some(count)
    }

    pub fn keep_for_rereading(&mut self) -> Result<(), Stop> {
        self.sources
            .iter_mut()
            .try_for_each(Source::keep_for_rereading)
    }
}

/// The inputs, as a thread reads them.
pub struct Feed {
    receiver: mpsc::Receiver<Input>,
    reader: Option<JoinHandle<()>>,
}

impl Feed {
    pub async fn next(&mut self) -> Option<Input> {
        let input = self.receiver.recv().await;
        if input.is_none()
            && let Some(reader) = self.reader.take()
        {
            // A reader that died must not pass for the end of the input.
            reader.join().expect("the input is read to its end");
        }
        input
    }
}
