//! An untagged enum is built as the variant that was checked, or not at all.

use std::collections::BTreeMap;
use std::fmt::Debug;

use json_repair::{
    Client, Dialect, IssueKind, LlmOutput, Mode, ModeSupport, Model, ModelError, ParseError, Reply,
    Request, async_trait,
};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

/// Declares untagged enums.
macro_rules! untagged {
    ($($item:item)*) => {$(
        #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
        #[serde(untagged)]
        $item
    )*};
}

/// Asserts that the one issue blames the type, and says how to change it.
#[track_caller]
fn assert_uncheckable<T: Debug>(read: Result<T, ParseError>, advice: &str) {
    let error = read.unwrap_err();
    assert_eq!(error.issues()[0].kind(), IssueKind::Uncheckable, "{error}");
    assert!(error.to_string().contains(advice), "{error}");
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Contact {
    name: String,
    #[llm(email)]
    email: String,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(untagged)]
enum Loose {
    Count(u32),
    Ratio(f64),
    Text(String),
    List(Vec<Loose>),
    Point { x: u8, y: Option<u8> },
}

#[test]
fn an_exact_variant_wins_over_a_conversion() {
    let read = Loose::parse_reply(r#"[31, "31", 31.0, {"X": "1"}]"#).unwrap();
    let expected = [
        Loose::Count(31),
        Loose::Text("31".into()),
        Loose::Ratio(31.0),
    ];
    assert!(
        matches!(&read, Loose::List(items) if items[..3] == expected && items[3] == Loose::Point { x: 1, y: None }),
        "{read:?}"
    );
}

#[test]
fn conversions_that_disagree_are_refused() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Either {
        Number { id: u32 },
        Text { id: String },
    }
    assert!(matches!(
        Either::parse_reply(r#"{"id": "7"}"#),
        Ok(Either::Text { .. })
    ));
    let error = Either::parse_reply(r#"{"ID": "7"}"#).unwrap_err();
    assert_eq!(error.issues()[0].kind(), IssueKind::Ambiguous);
}

#[test]
fn a_variant_that_serde_would_shadow_is_an_error_not_a_loss() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Contact {
        Short { email: String },
        Full { email: String, phone: String },
    }
    let error = Contact::parse_reply(r#"{"email": "a", "phone": "1"}"#).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("declare the larger variant first"),
        "{error}"
    );
}

#[test]
fn deep_unions_end() {
    let nested = |leaf| format!("{}{leaf}{}", "[".repeat(100), "]".repeat(100));
    assert!(Loose::parse_reply(nested(r#"{"x": "1"}"#)).is_ok());
    assert!(Loose::parse_reply(nested("null")).is_err());
}

#[test]
fn an_integer_is_the_first_variant_that_holds_it() {
    #[derive(Debug, PartialEq, serde::Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum Amount {
        Small(i8),
        Large(u64),
        Real(f64),
    }
    use Amount::*;
    assert_eq!(
        Vec::<Amount>::parse_reply("[-128, 127, 128, -129, 1.5, 18446744073709551615]").unwrap(),
        [
            Small(-128),
            Small(127),
            Large(128),
            Real(-129.0),
            Real(1.5),
            Large(u64::MAX)
        ]
    );
    assert!(Vec::<Amount>::parse_reply("[12px]").is_err());
}

#[test]
fn a_list_never_becomes_a_struct() {
    #[derive(Debug, Default, PartialEq, Deserialize, LlmOutput)]
    #[serde(default)]
    struct Filter {
        field: String,
        limit: u32,
    }
    untagged! {
        enum Who { One(Contact), Names(Vec<String>) }
        enum Swapped { Names(Vec<String>), One(Contact) }
        enum Inline { One { name: String, email: String }, Names(Vec<String>) }
        enum OneOrMany { One(Filter), Many(Vec<Filter>) }
    }
    let two = r#"["Ada", "Bo"]"#;
    let names = || vec!["Ada".to_owned(), "Bo".to_owned()];
    assert_uncheckable(Who::parse_reply(two), "swap the two variants");
    assert_eq!(Swapped::parse_reply(two).unwrap(), Swapped::Names(names()));
    assert_eq!(Inline::parse_reply(two).unwrap(), Inline::Names(names()));
    assert_eq!(
        Who::parse_reply(r#"["Ada"]"#).unwrap(),
        Who::Names(vec!["Ada".into()])
    );
    assert_uncheckable(OneOrMany::parse_reply("[]"), "swap the two variants");
}

#[test]
fn a_tag_is_never_read_from_a_list_or_a_number() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(tag = "op", content = "on")]
    enum Adjacent {
        Open(String),
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(tag = "op")]
    enum Internal {
        Stop,
    }
    untagged! {
        enum Step { Call(Adjacent), Plain(Internal), Words(Vec<String>), Code { op: u8 } }
        enum Scores { Named { best: u8 }, ByRound(BTreeMap<u8, u8>) }
    }
    for reply in [r#"["Open", "door"]"#, r#"["Stop"]"#, r#"{"op": 0}"#] {
        assert_uncheckable(Step::parse_reply(reply), "swap the two variants");
    }
    assert_eq!(
        Step::parse_reply(r#"{"op": 1}"#).unwrap(),
        Step::Code { op: 1 }
    );
    assert_eq!(
        Step::parse_reply(r#"["Go"]"#).unwrap(),
        Step::Words(vec!["Go".into()])
    );
    assert_uncheckable(Scores::parse_reply(r#"{"0": 5}"#), "swap the two variants");
}

#[test]
fn text_that_an_earlier_variant_would_misread_stays_text() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Topic {
        Food,
        #[serde(other)]
        Other,
    }
    untagged! {
        enum When { Date(chrono::NaiveDate), Text(String) }
        enum Price { Exact(Decimal), Text(String) }
        enum Label { Known(Topic), Text(String) }
        enum Day { Date(jiff::civil::Date), Text(String) }
    }
    let read = Vec::<When>::parse_reply(r#"["12-05-24", "soon", "2024-05-12"]"#).unwrap();
    assert_eq!(
        format!("{read:?}"),
        r#"[Text("12-05-24"), Text("soon"), Date(2024-05-12)]"#
    );
    assert_eq!(
        Day::parse_reply(r#""soon""#).unwrap(),
        Day::Text("soon".into())
    );

    for text in ["0.12345678901234567890123456789012", "1_000", "+5", "free"] {
        let read = Price::parse_reply(json!(text).to_string());
        assert_eq!(read.unwrap(), Price::Text(text.into()));
    }
    let read = Vec::<Label>::parse_reply(r#"["Food", "travel"]"#).unwrap();
    assert_eq!(
        read,
        [Label::Known(Topic::Food), Label::Text("travel".into())]
    );
}

#[test]
fn a_number_keeps_its_digits_where_a_variant_can_hold_them() {
    untagged! {
        enum TextFirst { Text(String), Exact(Decimal) }
        enum FloatFirst { Float(f64), Exact(Decimal) }
        enum Rounding { Float(f64), Integer(u64) }
        enum Single { Single(f32), Double(f64) }
        enum DecimalFirst { Exact(Decimal), Float(f64) }
        enum Wide { Integer(u128), Float(f64) }
    }
    let exact = |digits: &str| digits.parse::<Decimal>().unwrap();
    let long = "0.1234567890123456789012";
    assert_eq!(
        TextFirst::parse_reply("1.25").unwrap(),
        TextFirst::Exact(exact("1.25"))
    );
    assert_uncheckable(TextFirst::parse_reply(long), "swap");
    assert_eq!(
        FloatFirst::parse_reply("0.1").unwrap(),
        FloatFirst::Float(0.1)
    );
    assert_eq!(
        FloatFirst::parse_reply(long).unwrap(),
        FloatFirst::Exact(exact(long))
    );
    assert_eq!(Rounding::parse_reply("5").unwrap(), Rounding::Float(5.0));
    assert_uncheckable(Rounding::parse_reply("9007199254740993"), "swap");
    assert_uncheckable(Single::parse_reply("1e300"), "swap");
    assert_uncheckable(Single::parse_reply("0.123456789012"), "swap");
    assert_uncheckable(DecimalFirst::parse_reply("1e-40"), "swap");
    assert_uncheckable(Wide::parse_reply("9007199254740993"), "128-bit");
}

#[test]
fn untyped_json_keeps_what_an_earlier_struct_would_drop() {
    untagged! {
        enum Entry { Known(Contact), Other(Value) }
    }
    for json in [
        json!({"name": "Ada", "email": "a@b.c", "age": 36}),
        json!(["Ada", "Bo"]),
    ] {
        assert_eq!(
            Entry::parse_reply(json.to_string()).unwrap(),
            Entry::Other(json)
        );
    }
    let error = Entry::parse_reply(r#"{"name": "Ada", "email": "none"}"#).unwrap_err();
    assert_eq!(error.issues()[0].kind(), IssueKind::Format);
}

#[test]
fn a_rule_cannot_tell_variants_apart() {
    untagged! {
        enum Reach { Email(#[llm(email)] String), Phone(#[llm(pattern = "^[0-9]+$")] String) }
    }
    assert_eq!(
        Reach::parse_reply(r#""a@b.c""#).unwrap(),
        Reach::Email("a@b.c".into())
    );
    assert_uncheckable(Reach::parse_reply(r#""555""#), "give the enum a tag");
    let error = Reach::parse_reply(r#""neither""#).unwrap_err();
    assert_eq!(error.issues()[0].kind(), IssueKind::Format);
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(try_from = "String")]
struct Zip(String);

impl TryFrom<String> for Zip {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.len() {
            5 => Ok(Self(text)),
            _ => Err("expected five digits"),
        }
    }
}

#[test]
fn a_refused_conversion_never_falls_to_a_variant_that_does_not_hold_the_value() {
    untagged! {
        enum Place { Full { city: String, zip: Zip }, Short { city: String } }
        enum Code { Zip(Zip), Short(#[llm(max_len = 3)] String) }
        enum Free { Zip(Zip), Text(String) }
        enum When { Date(chrono::NaiveDate), Text(String) }
    }
    let good = r#"{"city": "Rome", "zip": "00100"}"#;
    let bad = r#"{"city": "Rome", "zip": "1"}"#;
    assert!(matches!(Place::parse_reply(good), Ok(Place::Full { .. })));
    assert_uncheckable(Place::parse_reply(bad), "`Place`");
    assert_uncheckable(
        Vec::<Place>::parse_reply(format!("[{bad}, {good}]")),
        "`Place`",
    );

    assert_eq!(
        Code::parse_reply(r#""ab""#).unwrap(),
        Code::Short("ab".into())
    );
    assert_uncheckable(Code::parse_reply(r#""too long""#), "`Code`");
    assert_eq!(
        Free::parse_reply(r#""abroad""#).unwrap(),
        Free::Text("abroad".into())
    );

    // A date that refuses some text is no sign of a fallback, and hides none.
    type Visit = (When, Place, When);
    let visit = |place| Visit::parse_reply(format!(r#"["soon", {place}, "later"]"#));
    assert!(matches!(visit(good), Ok((_, Place::Full { .. }, _))));
    assert_uncheckable(visit(bad), "`Place`");

    // A refusal outside the enum is an issue that the model can mend.
    let error = <(Place, Zip)>::parse_reply(format!(r#"[{good}, "1"]"#)).unwrap_err();
    assert_eq!(error.issues()[0].to_string(), "[1]: expected five digits");
}

/// A model that is asked in OpenAI's dialect, and gives one value.
struct Strict(Value);

#[async_trait]
impl Model for Strict {
    async fn complete(&self, _: &Request) -> Result<Reply, ModelError> {
        Ok(Reply::new(json!({"value": self.0}).to_string()))
    }

    fn modes(&self) -> &[ModeSupport] {
        const MODES: [ModeSupport; 1] = [ModeSupport::new(Mode::Schema, Dialect::OPENAI)];
        &MODES
    }
}

#[tokio::test]
async fn json_inside_a_string_is_not_taken_for_text() {
    untagged! {
        enum Argument { Text(String), Json(Value) }
        enum Count { Number(u8), Json(Value) }
    }
    let client = |value| Client::new(Strict(value));
    let encoded = client(json!(r#"{"a": 1}"#));
    let argument = Argument::extract(&encoded, "text").await.unwrap();
    assert_eq!(argument, Argument::Json(json!({"a": 1})));
    let count = Count::extract(&encoded, "text").await.unwrap();
    assert_eq!(count, Count::Json(json!({"a": 1})));

    let text = Argument::extract(&client(json!(r#""plain""#)), "text").await;
    assert_eq!(text.unwrap(), Argument::Text("plain".into()));
}

#[tokio::test]
async fn a_string_that_holds_no_json_is_the_text_variant() {
    untagged! {
        enum Argument { Text(String), Json(Value) }
    }
    let read =
        async |text: &str| Argument::extract(&Client::new(Strict(json!(text))), "text").await;
    for text in ["plain", "two words", "12 apples", ""] {
        assert_eq!(read(text).await.unwrap(), Argument::Text(text.into()));
    }
    assert!(read(r#"{"a": 1"#).await.is_err());
}

#[test]
fn a_default_that_breaks_a_rule_is_not_built_by_an_earlier_variant() {
    untagged! {
        enum Named {
            Counted { name: String, #[serde(default)] #[llm(min = 1)] count: u8 },
            Plain { name: String },
        }
        enum Listed {
            Counted(String, #[serde(default)] #[llm(min = 1)] u8),
            Plain((String,)),
        }
    }
    assert_uncheckable(Named::parse_reply(r#"{"name": "tea"}"#), "variant 1");
    assert_uncheckable(Listed::parse_reply(r#"["tea"]"#), "variant 1");
    assert_eq!(
        Listed::parse_reply(r#"["tea", 2]"#).unwrap(),
        Listed::Counted("tea".into(), 2)
    );
}

#[test]
fn a_fallback_does_not_escape_the_rules_of_its_wire_type() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(try_from = "u8")]
    struct Even(u8);
    impl TryFrom<u8> for Even {
        type Error = &'static str;
        fn try_from(number: u8) -> Result<Self, Self::Error> {
            number
                .is_multiple_of(2)
                .then_some(Self(number))
                .ok_or("odd")
        }
    }
    fn is_small(number: &u8) -> Result<(), &'static str> {
        (*number < 10).then_some(()).ok_or("too large")
    }
    #[derive(Deserialize, LlmOutput)]
    struct Wire(#[llm(validate = is_small)] u8);
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(from = "Wire")]
    struct Small(u8);
    impl From<Wire> for Small {
        fn from(wire: Wire) -> Self {
            Self(wire.0)
        }
    }
    untagged! {
        enum Number { Even(Even), Small(Small) }
    }
    assert_eq!(Number::parse_reply("12").unwrap(), Number::Even(Even(12)));
    assert_eq!(Number::parse_reply("7").unwrap(), Number::Small(Small(7)));
    assert_uncheckable(Number::parse_reply("13"), "later variant");
}

#[test]
fn arrays_are_told_apart_by_their_length() {
    untagged! {
        enum Point { Flat([f64; 2]), Solid([f64; 3]), Line([f64; 1]) }
    }
    let read = Vec::<Point>::parse_reply("[[1, 2, 3], [1, 2], [1]]").unwrap();
    assert_eq!(
        read,
        [
            Point::Solid([1.0, 2.0, 3.0]),
            Point::Flat([1.0, 2.0]),
            Point::Line([1.0])
        ]
    );
    assert!(Point::parse_reply("[1, 2, 3, 4]").is_err());
}

#[test]
fn a_128_bit_integer_in_serde_s_buffer_blames_the_type() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    enum Tagged {
        Big { _n: i128 },
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Big {
        _n: u128,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Flat {
        #[serde(flatten)]
        _big: Option<Big>,
    }
    for number in ["1", "99999999999999999999999"] {
        assert_uncheckable(
            Tagged::parse_reply(format!(r#"{{"kind": "Big", "_n": {number}}}"#)),
            "64-bit",
        );
        assert_uncheckable(
            Flat::parse_reply(format!(r#"{{"_n": {number}}}"#)),
            "64-bit",
        );
    }
}

#[tokio::test]
async fn a_field_level_repair_does_not_turn_a_bare_word_into_text() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Person {
        #[llm(max = 130)]
        _age: u8,
        _name: String,
        _also: Option<Vec<String>>,
    }
    for draft in [
        r#"{"_age": 236, "_name": Ada}"#,
        r#"{"_age": "old", "_name": Ada}"#,
        r#"{"_name": Ada, "_age": "old"}"#,
        r#"{"_name": Ada}"#,
        r#"{"_age": "old", "_name": "Bo", "_also": "[Ada]"}"#,
        r#"{"_age": 236, "_name": "Bo", "_also": "[Ada]"}"#,
    ] {
        let model = json_repair::Scripted::new()
            .reply(draft)
            .reply(r#"{"_age": 36}"#);
        let read = Person::extract(&model.client(), "Ada is 36, and knows Bo.")
            .max_repairs(1)
            .await;
        assert!(read.is_err(), "{draft}: {read:?}");
    }
}
