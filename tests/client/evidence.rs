//! Where each value came from, and how far to trust it.

use futures_util::StreamExt;
use json_repair::model::{Probability, Token};
use json_repair::*;
use json_repair_tests::seeds;
use json_repair_tests::types::{Invoice, Person};
use serde::Deserialize;
use serde_json::json;

async fn extract<T: LlmOutput + Send>(source: &str, reply: impl ToString) -> Extracted<T> {
    let client = Scripted::new().reply(reply.to_string()).client();
    T::extract(&client, source).with_report().await.unwrap()
}

fn confidence<T>(done: &Extracted<T>, path: &str) -> f32 {
    done.field(path).unwrap().confidence
}

#[tokio::test]
async fn each_value_has_its_place_in_any_spelling() {
    #[derive(Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Bill {
        shop: String,
        total: f64,
        count: u8,
        day: jiff::civil::Date,
        #[llm(one_of = "EUR,USD")]
        currency: String,
        note: Option<String>,
        till: String,
    }
    let source = "Über „CAFÉ  Nord“:\r\n3 March 2026, 12 cups, 1.262,50 €";
    let reply = json!({"shop": "Café Nord", "total": 1262.5, "count": "12", "day": "3 March 2026", "currency": "eur", "till": "7"});
    let done = extract::<Bill>(source, reply).await;
    let said = |field: &Field| field.evidence.range().map(|range| &source[range]);
    let summary: Vec<_> = done
        .fields
        .iter()
        .map(|field| (field.path.to_string(), &*field.value, said(field)))
        .collect();
    let expected = [
        ("count", "12", Some("12")),
        ("currency", r#""EUR""#, None),
        ("day", r#""2026-03-03""#, Some("3 March 2026")),
        ("note", "null", None),
        ("shop", r#""Café Nord""#, Some("CAFÉ  Nord")),
        ("till", r#""7""#, None),
        ("total", "1262.5", Some("1.262,50")),
    ];
    assert_eq!(summary.len(), expected.len());
    for (path, value, said) in expected {
        assert!(
            summary.contains(&(path.to_owned(), value, said)),
            "{path} in {summary:?}"
        );
    }
    let evidence = |path| done.field(path).unwrap().evidence.clone();
    assert!(matches!(
        (evidence("count"), evidence("total")),
        (Evidence::Exact(_), Evidence::Respelled(_))
    ));
    assert_eq!(
        (evidence("till"), evidence("currency")),
        (Evidence::Missing, Evidence::Judgement)
    );
    assert_eq!(done.doubts()[0].path, "till");
}

#[tokio::test]
async fn neighbours_decide_between_equal_values() {
    for mut rng in seeds(200) {
        let (mut source, mut lines, mut rows) =
            (String::from("Order 2 of 3\n"), Vec::new(), Vec::new());
        for _ in 0..rng.usize(1..12) {
            let (item, quantity, price) = (
                rng.choice(["tea", "green pie", "é"]).unwrap(),
                rng.u8(1..4),
                rng.u8(1..4),
            );
            let start = source.len();
            source += &format!(
                "{quantity} x {item} at {price}{}",
                rng.choice(["\n", "\r\n", "\n\n"]).unwrap()
            );
            rows.push(start..source.len());
            lines.push(json!({"item": item, "quantity": quantity, "unitPrice": price}));
        }
        let reply =
            json!({"number": "2", "currency": "EUR", "paid": true, "lines": lines, "total": 3});
        let done = extract::<Invoice>(&source, reply).await;
        for (index, row) in rows.iter().enumerate() {
            for key in ["item", "quantity", "unitPrice"] {
                let place = done
                    .field(&*format!("lines[{index}].{key}"))
                    .unwrap()
                    .evidence
                    .range()
                    .unwrap();
                assert!(
                    row.contains(&place.start),
                    "lines[{index}].{key} is at {place:?} in {source:?}"
                );
            }
        }
    }
}

/// A reply made of these tokens, each with its probability and one rival.
pub fn weighed(pieces: &[(&str, f32, &str, f32)]) -> Reply {
    let mut reply = Reply::new("");
    for (text, probability, rival, rival_probability) in pieces {
        let start = reply.text.len();
        reply.text += text;
        let mut token = Token::new(
            start..reply.text.len(),
            Probability::from_log(probability.ln()),
        );
        token.alternatives.push((
            rival.to_string(),
            Probability::from_log(rival_probability.ln()),
        ));
        reply.tokens.push(token);
    }
    reply
}

#[tokio::test]
async fn only_a_rival_value_lowers_confidence() {
    let reply = weighed(&[
        (r#"{"name":""#, 0.1, "\n", 0.9),
        ("Ada", 0.5, "ADA", 0.5),
        (r#"","age":"#, 1.0, "", 0.0),
        ("36", 0.5, "63", 0.4),
        ("}", 1.0, "", 0.0),
    ]);
    let model = Scripted::new().then(Ok(reply));
    let done = Person::extract(&model.client(), "Ada is 36, Bo is 63.")
        .with_report()
        .await
        .unwrap();
    assert!(
        confidence(&done, "name") > 0.9 && (0.5..0.6).contains(&confidence(&done, "age")),
        "{:?}",
        done.fields
    );
    assert!(model.requests()[0].token_probabilities.is_some());
}

#[tokio::test]
async fn without_probabilities_evidence_and_repairs_still_rank_fields() {
    let model = Scripted::new()
        .reply(r#"{"name": "Ada", "age": "old", "email": "ada@x.com"}"#)
        .reply(r#"{"age": 36}"#);
    let done = Person::extract(&model.client(), "Ada is 36.")
        .with_report()
        .await
        .unwrap();
    let order: Vec<_> = done
        .doubts()
        .iter()
        .map(|field| field.path.to_string())
        .collect();
    assert_eq!(order, ["email", "age", "name"]);
    assert_eq!(done.confidence(), confidence(&done, "email"));
}

#[tokio::test]
async fn a_second_look_moves_confidence_and_never_a_value() {
    let reply = r#"{"name": "Addie", "age": 37}"#;
    let first = extract::<Person>("Ada is 36.", reply).await;
    let model = Scripted::new().otherwise(move |_| Ok(Reply::new(reply)));
    let other = Scripted::new()
        .reply(r#"{"name": "Addie", "age": 36}"#)
        .refusal("no");
    let look =
        |text: &str| Person::extract(&model.client(), text).second_look(&other.client(), 0.5);

    let done = look("Ada is 36.").with_report().await.unwrap();
    assert_eq!((done.value.age, done.report.calls()), (37, 2));
    assert_eq!(
        done.field("age").unwrap().second_look.as_deref(),
        Some("36")
    );
    assert!(confidence(&done, "age") < confidence(&first, "age"));
    assert!(confidence(&done, "name") > confidence(&first, "name"));

    // It is not taken without a doubt or past the cap, and its failure costs nothing but the call.
    look("Addie is 37.").with_report().await.unwrap();
    look("Ada is 36.")
        .max_repairs(0)
        .with_report()
        .await
        .unwrap();
    assert_eq!(other.requests().len(), 1);
    assert_eq!(
        look("Ada is 36.").with_report().await.unwrap().fields,
        first.fields
    );
}

#[tokio::test]
async fn a_bulk_job_gives_reports() {
    let client = Scripted::new()
        .otherwise(|_| Ok(Reply::new(r#"{"name": "Ada", "age": 36}"#)))
        .client();
    let job = Person::extract_all(&client, ["Ada, 36", "It was Ada."])
        .with_report()
        .ordered();
    let places = job.map(|(_, done)| done.unwrap().field("name").unwrap().evidence.range());
    assert_eq!(places.collect::<Vec<_>>().await, [Some(0..3), Some(7..10)]);
}

#[tokio::test]
async fn each_row_of_a_table_has_its_own_places() {
    #[derive(Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Row {
        item: String,
        count: u32,
        change: f64,
    }
    let layouts = [
        "{item},{count},{change}\r\n",
        "{count},{item},{change}\n",
        "| {item} | {count} | {change} |\n",
        "{item}\t{count}pcs\t{change}%\r\n",
        "{item}：数量{count}个，变化{change}元。",
        "Item: {item}\r\nCount: {count}\r\nChange: {change} kg\r\n\r\n",
    ];
    for mut rng in seeds(300) {
        let layout = rng.choice(layouts).unwrap();
        let (mut source, mut rows, mut expected) = (String::new(), Vec::new(), Vec::new());
        for _ in 0..rng.usize(1..10) {
            let item = rng.choice(["tea", "绿茶", "crème brûlée"]).unwrap();
            let count = rng.choice(["2", "7", "250"]).unwrap();
            let change = rng.choice(["-2", "3.5", "-7.25"]).unwrap();
            let start = source.len();
            source += &layout
                .replace("{item}", item)
                .replace("{count}", count)
                .replace("{change}", change);
            rows.push(format!(
                r#"{{"item":"{item}","count":{count},"change":{change}}}"#
            ));
            expected.extend([item, count, change].map(|said| (start..source.len(), said)));
        }
        let done = extract::<Vec<Row>>(&source, format!("[{}]", rows.join(","))).await;
        assert_eq!(done.fields.len(), expected.len());
        for (field, (row, said)) in done.fields.iter().zip(expected) {
            let place = field.evidence.range().unwrap_or_default();
            let is_right = row.contains(&place.start) && source[place] == *said;
            assert!(is_right, "{field:?} in {source:?}");
        }
    }
}

#[tokio::test]
async fn an_answer_in_any_form_has_its_fields() {
    #[derive(Deserialize, LlmOutput)]
    struct Status(
        #[llm(one_of = "in progress,3 stars,done")]
        #[allow(dead_code)]
        String,
    );
    for (reply, value) in [
        ("In progress", "in progress"),
        ("done.", "done"),
        ("3 stars", "3 stars"),
    ] {
        let done = extract::<Status>("text", reply).await;
        assert_eq!(done.fields[0].value, json!(value).to_string());
    }
    for reply in [
        "{\n  \\\"name\\\": \\\"Ada\\\",\n  \\\"age\\\": 36\n}",
        "{\"name\": \"Bo\", \"age\": 7}\r\n{\"name\": \"Ada\", \"age\": 36}",
    ] {
        let done = extract::<Vec<Person>>("Bo, 7. Ada, 36.", reply).await;
        let age = done.fields.iter().find(|field| field.value == "36");
        assert_eq!(age.unwrap().evidence, Evidence::Exact(12..14));
    }
}
