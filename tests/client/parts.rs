//! Field-level repair.

use json_repair::*;
use serde_json::{Value, json};

use super::{TEXT, prompt};
use json_repair_tests::types::*;

fn invoice(lines: usize, change: impl Fn(&mut Value)) -> Value {
    let lines: Vec<_> = (0..lines)
        .map(|n| json!({"item": format!("part {n}"), "quantity": n + 1, "unitPrice": 2.5}))
        .collect();
    let mut invoice = json!({"number": "A-1", "currency": "EUR", "paid": true, "lines": lines, "total": 9.0, "note": null});
    change(&mut invoice);
    invoice
}

async fn extract(replies: &[Value]) -> (Value, Report, Scripted) {
    let model = replies.iter().fold(Scripted::new(), |model, reply| {
        model.reply(reply.to_string())
    });
    let done = Invoice::extract(&model.client(), TEXT)
        .with_report()
        .await
        .unwrap();
    (json!(done.value), done.report, model)
}

#[tokio::test]
async fn one_bad_line_in_a_hundred_is_asked_for_alone() {
    let bad = invoice(100, |invoice| invoice["lines"][57]["quantity"] = 0.into());
    let (value, report, model) = extract(&[bad, json!({"quantity": 58})]).await;
    assert_eq!(value, invoice(100, |_| ()));
    let asked = prompt(&model, 1);
    assert!(
        asked.contains(TEXT) && asked.contains("part 57") && !asked.contains("part 56"),
        "{asked}"
    );
    assert_eq!(
        serde_json::from_str::<Value>(model.requests()[1].schema().get()).unwrap()["required"],
        json!(["quantity"])
    );
    assert!(
        report.attempts[1].merged.is_some()
            && report.to_string().contains("only lines[57].quantity"),
        "{report}"
    );
}

#[tokio::test]
async fn a_whole_value_is_never_mixed_with_the_draft() {
    let bad = invoice(3, |invoice| invoice["lines"][1]["quantity"] = "two".into());
    let whole = invoice(3, |invoice| invoice["number"] = "A-2".into());
    let (value, report, _) = extract(&[bad, whole.clone()]).await;
    assert_eq!((value, &report.attempts[1].merged), (whole, &None));
}

#[tokio::test]
async fn a_reordered_list_is_not_merged_by_position() {
    let bad = invoice(3, |invoice| invoice["lines"][0]["quantity"] = 0.into());
    let reordered = invoice(3, |invoice| {
        invoice["lines"].as_array_mut().unwrap().reverse()
    });
    assert_eq!(extract(&[bad, reordered.clone()]).await.0, reordered);
}

#[tokio::test]
async fn missing_members_are_added_and_the_whole_is_checked_again() {
    let bad = invoice(3, |invoice| {
        invoice.as_object_mut().unwrap().remove("paid");
        invoice["lines"][0].as_object_mut().unwrap().remove("item");
        invoice["lines"][2].as_object_mut().unwrap().remove("item");
        invoice["lines"][1]["quantity"] = 0.into();
    });
    let (value, report, _) = extract(&[
        bad,
        json!({"fix_1": "part 0", "fix_2": "part 2", "paid": true}),
        json!({"quantity": 2}),
    ])
    .await;
    assert_eq!(value, invoice(3, |_| ()));
    assert_eq!(
        report
            .attempts
            .iter()
            .map(Attempt::layer)
            .collect::<Vec<_>>(),
        [Some(Layer::Shape), Some(Layer::Semantic), None]
    );
}

#[tokio::test]
async fn a_useless_reply_leaves_the_draft_as_it_was() {
    let bad = invoice(1, |invoice| invoice["total"] = "$9".into());
    let (value, _, model) = extract(&[bad, json!("I cannot."), json!({"total": 9})]).await;
    assert_eq!(value, invoice(1, |_| ()));
    assert!(prompt(&model, 1).ends_with(r#"Reply with only {"total": ...}"#));
    assert!(prompt(&model, 2).ends_with(r#"this JSON object, filled in: {"total": ...}"#));
}

#[tokio::test]
async fn one_question_may_be_answered_with_the_value_alone() {
    let bad = invoice(1, |invoice| invoice["currency"] = "euros".into());
    assert_eq!(extract(&[bad, json!("eur")]).await.0, invoice(1, |_| ()));
}

#[tokio::test]
async fn parts_are_found_inside_a_tagged_variant() {
    let model = Scripted::new()
        .reply("{Action: 'fetch', ID: 'x', tags: ['a',],}")
        .reply(r#"{"id": 7}"#);
    assert_eq!(
        json!(Step::extract(&model.client(), TEXT).await.unwrap()),
        json!({"action": "fetch", "id": 7, "tags": ["a"]})
    );
}

#[tokio::test]
async fn a_field_of_the_same_name_elsewhere_is_not_taken_for_the_part() {
    #[derive(Debug, serde::Deserialize, LlmOutput)]
    struct Team {
        name: String,
        lead: Person,
    }
    let draft = r#"{"name": "f", "arguments": {"name": "Blue", "lead": {"name": "", "age": 30}}}"#;
    let model = Scripted::new()
        .reply(draft)
        .reply(r#"{"name": "Blue", "lead": null}"#)
        .reply(r#"{"name": "Ada"}"#);
    let team = Team::extract(&model.client(), TEXT).await.unwrap();
    assert_eq!(
        (team.name.as_str(), team.lead.name.as_str()),
        ("Blue", "Ada")
    );
}

#[tokio::test]
async fn a_reply_that_the_caller_has_is_repaired_in_parts_too() {
    let bad = invoice(3, |invoice| invoice["lines"][1]["quantity"] = 0.into());
    let client = Scripted::new()
        .reply(r#"{"quantity": 2}"#)
        .client()
        .mode(Mode::Prompt);
    let mended = Invoice::repair(&client, bad.to_string())
        .source(TEXT)
        .await
        .unwrap();
    assert_eq!(json!(mended), invoice(3, |_| ()));
}
