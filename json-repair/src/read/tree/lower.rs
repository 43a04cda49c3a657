//! Rewrites a value as a dialect asks for it, so that an example agrees with its schema.

use super::{Content, Tree};
use crate::shape::{
    Absent, Kind, NO_CHOICE, NodeId, NoneAs, Object, ROOT_KEY, Rest, Shape, find_variant,
};

impl Tree {
    /// This value of the type, as a reply to the lowered `shape` would have it.
    pub fn lowered(self, shape: &Shape) -> Self {
        let value = lower(self, shape, shape.root);
        if shape.wrapped {
            return Content::Object(vec![(ROOT_KEY.to_owned(), value)]).into();
        }
        value
    }
}

fn lower(tree: Tree, shape: &Shape, id: NodeId) -> Tree {
    let kind = &shape[id].kind;
    if matches!(kind, Kind::Tagged { .. } | Kind::Untagged(_)) {
        return match tree.variant(shape, id, false) {
            Some(variant) => lower(tree, shape, variant),
            None => tree,
        };
    }
    let content = match (kind, tree.content) {
        (Kind::Option(_, NoneAs::Choice), Content::Null) => Content::Text(NO_CHOICE.to_owned()),
        (Kind::Option(inner, _), content) if content != Content::Null => {
            return lower(content.into(), shape, *inner);
        }
        (Kind::Encoded(_), content) => Content::Text(Tree::from(content).to_string()),
        (Kind::Decimal { .. }, Content::Text(digits)) => Content::Number(digits),
        (Kind::List { item, .. }, Content::List(items)) => Content::List(
            items
                .into_iter()
                .map(|value| lower(value, shape, *item))
                .collect(),
        ),
        (
            Kind::Tuple {
                items: nodes,
                keyed,
                ..
            },
            Content::List(items),
        ) => {
            let items = items
                .into_iter()
                .zip(nodes)
                .map(|(value, node)| lower(value, shape, *node));
            tuple(items, *keyed)
        }
        (Kind::Map { key, value, pairs }, Content::Object(members)) => {
            let members = members
                .into_iter()
                .map(|(name, tree)| (name, lower(tree, shape, *value)));
            if *pairs {
                Content::List(
                    members
                        .map(|member| pair(member, &shape[*key].kind))
                        .collect(),
                )
            } else {
                Content::Object(members.collect())
            }
        }
        (Kind::Object(object), Content::Object(members)) => fields(members, shape, object),
        (Kind::External { variants, .. }, Content::Object(members)) => {
            let variant = |(key, value): (String, Tree)| match find_variant(variants, &key)
                .and_then(|found| variants[found.index()].body)
            {
                Some(body) => (key, lower(value, shape, body)),
                None => (key, value),
            };
            Content::Object(members.into_iter().map(variant).collect())
        }
        (_, content) => content,
    };
    content.into()
}

fn tuple(items: impl Iterator<Item = Tree>, is_keyed: bool) -> Content {
    if !is_keyed {
        return Content::List(items.collect());
    }
    Content::Object(
        items
            .enumerate()
            .map(|(index, item)| (index.to_string(), item))
            .collect(),
    )
}

fn pair((key, value): (String, Tree), key_kind: &Kind) -> Tree {
    let key = match key_kind {
        Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal { .. } => Content::Number(key),
        Kind::Bool => Content::Bool(key == "true"),
        _ => Content::Text(key),
    };
    Content::Object(vec![
        ("key".to_owned(), key.into()),
        ("value".to_owned(), value),
    ])
    .into()
}

/// The fields in declared order, and then the members of any flattened map.
fn fields(mut members: Vec<(String, Tree)>, shape: &Shape, object: &Object) -> Content {
    let mut lowered = Vec::new();
    for (index, field) in object.fields.iter().enumerate() {
        let is_it = |(key, _): &(String, Tree)| {
            object.find(key).is_some_and(|found| found.index() == index)
        };
        let given = members
            .iter()
            .position(is_it)
            .map(|position| members.remove(position).1);
        let value = match given {
            Some(value) => lower(value, shape, field.node),
            None if field.absent == Absent::Null => lower(Content::Null.into(), shape, field.node),
            None if field.absent == Absent::DefaultAsNull => Content::Null.into(),
            None => continue,
        };
        lowered.push((field.name.wire().to_owned(), value));
    }
    if let Rest::Kept { value: node, .. } = object.rest {
        lowered.extend(
            members
                .into_iter()
                .map(|(key, value)| (key, lower(value, shape, node))),
        );
    }
    Content::Object(lowered)
}
