//! Writes a reply token by token, running the network as seldom as it can.

use std::collections::VecDeque;

use anyhow::Result;

use crate::draft::{Drafter, Habits};
use crate::grammar::Grammar;
use crate::load::Model;
use crate::network::{Cache, Reading};
use crate::request::Request;
use crate::sample::{Candidates, Choice};

/// A long prompt is read in pieces of this many tokens, and can be abandoned between them.
const PIECE: usize = 64;

/// What one step did.
pub(crate) enum Step {
    /// Nothing more can be written until the network has read [`Decoder::reading`].
    NeedsPass,
    /// These are the next tokens of the reply.
    Wrote(Vec<Choice>),
    /// The model ended the reply.
    Ended,
}

pub(crate) struct Decoder<'a> {
    model: &'a Model,
    temperature: f32,
    /// How many alternatives each token lists, if probabilities are asked for.
    alternatives: Option<usize>,
    cache: Cache,
    grammar: Option<Grammar>,
    drafter: Drafter<'a>,
    /// Whether the source has a number such as `1,250`, which the model may copy as it stands.
    source_has_comma_number: bool,
    /// The prompt and the reply so far.
    tokens: Vec<u32>,
    /// The logits that follow each of the cache's last tokens.
    logits: VecDeque<Vec<f32>>,
}

impl<'a> Decoder<'a> {
    pub fn new(
        model: &'a Model,
        request: &Request,
        prompt: Vec<u32>,
        grammar: Option<Grammar>,
        cache: Cache,
        habits: Habits,
    ) -> Self {
        Self {
            model,
            temperature: request.temperature,
            alternatives: request.token_probabilities,
            cache,
            grammar,
            drafter: Drafter::new(request.source(), &model.vocabulary, habits),
            source_has_comma_number: has_comma_between_digits(request.source()),
            tokens: prompt,
            logits: VecDeque::new(),
        }
    }

    /// Whether the grammar allows nothing more.
    pub fn is_complete(&self) -> bool {
        self.grammar.as_ref().is_some_and(Grammar::is_complete)
    }

    /// How many tokens the prompt and the reply have so far.
    pub fn length(&self) -> usize {
        self.tokens.len()
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    pub fn into_cache(self) -> Cache {
        self.cache
    }

    /// Writes what can be written. The context must have room for another token.
    pub fn step(&mut self) -> Result<Step> {
        if let Some(grammar) = &mut self.grammar {
            let forced = grammar.fill_in();
            if !forced.is_empty() {
                return Ok(self.write_forced(&forced));
            }
        }
        match self.take_next_logits() {
            Some(logits) => self.choose(&logits),
            None => Ok(Step::NeedsPass),
        }
    }

    fn write_forced(&mut self, tokens: &[u32]) -> Step {
        self.drafter.note_forced(tokens);
        self.tokens.extend(tokens);
        let choices = tokens
            .iter()
            .map(|&token| Choice::forced(token, self.alternatives));
        Step::Wrote(choices.collect())
    }

    /// Every token that is not forced is chosen here, whether or not it was drafted.
    fn choose(&mut self, logits: &[f32]) -> Result<Step> {
        let comma = self.comma_within_number(logits)?;
        if comma.is_some() {
            // The grammar would end the number here, and `1,250` would pass for a well-formed 1.
            // So the model finishes the reply without it, and the caller sees what was meant.
            self.grammar = None;
        }
        let allowed = self.grammar.as_mut().map(Grammar::allowed).transpose()?;
        let candidates = Candidates::new(logits, allowed.as_ref());
        let token = match comma {
            Some(comma) => comma,
            None => candidates.pick(self.temperature)?,
        };
        self.drafter.note_chosen(token, allowed.as_ref());
        if self.model.vocabulary.ends_reply(token) {
            return Ok(Step::Ended);
        }
        if let Some(grammar) = &mut self.grammar {
            grammar.accept(token)?;
        }
        self.tokens.push(token);
        let odds = self.alternatives.map(|count| candidates.odds(token, count));
        Ok(Step::Wrote(vec![Choice { token, odds }]))
    }

    /// The comma's token, if the model wants to go on with a number by a comma and more digits.
    /// Finding that out takes a pass, so it is only done where the source gives cause.
    fn comma_within_number(&mut self, logits: &[f32]) -> Result<Option<u32>> {
        let is_in_number = self.grammar.as_ref().is_some_and(Grammar::is_in_number);
        if !is_in_number || !self.source_has_comma_number {
            return Ok(None);
        }
        let vocabulary = &self.model.vocabulary;
        let wanted = favourite(logits)?;
        if vocabulary.bytes(wanted) != b"," {
            return Ok(None);
        }
        let with_comma = [&self.tokens[..], &[wanted]].concat();
        let known = self.cache.rewind_before(&with_comma);
        let network = &self.model.network;
        network.forward(&mut [self.reading_of(with_comma[known..].to_vec(), 1)])?;
        let following = vocabulary.bytes(favourite(&self.logits[0])?);
        if following.first().is_some_and(u8::is_ascii_digit) {
            return Ok(Some(wanted));
        }
        Ok(None)
    }

    /// The logits for the next token, if the last pass came this far by the same tokens.
    fn take_next_logits(&mut self) -> Option<Vec<f32>> {
        let drafted_ahead = self.cache.tokens().strip_prefix(&self.tokens[..])?;
        let outdated = self.logits.len().checked_sub(drafted_ahead.len() + 1)?;
        self.logits.drain(..outdated);
        self.logits.pop_front()
    }

    /// What the network should read next, in a pass that `sharers` replies share.
    pub fn reading(&mut self, sharers: usize) -> Reading<'_> {
        let known = self.cache.rewind_before(&self.tokens);
        let unread = &self.tokens[known..];
        if unread.len() > PIECE {
            return self.reading_of(unread[..PIECE].to_vec(), 0);
        }
        let grammar = self.grammar.as_ref();
        let mut draft = self.drafter.draft(grammar, unread.len(), sharers);
        draft.truncate(self.model.network.context() - self.tokens.len());
        self.reading_of([unread, &draft].concat(), draft.len() + 1)
    }

    fn reading_of(&mut self, tokens: Vec<u32>, wanted: usize) -> Reading<'_> {
        self.logits.clear();
        Reading {
            cache: &mut self.cache,
            tokens,
            wanted,
            logits: &mut self.logits,
        }
    }
}

/// The token that the model would write with no grammar.
fn favourite(logits: &[f32]) -> Result<u32> {
    Candidates::new(logits, None).pick(0.0)
}

fn has_comma_between_digits(text: &str) -> bool {
    let mut triples = text.as_bytes().windows(3);
    triples.any(|triple| matches!(triple, [b'0'..=b'9', b',', b'0'..=b'9']))
}
