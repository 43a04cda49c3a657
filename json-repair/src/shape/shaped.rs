//! The trait that the derive implements. Not public API.
#![allow(missing_docs)]

use serde_json::Value;

use super::blueprint::{Blueprint, TypeRef, describe};
use super::validation::Validation;

/// A type whose wire form is known.
#[diagnostic::on_unimplemented(
    message = "json-repair cannot look into `{Self}`",
    label = "its wire form is unknown",
    note = "for your own type, add `#[derive(LlmOutput)]`",
    note = "for chrono, jiff, uuid, url and rust_decimal, turn on json-repair's feature of that name",
    note = "otherwise put `#[llm(wire = String)]` (the type it is read from) or `#[llm(schemars)]` on the field"
)]
pub trait Shaped: 'static {
    const BLUEPRINT: Blueprint;
    /// Which rules apply to the type, to its items, and to theirs. Three constants rather than a
    /// list, because a recursive type would make a list endless.
    const CLASS: Class = Class::Other;
    const ITEM_CLASS: Class = Class::Other;
    const INNER_ITEM_CLASS: Class = Class::Other;

    /// The type as a stream shows it while it is incomplete.
    type Partial: Send + Sync + 'static;

    fn partial(json: &Value) -> Option<Self::Partial>;

    /// Runs the `validate` rules of this value and of everything in it.
    fn validate<'a>(&'a self, _validation: &mut Validation<'a>) {}

    fn measure(&self) -> Measure<'_> {
        Measure::Unknown
    }

    // The derive reaches a field's type through these three. They cost the compiler less than generic
    // functions do, and repeat its error less for a type that lacks the trait.
    const TYPE: TypeRef = describe::<Self>;

    fn partial_member(object: &Value, key: &str) -> Option<Self::Partial> {
        Self::partial(object.get(key)?)
    }

    fn validate_member<'a>(&'a self, key: &'a str, validation: &mut Validation<'a>) {
        validation.enter(key);
        self.validate(validation);
        validation.leave();
    }
}

#[derive(Clone, Copy)]
pub enum Class {
    Text,
    Number,
    List,
    Map,
    Other,
}

impl Class {
    pub const fn is_text(self) -> bool {
        matches!(self, Self::Text)
    }

    pub const fn is_number(self) -> bool {
        matches!(self, Self::Number)
    }

    pub const fn is_list(self) -> bool {
        matches!(self, Self::List)
    }

    pub const fn has_items(self) -> bool {
        matches!(self, Self::List | Self::Map)
    }

    pub const fn has_length(self) -> bool {
        self.is_text() || self.has_items()
    }
}

/// The part of a typed value that rules and paths look at.
pub enum Measure<'a> {
    Text(&'a str),
    Number(String),
    Items(usize),
    Unknown,
}

/// The partial view of a type that shows only once it is whole.
pub fn partial_whole<T: serde::de::DeserializeOwned>(json: &Value) -> Option<T> {
    T::deserialize(json).ok()
}
