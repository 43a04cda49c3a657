//! A JSON Schema as a grammar that says which tokens may come next.

use anyhow::{Context, Result, bail};
use llguidance::api::TopLevelGrammar;
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};

use super::vocabulary::Vocabulary;

pub(super) struct Compiler(ParserFactory);

impl Compiler {
    pub fn new(vocabulary: &Vocabulary) -> Result<Self> {
        let mut factory = ParserFactory::new_simple(vocabulary.env())?;
        // Its logs and detailed errors quote the reply.
        factory.quiet().limits_mut().verbose_errors = false;
        Ok(Self(factory))
    }

    pub fn compile(&self, schema: &str) -> Result<Matcher> {
        // Properties keep their order, since llguidance turns on serde_json's `preserve_order`.
        let mut schema: Value = serde_json::from_str(schema).context("the schema is not JSON")?;
        if schema == true {
            schema = json!({});
        }
        let Some(keywords) = schema.as_object_mut() else {
            bail!("the schema allows no value")
        };
        let options = json!({
            // With one way to write the punctuation, it is filled in and not generated.
            "whitespace_flexible": false,
            "item_separator": ", ",
            "key_separator": ": ",
            // The reader takes `\b` and `\f` for a lost backslash.
            "json_allowed_escapes": "nrt\\\"u",
            // A rule that no grammar can state, such as `uniqueItems`, is left to the checks.
            "lenient": true,
        });
        keywords.insert("x-guidance".into(), options);
        let parser = self
            .0
            .create_parser(TopLevelGrammar::from_json_schema(schema));
        Ok(Matcher::new(Ok(
            parser.context("the schema cannot be made into a grammar")?
        )))
    }
}
