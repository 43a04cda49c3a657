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
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use super::*;
use crate::tiny::Tiny;

const COMMIT: &str = "0123456789012345678901234567890123456789";

/// The repository `owner/tiny`.
struct Remote {
    files: TempDir,
    requests: Mutex<Vec<String>>,
    /// Whether the download of the weights ends early.
    breaks_off: AtomicBool,
}

impl Remote {
    fn list(&self) -> Response {
        let mut entries = Vec::new();
        for file in fs::read_dir(&self.files).unwrap() {
            let file = file.unwrap();
            let size = file.metadata().unwrap().len();
            let name = file.file_name().into_string().unwrap();
            entries.push(json!({"type": "file", "oid": "0", "size": size, "path": name}));
        }
        Json(entries).into_response()
    }

    fn file(&self, method: &Method, name: &str) -> Response {
        let bytes = fs::read(self.files.path().join(name)).unwrap();
        let headers = [("etag", name), ("x-repo-commit", COMMIT)];
        let sends_weights = method == Method::GET && name == "model.safetensors";
        if sends_weights && self.breaks_off.load(Ordering::SeqCst) {
            return (headers, broken_body(&bytes)).into_response();
        }
        (headers, bytes).into_response()
    }
}

fn broken_body(bytes: &[u8]) -> Body {
    let start = Ok(bytes[..100].to_vec());
    let parts = stream::iter([start, Err(io::Error::other("broken off"))]);
    // The pause lets the first part reach the client.
    Body::from_stream(parts.then(|part| async {
        tokio::task::yield_now().await;
        part
    }))
}

async fn respond(State(remote): State<Arc<Remote>>, method: Method, uri: Uri) -> Response {
    let request = format!("{method} {uri}");
    remote.requests.lock().unwrap().push(request);
    let segments: Vec<_> = uri.path().split('/').skip(1).collect();
    match segments[..] {
        ["api", "models", "owner", "tiny", "revision", _] => {
            Json(json!({"sha": COMMIT})).into_response()
        }
        ["api", "models", "owner", "tiny", "tree", ..] => remote.list(),
        ["owner", "tiny", "resolve", _, name] => remote.file(&method, name),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

struct Fixture {
    hub: Hub,
    remote: Arc<Remote>,
    cache: TempDir,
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
        let listener = server.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new().fallback(respond).with_state(remote.clone());
        server.spawn(axum::serve(listener, routes).into_future());

        let cache = TempDir::new().unwrap();
        let builder = HFClient::builder().endpoint(endpoint).token("none");
        Self {
            hub: Hub::new(builder, cache.path().to_owned()).unwrap(),
            remote,
            cache,
            _server: server,
        }
    }

    /// Fetches `name`, which must fail with a message that holds `cause`.
    #[track_caller]
    fn assert_refused(&self, name: &str, kind: ErrorKind, cause: &str) {
        let error = self.hub.fetch(name).unwrap_err();
        assert_eq!(error_kind(&error), kind, "{name}: {error:#}");
        assert!(error.to_string().contains(cause), "{name}: {error:#}");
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
    assert!(path.starts_with(&fixture.cache));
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

    let advice = "name a GGUF file as `owner/tiny/file.gguf`";
    fixture.assert_refused("owner/tiny", ErrorKind::UnusableModel, advice);
}

#[test]
fn finishes_an_interrupted_download() {
    let fixture = Fixture::serving(Tiny::random("llama").folder());
    fixture.remote.breaks_off.store(true, Ordering::SeqCst);
    fixture.assert_refused("owner/tiny", ErrorKind::Unreachable, "download");
    fixture.take_requests();

    fixture.remote.breaks_off.store(false, Ordering::SeqCst);
    let fetched = fixture.hub.fetch("owner/tiny").unwrap();
    let weights = |folder: &std::path::Path| fs::read(folder.join("model.safetensors")).unwrap();
    assert_eq!(weights(&fetched), weights(fixture.remote.files.path()));
    assert!(!fixture.take_requests().contains("tokenizer.json"));
}

#[test]
fn refuses_another_architecture_before_its_weights() {
    let fixture = Fixture::serving(Tiny::random("llama").with("model_type", "gpt2").folder());
    let cause = "`gpt2` is not supported";
    fixture.assert_refused("owner/tiny", ErrorKind::UnusableModel, cause);
    assert!(!fixture.take_requests().contains("model.safetensors"));
}

#[test]
fn names_why_there_is_no_model() {
    let mut fixture = Fixture::serving(TempDir::new().unwrap());
    fixture.assert_refused("owner/other", ErrorKind::NotFound, "download");
    fixture.take_requests();
    for path in ["./a/tiny", "/a/tiny", "a/tiny.gguf", "tiny", "a/b/c"] {
        fixture.assert_refused(path, ErrorKind::UnusableModel, "not a Hugging Face name");
    }
    fixture.hub.is_offline = true;
    fixture.assert_refused("owner/tiny", ErrorKind::UnusableModel, "HF_HUB_OFFLINE");
    assert_eq!(fixture.take_requests(), "");
}
