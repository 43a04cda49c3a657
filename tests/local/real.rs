//! Extractions on real weights, which are downloaded.

use json_repair::provider::Local;
use json_repair::{Client, LlmOutput, Message, Model, Request, Role};
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
struct Person {
    name: String,
    age: u8,
}

async fn assert_extracts(client: &Client) {
    let text = "Ada Lovelace is 36 years old.";
    let person = Person::extract(client, text).await.unwrap();
    assert_eq!((&*person.name, person.age), ("Ada Lovelace", 36));
}

#[tokio::test]
#[ignore = "downloads 270 MB"]
async fn smollm2_extracts() {
    let client = Client::connect("local/HuggingFaceTB/SmolLM2-135M-Instruct").unwrap();
    assert_extracts(&client).await;
}

#[tokio::test]
#[ignore = "downloads 6.2 GB"]
async fn smollm3_answers_at_once_and_extracts() {
    let model = Local::new("HuggingFaceTB/SmolLM3-3B").unwrap();
    let system = Message::new(Role::System, "Answer Yes or No. /think");
    for (city, expected) in [("Oslo", "Yes"), ("Lima", "No")] {
        let question = Message::new(Role::User, format!("Is {city} in Norway?"));
        let mut request = Request::new([system.clone(), question]);
        request.max_output_tokens = Some(1);
        request.token_probabilities = Some(2);
        let reply = model.complete(&request).await.unwrap();
        assert_eq!(reply.text, expected, "{reply:?}");
        assert!(reply.tokens[0].probability.value() > 0.5, "{reply:?}");
        assert_eq!(reply.usage.cached > 0, city == "Lima", "{reply:?}");
    }
    assert_extracts(&Client::new(model)).await;
}
