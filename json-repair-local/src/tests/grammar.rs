//! What a grammar lets a model write.

use fastrand::Rng;

use super::support::model;
use crate::grammar::Grammar;
use crate::tiny::{END, Tiny, bytes};

fn compile(schema: &str) -> Grammar {
    let model = model(&Tiny::random("llama"));
    model.compiler.compile(schema).unwrap()
}

/// Whether a model that means to write `reply` is left to write it, and to stop there.
fn lets_through(grammar: &Grammar, reply: &str) -> bool {
    let mut grammar = grammar.clone();
    for token in bytes(reply) {
        if grammar.is_complete() || !grammar.allowed().unwrap().is_allowed(token) {
            return false;
        }
        grammar.accept(token).unwrap();
    }
    grammar.is_complete() || grammar.allowed().unwrap().is_allowed(END)
}

#[test]
fn any_spelling_of_a_string_gets_through() {
    let json = r#"a u é 😀 \u00e9 \u00E9 \u4e2d \ud83d\ude00 \u0001 \n \r \t \b \f \/ \\ \" , }"#;
    let slips = r"\Users \d \' \$ \é";
    let pieces: Vec<_> = json.split(' ').chain(slips.split(' ')).collect();
    let grammar = compile(r#"{"type": "object", "additionalProperties": {"type": "string"}}"#);
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let mut string = || -> String { (0..4).map(|_| *rng.choice(&pieces).unwrap()).collect() };
        let reply = format!(r#"{{"{}": "{}"}}"#, string(), string());
        assert!(lets_through(&grammar, &reply), "{reply}");
    }
}

#[test]
fn a_value_that_breaks_a_bound_gets_through_whole() {
    let cases = [
        (r#""type": "integer", "maximum": 120"#, "150"),
        (r#""type": "integer", "minimum": 0"#, "-5"),
        (r#""type": "integer""#, "12.5"),
        (r#""type": "number", "multipleOf": 5"#, "12"),
        (r#""type": "string", "maxLength": 2"#, r#""abc""#),
        (r#""type": "string", "minLength": 1"#, r#""""#),
        (r#""type": "string", "pattern": "^[a-z]+$""#, r#""A1""#),
        (r#""type": "string", "format": "date""#, r#""25/09/2017""#),
        (r#""type": "array", "maxItems": 1"#, "[1, 2]"),
        (r#""type": "array", "minItems": 1"#, "[]"),
    ];
    for (keywords, value) in cases {
        let nested = format!(
            r##"{{"properties": {{"format": {{"$ref": "#/$defs/A"}}}}, "$defs": {{"A": {{{keywords}}}}}}}"##
        );
        let reply = format!(r#"{{"format": {value}}}"#);
        assert!(lets_through(&compile(&nested), &reply), "{keywords}");
    }
}

#[test]
fn types_and_choices_still_hold() {
    let choice = compile(r#"{"enum": ["a\\b", "a\nc", "é"]}"#);
    for reply in [r#""a\\b""#, r#""a\nc""#, r#""é""#] {
        assert!(lets_through(&choice, reply), "{reply}");
    }
    for reply in [r#""a\b""#, r#""a""#, "1"] {
        assert!(!lets_through(&choice, reply), "{reply}");
    }
    let string = compile(r#"{"type": "string"}"#);
    for reply in [r#""a\""#, r#""\ud83d""#, "1"] {
        assert!(!lets_through(&string, reply), "{reply}");
    }
}
