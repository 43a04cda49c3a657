//! Random values, written in random mixes of the styles that the reader recovers.

use fastrand::Rng;
use serde_json::{Value, json};

const PIECES: [&str; 30] = [
    "a",
    "Zoë",
    " ",
    "\"",
    "'",
    "\\",
    "\n",
    "\t",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "//",
    "/*",
    "#",
    "```",
    "“",
    "”",
    "’",
    "😀",
    "日本",
    "</think>",
    "null",
    "12",
    "\u{1}",
    "...",
    "x y",
    r#"{"a": 1}"#,
];

/// One of `options`, at random.
pub fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

/// A short text, full of what could be taken for syntax.
pub fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..6)).map(|_| pick(rng, &PIECES)).collect()
}

/// Any JSON, nested at most `depth` levels.
pub fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 6 } else { 9 }) {
        0 => [Value::Null, true.into(), false.into()][rng.usize(..3)].clone(),
        1 => (rng.i64(..) >> rng.u32(..64)).into(),
        2 => rng.u64(..).into(),
        3 => (f64::from(rng.i32(..)) / 64.0).into(),
        4 | 5 => text(rng).into(),
        6 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => object(rng, depth),
    }
}

pub fn object(rng: &mut Rng, depth: usize) -> Value {
    let key = |rng: &mut Rng| {
        if rng.bool() {
            format!("k{}", rng.u8(..))
        } else {
            text(rng)
        }
    };
    (0..rng.usize(1..4))
        .map(|_| (key(rng), value(rng, depth - 1)))
        .collect::<serde_json::Map<_, _>>()
        .into()
}

/// A valid [`Invoice`](crate::types::Invoice), as JSON.
pub fn invoice(rng: &mut Rng) -> Value {
    let line = |rng: &mut Rng| json!({"item": text(rng), "quantity": rng.u32(1..), "unitPrice": f64::from(rng.u16(..)) / 4.0});
    let lines: Vec<_> = (0..rng.usize(1..4)).map(|_| line(rng)).collect();
    let note = rng.bool().then(|| text(rng));
    json!({"number": text(rng), "currency": "EUR", "paid": rng.bool(), "lines": lines, "total": 1.5, "note": note})
}

fn gap(rng: &mut Rng) -> &'static str {
    pick(
        rng,
        &["", "", " ", "\n", "\r\n  ", "\t", "\u{200b}", "\u{a0}"],
    )
}

fn string(rng: &mut Rng, text: &str) -> String {
    let json = serde_json::to_string(text).unwrap();
    let inside = &json[1..json.len() - 1];
    match rng.usize(..5) {
        0 => format!("'{}'", inside.replace('\'', r"\'")),
        1 if !text.contains(['“', '”']) => format!("“{inside}”"),
        2 if !text.contains('\\') => json.replace(r"\n", "\n").replace(r"\t", "\t"),
        _ => json,
    }
}

fn entries(rng: &mut Rng, open: char, entries: Vec<String>, close: char) -> String {
    let mut out = format!("{open}{}", gap(rng));
    for (index, entry) in entries.iter().enumerate() {
        out += entry;
        let separators = if index + 1 == entries.len() {
            ["", "", ",", " ,\n", " // checked\n", ", # checked\n"]
        } else {
            [",", ", ", "\n", ", // next\n", " /* a } */,", ",\n"]
        };
        out += pick(rng, &separators);
        out += gap(rng);
    }
    out + &close.to_string()
}

/// `value` with its quotes, commas, literals and spaces in random styles.
pub fn sloppy(rng: &mut Rng, value: &Value) -> String {
    match value {
        Value::Null => pick(rng, &["null", "None", "NULL"]).into(),
        Value::Bool(flag) if rng.bool() => (if *flag { "True" } else { "False" }).into(),
        Value::String(text) => string(rng, text),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| sloppy(rng, item)).collect();
            entries(rng, '[', items, ']')
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| {
                let is_word =
                    key.starts_with(char::is_alphabetic) && key.chars().all(char::is_alphanumeric);
                let key = if is_word && rng.bool() {
                    key.clone()
                } else {
                    string(rng, key)
                };
                format!("{key}{}:{}{}", gap(rng), gap(rng), member_value(rng, value))
            };
            let members = members.iter().map(member).collect();
            entries(rng, '{', members, '}')
        }
        plain => plain.to_string(),
    }
}

/// A list may be a tuple here, where no missing comma can come before it. It is a short one, since
/// a stream may not get round to showing a long one before the reply ends.
fn member_value(rng: &mut Rng, value: &Value) -> String {
    match value {
        Value::Array(items) if items.len() > 1 && value.to_string().len() < 60 && rng.bool() => {
            let items: Vec<_> = items.iter().map(|item| sloppy(rng, item)).collect();
            format!("({})", items.join(", "))
        }
        _ => sloppy(rng, value),
    }
}

/// `json` inside a fence, prose, reasoning or tags, or alone.
pub fn surrounded(rng: &mut Rng, json: &str) -> String {
    match rng.usize(..6) {
        0 => format!("```json\n{json}\n```"),
        1 => format!(
            "\u{feff}Here it is [1a], in the {{usual}} form:\r\n\r\n{json}\r\nAnything else?"
        ),
        2 => format!("<think>Maybe {{\"number\": 1}}?</think>\n{json}"),
        3 => format!("<answer>{json}</answer>"),
        _ => json.to_owned(),
    }
}
