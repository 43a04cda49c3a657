//! A `schemars` schema as graph nodes, so that a foreign type is checked like a derived one.

use std::collections::HashMap;

use serde_json::Value;

use super::blueprint::Rule;
use super::graph::*;
use super::name::Name;
use super::notes::Notes;
use super::rules::{Rules, item_rules};

/// `rules` are the field's own, for the root of the schema.
pub(super) fn convert(schema: &schemars::Schema, rules: &[Rule], nodes: &mut Vec<Node>) -> Node {
    let root = schema.as_value();
    Converter {
        root,
        nodes,
        references: HashMap::new(),
    }
    .build(root, rules)
}

pub(super) fn is_nullable(schema: &schemars::Schema) -> bool {
    allows_null(schema.as_value())
}

fn allows_null(schema: &Value) -> bool {
    types(schema).contains(&"null") || list(&schema["anyOf"]).iter().any(allows_null)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn types(schema: &Value) -> Vec<&str> {
    list(&schema["type"])
        .iter()
        .chain([&schema["type"]])
        .filter_map(Value::as_str)
        .collect()
}

/// A shape is made once per type and kept for good, and so is its text.
fn leak(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn notes(schema: &Value) -> Notes {
    let examples: Vec<_> = list(&schema["examples"])
        .iter()
        .map(|example| {
            example
                .as_str()
                .map_or_else(|| leak(&example.to_string()), leak)
        })
        .collect();
    Notes {
        description: schema["description"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
            .into(),
        examples: examples.into_iter().map(Into::into).collect(),
    }
}

fn own_rules(schema: &Value) -> Vec<Rule> {
    let bound = |keyword| {
        schema
            .get(keyword)
            .filter(|bound| bound.is_number())
            .map(|bound| leak(&bound.to_string()))
    };
    let count = |keywords: [&str; 3]| {
        keywords
            .iter()
            .find_map(|keyword| schema[keyword].as_u64())
            .map(|n| n as usize)
    };
    // Look-around and the like are left to the type's own `Deserialize`.
    let pattern = schema["pattern"]
        .as_str()
        .filter(|pattern| regex_automata::meta::Regex::new(pattern).is_ok());
    let rules = [
        bound("minimum").map(Rule::Min),
        bound("maximum").map(Rule::Max),
        count(["minLength", "minItems", "minProperties"]).map(Rule::MinLen),
        count(["maxLength", "maxItems", "maxProperties"]).map(Rule::MaxLen),
        pattern.map(leak).map(Rule::Pattern),
        (schema["format"] == "email").then_some(Rule::Email),
        (schema["format"] == "uri").then_some(Rule::Url),
    ];
    rules.into_iter().flatten().collect()
}

struct Converter<'a> {
    root: &'a Value,
    nodes: &'a mut Vec<Node>,
    references: HashMap<&'a str, NodeId>,
}

impl<'a> Converter<'a> {
    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    fn target(&self, reference: &str) -> &'a Value {
        self.root
            .pointer(reference.trim_start_matches('#'))
            .unwrap_or(&Value::Null)
    }

    fn node(&mut self, schema: &'a Value, rules: &[Rule]) -> NodeId {
        let Some(reference) = schema["$ref"].as_str().filter(|_| rules.is_empty()) else {
            let node = self.build(schema, rules);
            return self.add(node);
        };
        if let Some(&id) = self.references.get(reference) {
            return id;
        }
        let id = self.add(Kind::Any.into());
        self.references.insert(reference, id);
        let name = reference
            .strip_prefix("#/$defs/")
            .or(self.root["title"].as_str())
            .unwrap_or("Value");
        self.nodes[id.0] = Node {
            name: Some(name.to_owned().into()),
            ..self.build(self.target(reference), &[])
        };
        id
    }

    fn build(&mut self, schema: &'a Value, outer: &[Rule]) -> Node {
        let rules = [outer, &own_rules(schema)].concat();
        let alternatives = [list(&schema["anyOf"]), list(&schema["oneOf"])]
            .into_iter()
            .flatten();
        let choices: Vec<_> = list(&schema["enum"])
            .iter()
            .chain(schema.get("const"))
            .collect();
        let mut options: Vec<Node> = if let Some(reference) = schema["$ref"].as_str() {
            vec![self.build(self.target(reference), &rules)]
        } else if alternatives.clone().next().is_some() {
            alternatives
                .map(|alternative| self.alternative(schema, alternative, &rules))
                .collect()
        } else if choices.iter().any(|choice| choice.is_string()) {
            let option = |name| Variant {
                name: Name::new(str::to_owned(name)),
                notes: Notes::NONE,
                body: None,
            };
            let options = choices
                .iter()
                .filter_map(|choice| choice.as_str())
                .map(option)
                .collect();
            let null = choices.contains(&&Value::Null).then(|| Kind::Null.into());
            [Kind::Choice {
                options,
                open: false,
            }
            .into()]
            .into_iter()
            .chain(null)
            .collect()
        } else {
            types(schema)
                .into_iter()
                .map(|name| self.typed(name, schema, &rules))
                .collect()
        };
        let nullable = options.len() > 1
            && options
                .iter()
                .any(|option| matches!(option.kind, Kind::Null));
        options.retain(|option| !nullable || !matches!(option.kind, Kind::Null));
        let mut node = match options.len() {
            0 => Kind::Any.into(),
            1 => options.remove(0),
            _ => {
                Kind::Untagged(options.into_iter().map(|option| self.add(option)).collect()).into()
            }
        };
        if nullable {
            node = Kind::Option(self.add(node), NoneAs::Null).into();
        }
        Node {
            notes: notes(schema),
            ..node
        }
    }

    /// One branch of a union, with the members that `schema` lists beside it (a flattened enum).
    fn alternative(&mut self, schema: &'a Value, alternative: &'a Value, rules: &[Rule]) -> Node {
        if schema.get("properties").is_some() {
            return Kind::Object(self.object(&[schema, alternative])).into();
        }
        match alternative.get("$ref") {
            Some(_) => Kind::Untagged(vec![self.node(alternative, rules)]).into(),
            None => self.build(alternative, rules),
        }
    }

    fn typed(&mut self, name: &str, schema: &'a Value, rules: &[Rule]) -> Node {
        let each = item_rules(rules);
        let kind = match name {
            "null" => return Kind::Null.into(),
            "boolean" => Kind::Bool,
            "integer" => Kind::Integer {
                min: i128::MIN,
                max: u128::MAX,
            },
            "number" => Kind::Float { single: false },
            "string" => Kind::Text(None),
            "array" if schema.get("prefixItems").is_some() => {
                let items: Vec<_> = list(&schema["prefixItems"])
                    .iter()
                    .map(|item| self.node(item, &[]))
                    .collect();
                return Kind::Tuple {
                    required: items.len(),
                    items,
                    keyed: false,
                }
                .into();
            }
            "array" => Kind::List {
                item: self.node(&schema["items"], &each),
                set: schema["uniqueItems"] == true,
            },
            _ => match self.object(&[schema]) {
                Object {
                    fields,
                    rest: Rest::Kept { key, value },
                    ..
                } if fields.is_empty() => Kind::Map {
                    key,
                    value,
                    pairs: false,
                },
                object => Kind::Object(object),
            },
        };
        Node {
            rules: Rules::of_node(rules),
            ..kind.into()
        }
    }

    fn object(&mut self, parts: &[&'a Value]) -> Object {
        let mut fields = Vec::new();
        let mut rest = Rest::Refused { by_serde: false };
        for &part in parts {
            let required = list(&part["required"]);
            let mut members: Vec<_> = part["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .collect();
            // `properties` may be sorted by name; `required` keeps the declared order.
            members.sort_by_key(|(key, _)| {
                required
                    .iter()
                    .position(|name| name == *key)
                    .unwrap_or(usize::MAX)
            });
            for (key, member) in members {
                let absent = if required.iter().any(|name| name == key) {
                    Absent::Missing
                } else {
                    Absent::Default
                };
                fields.push(Field {
                    notes: notes(member),
                    ..Field::new(Name::new(key.clone()), self.node(member, &[]), absent)
                });
            }
            let patterned = part["patternProperties"]
                .as_object()
                .and_then(|patterns| patterns.values().next());
            let free_form = (parts.len() == 1 && fields.is_empty()).then_some(&Value::Null);
            match patterned.or(part.get("additionalProperties")).or(free_form) {
                Some(Value::Bool(false)) => rest = Rest::Refused { by_serde: true },
                Some(value) => {
                    rest = Rest::Kept {
                        key: self.add(Kind::Text(None).into()),
                        value: self.node(value, &[]),
                    }
                }
                None => {}
            }
        }
        Object::new(fields, rest)
    }
}
