//! Puts a request together.

use std::sync::Arc;

use super::ask::Ask;
use super::context::Context;
use super::input::Input;
use super::prompt;
use super::report::{Attempt, Report};
use super::settings::Settings;
use crate::model::{Mode, ModeSupport, Request};
use crate::read::Tree;
use crate::shape::Shape;
use crate::source::{Message, Role};

/// The request for what `context` asks, but for its output limit. One that `repeats` earlier ones
/// would buy the same reply again, so it is reworded.
pub(super) fn compose(
    context: Context,
    input: &Input,
    settings: &Settings,
    support: ModeSupport,
    report: &Report,
    mut repeats: usize,
) -> Request {
    let text = input.text.as_deref();
    let instructions = settings.instructions.as_deref();
    let repair_opening = || {
        vec![Message::new(
            Role::System,
            prompt::repair_system(instructions),
        )]
    };
    let mut shape = context.shape.lowered(support.dialect);
    let (mut messages, mut last) = match (context.ask, context.question()) {
        (Ask::Mend(faulty), _) => (repair_opening(), prompt::whole(None, &shape, faulty)),
        (Ask::Correct(faulty), _) => (repair_opening(), prompt::whole(text, &shape, faulty)),
        (Ask::Parts, Some(question)) => {
            shape = question.shape().lowered(support.dialect);
            let issues = context.draft.map_or(&[][..], |draft| draft.error.issues());
            let was_unanswered = report.attempts.last().is_some_and(Attempt::gave_no_parts);
            // The question is reworded for that already.
            repeats = repeats.saturating_sub(usize::from(was_unanswered));
            (
                repair_opening(),
                prompt::parts(text, &question, &shape, issues, was_unanswered),
            )
        }
        (Ask::First | Ask::MoreRoom, _) => {
            let last = prompt::first(text.unwrap_or_default(), &shape, support.mode);
            (opening(input, instructions, &shape, support), last)
        }
        (Ask::Reminder | Ask::Parts, _) => {
            let last = prompt::reminder(text.unwrap_or_default(), &shape);
            (opening(input, instructions, &shape, support), last)
        }
    };
    if repeats > 0 {
        last += &prompt::insistence(report.attempts.len() + 1);
    }
    messages.push(Message::new(Role::User, last));

    let name = shape.name().unwrap_or("Output");
    let mut request =
        Request::new(messages).with_schema(support.mode, name, Arc::clone(shape.schema()));
    if !matches!(context.ask, Ask::Mend(_)) {
        request.attachments.clone_from(&input.attachments);
    }
    request.temperature = settings.temperature;
    request
        .reasoning_effort
        .clone_from(&settings.reasoning_effort);
    request.schema_is_input = support.shows_schema || support.mode == Mode::Tool;
    request
}

/// The system message and the examples, which are the same for every text.
fn opening(
    input: &Input,
    instructions: Option<&str>,
    shape: &Shape,
    support: ModeSupport,
) -> Vec<Message> {
    let system = prompt::system(shape, instructions, !support.shows_schema);
    let mut messages = vec![Message::new(Role::System, system)];
    for example in &input.examples {
        let lowered = shape.reply_giving(&example.json);
        // Models copy the layout, and every space in it costs tokens.
        let lowered = lowered.and_then(|json| Some(Tree::of_json(&json)?.to_string()));
        messages.push(Message::new(
            Role::User,
            prompt::first(&example.text, shape, support.mode),
        ));
        messages.push(Message::new(
            Role::Assistant,
            lowered.unwrap_or_else(|| example.json.clone()),
        ));
    }
    messages
}
