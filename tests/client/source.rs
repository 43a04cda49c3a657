//! What counts as being in the source.

use json_repair::*;
use json_repair_tests::seeds;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize, LlmOutput)]
struct Words(#[llm(verbatim)] String);

fn has_words(source: &str, words: &str) -> bool {
    let read = Reader::new().read_with_source::<Words>(&json!(words).to_string(), source);
    read.is_ok_and(|read| read.value.0 == words)
}

#[test]
fn verbatim_text_is_whole_tokens() {
    for (source, present, absent) in [
        (
            "Total 1250",
            &["1250", "Total 1250"][..],
            &["", " ", "250", "125", "total", "Tot"][..],
        ),
        (
            "Total 1,250.50.",
            &["1,250.50", "1,250.50."],
            &["250", "1,250", "50", "1", "250.50"],
        ),
        (
            "Balance -500 EUR",
            &["-500 EUR", "EUR"],
            &["500 EUR", "500"],
        ),
        (
            "Owed: −$500, or .75",
            &["−$500", ".75"],
            &["$500", "500", "75"],
        ),
        (
            "PO-310, pages 10-20",
            &["PO-310", "310", "20"],
            &["PO-31", "PO 310"],
        ),
        ("a category", &["a category"], &["cat", "a cat"]),
        (
            "500mg at EUR12, code A1B2",
            &["500", "mg", "12", "A1B2"],
            &["A1", "B2", "50"],
        ),
        ("version 1.2.3", &["1.2.3"], &["1.2", "2.3"]),
        ("tea,2,3.50,x", &["2", "3.50", "tea"], &["3", "50"]),
        (
            "Ada\r\n  Lovelace (née Byron)",
            &["Ada Lovelace", "(née Byron)"],
            &["Ada, Lovelace", "[née Byron]"],
        ),
        ("C++ and C#, 5 €", &["C++", "C#", "€", "5 €"], &["C--", "$"]),
        (
            "他在北京工作了12年",
            &["北京", "12", "12年"],
            &["南京", "2年"],
        ),
        ("Jose\u{301} came", &["Jose\u{301}"], &["Jose"]),
    ] {
        for words in present {
            assert!(has_words(source, words), "{words:?} is in {source:?}");
        }
        for words in absent {
            assert!(!has_words(source, words), "{words:?} is not in {source:?}");
        }
    }
}

#[test]
fn any_run_of_whole_words_is_found_and_nothing_that_the_text_lacks() {
    let pieces = [
        "Ada", "é", "ß", "12", "3.5", "-7", "1,000", "(", ")", "\"", "$", "%", "北", "京", "😀",
        "x-y", ".",
    ];
    for mut rng in seeds(2000) {
        let words: Vec<String> = (0..8)
            .map(|_| {
                (0..rng.usize(1..3))
                    .map(|_| rng.choice(pieces).unwrap())
                    .collect()
            })
            .collect();
        let source = words.join(rng.choice([" ", "\n", " \r\n"]).unwrap());
        let first = rng.usize(..8);
        let run = words[first..=rng.usize(first..8)].join(" ");
        assert!(has_words(&source, &run), "{run:?} is in {source:?}");

        let other: String = (0..rng.usize(1..4))
            .map(|_| rng.choice(pieces).unwrap())
            .collect();
        assert!(
            source.contains(&other) || !has_words(&source, &other),
            "{other:?} is not in {source:?}"
        );
    }
}

#[derive(Deserialize, LlmOutput)]
struct Said<T>(#[llm(verbatim)] T);

fn says<T: LlmOutput>(source: &str, json: &str) -> bool {
    let read = Reader::new().read_with_source::<Said<T>>(json, source);
    read.map(|read| read.value.0).is_ok()
}

#[test]
fn a_number_is_found_in_any_spelling() {
    for (source, present, absent) in [
        (
            "1.262,50 €",
            &["1262.5"][..],
            &["1.262", "262.5", "50", "126250"][..],
        ),
        (
            "$1,262.50 or 1'000 or 1,00,000",
            &["1262.5", "1000", "100000"],
            &["262.5", "1"],
        ),
        ("1,250", &["1250", "1.25"], &["250", "1"]),
        ("2 500 lamps", &["2500", "2", "500"], &["25"]),
        (
            "RM28.70, 0.500 kg, .75",
            &["28.7", "0.5", "0.75"],
            &["28", "500", "75"],
        ),
        (
            "owed -500, -$7 and (12)",
            &["-500", "-7", "-12", "12"],
            &["500", "7"],
        ),
        (
            "PO-310, 10-20, on 25.09.2017",
            &["310", "20", "9", "2017"],
            &["-310", "-20", "25.09"],
        ),
        (
            "15% of 1.5k, or 2 million",
            &["15", "0.15", "1500", "2000000"],
            &["150", "1000000"],
        ),
        (
            "twenty-one, two dozen, a hundred and five",
            &["21", "24", "105"],
            &["20", "1", "5"],
        ),
        ("气温-5度，售价3.5万元", &["-5", "35000"], &["3500", "-3.5"]),
        ("two three", &["2", "3"], &["5"]),
        ("٤٢ و １２", &["42", "12"], &["4"]),
    ] {
        for number in present {
            assert!(says::<f64>(source, number), "{number} is in {source:?}");
        }
        for number in absent {
            assert!(
                !says::<f64>(source, number),
                "{number} is not in {source:?}"
            );
        }
    }
}

#[test]
fn a_date_or_time_is_found_in_any_spelling() {
    use jiff::civil::{Date, DateTime, Time};
    for source in [
        "2026-03-25",
        "25/03/2026",
        "3/25/26",
        "25.03.2026",
        "the 25th of March, 2026",
        "Mar. 25, 2026",
        "25-MAR-26",
        "25 de marzo de 2026",
        "25. März 2026",
        "2026年3月25日",
        "20260325",
        "#0001 25/03/2026 13:30-R",
        "March 25",
    ] {
        assert!(says::<Date>(source, r#""2026-03-25""#), "{source}");
        assert!(
            !says::<Date>(source, r#""2026-03-02""#) && !says::<Date>(source, r#""2026-05-25""#),
            "{source}"
        );
    }
    assert!(!says::<Date>("25 March 2025", r#""2026-03-25""#));
    assert!(
        says::<Time>("at 2:30 p.m.", r#""14:30:00""#)
            && !says::<Time>("at 2:30 p.m.", r#""02:30:00""#)
    );
    let meeting = r#""2026-03-25T14:00:00""#;
    assert!(
        says::<DateTime>("25 March 2026 at 2pm", meeting)
            && !says::<DateTime>("25 March 2026 at 3pm", meeting)
    );
}
