//! Picks the next token from the network's logits, and says how likely it was.

use anyhow::{Context, Result};
use llguidance::toktrie::SimpleVob;

/// A token of the reply, with its odds if the request asks for them.
pub(crate) struct Choice {
    pub token: u32,
    pub odds: Option<Odds>,
}

impl Choice {
    /// A token that the grammar filled in. It is certain, and so is its own only alternative.
    pub fn forced(token: u32, alternatives: Option<usize>) -> Self {
        let odds = alternatives.map(|count| Odds {
            log_probability: 0.0,
            alternatives: vec![(token, 0.0); count.min(1)],
        });
        Self { token, odds }
    }
}

/// Natural logarithms of probabilities among the allowed tokens.
pub(crate) struct Odds {
    pub log_probability: f32,
    /// The likeliest tokens, best first.
    pub alternatives: Vec<(u32, f32)>,
}

/// The tokens that may come next, and their logits.
pub(crate) struct Candidates<'a> {
    logits: &'a [f32],
    allowed: Option<&'a SimpleVob>,
}

impl<'a> Candidates<'a> {
    /// Without `allowed`, every token may come next.
    pub fn new(logits: &'a [f32], allowed: Option<&'a SimpleVob>) -> Self {
        Self { logits, allowed }
    }

    /// The likeliest token, or a random draw if `temperature` is above zero.
    pub fn pick(&self, temperature: f32) -> Result<u32> {
        let scores = self
            .iter()
            .map(|(token, logit)| (token, logit + noise(temperature)));
        let best = scores.max_by(|left, right| left.1.total_cmp(&right.1));
        let (token, _) =
            best.context("the network gave no usable score; its weights may be damaged")?;
        Ok(token)
    }

    /// The odds of `token`, which was picked, and of the `count` likeliest candidates.
    pub fn odds(&self, token: u32, count: usize) -> Odds {
        // The highest logit is taken off first, so that no exponential overflows.
        let logits = || self.iter().map(|(_, logit)| logit);
        let highest = logits().fold(f32::MIN, f32::max);
        let weights = logits().map(|logit| f64::from((logit - highest).exp()));
        let log_total = weights.sum::<f64>().ln() as f32;
        let log_probability = |logit: f32| logit - highest - log_total;

        let mut alternatives = Vec::new();
        for (token, logit) in self.likeliest(count) {
            alternatives.push((token, log_probability(logit)));
        }
        Odds {
            log_probability: log_probability(self.logits[token as usize]),
            alternatives,
        }
    }

    /// Best first. Of equals the later token leads, since it is the one that `pick` takes.
    fn likeliest(&self, count: usize) -> Vec<(u32, f32)> {
        let mut best: Vec<(u32, f32)> = Vec::new();
        for (token, logit) in self.iter() {
            let rank = best.partition_point(|&(_, other)| other > logit);
            if rank < count {
                best.insert(rank, (token, logit));
                best.truncate(count);
            }
        }
        best
    }

    fn iter(&self) -> impl Iterator<Item = (u32, f32)> {
        let all = (0..).zip(self.logits.iter().copied());
        all.filter(|&(token, logit)| logit.is_finite() && is_allowed(token, self.allowed))
    }
}

/// Whether `token` is in the grammar's mask, if there is one.
pub(crate) fn is_allowed(token: u32, allowed: Option<&SimpleVob>) -> bool {
    allowed.is_none_or(|allowed| allowed.is_allowed(token))
}

/// Gumbel noise. Adding it to each logit and taking the largest is a draw from the softmax.
fn noise(temperature: f32) -> f32 {
    if temperature == 0.0 {
        return 0.0;
    }
    let exponential = -fastrand::f32().ln();
    -temperature * exponential.ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_best_allowed_token() {
        let allowed = SimpleVob::from_slice(&[true, false, true]);
        let pick = |logits: [f32; 3], allowed| Candidates::new(&logits, allowed).pick(0.0);
        assert_eq!(pick([1.0, 3.0, 2.0], None).unwrap(), 1);
        assert_eq!(pick([1.0, 3.0, 2.0], Some(&allowed)).unwrap(), 2);
        assert!(pick([f32::NAN, 3.0, f32::NAN], Some(&allowed)).is_err());
    }

    #[test]
    fn draws_by_the_softmax() {
        fastrand::seed(1);
        let logits = [0.0, 2.0 * 3f32.ln()];
        let candidates = Candidates::new(&logits, None);
        let ones: u32 = (0..4000).map(|_| candidates.pick(2.0).unwrap()).sum();
        assert!((2900..3100).contains(&ones), "{ones}");
    }

    #[test]
    fn shares_the_probability_among_the_allowed_tokens() {
        let allowed = SimpleVob::from_slice(&[true, false, true, true]);
        let logits = [500.0, 900.0, 500.0 + 3f32.ln(), f32::NAN];
        let odds = Candidates::new(&logits, Some(&allowed)).odds(0, 5);
        assert!((odds.log_probability.exp() - 0.25).abs() < 1e-4);
        let [(2, best), (0, second)] = odds.alternatives[..] else {
            panic!("{:?}", odds.alternatives);
        };
        assert!((best.exp() - 0.75).abs() < 1e-4);
        assert_eq!(second, odds.log_probability);
    }
}
