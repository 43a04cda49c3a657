//! `grounded` asks for evidence of every text, number and date inside a type.

use std::collections::BTreeMap;

use json_repair::{IssueKind, LlmOutput, Reader};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, LlmOutput)]
enum Mood {
    Calm,
}

#[derive(Deserialize, LlmOutput)]
struct Line {
    item: String,
    price: f64,
    #[llm(inferred)]
    category: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Foreign {
    counts: BTreeMap<String, u8>,
}

#[derive(Deserialize, LlmOutput)]
#[llm(grounded)]
struct Bill {
    lines: Vec<Line>,
    due: Option<chrono::NaiveDate>,
    notes: BTreeMap<String, Value>,
    #[llm(schemars)]
    foreign: Foreign,
    mood: Mood,
    #[llm(one_of = "eur,usd")]
    currency: String,
    paid: bool,
    #[serde(default)]
    discount: u8,
    #[llm(inferred)]
    suggested: Option<Box<Bill>>,
}

const SOURCE: &str = "OAK DESK € 1.262,50, due 3 March 2026. Twelve boxes, dock 7.";

fn bill() -> Value {
    json!({
        "lines": [{"item": "Oak desk", "price": 1262.5, "category": "furniture"}],
        "due": "2026-03-03",
        "notes": {"place": {"parts": ["dock", 7, true, null]}},
        "foreign": {"counts": {"cartons": 12}},
        "mood": "Calm", "currency": "eur", "paid": false,
    })
}

/// The paths of the values that `source` lacks.
fn missed<T: LlmOutput>(reply: &Value, source: &str) -> Vec<String> {
    let Err(error) = Reader::new().read_with_source::<T>(&reply.to_string(), source) else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for issue in error.issues() {
        assert_eq!(issue.kind(), IssueKind::NotInSource, "{issue}");
        paths.push(issue.path().to_string());
    }
    paths.sort();
    paths
}

#[test]
fn every_copied_value_needs_evidence_and_no_other() {
    assert_eq!(missed::<Bill>(&bill(), SOURCE), [""; 0]);
    let copied = [
        "due",
        "foreign.counts.cartons",
        "lines[0].item",
        "lines[0].price",
        "notes.place.parts[0]",
        "notes.place.parts[1]",
    ];
    assert_eq!(missed::<Bill>(&bill(), "Nothing of the kind."), copied);
}

#[test]
fn an_inferred_field_is_free_at_any_depth() {
    let mut invented = bill();
    invented["discount"] = json!(99);
    assert_eq!(missed::<Bill>(&invented, SOURCE), ["discount"]);
    let mut reply = bill();
    reply["suggested"] = invented;
    assert_eq!(missed::<Bill>(&reply, SOURCE), [""; 0]);
}

#[test]
fn a_type_is_grounded_only_where_that_is_asked() {
    #[derive(Deserialize, LlmOutput)]
    #[llm(grounded)]
    struct Quoted(Line);
    let line = json!({"item": "lamp", "price": 7, "category": "light"});
    assert_eq!(
        missed::<(Line, Quoted)>(&json!([line, line]), SOURCE),
        ["[1].item"]
    );

    let error = Quoted::parse_reply(line.to_string()).err().unwrap();
    assert_eq!(error.issues()[0].kind(), IssueKind::Uncheckable);
    assert_eq!(Quoted::sketch().replace("Quoted", "Line"), Line::sketch());
}
