//! The twin that a stream shows.

use std::collections::BTreeMap;

use json_repair::{Event, LlmOutput, PartialOf, Scripted, Shaped};
use serde::Deserialize;

/// None of these types is `Debug` or `Clone`.
#[derive(Deserialize, LlmOutput)]
enum Size {
    Small,
}

#[derive(Deserialize, LlmOutput)]
struct Id(u8);

#[derive(Deserialize, LlmOutput)]
struct Order<T> {
    r#type: T,
    sizes: BTreeMap<String, Vec<(Size, Id)>>,
    next: Option<Box<Self>>,
}

fn partial_of<T: Shaped<Partial: Clone>>(event: &Event<T>) -> Option<PartialOf<T>> {
    match event {
        Event::Partial(partial) => partial.get().cloned(),
        _ => None,
    }
}

#[tokio::test]
async fn it_has_a_name_and_is_debug_and_clone_whatever_its_parts_are() {
    let reply = r#"{"type": "tea", "sizes": {"a": [["Small", 1]]}, "next": null}"#;
    let client = Scripted::new().reply(reply).chunk_chars(1).client();
    let mut events = Order::<String>::extract(&client, "text").stream();
    let mut last: Option<PartialOf<Order<String>>> = None;
    while let Some(event) = events.next().await {
        last = partial_of(&event.unwrap()).or(last);
    }
    let shown = r#"Order { type: Some("tea"), sizes: Some({"a": [(Some(Small), Some(Id(Some(1))))]}), next: Some(None) }"#;
    assert_eq!(format!("{:?}", last.unwrap()), shown);
}

/// A public type may keep the types of its fields private, and a parameter may have any bounds.
pub mod visibility {
    use super::{Deserialize, LlmOutput};

    pub trait Unit {}

    #[derive(Deserialize, LlmOutput)]
    struct Amount<U: Unit>(U);

    #[derive(Deserialize, LlmOutput)]
    struct Secret<T>(T);

    #[derive(Deserialize, LlmOutput)]
    pub struct Bounded<U: Unit> {
        amount: Amount<U>,
        code: Secret<u8>,
    }

    #[derive(Deserialize, LlmOutput)]
    pub struct Unbounded<T> {
        code: Secret<T>,
        others: Vec<Self>,
    }
}
