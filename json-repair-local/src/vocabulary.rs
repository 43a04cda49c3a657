//! Text to tokens and back.

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Result, ensure};
use llguidance::toktrie::TokEnv;
use toktrie_hf_tokenizers::ByteTokenizer;

pub(crate) struct Vocabulary {
    env: TokEnv,
    end_tokens: Vec<u32>,
    specials: Specials,
}

impl Vocabulary {
    /// A reply ends at any of `end_tokens`, or at the token that `end_text` spells. `size` is the
    /// number of tokens that the network scores, which may be more than the tokenizer has.
    pub fn new(
        tokenizer_json: &str,
        mut end_tokens: Vec<u32>,
        end_text: Option<&str>,
        size: usize,
    ) -> Result<Self> {
        let mut tokenizer = ByteTokenizer::from_json_bytes(tokenizer_json.as_bytes())?;
        let info = tokenizer.tokrx_info();
        ensure!(
            info.vocab_size as usize <= size,
            "the tokenizer has {} tokens, but the weights have {size}",
            info.vocab_size
        );

        if let Some(text) = end_text {
            end_tokens.extend(tokenizer.hf_tokenizer.token_to_id(text));
        }
        end_tokens.extend(info.tok_end_of_turn);
        end_tokens.retain(|&token| token < info.vocab_size);
        ensure!(
            !end_tokens.is_empty(),
            "the model names no token that ends a reply"
        );
        tokenizer.set_eos_tokens(&end_tokens);

        // Some tokenizers are saved with these turned on, and would change a text's length.
        tokenizer.hf_tokenizer.with_padding(None);
        let untruncated = tokenizer.hf_tokenizer.with_truncation(None);
        untruncated.map_err(anyhow::Error::from_boxed)?;

        let specials = Specials::take_from(&mut tokenizer)?;
        Ok(Self {
            env: tokenizer.into_tok_env(Some(size))?,
            end_tokens,
            specials,
        })
    }

    /// The vocabulary as llguidance takes it.
    pub fn env(&self) -> &TokEnv {
        &self.env
    }

    pub fn ends_reply(&self, token: u32) -> bool {
        self.end_tokens.contains(&token)
    }

    /// Encodes `markup`, where the text of a special token is that token. The stretches between
    /// them pass through `fill`, and whatever it returns stays plain text.
    pub fn encode(&self, markup: &str, fill: impl Fn(&str) -> String) -> Vec<u32> {
        let encode_plain = |stretch: &str| self.env.tokenize(&fill(stretch));
        let mut tokens = Vec::new();
        let mut start = 0;
        for special in self.specials.finder.find_iter(markup) {
            tokens.extend(encode_plain(&markup[start..special.start()]));
            tokens.push(self.specials.tokens[special.pattern()]);
            start = special.end();
        }
        tokens.extend(encode_plain(&markup[start..]));
        tokens
    }

    /// The bytes of a token, which may be part of a character.
    pub fn bytes(&self, token: u32) -> Vec<u8> {
        self.env.tok_trie().decode(&[token])
    }
}

/// The tokens that steer the model, such as the one that ends a turn.
struct Specials {
    tokens: Vec<u32>,
    /// Finds the text of any of them, and gives its index in `tokens`.
    finder: AhoCorasick,
}

impl Specials {
    /// Lists the special tokens, and has `tokenizer` treat their text as plain from now on.
    fn take_from(tokenizer: &mut ByteTokenizer) -> Result<Self> {
        let tokenizer = &mut tokenizer.hf_tokenizer;
        let mut tokens = Vec::new();
        let mut entries = Vec::new();
        for (token, entry) in tokenizer.get_added_tokens_decoder() {
            // Markers such as `<tool_call>` steer the model too, though they are not flagged.
            let is_marker = entry.content.starts_with('<') && entry.content.ends_with('>');
            if entry.special || is_marker {
                tokens.push(token);
                entries.push(entry.special(true));
            }
        }
        tokenizer.add_special_tokens(&entries);
        tokenizer.set_encode_special_tokens(true);

        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(entries.iter().map(|entry| &entry.content))?;
        Ok(Self { tokens, finder })
    }
}
