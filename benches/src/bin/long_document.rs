//! `in_chunks` on a model that answers at once: the time and memory that splitting, finding evidence
//! and merging take as a document grows.

use std::time::Instant;

use json_repair::{
    Client, Conversation, LlmOutput, Model, ModelError, Reply, Request, Text, async_trait,
};
use serde::Deserialize;

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[derive(Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Order {
    number: String,
    total: u32,
}

/// Gives each `PO-7 for 120 euros` in the request. It keeps nothing, so the memory is the library's.
struct Instantly;

#[async_trait]
impl Model for Instantly {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        let prompt = request.prompt();
        let mut orders = Vec::new();
        for rest in prompt.split("PO-").skip(1) {
            if let [number, "for", total, ..] = rest.splitn(4, ' ').collect::<Vec<_>>()[..] {
                let total = total.trim_end_matches(|c: char| !c.is_ascii_digit());
                orders.push(format!(r#"{{"number":"PO-{number}","total":{total}}}"#));
            }
        }
        Ok(Reply::new(format!("[{}]", orders.join(","))))
    }
}

const PROSE: &str = "Thank you for your letter of last week, which we have read with care. ";
const CJK: &str = "先週のお手紙をありがとうございました。内容をよく確認いたしました。";

/// A document of about `bytes`, with an order in each kilobyte, and how many orders it has.
fn document(bytes: usize, filler: &str, separator: &str) -> (String, usize) {
    let filler = filler.repeat(1_000 / filler.len());
    let (mut text, mut orders) = (String::new(), 0);
    while text.len() < bytes {
        let total = 100 + orders % 900;
        text += &format!("{filler}Order PO-{orders} for {total} euros.{separator}");
        orders += 1;
    }
    (text, orders)
}

/// `text` as a conversation with a turn for each sentence.
fn conversation(text: String) -> Text {
    let start = Conversation::new().system("Be brief.");
    let sentences = text.split_inclusive(". ");
    sentences.fold(start, Conversation::user).into()
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!("| layout | MB | items | seconds | peak heap |\n| --- | --- | --- | --- | --- |");
    let client = Client::new(Instantly);
    let layouts = [
        (
            "paragraphs",
            PROSE,
            "\n\n",
            Text::from as fn(String) -> Text,
        ),
        ("CRLF lines", PROSE, "\r\n", Text::from),
        ("one line", PROSE, " ", Text::from),
        ("CJK", CJK, "\n", Text::from),
        ("a conversation", PROSE, " ", conversation),
    ];
    for (layout, filler, separator, input) in layouts {
        for megabytes in [1, 10] {
            let (text, orders) = document(megabytes * 1_000_000, filler, separator);
            let text = input(text);
            MEMORY.reset_peak_usage();
            let start = Instant::now();
            let extraction = Vec::<Order>::extract(&client, text).in_chunks();
            let done = extraction.with_report().await.unwrap();
            let seconds = start.elapsed().as_secs_f64();
            assert_eq!(done.value.len(), orders);
            let peak = MEMORY.peak_usage_as_mb();
            println!("| {layout} | {megabytes} | {orders} | {seconds:.2} | {peak:.0} MB |");
        }
    }
}
