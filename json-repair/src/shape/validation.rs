//! Runs users' `validate` rules on typed values. Not public API.
#![allow(missing_docs)]

use std::collections::{LinkedList, VecDeque};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use super::finding::Finding;
pub(crate) use super::finding::Remark;
use super::shaped::Shaped;
use super::walk::{Step, Walk, default_passes};

pub(crate) fn findings<T: Shaped>(value: &T) -> Vec<Finding> {
    let mut walk = Walk::default();
    value.llm_walk(&mut walk);
    walk.findings
}

/// Validates a value of a wire type. What does not deserialize is reported by the typed read.
pub fn recheck<T: Shaped + DeserializeOwned>(json: Value) -> Vec<Finding> {
    match T::deserialize(json) {
        Ok(value) => findings(&value),
        Err(_) => Vec::new(),
    }
}

/// Reports why a flattened `Option` cannot be built from its members. serde would make it `None`.
pub fn builds<T: DeserializeOwned>(members: Value) -> Vec<Finding> {
    if members.as_object().is_some_and(serde_json::Map::is_empty) {
        return Vec::new();
    }
    let refusal = match T::deserialize(&members) {
        Ok(_) => refusal_in_buffer::<T>(members).filter(|message| is_too_wide(message)),
        Err(error) => Some(error.to_string()),
    };
    Vec::from_iter(refusal.map(Finding::whole))
}

/// Why `T` cannot be built from serde's buffer, which is what a flattened field is read from.
fn refusal_in_buffer<T: DeserializeOwned>(json: Value) -> Option<String> {
    #[derive(Deserialize)]
    struct Outer<T> {
        #[serde(flatten)]
        _inner: Inner<T>,
    }
    #[derive(Deserialize)]
    struct Inner<T> {
        _value: T,
    }

    let wrapped = Value::from_iter([("_value", json)]);
    Some(Outer::<T>::deserialize(wrapped).err()?.to_string())
}

/// Whether `message` is serde's, about a 128-bit integer that its buffer cannot hold.
pub(crate) fn is_too_wide(message: &str) -> bool {
    message.ends_with("128 is not supported") || message.ends_with("128, expected any value")
}

/// Checks a default value of a type that cannot be walked. If it has no JSON either, it does not pass.
pub fn judge_as_json(walk: &mut Walk, json: impl FnOnce() -> Option<Value>) {
    let Some(rules) = walk.current_rules().cloned() else {
        return;
    };
    let passes = |json: Value| {
        default_passes(|walk| {
            walk.require(&rules);
            json.llm_walk(walk);
        })
    };
    if !json().is_some_and(passes) {
        walk.record(Err("the default may break a rule"));
    }
}

/// Whether a container gives its items in the order of the reply.
#[derive(Clone, Copy)]
pub enum Order {
    AsWritten,
    Unknown,
}

/// Runs `rule` on each item of a list or value of a map.
pub fn each<'a, C>(
    walk: &mut Walk<'a>,
    container: &'a C,
    order: Order,
    rule: impl Fn(&mut Walk<'a>, &'a <<&'a C as IntoIterator>::Item as Entry<'a>>::Value),
) where
    &'a C: IntoIterator<Item: Entry<'a>>,
{
    for (index, entry) in container.into_iter().enumerate() {
        let position = match order {
            Order::AsWritten => Step::Index(index),
            Order::Unknown => Step::Unplaced,
        };
        let (step, value) = entry.split(position);
        walk.enter(step);
        rule(walk, value);
        walk.leave();
    }
}

/// What iterating over a list or a map gives.
pub trait Entry<'a> {
    type Value: 'a;

    /// The step to the value, which is `position` unless there is a key.
    fn split(self, position: Step<'a>) -> (Step<'a>, &'a Self::Value);
}

impl<'a, T> Entry<'a> for &'a T {
    type Value = T;

    fn split(self, position: Step<'a>) -> (Step<'a>, &'a T) {
        (position, self)
    }
}

impl<'a, K: Shaped, V> Entry<'a> for (&'a K, &'a V) {
    type Value = V;

    fn split(self, _: Step<'a>) -> (Step<'a>, &'a V) {
        let (key, value) = self;
        (Step::Entry(key.llm_measure()), value)
    }
}

/// Asks about a value of any type. An inherent method answers where one applies, and otherwise the
/// method of the same name in [`ProbeFallback`] does.
pub struct Probe<'a, T>(pub &'a T);

pub trait ProbeFallback<'a, T>: Sized {
    /// The value under an `Option`.
    fn present(self) -> Option<&'a T>;

    fn order(self) -> Order {
        Order::Unknown
    }

    /// The value as JSON, if its type can be serialized.
    fn json(self) -> Option<Value> {
        None
    }
}

impl<'a, T> ProbeFallback<'a, T> for Probe<'a, T> {
    fn present(self) -> Option<&'a T> {
        Some(self.0)
    }
}

impl<'a, T> Probe<'a, Option<T>> {
    pub fn present(self) -> Option<&'a T> {
        self.0.as_ref()
    }
}

impl<T: Serialize> Probe<'_, T> {
    pub fn json(self) -> Option<Value> {
        serde_json::to_value(self.0).ok()
    }
}

macro_rules! ordered {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<$($generics)*> Probe<'_, $list> {
            pub fn order(self) -> Order {
                Order::AsWritten
            }
        }
    )*};
}

ordered!([T] Vec<T>, [T] VecDeque<T>, [T] LinkedList<T>, [T] Box<[T]>, [T, const N: usize] [T; N]);
