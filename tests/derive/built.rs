//! What is checked is what serde builds: under `flatten` and tags, in keys, and in defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU32, Ordering};

use json_repair::LlmOutput;
use serde::Deserialize;

use super::issues;

fn no_x(text: &str) -> Result<(), &'static str> {
    if text.contains('X') {
        Err("no X")
    } else {
        Ok(())
    }
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(try_from = "String")]
struct Zip(String);

impl TryFrom<String> for Zip {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.len() == 5 {
            Ok(Self(text))
        } else {
            Err("five digits")
        }
    }
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Address {
    city: String,
    zip: Zip,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(deny_unknown_fields)]
struct Raw {
    #[llm(validate = no_x)]
    code: String,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(from = "Raw")]
struct Cooked(String);

impl From<Raw> for Cooked {
    fn from(raw: Raw) -> Self {
        Self(raw.code)
    }
}

#[test]
fn a_flattened_option_that_serde_cannot_build_is_an_error() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Customer<T> {
        name: String,
        #[serde(flatten)]
        address: Option<T>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Order<T> {
        id: u8,
        #[serde(flatten)]
        customer: Customer<T>,
    }
    let bad = r#"{"id": 1, "name": "Ada", "city": "Rome", "zip": "123"}"#;
    assert_eq!(issues::<Order<Address>>(bad), ["five digits"]);

    let address = |reply: &str| {
        Order::<Address>::parse_reply(reply)
            .unwrap()
            .customer
            .address
    };
    assert_eq!(address(&bad.replace("123", "12345")).unwrap().city, "Rome");
    assert!(address(r#"{"id": 1, "name": "Ada"}"#).is_none());
}

#[test]
fn a_converted_type_is_validated_beside_other_members() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Flat {
        id: u8,
        #[serde(flatten)]
        cooked: Cooked,
        #[serde(flatten)]
        counts: BTreeMap<String, serde_json::Value>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "type")]
    enum Tagged {
        A(Cooked),
        B,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Both {
        #[serde(flatten)]
        tagged: Tagged,
        id: u8,
    }
    assert_eq!(
        issues::<Flat>(r#"{"id": 1, "code": "X", "n": 2}"#),
        ["code: no X"]
    );
    assert_eq!(
        issues::<Tagged>(r#"{"type": "A", "code": "X"}"#),
        ["code: no X"]
    );
    assert_eq!(
        issues::<Both>(r#"{"id": 1, "type": "A", "code": "X"}"#),
        ["code: no X"]
    );
    let good = Both::parse_reply(r#"{"id": 1, "type": "A", "code": "a"}"#).unwrap();
    assert!(matches!(good.tagged, Tagged::A(Cooked(code)) if code == "a"));
}

#[test]
fn a_type_that_is_flattened_into_its_own_part_keeps_its_rules() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Branch {
        children: Vec<Child>,
        #[llm(max = 3)]
        size: u8,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Child {
        id: u8,
        #[serde(flatten)]
        branch: Option<Box<Branch>>,
    }
    let reply = r#"{"size": 1, "children": [{"id": 1, "size": 9, "children": []}]}"#;
    assert_eq!(
        issues::<Branch>(reply),
        ["children[0].size: expected at most 3, got 9"]
    );
}

#[test]
fn a_converted_key_is_read_and_validated() {
    #[derive(Deserialize, LlmOutput)]
    struct RawKey(#[llm(validate = no_x)] String);
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
    #[serde(from = "RawKey")]
    struct Key(String);
    impl From<RawKey> for Key {
        fn from(raw: RawKey) -> Self {
            Self(raw.0)
        }
    }
    let read = BTreeMap::<Key, u8>::parse_reply(r#"{"a": 1}"#).unwrap();
    assert_eq!(read[&Key("a".into())], 1);
    assert_eq!(
        issues::<BTreeMap<Key, u8>>(r#"{"a": 1, "X": 2}"#),
        ["X: no X"]
    );
}

#[test]
fn an_item_is_blamed_by_position_only_where_the_order_is_the_replys() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Tags {
        #[llm(each(validate = no_x))]
        set: BTreeSet<String>,
        #[llm(each(each(validate = no_x)))]
        lists: Option<Vec<BTreeSet<String>>>,
    }
    let reply = r#"{"set": ["good", "fine", "X"], "lists": [[], ["a", "X"]]}"#;
    assert_eq!(issues::<Tags>(reply), ["set: no X", "lists[1]: no X"]);
}

#[test]
fn a_default_must_pass_every_rule_that_reaches_it() {
    fn positive(number: &u32) -> Result<(), &'static str> {
        if *number > 0 {
            Ok(())
        } else {
            Err("not positive")
        }
    }
    fn zeros() -> Vec<u32> {
        vec![0, 0]
    }
    #[derive(Default, Deserialize, LlmOutput)]
    struct Quantity(#[llm(min = 1)] u32);
    #[derive(Default, Deserialize, LlmOutput)]
    struct Nested {
        quantity: Quantity,
    }
    #[derive(Default, Deserialize, LlmOutput)]
    struct Validated(#[llm(validate = positive)] u32);
    #[derive(Deserialize, LlmOutput)]
    struct Line<T> {
        #[serde(default)]
        newtype: Quantity,
        #[serde(default)]
        nested: Nested,
        #[serde(default)]
        generic: T,
        #[serde(default)]
        validated: Validated,
        #[serde(default)]
        #[llm(validate = positive)]
        own_validator: u32,
        #[serde(default = "zeros")]
        #[llm(each(min = 1))]
        items: Vec<u32>,
        #[serde(default = "zeros")]
        #[llm(unique)]
        repeats: Vec<u32>,
        #[serde(default)]
        #[llm(verbatim)]
        quoted: u32,
        #[serde(default)]
        #[llm(schemars, min = 1)]
        foreign: u32,

        #[serde(default)]
        fine_none: Option<Quantity>,
        #[serde(default)]
        #[llm(each(verbatim))]
        fine_empty: Vec<String>,
        #[serde(default)]
        #[llm(verbatim)]
        fine_unquoted: Option<String>,
        #[serde(default = "zeros")]
        #[llm(schemars, max_len = 2, each(max = 0))]
        fine_foreign: Vec<u32>,
    }
    let error = Line::<Quantity>::parse_reply("{}").err().unwrap();
    let missing: Vec<_> = error
        .issues()
        .iter()
        .map(|issue| issue.path().to_string())
        .collect();
    let expected = "newtype nested generic validated own_validator items repeats quoted foreign";
    assert_eq!(missing.join(" "), expected);
}

#[test]
fn a_default_that_no_rule_reaches_is_built_only_by_serde() {
    fn next_id() -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        NEXT.fetch_add(1, Ordering::Relaxed)
    }
    #[derive(Deserialize, LlmOutput)]
    struct Row {
        #[serde(default = "next_id")]
        id: u32,
    }
    assert_eq!(Row::parse_reply("{}").unwrap().id, 1);
}

#[test]
fn generic_defaults_need_no_bound_that_serde_does_not() {
    #[derive(Deserialize, LlmOutput)]
    struct Inner<T> {
        #[serde(default)]
        extra: T,
    }
    #[derive(Deserialize, LlmOutput)]
    #[serde(bound = "T: Deserialize<'de> + Default")]
    struct Outer<T> {
        inner: Inner<T>,
    }
    #[derive(Default, Deserialize, LlmOutput)]
    #[serde(default)]
    struct Whole<T> {
        items: Vec<T>,
    }
    assert_eq!(
        Outer::<u8>::parse_reply(r#"{"inner": {}}"#)
            .unwrap()
            .inner
            .extra,
        0
    );
    assert_eq!(
        Whole::<u8>::parse_reply(r#"{"items": [1]}"#).unwrap().items,
        [1]
    );
}

#[test]
fn a_part_with_numbers_for_keys_is_still_checked() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Stock {
        zip: Zip,
        by_size: BTreeMap<u8, u8>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Shop {
        #[serde(flatten)]
        stock: Option<Stock>,
    }
    assert!(Shop::parse_reply(r#"{"zip": "1", "by_size": {"1": 2}}"#).is_err());
}

#[test]
fn a_ruled_default_that_cannot_be_seen_makes_the_field_required() {
    #[derive(Default, Deserialize, schemars::JsonSchema)]
    struct Opaque(u8);
    #[derive(Deserialize, LlmOutput)]
    struct Host {
        #[serde(default)]
        #[llm(schemars, min = 1)]
        ruled: Opaque,
        #[serde(default)]
        #[llm(schemars, min = 1)]
        none: Option<Opaque>,
        #[serde(default)]
        #[llm(schemars)]
        free: Opaque,
    }
    assert_eq!(
        issues::<Host>("{}"),
        ["ruled: expected an integer, but the key is missing"]
    );
}
