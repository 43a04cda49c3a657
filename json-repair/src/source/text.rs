//! What a value is extracted from: a plain text or a conversation.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::conversation::{BETWEEN_TURNS, Conversation};
use super::message::{Message, Role};

/// A plain text or a [`Conversation`]. Both convert to it, so it needs naming only where one list
/// holds both. It serializes as a string or as a list of turns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    /// All that can be evidence. Ranges count its bytes.
    said: Arc<str>,
    /// `None` for a plain text.
    turns: Option<Arc<Turns>>,
}

#[derive(Debug, PartialEq, Eq)]
struct Turns {
    all: Vec<Turn>,
    /// The indices of the system turns.
    system: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Turn {
    role: Role,
    /// Its bytes of what was said.
    place: Range<usize>,
    /// Its text, if that is no evidence and so has no place.
    aside: Option<Arc<str>>,
}

impl Turns {
    fn new(all: Vec<Turn>) -> Arc<Self> {
        let is_system = |&index: &usize| all[index].role == Role::System;
        let system = (0..all.len()).filter(is_system).collect();
        Arc::new(Self { all, system })
    }

    /// The index of the first turn that ends after `offset`.
    fn first_past(&self, offset: usize) -> usize {
        self.all.partition_point(|turn| turn.place.end <= offset)
    }

    /// The system turns before `range`, and then the turns in it and at its end.
    #[cfg(feature = "chunks")]
    fn bearing_on(&self, range: &Range<usize>) -> impl Iterator<Item = &Turn> {
        let first = self.first_past(range.start);
        let earlier = self.system.iter().take_while(move |&&index| index < first);
        let later = self.all[first..].iter();
        let within = later.take_while(|turn| turn.place.start <= range.end);
        earlier.map(|&index| &self.all[index]).chain(within)
    }
}

impl Text {
    pub(crate) fn plain(text: impl Into<Arc<str>>) -> Self {
        Self {
            said: text.into(),
            turns: None,
        }
    }

    /// All that can be evidence, as one text.
    pub(crate) fn said(&self) -> &Arc<str> {
        &self.said
    }

    /// Who says what, if this is a conversation.
    pub(crate) fn turns(&self) -> Option<impl Iterator<Item = (Role, &str)> + Clone> {
        let turns = self.turns.as_ref()?.all.iter();
        Some(turns.map(|turn| (turn.role, self.text_of(turn))))
    }

    fn text_of<'t>(&'t self, turn: &'t Turn) -> &'t str {
        let aside = turn.aside.as_deref();
        aside.unwrap_or_else(|| &self.said[turn.place.clone()])
    }

    /// Whether there is nothing that a value could come from.
    pub(crate) fn is_blank(&self) -> bool {
        let is_blank = |text: &str| text.trim_start_matches('\u{feff}').trim().is_empty();
        match self.turns() {
            Some(mut turns) => turns.all(|(role, text)| role == Role::System || is_blank(text)),
            None => is_blank(&self.said),
        }
    }

    /// The index of the turn that holds all of `range`, and the range within that turn.
    pub(crate) fn in_turn(&self, range: &Range<usize>) -> Option<(usize, Range<usize>)> {
        let turns = self.turns.as_ref()?;
        let index = turns.first_past(range.start);
        let place = &turns.all.get(index)?.place;
        let is_inside = place.start <= range.start && range.end <= place.end;
        is_inside.then(|| (index, range.start - place.start..range.end - place.start))
    }

    /// Whether `range` was said in one piece, and not across turns or between them.
    pub(crate) fn is_in_one_piece(&self, range: &Range<usize>) -> bool {
        self.turns.is_none() || self.in_turn(range).is_some()
    }

    /// The bytes at `range`. A part of a conversation keeps the system turns that come before its end.
    #[cfg(feature = "chunks")]
    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let clip = |offset: usize| offset.clamp(range.start, range.end) - range.start;
        let clipped = |turn: &Turn| {
            let place = clip(turn.place.start)..clip(turn.place.end);
            let is_kept = turn.role == Role::System || !place.is_empty();
            is_kept.then(|| Turn {
                role: turn.role,
                place,
                aside: turn.aside.clone(),
            })
        };
        let turns = self
            .turns
            .as_ref()
            .map(|turns| Turns::new(turns.bearing_on(&range).filter_map(clipped).collect()));
        Self {
            said: self.said[range.clone()].into(),
            turns,
        }
    }

    /// The bytes at `ranges`, which are in order, with a mark where something is left out.
    #[cfg(feature = "chunks")]
    pub(crate) fn excerpts(&self, ranges: &[Range<usize>]) -> Self {
        let Some(turns) = &self.turns else {
            let passages = ranges.iter().map(|range| &self.said[range.clone()]);
            return Self::plain(passages.collect::<Vec<_>>().join("\n[…]\n"));
        };
        let mut excerpts = Conversation::new();
        for turn in &turns.all {
            let overlap = |range: &Range<usize>| {
                let (start, end) = (
                    range.start.max(turn.place.start),
                    range.end.min(turn.place.end),
                );
                (start < end).then(|| &self.said[start..end])
            };
            let passages: Vec<_> = ranges.iter().filter_map(overlap).collect();
            if turn.role == Role::System {
                excerpts.push(Message::new(turn.role, self.text_of(turn)));
            } else if !passages.is_empty() {
                excerpts.push(Message::new(turn.role, passages.join("\n[…]\n")));
            }
        }
        excerpts.into()
    }
}

impl<S: Into<String>> From<S> for Text {
    fn from(text: S) -> Self {
        Self::plain(text.into())
    }
}

impl From<&Conversation> for Text {
    fn from(conversation: &Conversation) -> Self {
        let mut said = String::new();
        let mut turns = Vec::new();
        for (message, place) in conversation.turns().iter().zip(conversation.places()) {
            let aside = place.is_empty().then(|| message.text.as_str().into());
            if place.start > said.len() {
                said += BETWEEN_TURNS;
            }
            if aside.is_none() {
                said += &message.text;
            }
            turns.push(Turn {
                role: message.role,
                place,
                aside,
            });
        }
        Self {
            said: said.into(),
            turns: Some(Turns::new(turns)),
        }
    }
}

impl From<Conversation> for Text {
    fn from(conversation: Conversation) -> Self {
        Self::from(&conversation)
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.turns() {
            Some(turns) => {
                serializer.collect_seq(turns.map(|(role, text)| Message::new(role, text)))
            }
            None => serializer.serialize_str(&self.said),
        }
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

/// An untagged enum would not say what is wrong with a turn.
struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a text, or a list of turns that each have a `role` and a `text`")
    }

    fn visit_str<E>(self, text: &str) -> Result<Text, E> {
        Ok(Text::plain(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, turns: A) -> Result<Text, A::Error> {
        Conversation::deserialize(SeqAccessDeserializer::new(turns)).map(Text::from)
    }
}
