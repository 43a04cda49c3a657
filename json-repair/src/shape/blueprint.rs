//! The constant description of a type that the derive emits. Not public API.
#![allow(missing_docs)]

use std::any::TypeId;
use std::collections::HashSet;
use std::path::PathBuf;

pub use super::finding::Recheck;
pub use super::format::Format;
pub use super::spelling::DateOrder;

/// A link to another type. It is a function so that a type can refer to itself.
pub type TypeRef = fn() -> (TypeId, Blueprint);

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

impl Blueprint {
    /// Whether `test` holds for a declared type that this one is, or has at any depth.
    pub(super) fn reaches(self, test: impl Fn(&Declared) -> bool) -> bool {
        self.has_part(|part| matches!(part, Self::Declared(declared) if test(declared)))
    }

    /// Whether `test` holds for this type, or for one that it has at any depth.
    pub(super) fn has_part(self, test: impl Fn(Self) -> bool) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![self];
        while let Some(blueprint) = pending.pop() {
            if test(blueprint) {
                return true;
            }
            for part in blueprint.parts() {
                let (id, blueprint) = part();
                if seen.insert(id) {
                    pending.push(blueprint);
                }
            }
        }
        false
    }

    /// If this is a set or map whose items or keys may differ as JSON and yet be equal, in a way that
    /// only their type knows, that type.
    pub(super) fn merging_key(self) -> Option<TypeId> {
        let (Self::List {
            item: key,
            set: true,
        }
        | Self::Map { key, .. }) = self
        else {
            return None;
        };
        let (id, key) = without_pointers(key);
        match key {
            Self::Text(None) if id != TypeId::of::<PathBuf>() => None,
            Self::Bool | Self::Integer { .. } | Self::Decimal { .. } | Self::Text(Some(_)) => None,
            _ => Some(id),
        }
    }

    fn parts(self) -> Vec<TypeRef> {
        match self {
            Self::Same(inner) | Self::Option(inner) => vec![inner],
            Self::List { item, .. } | Self::Array { item, .. } => vec![item],
            Self::Tuple(items) => items.to_vec(),
            Self::Map { key, value } => vec![key, value],
            Self::Declared(declared) => declared.fields().iter().map(|field| field.ty).collect(),
            _ => Vec::new(),
        }
    }
}

pub(super) fn without_pointers(ty: TypeRef) -> (TypeId, Blueprint) {
    match ty() {
        (_, Blueprint::Same(inner)) => without_pointers(inner),
        described => described,
    }
}

/// A type that derives `LlmOutput`.
pub struct Declared {
    pub name: &'static str,
    pub notes: Notes,
    pub marks: Marks,
    pub repair_prompt: Template,
    pub has_validator: bool,
    pub allow_extra_keys: bool,
    pub deny_unknown_fields: bool,
    pub data: Data,
}

impl Declared {
    /// The fields of the struct, or of every variant.
    pub(super) fn fields(&self) -> Vec<&FieldDecl> {
        match &self.data {
            Data::Struct(body) => body.fields().iter().collect(),
            Data::Enum(_, variants) => {
                let bodies = variants.iter().map(|variant| &variant.body);
                bodies.flat_map(Body::fields).collect()
            }
        }
    }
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

/// The attributes of a type or field that hold for everything inside it.
#[derive(Clone, Copy)]
pub struct Marks {
    pub date_order: Option<DateOrder>,
    pub evidence: Evidence,
}

/// Whether the source must have each text, number and date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Evidence {
    #[default]
    Unstated,
    Grounded,
    Inferred,
}

impl Marks {
    pub const NONE: Self = Self {
        date_order: None,
        evidence: Evidence::Unstated,
    };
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

impl Body {
    fn fields(&self) -> &[FieldDecl] {
        match self {
            Self::Unit => &[],
            Self::Newtype(field) => std::slice::from_ref(field),
            Self::Tuple(fields) | Self::Named(fields) => fields,
        }
    }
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
    pub marks: Marks,
    pub rules: &'static [Rule],
    pub has_validator: bool,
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
            marks: Marks::NONE,
            rules: &[],
            has_validator: false,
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

#[derive(Clone, Copy)]
pub enum Presence {
    /// Required unless the type is an `Option`.
    ByType,
    /// Required even as an `Option`, as serde has it under `deserialize_with`.
    Required,
    Default,
    /// Optional only if the default value passes every rule that reaches it.
    DefaultIf(fn() -> bool),
    /// With a check that serde can build the field, which it does not report for an `Option`.
    Flatten(Option<Recheck>),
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

impl Rule {
    /// The rule's name in `#[llm(...)]`.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::OneOf(_) => "one_of",
            Self::NonEmpty => "non_empty",
            Self::Min(_) => "min",
            Self::Max(_) => "max",
            Self::MinLen(_) => "min_len",
            Self::MaxLen(_) => "max_len",
            Self::Pattern(_) => "pattern",
            Self::Email => "email",
            Self::Url => "url",
            Self::Unique => "unique",
            Self::Verbatim => "verbatim",
            Self::Each(_) => "each",
        }
    }
}

/// The rules inside every `each`.
pub(super) fn item_rules(rules: &[Rule]) -> Vec<Rule> {
    let mut for_items = Vec::new();
    for rule in rules {
        if let Rule::Each(inner) = rule {
            for_items.extend_from_slice(inner);
        }
    }
    for_items
}
