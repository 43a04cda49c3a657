//! Guesses how a reply goes on, so that one pass of the network can confirm several tokens.
//!
//! An extraction mostly copies from its source, or does what it did before at the same point of the
//! same field. A wrong guess costs a little time; the network still chooses every token.

mod copy;
mod habits;

use anyhow::Result;
use llguidance::Matcher;
use llguidance::toktrie::SimpleVob;

use self::copy::{Quote, Source};
pub(super) use self::habits::Habits;
use self::habits::{Move, Situation};
use super::vocabulary::Vocabulary;

/// Drafting stops at this many tokens, or when the chance that all are right falls this low.
const LONGEST: usize = 16;
const LEAST_CHANCE: f32 = 0.1;
/// A value's opening quote and first token have habits of their own. The later tokens share theirs.
const STEPS_TOLD_APART: usize = 2;
/// This many of the tokens before a value are enough to tell which field it is.
const FIELD_TOKENS: usize = 3;

pub(super) struct Drafter<'a> {
    vocabulary: &'a Vocabulary,
    habits: &'a mut Habits,
    source: Source<'a>,
    place: Place,
}

/// Where a reply stands.
#[derive(Clone, Default)]
struct Place {
    /// The last tokens that the grammar forced, which hold the field's name.
    field: Vec<u32>,
    /// How many tokens the model has chosen since.
    steps: usize,
    /// Their text.
    value: Vec<u8>,
    /// Where in the source the last copied token ended.
    cursor: usize,
}

impl Place {
    fn force(&mut self, tokens: &[u32]) {
        if !tokens.is_empty() {
            *self = Self {
                field: tokens[tokens.len().saturating_sub(FIELD_TOKENS)..].to_vec(),
                cursor: self.cursor,
                ..Self::default()
            };
        }
    }

    fn choose(&mut self, token: u32, copy: Option<Quote>, vocabulary: &Vocabulary) {
        self.steps += 1;
        self.value.extend(vocabulary.bytes(token));
        if let Some(copy) = copy.filter(|copy| copy.token == token) {
            self.cursor = copy.end;
        }
    }
}

impl<'a> Drafter<'a> {
    pub fn new(source: &'a str, vocabulary: &'a Vocabulary, habits: &'a mut Habits) -> Self {
        Self {
            vocabulary,
            habits,
            source: Source::new(source, vocabulary),
            place: Place::default(),
        }
    }

    /// Notes tokens that the grammar forced.
    pub fn forced(&mut self, tokens: &[u32]) {
        self.place.force(tokens);
    }

    /// Learns from the token that the model chose among the `allowed` ones.
    pub fn chose(&mut self, token: u32, allowed: Option<&SimpleVob>) {
        let (situation, copy) = self.survey(&self.place, allowed);
        let copied = copy.is_some_and(|copy| copy.token == token);
        self.habits.record(
            situation,
            if copied {
                Move::Copy
            } else {
                Move::Write(token)
            },
        );
        self.place.choose(token, copy, self.vocabulary);
    }

    /// The tokens that are worth adding to a pass of `unread` tokens.
    pub fn draft(&self, grammar: Option<&Matcher>, unread: usize) -> Result<Vec<u32>> {
        let (mut grammar, mut place) = (grammar.cloned(), self.place.clone());
        let mut tokens = Vec::new();
        let (mut chance, mut gain) = (1.0, 0.0);
        let (mut best_gain, mut best_length) = (0.0, 0);
        while tokens.len() < LONGEST && chance > LEAST_CHANCE {
            let allowed = grammar.as_mut().map(Matcher::compute_mask).transpose()?;
            let (situation, copy) = self.survey(&place, allowed.as_ref());
            let (likeliest, likelihood) = self.habits.likeliest(&situation);
            let token = match likeliest {
                Move::Copy => copy.map(|copy| copy.token),
                Move::Write(token) => Some(token),
            };
            let is_allowed = |&token: &u32| {
                allowed
                    .as_ref()
                    .is_none_or(|allowed| allowed.is_allowed(token))
            };
            let Some(token) = token
                .filter(is_allowed)
                .filter(|&token| !self.vocabulary.ends_reply(token))
            else {
                break;
            };
            place.choose(token, copy, self.vocabulary);
            let mut step = vec![token];
            if let Some(grammar) = &mut grammar {
                grammar.consume_token(token)?;
                step.extend(grammar.consume_ff_tokens());
                if grammar.is_stopped() {
                    break;
                }
                place.force(&step[1..]);
            }
            // A right guess saves the pass that would have read its tokens.
            chance *= likelihood;
            let before = unread + tokens.len();
            gain += chance * cost(step.len()) - (cost(before + step.len()) - cost(before));
            tokens.extend(step);
            if gain > best_gain {
                (best_gain, best_length) = (gain, tokens.len());
            }
        }
        tokens.truncate(best_length);
        Ok(tokens)
    }

    fn survey(&self, place: &Place, allowed: Option<&SimpleVob>) -> (Situation, Option<Quote>) {
        let copy = self
            .source
            .continuation(&place.value, place.cursor, allowed);
        let steps = place.steps.min(STEPS_TOLD_APART);
        (
            Situation {
                field: place.field.clone(),
                steps,
                copy: copy.map(|copy| copy.kind),
            },
            copy,
        )
    }
}

/// The time of a pass, in units of one token of a long prompt. Reading the weights is a fixed part,
/// and the first few tokens cost double.
fn cost(tokens: usize) -> f32 {
    (5 + tokens + tokens.min(4)) as f32
}
