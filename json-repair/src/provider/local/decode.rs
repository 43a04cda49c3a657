//! Writes a reply token by token, running the network as seldom as it can.

use std::collections::VecDeque;

use anyhow::Result;
use llguidance::Matcher;

use super::draft::Drafter;
use super::network::{Cache, Network};
use super::sample;
use super::vocabulary::Vocabulary;

/// A long prompt is read in pieces of this many tokens, and can be abandoned between them.
const PIECE: usize = 64;

pub(super) enum Step {
    /// The next tokens of the reply. There are none while the prompt is being read.
    Wrote(Vec<u32>),
    Finished,
}

pub(super) struct Decoder<'a> {
    pub network: &'a Network,
    pub vocabulary: &'a Vocabulary,
    pub cache: &'a mut Cache,
    pub grammar: Option<Matcher>,
    pub temperature: f32,
    pub drafter: Drafter<'a>,
    /// The prompt and the reply so far.
    pub tokens: Vec<u32>,
    /// The logits that follow each of the cache's last tokens.
    pub logits: VecDeque<Vec<f32>>,
}

impl Decoder<'_> {
    /// Does at most one pass of the network. The context must have room for another token.
    pub fn step(&mut self) -> Result<Step> {
        if let Some(grammar) = &mut self.grammar {
            let forced = grammar.consume_ff_tokens();
            if !forced.is_empty() {
                self.drafter.forced(&forced);
                return Ok(self.write(forced));
            }
        }
        let Some(logits) = self.known_logits() else {
            self.run_network()?;
            return Ok(Step::Wrote(Vec::new()));
        };
        let allowed = self
            .grammar
            .as_mut()
            .map(Matcher::compute_mask)
            .transpose()?;
        let token = sample::pick(&logits, allowed.as_ref(), self.temperature)?;
        self.drafter.chose(token, allowed.as_ref());
        if self.vocabulary.ends_reply(token) {
            return Ok(Step::Finished);
        }
        if let Some(grammar) = &mut self.grammar {
            grammar.consume_token(token)?;
        }
        Ok(self.write(vec![token]))
    }

    /// Whether the grammar allows nothing more.
    pub fn is_finished(&self) -> bool {
        self.grammar
            .as_ref()
            .is_some_and(|grammar| grammar.is_stopped() && !grammar.is_error())
    }

    fn write(&mut self, tokens: Vec<u32>) -> Step {
        self.tokens.extend(&tokens);
        Step::Wrote(tokens)
    }

    /// The logits for the next token, if the last pass came this far by the same tokens.
    fn known_logits(&mut self) -> Option<Vec<f32>> {
        let ahead = self.cache.tokens().strip_prefix(&self.tokens[..])?.len();
        let passed = self.logits.len().checked_sub(ahead + 1)?;
        self.logits.drain(..=passed).next_back()
    }

    fn run_network(&mut self) -> Result<()> {
        self.logits.clear();
        let known = self.cache.rewind_before(&self.tokens);
        let unread = &self.tokens[known..];
        if unread.len() > PIECE {
            self.network.forward(self.cache, &unread[..PIECE], 0)?;
            return Ok(());
        }
        let mut draft = self.drafter.draft(self.grammar.as_ref(), unread.len())?;
        draft.truncate(self.network.context() - self.tokens.len());
        self.logits = self
            .network
            .forward(self.cache, &[unread, &draft].concat(), draft.len() + 1)?
            .into();
        Ok(())
    }
}
