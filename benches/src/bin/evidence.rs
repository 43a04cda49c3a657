//! Evidence and confidence for a page of text, and for ten and a hundred times as much.
//! An argument picks the rows whose names contain it.

use std::collections::BTreeMap;

use json_repair::model::{Probability, Token};
use json_repair::{LlmOutput, Reader, Reply, Scripted};
use json_repair_benches::timing::{Contender, contender, race, shown};
use json_repair_benches::types::{Invoice, invoice, letter};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::Builder;

/// The lines of a text, with an item of the answer in each.
const SIZES: [u32; 3] = [30, 300, 3000];

/// The bytes of a text, and the work to time on it.
type Case = (usize, Contender<'static>);

#[derive(Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Sale {
    item: String,
    quantity: u32,
    #[llm(one_of = "cash,card")]
    payment: String,
    voucher: Option<String>,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Quote {
    #[llm(verbatim)]
    words: String,
}

/// A whole extraction with its report, from a model that gives `reply` at once.
fn reported<T: LlmOutput + Send>(text: String, reply: Reply) -> Case {
    let runtime = Builder::new_current_thread().build().unwrap();
    let bytes = text.len();
    let work = move || {
        let client = Scripted::new().then(Ok(reply.clone())).client();
        let extraction = T::extract(&client, &text).with_report();
        runtime.block_on(extraction.into_future()).unwrap()
    };
    (bytes, contender(work))
}

fn list(lines: u32, item: impl Fn(u32) -> Value) -> String {
    (0..lines).map(item).collect::<Value>().to_string()
}

fn an_invoice(lines: u32) -> Case {
    let invoice = invoice(lines);
    let reply = serde_json::to_string(&invoice).unwrap();
    reported::<Invoice>(letter(&invoice), Reply::new(reply))
}

fn wide_map(lines: u32) -> Case {
    let counts: BTreeMap<_, _> = (0..lines).map(|n| (format!("bin {n}"), n * 7)).collect();
    let line = |(bin, count)| format!("When we took stock on Friday, {bin} held {count} parts.\n");
    let mut reply = Reply::new(json!(counts).to_string());
    let len = reply.text.len();
    let token = |start: usize| Token::new(start..len.min(start + 3), Probability::from_log(-0.1));
    reply.tokens = (0..len).step_by(3).map(token).collect();
    reported::<BTreeMap<String, u32>>(counts.iter().map(line).collect(), reply)
}

fn equal_records(lines: u32) -> Case {
    let line = "The next customer took 2 of the small coffee, and paid for them by card.\n";
    let sale = json!({"item": "small coffee", "quantity": 2, "payment": "card", "voucher": null});
    let reply = list(lines, |_| sale.clone());
    reported::<Vec<Sale>>(line.repeat(lines as usize), Reply::new(reply))
}

fn common_words(lines: u32) -> Case {
    let seat = |n: u32| format!("block {} row {} seat {}", n / 225, n / 15 % 15, n % 15);
    let line = |n| format!("One more ticket was sold at the door, for {}.\n", seat(n));
    let reply = list(lines, |n| seat(n).into());
    reported::<Vec<String>>((0..lines).map(line).collect(), Reply::new(reply))
}

fn times_of_one_day(lines: u32) -> Case {
    let time = |n: u32| format!("{:02}:{:02}:{:02}", 13 + n / 600, n / 10 % 60, n % 10);
    let line = |n| {
        format!(
            "On 3 March 2026 at {} the pump was started again.\n",
            time(n)
        )
    };
    let reply = list(lines, |n| format!("2026-03-03T{}", time(n)).into());
    reported::<Vec<String>>((0..lines).map(line).collect(), Reply::new(reply))
}

fn misquotations(lines: u32) -> Case {
    const WORDS: &str = "payment is outstanding";
    let text = format!("We are sorry to say that the {WORDS} for this order.\n");
    let text = text.repeat(lines as usize);
    // The bits of a number say which letters are capitals.
    let miscased = |bits: u32| -> String {
        let letter = |(index, c): (usize, char)| match bits >> index & 1 {
            1 => c.to_ascii_uppercase(),
            _ => c,
        };
        WORDS.chars().enumerate().map(letter).collect()
    };
    let reply = list(lines, |n| json!({"words": miscased(n * 2 + 1)}));
    let bytes = text.len();
    let work = move || {
        let read = Reader::new().read_with_source::<Vec<Quote>>(&reply, &text);
        read.unwrap_err()
    };
    (bytes, contender(work))
}

fn main() {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let rows = [
        ("an invoice", an_invoice as fn(u32) -> Case),
        ("one wide map, with token probabilities", wide_map),
        ("the same record in every line", equal_records),
        ("names made of a few common words", common_words),
        ("times of one day, respelled", times_of_one_day),
        ("`verbatim` misses that differ in case", misquotations),
    ];
    println!("| answer | page | 1 page | 10 pages | 100 pages | from 10 to 100 |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (name, case) in rows.into_iter().filter(|row| row.0.contains(&filter)) {
        let (bytes, mut work): (Vec<_>, Vec<_>) = SIZES.into_iter().map(case).unzip();
        let times = race(&mut work);
        let cells: Vec<_> = times.iter().map(|&time| shown(time)).collect();
        println!(
            "| {name} | {:.1} KB | {} | {:.1}x |",
            bytes[0] as f64 / 1e3,
            cells.join(" | "),
            times[2] / times[1]
        );
    }
}
