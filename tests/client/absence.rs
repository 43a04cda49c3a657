//! A text that has no value gives none, and a list that runs on is stopped.

use std::time::Duration;

use futures_util::StreamExt;
use json_repair::model::Strength;
use json_repair::session::{Session, Step};
use json_repair::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::evidence::weighed;
use super::prompt;

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Order {
    item: String,
    quantity: u32,
    price: f64,
}

const UNRELATED: &str = "The exporter crashes.";
const MADE_UP: &str = r#"{"item":"apple","quantity":5,"price":1.5}"#;

/// A scripted model of a known strength. A stream of it never ends once its text has run out, if
/// that is cut off, as a model that runs on does not.
struct Known(Scripted, [ModeSupport; 1]);

#[async_trait]
impl Model for Known {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.0.complete(request).await
    }

    async fn stream(
        &self,
        request: &Request,
        on_text: &mut OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let reply = self.0.stream(request, on_text).await?;
        if reply.finish == Finish::CutOff {
            std::future::pending::<()>().await;
        }
        Ok(reply)
    }

    fn modes(&self) -> &[ModeSupport] {
        &self.1
    }
}

const SMALL: ModeSupport =
    ModeSupport::new(Mode::Schema, Dialect::GRAMMAR).with_strength(Strength::MayBeSmall);

fn small(model: &Scripted) -> Client {
    Client::new(Known(model.clone(), [SMALL])).deadline(Duration::from_secs(60))
}

fn strong(model: &Scripted) -> Client {
    let support = ModeSupport::new(Mode::Schema, Dialect::OPENAI).with_strength(Strength::Strong);
    Client::new(Known(model.clone(), [support]))
}

fn sure(text: &str) -> Result<Reply, ModelError> {
    Ok(weighed(&[(text, 1.0, "", 0.0)]))
}

/// The model says "No", as it nearly always does, with this chance of "Yes".
fn leaning(yes: f32) -> Result<Reply, ModelError> {
    Ok(weighed(&[("No", 1.0 - yes, " Yes", yes)]).with_finish(Finish::CutOff))
}

#[tokio::test]
async fn null_means_that_the_text_has_none() {
    for (client, reply) in [
        (Scripted::client as fn(&Scripted) -> Client, "null"),
        (strong, r#"{"value": null}"#),
    ] {
        let model = Scripted::new().otherwise(move |_| Ok(Reply::new(reply)));
        let client = client(&model);
        let error = Order::extract(&client, UNRELATED).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.kind().is_fatal()),
            (ErrorKind::NotFound, false)
        );
        assert_eq!(
            Option::<Order>::extract(&client, UNRELATED).await.unwrap(),
            None
        );
        assert_eq!(Vec::<Order>::extract(&client, UNRELATED).await.unwrap(), []);
        assert_eq!((model.requests().len(), client.stats().failed), (3, 0));
    }
}

#[tokio::test]
async fn a_strong_model_may_say_null_and_is_asked_nothing_more() {
    let model = Scripted::new().then(sure(&format!(r#"{{"value": {MADE_UP}}}"#)));
    assert_eq!(
        Order::extract(&strong(&model), UNRELATED)
            .await
            .unwrap()
            .quantity,
        5
    );
    let [request] = &model.requests()[..] else {
        panic!("more than one call")
    };
    let schema: Value = serde_json::from_str(request.schema().get()).unwrap();
    assert!(
        jsonschema::is_valid(&schema, &json!({"value": null})),
        "{schema}"
    );
    assert!(
        request.token_probabilities.is_none() && request.prompt().contains("null for the whole")
    );
}

#[tokio::test]
async fn a_small_models_made_up_value_is_found_out_in_every_form() {
    let model = Scripted::new()
        .then(sure(MADE_UP))
        .then(leaning(0.12))
        .then(leaning(0.14));
    let client = small(&model);
    let error = Order::extract(&client, UNRELATED).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.report().calls(), error.as_read()),
        (ErrorKind::NotFound, 3, None)
    );
    assert!(prompt(&model, 1).contains(UNRELATED) && !prompt(&model, 2).contains(UNRELATED));

    // The client now knows how the model leans for this type.
    let model = model.then(sure(MADE_UP)).then(leaning(0.12));
    assert_eq!(
        Order::extract(&client, UNRELATED)
            .await
            .unwrap_err()
            .report()
            .calls(),
        2
    );

    let model = model
        .then(sure(MADE_UP))
        .then(leaning(0.01))
        .then(sure(&format!("[{MADE_UP}]")))
        .then(leaning(0.01));
    assert_eq!(
        Option::<Order>::extract(&client, UNRELATED).await.unwrap(),
        None
    );
    assert!(!prompt(&model, 5).contains("null"), "{}", prompt(&model, 5));
    assert_eq!(Vec::<Order>::extract(&client, UNRELATED).await.unwrap(), []);
    assert_eq!((client.stats().not_found, client.stats().calls), (4, 9));
}

#[test]
fn a_value_in_doubt_stands_if_the_model_leans_to_yes() {
    let mut session = Session::<Order>::new("Some fruit, please.", &[SMALL]);
    let mut steps = Vec::new();
    for reply in [sure(MADE_UP), leaning(0.4), leaning(0.14)] {
        session.request().unwrap();
        session = serde_json::from_value(json!(session)).unwrap();
        steps.push(session.receive(reply.unwrap()).unwrap());
    }
    assert_eq!(
        steps,
        [
            Step::Again,
            Step::Again,
            Step::Done(Order::parse_reply(MADE_UP).unwrap())
        ]
    );
    assert!(session.fields().iter().all(|field| field.confidence < 0.5));
}

async fn calls<T: LlmOutput + Send>(
    text: &str,
    reply: Result<Reply, ModelError>,
    set: fn(Client) -> Client,
) -> usize {
    let model = Scripted::new().then(reply).otherwise(|_| leaning(0.9));
    T::extract(&set(small(&model)), text).await.unwrap();
    model.requests().len()
}

#[tokio::test]
async fn what_is_borne_out_or_written_costs_one_call() {
    #[derive(Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Review {
        clarity: u8,
        tone: u8,
        comment: String,
        risk: Option<String>,
        owner: Option<String>,
    }
    #[derive(Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Mood {
        label: String,
        score: f32,
    }
    let review = r#"{"clarity": 4, "tone": 2, "comment": "It is clear but a little curt."}"#;
    let same = |client| client;
    assert_eq!(calls::<Review>(UNRELATED, sure(review), same).await, 1);
    assert_eq!(
        calls::<Mood>(
            UNRELATED,
            sure(r#"{"label": "negative", "score": 0.9}"#),
            same
        )
        .await,
        1
    );
    assert_eq!(
        calls::<Order>("An apple, 5 at 1.50", sure(MADE_UP), same).await,
        1
    );
    assert_eq!(
        calls::<Order>(UNRELATED, sure(MADE_UP), |client| client
            .instructions("Invent one."))
        .await,
        1
    );
    assert_eq!(
        calls::<Order>(UNRELATED, Ok(Reply::new(MADE_UP)), same).await,
        1
    );
    assert_eq!(
        calls::<Order>(UNRELATED, sure(MADE_UP), |client| client.max_repairs(0)).await,
        1
    );
    assert_eq!(calls::<Order>(UNRELATED, sure(MADE_UP), same).await, 2);
}

fn list_of(items: impl Iterator<Item = Value>) -> String {
    json!(items.collect::<Vec<_>>()).to_string()
}

#[tokio::test]
async fn one_made_up_item_among_real_ones_is_no_reason_to_ask() {
    let order = |item, quantity, price| json!({"item": item, "quantity": quantity, "price": price});
    let list = list_of([order("tea", 2, 3), order("pie", 4, 5), order("bun", 0, 0)].into_iter());
    let text = "2 tea at 3, and 4 pie at 5";
    assert_eq!(
        calls::<Vec<Order>>(text, sure(&list), |client| client).await,
        1
    );
}

#[tokio::test]
async fn a_list_of_made_up_items_is_stopped_and_comes_out_empty() {
    let endless = list_of((1..200).map(|n| json!({"item": "apple", "quantity": n, "price": n})));
    let model = Scripted::new().cut_off(endless).then(leaning(0.01));
    let events: Vec<_> = Vec::<Order>::extract(&small(&model), UNRELATED)
        .stream_items()
        .collect()
        .await;
    assert!(
        matches!(
            events[..],
            [.., Ok(ItemEvent::Retry(_)), Ok(ItemEvent::Done)]
        ),
        "{events:?}"
    );
}

#[tokio::test]
async fn a_list_that_repeats_is_stopped_and_gets_no_more_room() {
    let tea = || json!({"item": "tea", "quantity": 2, "price": 3});
    let endless = list_of((0..200).map(|_| tea()));
    let model = Scripted::new().cut_off(&endless).then(leaning(0.9));
    let error = Vec::<Order>::extract(&small(&model), "2 tea at 3")
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.report().attempts.len()),
        (ErrorKind::Repeating, 1)
    );
    assert!(
        error.report().attempts[0].reply.len() < 400,
        "{}",
        error.report()
    );

    // A text may repeat itself as often as it likes.
    let model = Scripted::new().reply(&endless);
    assert_eq!(
        Vec::<Order>::extract(&small(&model), "2 tea at 3\n".repeat(200))
            .await
            .unwrap()
            .len(),
        200
    );
}

#[tokio::test]
async fn a_small_model_is_not_shown_choices_that_the_text_never_names() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Shirt {
        #[llm(one_of = "red,blue")]
        colour: Option<String>,
        brand: Option<String>,
    }
    let model = Scripted::new()
        .otherwise(|_| Ok(Reply::new(r#"{"colour": "unknown", "brand": "Unknown"}"#)));
    let shirt = Shirt::extract(&small(&model), "A plain shirt")
        .await
        .unwrap();
    assert_eq!((shirt.colour, shirt.brand), (None, None));
    assert!(
        !prompt(&model, 0).contains("blue") && model.requests()[0].schema().get().contains("blue")
    );

    let shirt = Shirt::extract(&small(&model), "A red shirt by Unknown")
        .await
        .unwrap();
    assert_eq!(shirt.brand.as_deref(), Some("Unknown"));
    assert!(prompt(&model, 1).contains("blue"));
}

#[tokio::test]
async fn a_null_means_nothing_only_where_it_is_the_whole_answer() {
    let alone = [
        "null",
        "```json\nnull\n```",
        "<think>Perhaps {\"item\": \"apple\"}? No.</think>null",
    ];
    for reply in alone {
        let client = Scripted::new().reply(reply).client().max_repairs(0);
        let error = Order::extract(&client, UNRELATED).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound, "{reply}");
    }
    let beside = [
        format!("null\n\n{MADE_UP}"),
        format!("{MADE_UP}\n\nnull"),
        "null\n\n{\"item\": \"apple\"}".to_owned(),
        "null\n\n{\"item\": \"apple\", ".to_owned(),
    ];
    for reply in beside {
        let client = Scripted::new()
            .reply(&reply)
            .reply(&reply)
            .client()
            .max_repairs(0);
        let source = "5 apples at 1.5";
        let kind = Order::extract(&client, source)
            .await
            .err()
            .map(|error| error.kind());
        assert_ne!(kind, Some(ErrorKind::NotFound), "{reply}");
        let optional = Option::<Order>::extract(&client, source).await;
        assert!(!matches!(optional, Ok(None)), "{reply}");
    }
}

#[tokio::test]
async fn names_that_share_only_short_words_with_the_text_are_asked_about() {
    #[derive(Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Place {
        name: String,
        near: Option<String>,
    }
    let same = |client| client;
    for name in ["The Corner", "The Coffee Bean & Tea Leaf"] {
        let place = json!({"name": name, "near": "The Old Mill"}).to_string();
        assert_eq!(calls::<Place>(UNRELATED, sure(&place), same).await, 2);
        let text = format!("We met at {name}.");
        assert_eq!(calls::<Place>(&text, sure(&place), same).await, 1);
    }
}

#[tokio::test]
async fn a_made_up_value_is_not_repaired_while_the_doubt_is_open() {
    let faulty = r#"{"item":"apple","quantity":"many","price":1.5}"#;
    let model = Scripted::new()
        .then(sure(faulty))
        .then(leaning(0.08))
        .then(leaning(0.26));
    let client = small(&model).max_repairs(2);
    let error = Order::extract(&client, UNRELATED).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert_eq!(model.requests().len(), 3);
}
