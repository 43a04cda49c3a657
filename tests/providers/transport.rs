//! Connections, time-outs, and what is sent again.

use std::time::Duration;

use futures_util::StreamExt;
use json_repair::*;
use json_repair_tests::TEXT;
use json_repair_tests::types::Ticket;
use serde_json::json;

use super::fixtures::*;
use super::server::*;

#[tokio::test]
async fn faults_are_retried_in_every_format() {
    for provider in FORMATS {
        let server = Server::playing([
            Act::Reset,
            Act::HalfBody,
            raw(502, "", "<html>Bad Gateway</html>"),
            raw(200, "", "<html>Sign in</html>"),
            raw(200, "", ""),
            raw(429, "retry-after: 0\r\n", ""),
            good(provider),
        ])
        .await;
        let client = server.client(provider).max_retries(6).max_repairs(0);
        let done = Ticket::extract(&client, TEXT).with_report().await.unwrap();
        assert_eq!(done.report.transport_retries, 6);
    }
}

#[tokio::test]
async fn the_servers_hints_decide() {
    for (code, headers, requests) in [
        (429, "retry-after: 3600\r\n", 1),
        (429, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n", 1),
        (429, "retry-after-ms: 1\r\nretry-after: 3600\r\n", 4),
        (429, "retry-after: -1e999\r\n", 4),
        (500, "x-should-retry: false\r\n", 1),
        (400, "x-should-retry: true\r\n", 4),
    ] {
        let server = Server::playing([raw(code, headers, "")]).await;
        let client = server.client("openai");
        Ticket::extract(&client, TEXT).await.unwrap_err();
        assert_eq!(server.seen().len(), requests, "{headers}");
    }
}

#[tokio::test]
async fn a_stall_times_out() {
    let server = Server::playing([Act::Stall]).await;
    let impatient = server.provider("openai").timeout(Duration::from_millis(50));
    let result = impatient.model().unwrap().complete(&asking(TEXT)).await;
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Timeout);
}

#[tokio::test]
async fn a_dropped_future_hangs_up() {
    let server = Server::playing([Act::Stall]).await;
    let call = tokio::spawn(Ticket::extract(&server.client("openai"), TEXT).into_future());
    server.stall_began.notified().await;
    call.abort();
    let hung_up = tokio::time::timeout(Duration::from_secs(30), server.stall_ended.notified());
    hung_up.await.expect("the connection closes");
}

#[tokio::test]
async fn connections_are_reused_and_bodies_are_capped() {
    let server = Server::playing([good("openai")]).await;
    let client = server.client("openai");
    for _ in 0..3 {
        Ticket::extract(&client, TEXT).await.unwrap();
    }
    assert!(server.seen().iter().all(|seen| seen.connection == 0));

    let capped = server.provider("openai").max_body_bytes(20);
    let result = capped.model().unwrap().complete(&asking(TEXT)).await;
    assert!(result.unwrap_err().to_string().contains("max_body_bytes"));
}

#[tokio::test]
async fn a_server_that_is_not_running_is_named() {
    // The socket is bound but not listening, so that the port is ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let provider = Provider::new("ollama/m").unwrap().base_url(&address);
    let result = provider.model().unwrap().complete(&asking(TEXT)).await;
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unreachable);
    let url = format!("http://{address}/api/chat");
    assert!(error.to_string().contains(&url), "{error}");
}

#[tokio::test]
async fn with_a_fifth_of_the_replies_faulty_every_item_comes_out_once() {
    let server = Server::answering(|index, seen| {
        let ticket = json!({"category": "bug", "summary": seen.text.split('~').nth(1)});
        match fastrand::Rng::with_seed(index as u64).usize(..20) {
            0 => raw(429, "retry-after-ms: 2\r\n", ""),
            1 => raw(500, "", ""),
            2 => Act::Reset,
            3 => ok(chat("garbage", "stop")),
            _ => ok(chat(&ticket.to_string(), "stop")),
        }
    })
    .await;
    let client = server.client("vllm").max_retries(12).max_repairs(8);
    let texts = (0..500).map(|n| format!("~{n}~"));
    let job = Ticket::extract_all(&client, texts).concurrency(32);
    let summaries = job.map(|(index, result)| (index, result.unwrap().summary));
    let mut results: Vec<_> = summaries.collect().await;
    results.sort();
    assert!(results.into_iter().eq((0..500).map(|n| (n, n.to_string()))));
}
