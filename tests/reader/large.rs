//! Long and repetitive input, where the reader and the search take their short cuts.

use std::collections::BTreeMap;

use fastrand::Rng;
use json_repair::{LlmOutput, Reader};
use json_repair_tests::seeds;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize, LlmOutput)]
struct Quote {
    #[llm(verbatim)]
    words: String,
}

fn is_quotable(words: &str, source: &str) -> bool {
    let reply = json!({"words": words}).to_string();
    let read = Reader::new().read_with_source::<Quote>(&reply, source);
    read.is_ok_and(|read| read.value.words == words)
}

fn common_word(rng: &mut Rng) -> &'static str {
    ["row", "row", "row", "Row", "seat", "seat", "über"][rng.usize(..7)]
}

#[test]
fn a_quotation_of_common_words_passes_only_if_the_text_has_it() {
    for mut rng in seeds(150) {
        let text: Vec<_> = (0..600).map(|_| common_word(&mut rng)).collect();
        let len = [1, 2, 5, 8, 40][rng.usize(..5)];
        let start = [0, text.len() - len, rng.usize(..text.len() - len)][rng.usize(..3)];
        let mut quotation = text[start..start + len].to_vec();
        quotation[rng.usize(..len)] = common_word(&mut rng);

        let is_there = text.windows(len).any(|words| words == quotation);
        let source = text.join([" ", "\r\n"][rng.usize(..2)]);
        let quotation = quotation.join(" ");
        assert_eq!(is_quotable(&quotation, &source), is_there, "{quotation}");
    }
}

#[test]
fn a_quotation_never_starts_or_ends_inside_a_number() {
    for (source, piece) in [
        ("paid 1,250 in all", "250 in all"),
        ("paid 1,250 in all", "paid 1"),
        ("paid 1\u{a0}250 in all", "paid 1"),
        ("paid ١,٢٥٠ in all", "paid ١"),
        ("a change of -$.75 a share", "$.75 a share"),
        ("a change of −5 points", "5 points"),
    ] {
        assert!(is_quotable(source, source), "{source}");
        assert!(!is_quotable(piece, source), "{piece} in {source}");
    }
}

#[test]
fn a_repeated_key_is_noticed_in_maps_of_any_size_one_after_another() {
    type Nested = BTreeMap<String, BTreeMap<String, usize>>;
    for mut rng in seeds(300) {
        let most = 1 << rng.usize(1..10);
        let count = rng.usize(1..most);
        let mut entries: Vec<_> = (0..count).map(|n| format!("k{n}: {n}")).collect();
        let whole = entries.join(", ");
        let has_conflict = rng.bool();
        let key = rng.usize(..count);
        let again = format!("\"k{key}\": {}", key + usize::from(has_conflict));
        entries.insert(rng.usize(..=count), again);
        let reply = format!("{{k0: {{{whole}}}, k1: {{{}}}}}", entries.join(", "));

        // A reply that breaks off leaves its keys behind, which the next one must not see.
        assert!(Nested::parse_reply(format!("{{k0: {{{whole}, oops}}}}")).is_err());
        let sizes = Nested::parse_reply(&reply).map(|maps| [maps["k0"].len(), maps["k1"].len()]);
        assert_eq!(sizes.ok(), (!has_conflict).then_some([count; 2]), "{reply}");
    }
}

#[test]
fn an_integer_is_taken_only_if_its_type_holds_it() {
    for mut rng in seeds(2000) {
        let digits: String = (0..rng.usize(1..23)).map(|_| rng.digit(10)).collect();
        let reply = format!("[{digits}{}]", ["", " ", "\n        "][rng.usize(..3)]);
        let wide = serde_json::from_str::<Vec<u64>>(&reply);
        assert_eq!(Vec::parse_reply(&reply).ok(), wide.ok(), "{reply}");
        let narrow = serde_json::from_str::<Vec<i16>>(&reply);
        assert_eq!(Vec::parse_reply(&reply).ok(), narrow.ok(), "{reply}");
    }
}
