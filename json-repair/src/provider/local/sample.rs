//! Picks the next token from the network's logits.

use anyhow::{Context, Result};
use llguidance::toktrie::SimpleVob;

/// The likeliest of the `allowed` tokens, or a draw from them if `temperature` is above zero.
pub(super) fn pick(logits: &[f32], allowed: Option<&SimpleVob>, temperature: f32) -> Result<u32> {
    // Adding Gumbel noise and taking the largest is a draw from the softmax.
    let noise = || {
        if temperature > 0.0 {
            -temperature * (-fastrand::f32().ln()).ln()
        } else {
            0.0
        }
    };
    (0..)
        .zip(logits)
        .filter(|&(token, logit)| {
            logit.is_finite() && allowed.is_none_or(|allowed| allowed.is_allowed(token))
        })
        .map(|(token, logit)| (token, logit + noise()))
        .max_by(|(_, left), (_, right)| left.total_cmp(right))
        .map(|(token, _)| token)
        .context("the network gave no usable score; its weights may be damaged")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_best_allowed_token() {
        let allowed = SimpleVob::from_slice(&[true, false, true]);
        assert_eq!(pick(&[1.0, 3.0, 2.0], None, 0.0).unwrap(), 1);
        assert_eq!(pick(&[1.0, 3.0, 2.0], Some(&allowed), 0.0).unwrap(), 2);
        assert!(pick(&[f32::NAN, 3.0, f32::NAN], Some(&allowed), 0.0).is_err());
    }

    #[test]
    fn draws_by_the_softmax() {
        fastrand::seed(1);
        let logits = [0.0, 2.0 * 3f32.ln()];
        let ones: u32 = (0..4000).map(|_| pick(&logits, None, 2.0).unwrap()).sum();
        assert!((2900..3100).contains(&ones), "{ones}");
    }
}
