//! A JSON Schema as graph nodes, so that a foreign type is checked like a derived one.
//!
//! Every keyword is checked, or is an annotation, or makes each value at its place an error that
//! names it. The nodes own all their data, so a shape that is made this way can be freed.

mod conjunction;
mod keywords;

use std::collections::HashMap;

use serde_json::Value;

use super::blueprint::{Rule, item_rules};
use super::broken::Measure;
use super::finding::{Finding, Recheck};
use super::graph::Shape;
use super::name::Name;
use super::node::{Absent, Field, Kind, Node, NodeId, NoneAs, Object, Rest, Variant, add_node};
use super::notes::Notes;
use super::overlap::never_fits;
use super::rules::{Keyword, Rules};
use super::scope::Scope;
use conjunction::{Conjunction, Identity, Union, list, notes};
use keywords::Type;

/// Unions side by side multiply, so the work is bounded.
const MOST_NODES: usize = 20_000;

/// Adds the schema's nodes to `nodes`, and gives its root. `rules` are the field's own.
pub(super) fn convert(schema: &Value, rules: &[Rule], scope: Scope, nodes: &mut Vec<Node>) -> Node {
    let mut converter = Converter {
        root: schema,
        nodes,
        known: HashMap::new(),
        one_ofs: Vec::new(),
        defaults: Vec::new(),
    };
    let root = converter.node_of([schema], rules);
    converter.refuse_overlapping_branches();
    converter.require_fields_with_bad_defaults();
    scope.apply_from(root, nodes);
    nodes[root.0].clone()
}

pub(super) fn is_nullable(schema: &Value) -> bool {
    let mut nodes = Vec::new();
    let root = convert(schema, &[], Scope::default(), &mut nodes);
    matches!(root.kind, Kind::Option(..))
}

struct Converter<'a> {
    root: &'a Value,
    nodes: &'a mut Vec<Node>,
    known: HashMap<(Identity, Vec<Rule>), NodeId>,
    /// Each `oneOf` with its branches. They are compared once every node is finished.
    one_ofs: Vec<(NodeId, Vec<NodeId>)>,
    /// The `default` of an optional field, by its object and its index there. These wait likewise.
    defaults: Vec<(NodeId, usize, &'a Value)>,
}

/// A node at which every value is an error that names `what`.
fn uncheckable(what: String) -> Node {
    let mut rules = Rules::default();
    rules.cannot_check(what);
    Node::ruled(Kind::Any, rules)
}

/// No rule is about which bool a value is, so these two are rechecks.
fn only_true(json: Value) -> Vec<Finding> {
    Vec::from_iter((json != true).then(|| Finding::whole("expected true")))
}

fn only_false(json: Value) -> Vec<Finding> {
    Vec::from_iter((json != false).then(|| Finding::whole("expected false")))
}

impl<'a> Converter<'a> {
    fn add(&mut self, node: impl Into<Node>) -> NodeId {
        add_node(self.nodes, node)
    }

    fn node_of(&mut self, schemas: impl IntoIterator<Item = &'a Value>, rules: &[Rule]) -> NodeId {
        self.node(&Conjunction::new(self.root, schemas), rules)
    }

    fn node(&mut self, schema: &Conjunction<'a>, rules: &[Rule]) -> NodeId {
        if let Some(reference) = schema.broken_reference {
            let node = uncheckable(format!("`$ref`: {reference}"));
            return self.add(node);
        }
        let key = (schema.identity(), rules.to_vec());
        let id = match self.known.get(&key) {
            Some(id) => *id,
            None => {
                let id = self.add(Kind::Any);
                self.known.insert(key, id);
                let node = self.build(id, schema, rules);
                self.replace(id, node);
                self.nodes[id.0].notes = schema.notes();
                id
            }
        };
        // Every cycle passes through a reference, so this names a node in each.
        if let Some(name) = schema.name {
            self.nodes[id.0]
                .name
                .get_or_insert_with(|| name.to_owned().into());
        }
        id
    }

    /// Changes what the node is, but not its name or notes.
    fn replace(&mut self, id: NodeId, node: Node) {
        self.nodes[id.0].kind = node.kind;
        self.nodes[id.0].rules = node.rules;
    }

    fn build(&mut self, id: NodeId, schema: &Conjunction<'a>, rules: &[Rule]) -> Node {
        if self.nodes.len() > MOST_NODES {
            return uncheckable("so many combinations of `anyOf` and `oneOf`".to_owned());
        }
        if schema.is_never() {
            return Kind::never().into();
        }
        if let Some(union) = schema.union() {
            return self.union(id, &union, rules);
        }
        if let Some(keyword) = keywords::unknown_keyword(schema) {
            return uncheckable(format!("the keyword `{keyword}`"));
        }
        let Some(types) = keywords::types(schema) else {
            return self.any_value(schema, rules);
        };
        if let [only] = types[..] {
            return self.typed(id, schema, only, rules);
        }
        let mut branches = Vec::new();
        for ty in types {
            let branch = self.add(Kind::Any);
            self.nodes[branch.0] = self.typed(branch, schema, ty, rules);
            branches.push(branch);
        }
        self.either(branches)
    }

    fn any_value(&mut self, schema: &Conjunction, rules: &[Rule]) -> Node {
        if let Some(rule) = rules.first() {
            return uncheckable(format!("the rule `{}` on a value of any type", rule.key()));
        }
        Node::ruled(Kind::Any, keywords::rules(schema, Type::Null, &[]))
    }

    fn union(&mut self, id: NodeId, union: &Union<'a>, rules: &[Rule]) -> Node {
        let branches = union.branches.iter().map(|branch| self.node(branch, rules));
        let branches: Vec<_> = branches.collect();
        if union.is_one_of {
            self.one_ofs.push((id, branches.clone()));
        }
        self.either(branches)
    }

    fn either(&mut self, mut branches: Vec<NodeId>) -> Node {
        let is_never = |node: &Node| matches!(&node.kind, Kind::Untagged(none) if none.is_empty());
        branches.retain(|id| !is_never(&self.nodes[id.0]));
        let is_null = |id: &NodeId| matches!(self.nodes[id.0].kind, Kind::Null);
        let (nulls, others): (Vec<_>, Vec<_>) = branches.iter().copied().partition(is_null);
        if nulls.is_empty() || others.is_empty() {
            return self
                .numbers_of(&branches)
                .unwrap_or_else(|| Kind::Untagged(branches).into());
        }
        let present = if let [only] = others[..] {
            only
        } else {
            let node = self.either(others);
            self.add(node)
        };
        Kind::Option(present, NoneAs::Null).into()
    }

    /// Branches that only list integers, as one node. The reader picks a branch by form alone.
    fn numbers_of(&self, branches: &[NodeId]) -> Option<Node> {
        let mut all = Vec::new();
        let mut kind = None;
        for branch in branches.iter().map(|id| &self.nodes[id.0]) {
            let rules = branch.rules.as_deref()?;
            for number in branch.listed_numbers()? {
                if rules.allow(&Measure::Number(number.clone())) {
                    all.push(number.clone());
                }
            }
            if rules.verbatim {
                return None;
            }
            if kind.is_none() || matches!(branch.kind, Kind::Float { .. }) {
                kind = Some(branch.kind.clone());
            }
        }
        let rules = Rules {
            keywords: vec![Keyword::NumberIn(all.clone())],
            ..Rules::default()
        };
        kind.filter(|_| !all.is_empty())
            .map(|kind| Node::ruled(kind, rules))
    }

    /// The node, which will be `id`, for the values of one type.
    fn typed(&mut self, id: NodeId, schema: &Conjunction<'a>, ty: Type, of_field: &[Rule]) -> Node {
        let rules = keywords::rules(schema, ty, of_field);
        let mut listed = keywords::listed_values(schema);
        if let Some(values) = &mut listed {
            values.retain(|value| ty.includes(value));
        }
        if matches!(ty, Type::Null | Type::Boolean)
            && let Some(what) = keywords::rules(schema, ty, &[]).uncheckable()
        {
            return uncheckable(what.to_owned());
        }
        match (ty, listed) {
            (Type::Null, _) => Kind::Null.into(),
            (Type::Boolean, listed) => match of_field.first() {
                Some(rule) => uncheckable(format!("the rule `{}` on this boolean", rule.key())),
                None => self.boolean(&listed.unwrap_or_default()),
            },
            (Type::Integer | Type::Number, _) => {
                Node::ruled(keywords::number_kind(schema, ty), rules)
            }
            (Type::String, Some(values)) => choice(&values, rules),
            (Type::String, None) => Node::ruled(Kind::Text(None), rules),
            (Type::Array | Type::Object, Some(_)) => {
                uncheckable("an `enum` or `const` of lists or objects".to_owned())
            }
            (Type::Array, None) => self.array(schema, rules, &item_rules(of_field)),
            (Type::Object, None) => self.object(id, schema, rules, &item_rules(of_field)),
        }
    }

    fn boolean(&mut self, listed: &[&Value]) -> Node {
        let only = match listed {
            [Value::Bool(true)] => Recheck(&only_true),
            [Value::Bool(false)] => Recheck(&only_false),
            _ => return Kind::Bool.into(),
        };
        Node::rechecked(self.add(Kind::Bool), only)
    }

    fn array(&mut self, schema: &Conjunction<'a>, mut rules: Rules, each: &[Rule]) -> Node {
        let is_set = schema.values("uniqueItems").any(|unique| unique == true);
        let Some(len) = schema
            .values("prefixItems")
            .map(|items| list(items).len())
            .max()
        else {
            let item = self.node_of(schema.values("items"), each);
            return Node::ruled(Kind::List { item, set: is_set }, rules);
        };
        if is_set || rules.unique {
            rules.cannot_check("`uniqueItems` beside `prefixItems`".to_owned());
        }
        let is_closed = schema.values("items").any(|rest| rest == false);
        if !is_closed
            && rules.max_len.is_none_or(|most| most > len)
            && schema.values("items").next().is_some()
        {
            rules.cannot_check("`items` after `prefixItems`".to_owned());
        }
        let mut items = Vec::new();
        for index in 0..len {
            let at_index = |part: &'a Value| part["prefixItems"].get(index).or(part.get("items"));
            items.push(self.node_of(schema.schemas().filter_map(at_index), each));
        }
        // A tuple's kind says how many items it has.
        let required = rules.min_len.take_if(|least| *least <= len).unwrap_or(0);
        rules.max_len.take_if(|most| *most >= len);
        Node::ruled(
            Kind::Tuple {
                items,
                required,
                without_default: required,
                keyed: false,
            },
            rules,
        )
    }

    fn object(
        &mut self,
        id: NodeId,
        schema: &Conjunction<'a>,
        rules: Rules,
        each: &[Rule],
    ) -> Node {
        let keys = property_keys(schema);
        let patterns = schema
            .values("patternProperties")
            .filter_map(Value::as_object);
        let patterns: Vec<_> = patterns.flatten().collect();
        if keys.is_empty() && patterns.len() <= 1 {
            let pattern = patterns.first().copied();
            return self.map(schema, pattern, rules, each);
        }
        let for_maps = [
            "patternProperties",
            "propertyNames",
            "minProperties",
            "maxProperties",
        ];
        if let Some((keyword, _)) = schema
            .keywords()
            .find(|(keyword, _)| for_maps.contains(keyword))
        {
            return uncheckable(format!("`{keyword}` beside other properties"));
        }
        if rules.least_len().is_some() || rules.max_len.is_some() || !each.is_empty() {
            return uncheckable("a length or `each` on an object with fields".to_owned());
        }
        if let Some(what) = rules.uncheckable() {
            return uncheckable(what.to_owned());
        }
        let mut fields = Vec::new();
        for key in keys {
            let (field, default) = self.field(schema, key);
            self.defaults
                .extend(default.map(|default| (id, fields.len(), default)));
            fields.push(field);
        }
        let others = other_values(schema);
        let rest = if others.is_empty() {
            Rest::Refused { by_serde: false }
        } else if others.iter().any(|other| *other == false) {
            Rest::Refused { by_serde: true }
        } else {
            Rest::Kept {
                key: self.add(Kind::Text(None)),
                value: self.node_of(others, &[]),
            }
        };
        Kind::Object(Object::new(fields, rest)).into()
    }

    /// The field, and its default if it is optional and has one.
    fn field(&mut self, schema: &Conjunction<'a>, key: &str) -> (Field, Option<&'a Value>) {
        let for_key = |part: &'a Value| {
            part["properties"]
                .get(key)
                .or(part.get("additionalProperties"))
        };
        let members: Vec<_> = schema.schemas().filter_map(for_key).collect();
        let value = Conjunction::new(self.root, members.iter().copied());
        let is_required = schema
            .values("required")
            .flat_map(list)
            .any(|name| name == key);
        // A member that is only a reference is no part of the node, which would lose its notes.
        let references = members.iter().filter(|member| !value.has(member));
        let field = Field {
            name: Name::new(key.to_owned()),
            node: self.node(&value, &[]),
            notes: references.fold(Notes::NONE, |told, member| told.or(notes(member))),
            has_default: !is_required,
            absent: if is_required {
                Absent::Missing
            } else {
                Absent::Default
            },
        };
        let default = members.iter().find_map(|member| member.get("default"));
        (field, default.filter(|_| !is_required))
    }

    fn map(
        &mut self,
        schema: &Conjunction<'a>,
        pattern: Option<(&String, &'a Value)>,
        mut rules: Rules,
        each: &[Rule],
    ) -> Node {
        let mut values = other_values(schema);
        let is_closed = values.iter().any(|value| *value == false);
        let names = Conjunction::new(self.root, schema.values("propertyNames"));
        let mut key = match keywords::unknown_keyword(&names) {
            Some(keyword) => return uncheckable(format!("the keyword `{keyword}`")),
            None if names.union().is_some()
                || names.is_never()
                || names.broken_reference.is_some() =>
            {
                return uncheckable("these `propertyNames`".to_owned());
            }
            None => keywords::rules(&names, Type::String, &[]),
        };
        if let Some(listed) = keywords::listed_values(&names) {
            key.limit_to(names_of(&listed));
        }
        match pattern {
            Some((pattern, value)) => {
                if !is_closed && !values.is_empty() {
                    rules.cannot_check(
                        "`patternProperties` beside `additionalProperties`".to_owned(),
                    );
                }
                key.add_pattern(pattern.clone().into());
                values = vec![value];
            }
            None if is_closed && !rules.has_any() => {
                return Kind::Object(Object::closed(Vec::new())).into();
            }
            None => {}
        }
        let key = self.add(Node::ruled(Kind::Text(None), key));
        Node::ruled(Kind::map(key, self.node_of(values, each)), rules)
    }

    /// A `oneOf` is read as an `anyOf`, which is the same only if no value fits two branches.
    fn refuse_overlapping_branches(&mut self) {
        for (id, branches) in std::mem::take(&mut self.one_ofs) {
            let fits_no_other = |(index, branch): (usize, &NodeId)| {
                let mut others = branches[..index].iter().chain(&branches[index + 1..]);
                others.all(|other| never_fits(self.nodes, *branch, *other))
            };
            if !branches.iter().enumerate().all(fits_no_other) {
                let node = uncheckable("a `oneOf` whose branches may overlap".to_owned());
                self.replace(id, node);
            }
        }
    }

    fn require_fields_with_bad_defaults(&mut self) {
        if self.defaults.is_empty() {
            return;
        }
        let shape = Shape::new(self.nodes.clone(), NodeId(0));
        for (id, index, default) in std::mem::take(&mut self.defaults) {
            let Kind::Object(object) = &mut self.nodes[id.0].kind else {
                continue;
            };
            let field = &mut object.fields[index];
            // Many schemas write a default of null for a field that is merely optional.
            if !default.is_null() && shape.in_dialect(field.node, &default.to_string()).is_none() {
                field.absent = Absent::Missing;
                *object = Object::new(std::mem::take(&mut object.fields), object.rest);
            }
        }
    }
}

fn names_of(values: &[&Value]) -> Vec<Name> {
    let strings = values.iter().filter_map(|value| value.as_str());
    strings.map(|text| Name::new(text.to_owned())).collect()
}

/// An enum's rules are never asked, so a list of strings that has other rules is text.
fn choice(values: &[&Value], mut rules: Rules) -> Node {
    if rules.has_any() {
        rules.limit_to(names_of(values));
        return Node::ruled(Kind::Text(None), rules);
    }
    let options = names_of(values).into_iter().map(Variant::bare).collect();
    Kind::Choice {
        options,
        open: false,
    }
    .into()
}

/// The keys that the schema names. `properties` may be sorted, but `required` keeps the declared order.
fn property_keys<'a>(schema: &Conjunction<'a>) -> Vec<&'a str> {
    let mut keys = Vec::new();
    for part in schema.schemas() {
        let required = list(&part["required"]).iter().filter_map(Value::as_str);
        let properties = part["properties"].as_object().into_iter().flatten();
        for key in required.chain(properties.map(|(key, _)| key.as_str())) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
    }
    keys
}

/// The schemas for the values of keys that no part names.
fn other_values<'a>(schema: &Conjunction<'a>) -> Vec<&'a Value> {
    let additional = schema.values("additionalProperties");
    additional
        .chain(schema.values("unevaluatedProperties"))
        .collect()
}
