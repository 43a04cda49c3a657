//! The choice that a prompt offers for `None`. It means none only where it was offered.

use futures_util::StreamExt;
use json_repair::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{TEXT, prompt};

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "lowercase")]
enum Size {
    Small,
    Large,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Shirt {
    name: Option<String>,
    #[llm(one_of = "red,blue")]
    colour: Option<String>,
    sizes: Vec<Option<Size>>,
}

const UNSTATED: &str =
    r#"{"name": "unknown", "colour": "unknown", "sizes": ["Unknown", "large", null]}"#;

fn unstated() -> Value {
    json!({"name": "unknown", "colour": null, "sizes": [null, "large", null]})
}

/// The value that `reply` gives, if any, and the prompt that asked for it.
async fn asked<T: LlmOutput + Serialize + Send>(reply: &str) -> (Option<Value>, String) {
    let model = Scripted::new().reply(reply);
    let value = T::extract(&model.client(), TEXT)
        .mode(Mode::Prompt)
        .max_repairs(0)
        .await;
    (value.ok().map(|value| json!(value)), prompt(&model, 0))
}

#[tokio::test]
async fn it_is_offered_for_optional_choices_and_read_as_none() {
    let (value, prompt) = asked::<Shirt>(UNSTATED).await;
    assert_eq!(value, Some(unstated()));
    let sketch = r#"{"name": string|null, "colour": "red"|"blue"|"unknown", "sizes": ["small"|"large"|"unknown"]}"#;
    assert!(prompt.contains(sketch), "{prompt}");
    assert_eq!(
        asked::<Shirt>(r#"{"colour": "not known", "sizes": []}"#)
            .await
            .0,
        None
    );
}

#[tokio::test]
async fn it_is_a_bad_choice_where_no_prompt_offered_it() {
    assert!(Shirt::parse_reply(UNSTATED).is_err());
    let client = Scripted::new().reply(UNSTATED).client().max_repairs(0);
    assert!(
        Shirt::repair(&client, UNSTATED)
            .mode(Mode::Prompt)
            .await
            .is_err()
    );
    assert!(
        Shirt::extract(&client, TEXT)
            .mode(Mode::Schema)
            .await
            .is_err()
    );
    assert_eq!(asked::<Vec<Size>>(r#"["unknown"]"#).await.0, None);
    assert!(!Shirt::schema_json().contains("unknown"));
}

#[tokio::test]
async fn it_is_not_offered_where_the_word_has_a_meaning() {
    #[derive(Serialize, Deserialize, LlmOutput)]
    enum Own {
        Known,
        Unknown,
    }
    #[derive(Serialize, Deserialize, LlmOutput)]
    enum Open {
        Known,
        #[serde(other)]
        Other,
    }
    #[derive(Serialize, Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum Either {
        Sized { label: Option<Size> },
        Named { label: String },
    }
    let word = r#"["unknown"]"#;
    assert_eq!(
        asked::<Vec<Option<Own>>>(word).await.0,
        Some(json!(["Unknown"]))
    );
    assert_eq!(
        asked::<Vec<Option<Open>>>(word).await.0,
        Some(json!(["Other"]))
    );
    assert_eq!(
        asked::<Either>(r#"{"label": "unknown"}"#).await.0,
        Some(json!({"label": "unknown"}))
    );
}

#[tokio::test]
async fn it_works_in_a_repair_and_a_stream() {
    let model = Scripted::new()
        .reply(r#"{"colour": "pale", "sizes": []}"#)
        .reply(r#"{"colour": "unknown"}"#);
    assert_eq!(
        Shirt::extract(&model.client(), TEXT)
            .mode(Mode::Prompt)
            .await
            .unwrap()
            .colour,
        None
    );
    assert!(
        prompt(&model, 1).contains(r#"one of "red", "blue", "unknown"."#),
        "{}",
        prompt(&model, 1)
    );

    let client = Scripted::new()
        .reply(UNSTATED)
        .chunk_chars(1)
        .client()
        .mode(Mode::Prompt);
    let events: Vec<_> = Shirt::extract(&client, TEXT)
        .stream()
        .map(Result::unwrap)
        .collect()
        .await;
    let [.., Event::Partial(last), Event::Done(shirt)] = &events[..] else {
        panic!("{events:?}")
    };
    assert_eq!((json!(last), json!(shirt)), (unstated(), unstated()));
}

#[tokio::test]
async fn the_same_answer_may_spell_none_in_each_way() {
    let thrice = [r#""colour": "unknown", "#, r#""colour": null, "#, ""]
        .map(|colour| format!(r#"{{{colour}"sizes": []}}"#));
    assert!(asked::<Shirt>(&thrice.join("\n")).await.0.is_some());
}
