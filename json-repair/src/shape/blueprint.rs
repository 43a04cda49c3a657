//! The constant description of a type that the derive emits. Not public API.
#![allow(missing_docs)]

use std::any::TypeId;

use super::shaped::Shaped;
use super::validation::Finding;

/// A link to another type. It is a function so that a type can refer to itself.
pub type TypeRef = fn() -> (TypeId, Blueprint);

pub(super) fn describe<T: Shaped + ?Sized>() -> (TypeId, Blueprint) {
    (TypeId::of::<T>(), T::BLUEPRINT)
}

/// Describes `T` by its own `schemars::JsonSchema`.
pub fn describe_by_schemars<T: schemars::JsonSchema + 'static>() -> (TypeId, Blueprint) {
    let schema = || schemars::SchemaGenerator::default().into_root_schema_for::<T>();
    (TypeId::of::<fn(T)>(), Blueprint::Schemars(schema))
}

#[derive(Clone, Copy)]
pub enum Blueprint {
    Any,
    Null,
    Bool,
    Integer {
        min: i128,
        max: u128,
    },
    Float {
        single: bool,
    },
    Decimal {
        fits: fn(&str) -> bool,
    },
    Text(Option<Format>),
    /// A pointer: the same on the wire as what it points at.
    Same(TypeRef),
    Option(TypeRef),
    List {
        item: TypeRef,
        set: bool,
    },
    Array {
        item: TypeRef,
        len: usize,
    },
    Tuple(&'static [TypeRef]),
    Map {
        key: TypeRef,
        value: TypeRef,
    },
    Schemars(fn() -> schemars::Schema),
    Declared(&'static Declared),
}

/// Text that only some strings are, such as a date.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The JSON Schema `format`, if there is one.
    pub keyword: Option<&'static str>,
    /// What the model is told.
    pub hint: &'static str,
    pub accepts: fn(&str) -> bool,
    /// A hash of the value, where several spellings give the same one.
    pub identity: Option<fn(&str) -> u64>,
}

/// A type that derives `LlmOutput`.
pub struct Declared {
    pub name: &'static str,
    pub notes: Notes,
    pub repair_prompt: Template,
    pub has_validator: bool,
    pub allow_extra_keys: bool,
    pub deny_unknown_fields: bool,
    pub data: Data,
}

/// The prompt that asks for a whole reply again.
#[derive(Clone, Copy, Debug)]
pub enum Template {
    Generated(&'static str),
    Custom(&'static str),
}

/// What the model is told about a type, variant or field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notes {
    pub description: &'static str,
    /// For text, the text itself; otherwise JSON.
    pub examples: &'static [&'static str],
}

impl Notes {
    pub const NONE: Self = Self::new("");

    pub const fn new(description: &'static str) -> Self {
        Self {
            description,
            examples: &[],
        }
    }
}

pub enum Data {
    Struct(Body),
    Enum(Tagging, &'static [VariantDecl]),
}

#[derive(Clone, Copy)]
pub enum Tagging {
    External,
    Internal {
        tag: &'static str,
    },
    Adjacent {
        tag: &'static str,
        content: &'static str,
    },
    Untagged,
}

pub enum Body {
    Unit,
    Newtype(FieldDecl),
    Tuple(&'static [FieldDecl]),
    Named(&'static [FieldDecl]),
}

pub struct VariantDecl {
    /// The wire name, then its aliases.
    pub names: &'static [&'static str],
    pub notes: Notes,
    pub other: bool,
    pub untagged: bool,
    pub body: Body,
}

pub struct FieldDecl {
    pub name: &'static str,
    /// The wire name, then its aliases, if it has any.
    pub aliased: &'static [&'static str],
    pub ty: TypeRef,
    pub notes: Notes,
    pub rules: &'static [Rule],
    pub presence: Presence,
    /// Set when serde converts the wire type, which hides it from the typed walk.
    pub recheck: Option<Recheck>,
}

impl FieldDecl {
    pub const fn new(name: &'static str, ty: TypeRef) -> Self {
        Self {
            name,
            aliased: &[],
            ty,
            notes: Notes::NONE,
            rules: &[],
            presence: Presence::ByType,
            recheck: None,
        }
    }

    pub(super) fn names(&'static self) -> &'static [&'static str] {
        if self.aliased.is_empty() {
            std::slice::from_ref(&self.name)
        } else {
            self.aliased
        }
    }
}

/// Runs a wire type's `validate` rules on a value of it.
pub type Recheck = fn(serde_json::Value) -> Vec<Finding>;

#[derive(Clone, Copy)]
pub enum Presence {
    /// Required unless the type is an `Option`.
    ByType,
    /// Required even as an `Option`, as serde has it under `deserialize_with`.
    Required,
    Default,
    /// Optional only if the default value passes the field's rules.
    DefaultIf(fn(&'static [Rule]) -> bool),
    Flatten,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    OneOf(&'static [&'static str]),
    NonEmpty,
    /// Bounds are decimal text, so that none is rounded.
    Min(&'static str),
    Max(&'static str),
    MinLen(usize),
    MaxLen(usize),
    Pattern(&'static str),
    Email,
    Url,
    Unique,
    Verbatim,
    Each(&'static [Rule]),
}
