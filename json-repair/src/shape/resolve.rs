//! Blueprint to graph: applies serde's tagging, flattening and defaults, and pushes each rule down
//! to the node it is about.

use std::any::TypeId;
use std::collections::HashMap;

use super::blueprint::*;
use super::from_schema;
use super::graph::*;
use super::name::Name;
use super::notes::Notes;
use super::rules::{Rules, item_rules};

pub(super) fn resolve(ty: TypeRef) -> Shape {
    let mut resolver = Resolver::default();
    let root = resolver.node(ty, &[]);
    let mut shape = Shape::new(resolver.nodes, root);
    shape.has_validators = resolver.has_validators;
    shape.repair_prompt = resolver.repair_prompt;
    shape
}

#[derive(Default)]
struct Resolver {
    nodes: Vec<Node>,
    known: HashMap<(TypeId, Vec<Rule>), NodeId>,
    /// The types being expanded in place. One that contains itself this way has no JSON form.
    inlining: Vec<TypeId>,
    has_validators: bool,
    /// That of the outermost declared type, so that a list uses its items'.
    repair_prompt: Option<Template>,
}

fn without_pointers(ty: TypeRef) -> (TypeId, Blueprint) {
    match ty() {
        (_, Blueprint::Same(inner)) => without_pointers(inner),
        described => described,
    }
}

/// Whether serde reads a missing member of this type as `None`.
fn is_option(ty: TypeRef) -> bool {
    match without_pointers(ty).1 {
        Blueprint::Option(_) => true,
        Blueprint::Schemars(schema) => from_schema::is_nullable(&schema()),
        _ => false,
    }
}

impl Resolver {
    fn add(&mut self, node: impl Into<Node>) -> NodeId {
        self.nodes.push(node.into());
        NodeId(self.nodes.len() - 1)
    }

    fn node(&mut self, ty: TypeRef, rules: &[Rule]) -> NodeId {
        let key = (without_pointers(ty).0, rules.to_vec());
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let id = self.add(Kind::Any);
        self.known.insert(key, id);
        let outer = std::mem::take(&mut self.inlining);
        self.nodes[id.0] = self.inline(ty, rules);
        self.inlining = outer;
        id
    }

    fn inline(&mut self, ty: TypeRef, rules: &[Rule]) -> Node {
        let (id, blueprint) = without_pointers(ty);
        if self.inlining.contains(&id) {
            return Kind::Untagged(Vec::new()).into();
        }
        self.inlining.push(id);
        let node = self.build(blueprint, rules);
        self.inlining.pop();
        node
    }

    fn build(&mut self, blueprint: Blueprint, rules: &[Rule]) -> Node {
        let mut rules = rules.to_vec();
        let each = item_rules(&rules);
        let kind = match blueprint {
            Blueprint::Same(inner) => return self.inline(inner, &rules),
            Blueprint::Option(inner) => {
                return Kind::Option(self.node(inner, &rules), NoneAs::Null).into();
            }
            Blueprint::Declared(declared) => return self.declared(declared, &rules),
            Blueprint::Schemars(schema) => {
                return from_schema::convert(&schema(), &rules, &mut self.nodes);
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
            Blueprint::Array { item, len } => {
                rules.extend([Rule::MinLen(len), Rule::MaxLen(len)]);
                Kind::List {
                    item: self.node(item, &each),
                    set: false,
                }
            }
            Blueprint::Tuple(items) => {
                let items: Vec<_> = items.iter().map(|item| self.node(*item, &[])).collect();
                Kind::Tuple {
                    required: items.len(),
                    items,
                    keyed: false,
                }
            }
            Blueprint::Map { key, value } => Kind::Map {
                key: self.node(key, &[]),
                value: self.node(value, &each),
                pairs: false,
            },
        };
        let mut rules = Rules::of_node(&rules);
        if let Some(rules) = &mut rules {
            rules.is_formatted = matches!(kind, Kind::Text(Some(_)));
        }
        Node {
            rules,
            ..kind.into()
        }
    }

    fn declared(&mut self, declared: &'static Declared, rules: &[Rule]) -> Node {
        self.has_validators |= declared.has_validator;
        self.repair_prompt.get_or_insert(declared.repair_prompt);
        let rest = match declared.allow_extra_keys {
            true => Rest::Ignored,
            false => Rest::Refused {
                by_serde: declared.deny_unknown_fields,
            },
        };
        let node = match &declared.data {
            Data::Struct(Body::Newtype(field)) => {
                let mut node = self.inline_field(field, rules);
                node.notes = first_told(field.notes.into(), node.notes);
                node
            }
            Data::Struct(body) => self.body(body, rest),
            Data::Enum(tagging, variants) => self.enumeration(*tagging, variants, rest).into(),
        };
        Node {
            name: Some(declared.name.into()),
            notes: first_told(declared.notes.into(), node.notes),
            ..node
        }
    }

    fn field_node(&mut self, field: &FieldDecl) -> NodeId {
        let id = self.node(field.ty, field.rules);
        self.recheck(field)
            .map_or(id, |recheck| self.add(rechecked(id, recheck)))
    }

    /// A field that stands for its whole type or variant.
    fn inline_field(&mut self, field: &FieldDecl, outer: &[Rule]) -> Node {
        let node = self.inline(field.ty, &[field.rules, outer].concat());
        match self.recheck(field) {
            Some(recheck) => rechecked(self.add(node), recheck),
            None => node,
        }
    }

    /// The field's recheck, if there can be anything for it to find.
    fn recheck(&self, field: &FieldDecl) -> Option<Recheck> {
        field.recheck.filter(|_| self.has_validators)
    }

    fn body(&mut self, body: &Body, rest: Rest) -> Node {
        match body {
            Body::Unit => Kind::Null.into(),
            Body::Newtype(field) => self.inline_field(field, &[]),
            Body::Tuple(fields) => {
                let items = fields.iter().map(|field| self.field_node(field)).collect();
                let last = fields
                    .iter()
                    .rposition(|field| absent(field) != Absent::Default);
                Kind::Tuple {
                    items,
                    required: last.map_or(0, |last| last + 1),
                    keyed: false,
                }
                .into()
            }
            Body::Named(fields) => {
                let mut whole = Node::from(Kind::Object(Object::new(Vec::new(), rest)));
                for field in *fields {
                    let part = match field.presence {
                        Presence::Flatten => self.inline(field.ty, field.rules),
                        _ => {
                            let member = Field::new(
                                Name::aliased(field.names()),
                                self.field_node(field),
                                absent(field),
                            );
                            Kind::Object(Object::closed(vec![Field {
                                notes: field.notes.into(),
                                ..member
                            }]))
                            .into()
                        }
                    };
                    whole = self.join(whole.kind, part.kind).into();
                }
                whole
            }
        }
    }

    fn payload(&mut self, body: &Body, rest: Rest) -> NodeId {
        match body {
            Body::Newtype(field) => self.field_node(field),
            _ => {
                let node = self.body(body, rest);
                self.add(node)
            }
        }
    }

    fn enumeration(
        &mut self,
        tagging: Tagging,
        variants: &'static [VariantDecl],
        rest: Rest,
    ) -> Kind {
        let is_untagged =
            |variant: &&VariantDecl| variant.untagged || matches!(tagging, Tagging::Untagged);
        let (untagged, tagged): (Vec<_>, Vec<_>) = variants.iter().partition(is_untagged);
        let mut alternatives = Vec::new();
        if !tagged.is_empty() {
            let kind = match tagging {
                Tagging::Internal { tag } => self.tagged(tag, None, &tagged, rest),
                Tagging::Adjacent { tag, content } => {
                    self.tagged(tag, Some(content), &tagged, rest)
                }
                Tagging::External | Tagging::Untagged => self.external(&tagged, rest),
            };
            if untagged.is_empty() {
                return kind;
            }
            alternatives.push(self.add(kind));
        }
        alternatives.extend(
            untagged
                .iter()
                .map(|variant| self.payload(&variant.body, rest)),
        );
        Kind::Untagged(alternatives)
    }

    fn external(&mut self, declared: &[&VariantDecl], rest: Rest) -> Kind {
        let open = declared.iter().any(|variant| variant.other);
        let variants: Vec<_> = declared
            .iter()
            .map(|variant| {
                let has_data = !matches!(variant.body, Body::Unit);
                let body = has_data.then(|| self.payload(&variant.body, rest));
                Variant {
                    name: Name::aliased(variant.names),
                    notes: variant.notes.into(),
                    body,
                }
            })
            .collect();
        match variants.iter().all(|variant| variant.body.is_none()) {
            true => Kind::Choice {
                options: variants,
                open,
            },
            false => Kind::External { variants, open },
        }
    }

    fn tagged(
        &mut self,
        tag: &'static str,
        content: Option<&'static str>,
        declared: &[&VariantDecl],
        rest: Rest,
    ) -> Kind {
        let tag = Name::new(tag);
        let mut variants = Vec::new();
        for variant in declared {
            let named = Variant {
                name: Name::aliased(variant.names),
                notes: variant.notes.into(),
                body: None,
            };
            let only = self.add(Kind::Choice {
                options: vec![Variant {
                    notes: Notes::NONE,
                    ..named.clone()
                }],
                open: false,
            });
            let mut fields = vec![Field::new(tag.clone(), only, Absent::Missing)];
            let body = match (content, &variant.body) {
                (Some(content), body) => {
                    let absent = match body {
                        Body::Unit => Absent::Null,
                        Body::Newtype(field) if absent(field) == Absent::Null => Absent::Null,
                        _ => Absent::Missing,
                    };
                    fields.push(Field::new(
                        Name::new(content),
                        self.payload(body, rest),
                        absent,
                    ));
                    Kind::Object(Object::new(fields, rest))
                }
                (None, body) => {
                    let members = self.body(body, rest);
                    self.join(Kind::Object(Object::new(fields, rest)), members.kind)
                }
            };
            variants.push(Variant {
                body: Some(self.add(body)),
                ..named
            });
        }
        let other = declared.iter().any(|variant| variant.other).then(|| {
            let any_name = Field::new(tag.clone(), self.add(Kind::Text(None)), Absent::Missing);
            self.add(Kind::Object(Object::new(vec![any_name], Rest::Ignored)))
        });
        Kind::Tagged {
            tag,
            variants,
            other,
        }
    }

    /// The object that has the members of both. A choice on either side is a choice in the result.
    fn join(&mut self, left: Kind, right: Kind) -> Kind {
        match (left, right) {
            (Kind::Object(left), Kind::Object(right)) => {
                let rest = match (left.rest, right.rest) {
                    (Rest::Refused { .. }, Rest::Ignored) | (_, Rest::Kept { .. }) => right.rest,
                    _ => left.rest,
                };
                Kind::Object(Object::new([left.fields, right.fields].concat(), rest))
            }
            (left @ Kind::Object(_), right) => match self.as_members(right) {
                right @ Kind::Object(_) => self.join(left, right),
                right => self.for_each_body(right, |this, body| this.join(left.clone(), body)),
            },
            (left, right) => self.for_each_body(left, |this, body| this.join(body, right.clone())),
        }
    }

    /// A flattened type as an object, or as a choice among objects.
    fn as_members(&mut self, kind: Kind) -> Kind {
        let kept = |key, value| Kind::Object(Object::new(Vec::new(), Rest::Kept { key, value }));
        let nothing = || Kind::Object(Object::closed(Vec::new()));
        match kind {
            Kind::Object(_) | Kind::Tagged { .. } | Kind::Untagged(_) => kind,
            Kind::Map { key, value, .. } => kept(key, value),
            Kind::Any => kept(self.add(Kind::Text(None)), self.add(Kind::Any)),
            Kind::Null => nothing(),
            Kind::Option(inner, _) => Kind::Untagged(vec![inner, self.add(nothing())]),
            Kind::External { variants, .. }
            | Kind::Choice {
                options: variants, ..
            } => {
                let member = |variant: Variant| {
                    let body = variant.body.unwrap_or_else(|| self.add(Kind::Null));
                    let field = Field {
                        notes: variant.notes,
                        ..Field::new(variant.name, body, Absent::Missing)
                    };
                    self.add(Kind::Object(Object::closed(vec![field])))
                };
                Kind::Untagged(variants.into_iter().map(member).collect())
            }
            // serde cannot flatten these, so no reply fits.
            _ => Kind::Untagged(Vec::new()),
        }
    }

    fn for_each_body(
        &mut self,
        mut choice: Kind,
        mut change: impl FnMut(&mut Self, Kind) -> Kind,
    ) -> Kind {
        for body in choice.children_mut() {
            let changed = change(self, self.nodes[body.0].kind.clone());
            *body = self.add(changed);
        }
        choice
    }
}

/// A union of one holds the recheck, so that plain kinds never look for one.
fn rechecked(id: NodeId, recheck: Recheck) -> Node {
    let rules = Rules {
        recheck: Some(recheck),
        ..Rules::default()
    };
    Node {
        rules: Some(Box::new(rules)),
        ..Kind::Untagged(vec![id]).into()
    }
}

fn absent(field: &FieldDecl) -> Absent {
    match field.presence {
        Presence::ByType if is_option(field.ty) => Absent::Null,
        Presence::Default => Absent::Default,
        Presence::DefaultIf(passes) if passes(field.rules) => Absent::Default,
        _ => Absent::Missing,
    }
}

fn first_told(outer: Notes, inner: Notes) -> Notes {
    Notes {
        description: if outer.description.is_empty() {
            inner.description
        } else {
            outer.description
        },
        examples: if outer.examples.is_empty() {
            inner.examples
        } else {
            outer.examples
        },
    }
}
