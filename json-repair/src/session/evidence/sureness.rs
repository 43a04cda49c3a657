//! How sure the model was of a value as it wrote it.

use crate::model::Token;
use crate::read::{Content, Tree};
use crate::shape::{Kind, NO_CHOICE, Segment, Shape, quoted};

/// A whole answer as the model wrote it.
pub(in crate::session) struct Writing<'a> {
    pub reply: &'a str,
    /// Its spans are in `reply`.
    pub tree: Option<Tree>,
    pub tokens: &'a [Token],
}

/// What a value could have been.
enum Options {
    /// One of these, as JSON.
    Choices(Vec<String>),
    Number,
    Text,
}

impl Writing<'_> {
    /// The value that was written at `path`, unless a repair has changed it since.
    pub(super) fn original(&self, path: &[Segment], leaf: &Tree) -> Option<&Tree> {
        self.tree
            .as_ref()?
            .get(path)
            .filter(|written| *written == leaf)
    }

    /// The chance of the `written` value beside the others that the model weighed, from 0 to 1.
    /// `None` without token probabilities.
    ///
    /// Some servers give probabilities from before a grammar's mask, and a model hesitates over
    /// spaces and case as well. So only alternatives that lead to another possible value count.
    pub(super) fn sureness(&self, written: &Tree, shape: &Shape) -> Option<f32> {
        let span = &written.span;
        let options = Options::of(written, shape);
        // A number ends only with the token after it.
        let end = span.end + usize::from(matches!(options, Options::Number));
        let first = self
            .tokens
            .partition_point(|token| token.span.end <= span.start);
        let tokens = self.tokens[first..]
            .iter()
            .take_while(|token| token.span.start < end);
        tokens
            .map(|token| self.share(token, span.start, &options))
            .reduce(|all, share| all * share)
    }

    /// The share that `token` has among the tokens in its place, for a value that begins at `start`.
    fn share(&self, token: &Token, start: usize, options: &Options) -> f32 {
        let Some(chosen) = self.reply.get(token.span.clone()) else {
            return 1.0;
        };
        let earlier = self.reply.get(start..token.span.start).unwrap_or_default();
        // A token may begin with the end of the key, as in `":"`.
        let lead = self
            .reply
            .get(token.span.start..start)
            .unwrap_or_default()
            .trim_end();
        let reading = |text: &str| {
            let rest = text.strip_prefix(lead)?;
            options.reading([earlier, rest].concat().trim_start())
        };
        let Some(own) = reading(chosen) else {
            return 1.0;
        };
        let mut same = token.probability.value();
        let mut others = 0.0;
        for (text, probability) in token.alternatives.iter().filter(|(text, _)| text != chosen) {
            match reading(text) {
                Some(other) if other == own => same += probability.value(),
                Some(_) => others += probability.value(),
                None => {}
            }
        }
        if token.alternatives.is_empty() {
            return same;
        }
        same / (same + others).max(f32::MIN_POSITIVE)
    }
}

impl Options {
    fn of(written: &Tree, shape: &Shape) -> Self {
        let nones = ["null".to_owned(), quoted(NO_CHOICE)];
        let node = written.node.map(|id| &shape[id]);
        if let Some(names) = node.and_then(|node| node.choices()) {
            return Self::Choices(
                names
                    .iter()
                    .map(|name| quoted(name.wire()))
                    .chain(nones)
                    .collect(),
            );
        }
        let is_bool = node.is_some_and(|node| matches!(node.kind, Kind::Bool));
        match written.content {
            _ if is_bool => Self::Choices(["true", "false", "null"].map(str::to_owned).to_vec()),
            Content::Number(_) => Self::Number,
            _ => Self::Text,
        }
    }

    /// What a value that begins with `start` would come to, for comparing. `None` if it cannot begin so.
    fn reading(&self, start: &str) -> Option<String> {
        if start.is_empty() {
            return None;
        }
        match self {
            Self::Choices(choices) => {
                let fits =
                    |choice: &&String| choice.starts_with(start) || start.starts_with(*choice);
                let none = quoted(NO_CHOICE);
                let meanings = choices
                    .iter()
                    .filter(fits)
                    .map(|choice| if *choice == none { "null" } else { choice });
                let meanings: String = meanings.collect();
                (!meanings.is_empty()).then_some(meanings)
            }
            Self::Number => {
                let end = start
                    .find(|c: char| !c.is_ascii_digit() && !"-.".contains(c))
                    .unwrap_or(start.len());
                let digits = &start[..end];
                // More zeros after the point make no other number.
                let number = if digits.contains('.') {
                    digits.trim_end_matches('0').trim_end_matches('.')
                } else {
                    digits
                };
                (!digits.is_empty()).then(|| number.to_owned())
            }
            Self::Text => {
                let Some(inside) = start.strip_prefix('"') else {
                    return start.starts_with("null").then(|| "null".to_owned());
                };
                let end = inside.find('"').map_or(inside.len(), |quote| quote + 1);
                Some(format!("\"{}", inside[..end].trim().to_lowercase()))
            }
        }
    }
}
