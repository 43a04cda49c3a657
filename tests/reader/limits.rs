use std::collections::{BTreeMap, BTreeSet};

use json_repair::{IssueKind, Layer, LlmOutput, ParseError, Reader, Segment};
use serde::Deserialize;
use serde_json::Value;

use json_repair_tests::types::Person;

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

#[test]
fn the_limits_are_settable_and_name_themselves() {
    let nested = |depth| nest("[", "", "]", depth);
    assert!(Value::parse_reply(nested(128)).is_ok());
    let error = Value::parse_reply(nested(129)).unwrap_err();
    assert!(error.to_string().contains("limit of 128 levels"), "{error}");
    let deeper = Reader::new().max_depth(200);
    assert!(deeper.read::<Value>(&nested(129)).is_ok());

    let shorter = Reader::new().max_bytes(3);
    let error = shorter.read::<Value>("[10]").unwrap_err();
    assert!(error.to_string().contains("`Reader::max_bytes`"), "{error}");
}

/// The age that was read, or the layer that failed.
type Outcome = Result<u64, Layer>;

const READ: Outcome = Ok(36);
const CUT: Outcome = Err(Layer::Truncated);
const BROKEN: Outcome = Err(Layer::Syntax);

/// At this size, anything quadratic would not finish.
#[test]
fn degenerate_text_ends() {
    let answer = r#"{"name": "Ada", "age": 36}"#;
    let typed = |reply: String| match Person::parse_reply(reply) {
        Ok(person) => Ok(person.age.into()),
        Err(error) => Err(error.layer()),
    };
    let untyped = |reply: String| match Value::parse_reply(reply) {
        Ok(json) => Ok(json["age"].as_u64().unwrap()),
        Err(error) => Err(error.layer()),
    };
    // Each row has the outcomes with the noise before and after the answer, typed and then untyped.
    for (unit, expected) in [
        ("{", [READ, CUT, READ, CUT]),
        ("[", [BROKEN; 4]),
        ("[1] ", [READ, READ, BROKEN, BROKEN]),
        ("{x} ", [READ; 4]),
        ("} ", [READ; 4]),
        ("<", [READ; 4]),
        ("\"{", [BROKEN, CUT, BROKEN, CUT]),
        ("{/* ", [CUT; 4]),
        ("[a, ", [BROKEN, READ, BROKEN, READ]),
        (" ", [READ; 4]),
        ("'", [READ, READ, BROKEN, READ]),
        ("<think></think>", [READ; 4]),
        (r#"{"k": 1} "#, [READ, READ, BROKEN, BROKEN]),
        (answer, [READ; 4]),
    ] {
        let noise = unit.repeat(200_000 / unit.len());
        let before = || format!("{noise}\n{answer}");
        let after = || format!("{answer}\n{noise}");
        let outcomes = [
            typed(before()),
            typed(after()),
            untyped(before()),
            untyped(after()),
        ];
        assert_eq!(outcomes, expected, "{unit}");
    }
}

#[test]
fn issues_past_the_cap_are_counted() {
    let error = Vec::<bool>::parse_reply(format!("[{}]", vec!["7"; 10_005].join(","))).unwrap_err();
    assert_eq!((error.issues().len(), error.unlisted()), (10_000, 5));
}

#[test]
fn a_long_key_is_not_copied_for_every_issue_under_it() {
    let key = "k".repeat(100_000);
    let reply = format!(r#"{{"{key}": [{}]}}"#, "true,".repeat(10_000));
    let error = BTreeMap::<String, Vec<u8>>::parse_reply(&reply).unwrap_err();

    assert_eq!(error.issues().len() + error.unlisted(), 10_000);
    assert!(error.issues().len() >= 10);
    for (index, issue) in error.issues().iter().enumerate() {
        let exact = [Segment::Key(key.clone()), Segment::Index(index)];
        assert_eq!(issue.path().segments(), exact);
    }
    let bytes = serde_json::to_string(&error).unwrap().len();
    assert!(bytes < 20 * reply.len(), "{bytes}");
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(untagged)]
enum Expr {
    Number(f64),
    Add { left: Box<Expr>, plus: Box<Expr> },
    Mul { left: Box<Expr>, times: Box<Expr> },
}

/// serde reads each `left` twice: as that of a sum, and then as that of a product.
fn product(depth: usize) -> String {
    nest(r#"{"left":"#, "1", r#","times":2}"#, depth)
}

#[test]
fn backtracking_of_an_ordinary_size_is_read() {
    let sum = nest(r#"{"left":"#, "1", r#","plus":2}"#, 100);
    for reply in [product(14), sum] {
        let expected: Expr = serde_json::from_str(&reply).unwrap();
        assert_eq!(Expr::parse_reply(&reply).unwrap(), expected);
    }
    let many = format!("[{}]", vec![product(4); 3000].join(","));
    assert_eq!(Vec::<Expr>::parse_reply(many).unwrap().len(), 3000);
}

#[test]
fn backtracking_that_would_not_end_is_refused() {
    let one_deep = [20, 60, 120].map(|depth| Expr::parse_reply(product(depth)).unwrap_err());
    let many = format!("[{}]", vec![product(16); 8].join(","));
    let many = Vec::<Expr>::parse_reply(many).unwrap_err();
    for error in one_deep.into_iter().chain([many]) {
        assert_eq!(error.issues()[0].kind(), IssueKind::Uncheckable);
        assert!(error.to_string().contains("nests too deeply"), "{error}");
    }
}

#[test]
fn backtracking_in_a_variant_that_is_passed_over_is_refused() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Input {
        Known(Expr),
        Other(Value),
    }
    let reply = nest(r#"{"left":"#, "null", r#","times":2}"#, 60);
    let error = Input::parse_reply(reply).unwrap_err();
    assert!(error.to_string().contains("nests too deeply"), "{error}");
}

/// A spawned thread has 2 MB by default. An overflow aborts the tests.
#[test]
fn the_deepest_reply_fits_the_stack_of_a_thread() {
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum Json {
        Number(u8),
        Text(String),
        List(Vec<Json>),
        Map(BTreeMap<String, Json>),
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Chain {
        #[allow(dead_code)]
        left: Option<Box<Chain>>,
    }
    let object = |core| nest(r#"{"left":"#, core, "}", 127);
    let read = move || {
        Json::parse_reply(object("1")).unwrap();
        Json::parse_reply(nest("[", "1", "]", 128)).unwrap();
        Value::parse_reply(object("1")).unwrap();
        Chain::parse_reply(object("null")).unwrap();
        Expr::parse_reply(nest(r#"{"left":"#, r#""1""#, r#","plus":2}"#, 128)).unwrap();

        // These are found by the gathering pass, and the last by fingerprints.
        let kind = |error: ParseError| error.issues()[0].kind();
        let wrong = Json::parse_reply(object("true")).unwrap_err();
        assert_eq!(kind(wrong), IssueKind::WrongType);
        let wrong = Chain::parse_reply(object("true")).unwrap_err();
        assert_eq!(kind(wrong), IssueKind::WrongType);
        let twice = BTreeSet::<Json>::parse_reply(format!("[{0}, {0}]", object("1")));
        assert_eq!(kind(twice.unwrap_err()), IssueKind::Duplicate);
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    thread.spawn(read).unwrap().join().unwrap();
}
