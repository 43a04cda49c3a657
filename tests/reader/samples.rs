//! Types with random values, and the ways in which a reply can hold a second value or a draft.

use std::collections::BTreeMap;

use fastrand::Rng;
use json_repair::LlmOutput;
use serde::Serialize;
use serde_json::{Value, json};

use json_repair_tests::types::*;
use json_repair_tests::writer::{self, pick};

/// Reasoning markers that the reader knows. Each closer but the last also counts without its opener.
pub const KNOWN_MARKERS: [(&str, &str); 14] = [
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("<Reflection>", "</reflection>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    (
        "<|open|>think<|sep|>",
        "<|close|>think<|sep|><|open|>response<|sep|>",
    ),
    (
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
    ),
    ("analysisWe try.\n", "assistantfinal"),
    ("Here are my reasoning steps:\n", "[BEGIN FINAL RESPONSE]"),
    ("Here is my thought process:\n", "Here is my response:"),
];

pub const UNKNOWN_MARKERS: [(&str, &str); 8] = [
    ("<|muse|>", "<|/muse|>"),
    ("<|muse>", "<muse|>"),
    ("<｜muse▁begin｜>", "<｜muse▁end｜>"),
    ("◁muse▷", "◁/muse▷"),
    ("<ponder>", "</ponder>"),
    ("<draft_answer>", "</draft_answer>"),
    ("[PONDER]", "[/PONDER]"),
    ("<|channel|>musing<|message|>", "<|hush|>"),
];

/// Replies with an answer `@A` and a rival `@R`.
pub const WITH_RIVAL: [&str; 16] = [
    "@A\n@R",
    "@R\n\n@A",
    "@A @R",
    "@A\nCorrection: @R",
    "@A\nWait, @R is what the text says.",
    "@A (or maybe @R)",
    "Example: @R\nAnswer:\n@A",
    "At first I had @R, but no.\n```json\n@A\n```",
    "```json\n@A\n```\nSorry, make that **@R**.",
    "@A\n不对，应该是@R。",
    "@A // or @R",
    "@A\n<reflection>Wrong. It is @R</reflection>",
    "@A\n<|channel>thought\nOr @R?<channel|>",
    "<think>Hm.</think>@R\n</think>\n@A",
    "@A\n{\"correction\": @R}",
    "<answer>@A</answer> <note>or @R</note>",
];

/// A type that the properties are checked on.
pub trait Sample: LlmOutput + Serialize + Send {
    /// A random value, as the type serializes it.
    fn sample(rng: &mut Rng) -> Value;

    /// Two values that differ.
    fn pair(rng: &mut Rng) -> (Value, Value) {
        let first = Self::sample(rng);
        loop {
            let second = Self::sample(rng);
            if second != first {
                return (first, second);
            }
        }
    }
}

fn word(rng: &mut Rng) -> &'static str {
    pick(
        rng,
        &["oak", "Zoë", "two words", "日本", "it's", "a [1]", "7"],
    )
}

fn list<T: Sample>(rng: &mut Rng) -> Value {
    (0..rng.usize(..3)).map(|_| T::sample(rng)).collect()
}

macro_rules! samples {
    ($($ty:ty => $sample:expr;)*) => {
        $(impl Sample for $ty {
            fn sample(rng: &mut Rng) -> Value {
                let sample: fn(&mut Rng) -> Value = $sample;
                sample(rng)
            }
        })*

        /// Calls a generic function for each sample type, and awaits it if asked to.
        macro_rules! for_each_sample {
            ($check:ident) => { $($check::<$ty>();)* };
            (await $check:ident) => { $($check::<$ty>().await;)* };
        }
    };
}

samples! {
    i32 => |rng| rng.i32(-50..50).into();
    f64 => |rng| (f64::from(rng.i16(..)) / 4.0).into();
    bool => |rng| rng.bool().into();
    String => |rng| word(rng).into();
    Currency => |rng| pick(rng, &["USD", "EUR", "GBP"]).into();
    Person => |rng| json!({"name": word(rng), "age": rng.u8(..99), "email": null});
    Option<Person> => |rng| if rng.bool() { Value::Null } else { Person::sample(rng) };
    Invoice => writer::invoice;
    Step => |rng| json!({"action": "fetch", "id": rng.u8(..), "tags": list::<String>(rng)});
    Vec<i32> => list::<i32>;
    Vec<String> => list::<String>;
    Vec<Currency> => list::<Currency>;
    Vec<Person> => list::<Person>;
    Vec<Vec<i32>> => list::<Vec<i32>>;
    BTreeMap<String, i32> => |rng| json!({word(rng): rng.i8(..)});
    Value => |rng| if rng.bool() { writer::object(rng, 2) } else { list::<i32>(rng) };
}

#[expect(
    clippy::single_component_path_imports,
    reason = "other modules get the macro through it"
)]
pub(crate) use for_each_sample;

/// `value` as compact or as indented JSON.
pub fn written(rng: &mut Rng, value: &Value) -> String {
    if rng.bool() {
        value.to_string()
    } else {
        format!("{value:#}")
    }
}

/// One of [`WITH_RIVAL`], filled in.
pub fn with_rival(rng: &mut Rng, answer: &Value, rival: &Value) -> String {
    pick(rng, &WITH_RIVAL)
        .replace("@A", &written(rng, answer))
        .replace("@R", &written(rng, rival))
}

/// `value` as a model weighs it while it reasons. No closing marker is inside it.
pub fn musing(rng: &mut Rng, value: &Value) -> String {
    let draft = written(rng, value).replace("</think>", "");
    pick(
        rng,
        &[
            "@",
            "\n@\n",
            "Maybe @? No.",
            "First try:\n```json\n@\n```\nHold on",
        ],
    )
    .replace('@', &draft)
}
