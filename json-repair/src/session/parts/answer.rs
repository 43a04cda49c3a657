//! Reads a reply to a question about parts as those parts, and puts them into the draft.

use std::sync::Arc;

use super::question::{NUMBERED_KEY, Part, Question, WayOut};
use crate::check::Layer;
use crate::read::{Conformity, Content, Reader, Tree};
use crate::session::draft::Answer;
use crate::shape::{Dialect, Kind, NodeId, Path, Segment, Shape};

pub(in crate::session) enum Answered {
    /// The draft with the parts that were given.
    Merged(Tree),
    /// The model says that the text lacks this value, which the type needs.
    Declined(Path),
    /// The reply is about the parts, but gives none that can be used.
    Unusable,
    /// The reply is not about the parts. It may be a whole new value.
    Otherwise,
}

type Given<'q> = Vec<(&'q Part, Tree)>;

/// A reply, with how it is to be read.
#[derive(Clone, Copy)]
struct Reading<'r> {
    reply: &'r str,
    dialect: Dialect,
    reader: Reader,
}

impl Question<'_> {
    /// `asked` is [`Question::shape`] in the dialect of the request.
    pub fn answered_by(&self, reply: &str, asked: &Shape, reader: Reader) -> Answered {
        let reading = Reading {
            reply,
            dialect: asked.dialect,
            reader,
        };
        let Some(span) = reader.untyped(asked, reply).answer else {
            return self.answered_indirectly(reading);
        };
        let Some(mut tree) = Tree::of_answer(reply, span) else {
            return Answered::Unusable;
        };
        // The reader takes a list of one for an object, but here it may be the draft's list, shortened.
        if matches!(tree.content, Content::List(_)) {
            return Answered::Otherwise;
        }
        let conformity = tree.conform(asked, asked.root, reader);
        let given = |part| Some((part, tree.member(Part::key(part))?.clone()));
        let given: Given = self.parts.iter().filter_map(given).collect();
        if !given.is_empty() && given.len() == tree.members().len() {
            return if conformity == Conformity::Full {
                self.merge(given)
            } else {
                Answered::Unusable
            };
        }
        // Our own keys are no data, although a map would take them for it.
        if given.iter().any(|(part, _)| part.is_asked_by_number()) {
            return Answered::Unusable;
        }
        self.answered_indirectly(reading)
    }

    /// One question may be answered with the value alone, or with the record that holds it.
    fn answered_indirectly(&self, reading: Reading) -> Answered {
        let [part] = &self.parts[..] else {
            return Answered::Otherwise;
        };
        let value = self.lone_value(part, reading);
        match value.or_else(|| self.value_in_record(part, reading)) {
            Some(value) => self.merge(vec![(part, value)]),
            None => Answered::Otherwise,
        }
    }

    /// The value of the node `id` that the reply is, if it has that shape.
    fn read_as(&self, id: NodeId, reading: Reading) -> Option<Tree> {
        let Reading {
            reply,
            dialect,
            reader,
        } = reading;
        let shape = Arc::new(self.shape.rooted_at(id));
        let asked = shape.lowered(dialect);
        let read = reader.untyped(&asked, reply);
        if read
            .result
            .is_err_and(|error| error.layer() != Layer::Semantic)
        {
            return None;
        }
        let span = read.answer?;
        let is_object = reply[span.clone()].starts_with('{');
        let Answer { tree, conformity } = Answer::new(reply, span, &asked, &shape, reader)?;
        // A list of one may be the whole of the draft's list, with the other items withdrawn.
        let is_one_value = is_object || !tree.is_container();
        (is_one_value && conformity == Conformity::Full).then_some(tree)
    }

    /// Any text at all would fit a text, so a bare one is never taken.
    fn lone_value(&self, part: &Part, reading: Reading) -> Option<Tree> {
        if reading.reader.lone_null(reading.reply).is_some() {
            return Some(Content::Null.into());
        }
        let node = self.shape.present(part.node);
        let is_scalar = node.is_choice()
            || matches!(
                node.kind,
                Kind::Bool | Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal { .. }
            );
        let value = self.read_as(part.node, reading)?;
        let is_lone_scalar = is_scalar && !reading.reply.contains(['[', '{']);
        (is_lone_scalar || self.is_no_whole_value(&value)).then_some(value)
    }

    /// The part in a new copy of its record, whose other members show that it is the same one.
    fn value_in_record(&self, part: &Part, reading: Reading) -> Option<Tree> {
        let [outer @ .., Segment::Key(key)] = part.path.segments() else {
            return None;
        };
        let old = self.draft.get(outer).filter(|_| !outer.is_empty())?;
        let new = self.read_as(old.node?, reading)?;
        if !is_same_record(old, &new, key) || !self.is_no_whole_value(&new) {
            return None;
        }
        new.member(key).cloned()
    }

    /// Whether `record` is an object of fields that cannot be meant as the root.
    fn is_no_whole_value(&self, record: &Tree) -> bool {
        let kind = |tree: &Tree| Some(&self.shape[tree.node?].kind);
        let mut keys = record.members().iter().map(|(key, _)| key);
        match (kind(record), kind(self.draft)) {
            (Some(Kind::Object(_)), Some(Kind::List { .. })) => keys.next().is_some(),
            (Some(Kind::Object(_)), Some(Kind::Object(root))) => {
                keys.any(|key| root.find(key).is_none())
            }
            _ => false,
        }
    }

    fn merge(&self, given: Given) -> Answered {
        let mut merged = self.draft.clone();
        let mut removed = Vec::new();
        let mut declined = Vec::new();
        for (part, value) in given {
            match &part.way_out {
                WayOut::Remove(path) if value.is_null() => removed.push(path.segments()),
                WayOut::Decline if value.is_null() => declined.push(&part.path),
                _ => {
                    if let Some(place) = merged.entry(part.path.segments()) {
                        *place = value;
                    }
                }
            }
        }
        let is_removed = |path: &Path| removed.iter().any(|item| path.segments().starts_with(item));
        if let Some(path) = declined.into_iter().find(|path| !is_removed(path)) {
            return Answered::Declined(path.clone());
        }
        // Later items go first, so that the indices of earlier ones still hold.
        removed.sort_by_key(|path| std::cmp::Reverse(indices(path)));
        removed.dedup();
        for path in removed {
            merged.remove(path);
        }
        Answered::Merged(merged)
    }
}

impl Part {
    fn key(&self) -> &str {
        self.key.wire()
    }

    fn is_asked_by_number(&self) -> bool {
        !self.is_asked_by_name() && self.key().starts_with(NUMBERED_KEY)
    }
}

/// Whether `new` has members beside `asked`, and all of them are as in `old`.
fn is_same_record(old: &Tree, new: &Tree, asked: &str) -> bool {
    let members = new.members().iter();
    let mut others = members
        .filter(|(key, value)| key != asked && !value.is_null())
        .peekable();
    others.peek().is_some() && others.all(|(key, value)| old.member(key) == Some(value))
}

/// A path as something to sort by, with a path after those that it starts with.
fn indices(path: &[Segment]) -> Vec<(usize, &str)> {
    let pairs = path.iter().map(|segment| match segment {
        Segment::Index(index) => (*index, ""),
        Segment::Key(key) => (0, key.as_str()),
    });
    pairs.collect()
}
