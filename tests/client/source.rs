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
