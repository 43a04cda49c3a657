//! Examples are shown as the dialect asks for the value.

use json_repair::session::{Session, Step};
use json_repair::*;
use json_repair_tests::for_each_type;
use serde::Serialize;
use serde_json::{Value, json};

const DIALECTS: [Dialect; 5] = [
    Dialect::FULL,
    Dialect::OPENAI,
    Dialect::ANTHROPIC,
    Dialect::GEMINI,
    Dialect::GRAMMAR,
];

fn agrees_with_the_schema<T: LlmOutput + Serialize + Send>(samples: &[&str]) {
    let modes = DIALECTS.iter().flat_map(|dialect| {
        [
            ModeSupport::new(Mode::Schema, *dialect),
            ModeSupport::new(Mode::Tool, dialect.with_object_root()),
        ]
    });
    for support in modes.chain([ModeSupport::JSON, ModeSupport::PROMPT]) {
        for sample in samples {
            let value = T::parse_reply(sample).unwrap();
            let mut session = Session::<T>::new("text", &[support])
                .example("other", &value)
                .unwrap();
            let request = session.request().unwrap();
            let shown = &request.messages[2].text;
            let schema: Value = serde_json::from_str(request.schema().get()).unwrap();
            assert!(
                jsonschema::is_valid(&schema, &serde_json::from_str(shown).unwrap()),
                "{shown} in {schema}"
            );

            // A model that answers just as it was shown gives the value, with nothing to fix.
            let Ok(Step::Done(read)) = session.receive(Reply::new(shown)) else {
                panic!("{shown}")
            };
            assert_eq!(
                (json!(read), session.report().outcome()),
                (json!(value), Outcome::FirstTry),
                "{shown}"
            );
        }
    }
}

#[test]
fn an_example_passes_the_schema_and_reads_back_in_every_dialect() {
    #[derive(Serialize, serde::Deserialize, LlmOutput)]
    struct Sparse {
        #[llm(one_of = "red,blue")]
        colour: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tags: Vec<String>,
        price: rust_decimal::Decimal,
    }
    for_each_type!(agrees_with_the_schema);
    agrees_with_the_schema::<Sparse>(&[
        r#"{"price": 1.10}"#,
        r#"{"price": 2, "colour": "red", "tags": ["a"]}"#,
    ]);
}
