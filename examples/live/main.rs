//! A page that fills in a ticket while the model writes it.
//!
//! ```text
//! JSON_REPAIR_MODEL=ollama/smollm2 cargo run --example live
//! ```

use std::convert::Infallible;

use axum::extract::State;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Json, Router, body::Body};
use futures_util::StreamExt;
use json_repair::{Client, Event, LlmOutput};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// A support ticket.
#[derive(Serialize, Deserialize, LlmOutput)]
struct Ticket {
    #[llm(one_of = "bug,feature,question")]
    category: String,
    /// One sentence.
    #[llm(non_empty)]
    summary: String,
}

/// The text comes as JSON, which other sites' pages cannot post here, so they cannot spend your tokens.
#[derive(Deserialize)]
struct Form {
    text: String,
}

/// Answers with a line of JSON for each event.
async fn extract(State(client): State<Client>, Json(form): Json<Form>) -> impl IntoResponse {
    let lines = Ticket::extract(&client, form.text).stream().map(|event| {
        let message = match event {
            // Each whole partial would repeat all that came before it.
            Ok(Event::Partial(partial)) => {
                json!({"state": "writing", "changes": partial.changes()})
            }
            Ok(Event::Retry(why)) => json!({"state": "retrying", "note": why.reason}),
            Ok(Event::Done(ticket)) => json!({"state": "checked", "ticket": ticket}),
            Err(error) => json!({"state": "failed", "note": error.to_string()}),
        };
        Ok::<_, Infallible>(format!("{message}\n"))
    });
    (
        [("content-type", "application/x-ndjson")],
        Body::from_stream(lines),
    )
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = std::env::var("JSON_REPAIR_MODEL")
        .map_err(|_| "set JSON_REPAIR_MODEL, for example to ollama/smollm2")?;
    let client = Client::connect(model)?.max_output_tokens(500);
    let app = Router::new()
        .route("/", get(Html(include_str!("page.html"))))
        .route("/extract", post(extract))
        .with_state(client);

    let address = std::env::args()
        .nth(1)
        .unwrap_or_else(|| "127.0.0.1:3000".to_owned());
    let listener = tokio::net::TcpListener::bind(&address)
        .await
        .map_err(|error| format!("{address}: {error}"))?;
    println!("open http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
