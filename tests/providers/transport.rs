use std::time::Duration;

use futures_util::StreamExt;
use json_repair::*;
use serde_json::json;

use super::server::*;
use json_repair_tests::types::Ticket;
use json_repair_tests::{GOOD, TEXT};

fn good() -> Act {
    ok(chat(GOOD, "stop"))
}

fn raw(code: u16, headers: &str, body: &str) -> Act {
    Act::Send(code, headers.to_owned(), body.to_owned())
}

#[tokio::test]
async fn faults_are_retried_in_every_format() {
    for provider in ["openai", "anthropic", "gemini"] {
        let faults = [
            Act::Reset,
            Act::HalfBody,
            raw(502, "", "<html>Bad Gateway</html>"),
            raw(200, "", "<html>Sign in</html>"),
            raw(429, "retry-after: 0\r\n", ""),
        ];
        let server = Server::playing(
            [
                &faults[..],
                &[ok(super::formats::reply(provider, GOOD, None))],
            ]
            .concat(),
        )
        .await;
        let done = Ticket::extract(&server.client(provider), TEXT)
            .max_retries(5)
            .max_repairs(0)
            .with_report()
            .await
            .unwrap();
        assert_eq!(done.report.transport_retries, 5);
    }
}

#[tokio::test]
async fn the_servers_hints_decide() {
    for (act, requests) in [
        (raw(429, "retry-after: 3600\r\n", ""), 1),
        (
            raw(429, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n", ""),
            1,
        ),
        (
            raw(429, "retry-after-ms: 1\r\nretry-after: 3600\r\n", ""),
            4,
        ),
        (raw(429, "retry-after: -1e999\r\n", ""), 4),
        (raw(500, "x-should-retry: false\r\n", ""), 1),
        (raw(400, "x-should-retry: true\r\n", ""), 4),
    ] {
        let server = Server::playing([act]).await;
        Ticket::extract(&server.client("openai"), TEXT)
            .await
            .unwrap_err();
        assert_eq!(server.seen().len(), requests);
    }
}

#[tokio::test]
async fn a_stall_times_out_and_a_dropped_future_hangs_up() {
    let server = Server::playing([Act::Stall]).await;
    let impatient = server
        .provider("openai")
        .timeout(Duration::from_millis(50))
        .build()
        .unwrap();
    assert_eq!(
        Ticket::extract(&impatient, TEXT)
            .max_retries(0)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Timeout
    );

    let server = Server::playing([Act::Stall]).await;
    let call = tokio::spawn(Ticket::extract(&server.client("openai"), TEXT).into_future());
    server.stall_began.notified().await;
    call.abort();
    tokio::time::timeout(Duration::from_secs(30), server.stall_ended.notified())
        .await
        .expect("the connection closes");
}

#[tokio::test]
async fn connections_are_reused_and_bodies_are_capped() {
    let server = Server::playing([good()]).await;
    let client = server.client("openai");
    for _ in 0..3 {
        Ticket::extract(&client, TEXT).await.unwrap();
    }
    assert!(server.seen().iter().all(|seen| seen.connection == 0));
    let capped = server
        .provider("openai")
        .max_body_bytes(20)
        .build()
        .unwrap();
    assert!(
        Ticket::extract(&capped, TEXT)
            .await
            .unwrap_err()
            .to_string()
            .contains("max_body_bytes")
    );
}

#[tokio::test]
async fn a_key_is_never_shown_even_when_echoed() {
    let long = format!("{}{KEY}", "x".repeat(390));
    let refusal = json!({"choices": [{"finish_reason": "stop", "message": {"refusal": KEY}}]});
    for act in [
        status(401, json!({"error": {"message": format!("Bad key {KEY}")}})),
        raw(500, "", &long),
        raw(200, "", KEY),
        ok(refusal),
        ok(chat(KEY, "stop")),
    ] {
        let server = Server::playing([act]).await;
        let client = server.client("openai");
        let error = Ticket::extract(&client, TEXT).await.unwrap_err();
        let shown = format!(
            "{error} {error:?} {:?} {client:?} {:?}",
            error.report(),
            server.provider("openai")
        );
        assert!(!shown.contains(&KEY[..9]), "{shown}");
    }
    let error = Provider::new("openai/m")
        .unwrap()
        .api_key(format!("{KEY}\nx-evil: 1"))
        .build()
        .unwrap_err();
    assert!(!error.to_string().contains(KEY));
}

#[tokio::test]
async fn a_key_never_follows_a_redirect_to_another_host() {
    let elsewhere = Server::playing([good()]).await;
    let server =
        Server::playing([raw(307, &format!("location: {}/\r\n", elsewhere.url), "")]).await;
    for provider in [
        server.provider("gemini"),
        server
            .provider("azure")
            .http_builder(reqwest::Client::builder().no_proxy()),
    ] {
        assert!(
            Ticket::extract(&provider.build().unwrap(), TEXT)
                .await
                .unwrap_err()
                .to_string()
                .contains("redirect")
        );
    }
    assert!(elsewhere.seen().is_empty());
    let own = || reqwest::Client::builder().no_proxy().build().unwrap();
    assert!(
        server
            .provider("gemini")
            .http_client(own())
            .build()
            .is_err()
    );
    Ticket::extract(
        &server
            .provider("openai")
            .http_client(own())
            .build()
            .unwrap(),
        TEXT,
    )
    .await
    .unwrap();
    assert!(!elsewhere.seen()[0].head.contains(KEY));
}

#[tokio::test]
async fn set_up_errors_name_their_cause() {
    let message = |result: Result<Client, Error>| result.unwrap_err().to_string();
    assert!(
        message(Provider::new("anthropic/m").and_then(Provider::build))
            .contains("ANTHROPIC_API_KEY")
    );
    assert!(
        message(Provider::new("azure/m").and_then(Provider::build))
            .contains("AZURE_OPENAI_ENDPOINT")
    );
    assert!(message(Client::connect("smollm2")).contains("provider/model"));
    assert!(message(Client::connect("opnai/m")).contains("openai, anthropic"));

    // Bound but not listening, so that the port is ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    let client = Provider::new("ollama/m")
        .unwrap()
        .base_url(address.to_string())
        .build()
        .unwrap();
    let error = Ticket::extract(&client, TEXT)
        .max_retries(0)
        .await
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains(&format!("http://{address}/api/chat")),
        "{error}"
    );
}

#[tokio::test]
async fn with_a_fifth_of_the_replies_faulty_every_item_comes_out_once() {
    let server =
        Server::answering(
            |index, seen| match fastrand::Rng::with_seed(index as u64).usize(..20) {
                0 => raw(429, "retry-after-ms: 2\r\n", ""),
                1 => raw(500, "", ""),
                2 => Act::Reset,
                3 => ok(chat("garbage", "stop")),
                _ => ok(chat(
                    &json!({"category": "bug", "summary": seen.text.split('~').nth(1)}).to_string(),
                    "stop",
                )),
            },
        )
        .await;
    let job = Ticket::extract_all(&server.client("vllm"), (0..500).map(|n| format!("~{n}~")))
        .concurrency(32)
        .max_retries(12)
        .max_repairs(8);
    let mut results: Vec<_> = job
        .map(|(index, result)| (index, result.unwrap().summary))
        .collect()
        .await;
    results.sort();
    assert!(results.into_iter().eq((0..500).map(|n| (n, n.to_string()))));
}
