//! The type as serde sees it, with our attributes beside serde's.

use serde_derive_internals::{Ctxt, Derive, ast, attr as serde_attr, name::Name};
use syn::{DeriveInput, Ident};

use crate::attr::{Attrs, Place};

pub struct Type<'a> {
    pub input: &'a DeriveInput,
    pub serde: serde_attr::Container,
    pub attrs: Attrs,
    pub data: Data<'a>,
}

pub enum Data<'a> {
    Struct(Body<'a>),
    Enum(Vec<Variant<'a>>),
}

pub struct Body<'a> {
    pub style: ast::Style,
    pub fields: Vec<Field<'a>>,
}

pub struct Variant<'a> {
    pub original: &'a syn::Variant,
    pub serde: serde_attr::Variant,
    pub attrs: Attrs,
    pub body: Body<'a>,
}

pub struct Field<'a> {
    pub original: &'a syn::Field,
    pub member: syn::Member,
    pub serde: serde_attr::Field,
    pub attrs: Attrs,
}

impl<'a> Type<'a> {
    pub fn new(errors: &Ctxt, input: &'a DeriveInput) -> Option<Self> {
        let private = Ident::new("__private", proc_macro2::Span::call_site());
        let container = ast::Container::from_ast(errors, input, Derive::Deserialize, &private)?;
        let variant = |variant: ast::Variant<'a>| Variant {
            original: variant.original,
            serde: variant.attrs,
            attrs: Attrs::read(errors, &variant.original.attrs, Place::Variant),
            body: Body::new(errors, variant.style, variant.fields),
        };
        let attrs = Attrs::read(errors, &input.attrs, Place::Type);
        let data = match container.data {
            ast::Data::Struct(style, fields) => Data::Struct(Body::new(errors, style, fields)),
            ast::Data::Enum(variants) => Data::Enum(variants.into_iter().map(variant).collect()),
        };
        Some(Self {
            input,
            serde: container.attrs,
            attrs,
            data,
        })
    }

    /// The type that the whole is read as and then converted from, if any.
    pub fn wire(&self) -> Option<&syn::Type> {
        self.attrs
            .wire
            .as_ref()
            .or(self.serde.type_from())
            .or(self.serde.type_try_from())
    }

    pub fn variants(&self) -> &[Variant<'a>] {
        match &self.data {
            Data::Struct(_) => &[],
            Data::Enum(variants) => variants,
        }
    }

    pub fn all_fields(&self) -> Vec<&Field<'a>> {
        match &self.data {
            Data::Struct(body) => body.fields.iter().collect(),
            Data::Enum(variants) => variants
                .iter()
                .flat_map(|variant| &variant.body.fields)
                .collect(),
        }
    }

    /// The fields that are read from the reply one by one.
    pub fn read_fields(&self) -> Vec<&Field<'a>> {
        if self.wire().is_some() {
            return Vec::new();
        }
        match &self.data {
            Data::Struct(body) => body.read().collect(),
            Data::Enum(variants) => variants
                .iter()
                .filter(|variant| variant.is_read_by_field())
                .flat_map(|variant| variant.body.read())
                .collect(),
        }
    }

    /// Whether this is an enum that is only ever a name.
    pub fn is_plain_enum(&self) -> bool {
        let is_name = |variant: &Variant| {
            matches!(variant.body.style, ast::Style::Unit) && !variant.serde.untagged()
        };
        !self.variants().is_empty()
            && self.variants().iter().all(is_name)
            && self.wire().is_none()
            && matches!(self.serde.tag(), serde_attr::TagType::External)
    }

    /// Whether serde reads the struct as its one field.
    pub fn is_newtype(&self) -> bool {
        matches!(&self.data, Data::Struct(body) if body.newtype().is_some() || self.serde.transparent())
    }

    /// The field that a newtype or transparent struct stands for.
    pub fn inner_field(&self) -> Option<&Field<'a>> {
        let Data::Struct(body) = &self.data else {
            return None;
        };
        body.read()
            .find(|field| field.serde.transparent())
            .or(body.newtype())
    }
}

impl<'a> Body<'a> {
    fn new(errors: &Ctxt, style: ast::Style, fields: Vec<ast::Field<'a>>) -> Self {
        let field = |field: ast::Field<'a>| Field {
            original: field.original,
            member: field.member,
            serde: field.attrs,
            attrs: Attrs::read(errors, &field.original.attrs, Place::Field),
        };
        Self {
            style,
            fields: fields.into_iter().map(field).collect(),
        }
    }

    /// The fields that serde reads.
    pub fn read(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields
            .iter()
            .filter(|field| !field.serde.skip_deserializing())
    }

    pub fn newtype(&self) -> Option<&Field<'a>> {
        self.read()
            .next()
            .filter(|_| matches!(self.style, ast::Style::Newtype))
    }
}

impl Variant<'_> {
    pub fn is_read_by_field(&self) -> bool {
        !self.serde.skip_deserializing() && self.attrs.wire.is_none()
    }

    pub fn wire_name(&self) -> &str {
        &self.serde.name().deserialize_name().value
    }

    pub fn names(&self) -> Vec<&str> {
        names(self.serde.name().deserialize_name(), self.serde.aliases())
    }
}

impl Field<'_> {
    pub fn wire_name(&self) -> &str {
        &self.serde.name().deserialize_name().value
    }

    pub fn names(&self) -> Vec<&str> {
        names(self.serde.name().deserialize_name(), self.serde.aliases())
    }

    /// The type whose JSON the model writes.
    pub fn wire_type(&self) -> &syn::Type {
        self.attrs.wire.as_ref().unwrap_or(&self.original.ty)
    }

    /// Whether the field is flattened, and its wire type is what serde builds from the members.
    pub fn is_built_when_flattened(&self) -> bool {
        let is_wire_known = self.attrs.wire.is_some() || self.serde.deserialize_with().is_none();
        self.serde.flatten() && is_wire_known
    }

    /// Whether the field's own type implements the trait.
    pub fn is_shaped(&self) -> bool {
        self.attrs.wire.is_none() && self.attrs.schemars.is_none()
    }
}

/// The wire name, then its aliases.
fn names<'a>(name: &'a Name, aliases: impl IntoIterator<Item = &'a Name>) -> Vec<&'a str> {
    let others = aliases
        .into_iter()
        .filter(|alias| alias.value != name.value);
    std::iter::once(name)
        .chain(others)
        .map(|name| name.value.as_str())
        .collect()
}
