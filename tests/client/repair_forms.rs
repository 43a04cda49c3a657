//! Repairs stay faithful, and honest ones pass, whatever form the type and the replies have.

use std::collections::{BTreeMap, BTreeSet};

use json_repair::session::{Session, Step};
use json_repair::*;
use json_repair_tests::types::{Invoice, Person};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::faithful::{assert_source_breaks_rule, assert_unfaithful, run, script, without_source};

macro_rules! derived {
    ($($item:item)*) => { $(#[derive(Debug, Serialize, Deserialize, LlmOutput)] $item)* };
}

derived! {
    struct Item { name: String, #[llm(min = 1)] qty: u32 }
    struct Profile {
        name: String,
        #[llm(max = 130)] age: Option<u8>,
        #[llm(email)] email: Option<String>,
        #[llm(max_len = 30)] about: Option<String>,
    }
    struct Split { title: String, #[llm(validate = is_hundred)] shares: Vec<u32> }
    struct Post { #[llm(non_empty)] title: String, #[llm(min_len = 1, max_len = 3)] tags: Vec<String> }
    struct Cost { name: String, price: rust_decimal::Decimal }
    struct Visit { #[serde(alias = "who")] name: String, day: jiff::civil::Date, #[llm(min = 1)] nights: u8 }
    struct Draw { title: String, numbers: BTreeSet<u8> }
    #[serde(untagged)]
    enum Amount { Known(#[llm(max = 100)] u32), Flag(bool) }
    struct Stock { name: String, amount: Amount }
    #[llm(repair_prompt = "Fix {errors} in {reply}")]
    struct Order { items: Vec<Item> }
    struct Weight { name: String, value: u32, #[llm(one_of = "kg,g")] unit: String, day: jiff::civil::Date }
    struct Setting { name: String, #[llm(min = 1)] level: u8, extra: Value }
}

fn is_hundred(shares: &[u32]) -> Result<(), &'static str> {
    let sum: u32 = shares.iter().sum();
    if sum == 100 {
        Ok(())
    } else {
        Err("they must add up to 100")
    }
}

const TEA_AND_PIE: &str = r#"[{"name":"tea","qty":2},{"name":"pie","qty":0}]"#;
const ONLY_TEA: &str = r#"[{"name":"tea","qty":2}]"#;

#[tokio::test]
async fn a_value_is_not_borrowed_from_another_item() {
    let replies = [TEA_AND_PIE, r#"{"qty":2}"#];
    assert_source_breaks_rule(
        run::<Vec<Item>>("2 tea, 0 pie", &replies).await,
        TEA_AND_PIE,
    );
    let value = run::<Vec<Item>>("2 tea, 2 pie, 0 tip", &replies).await;
    assert_eq!(value.unwrap()[1]["qty"], 2);
}

#[tokio::test]
async fn an_item_that_the_source_names_is_not_left_out() {
    for pie in [r#"{"name":"pie"}"#, r#"{"name":"pie","qty":"some"}"#] {
        let draft = format!(r#"[{{"name":"tea","qty":2}},{pie}]"#);
        assert_unfaithful(run::<Vec<Item>>("2 tea and some pie", &[&draft, ONLY_TEA]).await);
        let value = run::<Vec<Item>>("2 tea", &[&draft, ONLY_TEA]).await;
        assert_eq!(value.unwrap().to_string(), ONLY_TEA);
    }
    let draft = r#"{"title":"T","shares":[40,60,50]}"#;
    let replies = [draft, r#"{"shares":[40,60]}"#];
    assert_unfaithful(run::<Split>("40, 60 and 50", &replies).await);
    assert_eq!(
        run::<Split>("40 and 60", &replies).await.unwrap()["shares"],
        json!([40, 60])
    );
}

#[tokio::test]
async fn a_value_is_not_spoilt_and_then_dropped() {
    let draft = r#"{"name":"Ada","age":236}"#;
    for spoilt in [
        r#""Ada""#,
        "true",
        r#"{"old":true}"#,
        r#"["Ada","Ada"]"#,
        r#""""#,
    ] {
        let second = format!(r#"{{"age":{spoilt}}}"#);
        let result = run::<Profile>("Ada is 236.", &[draft, &second, r#"{"age":null}"#]).await;
        assert_source_breaks_rule(result, draft);
    }
    let replies = [
        r#"{"name":"Ada","age":"old","email":"ada@x.com"}"#,
        r#"{"name":"Ada","age":36,"email":"ada"}"#,
        r#"{"name":"Ada","age":36}"#,
    ];
    assert_unfaithful(run::<Profile>("text", &replies).await);

    let replies = [r#"{"name":"pin","amount":150}"#, r#"{"amount":true}"#];
    assert_unfaithful(run::<Stock>("150 pins", &replies).await);
}

#[tokio::test]
async fn a_text_is_not_cut_down_or_blanked() {
    let draft = r#"{"name":"Ada Lovelace","age":"old"}"#;
    for name in ["Ada", ""] {
        let whole = json!({"name": name, "age": 36}).to_string();
        assert_unfaithful(run::<Profile>("Ada Lovelace is 36.", &[draft, &whole]).await);
    }
    let source = "She wrote the first program for a machine.";
    let draft = json!({"name": "Ada", "about": source}).to_string();
    assert_unfaithful(run::<Profile>(source, &[&draft, r#"{"about":""}"#]).await);
}

#[tokio::test]
async fn a_fault_that_the_model_was_not_told_of_may_be_mended_too() {
    let right = json!({"name": "Ada", "age": 36, "email": "ada@x.com", "about": null});
    let draft = r#"{"name":"Ada","age":"old","email":"ada","about":""}"#;
    let value = run::<Profile>("Ada, 36, ada@x.com", &[draft, &right.to_string()]).await;
    assert_eq!(value.unwrap(), right);
}

#[tokio::test]
async fn tags_that_the_model_wrote_itself_may_be_written_anew() {
    let right = json!({"title": "T", "tags": ["rust", "json"]});
    for draft in [
        r#"{"title":"","tags":["a"]}"#,
        r#"{"title":"T","tags":["a","b","c","d"]}"#,
    ] {
        let replies = [draft, &right.to_string()];
        assert_eq!(run::<Post>("text", &replies).await.unwrap(), right);
        assert_unfaithful(run::<Post>("a b c d", &replies).await);
    }
}

#[tokio::test]
async fn json_lines_and_escaped_json_are_drafts_like_any_other() {
    let lines = "Here:\n{\"name\":\"tea\",\"qty\":2}\n{\"name\":\"pie\",\"qty\":0}\nEnjoy!";
    let escaped = TEA_AND_PIE.replace('"', "\\\"").replace(',', ",\n");
    for draft in [lines, &escaped] {
        let value = run::<Vec<Item>>("2 tea, 4 pie", &[draft, r#"{"qty":4}"#]).await;
        assert_eq!(
            value.unwrap(),
            json!([{"name": "tea", "qty": 2}, {"name": "pie", "qty": 4}])
        );
        let bent = TEA_AND_PIE.replace('0', "1");
        for repair in [ONLY_TEA, &bent] {
            let result = run::<Vec<Item>>("2 tea, 0 pie", &[draft, repair]).await;
            assert_source_breaks_rule(result, TEA_AND_PIE);
        }
    }
}

#[tokio::test]
async fn data_outlasts_replies_that_are_broken_or_cut_off() {
    let broken = r#"[{"name":"tea","qty":2},{"name":"pie","qty":4]]"#;
    let replies = [broken, r#"[{"name":"tea","qty":2]]"#];
    assert_unfaithful(run::<Vec<Item>>("2 tea, 4 pie", &replies).await);

    let model = script(&[TEA_AND_PIE])
        .cut_off(r#"{"qty":4}"#)
        .reply(r#"[{"name":"pie","qty":4}]"#);
    let result = Vec::<Item>::extract(&model.client(), "2 tea, 4 pie").await;
    assert_unfaithful(result.map(|items| json!(items)));
}

#[tokio::test]
async fn a_mend_keeps_each_sign_and_fraction() {
    let broken = "[-5, 12.50, 1.2}";
    for mend in ["[5, 12.50, 1.2]", "[-5, 12.2, 1.50]", "[-5, 50.12, 1.2]"] {
        assert_unfaithful(without_source::<Vec<f64>>(broken, mend).await);
    }
    let value = without_source::<Vec<f64>>(broken, "[-5.0, 12.5, 1.2]").await;
    assert_eq!(value.unwrap(), json!([-5.0, 12.5, 1.2]));
}

#[tokio::test]
async fn a_word_without_quotes_never_becomes_a_text() {
    let draft = r#"{"name":"","age":36}"#;
    for answer in [
        r#"{"name": nil}"#,
        r#"{"name": none}"#,
        r#"{"name": unknown}"#,
    ] {
        let error = run::<Person>("text", &[draft, answer]).await.unwrap_err();
        assert_eq!(error.as_read(), Some(draft));
    }
    let replies = [r#"{"name":"Ada","age":"old","email":nil}"#, r#"{"age":36}"#];
    assert_eq!(
        run::<Person>("text", &replies).await.unwrap_err().kind(),
        ErrorKind::Invalid
    );
}

#[tokio::test]
async fn the_strict_reader_is_strict_about_parts_too() {
    for answer in [
        "{'qty': 4}",
        r#"{"qty": 4,}"#,
        r#"{"qty": "4"}"#,
        r#"{"Qty": 4}"#,
    ] {
        let client = script(&[TEA_AND_PIE, answer, r#"{"qty": 5}"#]).client();
        let call = Vec::<Item>::extract(&client, "text").reader(Reader::new().strict(true));
        assert_eq!(call.await.unwrap()[1].qty, 5, "{answer}");
    }
}

#[tokio::test]
async fn decimals_dates_aliases_and_sets_come_through_a_repair() {
    let draft = r#"{"name":"tea","price":"$1.50"}"#;
    for answer in [r#"{"price":"1.50"}"#, r#"{"price":1.50}"#, "1.50"] {
        assert_eq!(
            run::<Cost>("tea $1.50", &[draft, answer]).await.unwrap()["price"],
            "1.50"
        );
    }
    assert_unfaithful(run::<Cost>("tea $1.50", &[draft, r#"{"price":"150"}"#]).await);

    let source = "Ada came on 25/09/2017 for 3 nights, and left on 28/09/2017.";
    let draft = r#"{"who":"Ada","day":"25/09/2017","nights":0}"#;
    let right = json!({"name": "Ada", "day": "2017-09-25", "nights": 3});
    for answer in [r#"{"nights":3}"#, &right.to_string()] {
        assert_eq!(run::<Visit>(source, &[draft, answer]).await.unwrap(), right);
    }
    let moved = right.to_string().replace("-25", "-28");
    assert_unfaithful(run::<Visit>(source, &[draft, &moved]).await);

    let replies = [
        r#"{"title":"T","numbers":[5,"x",7]}"#,
        r#"{"title":"T","numbers":[5,6,7]}"#,
    ];
    assert_eq!(
        run::<Draw>("5 6 7", &replies).await.unwrap()["numbers"],
        json!([5, 6, 7])
    );
    let replies = [
        r#"{"title":"T","numbers":[5,5,700]}"#,
        r#"{"title":"T","numbers":[5,7]}"#,
    ];
    assert_eq!(
        run::<Draw>("5 7", &replies).await.unwrap()["numbers"],
        json!([5, 7])
    );
}

#[tokio::test]
async fn a_repair_by_the_users_template_is_held_to_the_same() {
    let order = |items: &str| format!(r#"{{"items":{items}}}"#);
    let (draft, right) = (order(TEA_AND_PIE), order(&TEA_AND_PIE.replace('0', "4")));
    let replies = [&*draft, &order(r#"[{"name":"pie","qty":4}]"#), &right];
    assert_unfaithful(run::<Order>("2 tea, 4 pie", &replies[..2]).await);
    assert_eq!(
        run::<Order>("2 tea, 4 pie", &replies)
            .await
            .unwrap()
            .to_string(),
        right
    );
}

fn answer<T: LlmOutput + Send>(session: &mut Session<T>, reply: &str) -> Result<Step<T>, Error> {
    session.request()?;
    session.receive(Reply::new(reply))
}

#[test]
fn a_record_that_answers_for_a_part_is_read_in_the_dialect() {
    let modes = [ModeSupport::new(Mode::Schema, Dialect::OPENAI)];
    let mut session = Session::<Vec<Setting>>::new("text", &modes);
    let draft = json!({"value": [{"name": "a", "level": 1, "extra": "1"}, 7]});
    assert!(matches!(
        answer(&mut session, &draft.to_string()),
        Ok(Step::Again)
    ));
    let record = json!({"name": "b", "level": 2, "extra": r#"{"on":true}"#});
    let Ok(Step::Done(settings)) = answer(&mut session, &record.to_string()) else {
        panic!("{}", session.report())
    };
    assert_eq!(settings[1].extra, json!({"on": true}));
}

#[test]
fn a_wrapped_scalar_is_held_to_the_source() {
    let modes = [ModeSupport::new(Mode::Schema, Dialect::OPENAI)];
    for (source, expected) in [("300 less 100 is 200", Some(200)), ("300", None)] {
        let mut session = Session::<u8>::new(source, &modes);
        assert!(matches!(
            answer(&mut session, r#"{"value": 300}"#),
            Ok(Step::Again)
        ));
        match answer(&mut session, r#"{"value": 200}"#) {
            Ok(step) => assert_eq!(Some(step), expected.map(Step::Done)),
            Err(error) => assert_eq!((error.as_read(), expected), (Some("300"), None)),
        }
    }
}

#[test]
fn a_rejection_is_no_licence_to_lose_the_rest() {
    let mut session = Session::<BTreeMap<String, u8>>::new("a 1, b 2 or 3", &[ModeSupport::PROMPT]);
    assert!(matches!(
        answer(&mut session, r#"{"a":1,"b":2}"#),
        Ok(Step::Done(_))
    ));
    session.reject([Issue::custom("b", "taken")]).unwrap();
    assert!(matches!(
        answer(&mut session, r#"{"b":3}"#),
        Ok(Step::Again)
    ));
    let Ok(Step::Done(counts)) = answer(&mut session, r#"{"fix_1":3}"#) else {
        panic!("{}", session.report())
    };
    assert_eq!(json!(counts), json!({"a": 1, "b": 3}));
}

/// `value` with each of its parts in turn emptied, halved or made huge.
fn damaged(value: &Value) -> Vec<Value> {
    let mut all = match value {
        Value::String(text) => vec![json!(""), json!(text.get(..text.len() / 2))],
        Value::Number(_) => vec![json!(0), json!(1_000_000)],
        Value::Array(_) => vec![json!([])],
        _ => vec![Value::Null],
    };
    let keys = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, _)| key.clone());
    let indices = (0..value.as_array().map_or(0, Vec::len)).map(|index| index.to_string());
    for step in keys.chain(indices) {
        let pointer = format!("/{step}");
        for part in damaged(value.pointer(&pointer).unwrap()) {
            let mut copy = value.clone();
            *copy.pointer_mut(&pointer).unwrap() = part;
            all.push(copy);
        }
    }
    all
}

#[test]
fn a_damaged_session_gives_an_error_or_the_right_value() {
    let right = json!({"number": "é-1", "currency": "EUR", "paid": true, "total": 9.0, "note": null,
        "lines": [{"item": "tea", "quantity": 2, "unitPrice": 4.5}]});
    let good = right.to_string();
    for first in [
        good.replace(":2", ":0"),
        good.replace("}]", "]]"),
        good.clone(),
    ] {
        let mut session = Session::<Invoice>::new("2 tea", &[ModeSupport::PROMPT]);
        let _ = answer(&mut session, &first).unwrap();
        for saved in damaged(&json!(session)) {
            let Ok(mut session) = serde_json::from_value::<Session<Invoice>>(saved) else {
                continue;
            };
            session.fields();
            let _ = session.reject([Issue::custom("total", "too low")]);
            if let Ok(Step::Done(invoice)) = answer(&mut session, &good) {
                assert_eq!(json!(invoice), right);
            }
        }
    }
}

/// Each item has the same unit and the same date, which a search per item would make quadratic.
#[tokio::test]
async fn a_long_list_is_corrected_and_located_item_by_item() {
    const COUNT: usize = 1_000;
    let line = |n| format!("crate {n}: {} kilos on 25/09/2017\n", n % 50 + 1);
    let source: String = (0..COUNT).map(line).collect();
    let list = |range: std::ops::Range<usize>, unit: &str| {
        let item = |n| json!({"name": format!("crate {n}"), "value": n % 50 + 1, "unit": unit, "day": "2017-09-25"});
        range.map(item).collect::<Vec<_>>()
    };
    let invented = json!({"name": "sack", "value": 99_999, "unit": "kilos", "day": "2017-09-25"});
    let draft = json!([vec![invented], list(0..COUNT, "kilos")].concat()).to_string();
    let mut right = list(0..COUNT, "kg");
    right.reverse();
    let client = script(&[&draft, &json!(right).to_string()])
        .client()
        .max_repairs(1);
    let done = Vec::<Weight>::extract(&client, &*source)
        .with_report()
        .await
        .unwrap();
    assert_eq!(json!(done.value), json!(right));
    let last = done.field(&*format!("[{}].value", COUNT - 1)).unwrap();
    assert_eq!(last.evidence, Evidence::Exact(9..10));
}
