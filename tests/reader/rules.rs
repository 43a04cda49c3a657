//! The reading rules, on replies other than the labelled cases.

use std::collections::{BTreeMap, BTreeSet};

use json_repair::{FixKind, Layer, LlmOutput, Reader};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use json_repair_tests::cases::{parse, parse_as};
use json_repair_tests::types::*;

#[test]
fn recovers_what_has_one_reading() {
    let ada = json!({"name": "Ada", "age": 36, "email": null});
    let sketch = format!("{}\n{ada}", Person::sketch());
    let schema = format!("{}\n{ada}", Person::schema_json());
    let replies = [
        &sketch,
        &schema,
        r#"{"name": "string", "age": "integer"} so {"name": "Ada", "age": 36}"#,
        r#"- [x] done, see [#12] and [the form](https://example.com): {"name": "Ada", "age": 36}"#,
        r#"The range [0, 1) and row["name"] give {"name": "Ada", "age": 36}"#,
        r#"With {status: ok} we get {"name": "Ada", "age": 36}, which is all."#,
        r#"[THINK]{"name": "A", "age": 1}[/THINK]{"name": "Ada", "age": 36}"#,
        r#"try {"name": oops} </think> {"name": "Ada", "age": 36}"#,
        r#"{"result": {"data": {"name": "Ada", "age": 3.6e1}}}"#,
        r#"{"name": "f", "arguments": "{\"name\": \"Ada\", \"age\": 36}"}"#,
        "```json\n\"{\\\"name\\\": \\\"Ada\\\", \\\"age\\\": 36}\"\n```",
        "{\"name\":\u{a0}\"Ada\", \" age \": 36, \"Age\": \"36\"}",
        r#"{"name": "Ada", "age": 36}""#,
        "{\"name\": \"Ada\", \"age\": 36}\n\"age\": taken from the form.",
        "{\"name\": \"Ada\", \"age\": 36}\nName: taken from the signature.",
    ];
    for reply in replies {
        assert_eq!(parse::<Person>(reply), Ok(ada.clone()), "{reply}");
    }
    assert_eq!(
        parse::<Vec<Person>>(r#"{"persons": [{"name": "Ada", "age": 36}]}"#),
        Ok(json!([ada]))
    );
    assert_eq!(
        Vec::<u32>::parse_reply("As [Lee] says, the numbers are: [3, 5]."),
        Ok(vec![3, 5])
    );
    assert_eq!(
        Vec::<String>::parse_reply(r#"The tags are ["a", "b"], I think."#),
        Ok(vec!["a".into(), "b".into()])
    );
    assert_eq!(parse::<Currency>("Answer: \"usd\""), Ok(json!("USD")));
    assert_eq!(
        String::parse_reply(r#""a [1] {\"b\": 2}""#).unwrap(),
        r#"a [1] {"b": 2}"#
    );
    let said = r##"He said "no," and picked "#fff" for "</div>" tags"##;
    assert_eq!(
        Edit::parse_reply(format!(r#"{{"path": "a", "code": "{said}"}}"#))
            .unwrap()
            .code,
        said
    );
    assert_eq!(u32::parse_reply("```\n42\n```"), Ok(42));
    assert_eq!(
        Edit::parse_reply(r#"{"path": "a", "code": "点击"保存"按钮 and "go" on"}"#)
            .unwrap()
            .code,
        r#"点击"保存"按钮 and "go" on"#
    );
}

#[test]
fn refuses_what_could_be_read_wrongly() {
    let replies = [
        ("People", r#"[..., {"name": "Ada", "age": 36}]"#),
        ("People", r#"[oops, {"name": "Ada", "age": 36}"#),
        (
            "People",
            "[{\"name\": \"Ada\", \"age\": 36}\n  // 其余的人\n]",
        ),
        (
            "People",
            "[{\"name\": \"A\", \"age\": 1}, /* 40 more */ {\"name\": \"Z\", \"age\": 2}]",
        ),
        ("People", "Nobody is listed [ ] in the form."),
        (
            "People",
            "[{\"name\": \"Ada\", \"age\": 36}, // and the like\n]",
        ),
        ("People", "{}"),
        ("Person", r#"<my_thinking>{"name": "Ada", "age": 36}"#),
        (
            "Person",
            r#""team": "x", "manager": {"name": "Ada", "age": 36}}"#,
        ),
        ("Person", r#"{the boss: {"name": "Ada", "age": 36}"#),
        (
            "Person",
            "{\"name\": \"Ada\", \"age\": 36}\n  email: \"a@example.com\"\n}",
        ),
        ("Person", r#"{"name": "Ada", "age": 36}, "ema"#),
        (
            "Person",
            r#"{"name": "Ada", "age": 36} {"correction": {"name": "Ada", "age": 37}}"#,
        ),
        (
            "Person",
            r#"{"name": "Ada", "age": 36} or rather {name: Ada, age: 37}"#,
        ),
        (
            "Person",
            r#"{"name": "Ada", "age": 36} {"name": "Ada", "age": 36, "age": 37}"#,
        ),
        ("Person", r#"{"name": "Ada", "age": "1.000"}"#),
        ("Person", r#"{"name": "Ada", "age": 036}"#),
        (
            "Person",
            r#"{"name": "Ada", "age": 36.00000000000000000001}"#,
        ),
        ("Person", r#"{"name": true, "age": 36}"#),
        ("Person", r#"{"name": "Ada"email: "x", "age": 36}"#),
        ("Edit", r#"{"path": "a", "code": "print("} done")"}"#),
        ("Edit", r#"{"path": "a", "code": "x = "}" + y"}"#),
        (
            "Edit",
            "{\"path\": \"a\", \"code\": \"<a href=\"//example.com\">\"\n}",
        ),
        ("Edit", r#"{"path": "\\server\share", "code": ""}"#),
        ("Edit", r#"{'path': 'caf\xe9', 'code': ''}"#),
        ("Edit", r#"{"path": "a", "code": "\beta"}"#),
        ("Any", r#"["a"], "b"]"#),
        ("Any", "[1 -2]"),
        ("Any", r#"["a""b"]"#),
        ("Any", "[1,,2]"),
        ("Any", "Error: 404"),
        ("Any", "See [1] for more."),
        ("Any", "[1, 2]\nSorry, I meant [1, 3]."),
    ];
    for (target, reply) in replies {
        assert_eq!(parse_as(target, reply).ok(), None, "{reply}");
    }
}

#[test]
fn a_whole_variant_in_an_echoed_sketch_is_no_answer() {
    #[derive(Debug, Serialize, Deserialize, LlmOutput)]
    #[serde(tag = "do")]
    enum Action {
        /// Give up.
        Stop,
        Go {
            to: String,
        },
    }
    assert!(
        Action::parse_reply(Action::sketch()).is_err()
            && Step::parse_reply(Step::sketch()).is_err()
    );
    let go = json!({"do": "Go", "to": "x"});
    assert_eq!(
        parse::<Action>(&format!("{}\n{go}", Action::sketch())),
        Ok(go.clone())
    );
    assert_eq!(
        parse::<Action>(&format!("| answer | {go} |")),
        Ok(go.clone())
    );
    assert!(Action::parse_reply(format!("{go} | {go}x\n{{\"do\": \"Stop\"}}")).is_err());
}

#[test]
fn each_fix_has_its_kind_and_place() {
    let read = Reader::new()
        .read::<Person>("Sure:\n{'Name': \"Zoë\", age: \"36\",}}")
        .unwrap();
    let fixes: Vec<_> = read
        .fixes
        .iter()
        .map(|fix| (fix.kind, fix.position.line, fix.position.column))
        .collect();
    use FixKind::*;
    let expected = [
        (SurroundingText, 1, 1),
        (Quotes, 2, 2),
        (KeyStyle, 2, 2),
        (BareKey, 2, 17),
        (ScalarType, 2, 22),
        (TrailingComma, 2, 26),
        (SurplusBracket, 2, 28),
    ];
    assert_eq!(fixes, expected);
}

#[test]
fn all_issues_of_the_first_failing_layer_come_with_paths() {
    let lines = r#"[{"item": "a", "quantity": 0, "unitPrice": 1}, {"item": [], "quantity": 1, "unitPrise": 1}]"#;
    let error = Invoice::parse_reply(format!(
        r#"{{"number": "1", "currency": "JPY", "lines": {lines}, "total": "$5"}}"#
    ))
    .unwrap_err();
    let expected = r#"shape errors:
- currency: expected one of "USD", "EUR", "GBP", got "JPY"
- lines[1].item: expected a string, got []
- lines[1].unitPrise: unknown key; expected "unitPrice"
- lines[1].unitPrice: expected a number, but the key is missing
- total: expected a number, got "$5"
- paid: expected true or false, but the key is missing"#;
    assert_eq!(error.to_string(), expected);

    let error = Ticket::parse_reply(r#"{"category": "bugs", "summary": " "}"#).unwrap_err();
    assert_eq!(error.layer(), Layer::Semantic);
    assert_eq!(
        error
            .issues()
            .iter()
            .map(|issue| issue.path().to_string())
            .collect::<Vec<_>>(),
        ["category", "summary"]
    );
}

#[test]
fn a_syntax_issue_shows_line_column_and_excerpt() {
    let error = Value::parse_reply("{\n  \"é\": NaN\n}").unwrap_err();
    assert_eq!(
        error.to_string(),
        "syntax error: line 2, column 8: expected a JSON value, near `{   \"é\": NaN }`"
    );
}

#[test]
fn strict_reading_finds_the_json_and_changes_nothing() {
    let strict = |reply| {
        Reader::new()
            .strict(true)
            .read::<Person>(reply)
            .map(|read| read.value.age)
            .map_err(|error| error.layer())
    };
    assert_eq!(
        strict("Here:\n```json\n{\"name\": \"A\", \"age\": 3}\n```"),
        Ok(3)
    );
    assert_eq!(strict(r#"{"name": "A", "age": 3,}"#), Err(Layer::Syntax));
    for reply in [
        r#"{"name": "A", "age": "3"}"#,
        r#"{"Name": "A", "age": 3}"#,
        r#"[{"name": "A", "age": 3}]"#,
        r#"{"data": {"name": "A", "age": 3}}"#,
    ] {
        assert_eq!(strict(reply), Err(Layer::Shape), "{reply}");
    }
}

#[test]
fn map_keys_and_set_items_are_data() {
    assert_eq!(
        parse::<BTreeMap<String, u8>>(r#"{"data": 1, "Data": "2", "data": 1}"#),
        Ok(json!({"data": 1, "Data": 2}))
    );
    assert_eq!(
        BTreeMap::<i8, bool>::parse_reply(r#"{"-1": true}"#),
        Ok([(-1, true)].into())
    );
    assert!(BTreeMap::<u8, u8>::parse_reply(r#"{"1": 1, "1.0": 2}"#).is_err());
    assert!(BTreeMap::<String, u8>::parse_reply(r#"{"data": {"a": 1}}"#).is_err());
    assert!(BTreeMap::<String, u8>::parse_reply(r#"{"a": 1, "\u0061": 2}"#).is_err());
    let many: String = (0..500).map(|n| format!("k{n}: 1, ")).collect();
    assert!(BTreeMap::<String, u8>::parse_reply(format!("{{{many}}}")).is_ok());
    assert!(
        (0..500)
            .all(|n| BTreeMap::<String, u8>::parse_reply(format!("{{{many} k{n}: 2}}")).is_err())
    );
    let alike: String = (0..100_000).map(|n| format!("item{n:06}x: 1, ")).collect();
    assert_eq!(
        BTreeMap::<String, u8>::parse_reply(format!("{{{alike}}}"))
            .unwrap()
            .len(),
        100_000
    );
    assert_eq!(
        BTreeSet::<u8>::parse_reply(r#"[1, 2, "1"]"#)
            .unwrap_err()
            .layer(),
        Layer::Shape
    );
}

#[test]
fn only_separators_between_words_are_style() {
    #[derive(Debug, Serialize, Deserialize, LlmOutput)]
    struct Mark {
        #[llm(one_of = "A,B+,1-2,in_progress,Mb,MB")]
        grade: String,
    }
    let read = |grade: &str| {
        Mark::parse_reply(json!({"grade": grade}).to_string())
            .map(|mark| mark.grade)
            .ok()
    };
    assert_eq!(read(" In Progress").as_deref(), Some("in_progress"));
    assert_eq!(read("MB").as_deref(), Some("MB"));
    assert_eq!(
        [read("A-"), read("B"), read("12"), read("mb")],
        [None, None, None, None]
    );
}

#[test]
fn a_type_that_fits_any_object_still_needs_one_of_its_keys() {
    #[derive(Debug, Serialize, Deserialize, LlmOutput)]
    #[llm(allow_extra_keys)]
    struct Loose {
        city: Option<String>,
    }
    assert_eq!(
        parse::<Loose>(r#"{"data": {"city": "Oslo", "x": 1}}"#),
        Ok(json!({"city": "Oslo"}))
    );
    assert_eq!(parse::<Loose>("{}"), Ok(json!({"city": null})));
    assert!(parse::<Loose>(r#"{"error": "no idea"}"#).is_err());
    assert!(parse::<Loose>(r#"{"example": {"city": "Oslo"}}"#).is_err());
}

#[test]
fn free_json_inside_a_tagged_enum_is_what_serde_json_gives() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(tag = "t")]
    enum Call {
        Post { body: Value },
    }
    let reply = r#"{"t": "Post", "body": [1.10, -3, 100000000000000000000, 18446744073709551615]}"#;
    assert_eq!(
        Call::parse_reply(reply).unwrap(),
        serde_json::from_str(reply).unwrap()
    );
}

#[test]
fn wide_integers_are_exact() {
    assert_eq!(
        <(u128, i128, i64)>::parse_reply(format!("[{}, {}, {}]", u128::MAX, i128::MIN, i64::MIN)),
        Ok((u128::MAX, i128::MIN, i64::MIN))
    );
    assert!(f64::parse_reply("1e999").is_err() && f32::parse_reply("1e39").is_err());
    assert_eq!(
        u64::parse_reply("9007199254740993.0"),
        Ok(9_007_199_254_740_993)
    );
    assert!(
        i8::parse_reply("-129").is_err()
            && u8::parse_reply("-1").is_err()
            && u128::parse_reply("1e999999999999").is_err()
    );
}
