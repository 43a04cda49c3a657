//! The loop driven by hand.

use json_repair::session::{Session, Settings, Step};
use json_repair::*;
use json_repair_tests::types::{Invoice, Person, Ticket};
use serde_json::json;

use super::{GOOD, TEXT};

const SCHEMA: ModeSupport = ModeSupport::new(Mode::Schema, Dialect::OPENAI);

fn answer<T: LlmOutput + Send>(session: &mut Session<T>, reply: &str) -> Result<Step<T>, Error> {
    session.request()?;
    session.receive(Reply::new(reply))
}

#[tokio::test]
async fn it_makes_the_requests_that_a_client_makes() {
    let replies = [
        "No.",
        r#"{"category": "bugs", "summary": "It crashes."}"#,
        GOOD,
    ];
    let model = replies
        .iter()
        .fold(Scripted::new(), |model, reply| model.reply(*reply));
    Ticket::extract(&model.client(), TEXT).await.unwrap();

    let mut session = Session::<Ticket>::new(TEXT, model.modes());
    for (reply, request) in replies.iter().zip(model.requests()) {
        assert_eq!(session.request().unwrap(), request);
        session = serde_json::from_value(json!(session)).unwrap();
        assert_eq!(session.request().unwrap(), request);
        let step = session.receive(Reply::new(*reply)).unwrap();
        assert_eq!(matches!(step, Step::Done(_)), *reply == GOOD);
    }
}

#[test]
fn rejected_values_are_repaired_in_parts_under_the_same_cap() {
    let mut session = Session::<Person>::new("Ada, known as Addie or Dee, is 36.", &[SCHEMA]);
    let unknown = || [Issue::custom("name", "no such customer")];
    assert!(matches!(
        answer(&mut session, r#"{"name": "Addie", "age": 36}"#),
        Ok(Step::Done(_))
    ));
    session.reject(unknown()).unwrap();
    assert!(
        session
            .request()
            .unwrap()
            .prompt()
            .contains("name: no such customer")
    );
    let Ok(Step::Done(person)) = answer(&mut session, r#"{"name": "Dee"}"#) else {
        panic!("no value")
    };
    assert_eq!((person.name.as_str(), person.age), ("Dee", 36));
    session.reject(unknown()).unwrap();
    assert!(matches!(
        answer(&mut session, r#"{"name": "Ada"}"#),
        Ok(Step::Done(_))
    ));

    let error = session.reject(unknown()).unwrap_err();
    assert_eq!(
        (error.kind(), error.report().calls()),
        (ErrorKind::Invalid, 3)
    );
    assert_eq!(
        session.request().unwrap_err().to_string(),
        error.to_string()
    );
}

#[test]
fn a_path_reads_as_it_displays() {
    for text in [
        "",
        "name",
        "lines[2].unitPrice",
        "[0][1]",
        r#"counts["a b"].x"#,
    ] {
        assert_eq!(Path::from(text).to_string(), text);
    }
}

#[test]
fn steps_out_of_turn_are_errors_that_change_nothing() {
    let mut session = Session::<Ticket>::new(TEXT, &[ModeSupport::PROMPT]);
    assert_eq!(
        session.receive(Reply::new(GOOD)).unwrap_err().kind(),
        ErrorKind::Config
    );
    assert_eq!(
        session
            .reject([Issue::custom("", "no")])
            .unwrap_err()
            .kind(),
        ErrorKind::Config
    );
    assert!(matches!(answer(&mut session, GOOD), Ok(Step::Done(_))));
    assert_eq!(
        session.receive(Reply::new(GOOD)).unwrap_err().kind(),
        ErrorKind::Config
    );
    assert_eq!(session.reject([]).unwrap_err().kind(), ErrorKind::Config);
    assert_eq!(session.report().outcome(), Outcome::FirstTry);
}

#[test]
fn it_steps_down_its_own_ladder_at_no_cost_in_repairs() {
    let mut settings = Settings::default();
    settings.max_repairs = 0;
    let mut session =
        Session::<Ticket>::new(TEXT, &[SCHEMA, ModeSupport::PROMPT]).with_settings(settings);
    assert_eq!(session.request().unwrap().mode, Mode::Schema);
    session
        .receive_error(ModelError::new(ErrorKind::ModeRejected, "no schemas"))
        .unwrap();
    assert_eq!(session.request().unwrap().mode, Mode::Prompt);

    let outage = ModelError::new(ErrorKind::Unavailable, "down")
        .with_status(503)
        .with_request_id("req_1");
    let error = session
        .receive_error(outage.with_source(std::io::Error::other("reset")))
        .unwrap_err();
    let stored: Error = serde_json::from_value(json!(error)).unwrap();
    for error in [error, stored] {
        assert_eq!(
            (error.status(), error.request_id()),
            (Some(503), Some("req_1"))
        );
        assert_eq!(
            std::error::Error::source(&error).unwrap().to_string(),
            "reset"
        );
    }
    assert!(matches!(answer(&mut session, GOOD), Ok(Step::Done(_))));
}

const SAVED: &str = include_str!("../data/session-v1.json");

#[test]
fn a_session_saved_in_format_1_goes_on() {
    let mut session: Session<Invoice> = serde_json::from_str(SAVED).unwrap();
    let request = session.request().unwrap();
    assert_eq!(
        (request.mode, request.attachments.len(), request.temperature),
        (Mode::Schema, 1, Some(0.5))
    );
    assert!(
        request.prompt().contains("Be exact.") && request.prompt().contains("lines[0].quantity")
    );
    let Ok(Step::Done(invoice)) = session.receive(Reply::new(r#"{"quantity": 2}"#)) else {
        panic!("no value")
    };
    assert_eq!(
        (invoice.number.as_str(), invoice.lines[0].quantity),
        ("A-1", 2)
    );
    assert_eq!(
        (session.report().calls(), session.report().usage().total()),
        (2, 150)
    );
}

#[test]
fn a_session_of_another_type_or_format_is_refused() {
    let error = serde_json::from_str::<Session<Person>>(SAVED).unwrap_err();
    assert!(error.to_string().contains("saved for a Invoice"), "{error}");
    let later = SAVED.replacen(r#""version": 1"#, r#""version": 9"#, 1);
    let error = serde_json::from_str::<Session<Invoice>>(&later).unwrap_err();
    assert!(error.to_string().contains("format 9"), "{error}");
}
