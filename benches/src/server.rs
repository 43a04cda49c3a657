use std::time::Duration;

use axum::body::Bytes;
use axum::serve::ListenerExt;
use json_repair::{Client, Provider};
use serde_json::json;

/// Starts an OpenAI-compatible server on loopback that gives `reply` after `delay`, and gives its URL.
pub async fn serve(reply: &str, delay: Duration) -> String {
    let choice = json!({"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}});
    let body = Bytes::from(
        json!({"choices": [choice], "usage": {"prompt_tokens": 90, "completion_tokens": 30}})
            .to_string(),
    );
    let answer = move |_: Bytes| async move {
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        body
    };
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let listener = socket
        .listen(1024)
        .unwrap()
        .tap_io(|stream| stream.set_nodelay(true).unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    url
}

pub fn client(url: &str) -> Client {
    Provider::new("openai/model")
        .unwrap()
        .base_url(url)
        .api_key("a-key-for-the-stand-in")
        .build()
        .unwrap()
}
