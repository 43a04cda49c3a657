//! A stream ends as a whole read does, and takes back any draft that it has shown.

use std::collections::BTreeMap;

use json_repair::{Event, Scripted};
use json_repair_tests::partial::leads_to;
use serde_json::{Value, json};

use crate::samples::*;
use json_repair_tests::cases::parse;
use json_repair_tests::types::*;
use json_repair_tests::writer::{self, pick};
use json_repair_tests::{TEXT, seeds};

struct Played {
    /// The partials since the last retry.
    partials: Vec<Value>,
    retries: usize,
    value: Option<Value>,
}

async fn play<T: Sample>(reply: &str, chunk_chars: usize) -> Played {
    let client = Scripted::new()
        .reply(reply)
        .chunk_chars(chunk_chars)
        .client();
    let mut events = T::extract(&client, TEXT).max_repairs(0).stream();
    let mut played = Played {
        partials: Vec::new(),
        retries: 0,
        value: None,
    };
    while let Some(Ok(event)) = events.next().await {
        match event {
            Event::Partial(partial) => played.partials.push(json!(partial)),
            Event::Retry(_) => {
                played.partials.clear();
                played.retries += 1;
            }
            Event::Done(value) => played.value = Some(json!(value)),
        }
    }
    played
}

#[tokio::test]
async fn a_stream_agrees_with_a_whole_read() {
    async fn check<T: Sample>() {
        for mut rng in seeds(120) {
            let (answer, other) = T::pair(&mut rng);
            let (opener, closer) = if rng.bool() {
                pick(&mut rng, &KNOWN_MARKERS)
            } else {
                pick(&mut rng, &UNKNOWN_MARKERS)
            };
            let draft = musing(&mut rng, &other);
            let json = writer::sloppy(&mut rng, &answer);
            let reply = match rng.usize(..5) {
                0 => with_rival(&mut rng, &answer, &other),
                1 => format!("{opener}{draft}{closer}\n{json}"),
                2 => format!("{draft}{closer}\n{json}"),
                3 => format!("{{\"name\": \"save\", \"arguments\": {json}}}"),
                _ => writer::surrounded(&mut rng, &json),
            };
            let played = play::<T>(&reply, pick(&mut rng, &[1, 3, 7, usize::MAX])).await;
            assert_eq!(played.value, parse::<T>(&reply).ok(), "{reply}");
            if let Some(value) = played.value {
                let astray = played
                    .partials
                    .iter()
                    .find(|partial| !leads_to(partial, &value));
                assert_eq!(astray, None, "{reply}");
            }
        }
    }
    for_each_sample!(await check);
}

#[tokio::test]
async fn a_draft_in_known_reasoning_is_never_shown() {
    for mut rng in seeds(100) {
        let (answer, draft) = Person::pair(&mut rng);
        let (opener, closer) = pick(&mut rng, &KNOWN_MARKERS);
        let reply = format!("{opener}{}{closer}{answer}", musing(&mut rng, &draft));
        let played = play::<Person>(&reply, rng.usize(1..5)).await;
        assert_eq!(played.retries, 0, "{reply}");
        assert_eq!(played.partials.last(), Some(&answer), "{reply}");
    }
}

#[tokio::test]
async fn recovered_syntax_is_shown_as_it_is_read() {
    let reply = "{'id' 9，'tags': ('''o'k''', \"\", 'elm.'),, 'action': fetch}";
    let step = json!({"action": "fetch", "id": 9, "tags": ["o'k", "", "elm."]});
    for chunk_chars in [1, 2, 5, usize::MAX] {
        let played = play::<Step>(reply, chunk_chars).await;
        assert_eq!(played.partials.last(), Some(&step));
        assert_eq!(played.value.as_ref(), Some(&step));
    }
}
