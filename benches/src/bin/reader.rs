//! From reply text to checked value, beside the fastest peer that gets the same value.
//! An argument picks the rows whose names contain it; `--untuned` runs other inputs.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;

use json_repair::LlmOutput;
use json_repair_benches::timing::{contender, race, shown};
use json_repair_benches::types::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

type Peer<T> = (&'static str, fn(&str) -> Option<T>);

fn peers<T: DeserializeOwned>(is_clean: bool) -> Vec<Peer<T>> {
    if is_clean {
        return vec![
            ("serde_json", |text| serde_json::from_str(text).ok()),
            ("sonic-rs", |text| sonic_rs::from_str(text).ok()),
            ("jiter", |text| jiter::serde::from_str(text).ok()),
        ];
    }
    vec![
        ("jsonrepair", |text| {
            serde_json::from_str(&jsonrepair::repair_json(text, &Default::default()).ok()?).ok()
        }),
        ("llm_json", |text| {
            let quickest = llm_json::RepairOptions {
                skip_json_loads: true,
                ensure_ascii: false,
                ..Default::default()
            };
            serde_json::from_str(&llm_json::repair_json(text, &quickest).ok()?).ok()
        }),
        ("json_partial", |text| {
            use json_partial::jsonish;
            serde_json::from_value(jsonish::jsonish_to_serde(
                &jsonish::parse(text, Default::default()).ok()?,
            ))
            .ok()
        }),
    ]
}

/// Valid JSON rewritten with bare keys and trailing commas.
fn broken(json: &str) -> String {
    let (mut out, mut rest) = (String::new(), json);
    while let Some(c) = rest.chars().next() {
        let mut len = c.len_utf8();
        if c == '"' {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            let text = strings.next().unwrap().unwrap();
            len = strings.byte_offset();
            out += if rest[len..].starts_with(':') {
                &text
            } else {
                &rest[..len]
            };
        } else {
            if matches!(c, '}' | ']') && !out.ends_with(['{', '[']) {
                out.insert(out.trim_end().len(), ',');
            }
            out.push(c);
        }
        rest = &rest[len..];
    }
    out
}

#[derive(Default)]
struct Table {
    filter: String,
    ratios: BTreeMap<&'static str, Vec<f64>>,
}

impl Table {
    fn rows<T: LlmOutput + Serialize + PartialEq>(&mut self, name: &str, value: &T, pretty: bool) {
        let json = if pretty {
            serde_json::to_string_pretty(value)
        } else {
            serde_json::to_string(value)
        }
        .unwrap();
        let fenced = format!(
            "Sure! Here is the data that you asked for:\n\n```json\n{json}\n```\n\nLet me know if you need anything else."
        );
        for (form, reply) in [
            ("clean", json.clone()),
            ("fenced", fenced),
            ("broken", broken(&json)),
        ] {
            if !format!("{name} {form}").contains(&self.filter) {
                continue;
            }
            assert!(T::parse_reply(&reply).unwrap() == *value);
            let mut peers = peers::<T>(form == "clean");
            peers.retain(|(_, read)| read(&reply).as_ref() == Some(value));
            let reply = reply.as_str();
            let mut contenders = vec![contender(|| T::parse_reply(black_box(reply)))];
            contenders.extend(
                peers
                    .iter()
                    .map(|&(_, read)| contender(move || read(black_box(reply)))),
            );
            let times = race(&mut contenders);
            print!(
                "| {name} | {form} | {} | {} | ",
                reply.len(),
                shown(times[0])
            );
            match peers
                .iter()
                .zip(&times[1..])
                .min_by(|a, b| a.1.total_cmp(b.1))
            {
                Some(((peer, _), time)) => {
                    println!("{peer} {} | {:.2}x |", shown(*time), time / times[0]);
                    self.ratios.entry(form).or_default().push(time / times[0]);
                }
                None => println!("none gets the value | |"),
            }
        }
    }
}

macro_rules! wide {
    ($($field:ident)*) => {
        #[derive(Default, PartialEq, Serialize, Deserialize, LlmOutput)]
        struct Wide { $($field: Option<i32>),* }

        fn wide() -> Wide {
            Wide { $($field: Some(stringify!($field).len() as i32 * 77 - 400)),* }
        }
    };
}

wide!(revenue cost margin tax interest dividends cash debt equity assets inventory payables receivables goodwill leases
    headcount stores countries patents visitors orders returns refunds complaints shipments suppliers outages audits
    research_and_development sales_and_marketing general_and_administrative depreciation_and_amortisation);

#[derive(PartialEq, Serialize, Deserialize, LlmOutput)]
struct Outline {
    title: String,
    children: Vec<Outline>,
}

#[derive(PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(untagged)]
enum Cell {
    Number(i64),
    Text(String),
    Range { from: u32, to: u32 },
}

#[derive(PartialEq, Serialize, Deserialize, LlmOutput)]
struct Stock {
    on_hand: u32,
    warehouse: String,
    discontinued: bool,
}

#[derive(PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(tag = "kind", content = "data")]
enum Event {
    Opened(String),
    Moved { x: i32, y: i32 },
    Closed,
}

/// More maps and enums, which are never profiled, to show whether a gain carries over.
fn held_out(table: &mut Table) {
    let stock = |n: u32| Stock {
        on_hand: n * 37 % 1000,
        warehouse: format!("Depot {}", n % 9),
        discontinued: n.is_multiple_of(7),
    };
    let catalogue: HashMap<String, Stock> = (0..500)
        .map(|n| (format!("garden_furniture_spare_part_{n:05}"), stock(n)))
        .collect();
    let scores: BTreeMap<String, f64> = ["clarity", "accuracy", "tone", "brevity", "depth"]
        .into_iter()
        .map(|name| (name.to_owned(), name.len() as f64 / 8.0))
        .collect();
    let event = |n: i32| match n % 3 {
        0 => Event::Opened(format!("window {n}")),
        1 => Event::Moved { x: n * 13, y: -n },
        _ => Event::Closed,
    };
    let events: Vec<Event> = (0..60).map(event).collect();
    table.rows("map of structs", &catalogue, true);
    table.rows("small map", &scores, false);
    table.rows("adjacently tagged enums", &events, false);
}

fn untuned(table: &mut Table) {
    let deep = (0..50).fold(Vec::new(), |children, level| {
        vec![Outline {
            title: format!("Level {level}"),
            children,
        }]
    });
    let counts: BTreeMap<String, u32> = (0..2000)
        .map(|n| (format!("word{}", n * 7919), n))
        .collect();
    let cell = |n: u32| match n % 3 {
        0 => Cell::Number(i64::from(n) - 90),
        1 => Cell::Text(format!("cell {n}")),
        _ => Cell::Range { from: n, to: n * 2 },
    };
    let prose: Vec<String> = (0..200)
        .map(|n| format!("第{n}号 青岛潮汐表 — Приливы и отливы в гавани, المد والجزر"))
        .collect();
    let free: Value = (0..100)
        .map(
            |n| json!({"id": n, "ok": n % 2 == 0, "tags": ["a", "b"], "at": {"x": 1.5, "y": null}}),
        )
        .collect();
    table.rows("wide struct", &wide(), true);
    table.rows("deep nesting", &deep, false);
    table.rows("map", &counts, false);
    table.rows(
        "untagged enums",
        &(0..300).map(cell).collect::<Vec<_>>(),
        false,
    );
    table.rows("non-Latin text", &prose, false);
    table.rows("untyped JSON", &free, true);
    held_out(table);
}

fn main() {
    let (flags, filter): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word == "--untuned");
    let mut table = Table {
        filter: filter.join(" "),
        ..Table::default()
    };
    println!(
        "| reply | form | bytes | ours | fastest peer | ratio |\n| --- | --- | --- | --- | --- | --- |"
    );
    if flags.is_empty() {
        table.rows("ticket", &ticket(), false);
        table.rows("invoice", &invoice(30), false);
        table.rows("large invoice, indented", &invoice(2000), true);
        table.rows("escaped code", &edit(150), false);
        table.rows("tagged enums", &steps(30), false);
    } else {
        untuned(&mut table);
    }
    for (form, ratios) in table.ratios {
        println!(
            "{form}: geometric mean {:.2}x",
            (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
        );
    }
}
