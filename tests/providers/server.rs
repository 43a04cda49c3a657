//! A loopback server that can misbehave in ways an HTTP library would not let it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use json_repair::{Client, Provider};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

pub const KEY: &str = "sk-test-0123456789abcdef";

#[derive(Clone)]
pub enum Act {
    /// Status, extra header lines, body.
    Send(u16, String, String),
    /// A byte at a time, and then the connection closes.
    Events(String),
    /// The same as JSON Lines.
    Lines(String),
    HalfBody,
    Reset,
    Stall,
}

pub fn ok(body: Value) -> Act {
    status(200, body)
}

pub fn status(code: u16, body: Value) -> Act {
    Act::Send(code, String::new(), body.to_string())
}

pub fn chat(text: &str, finish: &str) -> Value {
    json!({"choices": [{"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, "refusal": null}}]})
}

#[derive(Clone)]
pub struct Seen {
    pub head: String,
    pub text: String,
    pub body: Value,
    pub connection: usize,
}

type Script = Arc<dyn Fn(usize, &Seen) -> Act + Send + Sync>;

#[derive(Clone)]
pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    pub stall_began: Arc<Notify>,
    pub stall_ended: Arc<Notify>,
}

impl Server {
    /// The last act repeats.
    pub async fn playing(acts: impl Into<Vec<Act>>) -> Self {
        let acts = acts.into();
        Self::answering(move |index, _| acts[index.min(acts.len() - 1)].clone()).await
    }

    pub async fn answering(script: impl Fn(usize, &Seen) -> Act + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self {
            url,
            seen: Arc::default(),
            stall_began: Arc::default(),
            stall_ended: Arc::default(),
        };
        let (serving, script): (_, Script) = (server.clone(), Arc::new(script));
        tokio::spawn(async move {
            for connection in 0.. {
                let (socket, _) = listener.accept().await.unwrap();
                tokio::spawn(
                    serving
                        .clone()
                        .serve(socket, connection, Arc::clone(&script)),
                );
            }
        });
        server
    }

    async fn serve(
        self,
        socket: TcpStream,
        connection: usize,
        script: Script,
    ) -> std::io::Result<()> {
        socket.set_nodelay(true)?;
        let mut socket = BufReader::new(socket);
        loop {
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                if socket.read_line(&mut head).await? == 0 {
                    return Ok(());
                }
            }
            let mut body = vec![
                0;
                head.lines()
                    .find_map(|line| line.strip_prefix("content-length: "))
                    .map_or(0, |len| len.parse().unwrap())
            ];
            socket.read_exact(&mut body).await?;
            let seen = Seen {
                head,
                body: serde_json::from_slice(&body).unwrap_or_default(),
                text: String::from_utf8(body).unwrap(),
                connection,
            };
            let act = {
                let mut all = self.seen.lock().unwrap();
                all.push(seen.clone());
                script(all.len() - 1, &seen)
            };
            match act {
                Act::Send(code, headers, body) => {
                    socket
                        .write_all(
                            format!(
                                "HTTP/1.1 {code} X\r\n{headers}content-length: {}\r\n\r\n{body}",
                                body.len()
                            )
                            .as_bytes(),
                        )
                        .await?;
                }
                Act::Events(ref events) | Act::Lines(ref events) => {
                    let kind = if matches!(act, Act::Lines(_)) {
                        "application/x-ndjson"
                    } else {
                        "text/event-stream"
                    };
                    let head = format!(
                        "HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ntransfer-encoding: chunked\r\nconnection: close\r\n\r\n"
                    );
                    socket.write_all(head.as_bytes()).await?;
                    for byte in events.bytes() {
                        socket
                            .write_all(&[b'1', b'\r', b'\n', byte, b'\r', b'\n'])
                            .await?;
                    }
                    return socket.write_all(b"0\r\n\r\n").await;
                }
                Act::HalfBody => {
                    return socket
                        .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"choi")
                        .await;
                }
                Act::Reset => return socket.get_ref().set_zero_linger(),
                Act::Stall => {
                    self.stall_began.notify_one();
                    let _ = socket.read(&mut [0]).await;
                    self.stall_ended.notify_one();
                    return Ok(());
                }
            }
        }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn provider(&self, name: &str) -> Provider {
        Provider::new(format!("{name}/m"))
            .unwrap()
            .base_url(&self.url)
            .api_key(KEY)
    }

    pub fn client(&self, name: &str) -> Client {
        self.provider(name)
            .build()
            .unwrap()
            .backoff(Duration::from_millis(1))
    }
}
