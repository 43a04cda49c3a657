//! Downloads from a stand-in for the Hub on loopback.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use axum::body::Body;
use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::json;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::super::super::tiny::Tiny;
use super::super::error_kind;
use super::*;
use crate::model::ErrorKind;

const COMMIT: &str = "0123456789012345678901234567890123456789";

struct Remote {
    files: TempDir,
    requests: Mutex<Vec<String>>,
    breaks_off: AtomicBool,
}

async fn respond(State(remote): State<Arc<Remote>>, method: Method, uri: Uri) -> Response {
    remote
        .requests
        .lock()
        .unwrap()
        .push(format!("{method} {uri}"));
    match uri.path().split('/').collect::<Vec<_>>()[1..] {
        ["api", "models", "owner", "tiny", "revision", _] => {
            Json(json!({"sha": COMMIT})).into_response()
        }
        ["api", "models", "owner", "tiny", "tree", ..] => {
            let entries = fs::read_dir(&remote.files).unwrap().map(Result::unwrap).map(|file| {
                json!({"type": "file", "oid": "0", "size": file.metadata().unwrap().len(), "path": file.file_name().to_str()})
            });
            Json(entries.collect::<Vec<_>>()).into_response()
        }
        ["owner", "tiny", "resolve", _, name] => {
            let bytes = fs::read(remote.files.path().join(name)).unwrap();
            let headers = [("etag", name), ("x-repo-commit", COMMIT)];
            if method == Method::GET
                && name == "model.safetensors"
                && remote.breaks_off.load(Ordering::SeqCst)
            {
                let parts = stream::iter([
                    Ok(bytes[..100].to_vec()),
                    Err(io::Error::other("broken off")),
                ]);
                // The pause lets the first part reach the client.
                let parts = parts.then(|part| async {
                    tokio::task::yield_now().await;
                    part
                });
                return (headers, Body::from_stream(parts)).into_response();
            }
            (headers, bytes).into_response()
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

struct Fixture {
    hub: Hub,
    remote: Arc<Remote>,
    _cache: TempDir,
    _server: Runtime,
}

impl Fixture {
    fn serving(files: TempDir) -> Self {
        let remote = Arc::new(Remote {
            files,
            requests: Mutex::default(),
            breaks_off: AtomicBool::new(false),
        });
        let server = Runtime::new().unwrap();
        let listener = server
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        server.spawn(
            axum::serve(
                listener,
                Router::new().fallback(respond).with_state(remote.clone()),
            )
            .into_future(),
        );
        let cache = TempDir::new().unwrap();
        let client = hf_hub::HFClient::builder()
            .endpoint(endpoint)
            .token("none")
            .cache_dir(cache.path())
            .build();
        let hub = Hub {
            client: HFClientSync::from_inner(client.unwrap()).unwrap(),
            offline: false,
        };
        Self {
            hub,
            remote,
            _cache: cache,
            _server: server,
        }
    }

    fn take_requests(&self) -> String {
        std::mem::take(&mut *self.remote.requests.lock().unwrap()).join("\n")
    }
}

#[test]
fn downloads_what_it_needs_once() {
    let files = Tiny::random("llama").folder();
    fs::write(files.path().join("training_args.bin"), "unused").unwrap();
    let fixture = Fixture::serving(files);
    let path = fixture.hub.fetch("owner/tiny").unwrap();
    assert_eq!(folder::load(&path).unwrap().network.context(), 512);
    assert!(!fixture.take_requests().contains("training_args"));

    assert_eq!(fixture.hub.fetch("owner/tiny").unwrap(), path);
    assert_eq!(fixture.take_requests(), "");
}

#[test]
fn downloads_a_gguf_file_once() {
    let fixture = Fixture::serving(Tiny::random("llama").gguf());
    let path = fixture.hub.fetch("owner/tiny/model.gguf").unwrap();
    assert_eq!(
        fs::read(&path).unwrap(),
        fs::read(fixture.remote.files.path().join("model.gguf")).unwrap()
    );
    fixture.take_requests();
    assert_eq!(fixture.hub.fetch("owner/tiny/model.gguf").unwrap(), path);
    assert_eq!(fixture.take_requests(), "");

    let error = fixture.hub.fetch("owner/tiny").unwrap_err().to_string();
    assert!(
        error.contains("name a GGUF file as `owner/tiny/file.gguf`"),
        "{error}"
    );
}

#[test]
fn finishes_an_interrupted_download() {
    let fixture = Fixture::serving(Tiny::random("llama").folder());
    fixture.remote.breaks_off.store(true, Ordering::SeqCst);
    assert_eq!(
        error_kind(&fixture.hub.fetch("owner/tiny").unwrap_err()),
        ErrorKind::Unreachable
    );
    fixture.take_requests();

    fixture.remote.breaks_off.store(false, Ordering::SeqCst);
    let weights = |folder: &std::path::Path| fs::read(folder.join("model.safetensors")).unwrap();
    assert_eq!(
        weights(&fixture.hub.fetch("owner/tiny").unwrap()),
        weights(fixture.remote.files.path())
    );
    assert!(!fixture.take_requests().contains("tokenizer.json"));
}

#[test]
fn refuses_another_architecture_before_its_weights() {
    let fixture = Fixture::serving(Tiny::random("llama").with("model_type", "gpt2").folder());
    let error = fixture.hub.fetch("owner/tiny").unwrap_err().to_string();
    assert!(error.contains("`gpt2` is not supported"), "{error}");
    assert!(!fixture.take_requests().contains("model.safetensors"));
}

#[test]
fn names_why_there_is_no_model() {
    let mut fixture = Fixture::serving(TempDir::new().unwrap());
    assert_eq!(
        error_kind(&fixture.hub.fetch("owner/other").unwrap_err()),
        ErrorKind::NotFound
    );
    fixture.take_requests();
    for path in [
        "./models/tiny",
        "/models/tiny",
        "models/tiny.gguf",
        "tiny",
        "a/b/c",
    ] {
        assert!(
            fixture
                .hub
                .fetch(path)
                .unwrap_err()
                .to_string()
                .contains("not a Hugging Face name"),
            "{path}"
        );
    }
    fixture.hub.offline = true;
    assert!(
        fixture
            .hub
            .fetch("owner/tiny")
            .unwrap_err()
            .to_string()
            .contains("HF_HUB_OFFLINE")
    );
    assert_eq!(fixture.take_requests(), "");
}
