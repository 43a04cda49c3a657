//! How sure the model was of a value as it wrote it.

use crate::model::Token;
use crate::read::{Content, Tree};
use crate::shape::{Kind, NO_CHOICE, Segment, Shape, quoted};

/// A whole answer as the model wrote it.
pub(in crate::session) struct Writing<'a> {
    reply: &'a str,
    /// Its spans are in `reply`. Its members are sorted by key, since a map may have thousands.
    tree: Option<Tree>,
    tokens: &'a [Token],
}

/// What a value could have been.
enum Options {
    /// One of these, as JSON.
    Choices(Vec<String>),
    Number,
    Text,
}

impl<'a> Writing<'a> {
    pub fn new(reply: &'a str, mut tree: Option<Tree>, tokens: &'a [Token]) -> Self {
        if let Some(tree) = &mut tree {
            sort_members(tree);
        }
        Self {
            reply,
            tree,
            tokens,
        }
    }

    /// The value that was written at `path`, unless a repair has changed it since.
    pub(super) fn original(&self, path: &[Segment], leaf: &Tree) -> Option<&Tree> {
        let written = path.iter().try_fold(self.tree.as_ref()?, sorted_child)?;
        (written == leaf).then_some(written)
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
        let earlier = options.shortened(earlier);
        // A token may begin with the end of the key, as in `":"`.
        let lead = self
            .reply
            .get(token.span.start..start)
            .unwrap_or_default()
            .trim_end();
        let reading = |text: &str| {
            let rest = text.strip_prefix(lead)?;
            options.reading([&earlier, rest].concat().trim_start())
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

fn sort_members(tree: &mut Tree) {
    if let Content::Object(members) = &mut tree.content {
        members.sort_by(|(one, _), (other, _)| one.cmp(other));
    }
    for child in tree.children_mut() {
        sort_members(child);
    }
}

/// The child at `step`, of a tree whose members are sorted.
fn sorted_child<'t>(tree: &'t Tree, step: &Segment) -> Option<&'t Tree> {
    match step {
        Segment::Index(index) => tree.items().get(*index),
        Segment::Key(wanted) => {
            let first = tree.members().partition_point(|(key, _)| key < wanted);
            let (key, value) = tree.members().get(first)?;
            (key == wanted).then_some(value)
        }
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

    /// As much of the `earlier` part of a value as tells the next tokens apart. All of a long text
    /// would take quadratic time.
    fn shortened(&self, earlier: &str) -> String {
        let inside = earlier
            .strip_prefix('"')
            .filter(|_| matches!(self, Self::Text));
        match inside.and_then(|inside| inside.chars().next_back()) {
            Some(last) if last.is_whitespace() => "\"_ ".to_owned(),
            Some(_) => "\"_".to_owned(),
            None => earlier.to_owned(),
        }
    }

    /// What a value that begins with `start` would come to, for comparing. `None` if it cannot begin so.
    fn reading(&self, start: &str) -> Option<String> {
        if start.is_empty() {
            return None;
        }
        let reading = match self {
            Self::Choices(choices) => choices_begun(choices, start),
            Self::Number => number_begun(start).to_owned(),
            Self::Text => text_begun(start),
        };
        (!reading.is_empty()).then_some(reading)
    }
}

/// The choices that `start` can still become, run together.
fn choices_begun(choices: &[String], start: &str) -> String {
    let none = quoted(NO_CHOICE);
    let mut begun = String::new();
    for choice in choices {
        if choice.starts_with(start) || start.starts_with(choice) {
            begun += if *choice == none { "null" } else { choice };
        }
    }
    begun
}

fn number_begun(start: &str) -> &str {
    let end = start.find(|c: char| !c.is_ascii_digit() && !"-.".contains(c));
    let digits = &start[..end.unwrap_or(start.len())];
    if !digits.contains('.') {
        return digits;
    }
    // More zeros after the point make no other number.
    digits.trim_end_matches('0').trim_end_matches('.')
}

fn text_begun(start: &str) -> String {
    if start.starts_with("null") {
        return "null".to_owned();
    }
    let Some(inside) = start.strip_prefix('"') else {
        return String::new();
    };
    let end = inside.find('"').map_or(inside.len(), |quote| quote + 1);
    format!("\"{}", inside[..end].trim().to_lowercase())
}
