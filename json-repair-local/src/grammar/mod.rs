//! A JSON Schema as a grammar that says which tokens may come next.

mod bounds;
mod position;

use anyhow::{Context, Result, bail};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{SimpleVob, TokEnv};
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};

use self::position::Position;
use crate::vocabulary::Vocabulary;

/// Makes grammars for one vocabulary.
pub(crate) struct Compiler(ParserFactory);

impl Compiler {
    pub fn new(vocabulary: &Vocabulary) -> Result<Self> {
        let mut factory = ParserFactory::new_simple(vocabulary.env())?;
        // Its logs and its detailed errors quote the reply, which may be private.
        factory.quiet();
        factory.limits_mut().verbose_errors = false;
        Ok(Self(factory))
    }

    pub fn compile(&self, schema: &str) -> Result<Grammar> {
        // Properties keep their order, since llguidance turns on serde_json's `preserve_order`.
        let mut schema: Value = serde_json::from_str(schema).context("it is not JSON")?;
        match schema {
            Value::Object(_) => {}
            Value::Bool(true) => schema = json!({}),
            Value::Bool(false) => bail!("it allows no value"),
            _ => bail!("it is not an object"),
        }
        bounds::remove(&mut schema);
        schema["x-guidance"] = json!({
            // With one way to write the punctuation, it is filled in and not generated.
            "whitespace_flexible": false,
            "item_separator": ", ",
            "key_separator": ": ",
            // Otherwise `\u` can only spell control characters, and `\u00e9` is bent into one.
            "json_allow_general_unicode_escapes": true,
            // A rule that no grammar can state, such as `uniqueItems`, is left to the caller.
            "lenient": true,
        });
        let grammar = TopLevelGrammar::from_json_schema(schema);
        let parser = self.0.create_parser(grammar)?;
        Ok(Grammar {
            matcher: Matcher::new(Ok(parser)),
            env: self.0.tok_env().clone(),
            position: Position::Elsewhere,
        })
    }
}

/// A grammar, and how far a reply has come in it.
///
/// llguidance knows neither `\/` nor a slip such as `C:\Users`, and would make the model finish
/// some other escape. The reply would then be well formed and hold a character that nobody meant.
/// So after a backslash the model may go on as it likes, and the matcher is given a second
/// backslash that is not in the reply.
#[derive(Clone)]
pub(crate) struct Grammar {
    matcher: Matcher,
    env: TokEnv,
    position: Position,
}

impl Grammar {
    /// Whether the reply is whole, and nothing more is allowed.
    pub fn is_complete(&self) -> bool {
        self.matcher.is_stopped() && !self.matcher.is_error()
    }

    /// Whether the reply ends in a digit of a number.
    pub fn is_in_number(&self) -> bool {
        self.position == Position::InNumber
    }

    /// Moves past the tokens that have to come next, and returns them.
    pub fn fill_in(&mut self) -> Vec<u32> {
        let tokens = self.matcher.consume_ff_tokens();
        for &token in &tokens {
            self.advance_position(token);
        }
        tokens
    }

    /// The tokens that may come next.
    pub fn allowed(&mut self) -> Result<SimpleVob> {
        let mut allowed = self.matcher.compute_mask()?;
        if self.position == Position::InEscape && self.is_in_free_text(&allowed) {
            let mut past_escape = self.matcher.clone();
            past_escape.consume_token(self.backslash()?)?;
            for token in past_escape.compute_mask()?.iter() {
                // These two would make an escape of the backslash, and so move the string's end.
                let bytes = self.env.tok_trie().token(token);
                if !matches!(bytes, [b'"' | b'\\', ..]) {
                    allowed.allow_token(token);
                }
            }
        }
        Ok(allowed)
    }

    /// Moves past a token that was allowed.
    pub fn accept(&mut self, token: u32) -> Result<()> {
        if self.position == Position::InEscape && self.matcher.validate_tokens(&[token])? == 0 {
            self.matcher.consume_token(self.backslash()?)?;
        }
        self.matcher.consume_token(token)?;
        self.advance_position(token);
        Ok(())
    }

    fn advance_position(&mut self, token: u32) {
        for &byte in self.env.tok_trie().token(token) {
            self.position = self.position.after(byte);
        }
    }

    /// Whether an open escape may be of any kind. In a key or a choice, it must be the schema's.
    fn is_in_free_text(&self, allowed: &SimpleVob) -> bool {
        let trie = self.env.tok_trie();
        b"\\ntu".iter().all(|&letter| {
            let token = trie.token_id(&[letter]);
            token.is_some_and(|token| allowed.is_allowed(token))
        })
    }

    fn backslash(&self) -> Result<u32> {
        let token = self.env.tok_trie().token_id(b"\\");
        token.context("the vocabulary has no backslash")
    }
}
