use json_repair::LlmOutput;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Ticket {
    #[llm(one_of = "bug,feature,question")]
    pub category: String,
    #[llm(non_empty)]
    pub summary: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Invoice {
    pub number: String,
    pub currency: Currency,
    pub paid: bool,
    #[llm(min_len = 1)]
    pub lines: Vec<Line>,
    pub total: f64,
    pub note: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "UPPERCASE")]
pub enum Currency {
    Usd,
    Eur,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub item: String,
    #[llm(min = 1)]
    pub quantity: u32,
    pub unit_price: f64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Edit {
    pub path: String,
    pub code: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Step {
    Search { query: String, limit: Option<u32> },
    Fetch { id: u64, tags: Vec<String> },
    Finish,
}

pub fn ticket() -> Ticket {
    Ticket {
        category: "feature".into(),
        summary: "Let people export the monthly billing report as a spreadsheet.".into(),
    }
}

pub fn invoice(lines: u32) -> Invoice {
    let items = [
        "Oak table",
        "Desk lamp with dimmer",
        "Cable",
        "Ergonomic chair, grey",
        "Whiteboard markers",
    ];
    let line = |n: u32| Line {
        item: format!("{} {n}", items[n as usize % 5]),
        quantity: n * 7 % 40 + 1,
        unit_price: f64::from(n * 3571 % 50_000) / 100.0,
    };
    let note = Some("Net 30 days.".into());
    Invoice {
        number: "2031-0057".into(),
        currency: Currency::Eur,
        paid: false,
        lines: (0..lines).map(line).collect(),
        total: 10_482.55,
        note,
    }
}

pub fn edit(functions: usize) -> Edit {
    let function = |n| {
        format!(
            "fn greet_{n}(name: &str) -> String {{\n\tlet path = \"C:\\\\users\";\n\tformat!(\"Hello, {{name}}! You are visitor number {n}.\")\n}}\n\n"
        )
    };
    Edit {
        path: "src/greet.rs".into(),
        code: (0..functions).map(function).collect(),
    }
}

pub fn steps(count: u64) -> Vec<Step> {
    let step = |n| match n % 3 {
        0 => Step::Search {
            query: format!("tide tables for harbour {n}"),
            limit: Some(5),
        },
        1 => Step::Fetch {
            id: n * 7919,
            tags: vec!["urgent".into(), "billing".into()],
        },
        _ => Step::Finish,
    };
    (0..count).map(step).collect()
}

/// A text that has every value of `invoice`.
pub fn letter(invoice: &Invoice) -> String {
    let mut text = format!("Invoice {}, in euros.\n", invoice.number);
    for line in &invoice.lines {
        text += &format!(
            "As agreed on the telephone, we sent you {} of {} at {:.2} each.\n",
            line.quantity, line.item, line.unit_price
        );
    }
    text + &format!("The total is {:.2}. Net 30 days.", invoice.total)
}
