//! Repairs mend form, never facts: they lose nothing, rewrite nothing and invent nothing.

use std::collections::BTreeMap;

use json_repair::*;
use json_repair_tests::types::{Person, Ticket};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::prompt;

macro_rules! derived {
    ($($item:item)*) => { $(#[derive(Debug, Serialize, Deserialize, LlmOutput)] $item)* };
}

derived! {
    struct Item { name: String, #[llm(min = 1)] qty: u32 }
    struct Profile {
        name: Option<String>,
        #[llm(max = 130)] age: Option<u8>,
        city: Option<String>,
        #[llm(email)] email: Option<String>,
    }
    struct Length { value: f64, #[llm(one_of = "m,km")] unit: String }
    struct Price { amount: f64, #[llm(one_of = "USD,EUR")] currency: String }
    struct Contact { name: String, #[llm(email)] email: String }
    struct Mails { name: String, #[llm(each(email))] emails: Vec<String> }
    struct Tree { #[llm(non_empty)] name: String, #[serde(default)] children: Vec<Tree> }
    struct Product { name: String, url: String, price: u32 }
    struct Due { number: String, due: Option<jiff::civil::Date> }
    #[llm(validate = adds_up)]
    struct Bill { amounts: Vec<u32>, discount: Option<u32>, total: u32 }
    struct Drug { #[llm(verbatim)] name: String }
    struct Dose { #[llm(verbatim)] name: String, mg: u32 }
    struct Phone { name: String, #[llm(pattern = r"^\d{3}-\d{4}$")] phone: String }
    struct Note { id: u8, #[llm(max_len = 30)] summary: String }
    struct Top { title: String, #[llm(max_len = 2, unique)] words: Vec<String> }
}

fn adds_up(bill: &Bill) -> Result<(), String> {
    let sum = bill
        .amounts
        .iter()
        .sum::<u32>()
        .saturating_sub(bill.discount.unwrap_or(0));
    if sum == bill.total {
        Ok(())
    } else {
        Err(format!("the amounts add up to {sum}"))
    }
}

pub fn script(replies: &[&str]) -> Scripted {
    replies
        .iter()
        .fold(Scripted::new(), |model, reply| model.reply(*reply))
}

/// What `replies` give, with one repair for each after the first.
pub async fn run<T: LlmOutput + Serialize + Send>(
    source: &str,
    replies: &[&str],
) -> Result<Value, Error> {
    let client = script(replies)
        .client()
        .mode(Mode::Prompt)
        .max_repairs(replies.len() as u32 - 1);
    T::extract(&client, source).await.map(|value| json!(value))
}

pub async fn without_source<T: LlmOutput + Serialize + Send>(
    given: &str,
    repair: &str,
) -> Result<Value, Error> {
    let client = script(&[repair]).client().max_repairs(1);
    T::repair(&client, given).await.map(|value| json!(value))
}

#[track_caller]
pub fn assert_unfaithful(result: Result<Value, Error>) -> Error {
    let error = result.unwrap_err();
    assert!(
        error
            .issues()
            .iter()
            .any(|issue| issue.kind() == IssueKind::Unfaithful),
        "{error}"
    );
    error
}

#[track_caller]
pub fn assert_source_breaks_rule(result: Result<Value, Error>, as_read: &str) {
    let error = result.unwrap_err();
    assert!(
        error.source_breaks_rule() && error.kind() == ErrorKind::Invalid,
        "{error}"
    );
    assert_eq!(error.as_read(), Some(as_read));
    let message = error.to_string();
    assert!(
        message.contains("source itself") && !message.contains("max_repairs"),
        "{message}"
    );
}

const TEA_AND_PIE: &str = r#"[{"name":"tea","qty":2},{"name":"pie","qty":0}]"#;

#[tokio::test]
async fn a_fragment_is_only_ever_read_as_the_part() {
    let mended = json!([{"name": "tea", "qty": 2}, {"name": "pie", "qty": 4}]);
    for answer in [r#"{"qty":4}"#, "4", r#"{"name":"pie","qty":4}"#] {
        assert_eq!(
            run::<Vec<Item>>("text", &[TEA_AND_PIE, answer])
                .await
                .unwrap(),
            mended
        );
    }
    for answer in [
        r#"[{"name":"pie","qty":4}]"#,
        r#"{"name":"tea","qty":2}"#,
        r#"{"name":"bun","qty":4}"#,
        "[]",
    ] {
        assert_unfaithful(run::<Vec<Item>>("text", &[TEA_AND_PIE, answer]).await);
    }
    let both_bad = r#"[{"name":"tea","qty":0},{"name":"pie","qty":0}]"#;
    assert_unfaithful(
        run::<Vec<Item>>("2 tea, 4 pie", &[both_bad, r#"[{"name":"pie","qty":4}]"#]).await,
    );

    let tree = r#"{"name":"root","children":[{"name":"a"},{"name":""}]}"#;
    assert_unfaithful(run::<Tree>("text", &[tree, r#"{"name":"b","children":[]}"#]).await);
}

#[tokio::test]
async fn good_fields_outlast_a_partial_answer() {
    let draft = r#"{"name":"Ada","age":236,"city":"Rome","email":"ada"}"#;
    let value = run::<Profile>("text", &[draft, r#"{"age":36}"#, r#"{"email":null}"#]).await;
    assert_eq!(
        value.unwrap(),
        json!({"name": "Ada", "age": 36, "city": "Rome", "email": null})
    );
    for answer in ["{}", r#"{"name":"Ada","age":36}"#] {
        assert_unfaithful(run::<Profile>("text", &[draft, answer]).await);
    }
    assert_unfaithful(run::<Option<Profile>>("text", &[draft, "null"]).await);
}

#[tokio::test]
async fn null_answers_for_the_field_and_not_for_the_value() {
    let draft = r#"{"number":"A-1","due":"net 30"}"#;
    let value = run::<Option<Due>>("Invoice A-1, net 30.", &[draft, "null"]).await;
    assert_eq!(value.unwrap(), json!({"number": "A-1", "due": null}));
}

#[tokio::test]
async fn the_keys_of_a_question_never_become_data() {
    type Counts = BTreeMap<String, u8>;
    let draft = r#"{"a":1,"b":"x","c":"y"}"#;
    let value = run::<Counts>("text", &[draft, r#"{"fix_1":2}"#, r#"{"fix_1":3}"#]).await;
    assert_eq!(value.unwrap(), json!({"a": 1, "b": 2, "c": 3}));
    let error = run::<Counts>("text", &[draft, r#"{"a":1,"fix_1":2,"fix_2":3}"#])
        .await
        .unwrap_err();
    assert_eq!(error.as_read(), Some(draft));
}

#[tokio::test]
async fn a_whole_value_stands_as_a_whole() {
    let metres = r#"{"value":1.5,"unit":"m"}"#;
    let value = run::<Length>(
        "150 cm, or 1.5 m",
        &[r#"{"value":150,"unit":"cm"}"#, metres],
    )
    .await;
    assert_eq!(value.unwrap(), json!({"value": 1.5, "unit": "m"}));

    let swapped = [
        r#"{"name":"ada@x.com","email":"Ada"}"#,
        r#"{"name":"Ada","email":"ada@x.com"}"#,
    ];
    let value = run::<Contact>("Ada <ada@x.com>", &swapped).await;
    assert_eq!(value.unwrap(), json!({"name": "Ada", "email": "ada@x.com"}));

    let draft = r#"[{"name":"Ada","emails":["ada"]},{"name":"Bo","emails":["bo@x.com"]}]"#;
    let reordered =
        json!([{"name": "Bo", "emails": ["bo@x.com"]}, {"name": "Ada", "emails": ["ada@x.com"]}]);
    let value = run::<Vec<Mails>>(
        "Ada ada@x.com, Bo bo@x.com",
        &[draft, &reordered.to_string()],
    )
    .await;
    assert_eq!(value.unwrap(), reordered);
}

#[tokio::test]
async fn a_good_value_is_not_exchanged_without_a_reason() {
    let replies = [r#"{"name":"Ada","age":236}"#, r#"{"name":"Bo","age":36}"#];
    assert!(
        !assert_unfaithful(run::<Person>("Ada, 36, met Bo.", &replies).await).source_breaks_rule()
    );
}

#[tokio::test]
async fn a_unit_is_not_exchanged_for_another() {
    let draft = r#"{"value":150,"unit":"cm"}"#;
    for answer in [
        r#"{"unit":"m"}"#,
        r#""m""#,
        r#"{"value":150,"unit":"m"}"#,
        r#"{"value":1.5,"unit":"m"}"#,
    ] {
        for source in [
            "The desk is 150 cm wide and 2 m long.",
            "Width (cm): 150",
            "150cm",
        ] {
            assert_source_breaks_rule(run::<Length>(source, &[draft, answer]).await, draft);
        }
        assert_unfaithful(without_source::<Length>(draft, r#"{"value":150,"unit":"m"}"#).await);
    }
    let value = run::<Length>(
        "150 metres",
        &[r#"{"value":150,"unit":"metres"}"#, r#"{"unit":"m"}"#],
    )
    .await;
    assert_eq!(value.unwrap()["unit"], "m");

    let answer = r#"{"currency":"USD"}"#;
    let value = run::<Price>(
        "28 dollars",
        &[r#"{"amount":28,"currency":"dollars"}"#, answer],
    )
    .await;
    assert_eq!(value.unwrap()["currency"], "USD");
    let draft = r#"{"amount":28,"currency":"zloty"}"#;
    assert_source_breaks_rule(run::<Price>("28 zloty", &[draft, answer]).await, draft);

    let replies = [
        r#"{"category":"crash","summary":"A crash."}"#,
        r#"{"category":"bug"}"#,
    ];
    assert_eq!(
        run::<Ticket>("A crash.", &replies).await.unwrap()["category"],
        "bug"
    );
}

#[tokio::test]
async fn a_bill_that_does_not_add_up_is_not_made_to() {
    let source = "Desk lamp 40.00, Chair 60.00, Total due 150.00";
    let draft = r#"{"amounts":[40,60],"total":150}"#;
    for bent in [
        draft,
        r#"{"amounts":[40,60],"total":100}"#,
        r#"{"amounts":[40,110],"total":150}"#,
        r#"{"amounts":[40,60,50],"total":150}"#,
        r#"{"amounts":[150],"total":150}"#,
        r#"{"amounts":[],"total":0}"#,
    ] {
        assert_source_breaks_rule(run::<Bill>(source, &[draft, bent, draft]).await, draft);
    }
    assert_source_breaks_rule(run::<Option<Bill>>(source, &[draft, "null"]).await, draft);

    let draft = r#"{"amounts":[40,60],"total":90}"#;
    let discounted = r#"{"amounts":[40,60],"discount":10,"total":90}"#;
    assert_source_breaks_rule(
        run::<Bill>("40 and 60 make 90", &[draft, discounted]).await,
        draft,
    );
    assert_eq!(
        run::<Bill>("40 and 60, less 10, make 90", &[draft, discounted])
            .await
            .unwrap()["discount"],
        10
    );
}

#[tokio::test]
async fn a_misreading_is_corrected_from_the_source() {
    let right = json!({"amounts": [40, 60], "discount": null, "total": 100});
    for draft in [
        r#"{"amounts":[40,60],"total":120}"#,
        r#"{"amounts":[40],"total":100}"#,
        r#"{"amounts":[40,60,7],"total":100}"#,
    ] {
        let value = run::<Bill>(
            "Lamp 40, chair 60. Total 100, cash 120.",
            &[draft, &right.to_string()],
        )
        .await;
        assert_eq!(value.unwrap(), right);
    }
}

#[tokio::test]
async fn a_fact_that_breaks_its_rule_is_neither_bent_nor_dropped() {
    let draft = r#"{"name":"Ada","age":236}"#;
    for answer in [
        r#"{"age":130}"#,
        r#"{"age":23}"#,
        r#"{"age":null}"#,
        r#"{"name":"Ada"}"#,
        r#"{"age":236}"#,
    ] {
        assert_source_breaks_rule(run::<Profile>("Ada is 236.", &[draft, answer]).await, draft);
    }
    let without_pie = r#"[{"name":"tea","qty":2}]"#;
    assert_source_breaks_rule(
        run::<Vec<Item>>("2 tea, 0 pie", &[TEA_AND_PIE, without_pie]).await,
        TEA_AND_PIE,
    );

    let draft = r#"{"number":"A-1","due":"by the 25th of September 2017"}"#;
    let source = "A-1 is due by the 25th of September 2017.";
    assert_source_breaks_rule(
        run::<Due>(source, &[draft, r#"{"due":"2509-09-25"}"#]).await,
        draft,
    );
    assert_source_breaks_rule(run::<Due>(source, &[draft, r#"{"due":null}"#]).await, draft);
    assert_eq!(
        run::<Due>(source, &[draft, r#"{"due":"2017-09-25"}"#])
            .await
            .unwrap()["due"],
        "2017-09-25"
    );
}

#[tokio::test]
async fn another_spelling_is_the_same_fact() {
    for (written, age) in [
        ("thirty-six", 36),
        ("36 years", 36),
        ("a hundred and one", 101),
    ] {
        let draft = json!({"name": "Ada", "age": written}).to_string();
        let answer = json!({"name": "Ada", "age": age}).to_string();
        assert_eq!(
            run::<Person>(&format!("Ada is {written}."), &[&draft, &answer])
                .await
                .unwrap()["age"],
            age
        );
        assert_eq!(
            without_source::<Person>(&draft, &answer).await.unwrap()["age"],
            age
        );
    }
    let draft = r#"{"name":"Ada","phone":"5551234"}"#;
    let value = run::<Phone>("Ada: 5551234", &[draft, r#"{"phone":"555-1234"}"#]).await;
    assert_eq!(value.unwrap()["phone"], "555-1234");
    assert_source_breaks_rule(
        run::<Phone>("Ada: 5551234", &[draft, r#"{"phone":"555-1243"}"#]).await,
        draft,
    );
}

#[tokio::test]
async fn a_copied_sentence_may_be_summarised() {
    let source = "The exporter crashes whenever a report has two pages.";
    let draft = json!({"id": 1, "summary": source}).to_string();
    let value = run::<Note>(source, &[&draft, r#"{"summary":"Long exports crash."}"#]).await;
    assert_eq!(value.unwrap()["summary"], "Long exports crash.");
}

#[tokio::test]
async fn an_invented_item_can_be_withdrawn_but_not_made_a_copy() {
    let source = "She took ibuprofen, 200 mg.";
    let draft = r#"[{"name":"aspirin"},{"name":"ibuprofen"}]"#;
    for answer in ["null", r#"{"name":null}"#, r#"[{"name":"ibuprofen"}]"#] {
        assert_eq!(
            run::<Vec<Drug>>(source, &[draft, answer]).await.unwrap(),
            json!([{"name": "ibuprofen"}])
        );
    }
    assert_unfaithful(run::<Vec<Drug>>(source, &[draft, r#"{"name":"ibuprofen"}"#]).await);
    assert_eq!(
        run::<Vec<Drug>>(source, &[r#"[{"name":"aspirin"}]"#, "null"])
            .await
            .unwrap(),
        json!([])
    );

    let model = script(&[
        r#"[{"name":"aspirin","mg":200},{"name":"ibuprofen","mg":200}]"#,
        r#"{"name":null}"#,
    ]);
    assert_eq!(
        Vec::<Dose>::extract(&model.client(), source)
            .await
            .unwrap()
            .len(),
        1
    );
    assert!(
        prompt(&model, 1).contains("null removes [0]"),
        "{}",
        prompt(&model, 1)
    );
}

#[tokio::test]
async fn a_real_item_is_not_withdrawn_for_lack_of_a_field() {
    let model = script(&[
        r#"[{"name":"tea","qty":2},{"name":"pie"}]"#,
        r#"{"qty":null}"#,
    ]);
    let error = Vec::<Item>::extract(&model.client(), "Two teas, and pie.")
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("finds no [1].qty in the text"),
        "{error}"
    );
    let schema: Value = serde_json::from_str(model.requests()[1].schema().get()).unwrap();
    assert!(
        jsonschema::is_valid(&schema, &json!({"qty": null})),
        "{schema}"
    );
}

#[tokio::test]
async fn a_list_is_shortened_only_as_far_as_its_rule_asks() {
    let top = |words: &[&str]| json!({"title": "T", "words": words}).to_string();
    let long = top(&["a", "b", "c"]);
    assert_eq!(
        run::<Top>("a b c", &[&long, &top(&["a", "c"])])
            .await
            .unwrap()["words"],
        json!(["a", "c"])
    );
    assert_unfaithful(run::<Top>("a b c", &[&long, &top(&["a"])]).await);
    assert_eq!(
        run::<Top>("a b c", &[&top(&["a", "a"]), &top(&["a"])])
            .await
            .unwrap()["words"],
        json!(["a"])
    );
    assert_unfaithful(run::<Top>("a b c", &[&top(&["a", "a"]), &top(&[])]).await);
}

#[tokio::test]
async fn data_under_a_wrong_key_is_kept() {
    let wrapped = r#"{"found":[{"name":"tea","qty":2},{"name":"pie","qty":4}]}"#;
    assert_unfaithful(
        run::<Vec<Item>>("2 tea, 4 pie", &[wrapped, r#"[{"name":"tea","qty":2}]"#]).await,
    );

    let misspelt = r#"{"name":"Ada","age":36,"emial":"ada@x.com"}"#;
    assert_unfaithful(run::<Person>("text", &[misspelt, r#"{"name":"Ada","age":36}"#]).await);
    let mended = r#"{"name":"Ada","age":36,"email":"ada@x.com"}"#;
    assert_eq!(
        run::<Person>("text", &[misspelt, mended]).await.unwrap()["email"],
        "ada@x.com"
    );
    assert_unfaithful(
        run::<Person>("text", &[r#"{"name":"Ada","age":36,"pet":"cat"}"#, mended]).await,
    );
}

#[tokio::test]
async fn a_mend_changes_only_punctuation() {
    let broken = r#"[{"name":"tea","qty":2},{"name":"pie","qty":4]]"#;
    let whole = r#"[{"name":"tea","qty":2},{"name":"pie","qty":4}]"#;
    assert_eq!(
        without_source::<Vec<Item>>(broken, whole).await.unwrap()[1]["qty"],
        4
    );
    for mend in [
        r#"[{"name":"tea","qty":2}]"#,
        r#"[{"name":"tea","qty":2},{"name":"pie","qty":5}]"#,
    ] {
        assert_unfaithful(without_source::<Vec<Item>>(broken, mend).await);
        assert_unfaithful(run::<Vec<Item>>("2 tea, 4 pie", &[broken, mend]).await);
        assert_eq!(
            run::<Vec<Item>>("2 tea, 4 pie", &[broken, mend, whole])
                .await
                .unwrap()[1]["qty"],
            4
        );
    }
    let lacking = r#"[{"name":"tea","qty":2},{"name":"pie"]]"#;
    let invented = r#"[{"name":"tea","qty":2},{"name":"pie","qty":2}]"#;
    assert_unfaithful(run::<Vec<Item>>("2 tea, 4 pie", &[lacking, invented]).await);
    assert_unfaithful(without_source::<Vec<u8>>("[1, 2, 3}", "[1, 2]").await);
}

#[tokio::test]
async fn a_missing_field_is_asked_for_with_the_source() {
    let model = script(&[
        r#"{"name":"nail","url":"https://x.com"]"#,
        r#"{"name":"nail","url":"https://x.com","price":12}"#,
    ]);
    assert_eq!(
        Product::extract(&model.client(), "A nail costs 12")
            .await
            .unwrap()
            .price,
        12
    );
    assert!(prompt(&model, 1).contains("A nail costs 12"));
}

#[tokio::test]
async fn without_a_source_nothing_is_invented() {
    let ada = r#"{"name":"Ada","age":36}"#;
    for given in [
        "Sorry, I cannot help with that.",
        r#"{"name":"Ada","age":236}"#,
        r#"{"name":"Ada","age":"old"}"#,
    ] {
        let error = without_source::<Person>(given, ada).await.unwrap_err();
        assert!(
            error.to_string().contains(".source(text)") || given.starts_with("Sorry"),
            "{error}"
        );
    }
    assert_unfaithful(without_source::<Vec<Person>>("Sorry, I cannot help with that.", "[]").await);
    assert_eq!(
        without_source::<Person>("Ada is 36 years old.", ada)
            .await
            .unwrap()["age"],
        36
    );
}

#[tokio::test]
async fn what_was_read_from_an_attachment_is_not_bent() {
    let model = script(&[
        r#"{"amounts":[40,60],"total":150}"#,
        r#"{"amounts":[40,60],"total":100}"#,
    ]);
    let error = Bill::extract(&model.client(), "")
        .attach(Attachment::pdf(*b"%PDF"))
        .await
        .unwrap_err();
    assert!(
        error.source_breaks_rule() && error.to_string().contains("attachment"),
        "{error}"
    );

    let model = script(&[r#"{"name":"aspirin"}"#]);
    let error = Drug::extract(&model.client(), "")
        .attach(Attachment::pdf(*b"%PDF"))
        .await
        .unwrap_err();
    assert_eq!(
        (error.issues()[0].kind(), model.requests().len()),
        (IssueKind::Uncheckable, 1)
    );
}
