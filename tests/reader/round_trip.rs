//! Whatever is accepted holds the data of the reply, and passes another validator on our schema.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fastrand::Rng;
use json_repair::{LlmOutput, Reader};
use json_repair_tests::seeds;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Debug, Serialize, Deserialize, LlmOutput)]
        $item
    )*};
}

// The types share a few keys and words, so that a small value often fits several of them.
types! {
    struct Pair { a: String, #[llm(min_len = 2)] b: String }
    struct Count { #[llm(max = 5)] a: u8 }
    struct Sparse { a: Option<u8>, b: Option<bool> }
    #[serde(deny_unknown_fields)] struct Closed { a: u8 }
    struct Defaulted { #[serde(default, skip_serializing_if = "Vec::is_empty")] a: Vec<u8> }
    struct Dated { a: chrono::NaiveDate }
    struct Point(u8, u8);
    struct Marker;
    enum Choice { A, B }
    enum External { A, B(u8), #[serde(rename = "a")] Fields { b: bool } }
    #[serde(tag = "t")] enum Internal { A, B { a: u8 }, C(Sparse) }
    #[serde(tag = "t", content = "a")] enum Adjacent { A, B(u8), C(String) }
    #[serde(tag = "t")] enum Partly { A { a: u8 }, #[serde(untagged)] Rest { t: String, b: Option<bool> } }
    #[serde(untagged)] enum Scalar { Unit, Small(u8), Real(f64), Flag(bool), Named(Choice), Text(String) }
    #[serde(untagged)] enum Inline { One { a: u8 }, Two { a: u8, b: bool }, Items(u8, bool) }
    #[serde(untagged)] enum Tree { Leaf(u8), Left { a: Box<Tree> }, Right { b: Box<Tree> }, Many(Vec<Tree>) }
    struct Flat { t: String, #[serde(flatten)] rest: Option<Count> }
    struct FlatEnum { #[serde(rename = "0")] flag: Option<bool>, #[serde(flatten)] rest: Internal }
    struct FlatMap { a: u8, #[serde(flatten)] rest: BTreeMap<String, bool> }
    struct Holder<T> { a: T }
    #[serde(untagged)] enum Either<L, R> { Left(L), Right(R) }
}

fn scalar(rng: &mut Rng) -> Value {
    let words = ["A", "B", "C", "a", "xy", "2024-05-12", "12-05-24"];
    match rng.u8(..8) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2..=3 => json!(rng.choice([0, 1, 2, 7]).unwrap()),
        4 => rng
            .choice([
                json!(300),
                json!(-1),
                json!(1.5),
                json!(9_007_199_254_740_993u64),
            ])
            .unwrap(),
        _ => json!(rng.choice(words).unwrap()),
    }
}

fn generated(rng: &mut Rng, depth: usize) -> Value {
    let len = rng.choice([0, 1, 1, 1, 2, 2, 3]).unwrap();
    let part = |rng: &mut Rng| match depth > 0 && rng.u8(..3) == 0 {
        true => generated(rng, depth - 1),
        false => scalar(rng),
    };
    let key = |rng: &mut Rng| {
        rng.choice(["a", "a", "a", "b", "b", "t", "t", "A", "B", "0"])
            .unwrap()
    };
    match rng.u8(..6) {
        0 => scalar(rng),
        1..=2 => (0..len).map(|_| part(rng)).collect(),
        _ => (0..len).map(|_| (key(rng), part(rng))).collect(),
    }
}

/// `json` without what serializing may change: a null or empty member, and the form of a number.
fn data(json: &Value) -> Value {
    match json {
        Value::Object(members) => {
            let kept = members
                .iter()
                .filter(|(_, value)| !value.is_null() && **value != json!([]));
            kept.map(|(key, value)| (key.clone(), data(value)))
                .collect()
        }
        Value::Array(items) => items.iter().map(data).collect(),
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() && float.fract() == 0.0 => json!(float as i64),
            _ => json.clone(),
        },
        _ => json.clone(),
    }
}

/// Counts the replies that `T` accepts, and asserts the property for each.
fn accepted<T: LlmOutput + Serialize + Debug>(replies: &[Value]) -> usize {
    let schema: Value = serde_json::from_str(T::schema_json()).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let name = std::any::type_name::<T>();
    let mut count = 0;
    for reply in replies {
        let text = reply.to_string();
        let Ok(read) = Reader::new().read::<T>(&text) else {
            continue;
        };
        let built = serde_json::to_value(&read.value).unwrap();
        assert!(
            validator.is_valid(&built),
            "{name} built {built} from {text}"
        );
        // A fix changes the JSON on purpose, and `Scalar` has only a float for the huge number.
        let is_rounded = name.contains("Scalar") && text.contains("9007199254740993");
        if read.fixes.is_empty() && !is_rounded {
            assert_eq!(
                data(&built),
                data(reply),
                "{name} built {:?} from {text}",
                read.value
            );
        }
        count += 1;
    }
    count
}

/// Checks each type alone, and before each type of the second list in an untagged enum.
macro_rules! check {
    ($replies:ident, [$($first:ty),*], $seconds:tt) => {$(
        assert!(accepted::<$first>(&$replies) > 0, "{}", stringify!($first));
        check!(@pairs $replies, $first, $seconds);
    )*};
    (@pairs $replies:ident, $first:ty, [$($second:ty),*]) => {$(
        assert!(accepted::<Either<$first, $second>>(&$replies) > 0);
    )*};
}

#[test]
fn what_is_accepted_is_what_the_reply_said() {
    let mut replies: Vec<_> = seeds(6000).map(|mut rng| generated(&mut rng, 2)).collect();
    replies.sort_by_cached_key(Value::to_string);
    replies.dedup();
    check!(
        replies,
        [
            Pair, Count, Sparse, Closed, Defaulted, Dated, Point, Marker, Choice, External, Internal,
            Adjacent, Partly, Scalar, Inline, Tree, Flat, FlatMap, Option<Count>, Vec<Pair>,
            BTreeMap<u8, u8>, chrono::NaiveDate, Holder<Sparse>
        ],
        [Value, Others]
    );
    assert!(accepted::<FlatEnum>(&replies) > 0);
}

types! {
    /// A later variant of every sort, with the same keys as the earlier ones.
    #[serde(untagged)]
    enum Others {
        Text(String),
        Words(Vec<String>),
        Numbers(Vec<i64>),
        Mixed(Vec<Value>),
        ByIndex(BTreeMap<u8, i64>),
        Texts(BTreeMap<String, String>),
        Anything(BTreeMap<String, Value>),
    }
}
