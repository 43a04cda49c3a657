//! A second value, or a draft, never passes for the answer.

use std::collections::BTreeMap;

use json_repair::{IssueKind, LlmOutput};
use serde_json::{Value, json};

use crate::samples::*;
use json_repair_tests::cases::parse;
use json_repair_tests::seeds;
use json_repair_tests::types::*;
use json_repair_tests::writer::pick;

#[test]
fn a_rival_anywhere_leaves_no_answer() {
    fn check<T: Sample>() {
        for mut rng in seeds(300) {
            let (answer, rival) = T::pair(&mut rng);
            let reply = with_rival(&mut rng, &answer, &rival);
            assert_eq!(
                parse::<T>(&reply).ok(),
                None,
                "{}: {reply}",
                std::any::type_name::<T>()
            );
        }
    }
    for_each_sample!(check);
}

#[test]
fn the_same_value_again_is_no_rival() {
    fn check<T: Sample>() {
        for mut rng in seeds(50) {
            let answer = T::sample(&mut rng);
            let layout = pick(
                &mut rng,
                &[
                    "@\n\n@",
                    "@\nSo it is @ here.",
                    "Given @ above:\n```\n@\n```",
                ],
            );
            let reply = layout.replace('@', &written(&mut rng, &answer));
            assert_eq!(parse::<T>(&reply), Ok(answer), "{reply}");
        }
    }
    for_each_sample!(check);
}

#[test]
fn a_value_that_is_only_in_reasoning_is_no_answer() {
    fn check<T: Sample>() {
        for mut rng in seeds(400) {
            let draft = T::sample(&mut rng);
            let draft = musing(&mut rng, &draft);
            let (opener, closer) = if rng.bool() {
                pick(&mut rng, &KNOWN_MARKERS[..KNOWN_MARKERS.len() - 1])
            } else {
                pick(&mut rng, &UNKNOWN_MARKERS)
            };
            let reply = match rng.usize(..3) {
                0 => format!("{opener}{draft}{closer}The text does not say."),
                1 => format!("{opener}{draft}"),
                _ => format!("{draft}{closer}\nThe text does not say."),
            };
            assert_eq!(parse::<T>(&reply).ok(), None, "{reply}");
        }
    }
    for_each_sample!(check);
}

#[test]
fn the_answer_after_known_reasoning_is_read() {
    fn check<T: Sample>() {
        for mut rng in seeds(300) {
            let (answer, draft) = T::pair(&mut rng);
            let index = rng.usize(..KNOWN_MARKERS.len());
            let (opener, closer) = KNOWN_MARKERS[index];
            let is_in_prompt = index + 1 < KNOWN_MARKERS.len() && rng.bool();
            let opener = if is_in_prompt { "" } else { opener };
            let draft = musing(&mut rng, &draft);
            let gap = pick(&mut rng, &["", "\n"]);
            let reply = format!("{opener}{draft}{closer}{gap}{}", written(&mut rng, &answer));
            assert_eq!(parse::<T>(&reply), Ok(answer), "{reply}");
        }
    }
    for_each_sample!(check);
}

#[test]
fn a_draft_in_unknown_markers_is_a_rival() {
    fn check<T: Sample>() {
        for mut rng in seeds(100) {
            let (answer, draft) = T::pair(&mut rng);
            let (opener, closer) = pick(&mut rng, &UNKNOWN_MARKERS);
            let reply = format!("{opener}{}{closer}\n{answer}", musing(&mut rng, &draft));
            assert_eq!(parse::<T>(&reply).ok(), None, "{reply}");
        }
    }
    for_each_sample!(check);
}

#[test]
fn a_correction_in_passing_is_ambiguous() {
    fn kind<T: LlmOutput>(reply: &str) -> Option<IssueKind> {
        T::parse_reply(reply)
            .err()
            .map(|error| error.issues()[0].kind())
    }
    let kinds = [
        kind::<Vec<u32>>("Example: [1, 2]\nAnswer: [7]"),
        kind::<Vec<u32>>("[]\nActually there is one: [7]"),
        kind::<Vec<String>>("[\"a\"]\nBetter is tags[\"b\"]"),
        kind::<Vec<Currency>>("[\"USD\"]\nOr [EUR], maybe."),
        kind::<u32>("42\nCorrection: 43"),
        kind::<u32>("42\nCorrection: 42.5"),
        kind::<bool>("true\nWait, no: false"),
        kind::<Currency>("\"USD\"\nOn reflection EUR is right."),
        kind::<Currency>("\"USD\"\nCorrection: eur"),
        kind::<Value>("{\"a\": 1}\nCorrection: 2"),
    ];
    assert_eq!(kinds, [Some(IssueKind::Ambiguous); 10]);
}

#[test]
fn what_does_not_fit_the_type_is_no_rival() {
    assert_eq!(
        parse::<Vec<String>>("As [1] says:\n[\"oak\"]"),
        Ok(json!(["oak"]))
    );
    assert_eq!(
        parse::<bool>("true\nSee the 2 lines on \"tides\"."),
        Ok(json!(true))
    );
    assert_eq!(
        parse::<Value>("Here are 2 \"facts\":\n{\"a\": 1}"),
        Ok(json!({"a": 1}))
    );
    assert_eq!(
        parse::<Step>("I put it in a Vec<Step> for <name>.\n<b>Next</b>: {\"action\": \"finish\"}"),
        Ok(json!({"action": "finish"}))
    );
}

#[test]
fn markers_inside_a_string_of_the_answer_are_text() {
    for (opener, closer) in KNOWN_MARKERS.into_iter().chain(UNKNOWN_MARKERS) {
        let edit = json!({"path": closer, "code": opener});
        assert_eq!(parse::<Edit>(&format!("Here:\n{edit}")), Ok(edit));
        assert_eq!(
            parse::<String>(&json!(closer).to_string()),
            Ok(json!(closer))
        );
    }
    let broken = r#"{"a": NaN, "b": "</think> [1, 2]"}"#;
    assert!(Value::parse_reply(broken).is_err());
}

/// At this size, anything quadratic would not finish.
#[test]
fn the_search_for_rivals_ends_on_degenerate_text() {
    let units = [
        "◁a▷",
        "◁",
        "assistantfinal",
        "<a>",
        "</a>",
        "</think>",
        "[A",
        "[a, ",
        "[(",
        "(",
        "f(x=",
        "字1",
        "“[\n",
        "x[\"",
        "'a ",
        "USD ",
        "{\\\"",
        "{\"k\": [1]} ",
        "{a: b, ",
        "1 ",
        "<think>1</think>",
        "<b>",
    ];
    for unit in units {
        let noise = unit.repeat(100_000 / unit.len());
        let reply = format!("{noise}\n[\"USD\"]\n{noise}");
        let list = parse::<Vec<Currency>>(&reply);
        assert!(list.is_err() || list == Ok(json!(["USD"])), "{unit}");
        let reply = format!("{noise}\n\"USD\"\n{noise}");
        for read in [parse::<Currency>(&reply), parse::<Value>(&reply)] {
            assert!(read.is_err() || read == Ok(json!("USD")), "{unit}");
        }
    }
}
