//! Anthropic's output limit, which every request must have.

use json_repair::*;
use json_repair_tests::TEXT;

use super::fixtures::*;
use super::server::*;

/// A server that answers a limit above `highest` with `message`, where `{}` stands for the limit.
async fn capped(highest: u64, message: &'static str) -> Server {
    Server::answering(move |_, seen| {
        let limit = seen.body["max_tokens"].as_u64().unwrap();
        if limit > highest {
            complaint(400, &message.replace("{}", &limit.to_string()))
        } else {
            good("anthropic")
        }
    })
    .await
}

fn limits_sent(server: &Server) -> Vec<u64> {
    let bodies = server.bodies();
    let limits = bodies.iter().map(|body| body["max_tokens"].as_u64());
    limits.map(Option::unwrap).collect()
}

const ABOVE_MAXIMUM: &str = "max_tokens: {} > 8192, which is the maximum allowed number of tokens";

#[tokio::test]
async fn the_default_steps_down_and_only_the_models_maximum_is_remembered() {
    let vague = "max_tokens is out of range";
    let no_room = "input length and `max_tokens` exceed context limit: 191808 + {} > 200000";
    let counted = "The maximum context length is 9000 tokens. However, you requested {} of output.";
    for (highest, message, expected) in [
        (64_000, ABOVE_MAXIMUM, &[32_000, 32_000][..]),
        (8_192, ABOVE_MAXIMUM, &[32_000, 8_192, 8_192]),
        (8_192, vague, &[32_000, 16_384, 8_192, 8_192]),
        (8_192, no_room, &[32_000, 8_192, 32_000, 8_192]),
        (16_384, counted, &[32_000, 16_384, 32_000, 16_384]),
    ] {
        let server = capped(highest, message).await;
        let model = server.model("anthropic");
        for _ in 0..2 {
            model.complete(&asking(TEXT)).await.unwrap();
        }
        assert_eq!(limits_sent(&server), expected, "{message}");
    }
}

#[tokio::test]
async fn a_limit_that_the_request_sets_is_never_lowered() {
    let server = capped(8_192, ABOVE_MAXIMUM).await;
    let mut request = asking(TEXT);
    request.max_output_tokens = Some(16_384);
    let result = server.model("anthropic").complete(&request).await;
    assert_eq!(result.unwrap_err().kind(), ErrorKind::OutputLimit);
    assert_eq!(limits_sent(&server), [16_384]);
}

#[tokio::test]
async fn stepping_down_ends() {
    let server = capped(0, ABOVE_MAXIMUM).await;
    let result = server.model("anthropic").complete(&asking(TEXT)).await;
    assert_eq!(result.unwrap_err().kind(), ErrorKind::OutputLimit);
    assert_eq!(limits_sent(&server), [32_000, 8_192, 4_096]);
}
