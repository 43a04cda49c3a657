//! Time and peak memory on text that a model stuck in a loop might write, at 1 MB and 10 MB.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use json_repair::LlmOutput;
use json_repair_benches::timing::shown;
use json_repair_benches::types::Ticket;
use serde_json::Value;

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const ANSWER: &str = r#"{"category": "bug", "summary": "It crashes."}"#;

/// The reply is `start`, then `unit(n)` for as long as it takes, then `end`.
fn row<T: LlmOutput>(name: &str, start: &str, unit: impl Fn(usize) -> String, end: &str) {
    print!("| {name} |");
    for size in [1_000_000, 10_000_000] {
        let (mut reply, mut count) = (start.to_owned(), 0);
        while reply.len() < size {
            reply += &unit(count);
            count += 1;
        }
        reply += end;
        MEMORY.reset_peak_usage();
        let began = Instant::now();
        let result = T::parse_reply(&reply);
        let (seconds, extra) = (
            began.elapsed().as_secs_f64(),
            MEMORY.peak_usage() - MEMORY.current_usage(),
        );
        print!(
            " {} | {:.1}x |",
            shown(seconds),
            extra as f64 / reply.len() as f64
        );
        if size > 1_000_000 {
            println!(
                " {} |",
                result.map_or_else(|error| error.layer().to_string(), |_| "value".to_owned())
            );
        }
    }
}

fn main() {
    println!(
        "| text | 1 MB | memory | 10 MB | memory | result |\n| --- | --- | --- | --- | --- | --- |"
    );
    for unit in [
        "{",
        "[",
        "see [1] ",
        "a {x} ",
        "[so ",
        "<",
        "\"{",
        r#"{"k": 1} "#,
    ] {
        row::<Ticket>(
            &format!("`{}` before the answer", unit.trim()),
            "",
            |_| unit.to_owned(),
            &format!("\n{ANSWER}"),
        );
    }
    row::<Ticket>("`}` after the answer", ANSWER, |_| "}".to_owned(), "");
    row::<Ticket>("the answer, repeated", "", |_| ANSWER.to_owned(), "");
    row::<Ticket>(
        "the answer, reworded",
        ANSWER,
        |_| ANSWER.replace('"', "'"),
        "",
    );
    row::<Ticket>(
        "one key, repeated",
        r#"{"summary": "a""#,
        |_| r#","category":"bug""#.to_owned(),
        "}",
    );
    row::<Ticket>(
        "unknown keys",
        r#"{"summary": "a""#,
        |n| format!(",k{n}:1"),
        "}",
    );
    row::<Ticket>(
        "a string that never ends",
        r#"{"summary": ""#,
        |_| "a\\n".to_owned(),
        "",
    );
    row::<Ticket>("comments", "{", |_| "/* a */".to_owned(), &ANSWER[1..]);
    row::<Value>(
        "prose, for any JSON",
        "",
        |_| "the 1 \"a\" true\n".to_owned(),
        "",
    );
    row::<Vec<bool>>("a list of wrong items", "[1", |_| ",1".to_owned(), "]");
    row::<BTreeSet<u32>>("a set", "[0", |n| format!(",{}", n + 1), "]");
    row::<BTreeMap<u32, u8>>(
        "a map with every key twice",
        "{",
        |n| format!("{}:1,", n / 2),
        "}",
    );
}
