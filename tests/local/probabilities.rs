//! Token probabilities, as a user of `Local` gets them.

use json_repair::provider::Local;
use json_repair::{Message, Mode, Model, Reply, Request, Role};
use serde_json::json;
use serde_json::value::to_raw_value;

use crate::tiny::{END, Tiny};

async fn answer(tiny: Tiny, request: &Request) -> Reply {
    let folder = tiny.folder();
    let path = folder.path().to_str().unwrap();
    let reply = Local::new(path).unwrap().complete(request).await.unwrap();
    assert_eq!(reply.model.as_deref(), Some(path));
    reply
}

fn question() -> Request {
    Request::new([Message::new(Role::User, "Is it?")])
}

#[tokio::test]
async fn a_reply_of_one_token_shows_its_rival() {
    // After a line break, this model finds `y` and `n` equally likely.
    let torn = || Tiny::reciting(&[b'y'.into(), b'\n'.into(), b'n'.into(), END]);
    let mut request = question();
    request.max_output_tokens = Some(1);
    assert_eq!(answer(torn(), &request).await.tokens, []);

    request.token_probabilities = Some(2);
    let reply = answer(torn(), &request).await;
    let [token] = &reply.tokens[..] else {
        panic!("{reply:?}");
    };
    assert_eq!(token.span, 0..1);
    let [(first, yes), (second, no)] = &token.alternatives[..] else {
        panic!("{token:?}");
    };
    assert_eq!([&reply.text, first, second], ["y", "y", "n"]);
    for probability in [token.probability, *yes, *no] {
        assert!((probability.value() - 0.5).abs() < 0.01, "{token:?}");
    }
}

#[tokio::test]
async fn under_a_grammar_only_real_choices_are_in_doubt() {
    let schema = to_raw_value(&json!({"enum": ["left", "right"]})).unwrap();
    let mut request = question().with_schema(Mode::Schema, "Side", schema);
    request.token_probabilities = Some(5);
    let reply = answer(Tiny::random("llama"), &request).await;
    assert_eq!(reply.tokens.len(), reply.text.len());
    for (index, token) in reply.tokens.iter().enumerate() {
        let (best, probability) = &token.alternatives[0];
        assert_eq!(*best, reply.text[token.span.clone()]);
        assert_eq!(*probability, token.probability);
        let shares = token.alternatives.iter().map(|(_, share)| share.value());
        assert!((shares.sum::<f32>() - 1.0).abs() < 1e-5, "{token:?}");
        let is_first_letter = index == 1;
        assert_eq!(probability.value() < 1.0, is_first_letter, "{token:?}");
    }
}
