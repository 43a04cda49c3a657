use fastrand::Rng;
use json_repair::{LlmOutput, Reader};
use json_repair_tests::seeds;
use serde_json::Value;

use json_repair_tests::cases::{cases, parse, parse_as};
use json_repair_tests::types::Invoice;
use json_repair_tests::writer;

#[test]
fn valid_json_reads_as_serde_json_reads_it() {
    for mut rng in seeds(3000) {
        let value = writer::value(&mut rng, 4);
        let json = if rng.bool() {
            value.to_string()
        } else {
            format!("{value:#}")
        };
        let read = Reader::new()
            .strict(rng.bool())
            .read::<Value>(&json)
            .unwrap_or_else(|error| panic!("{json}: {error}"));
        assert_eq!(
            read.value,
            serde_json::from_str::<Value>(&json).unwrap(),
            "{json}"
        );
        assert_eq!(read.fixes, [], "{json}");
    }
}

#[test]
fn floats_are_correctly_rounded() {
    for mut rng in seeds(5000) {
        let digits = |rng: &mut Rng, most| {
            (0..rng.usize(1..most))
                .map(|_| rng.digit(10))
                .collect::<String>()
        };
        let power = if rng.bool() {
            format!("e{}", rng.i32(-30..20))
        } else {
            String::new()
        };
        let text = format!(
            "{}.{}{power}",
            rng.u64(..) >> rng.u32(10..64),
            digits(&mut rng, 20)
        );
        assert_eq!(f64::parse_reply(&text), Ok(text.parse().unwrap()), "{text}");
        assert_eq!(
            f32::parse_reply(&text).ok(),
            text.parse().ok().filter(|single: &f32| single.is_finite()),
            "{text}"
        );
    }
}

#[test]
fn any_mix_of_recoverable_styles_reads_back_equal() {
    for mut rng in seeds(3000) {
        let (any, invoice) = (writer::object(&mut rng, 3), writer::invoice(&mut rng));
        let mut write = |value| {
            let json = writer::sloppy(&mut rng, value);
            writer::surrounded(&mut rng, &json)
        };
        let reply = write(&any);
        assert_eq!(parse::<Value>(&reply), Ok(any.clone()), "{reply}");
        let reply = write(&invoice);
        assert_eq!(parse::<Invoice>(&reply), Ok(invoice.clone()), "{reply}");
    }
}

#[test]
fn a_cut_reply_gives_an_error_or_the_whole_value() {
    for mut rng in seeds(150) {
        for (target, value) in [
            ("Any", writer::object(&mut rng, 3)),
            ("Invoice", writer::invoice(&mut rng)),
        ] {
            let json = if rng.bool() {
                value.to_string()
            } else {
                writer::sloppy(&mut rng, &value)
            };
            let reply = writer::surrounded(&mut rng, &json);
            for (cut, _) in reply.char_indices() {
                assert!(
                    parse_as(target, &reply[..cut])
                        .ok()
                        .is_none_or(|read| read == value),
                    "{}",
                    &reply[..cut]
                );
            }
        }
    }
}

#[test]
fn mangled_replies_never_panic() {
    let cases = cases();
    for mut rng in seeds(10_000) {
        let case = &cases[rng.usize(..cases.len())];
        let mut chars: Vec<char> = case.reply.chars().collect();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..=chars.len());
            let end = (at + rng.usize(..3)).min(chars.len());
            chars.splice(at..end, writer::text(&mut rng).chars().take(3));
        }
        let reply = String::from_iter(chars);
        if let Err(error) = parse_as(&case.target, &reply) {
            assert!(!error.issues().is_empty(), "{}: {reply}", case.id);
        }
    }
}
