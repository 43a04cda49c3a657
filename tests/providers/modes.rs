//! When `Mode::Auto` steps down, and when it must not.

use json_repair::*;
use json_repair_tests::types::{Edit, Ticket};
use json_repair_tests::{GOOD, TEXT};
use serde_json::json;

use super::fixtures::*;
use super::server::*;

const INVALID_ARGUMENT: &str = "Request contains an invalid argument.";

async fn report_of(client: &Client) -> Report {
    let extract = Ticket::extract(client, TEXT).with_report();
    extract.await.unwrap().report
}

fn last_mode(report: &Report) -> Mode {
    report.attempts.last().unwrap().mode
}

/// A server that takes neither a ticket's schema nor any tool.
async fn picky_server() -> Server {
    Server::answering(|_, seen| {
        let schema_name = seen.body["response_format"]["json_schema"]["name"].as_str();
        match schema_name {
            Some("Ticket") => complaint(400, "Invalid schema for response_format 'Ticket'"),
            Some(_) => ok(chat(r#"{"path": "a", "code": "b"}"#, "stop")),
            None if seen.body["tools"].is_array() => complaint(400, "tools are not supported"),
            None => good("openai"),
        }
    })
    .await
}

#[tokio::test]
async fn auto_steps_down_and_remembers() {
    let server = picky_server().await;
    let client = server.client("openai").max_repairs(0);
    for requests in [3, 4] {
        let report = report_of(&client).await;
        let refused: Vec<_> = report.refused_modes.iter().map(|(mode, _)| *mode).collect();
        assert_eq!(refused, [Mode::Schema, Mode::Tool]);
        assert_eq!(last_mode(&report), Mode::Json);
        assert_eq!(server.seen().len(), requests);
    }
    let other_type = Edit::extract(&client, TEXT).with_report().await.unwrap();
    assert_eq!(last_mode(&other_type.report), Mode::Schema);

    let named = Ticket::extract(&client, TEXT).mode(Mode::Schema).await;
    assert_eq!(named.unwrap_err().kind(), ErrorKind::SchemaRejected);
}

#[tokio::test]
async fn no_tool_is_tried_on_a_model_that_refuses_them_while_it_reasons() {
    for name in ["openai/gpt-5.4-mini", "azure/gpt-6.3-astra"] {
        let server = picky_server().await;
        let report = report_of(&server.client(name)).await;
        assert_eq!(last_mode(&report), Mode::Json);
        assert_eq!(server.seen().len(), 2);
    }
}

#[tokio::test]
async fn a_schema_that_yields_no_content_steps_down_and_its_cost_is_counted() {
    let server = Server::answering(|_, seen| {
        let is_held = seen.text.contains("response_format") || seen.body["tools"].is_array();
        let mut body = chat(if is_held { "" } else { GOOD }, "stop");
        body["usage"] = json!({"prompt_tokens": 10, "completion_tokens": 5});
        ok(body)
    })
    .await;
    let client = server.client("vllm").max_repairs(0);
    let first = report_of(&client).await;
    assert_eq!(last_mode(&first), Mode::Prompt);
    assert_eq!(first.usage(), Usage::new(40, 20));
    assert_eq!(report_of(&client).await.usage(), Usage::new(10, 5));
    assert_eq!(server.seen().len(), 5);
}

#[tokio::test]
async fn other_empty_replies_do_not_blame_the_mode() {
    let empty = |finish| ok(chat("", finish));
    for (mode, acts, finish) in [
        (Mode::Schema, vec![empty("length")], Finish::CutOff),
        (
            Mode::Schema,
            vec![good("vllm"), empty("stop")],
            Finish::Complete,
        ),
        (Mode::Json, vec![empty("stop")], Finish::Complete),
    ] {
        let server = Server::playing(acts).await;
        let model = server.model("vllm");
        let request = in_mode(mode, asking(TEXT));
        model.complete(&request).await.unwrap();
        let reply = model.complete(&request).await.unwrap();
        assert_eq!(reply, Reply::new("").with_finish(finish));
    }
}

#[tokio::test]
async fn geminis_bare_rejection_of_a_schema_steps_down() {
    for files in [vec![], vec![Attachment::pdf(*b"pdf")]] {
        let server = Server::answering(|_, seen| {
            if seen.text.contains("JsonSchema") {
                complaint(400, INVALID_ARGUMENT)
            } else {
                good("gemini")
            }
        })
        .await;
        let mut extract = Ticket::extract(&server.client("gemini"), TEXT);
        for file in files {
            extract = extract.attach(file);
        }
        let done = extract.with_report().await.unwrap();
        assert_eq!(last_mode(&done.report), Mode::Json);
    }
}

#[tokio::test]
async fn a_corrupt_file_is_the_fault_of_one_input_in_any_mode() {
    for mode in [Mode::Auto, Mode::Schema, Mode::Tool] {
        let server = Server::answering(|_, seen| {
            if seen.text.contains("inlineData") {
                complaint(400, INVALID_ARGUMENT)
            } else {
                good("gemini")
            }
        })
        .await;
        let client = server.client("gemini").mode(mode);
        // Only the first failure needs a second request to tell the file from the schema.
        for requests in [2, 3] {
            let extract = Ticket::extract(&client, TEXT).attach(Attachment::pdf(*b"pdf"));
            assert_eq!(extract.await.unwrap_err().kind(), ErrorKind::Rejected);
            assert_eq!(server.seen().len(), requests);
        }
        assert!(report_of(&client).await.refused_modes.is_empty());
    }
}

#[tokio::test]
async fn a_mode_that_a_format_lacks_is_not_dropped_in_silence() {
    let server = Server::playing([good("anthropic")]).await;
    let request = in_mode(Mode::Json, asking(TEXT));
    let result = server.model("anthropic").complete(&request).await;
    assert_eq!(result.unwrap_err().kind(), ErrorKind::ModeRejected);
    assert!(server.seen().is_empty());
}
