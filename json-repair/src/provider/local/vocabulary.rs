//! Text to tokens and back.

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Result, ensure};
use llguidance::toktrie::TokEnv;
use toktrie_hf_tokenizers::ByteTokenizer;

pub(super) struct Vocabulary {
    env: TokEnv,
    end_tokens: Vec<u32>,
    /// Finds the text of any special token, by its index in `special_ids`.
    special_text: AhoCorasick,
    special_ids: Vec<u32>,
}

impl Vocabulary {
    /// A reply ends at any of `end_tokens` or at the token `end_text`. `size` is the network's.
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
        let inner = &mut tokenizer.hf_tokenizer;
        end_tokens.extend(end_text.and_then(|text| inner.token_to_id(text)));
        end_tokens.extend(info.tok_end_of_turn);
        end_tokens.retain(|&token| token < info.vocab_size);
        ensure!(
            !end_tokens.is_empty(),
            "the model names no token that ends a reply"
        );

        // Markers such as Qwen's `<tool_call>` steer the model too, though not flagged as special.
        let mut special_ids = Vec::new();
        let mut specials = Vec::new();
        for (id, token) in inner.get_added_tokens_decoder() {
            if token.special || (token.content.starts_with('<') && token.content.ends_with('>')) {
                special_ids.push(id);
                specials.push(token.special(true));
            }
        }
        inner.add_special_tokens(&specials);
        inner.set_encode_special_tokens(true);
        inner
            .with_padding(None)
            .with_truncation(None)
            .map_err(anyhow::Error::from_boxed)?;
        tokenizer.set_eos_tokens(&end_tokens);

        let texts = specials.iter().map(|token| &token.content);
        let special_text = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(texts)?;
        Ok(Self {
            env: tokenizer.into_tok_env(Some(size))?,
            end_tokens,
            special_text,
            special_ids,
        })
    }

    pub fn env(&self) -> &TokEnv {
        &self.env
    }

    pub fn ends_reply(&self, token: u32) -> bool {
        self.end_tokens.contains(&token)
    }

    /// Encodes `markup`, where the text of a special token is that token. The stretches between
    /// them pass through `fill`, and whatever it returns stays plain text.
    pub fn encode(&self, markup: &str, fill: impl Fn(&str) -> String) -> Vec<u32> {
        let (mut tokens, mut start) = (Vec::new(), 0);
        for special in self.special_text.find_iter(markup) {
            tokens.extend(self.env.tokenize(&fill(&markup[start..special.start()])));
            tokens.push(self.special_ids[special.pattern()]);
            start = special.end();
        }
        tokens.extend(self.env.tokenize(&fill(&markup[start..])));
        tokens
    }

    /// The bytes of a token, which may be part of a character.
    pub fn bytes(&self, token: u32) -> Vec<u8> {
        self.env.tok_trie().decode(&[token])
    }
}
