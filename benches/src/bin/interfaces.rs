//! The calls around the reader: what each adds to the least that a program could do.

use std::time::{Duration, Instant};

use json_repair::{LlmOutput, Reader, Scripted, reqwest};
use json_repair_benches::server::{client, serve};
use json_repair_benches::timing::{contender, median, race, shown};
use json_repair_benches::types::*;
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use tokio::runtime::{Builder, Runtime};

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    content: String,
}

/// The same request by hand: reqwest and serde_json, with no checks.
async fn bare<T: LlmOutput>(
    http: &reqwest::Client,
    url: &reqwest::Url,
    text: &str,
    format: &RawValue,
) -> T {
    let messages =
        json!([{"role": "system", "content": T::sketch()}, {"role": "user", "content": text}]);
    let body = format!(
        r#"{{"model":"model","messages":{},"response_format":{format}}}"#,
        serde_json::to_string(&messages).unwrap()
    );
    let request = http
        .post(url.clone())
        .bearer_auth("a-key-for-the-stand-in")
        .header("content-type", "application/json")
        .body(body);
    let completion: Completion =
        serde_json::from_slice(&request.send().await.unwrap().bytes().await.unwrap()).unwrap();
    serde_json::from_str(&completion.choices[0].message.content).unwrap()
}

/// The server has a thread of its own, as it would have a process.
fn extract_row<T: LlmOutput + Send>(name: &str, reply: &str, servers: &Runtime, runtime: &Runtime) {
    let url = servers.block_on(serve(reply, Duration::ZERO));
    let (ours, http) = (
        client(&url),
        reqwest::Client::builder().no_proxy().build().unwrap(),
    );
    let format = RawValue::from_string(format!(
        r#"{{"type":"json_schema","json_schema":{{"name":"T","strict":true,"schema":{}}}}}"#,
        T::schema_json()
    ))
    .unwrap();
    let (url, text) = (
        format!("{url}/chat/completions").parse().unwrap(),
        "Some words. ".repeat(reply.len() / 12),
    );
    let (mut with_us, mut by_hand) = (Vec::new(), Vec::new());
    runtime.block_on(async {
        let began = Instant::now();
        while began.elapsed() < Duration::from_secs(1) {
            let start = Instant::now();
            T::extract(&ours, &text).await.unwrap();
            let between = Instant::now();
            bare::<T>(&http, &url, &text, &format).await;
            by_hand.push(between.elapsed().as_secs_f64());
            with_us.push((between - start).as_secs_f64());
        }
    });
    let (with_us, by_hand) = (median(with_us), median(by_hand));
    println!(
        "| `extract`, {name} | {} | reqwest and serde_json, {} | {:+.0}% |",
        shown(with_us),
        shown(by_hand),
        (with_us / by_hand - 1.0) * 100.0
    );
}

fn main() {
    let servers = Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let [small, large] = [30, 3000].map(|lines| serde_json::to_string(&invoice(lines)).unwrap());
    println!("| call | time | beside | added |\n| --- | --- | --- | --- |");
    extract_row::<Ticket>(
        "100 B",
        &serde_json::to_string(&ticket()).unwrap(),
        &servers,
        &runtime,
    );
    extract_row::<Invoice>("2 KB", &small, &servers, &runtime);
    extract_row::<Invoice>("200 KB", &large, &servers, &runtime);

    let offline = Scripted::new().client();
    let sloppy = large.replace("\"item\"", "item");
    let faulty = large.replace("\"quantity\":", "\"quantity\":-");
    let one_bad_line = large.replacen("\"quantity\":1,", "\"quantity\":0,", 1);
    let pages = letter(&invoice(3000));
    let rows = [
        ("`schema_json`", contender(Invoice::schema_json)),
        ("`schema`", contender(Invoice::schema)),
        (
            "`Reader::read`, 2 KB",
            contender(|| Reader::new().read::<Invoice>(&small).unwrap()),
        ),
        (
            "`Reader::read`, 200 KB with 3,000 fixes",
            contender(|| Reader::new().read::<Invoice>(&sloppy).unwrap()),
        ),
        (
            "`parse_reply`, 200 KB with 3,000 issues",
            contender(|| Invoice::parse_reply(&faulty).unwrap_err()),
        ),
        (
            "`repair`, 2 KB, no call needed",
            contender(|| {
                runtime
                    .block_on(Invoice::repair(&offline, &small).into_future())
                    .unwrap()
            }),
        ),
        (
            "`repair`, 200 KB, one field asked for and merged",
            contender(|| {
                let client = Scripted::new().reply(r#"{"quantity": 1}"#).client();
                runtime
                    .block_on(
                        Invoice::repair(&client, &one_bad_line)
                            .source(&pages)
                            .into_future(),
                    )
                    .unwrap()
            }),
        ),
    ];
    for (name, work) in rows {
        println!("| {name} | {} | | |", shown(race(&mut [work])[0]));
    }
}
