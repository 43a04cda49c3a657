//! `extract_all` at a concurrency of 256 against a loopback server: its rate, and its memory as the job grows.

use std::time::{Duration, Instant};

use json_repair::LlmOutput;
use json_repair_benches::server::{client, serve};
use json_repair_benches::types::{Ticket, ticket};

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const CONCURRENCY: usize = 256;

#[tokio::main]
async fn main() {
    println!(
        "| items | reply delay | items a second | of the ideal | peak heap, server included |\n| --- | --- | --- | --- | --- |"
    );
    let reply = serde_json::to_string(&ticket()).unwrap();
    for (items, millis) in [(10_240, 200), (10_000, 5), (100_000, 5)] {
        let client = client(&serve(&reply, Duration::from_millis(millis)).await);
        tokio::time::sleep(Duration::from_millis(300)).await;
        MEMORY.reset_peak_usage();
        let start = Instant::now();
        let mut results = Ticket::extract_all(&client, (0..items).map(|n| format!("mail {n}")))
            .concurrency(CONCURRENCY);
        while let Some((_, result)) = results.next().await {
            result.unwrap();
        }
        let rate = f64::from(items) / start.elapsed().as_secs_f64();
        let ideal = CONCURRENCY as f64 * 1000.0 / millis as f64;
        println!(
            "| {items} | {millis} ms | {rate:.0} | {:.0}% | {:.1} MB |",
            rate / ideal * 100.0,
            MEMORY.peak_usage_as_mb()
        );
    }
}
