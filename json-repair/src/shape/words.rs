//! A node's rules in words, which are the same in a sketch and in a provider's schema.

use super::broken::Broken;
use super::graph::Shape;
use super::json::quoted;
use super::node::{Kind, NodeId, Variant};
use super::rules::Rules;

pub(super) const VERBATIM: &str = "copied exactly from the text";
const NO_DUPLICATES: &str = "no duplicates";

impl Shape {
    /// Everything but `one_of`, which is shown as the choices themselves.
    pub(super) fn rules_in_words(&self, id: NodeId) -> Vec<String> {
        let node = &self[id];
        let no_rules = Rules::default();
        let rules = node.rules.as_deref().unwrap_or(&no_rules);
        let mut words = Vec::new();
        if let Kind::Text(Some(format)) = node.kind {
            words.push(format.hint.to_owned());
        }
        words.extend(rules.formats.iter().map(|format| format.hint.to_owned()));
        words.extend(bounds(rules).or_else(|| self.sign(id)));
        words.extend(length(&node.kind, rules));
        words.extend(
            rules
                .patterns
                .iter()
                .map(|(pattern, _)| format!("matches {pattern}")),
        );
        words.extend(rules.keywords.iter().map(ToString::to_string));
        if rules.unique || matches!(node.kind, Kind::List { set: true, .. }) {
            words.push(NO_DUPLICATES.to_owned());
        }
        if rules.verbatim {
            words.push(VERBATIM.to_owned());
        }
        words
    }

    /// What a provider is told in place of an unsigned type's `minimum`.
    fn sign(&self, id: NodeId) -> Option<String> {
        match self[id].kind {
            Kind::Integer { min: min @ 0.., .. } if !self.dialect.is_exhaustive() => {
                Some(format!("at least {min}"))
            }
            _ => None,
        }
    }

    /// A variant's examples. Those of one with no data are words that illustrate it, not values.
    pub(super) fn variant_examples(&self, variant: &Variant) -> Vec<String> {
        match variant.body {
            Some(body) => self.examples(body, &variant.notes),
            None => variant
                .notes
                .examples
                .iter()
                .map(|text| quoted(text))
                .collect(),
        }
    }
}

pub(super) fn examples_in_words(examples: &[String]) -> Option<String> {
    (!examples.is_empty()).then(|| format!("e.g. {}", examples.join(", ")))
}

fn range<T: std::fmt::Display + PartialEq>(min: Option<T>, max: Option<T>) -> Option<String> {
    match (min, max) {
        (Some(min), Some(max)) if min == max => Some(format!("exactly {min}")),
        (Some(min), Some(max)) => Some(format!("{min} to {max}")),
        (Some(min), None) => Some(format!("at least {min}")),
        (None, Some(max)) => Some(format!("at most {max}")),
        (None, None) => None,
    }
}

fn bounds(rules: &Rules) -> Option<String> {
    let (min, max) = (rules.min.as_ref(), rules.max.as_ref());
    if min.iter().chain(&max).all(|bound| !bound.is_exclusive) {
        return range(min.map(|min| &min.text), max.map(|max| &max.text));
    }
    let sides = [min.map(Broken::AtLeast), max.map(Broken::AtMost)];
    let sides: Vec<_> = sides.iter().flatten().map(ToString::to_string).collect();
    Some(sides.join(" and "))
}

fn length(kind: &Kind, rules: &Rules) -> Option<String> {
    if rules.least_len() == Some(1) && rules.max_len.is_none() {
        return Some("not empty".to_owned());
    }
    let unit = match kind {
        Kind::Text(_) => "characters",
        _ => "items",
    };
    Some(format!(
        "{} {unit}",
        range(rules.least_len(), rules.max_len)?
    ))
}
