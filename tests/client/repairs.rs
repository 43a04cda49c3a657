//! What the loop asks for next, and when it stops.

use std::time::Duration;

use json_repair::*;
use serde::Deserialize;

use super::{GOOD, TEXT, prompt};
use json_repair_tests::types::Ticket;

async fn purposes(model: &Scripted) -> Vec<Purpose> {
    let done = Ticket::extract(&model.client(), TEXT)
        .instructions("Be brief.")
        .with_report()
        .await
        .unwrap();
    assert!(
        model
            .requests()
            .iter()
            .all(|request| request.messages.len() == 2 && request.prompt().contains("Be brief."))
    );
    done.report
        .attempts
        .into_iter()
        .map(|attempt| attempt.purpose)
        .collect()
}

#[tokio::test]
async fn a_cut_off_reply_is_never_used_even_if_it_parses() {
    let model = Scripted::new().cut_off(GOOD).cut_off(GOOD).cut_off(GOOD);
    let error = Ticket::extract(&model.client(), TEXT)
        .max_output_tokens(50)
        .await
        .unwrap_err();
    assert_eq!(error.layer(), Some(Layer::Truncated));
    assert_eq!(
        model
            .requests()
            .iter()
            .map(|request| request.max_output_tokens)
            .collect::<Vec<_>>(),
        [Some(50), Some(100), Some(200)]
    );
    assert_eq!(prompt(&model, 0), prompt(&model, 2));
}

#[tokio::test]
async fn with_no_limit_set_the_room_doubles_from_what_was_used() {
    let cut = Reply::new("{")
        .with_finish(Finish::CutOff)
        .with_usage(Usage::new(10, 4096));
    let model = Scripted::new().then(Ok(cut)).reply(GOOD);
    assert_eq!(purposes(&model).await, [Purpose::First, Purpose::MoreRoom]);
    assert_eq!(model.requests()[1].max_output_tokens, Some(8192));
}

#[tokio::test]
async fn some_finish_reasons_end_it_at_once() {
    let looping = format!(r#"{{"summary": "{}"#, "again and ".repeat(60));
    for (text, finish, kind) in [
        (GOOD, Finish::Refused("no".into()), ErrorKind::Refused),
        (GOOD, Finish::Filtered("SAFETY".into()), ErrorKind::Filtered),
        (GOOD, Finish::Failed("OTHER".into()), ErrorKind::Other),
        (GOOD, Finish::ContextFull, ErrorKind::ContextFull),
        (&looping, Finish::CutOff, ErrorKind::Repeating),
    ] {
        let model = Scripted::new()
            .then(Ok(Reply::new(text).with_finish(finish)))
            .reply(GOOD);
        let error = Ticket::extract(&model.client(), TEXT).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.report().calls(), model.requests().len()),
            (kind, 1, 1)
        );
    }
}

#[tokio::test]
async fn no_json_gets_a_reminder_and_no_history() {
    let model = Scripted::new()
        .reply("Sorry to hear that!")
        .reply(r#"{"category": "bu"#)
        .reply(GOOD);
    assert_eq!(
        purposes(&model).await,
        [Purpose::First, Purpose::Reminder, Purpose::Reminder]
    );
    assert!(prompt(&model, 1).contains(TEXT) && !prompt(&model, 1).contains("Sorry"));
    assert_ne!(prompt(&model, 1), prompt(&model, 2));
}

#[tokio::test]
async fn only_faults_of_form_are_mended_without_the_source() {
    for (reply, has_source) in [
        (r#"{"category": "bug", "sumary": "It crashes."}"#, false),
        (
            r#"{"category": "bug", "summary": "It says "no", twice."}"#,
            false,
        ),
        (r#"{"category": "bug"]"#, true),
        (r#"{"category": "bug", "details": "It crashes."}"#, true),
        (r#"{"category": "bug"}"#, true),
        (r#"{"category": "bugs", "summary": ""}"#, true),
    ] {
        let model = Scripted::new().reply(reply).reply(GOOD);
        purposes(&model).await;
        assert_eq!(prompt(&model, 1).contains(TEXT), has_source, "{reply}");
        assert!(has_source || prompt(&model, 1).contains(reply));
    }
}

#[tokio::test]
async fn at_the_cap_the_error_says_what_where_and_what_to_try() {
    let model = Scripted::new().otherwise(|_| {
        Ok(Reply::new(
            r#"{"category": "bugs", "summary": "It crashes."}"#,
        ))
    });
    let error = Ticket::extract(&model.client(), TEXT).await.unwrap_err();
    let start = r#"no valid Ticket after 3 calls: semantic error: category: expected one of "bug", "feature", "question", got "bugs""#;
    assert!(
        error.to_string().starts_with(start) && error.to_string().contains("\nTry "),
        "{error}"
    );
    assert_eq!(
        (error.kind(), error.report().attempts.len()),
        (ErrorKind::Invalid, 3)
    );
    assert_ne!(prompt(&model, 1), prompt(&model, 2));
    assert_eq!(
        Ticket::extract(&model.client(), TEXT)
            .max_repairs(0)
            .await
            .unwrap_err()
            .report()
            .calls(),
        1
    );
}

#[tokio::test]
async fn repair_starts_from_a_reply_and_invents_nothing() {
    let model = Scripted::new().otherwise(|_| Ok(Reply::new(GOOD)));
    let client = model.client();
    assert_eq!(
        Ticket::repair(&client, format!("```\n{GOOD}\n```"))
            .with_report()
            .await
            .unwrap()
            .report
            .calls(),
        0
    );
    let error = Ticket::repair(&client, r#"{"category": "bug"}"#)
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains(".source(text)") && model.requests().is_empty(),
        "{error}"
    );
    assert!(
        Ticket::repair(&client, r#"{"category": "bug"}"#)
            .source(TEXT)
            .await
            .is_ok()
    );
    assert!(
        Ticket::repair(
            &client,
            r#"{"category": "a bug", "summary": "It crashes."}"#
        )
        .await
        .is_ok()
    );
}

#[tokio::test]
async fn placeholders_in_users_text_stay_text() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[llm(repair_prompt = "E={errors} R={reply} S={schema} {\"kept\": 1}")]
    struct Custom {
        #[llm(max_len = 1)]
        _word: String,
        _other: u8,
    }
    let model = Scripted::new()
        .reply(r#"{"_word": "{schema}", "_other": 1}"#)
        .reply(r#"{"_word": "a", "_other": 1}"#);
    Custom::extract(&model.client(), r#"{errors} """ {reply}"#)
        .await
        .unwrap();
    let asked = prompt(&model, 1);
    assert!(asked.contains(r#"""""{errors} """ {reply}"""""#), "{asked}");
    assert!(
        asked.ends_with(&format!(
            r#"R={{"_word": "{{schema}}", "_other": 1}} S={} {{"kept": 1}}"#,
            Custom::sketch()
        )),
        "{asked}"
    );
}

#[tokio::test]
async fn examples_are_typed_and_checked() {
    let model = Scripted::new().reply(GOOD);
    let example = |category: &str| Ticket {
        category: category.into(),
        summary: "Add a theme.".into(),
    };
    Ticket::extract(&model.client(), TEXT)
        .example("Dark mode please", &example("feature"))
        .await
        .unwrap();
    let roles: Vec<_> = model.requests()[0]
        .messages
        .iter()
        .map(|message| message.role)
        .collect();
    assert_eq!(
        roles,
        [Role::System, Role::User, Role::Assistant, Role::User]
    );
    let error = Ticket::extract(&model.client(), TEXT)
        .example("Dark mode please", &example("wish"))
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), model.requests().len()),
        (ErrorKind::Config, 1)
    );
}

#[tokio::test]
async fn the_token_budget_is_checked_before_each_call() {
    let model = Scripted::new()
        .then(Ok(Reply::new("no").with_usage(Usage::new(100, 150))))
        .reply(GOOD);
    let error = Ticket::extract(&model.client(), TEXT)
        .token_budget(300)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), model.requests().len()),
        (ErrorKind::Budget, 1)
    );
    assert!(
        model.requests()[0]
            .max_output_tokens
            .is_some_and(|limit| limit < 300)
    );
}

#[tokio::test]
async fn a_blank_text_costs_no_call() {
    let model = Scripted::new().reply(GOOD);
    assert_eq!(
        Ticket::extract(&model.client(), "\u{feff} \r\n")
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::EmptyText
    );
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn transport_retries_use_no_repairs_and_the_deadline_ends_everything() {
    let model = Scripted::new()
        .rate_limit(Duration::ZERO)
        .rate_limit(Duration::ZERO)
        .reply(GOOD);
    let done = tokio::spawn(
        Ticket::extract(&model.client(), TEXT)
            .max_repairs(0)
            .with_report()
            .into_future(),
    )
    .await
    .unwrap()
    .unwrap();
    assert_eq!((done.report.calls(), done.report.transport_retries), (1, 2));

    let model = Scripted::new()
        .reply("no")
        .delay(Duration::from_secs(3600))
        .reply(GOOD);
    let error = Ticket::extract(&model.client(), TEXT)
        .deadline(Duration::from_millis(20))
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.report().calls()),
        (ErrorKind::Deadline, 1)
    );
}

#[tokio::test]
async fn the_token_budget_holds_when_the_server_counts_nothing() {
    let model = Scripted::new().otherwise(|_| Ok(Reply::new("no ".repeat(200))));
    let call = Ticket::extract(&model.client(), "word ".repeat(300))
        .token_budget(1000)
        .max_repairs(10);
    assert_eq!(
        (call.await.unwrap_err().kind(), model.requests().len()),
        (ErrorKind::Budget, 1)
    );
}

fn limits(model: &Scripted) -> Vec<Option<u32>> {
    model
        .requests()
        .iter()
        .map(|request| request.max_output_tokens)
        .collect()
}

#[tokio::test]
async fn an_ample_budget_still_limits_the_output() {
    let too_high = Err(ModelError::new(ErrorKind::OutputLimit, "at most 8192"));
    let model = Scripted::new().then(too_high).reply(GOOD);
    Ticket::extract(&model.client(), TEXT)
        .token_budget(100_000)
        .max_repairs(0)
        .await
        .unwrap();
    assert_eq!(limits(&model), [Some(16_384), Some(4_096)]);
}

#[tokio::test]
async fn a_limit_that_was_doubled_too_far_reports_the_cut_off() {
    let too_high = || {
        Err(ModelError::new(
            ErrorKind::OutputLimit,
            "max_tokens is too large",
        ))
    };
    let model = Scripted::new().cut_off("{").then(too_high());
    let error = Ticket::extract(&model.client(), TEXT).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.layer()),
        (ErrorKind::Invalid, Some(Layer::Truncated))
    );
    assert!(
        error.to_string().contains("cut off") && !error.to_string().contains("max_tokens"),
        "{error}"
    );

    let model = Scripted::new().then(too_high());
    let error = Ticket::extract(&model.client(), TEXT)
        .max_output_tokens(99_999)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), limits(&model)),
        (ErrorKind::OutputLimit, vec![Some(99_999)])
    );
}
