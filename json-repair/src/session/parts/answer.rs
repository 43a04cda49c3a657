//! Reads a reply to a question about parts as those parts, and puts them into the draft.

use super::question::{NUMBERED_KEY, Part, Question, WayOut};
use crate::read::{Conformity, Content, Reader, Tree};
use crate::shape::{Kind, NodeId, Path, Segment, Shape};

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

impl Question<'_> {
    /// `asked` is [`Question::shape`] in the dialect of the request.
    pub fn answered_by(&self, reply: &str, asked: &Shape, reader: Reader) -> Answered {
        let Some(span) = reader.untyped(asked, reply).answer else {
            return self.answered_indirectly(reply, reader);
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
        if given
            .iter()
            .any(|(part, _)| !part.is_asked_by_name() && part.key().starts_with(NUMBERED_KEY))
        {
            return Answered::Unusable;
        }
        self.answered_indirectly(reply, reader)
    }

    /// One question may be answered with the value alone, or with the record that holds it.
    fn answered_indirectly(&self, reply: &str, reader: Reader) -> Answered {
        let [part] = &self.parts[..] else {
            return Answered::Otherwise;
        };
        let value = self
            .lone_value(part, reply, reader)
            .or_else(|| self.value_in_record(part, reply, reader));
        match value {
            Some(value) => self.merge(vec![(part, value)]),
            None => Answered::Otherwise,
        }
    }

    /// The value of the node `id` that `reply` is, if it is a valid one.
    fn read_as(&self, id: NodeId, reply: &str, reader: Reader) -> Option<Tree> {
        let shape = self.shape.rooted_at(id);
        let read = reader.untyped(&shape, reply);
        let fits = read
            .result
            .as_ref()
            .err()
            .is_none_or(|error| error.layer() == crate::check::Layer::Semantic);
        let mut tree = Tree::of_answer(reply, read.answer.filter(|_| fits)?)?;
        let is_object = matches!(tree.content, Content::Object(_));
        tree.conform(self.shape, id, reader);
        // A list of one may be the whole of the draft's list, with the other items withdrawn.
        (is_object || !tree.is_container()).then_some(tree)
    }

    /// Any text at all would fit a text, so a bare one is never taken.
    fn lone_value(&self, part: &Part, reply: &str, reader: Reader) -> Option<Tree> {
        if reader.value::<()>(reply).is_ok() {
            return Some(Content::Null.into());
        }
        let node = self.shape.present(part.node);
        let is_scalar = node.is_choice()
            || matches!(
                node.kind,
                Kind::Bool | Kind::Integer { .. } | Kind::Float { .. }
            );
        if is_scalar && !reply.contains(['[', '{']) {
            return self.read_as(part.node, reply, reader);
        }
        let record = self.read_as(part.node, reply, reader)?;
        self.is_no_whole_value(&record).then_some(record)
    }

    /// The part in a new copy of its record, whose other members show that it is the same one.
    fn value_in_record(&self, part: &Part, reply: &str, reader: Reader) -> Option<Tree> {
        let [outer @ .., Segment::Key(key)] = part.path.segments() else {
            return None;
        };
        let old = self.draft.get(outer).filter(|_| !outer.is_empty())?;
        let new = self.read_as(old.node?, reply, reader)?;
        let others = || {
            new.members()
                .iter()
                .filter(|(name, value)| name != key && !value.is_null())
        };
        let is_same_record = others().next().is_some()
            && others().all(|(name, value)| old.member(name) == Some(value));
        new.member(key)
            .filter(|_| is_same_record && self.is_no_whole_value(&new))
            .cloned()
    }

    /// Whether `record` is an object of fields that cannot be meant as the root.
    fn is_no_whole_value(&self, record: &Tree) -> bool {
        let is_struct = record
            .node
            .is_some_and(|id| matches!(self.shape[id].kind, Kind::Object(_)));
        let root = self.draft.node.map(|id| &self.shape[id].kind);
        is_struct
            && match root {
                Some(Kind::List { .. }) => !record.members().is_empty(),
                Some(Kind::Object(root)) => record
                    .members()
                    .iter()
                    .any(|(key, _)| root.find(key).is_none()),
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
}

/// A path as something to sort by, with a path after those that it starts with.
fn indices(path: &[Segment]) -> Vec<(usize, &str)> {
    let pairs = path.iter().map(|segment| match segment {
        Segment::Index(index) => (*index, ""),
        Segment::Key(key) => (0, key.as_str()),
    });
    pairs.collect()
}
