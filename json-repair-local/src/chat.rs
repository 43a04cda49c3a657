//! Chat messages to prompt tokens, by the model's own template.

use std::fmt::Write;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, NaiveTime, Utc};
use minijinja::{Environment, ErrorKind, context};
use minijinja_contrib::pycompat;
use regex::Regex;

use crate::request::Message;
use crate::vocabulary::Vocabulary;

/// Brackets the index of a message. Unicode keeps this code point for a program's internal use.
const SLOT_MARK: char = '\u{FDD0}';
const TEMPLATE_NAME: &str = "chat";

/// A model's Jinja template, set up as Transformers does it.
pub(crate) struct ChatTemplate(Environment<'static>);

impl ChatTemplate {
    /// `begin_text` and `end_text` spell the tokens that start and end a sequence.
    pub fn new(
        source: Option<&str>,
        begin_text: Option<&str>,
        end_text: Option<&str>,
    ) -> Result<Self> {
        let source =
            source.context("the model has no chat template; use an instruction-tuned one")?;
        let mut environment = Environment::new();
        environment.set_trim_blocks(true);
        environment.set_lstrip_blocks(true);
        environment.set_unknown_method_callback(pycompat::unknown_method_callback);
        environment.add_function("raise_exception", raise_exception);
        environment.add_function("strftime_now", format_today);
        environment.add_global("bos_token", begin_text.unwrap_or_default());
        environment.add_global("eos_token", end_text.unwrap_or_default());
        environment
            .add_template_owned(TEMPLATE_NAME, replace_generation_tags(source))
            .context("the chat template is not valid")?;
        Ok(Self(environment))
    }

    /// Encodes the messages, up to where the model's reply starts.
    ///
    /// The template sees a slot in place of each text, which is filled only once the special
    /// tokens have been found. So no text can end its turn or open another, and the template can
    /// neither act on a word such as `/think` nor remove it.
    pub fn encode(&self, messages: &[Message], vocabulary: &Vocabulary) -> Result<Vec<u32>> {
        let markup = self.render_with_slots(messages)?;
        for (index, message) in messages.iter().enumerate() {
            ensure!(
                markup.contains(&slot(index)),
                "the chat template leaves out the {} message",
                message.role.name()
            );
        }
        Ok(vocabulary.encode(&markup, |stretch| fill_slots(stretch, messages)))
    }

    fn render_with_slots(&self, messages: &[Message]) -> Result<String> {
        let mut turns = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            // The outer white space stays in the template's sight, since some templates trim it.
            let content = message.text.replacen(message.text.trim(), &slot(index), 1);
            turns.push(context! { role => message.role.name(), content });
        }
        let variables = context! {
            messages => turns,
            add_generation_prompt => true,
            enable_thinking => false,
        };
        let template = self.0.get_template(TEMPLATE_NAME)?;
        template
            .render(variables)
            .context("the chat template refused the messages")
    }
}

fn slot(index: usize) -> String {
    format!("{SLOT_MARK}{index}{SLOT_MARK}")
}

fn fill_slots(markup: &str, messages: &[Message]) -> String {
    let mut text = String::new();
    for (position, piece) in markup.split(SLOT_MARK).enumerate() {
        let is_between_marks = position % 2 == 1;
        if is_between_marks
            && let Ok(index) = piece.parse::<usize>()
            && let Some(message) = messages.get(index)
        {
            text += message.text.trim();
        } else {
            text += piece;
        }
    }
    text
}

/// `{% generation %}` is a tag of Transformers that marks the assistant's words for training.
/// It prints its body, as `{% with %}` does.
fn replace_generation_tags(source: &str) -> String {
    let tag = r"(\{%[-+]?[[:space:]]*(?:end)?)generation([[:space:]]*[-+]?%\})";
    let tag = Regex::new(tag).expect("the pattern is valid");
    tag.replace_all(source, "${1}with${2}").into_owned()
}

fn raise_exception(message: String) -> Result<(), minijinja::Error> {
    Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
}

/// Formats the start of today in UTC. With the time of day, no prompt prefix could be reused.
fn format_today(format: &str) -> Result<String, minijinja::Error> {
    let now = DateTime::<Utc>::from(SystemTime::now());
    let midnight = now.date_naive().and_time(NaiveTime::MIN).and_utc();
    let mut text = String::new();
    if write!(text, "{}", midnight.format(format)).is_err() {
        let message = format!("`{format}` is not a format for dates");
        return Err(minijinja::Error::new(ErrorKind::InvalidOperation, message));
    }
    Ok(text)
}
