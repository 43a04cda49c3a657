use futures_util::StreamExt;
use json_repair::*;
use json_repair_tests::partial::leads_to;
use serde::Serialize;
use serde_json::{Value, json};

use super::{GOOD, TEXT};
use json_repair_tests::cases::cases;
use json_repair_tests::seeds;
use json_repair_tests::types::*;
use json_repair_tests::writer;

/// The partials since the last retry, and the result.
async fn play<T: LlmOutput + Serialize + Send>(
    reply: &str,
    chunk_chars: usize,
) -> (Vec<Value>, Option<Value>) {
    let client = Scripted::new()
        .reply(reply)
        .chunk_chars(chunk_chars)
        .client();
    let (mut events, mut partials) = (
        T::extract(&client, TEXT).max_repairs(0).stream(),
        Vec::new(),
    );
    loop {
        match events
            .next()
            .await
            .expect("a stream ends with a value or an error")
        {
            Ok(Event::Partial(partial)) => partials.push(json!(partial)),
            Ok(Event::Retry(_)) => partials.clear(),
            Ok(Event::Done(value)) => return (partials, Some(json!(value))),
            Err(_) => return (partials, None),
        }
    }
}

async fn agrees_with_parse_reply<T: LlmOutput + Serialize + Send>(
    reply: &str,
    chunk_chars: usize,
) -> Option<Value> {
    let (partials, done) = play::<T>(reply, chunk_chars).await;
    assert_eq!(
        done,
        T::parse_reply(reply).ok().map(|value| json!(value)),
        "{reply}"
    );
    if let Some(done) = &done {
        assert!(
            partials.iter().all(|partial| leads_to(partial, done)),
            "{reply} gives {partials:?}"
        );
    }
    partials.last().cloned()
}

#[tokio::test]
async fn where_chunks_split_makes_no_difference() {
    for mut rng in seeds(300) {
        let (invoice, any) = (writer::invoice(&mut rng), writer::object(&mut rng, 3));
        let json = writer::sloppy(&mut rng, &invoice);
        let reply = writer::surrounded(&mut rng, &json);
        let sloppy = writer::sloppy(&mut rng, &any);
        for chunk_chars in [1, rng.usize(2..9), usize::MAX] {
            assert_eq!(
                agrees_with_parse_reply::<Invoice>(&reply, chunk_chars)
                    .await
                    .as_ref(),
                Some(&invoice),
                "{reply}"
            );
            assert_eq!(
                agrees_with_parse_reply::<Value>(&sloppy, chunk_chars)
                    .await
                    .as_ref(),
                Some(&any),
                "{sloppy}"
            );
        }
    }
}

#[tokio::test]
async fn the_labelled_replies_stream_as_they_parse() {
    let (mut values, mut shown) = (0, 0);
    for case in cases() {
        let last_partial = match case.target.as_str() {
            "Ticket" => agrees_with_parse_reply::<Ticket>(&case.reply, 1).await,
            "Person" => agrees_with_parse_reply::<Person>(&case.reply, 1).await,
            "People" => agrees_with_parse_reply::<Vec<Person>>(&case.reply, 1).await,
            "Invoice" => agrees_with_parse_reply::<Invoice>(&case.reply, 1).await,
            "Edit" => agrees_with_parse_reply::<Edit>(&case.reply, 1).await,
            "Step" => agrees_with_parse_reply::<Step>(&case.reply, 1).await,
            "Currency" => agrees_with_parse_reply::<Currency>(&case.reply, 1).await,
            _ => agrees_with_parse_reply::<Value>(&case.reply, 1).await,
        };
        if case.verdict == "value" {
            values += 1;
            shown += usize::from(last_partial.is_some());
        }
    }
    // A few have no reading until they are whole, such as JSON inside a string.
    assert!(
        shown * 10 >= values * 7,
        "only {shown} of {values} showed a partial"
    );
}

#[tokio::test]
async fn strings_grow_and_everything_else_appears_whole() {
    let (partials, _) = play::<Step>(
        r#"{"action": "search", "limit": 1250, "query": "a\u00e9"}"#,
        1,
    )
    .await;
    let step = |query: &str| json!({"action": "search", "limit": 1250, "query": query});
    let expected = [
        json!({"action": "search"}),
        json!({"action": "search", "limit": 1250}),
        step(""),
        step("a"),
        step("aé"),
        step("aé"),
    ];
    assert_eq!(partials, expected);
}

#[tokio::test]
async fn a_string_that_goes_wrong_leaves_a_well_formed_partial() {
    let (partials, done) =
        play::<Person>(r#"{"name": "Li\ud83d and more", "age": 1}"#, usize::MAX).await;
    assert_eq!((partials, done), (vec![json!({"name": ""})], None));
}

#[tokio::test]
async fn partials_are_typed() {
    let client = Scripted::new()
        .reply(r#"{"currency": "eur", "lines": [{"quantity": 12, "item": "La"#)
        .chunk_chars(usize::MAX)
        .client();
    let Some(Ok(Event::Partial(partial))) = Invoice::extract(&client, TEXT).stream().next().await
    else {
        panic!("no partial")
    };
    let invoice = partial.get().unwrap();
    assert!(matches!(invoice.currency, Some(Currency::Eur)) && invoice.total.is_none());
    let line = &invoice.lines.as_ref().unwrap()[0];
    assert_eq!(
        (line.quantity, line.item.as_deref()),
        (Some(12), Some("La"))
    );
}

#[tokio::test]
async fn a_cut_stream_gives_a_retry_and_never_its_value() {
    let client = Scripted::new()
        .cut_off(r#"{"category": "feature", "summary": "x"}"#)
        .reply(GOOD)
        .chunk_chars(usize::MAX)
        .client();
    let events: Vec<_> = tokio::spawn(
        Ticket::extract(&client, TEXT)
            .stream()
            .map(Result::unwrap)
            .collect(),
    )
    .await
    .unwrap();
    let [
        Event::Partial(_),
        Event::Retry(why),
        Event::Partial(_),
        Event::Done(ticket),
    ] = &events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!(
        (why.layer, ticket.category.as_str()),
        (Some(Layer::Truncated), "bug")
    );
}

async fn names(model: impl Model) -> Vec<String> {
    let name = |event: Result<ItemEvent<Person>, Error>| match event.unwrap() {
        ItemEvent::Item(person) => person.name,
        ItemEvent::Retry(_) => "retry".to_owned(),
        ItemEvent::Done => "done".to_owned(),
    };
    Vec::<Person>::extract(&Client::new(model), TEXT)
        .stream_items()
        .map(name)
        .collect()
        .await
}

#[tokio::test]
async fn the_items_since_the_last_retry_are_the_list() {
    let list = r#"[{"name": "A", "age": 1}, {"name": "B", "age": 200}, {"name": "C", "age": 3}]"#;
    assert_eq!(
        names(Scripted::new().reply(list).reply(r#"{"age": 2}"#)).await,
        ["A", "retry", "A", "B", "C", "done"]
    );
    let draft = r#"[{"name": "Draft", "age": 1}] </think> [{"name": "A", "age": 1}]"#;
    assert_eq!(
        names(Scripted::new().reply(draft)).await,
        ["Draft", "retry", "A", "done"]
    );
    assert_eq!(
        names(Scripted::new().reply(r#"{"name": "A", "age": 1}"#)).await,
        ["A", "done"]
    );
    assert_eq!(
        names(Scripted::new().reply(r#"{"data": [{"name": "A", "age": 1}]}"#)).await,
        ["A", "done"]
    );
}

/// Fails in the middle of its first reply, as a server does whose grammar breaks.
struct BrokenGrammar(Scripted);

#[async_trait]
impl Model for BrokenGrammar {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.0.complete(request).await
    }

    async fn stream(
        &self,
        request: &Request,
        on_text: &mut OnText<'_>,
    ) -> Result<Reply, ModelError> {
        if request.mode != Mode::Schema {
            return self.0.stream(request, on_text).await;
        }
        on_text(r#"[{"name": "Old", "age": 1}, "#);
        Err(ModelError::new(
            ErrorKind::SchemaRejected,
            "failed to advance the grammar",
        ))
    }

    fn modes(&self) -> &[ModeSupport] {
        self.0.modes()
    }
}

#[tokio::test]
async fn a_step_down_in_mid_stream_voids_what_was_shown() {
    let model = BrokenGrammar(Scripted::new().reply(r#"[{"name": "New", "age": 1}]"#));
    assert_eq!(names(model).await, ["Old", "retry", "New", "done"]);
}
