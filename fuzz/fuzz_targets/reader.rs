//! The first byte picks a type and a chunk size; the rest is the reply.
#![no_main]

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use futures_util::FutureExt;
use json_repair::{Event, LlmOutput, Reader, Scripted};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[path = "../../tests/src/types.rs"]
mod types;

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
#[serde(untagged)]
enum Mixed {
    Number(i64),
    Text(String),
    Set { name: BTreeSet<u8> },
    List(Vec<Mixed>),
    Variant(Box<Variant>),
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
enum Variant {
    Path(u8, Mixed),
    Code(BTreeMap<i8, Mixed>),
}

fn check<T: LlmOutput + Serialize + Debug + Send>(reply: &str, chunk_chars: usize) {
    let read = Reader::new().read::<T>(reply).map(|read| json!(read.value));
    match &read {
        Ok(value) => {
            // What was accepted means the same when written cleanly, bar the backslashes that we distrust.
            let clean = value.to_string();
            assert!(
                clean.contains(r"\b")
                    || clean.contains(r"\f")
                    || json!(T::parse_reply(&clean).unwrap()) == *value
            );
        }
        Err(error) => assert!(!error.issues().is_empty() && !error.to_string().is_empty()),
    }
    if let (Ok(value), Ok(strict)) = (&read, Reader::new().strict(true).read::<T>(reply)) {
        assert_eq!(*value, json!(strict.value));
    }
    // The loop sees the same reply again for each repair, so it must end as the reader does.
    let client = Scripted::new()
        .reply(reply)
        .reply(reply)
        .chunk_chars(chunk_chars)
        .client();
    let mut events = T::extract(&client, "text").max_repairs(1).stream();
    let mut last = None;
    while let Some(event) = events.next().now_or_never().unwrap() {
        if let Some(Ok(Event::Partial(partial))) = last.replace(event) {
            assert!(serde_json::from_str::<serde::de::IgnoredAny>(&partial.json()).is_ok());
        }
    }
    if let Ok(value) = read {
        assert!(matches!(last, Some(Ok(Event::Done(done))) if json!(done) == value));
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, rest)) = data.split_first() else {
        return;
    };
    let Ok(reply) = str::from_utf8(rest) else {
        return;
    };
    if let (Ok(ours), Ok(standard)) = (
        Value::parse_reply(reply),
        serde_json::from_str::<Value>(reply),
    ) {
        assert_eq!(ours, standard);
    }
    let checks = [
        check::<Value>,
        check::<types::Ticket>,
        check::<types::Person>,
        check::<Vec<types::Person>>,
        check::<types::Invoice>,
        check::<types::Edit>,
        check::<types::Step>,
        check::<Mixed>,
        check::<Option<types::Currency>>,
        check::<Vec<types::Currency>>,
        check::<Vec<u32>>,
        check::<String>,
    ];
    let choice = usize::from(choice);
    let chunk_chars = choice / checks.len() + 1;
    checks[choice % checks.len()](reply, chunk_chars);
});
