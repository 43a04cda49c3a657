//! Long documents, on a scripted model that reads what it is shown.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use json_repair::model::Strength;
use json_repair::session::Task;
use json_repair::{
    ChunkEvent, Client, Dialect, ErrorKind, Finish, IssueKind, LlmOutput, Mode, ModeSupport, Model,
    ModelError, Reply, Request, Scripted, Usage,
};
use json_repair_tests::seeds;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Deserialize, LlmOutput)]
#[llm(validate = has_no_ghost)]
struct Order {
    number: String,
    #[llm(min_len = 1)]
    parts: Vec<String>,
}

fn has_no_ghost(order: &Order) -> Result<(), &'static str> {
    if order.parts.iter().any(|part| part == "ghost") {
        return Err("a ghost is no part");
    }
    Ok(())
}

/// The text that a request quotes.
fn shown(request: &Request) -> String {
    let prompt = request.prompt();
    prompt.split("\"\"\"").nth(1).unwrap_or_default().to_owned()
}

/// An order is a word such as `PO7`, and has the words such as `part3` that follow it.
fn orders_in(text: &str) -> Vec<Order> {
    let mut orders: Vec<Order> = Vec::new();
    for word in text.split(|c: char| !c.is_ascii_alphanumeric()) {
        if word.starts_with("PO") {
            orders.push(Order {
                number: word.to_owned(),
                parts: Vec::new(),
            });
        } else if let Some(order) = orders.last_mut()
            && (word.starts_with("part") || word == "ghost")
        {
            order.parts.push(word.to_owned());
        }
    }
    orders
}

fn orders_reply(request: &Request) -> Reply {
    let orders = orders_in(&shown(request));
    let orders = orders
        .iter()
        .map(|order| json!({"number": order.number, "parts": order.parts}));
    Reply::new(Value::from_iter(orders).to_string())
}

fn reading_orders() -> Scripted {
    Scripted::new().otherwise(|request| Ok(orders_reply(request)))
}

fn answering(answer: impl Fn(&str, &str) -> Value + Send + Sync + 'static) -> Client {
    let reply = move |request: &Request| {
        Ok(Reply::new(
            answer(&shown(request), &request.prompt()).to_string(),
        ))
    };
    Scripted::new().otherwise(reply).client()
}

/// Paragraphs that are each too long to share a chunk of 100 bytes, or to reach into an overlap.
fn paragraphs(starts: &[&str]) -> String {
    let padded = starts
        .iter()
        .map(|start| format!("{start} {}", "and so on, ".repeat(5)));
    padded.collect::<Vec<_>>().join("\n\n")
}

fn mailbox(orders: usize) -> String {
    let mails =
        (0..orders).map(|n| format!("Hello again. Order PO{n} is for part{n}. Thanks a lot.\n\n"));
    mails.collect()
}

#[tokio::test]
async fn every_item_comes_out_whole_and_once_in_any_layout() {
    let layouts = [
        ("some words", "\n", "\n\n"),
        ("some words", "\r\n", "\r\n\r\n"),
        ("some words", "\n", "\n"),
        ("some words", ", ", ". "),
        ("some words", " ", " "),
        ("ご注文の品", "、", "。"),
    ];
    for (seed, mut random) in seeds(60).enumerate() {
        let (filler, inside, between) = layouts[random.usize(..layouts.len())];
        let mut text = String::new();
        for number in 0..random.usize(1..40) {
            text += &format!("{filler}{between}").repeat(random.usize(..8));
            text += &format!("PO{number}");
            for part in 0..random.usize(1..12) {
                text += &format!("{inside}part{number}x{part}");
            }
            text += between;
        }
        let extract = Vec::<Order>::extract(&reading_orders().client(), &text).in_chunks();
        let done = extract
            .chunk_bytes(random.usize(300..900))
            .with_report()
            .await;
        let done = done.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(done.value, orders_in(&text), "seed {seed}");
        for field in &done.fields {
            let said = &text[field.evidence.range().unwrap()];
            assert_eq!(json!(said).to_string(), field.value, "seed {seed}");
        }
        let last = done.value.len() - 1;
        let number = done.field(format!("[{last}].number").as_str()).unwrap();
        assert_eq!(number.value, format!("\"PO{last}\""));
    }
}

#[tokio::test]
async fn an_item_longer_than_a_chunk_comes_out_whole() {
    let parts: String = (0..60).map(|n| format!("part{n}\n")).collect();
    let text = format!("PO1\n{parts}PO2\npart99");
    let orders = Vec::<Order>::extract(&reading_orders().client(), &text)
        .in_chunks()
        .chunk_bytes(160);
    assert_eq!(orders.await.unwrap(), orders_in(&text));
}

#[tokio::test]
async fn equal_items_in_two_places_stay_two() {
    for bytes in (120..400).step_by(7) {
        let text = "Order PO1 part1.\n".repeat(50);
        let orders = Vec::<Order>::extract(&reading_orders().client(), text)
            .in_chunks()
            .chunk_bytes(bytes);
        assert_eq!(orders.await.unwrap().len(), 50, "{bytes} bytes");
    }
}

#[tokio::test]
async fn an_item_that_is_given_more_often_than_the_text_has_it_is_set_aside() {
    let client = answering(|_, _| json!(["Ada", "Bo", "Ada", "Bo"]));
    let names = Vec::<String>::extract(&client, "Ada met Bo, and Bo left.").in_chunks();
    let done = names.with_report().await.unwrap();
    assert_eq!(done.value, ["Ada", "Bo", "Bo"]);
    assert_eq!(done.report.set_aside[0].json, r#""Ada""#);
}

#[tokio::test]
async fn items_without_evidence_are_not_repeated_by_the_overlap() {
    let client = answering(|text, _| {
        text.lines()
            .map(|line| json!(line.contains("yes")))
            .collect()
    });
    let votes = Vec::<bool>::extract(&client, "yes\nno\n".repeat(60))
        .in_chunks()
        .chunk_bytes(100);
    assert_eq!(votes.await.unwrap(), [true, false].repeat(60));
}

#[tokio::test]
async fn a_document_with_nothing_gives_nothing() {
    let text = paragraphs(&["Rain", "Sun", "Snow"]);
    let client = reading_orders().client();
    let orders = Vec::<Order>::extract(&client, &text)
        .in_chunks()
        .chunk_bytes(100);
    assert_eq!(orders.await.unwrap(), []);
    let client = answering(|_, _| json!({}));
    let contract = Option::<Contract>::extract(&client, &text).in_chunks();
    assert_eq!(contract.await.unwrap(), None);
    let error = Contract::extract(&client, &text)
        .in_chunks()
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    let error = Contract::extract(&client, " \n")
        .in_chunks()
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::EmptyText);
}

#[tokio::test]
async fn a_chunk_is_split_again_when_it_overflows_or_is_cut_off() {
    let failures: [fn() -> Result<Reply, ModelError>; 3] = [
        || Err(ModelError::new(ErrorKind::ContextFull, "too long")),
        || Ok(Reply::new("[{").with_finish(Finish::ContextFull)),
        || Ok(Reply::new("[{").with_finish(Finish::CutOff)),
    ];
    let text = mailbox(200);
    for fail in failures {
        let answer = move |request: &Request| match shown(request).len() {
            ..700 => Ok(orders_reply(request)),
            _ => fail(),
        };
        let client = Scripted::new().otherwise(answer).client();
        let orders = Vec::<Order>::extract(&client, &text).in_chunks().await;
        assert_eq!(orders.unwrap(), orders_in(&text));
    }
}

#[tokio::test]
async fn a_chunk_that_fails_is_named_and_the_rest_is_kept() {
    let text = paragraphs(&["PO1 part1", "PO2 part2", "PO3 part3"]);
    let answer = |request: &Request| match shown(request).contains("PO2") {
        true => Ok(Reply::new("").with_finish(Finish::Refused("no".into()))),
        false => Ok(orders_reply(request)),
    };
    let client = Scripted::new().otherwise(answer).client();
    let error = Vec::<Order>::extract(&client, &text)
        .in_chunks()
        .chunk_bytes(100)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Refused);
    let [failed] = error.failed_chunks() else {
        panic!("{error}");
    };
    assert!(text[failed.range.clone()].contains("PO2 part2"));
    assert!(
        error
            .to_string()
            .contains(&format!("bytes {:?}", failed.range))
    );
    let good: Vec<_> = error
        .good_items()
        .map(|item| item.parse::<Order>().unwrap().number)
        .collect();
    assert_eq!(good, ["PO1", "PO3"]);
    assert_eq!(error.report().calls(), 3);
}

#[tokio::test]
async fn a_bad_key_ends_the_job_and_names_what_was_not_read() {
    let model = Scripted::new()
        .reply("[]")
        .otherwise(|_| Err(ModelError::new(ErrorKind::Auth, "bad key")));
    let text = mailbox(100);
    let extract = Vec::<Order>::extract(&model.client(), &text).in_chunks();
    let error = extract.chunk_bytes(200).concurrency(1).await.unwrap_err();
    assert_eq!((error.kind(), model.requests().len()), (ErrorKind::Auth, 2));
    assert_eq!(error.failed_chunks()[1].range.end, text.len());
    assert!(error.to_string().contains("nothing was found:"), "{error}");
}

#[tokio::test]
async fn an_item_that_cannot_be_mended_fails_the_call_with_the_good_and_the_bad() {
    let text = paragraphs(&["PO1 part1 PO2 ghost", "PO3 part3 PO4"]);
    let client = reading_orders().client();
    let whole = Vec::<Order>::extract(&client, &text).await.unwrap_err();
    let chunked = Vec::<Order>::extract(&client, &text)
        .in_chunks()
        .chunk_bytes(100)
        .await
        .unwrap_err();
    assert_eq!(chunked.failed_chunks().len(), 2);
    assert!(chunked.to_string().contains("have what was found"));
    for error in [whole, chunked] {
        let good: Vec<_> = error
            .good_items()
            .map(|item| item.path.to_string())
            .collect();
        assert_eq!(good, ["[0]", "[2]"], "{error}");
        let bad: Vec<_> = error
            .bad_items()
            .map(|item| item.issues[0].kind())
            .collect();
        assert_eq!(bad, [IssueKind::Custom, IssueKind::TooShort]);
    }
}

#[tokio::test]
async fn an_item_is_not_called_good_before_its_rules_have_run() {
    let reply =
        r#"[{"number": "PO1"}, {"number": "PO2", "parts": []}, {"number": "PO3", "parts": ["a"]}]"#;
    let client = Scripted::new().reply(reply).client().max_repairs(0);
    let error = Vec::<Order>::extract(&client, "PO1 PO2 PO3 a")
        .await
        .unwrap_err();
    let good: Vec<_> = error
        .good_items()
        .map(|item| item.path.to_string())
        .collect();
    assert_eq!(good, ["[2]"]);
    let bad: Vec<_> = error
        .bad_items()
        .map(|item| item.issues[0].path().to_string())
        .collect();
    assert_eq!(bad, ["[0].parts", "[1].parts"]);
}

#[tokio::test]
async fn an_item_without_evidence_is_for_the_model_to_withdraw() {
    let extract = |answer: Value| {
        let client = answering(move |_, prompt| match prompt.contains("1. \"Zed\"") {
            true => answer.clone(),
            false => json!(["Ada", "Zed"]),
        });
        Vec::<String>::extract(&client, "Ada came.")
            .in_chunks()
            .with_report()
    };
    let withdrawn = extract(json!({"1": false})).await.unwrap();
    assert_eq!(withdrawn.value, ["Ada"]);
    assert_eq!(withdrawn.report.set_aside[0].json, r#""Zed""#);
    assert_eq!(withdrawn.report.chunks[1].task, Task::Doubt);

    let kept = extract(json!({"1": true})).await.unwrap();
    assert_eq!(kept.doubts()[0].value, r#""Zed""#);

    let error = extract(json!("what?")).await.unwrap_err();
    assert_eq!(error.bad_items().next().unwrap().json, r#""Zed""#);
    assert_eq!(error.report().calls(), 3);
}

#[derive(Debug, Deserialize, LlmOutput)]
#[llm(validate = has_an_even_count)]
struct Pairs(#[llm(min_len = 3, unique)] Vec<Order>);

fn has_an_even_count(pairs: &Pairs) -> Result<(), &'static str> {
    if pairs.0.len() % 2 == 1 {
        return Err("one is left over");
    }
    Ok(())
}

#[tokio::test]
async fn rules_for_the_whole_are_checked_after_the_merge() {
    let extract = |starts: &[&str]| {
        Pairs::extract(&reading_orders().client(), paragraphs(starts))
            .in_chunks()
            .chunk_bytes(100)
    };
    let [a, b, c, d] = ["PO1 part1", "PO2 part2", "PO3 part3", "PO4 part4"];
    let done = extract(&[a, b, c, d]).with_report().await.unwrap();
    assert_eq!((done.value.0.len(), done.report.calls()), (4, 4));
    for (starts, kind) in [
        (&[a, b][..], IssueKind::TooShort),
        (&[a, b, c], IssueKind::Custom),
        (&[a, b, c, a], IssueKind::Duplicate),
    ] {
        let error = extract(starts).await.unwrap_err();
        assert_eq!(error.issues()[0].kind(), kind, "{error}");
    }
}

#[tokio::test]
async fn sets_maps_and_arrays_are_merged() {
    let text = paragraphs(&["Ada", "Bo", "Ada"]);
    let first_word = |text: &str| {
        text.split_whitespace()
            .find(|word| ["Ada", "Bo"].contains(word))
            .unwrap()
            .to_owned()
    };
    let client = answering(move |text, _| json!([first_word(text)]));
    let set = BTreeSet::<String>::extract(&client, &text)
        .in_chunks()
        .chunk_bytes(100);
    assert_eq!(Vec::from_iter(set.await.unwrap()), ["Ada", "Bo"]);
    let array = <[String; 3]>::extract(&client, &text)
        .in_chunks()
        .chunk_bytes(100);
    assert_eq!(array.await.unwrap(), ["Ada", "Bo", "Ada"]);

    let client = answering(move |text, _| json!({first_word(text): [first_word(text)]}));
    let map = BTreeMap::<String, Vec<String>>::extract(&client, &text)
        .in_chunks()
        .chunk_bytes(100);
    assert_eq!(
        json!(map.await.unwrap()),
        json!({"Ada": ["Ada", "Ada"], "Bo": ["Bo"]})
    );
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Contract {
    #[llm(verbatim)]
    buyer: String,
    fee: u32,
    law: Option<String>,
    orders: Vec<Order>,
}

fn contract_in(text: &str) -> Value {
    let after = |label: &str| text.split(label).nth(1)?.split_whitespace().next();
    let orders = orders_in(text);
    let orders = orders
        .iter()
        .map(|order| json!({"number": order.number, "parts": order.parts}));
    json!({"buyer": after("Buyer "), "fee": after("Fee "), "law": null, "orders": Value::from_iter(orders)})
}

#[tokio::test]
async fn a_struct_is_put_together_from_all_of_the_document() {
    let text = paragraphs(&[
        "Buyer Acme PO1 part1",
        "Rain",
        "Fee 900",
        "PO2 part2 Fee 900",
    ]);
    let client = answering(|text, _| contract_in(text));
    let done = Contract::extract(&client, &text)
        .in_chunks()
        .chunk_bytes(100)
        .with_report()
        .await
        .unwrap();
    assert_eq!((done.value.buyer.as_str(), done.value.fee), ("Acme", 900));
    assert_eq!(done.value.orders, orders_in(&text));
    assert_eq!(
        &text[done.field("fee").unwrap().evidence.range().unwrap()],
        "900"
    );
    assert_eq!(done.field("law").unwrap().value, "null");
    assert_eq!((done.fields.len(), done.report.calls()), (7, 4));
}

#[tokio::test]
async fn a_value_that_a_chunk_made_up_never_wins() {
    let inventing = || {
        answering(|text, prompt| {
            if prompt.contains("really") {
                return json!({"fee": null});
            }
            let mut contract = contract_in(text);
            if contract["fee"].is_null() {
                contract["fee"] = json!(1);
            }
            contract
        })
    };
    let text = paragraphs(&["Buyer Acme", "Rain", "Fee 900"]);
    let done = Contract::extract(&inventing(), text)
        .in_chunks()
        .chunk_bytes(100)
        .with_report()
        .await
        .unwrap();
    assert_eq!((done.value.fee, done.report.set_aside.len()), (900, 2));

    let text = paragraphs(&["Buyer Acme", "Rain"]);
    let error = Contract::extract(&inventing(), text)
        .in_chunks()
        .chunk_bytes(100)
        .await
        .unwrap_err();
    assert_eq!(error.issues()[0].path().to_string(), "fee");
    assert_eq!(error.issues()[0].kind(), IssueKind::Missing);
}

#[tokio::test]
async fn chunks_that_disagree_are_settled_with_both_passages_or_are_an_error() {
    let text = paragraphs(&["Buyer Acme Fee 900", "Rain", "Now Fee 950"]);
    let extract = |ruling: Value| {
        let client = answering(
            move |text, _| match text.contains("900") && text.contains("950") {
                true => json!({"fee": ruling}),
                false => contract_in(text),
            },
        );
        Contract::extract(&client, &text)
            .in_chunks()
            .chunk_bytes(100)
            .with_report()
    };
    let done = extract(json!(950)).await.unwrap();
    assert_eq!(
        (
            done.value.fee,
            done.report.set_aside[0].json.contains("900")
        ),
        (950, true)
    );
    assert_eq!(
        &text[done.field("fee").unwrap().evidence.range().unwrap()],
        "950"
    );
    for ruling in [Value::Null, json!(925)] {
        let error = extract(ruling).await.unwrap_err();
        let message = error.to_string();
        assert!(
            message.contains("Fee 900") && message.contains("Fee 950"),
            "{message}"
        );
        assert!(error.as_read().unwrap().contains("Acme"));
    }
}

#[tokio::test]
async fn a_users_check_of_an_item_in_a_struct_is_repaired_in_its_chunk() {
    let text = paragraphs(&["Buyer Acme Fee 9 PO1 part1", "PO2 part2"]);
    let client = answering(|text, prompt| match prompt.contains("a ghost is no part") {
        true => json!({"orders": [{"number": "PO2", "parts": ["part2"]}]}),
        false => contract_in(&text.replace("part2", "part2 ghost")),
    });
    let done = Contract::extract(&client, text)
        .in_chunks()
        .chunk_bytes(100)
        .with_report()
        .await
        .unwrap();
    assert_eq!(done.value.orders, orders_in("PO1 part1 PO2 part2"));
    assert_eq!(done.report.chunks[2].task, Task::Repair);
}

#[tokio::test]
async fn items_are_streamed_in_the_order_of_the_document() {
    let text = paragraphs(&["PO1 part1", "PO2 part2", "PO3 part3"]);
    let first = r#"[{"number": "PO1", "parts": ["part1"]}]"#;
    let model = reading_orders()
        .delay(Duration::from_millis(20))
        .reply(first);
    let extract = Vec::<Order>::extract(&model.client(), &text).in_chunks();
    let mut events = extract.chunk_bytes(100).stream_items();
    let (mut said, mut progress, mut is_done) = (Vec::new(), Vec::new(), false);
    while let Some(event) = events.next().await {
        match event.unwrap() {
            ChunkEvent::Item { range, .. } => said.push(&text[range.unwrap()]),
            ChunkEvent::Progress { done, .. } => progress.push(done),
            ChunkEvent::Done => is_done = true,
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(said, ["PO1 part1", "PO2 part2", "PO3 part3"]);
    assert!(is_done && progress.is_sorted());
    assert_eq!((progress.len(), progress[2]), (3, text.len()));
}

#[tokio::test]
async fn the_budget_holds_for_the_whole_document() {
    let model = Scripted::new()
        .otherwise(|request| Ok(orders_reply(request).with_usage(Usage::new(200, 100))));
    let extract = Vec::<Order>::extract(&model.client(), mailbox(100)).token_budget(1_500);
    let error = extract.in_chunks().chunk_bytes(200).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Budget);
    assert!(error.report().usage().total() <= 1_500);
    assert!(error.good_items().count() > 0);
}

/// The scripted model, as one that may be small.
struct Small(Scripted);

#[json_repair::async_trait]
impl Model for Small {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.0.complete(request).await
    }

    fn modes(&self) -> &[ModeSupport] {
        const { &[ModeSupport::PROMPT.with_strength(Strength::MayBeSmall)] }
    }
}

#[tokio::test]
async fn a_small_models_word_is_not_enough_for_a_figure_that_the_text_lacks() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Review {
        year: Option<u16>,
        #[llm(min = 1, max = 5)]
        stars: u8,
    }
    let extract = |year: Value| {
        let model = Scripted::new().otherwise(move |request| {
            let reply = match request.prompt() {
                prompt if prompt.contains("year really") => json!({"year": year}),
                prompt if prompt.contains("stars really") => json!({"stars": 4}),
                _ => json!({"year": 1999, "stars": 4}),
            };
            Ok(Reply::new(reply.to_string()))
        });
        Review::extract(&Client::new(Small(model)), "A fine old film.").in_chunks()
    };
    let error = extract(json!(1999)).await.unwrap_err();
    assert_eq!(error.issues()[0].path().to_string(), "year");
    assert!(error.to_string().contains("1999"), "{error}");
    let review = extract(Value::Null).await.unwrap();
    assert_eq!((review.year, review.stars), (None, 4));
}

#[tokio::test]
async fn a_chunk_with_a_copied_item_is_never_asked_whether_it_has_any() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Guest {
        name: String,
    }
    let model = Scripted::new()
        .cut_off(r#"[{"name": "Ada"}, {"name": "Zed"}, {"name": "Yan"}, {"name": "X"#)
        .reply(r#"{"1": false, "2": false}"#);
    let client = Client::new(Small(model));
    let guests = Vec::<Guest>::extract(&client, "Ada met us.").in_chunks();
    let done = guests.with_report().await.unwrap();
    assert_eq!((done.value.len(), done.value[0].name.as_str()), (1, "Ada"));
    assert!(done.report.inquiries.is_empty());
}

#[tokio::test]
async fn only_a_record_with_nothing_of_the_text_is_set_aside_unasked() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Line {
        shop: String,
        item: String,
        price: f64,
    }
    let extract = async |price: f64| {
        let reply = json!([{"shop": "Bakery", "item": "Apple", "price": price}]);
        let model = Scripted::new().reply(reply.to_string());
        let client = Client::new(Small(model.reply(r#"{"1": true}"#)));
        let lines = Vec::<Line>::extract(&client, "Boulangerie: une pomme, 2,50.");
        lines.in_chunks().with_report().await.unwrap()
    };
    let invented = extract(9.99).await;
    assert_eq!(
        (invented.value.len(), invented.report.set_aside.len()),
        (0, 1)
    );
    let translated = extract(2.5).await;
    assert_eq!((translated.value.len(), translated.report.calls()), (1, 2));
}

#[tokio::test]
async fn a_short_chunk_that_loops_is_asked_once_more_in_other_words() {
    let looping = || Scripted::new().cut_off(format!("[1{}", "0".repeat(400)));
    let model = looping().reply("[7]");
    let numbers = Vec::<u8>::extract(&model.client(), "We are 7.").in_chunks();
    assert_eq!(numbers.await.unwrap(), [7]);
    assert_ne!(model.requests()[0].messages, model.requests()[1].messages);

    let numbers = Vec::<u8>::extract(&looping().client(), "We are 7.").in_chunks();
    let error = numbers.max_repairs(0).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Repeating);
}

#[tokio::test]
async fn an_examples_item_stays_only_where_the_text_has_it() {
    let extract = async |text| {
        let client = Client::new(Small(Scripted::new().reply(r#"["Ada", "Quill"]"#)));
        let names = Vec::<String>::extract(&client, text);
        let names = names.example("Quill came.", &vec!["Quill".to_owned()]);
        names.in_chunks().await.unwrap()
    };
    assert_eq!(extract("Ada came.").await, ["Ada"]);
    assert_eq!(extract("Ada met Quill.").await, ["Ada", "Quill"]);
}

#[tokio::test]
async fn a_name_that_the_overlap_starts_inside_comes_out_once() {
    for padding in 0..40 {
        let text = format!(
            "{} and Ada King Lovelace sat by us {}",
            "so ".repeat(padding + 20),
            "on ".repeat(60)
        );
        let model = Scripted::new().otherwise(|request| {
            let text = shown(request);
            let is_noticed = text.starts_with("so") && text.contains("Ada King Lovelace");
            let names = Vec::from_iter(is_noticed.then_some("Ada King Lovelace"));
            Ok(Reply::new(json!(names).to_string()))
        });
        let names = Vec::<String>::extract(&model.client(), &text).in_chunks();
        let names = names.chunk_bytes(160).await.unwrap();
        assert!(names.len() == 1 || padding > 25, "{padding}: {names:?}");
    }
}

#[tokio::test]
async fn a_small_models_list_is_closed_only_where_it_has_left_the_text() {
    let running_on = || Scripted::new().cut_off(r#"["Ada", "Zed", "Yan", "X"#);
    let extract = |model| {
        let client = Client::new(Small(model));
        Vec::<String>::extract(&client, "Ada met Bo.")
            .in_chunks()
            .with_report()
    };
    let done = extract(running_on().reply(r#"{"1": false, "2": false}"#))
        .await
        .unwrap();
    assert_eq!(
        (done.value, done.report.set_aside.len()),
        (vec!["Ada".to_owned()], 2)
    );

    let model = running_on()
        .reply(r#"{"1": true, "2": true}"#)
        .reply(r#"["Ada", "Bo"]"#);
    assert_eq!(extract(model).await.unwrap().value, ["Ada", "Bo"]);
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Ledger {
    id: u128,
    total: rust_decimal::Decimal,
    #[llm(day_first)]
    due: chrono::NaiveDate,
}

#[tokio::test]
async fn digits_and_dates_come_through_the_merge_unchanged() {
    let (id, total) = (u128::MAX, "1234567890123456.7890");
    let model = Scripted::new()
        .reply(format!(r#"{{"id": {id}, "due": "04/12/2017"}}"#))
        .reply(format!(r#"{{"total": {total}, "due": "2017-12-04"}}"#));
    let text =
        format!("Ledger {id}, which is due on 04/12/2017.\n\nPay {total} by 4 December 2017.");
    let ledger = Ledger::extract(&model.client(), text)
        .in_chunks()
        .chunk_bytes(90)
        .await
        .unwrap();
    assert_eq!((ledger.id, ledger.total.to_string().as_str()), (id, total));
    assert_eq!(ledger.due.to_string(), "2017-12-04");
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Sale {
    number: String,
    item: String,
    price: u32,
    paid: bool,
}

fn sale(number: u8, paid: bool) -> Value {
    json!({"number": format!("PO{number}"), "item": "desk", "price": 90, "paid": paid})
}

#[tokio::test]
async fn a_small_model_is_shown_wide_records_one_section_at_a_time() {
    let mail = |number| {
        format!("Dear Sir,\r\n\r\nOrder PO{number} is for a desk at 90, and has been paid in full.")
    };
    let model = Scripted::new()
        .reply(json!([sale(1, true)]).to_string())
        .reply(json!([sale(2, true)]).to_string());
    let text = format!("\u{feff}{}\r\n\r\n\r\n{}", mail(1), mail(2));
    let sales = Vec::<Sale>::extract(&Client::new(Small(model.clone())), text)
        .in_chunks()
        .await
        .unwrap();
    assert_eq!(
        (
            sales[1].number.as_str(),
            sales[1].item.as_str(),
            sales[1].price
        ),
        ("PO2", "desk", 90)
    );
    assert_eq!(shown(&model.requests()[1]), mail(2));
}

#[tokio::test]
async fn a_second_item_from_the_very_same_words_is_put_to_the_model() {
    let model = Scripted::new()
        .reply(json!([sale(1, true), sale(1, false)]).to_string())
        .reply(r#"{"1": false}"#);
    let sales = Vec::<Sale>::extract(&model.client(), "PO1: a desk at 90, paid.")
        .in_chunks()
        .await
        .unwrap();
    assert_eq!((sales.len(), sales[0].paid), (1, true));
}

/// The scripted model, as a strong one that needs an object at the root and every key in it.
struct Hosted(Scripted);

#[json_repair::async_trait]
impl Model for Hosted {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.0.complete(request).await
    }

    fn modes(&self) -> &[ModeSupport] {
        const { &[ModeSupport::new(Mode::Schema, Dialect::OPENAI).with_strength(Strength::Strong)] }
    }
}

#[tokio::test]
async fn a_strong_model_gets_large_chunks_in_its_own_dialect() {
    let model = Scripted::new().otherwise(|request| {
        Ok(Reply::new(format!(
            r#"{{"value": {}}}"#,
            orders_reply(request).text
        )))
    });
    let text = mailbox(800);
    let orders =
        Option::<Vec<Order>>::extract(&Client::new(Hosted(model.clone())), &text).in_chunks();
    assert_eq!(orders.await.unwrap(), Some(orders_in(&text)));
    assert_eq!(model.requests().len(), 2);

    let model = Scripted::new()
        .reply(r#"{"value": {"buyer": "Acme", "fee": 9, "law": null, "orders": null}}"#)
        .reply(r#"{"value": null}"#);
    let text = paragraphs(&["Buyer Acme Fee 9", "Rain"]);
    let contract = Contract::extract(&Client::new(Hosted(model)), text)
        .in_chunks()
        .chunk_bytes(100);
    assert_eq!(contract.await.unwrap().orders, []);
}

#[tokio::test]
async fn a_judgement_that_chunks_disagree_on_is_settled() {
    let model = Scripted::new()
        .reply("false")
        .reply("null")
        .reply("true")
        .reply(r#"{"value": true}"#);
    let text = paragraphs(&["Not yet", "Rain", "Now it is paid"]);
    let is_paid = bool::extract(&model.client(), text)
        .in_chunks()
        .chunk_bytes(100);
    assert!(is_paid.await.unwrap());
    let passages = shown(&model.requests()[3]);
    assert!(passages.contains("Not yet") && passages.contains("Now it is paid"));
}

#[tokio::test]
async fn a_faulty_field_of_one_chunk_hides_nothing_that_was_found() {
    let client = answering(|text, _| match text.contains("Rain") {
        true => json!({"orders": 5}),
        false => contract_in(text),
    });
    let text = paragraphs(&["Buyer Acme Fee 9 PO1 part1", "Rain 5"]);
    let error = Contract::extract(&client, text)
        .in_chunks()
        .chunk_bytes(100)
        .await
        .unwrap_err();
    assert_eq!(
        (error.good_items().count(), error.failed_chunks().len()),
        (1, 1)
    );
}

#[tokio::test]
async fn the_deadline_holds_for_the_whole_document() {
    let model = Scripted::new()
        .reply("[]")
        .delay(Duration::from_secs(60))
        .reply("[]");
    let extract =
        Vec::<Order>::extract(&model.client(), mailbox(100)).deadline(Duration::from_millis(200));
    let error = extract
        .in_chunks()
        .chunk_bytes(200)
        .concurrency(1)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Deadline);
    assert!(model.requests().len() <= 2);
}

#[tokio::test]
async fn a_stopped_list_is_not_read_again_once_the_chunk_is_found_to_have_nothing() {
    let made_up =
        |number| json!({"number": format!("PO{number}"), "item": "Lamp", "price": 5, "paid": true});
    let model = Scripted::new()
        .cut_off(format!(
            "[{}, {}, {{\"number\": \"P",
            made_up(7),
            made_up(8)
        ))
        .then(Ok(super::evidence::weighed(&[("No", 0.99, "Yes", 0.01)])));
    let sales = Vec::<Sale>::extract(&Client::new(Small(model.clone())), "It rained.").in_chunks();
    assert!(sales.await.unwrap().is_empty());
    assert_eq!(model.requests().len(), 2);
}
