//! Blueprint to graph: applies serde's tagging, flattening and defaults, and pushes each rule down
//! to the node it is about.

mod flatten;

use std::any::TypeId;
use std::collections::HashMap;

use super::blueprint::{
    Blueprint, Body, Data, Declared, FieldDecl, Marks, Presence, Rule, Tagging, Template, TypeRef,
    VariantDecl, item_rules, without_pointers,
};
use super::finding::Recheck;
use super::from_schema;
use super::graph::Shape;
use super::name::Name;
use super::node::{Absent, Field, Kind, Node, NodeId, NoneAs, Rest, Variant, add_node};
use super::notes::Notes;
use super::rules::Rules;
use super::scope::Scope;
use flatten::Members;

pub(super) fn resolve(ty: TypeRef) -> Shape {
    let mut resolver = Resolver::default();
    let root = resolver.node(ty, &[]);
    for (id, key_type) in resolver.key_types {
        resolver.nodes[id.0].key_type = Some(key_type);
    }
    Shape {
        has_validators: has_validators(ty),
        repair_prompt: resolver.repair_prompt,
        ..Shape::new(resolver.nodes, root)
    }
}

#[derive(Default)]
struct Resolver {
    nodes: Vec<Node>,
    known: HashMap<(TypeId, Vec<Rule>, Scope), NodeId>,
    /// Each [`Node::key_type`]. It is set last, since the node may still be a placeholder.
    key_types: Vec<(NodeId, TypeId)>,
    /// What holds for the part that is being resolved.
    scope: Scope,
    /// The nodes that are still placeholders, with what each is to be.
    unfinished: HashMap<NodeId, (TypeRef, Vec<Rule>, Scope)>,
    /// The types being expanded in place. One that contains itself this way has no JSON form.
    inlining: Vec<TypeId>,
    /// That of the outermost declared type, so that a list uses its items'.
    repair_prompt: Option<Template>,
}

/// What is known about the type whose members are being collected.
#[derive(Default)]
struct Flattening {
    /// The nodes that lead to the current one.
    open: Vec<NodeId>,
    has_option: bool,
}

/// Whether serde reads a missing member of this type as `None`.
fn is_option(ty: TypeRef) -> bool {
    match without_pointers(ty).1 {
        Blueprint::Option(_) => true,
        Blueprint::Schemars(schema) => from_schema::is_nullable(schema().as_value()),
        _ => false,
    }
}

fn has_validators(ty: TypeRef) -> bool {
    ty().1.has_part(|part| match part {
        Blueprint::Declared(declared) => declared.has_validator,
        _ => part.merging_key().is_some(),
    })
}

/// The field's recheck, if there can be anything for it to find.
fn recheck_of(field: &FieldDecl) -> Option<Recheck> {
    field.recheck.filter(|_| has_validators(field.ty))
}

/// Whether any rule reaches a value of this field. If none does, its default is never built here.
fn is_ruled(field: &FieldDecl) -> bool {
    let has_rules = |field: &FieldDecl| field.has_validator || !field.rules.is_empty();
    let declares_rules = |declared: &Declared| {
        declared.has_validator || declared.fields().into_iter().any(has_rules)
    };
    has_rules(field) || (field.ty)().1.reaches(declares_rules)
}

fn absent(field: &FieldDecl) -> Absent {
    match field.presence {
        Presence::ByType if is_option(field.ty) => Absent::Null,
        Presence::Default => Absent::Default,
        Presence::DefaultIf(passes) if !is_ruled(field) || passes() => Absent::Default,
        _ => Absent::Missing,
    }
}

fn has_default(field: &FieldDecl) -> bool {
    matches!(field.presence, Presence::Default | Presence::DefaultIf(_))
}

/// How many of a tuple's fields there are up to the last one that `is_needed`.
fn count_through_last(fields: &[FieldDecl], is_needed: fn(&FieldDecl) -> bool) -> usize {
    fields
        .iter()
        .rposition(is_needed)
        .map_or(0, |last| last + 1)
}

fn without_body(variant: &VariantDecl) -> Variant {
    Variant {
        notes: variant.notes.into(),
        ..Variant::bare(Name::aliased(variant.names))
    }
}

impl Resolver {
    fn add(&mut self, node: impl Into<Node>) -> NodeId {
        add_node(&mut self.nodes, node)
    }

    fn within<R>(&mut self, scope: Scope, resolve: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.scope, scope);
        let resolved = resolve(self);
        self.scope = outer;
        resolved
    }

    fn field_scope(&self, field: &FieldDecl) -> Scope {
        self.scope.inside(field.marks, field.notes.description)
    }

    fn within_variant<R>(
        &mut self,
        variant: &VariantDecl,
        resolve: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let scope = self.scope.inside(Marks::NONE, variant.notes.description);
        self.within(scope, resolve)
    }

    /// The one node for this type under these rules.
    fn node(&mut self, ty: TypeRef, rules: &[Rule]) -> NodeId {
        let (type_id, blueprint) = without_pointers(ty);
        let key = (type_id, rules.to_vec(), self.scope.for_type(blueprint));
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let id = self.add(Kind::Any);
        self.known.insert(key, id);
        self.unfinished.insert(id, (ty, rules.to_vec(), self.scope));
        let outer = std::mem::take(&mut self.inlining);
        self.nodes[id.0] = self.inline(ty, rules);
        self.inlining = outer;
        self.unfinished.remove(&id);
        id
    }

    fn inline(&mut self, ty: TypeRef, rules: &[Rule]) -> Node {
        let (id, blueprint) = without_pointers(ty);
        if self.inlining.contains(&id) {
            return Kind::never().into();
        }
        self.inlining.push(id);
        let scope = self.scope.for_type(blueprint);
        let node = self.within(scope, |this| this.build(blueprint, rules));
        self.inlining.pop();
        node
    }

    fn build(&mut self, blueprint: Blueprint, rules: &[Rule]) -> Node {
        let each = item_rules(rules);
        let kind = match blueprint {
            Blueprint::Same(inner) => return self.inline(inner, rules),
            Blueprint::Option(inner) => {
                return Kind::Option(self.node(inner, rules), NoneAs::Null).into();
            }
            Blueprint::Declared(declared) => return self.declared(declared, rules),
            Blueprint::Schemars(schema) => {
                return from_schema::convert(
                    schema().as_value(),
                    rules,
                    self.scope,
                    &mut self.nodes,
                );
            }
            Blueprint::Array { item, len } => {
                let with_length = [rules, &[Rule::MinLen(len), Rule::MaxLen(len)]].concat();
                let mut node = self.build(Blueprint::List { item, set: false }, &with_length);
                node.rules.get_or_insert_default().array_len = Some(len);
                return node;
            }
            Blueprint::Any => Kind::Any,
            Blueprint::Null => Kind::Null,
            Blueprint::Bool => Kind::Bool,
            Blueprint::Integer { min, max } => Kind::Integer { min, max },
            Blueprint::Float { single } => Kind::Float { single },
            Blueprint::Decimal { fits } => Kind::Decimal { fits },
            Blueprint::Text(format) => Kind::Text(format),
            Blueprint::List { item, set } => Kind::List {
                item: self.node(item, &each),
                set,
            },
            Blueprint::Map { key, value } => {
                let key = self.within(self.scope.for_keys(), |this| this.node(key, &[]));
                Kind::map(key, self.node(value, &each))
            }
            Blueprint::Tuple(items) => {
                Kind::tuple(items.iter().map(|item| self.node(*item, &[])).collect())
            }
        };
        if let Some(key_type) = blueprint.merging_key()
            && let Kind::List { item: key, .. } | Kind::Map { key, .. } = kind
        {
            self.key_types.push((key, key_type));
        }
        let mut rules = Rules::merged(rules);
        rules.is_formatted = matches!(kind, Kind::Text(Some(_)));
        let mut node = Node::ruled(kind, rules);
        self.scope.apply(&mut node);
        node
    }

    fn declared(&mut self, declared: &'static Declared, rules: &[Rule]) -> Node {
        self.repair_prompt.get_or_insert(declared.repair_prompt);
        let rest = if declared.allow_extra_keys {
            Rest::Ignored
        } else {
            Rest::Refused {
                by_serde: declared.deny_unknown_fields,
            }
        };
        let node = match &declared.data {
            Data::Struct(Body::Newtype(field)) => {
                let mut node = self.inline_field(field, rules);
                node.notes = Notes::from(field.notes).or(node.notes);
                node
            }
            Data::Struct(body) => self.body(body, rest),
            Data::Enum(tagging, variants) => self.enumeration(*tagging, variants, rest),
        };
        Node {
            name: Some(declared.name.into()),
            notes: Notes::from(declared.notes).or(node.notes),
            ..node
        }
    }

    fn field_node(&mut self, field: &FieldDecl) -> NodeId {
        let id = self.within(self.field_scope(field), |this| {
            this.node(field.ty, field.rules)
        });
        match recheck_of(field) {
            Some(recheck) => self.add(Node::rechecked(id, recheck)),
            None => id,
        }
    }

    /// A field that stands for its whole type or variant, or is flattened into it.
    fn inline_field(&mut self, field: &FieldDecl, outer: &[Rule]) -> Node {
        let rules = [field.rules, outer].concat();
        let node = self.within(self.field_scope(field), |this| {
            this.inline(field.ty, &rules)
        });
        match recheck_of(field) {
            Some(recheck) => Node::rechecked(self.add(node), recheck),
            None => node,
        }
    }

    fn body(&mut self, body: &'static Body, rest: Rest) -> Node {
        match body {
            Body::Unit => Kind::Null.into(),
            Body::Newtype(field) => self.inline_field(field, &[]),
            Body::Tuple(fields) => Node::from(Kind::Tuple {
                items: fields.iter().map(|field| self.field_node(field)).collect(),
                required: count_through_last(fields, |field| absent(field) != Absent::Default),
                without_default: count_through_last(fields, |field| !has_default(field)),
                keyed: false,
            }),
            Body::Named(fields) => {
                let mut whole = Members::new(Vec::new(), rest);
                for field in *fields {
                    whole = whole.join(&self.named_field(field));
                }
                whole.into_node(&mut self.nodes)
            }
        }
    }

    fn named_field(&mut self, field: &'static FieldDecl) -> Members {
        let Presence::Flatten(builds) = field.presence else {
            return Members::closed(vec![Field {
                name: Name::aliased(field.names()),
                node: self.field_node(field),
                notes: field.notes.into(),
                absent: absent(field),
                has_default: has_default(field),
            }]);
        };
        let node = self.inline_field(field, &[]);
        let mut flattening = Flattening::default();
        let members = self.members(node, &mut flattening);
        match builds {
            Some(builds) if flattening.has_option => members.rechecked(builds),
            _ => members,
        }
    }

    /// The data of a variant.
    fn payload(&mut self, body: &'static Body, rest: Rest) -> NodeId {
        if let Body::Newtype(field) = body {
            return self.field_node(field);
        }
        let node = self.body(body, rest);
        self.add(node)
    }

    fn enumeration(
        &mut self,
        tagging: Tagging,
        variants: &'static [VariantDecl],
        rest: Rest,
    ) -> Node {
        let is_untagged =
            |variant: &&VariantDecl| variant.untagged || matches!(tagging, Tagging::Untagged);
        let (untagged, tagged): (Vec<_>, Vec<_>) = variants.iter().partition(is_untagged);
        let mut alternatives = Vec::new();
        if !tagged.is_empty() {
            let node = match tagging {
                Tagging::Internal { tag } => self.tagged(tag, None, &tagged, rest),
                Tagging::Adjacent { tag, content } => {
                    self.tagged(tag, Some(content), &tagged, rest)
                }
                Tagging::External | Tagging::Untagged => self.external(&tagged, rest).into(),
            };
            if untagged.is_empty() {
                return node;
            }
            alternatives.push(self.add(node));
        }
        for variant in untagged {
            alternatives
                .push(self.within_variant(variant, |this| this.payload(&variant.body, rest)));
        }
        Kind::Untagged(alternatives).into()
    }

    fn external(&mut self, declared: &[&'static VariantDecl], rest: Rest) -> Kind {
        let mut variants = Vec::new();
        for variant in declared {
            let body = match &variant.body {
                Body::Unit => None,
                body => Some(self.within_variant(variant, |this| this.payload(body, rest))),
            };
            variants.push(Variant {
                body,
                ..without_body(variant)
            });
        }
        let open = declared.iter().any(|variant| variant.other);
        if variants.iter().any(|variant| variant.body.is_some()) {
            return Kind::External { variants, open };
        }
        Kind::Choice {
            options: variants,
            open,
        }
    }

    /// An enum whose data is under the key `content`, or beside the tag if there is no such key.
    fn tagged(
        &mut self,
        tag: &'static str,
        content: Option<&'static str>,
        declared: &[&'static VariantDecl],
        rest: Rest,
    ) -> Node {
        let tag = Name::new(tag);
        let tag_field = |node| vec![Field::new(tag.clone(), node, Absent::Missing)];
        let mut variants = Vec::new();
        for variant in declared {
            let own_name = self.add(Kind::Choice {
                options: vec![Variant::bare(Name::aliased(variant.names))],
                open: false,
            });
            let data = self.within_variant(variant, |this| match content {
                Some(key) => this.content_member(key, &variant.body, rest),
                None => {
                    let body = this.body(&variant.body, rest);
                    this.members(body, &mut Flattening::default())
                }
            });
            let members = Members::new(tag_field(own_name), rest).join(&data);
            variants.push((without_body(variant), members));
        }
        let mut other = None;
        if declared.iter().any(|variant| variant.other) {
            let any_name = self.add(Kind::Text(None));
            other = Some(Box::new(Members::new(tag_field(any_name), Rest::Ignored)));
        }
        Members::Tagged {
            tag,
            variants,
            other,
        }
        .into_node(&mut self.nodes)
    }

    fn content_member(&mut self, key: &'static str, body: &'static Body, rest: Rest) -> Members {
        let absent = match body {
            Body::Unit => Absent::Null,
            Body::Newtype(field) if absent(field) == Absent::Null => Absent::Null,
            _ => Absent::Missing,
        };
        let payload = self.payload(body, rest);
        Members::closed(vec![Field::new(Name::new(key), payload, absent)])
    }

    /// What `node` adds to the object that it is flattened into.
    fn members(&mut self, node: Node, flattening: &mut Flattening) -> Members {
        let recheck = node.recheck();
        let kept = |key, value| Members::new(Vec::new(), Rest::Kept { key, value });
        let members = match node.kind {
            Kind::Object(object) => Members::new(object.fields, object.rest),
            Kind::Map { key, value, .. } => kept(key, value),
            Kind::Any => {
                let value = Node::ruled(Kind::Any, *node.rules.unwrap_or_default());
                kept(self.add(Kind::Text(None)), self.add(value))
            }
            Kind::Null => Members::closed(Vec::new()),
            Kind::Option(inner, _) => {
                flattening.has_option = true;
                let present = self.members_at(inner, flattening);
                Members::Either(vec![present, Members::closed(Vec::new())])
            }
            Kind::Untagged(choices) if choices.len() == 1 => {
                self.members_at(choices[0], flattening)
            }
            Kind::Untagged(choices) => {
                let choices = choices.iter().map(|id| self.members_at(*id, flattening));
                Members::Either(choices.collect())
            }
            Kind::Tagged {
                tag,
                variants,
                other,
            } => {
                let other = other.map(|id| Box::new(self.members_at(id, flattening)));
                let with_members = |variant: Variant| {
                    let members = self.members_at(variant.body?, flattening);
                    Some((variant, members))
                };
                let variants = variants.into_iter().filter_map(with_members).collect();
                Members::Tagged {
                    tag,
                    variants,
                    other,
                }
            }
            Kind::External { variants, .. }
            | Kind::Choice {
                options: variants, ..
            } => {
                let choices = variants
                    .into_iter()
                    .map(|variant| self.variant_as_member(variant));
                Members::Either(choices.collect())
            }
            // serde cannot flatten the others, so no reply fits.
            _ => Members::Either(Vec::new()),
        };
        match recheck {
            Some(recheck) => members.rechecked(recheck),
            None => members,
        }
    }

    fn members_at(&mut self, id: NodeId, flattening: &mut Flattening) -> Members {
        if flattening.open.contains(&id) {
            return Members::Either(Vec::new());
        }
        // In a recursive type the node may still be a placeholder, which would take any members.
        let node = match self.unfinished.get(&id).cloned() {
            Some((ty, rules, scope)) => self.within(scope, |this| this.inline(ty, &rules)),
            None => self.nodes[id.0].clone(),
        };
        flattening.open.push(id);
        let members = self.members(node, flattening);
        flattening.open.pop();
        members
    }

    fn variant_as_member(&mut self, variant: Variant) -> Members {
        Members::closed(vec![Field {
            node: variant.body.unwrap_or_else(|| self.add(Kind::Null)),
            name: variant.name,
            notes: variant.notes,
            absent: Absent::Missing,
            has_default: false,
        }])
    }
}
