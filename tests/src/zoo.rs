//! Types that use every serde feature, each with valid values.

use std::collections::{BTreeMap, BTreeSet};

use json_repair::LlmOutput;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

macro_rules! derived {
    ($($item:item)*) => { $(#[derive(Debug, Serialize, Deserialize, JsonSchema, LlmOutput)] $item)* };
}

type Maybe<T> = Option<T>;

derived! {
    #[serde(rename_all = "kebab-case")]
    pub struct Plain {
        r#type: String,
        title: Maybe<String>,
        #[serde(rename = "format")]
        kind: Colour,
        small_number: i8,
        #[serde(default)]
        count: u16,
        #[serde(skip)]
        pub cache: std::time::Duration,
        pair: (u8, String),
        fixed: [bool; 2],
        set: BTreeSet<u8>,
    }

    #[serde(rename_all = "lowercase")]
    pub enum Colour { Red, Green, #[serde(skip)] Hidden }

    pub struct Id(u32);

    #[serde(transparent)]
    pub struct Label { text: String }

    pub struct Triple(Id, Label, Option<f64>);

    pub enum External { Unit, Newtype(Id), Tuple(u8, u8), Struct { a: u8 } }

    #[serde(tag = "t", rename_all_fields = "UPPERCASE")]
    pub enum Internal { Unit, Newtype(Inner), Struct { a: u8, next: Option<Box<Internal>> } }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Unit, Newtype(u8), Tuple(u8, String), Struct { a: u8 } }

    #[serde(untagged)]
    pub enum Untagged { Number(u8), Text(String), Pair(u8, u8), Struct { a: u8 } }

    pub enum Mixed { Known, #[serde(untagged)] Other(u8) }

    pub struct Inner { b: bool }

    pub struct Flat { id: u8, #[serde(flatten)] inner: Inner, #[serde(flatten)] action: Adjacent }

    pub struct Open { id: u8, #[serde(flatten)] rest: BTreeMap<String, u8> }

    pub struct Page<T> { items: Vec<T>, next: Option<Box<Self>> }

    pub struct Pages { numbers: Page<u8>, words: Page<String> }

    pub struct Tree { name: String, children: Vec<Tree> }

    pub struct Nest(Vec<Nest>);

    pub struct Maps { by_name: BTreeMap<String, Inner>, by_number: BTreeMap<u8, bool>, free: Value }

    #[derive(Default)]
    #[serde(default)]
    pub struct Defaults { size: u8, name: String }
}

/// Calls `$check::<Type>(&[valid JSON])` for each type.
#[macro_export]
macro_rules! for_each_type {
    ($check:ident) => {{
        use $crate::zoo::*;
        $check::<Plain>(&[r#"{"type":"a","title":"b","format":"red","small-number":-3,"count":2,"pair":[1,"x"],"fixed":[true,false],"set":[1,2]}"#]);
        $check::<Colour>(&[r#""green""#]);
        $check::<Triple>(&[r#"[1,"a",1.5]"#]);
        $check::<Vec<External>>(&[r#"["Unit",{"Newtype":1},{"Tuple":[1,2]},{"Struct":{"a":1}}]"#]);
        $check::<Internal>(&[r#"{"t":"Unit"}"#, r#"{"t":"Newtype","b":true}"#, r#"{"t":"Struct","A":1,"NEXT":{"t":"Unit"}}"#]);
        $check::<Adjacent>(&[r#"{"t":"Unit"}"#, r#"{"t":"Newtype","c":1}"#, r#"{"t":"Tuple","c":[1,"a"]}"#, r#"{"t":"Struct","c":{"a":1}}"#]);
        $check::<Vec<Untagged>>(&[r#"[1,"a",[1,2],{"a":1}]"#]);
        $check::<Vec<Mixed>>(&[r#"["Known",4]"#]);
        $check::<Flat>(&[r#"{"id":1,"b":true,"t":"Newtype","c":2}"#]);
        $check::<Open>(&[r#"{"id":1,"x":2,"ID":3}"#]);
        $check::<Pages>(&[r#"{"numbers":{"items":[1],"next":{"items":[2],"next":null}},"words":{"items":["a"],"next":null}}"#]);
        $check::<Tree>(&[r#"{"name":"a","children":[{"name":"b","children":[{"name":"c","children":[]}]}]}"#]);
        $check::<Nest>(&["[[],[[]]]"]);
        $check::<Maps>(&[r#"{"by_name":{"a":{"b":true}},"by_number":{"1":true},"free":{"x":[1,"2"]}}"#]);
        $check::<Defaults>(&[r#"{"size":1,"name":"a"}"#]);
    }};
}

/// A type with every sort of rule and format.
#[derive(Debug, Serialize, Deserialize, LlmOutput)]
pub struct Ruled {
    #[llm(
        non_empty,
        max_len = 9,
        pattern = "^[a-z]+$",
        example = "tea",
        example = "Not a name"
    )]
    name: String,
    #[llm(min = 1, max = 120, example = 150)]
    age: Option<u8>,
    count: u32,
    #[serde(default)]
    #[llm(max_len = 2, unique, each(email))]
    mails: Vec<String>,
    #[llm(url)]
    link: String,
    #[llm(example = r#"{"a": [1, true]}"#)]
    pairs: BTreeMap<String, (u8, bool)>,
    day: chrono::NaiveDate,
    at: jiff::Timestamp,
    id: uuid::Uuid,
    site: url::Url,
    price: rust_decimal::Decimal,
}

/// A valid [`Ruled`].
pub const RULED: &str = r#"{"name": "tea", "age": 7, "count": 1, "mails": ["a@b.example"], "link": "https://a.example/é",
    "pairs": {"a": [1, true]}, "day": "2024-02-29", "at": "2024-02-29T10:00:00+01:00",
    "id": "67e55044-10b1-426f-9247-bb680e5fe0c8", "site": "https://é.example/é", "price": 1.50}"#;
