//! What the type lets the reader recover, and what it makes the reader refuse.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use json_repair::{FixKind, IssueKind, LlmOutput, ParseError, Reader};
use serde::Deserialize;

/// The path and kind of the first issue.
#[track_caller]
fn issue<T: Debug>(read: Result<T, ParseError>) -> (String, IssueKind) {
    let error = read.unwrap_err();
    let first = &error.issues()[0];
    (first.path().to_string(), first.kind())
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
#[serde(rename_all = "lowercase")]
enum Topic {
    Food,
    Neutral,
    None,
    #[serde(other)]
    Other,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Event {
    Note {
        topic: Topic,
    },
    #[serde(other)]
    Other,
}

#[derive(Debug, Default, PartialEq, Deserialize, LlmOutput)]
struct Form {
    topic: Option<Topic>,
    #[llm(one_of = "m,km")]
    unit: Option<String>,
    text: Option<String>,
    count: Option<u8>,
    done: Option<bool>,
}

#[test]
fn keys_that_become_one_key_are_refused() {
    type Totals = BTreeMap<Topic, u32>;
    for reply in [
        r#"{"travel": 20, "books": 300}"#,
        r#"{"travel": 20, "books": 20}"#,
        r#"{"other": 20, "books": 20}"#,
    ] {
        assert_eq!(
            issue(Totals::parse_reply(reply)),
            ("books".into(), IssueKind::Duplicate)
        );
    }
    let read = Totals::parse_reply(r#"{"food": 1, "books": 2, "books": 2}"#).unwrap();
    assert_eq!(read, Totals::from([(Topic::Food, 1), (Topic::Other, 2)]));
}

#[test]
fn a_repeated_key_is_found_among_any_number_of_any_length() {
    for count in 1..200 {
        let key = |index: usize| format!("{}{index}", "k".repeat(index % 20));
        let members: String = (0..count)
            .map(|index| format!(r#""{}": 1, "#, key(index)))
            .collect();
        let read = |last: &str| {
            BTreeMap::<String, u8>::parse_reply(format!(r#"{{{members}"{last}": 2}}"#))
        };
        assert_eq!(read("new").unwrap().len(), count + 1);
        let repeated = key(count / 2);
        assert_eq!(issue(read(&repeated)), (repeated, IssueKind::Duplicate));
    }
}

#[test]
fn set_items_that_become_one_item_are_refused() {
    let issues = [
        issue(BTreeSet::<Topic>::parse_reply(r#"["travel", "books"]"#)),
        issue(BTreeSet::<Topic>::parse_reply(r#"["other", "books"]"#)),
        issue(BTreeSet::<Event>::parse_reply(
            r#"[{"type": "a"}, {"type": "b"}]"#,
        )),
        issue(BTreeSet::<BTreeSet<u8>>::parse_reply("[[1, 2], [2, 1]]")),
        issue(BTreeSet::<BTreeMap<Topic, u8>>::parse_reply(
            r#"[{"a": 1}, {"b": 1}]"#,
        )),
        issue(BTreeSet::<BTreeMap<String, u8>>::parse_reply(
            r#"[{"a": 1}, {"a": 1, "a": 1}]"#,
        )),
    ];
    for (_, kind) in issues {
        assert_eq!(kind, IssueKind::Duplicate);
    }
    let lists = BTreeSet::<Vec<u8>>::parse_reply("[[1, 2], [2, 1]]").unwrap();
    assert_eq!(lists.len(), 2);
}

#[test]
fn an_object_of_extra_keys_alone_is_refused_at_every_depth() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[llm(allow_extra_keys)]
    struct Loose {
        name: Option<String>,
        boss: Option<Box<Loose>>,
    }
    let read = Vec::<Loose>::parse_reply;
    let unknown = |path: &str| (path.to_owned(), IssueKind::UnknownKey);
    assert_eq!(
        issue(read(r#"[{"name": "Ada"}, {"nom": "Bo"}]"#)),
        unknown("[1]")
    );
    assert_eq!(
        issue(read(r#"[{"boss": {"boss": {"nom": "Bo"}}}]"#)),
        unknown("[0].boss.boss")
    );
    let loose = read(r#"[{"nom": "Bo", "name": "Bo"}, {}]"#).unwrap();
    assert_eq!(loose[0].name.as_deref(), Some("Bo"));
    assert_eq!(loose[1].name, None);
}

#[test]
fn a_list_of_one_scalar_is_that_scalar() {
    let reply = r#"{"topic": ["food"], "text": ["a"], "count": [3], "done": [true]}"#;
    let read = Reader::new().read::<Form>(reply).unwrap();
    let expected = Form {
        topic: Some(Topic::Food),
        text: Some("a".into()),
        count: Some(3),
        done: Some(true),
        unit: None,
    };
    assert_eq!(read.value, expected);
    let fixes: Vec<_> = read.fixes.iter().map(|fix| fix.kind).collect();
    assert_eq!(fixes, [FixKind::ListShape; 4]);
    assert!(Reader::new().strict(true).read::<Form>(reply).is_err());

    for list in ["[]", r#"["a", "b"]"#, r#"[["a"]]"#, "[null]", "[1]"] {
        let read = Form::parse_reply(format!(r#"{{"text": {list}}}"#));
        assert_eq!(issue(read), ("text".into(), IssueKind::WrongType), "{list}");
    }
    let read = Form::parse_reply(r#"{"count": [300]}"#);
    assert_eq!(issue(read), ("count".into(), IssueKind::Range));
}

#[test]
fn a_citation_is_no_list_of_one() {
    for reply in [
        "The text gives no number [1].",
        "See below.\n[1] Smith, 2020",
    ] {
        let read = u32::parse_reply(reply);
        assert!(read.is_err(), "{reply}: {read:?}");
    }
}

#[test]
fn a_bare_word_is_read_only_as_one_of_the_choices() {
    let reply = r#"{"topic": neutral, "unit": km}"#;
    let read = Reader::new().read::<Form>(reply).unwrap();
    assert_eq!(read.value.topic, Some(Topic::Neutral));
    assert_eq!(read.value.unit.as_deref(), Some("km"));
    assert_eq!(read.fixes[0].kind, FixKind::BareWord);
    assert!(Reader::new().strict(true).read::<Form>(reply).is_err());

    for reply in [
        r#"{"type": note, "topic": food}"#,
        r#"{"topic": food, "type": note}"#,
    ] {
        assert_eq!(
            Event::parse_reply(reply).unwrap(),
            Event::Note { topic: Topic::Food }
        );
    }
    assert_eq!(
        Form::parse_reply(r#"{"topic": None}"#).unwrap(),
        Form::default()
    );
    for member in [
        "topic: none",
        "topic: travel",
        "topic: food stall",
        "unit: mi",
        "text: food",
    ] {
        let read = Form::parse_reply(format!("{{{member}}}"));
        assert!(read.is_err(), "{member}: {read:?}");
    }
    assert!(Event::parse_reply(r#"{"type": call}"#).is_err());
}

#[test]
fn a_bare_word_that_could_be_other_text_is_refused() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Label {
        Known(Topic),
        Text(String),
    }
    let read = BTreeMap::<String, Label>::parse_reply(r#"{"a": food}"#);
    assert!(read.is_err(), "{read:?}");
}

#[test]
fn each_issue_has_its_kind() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "type")]
    enum Closed {
        Only,
    }
    for (member, kind) in [
        (r#""count": 256"#, IssueKind::Range),
        (r#""count": -1"#, IssueKind::Range),
        (r#""count": 1.5"#, IssueKind::WrongType),
        (r#""done": "maybe""#, IssueKind::WrongType),
        (r#""unit": "mi""#, IssueKind::Choice),
    ] {
        assert_eq!(
            issue(Form::parse_reply(format!("{{{member}}}"))).1,
            kind,
            "{member}"
        );
    }
    assert_eq!(issue(Vec::<f32>::parse_reply("[1e99]")).1, IssueKind::Range);
    let date = Vec::<chrono::NaiveDate>::parse_reply(r#"["soon"]"#);
    assert_eq!(issue(date).1, IssueKind::WrongType);
    let tag = Closed::parse_reply(r#"{"type": "Some"}"#);
    assert_eq!(issue(tag), ("type".into(), IssueKind::Choice));
}
