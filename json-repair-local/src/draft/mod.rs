//! Guesses how a reply goes on, so that one pass of the network can confirm several tokens.
//!
//! An extraction mostly copies from its source, or does what it did before at the same point of the
//! same field. A wrong guess costs a little time; the network still chooses every token.

mod copy;
mod habits;

use anyhow::Result;
use llguidance::toktrie::SimpleVob;

use self::copy::{Quote, Source};
pub(crate) use self::habits::Habits;
use self::habits::{Move, Situation};
use crate::grammar::Grammar;
use crate::sample::is_allowed;
use crate::vocabulary::Vocabulary;

/// Drafting stops at this many tokens.
const LONGEST_DRAFT: usize = 16;
/// Drafting stops when the chance that every guess is right falls this low.
const LEAST_CHANCE: f32 = 0.1;
/// A value's opening quote and first token have habits of their own. The later tokens share theirs.
const STEPS_TOLD_APART: usize = 2;
/// This many of the tokens before a value are enough to tell which field it is.
const FIELD_TOKENS: usize = 3;

pub(crate) struct Drafter<'a> {
    vocabulary: &'a Vocabulary,
    habits: Habits,
    source: Source<'a>,
    place: Place,
}

impl<'a> Drafter<'a> {
    pub fn new(source: &str, vocabulary: &'a Vocabulary, habits: Habits) -> Self {
        Self {
            vocabulary,
            habits,
            source: Source::new(source, vocabulary),
            place: Place::default(),
        }
    }

    /// Notes tokens that the grammar filled in.
    pub fn note_forced(&mut self, tokens: &[u32]) {
        self.place.pass_forced(tokens);
    }

    /// Learns from the token that the model chose among the `allowed` ones.
    pub fn note_chosen(&mut self, token: u32, allowed: Option<&SimpleVob>) {
        let quote = self.next_quote(&self.place, allowed);
        let made = match quote {
            Some(quote) if quote.token == token => Move::Copy,
            _ => Move::Write(token),
        };
        self.habits.record(self.place.situation(quote), made);
        self.place.pass_chosen(token, quote, self.vocabulary);
    }

    /// The tokens that are worth adding to a pass that has to read `unread` tokens anyway. The
    /// pass is shared by `sharers` replies, this one included.
    pub fn draft(&self, grammar: Option<&Grammar>, unread: usize, sharers: usize) -> Vec<u32> {
        let pass_cost = |tokens| pass_cost(tokens, sharers);
        let mut grammar = grammar.cloned();
        let mut place = self.place.clone();
        let mut tokens = Vec::new();
        let mut chance = 1.0;
        let mut gain = 0.0;
        let mut best_gain = 0.0;
        let mut best_length = 0;
        while tokens.len() < LONGEST_DRAFT && chance > LEAST_CHANCE {
            // If the grammar fails on a guess, the real token will show whether that matters.
            let Ok(Some(guess)) = self.guess(&mut place, grammar.as_mut()) else {
                break;
            };
            // A guess makes this pass longer. If it is right, it saves a pass of its own.
            chance *= guess.chance;
            let length = unread + tokens.len();
            let added_cost = pass_cost(length + guess.tokens.len()) - pass_cost(length);
            gain += chance * pass_cost(guess.tokens.len()) - added_cost;
            tokens.extend(guess.tokens);
            if gain > best_gain {
                best_gain = gain;
                best_length = tokens.len();
            }
        }
        tokens.truncate(best_length);
        tokens
    }

    /// Guesses the next token, and moves `place` and `grammar` past it. The end of a reply is never
    /// guessed, since no pass follows it that could be saved.
    fn guess(&self, place: &mut Place, mut grammar: Option<&mut Grammar>) -> Result<Option<Guess>> {
        let allowed = grammar.as_deref_mut().map(Grammar::allowed).transpose()?;
        let quote = self.next_quote(place, allowed.as_ref());
        let (likeliest, chance) = self.habits.likeliest(&place.situation(quote));
        let token = match (likeliest, quote) {
            (Move::Write(token), _) => token,
            (Move::Copy, Some(quote)) => quote.token,
            (Move::Copy, None) => return Ok(None),
        };
        if !is_allowed(token, allowed.as_ref()) || self.vocabulary.ends_reply(token) {
            return Ok(None);
        }
        place.pass_chosen(token, quote, self.vocabulary);

        let mut tokens = vec![token];
        if let Some(grammar) = grammar {
            grammar.accept(token)?;
            let forced = grammar.fill_in();
            if grammar.is_complete() {
                return Ok(None);
            }
            place.pass_forced(&forced);
            tokens.extend(forced);
        }
        Ok(Some(Guess { tokens, chance }))
    }

    fn next_quote(&self, place: &Place, allowed: Option<&SimpleVob>) -> Option<Quote> {
        self.source
            .continuation(&place.value, place.cursor, allowed)
    }
}

struct Guess {
    /// The guessed token, and those that the grammar fills in after it.
    tokens: Vec<u32>,
    chance: f32,
}

/// Where a reply stands.
#[derive(Clone, Default)]
struct Place {
    /// The last tokens that the grammar filled in, which hold the field's name.
    field: Vec<u32>,
    /// How many tokens the model has chosen since.
    steps: usize,
    /// Their text.
    value: Vec<u8>,
    /// Where in the source the last copied token ended.
    cursor: usize,
}

impl Place {
    fn pass_forced(&mut self, tokens: &[u32]) {
        if tokens.is_empty() {
            return;
        }
        let field_start = tokens.len().saturating_sub(FIELD_TOKENS);
        self.field = tokens[field_start..].to_vec();
        self.steps = 0;
        self.value.clear();
    }

    fn pass_chosen(&mut self, token: u32, quote: Option<Quote>, vocabulary: &Vocabulary) {
        self.steps += 1;
        self.value.extend(vocabulary.bytes(token));
        if let Some(quote) = quote
            && quote.token == token
        {
            self.cursor = quote.end;
        }
    }

    fn situation(&self, quote: Option<Quote>) -> Situation {
        Situation {
            field: self.field.clone(),
            steps: self.steps.min(STEPS_TOLD_APART),
            quote: quote.map(|quote| quote.kind),
        }
    }
}

/// One reply's part of the time of a pass, in units of one token of a long prompt.
fn pass_cost(tokens: usize, sharers: usize) -> f32 {
    const READING_WEIGHTS: usize = 5;
    const TOKENS_THAT_COST_DOUBLE: usize = 4;
    let shared = READING_WEIGHTS + tokens.min(TOKENS_THAT_COST_DOUBLE);
    tokens as f32 + shared as f32 / sharers as f32
}
