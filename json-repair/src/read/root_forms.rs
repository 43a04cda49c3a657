use crate::shape::name::Name;
use crate::shape::{Kind, NodeId, Rest, Shape};

/// What the root of a reply can look like, for telling answers from other JSON.
#[derive(Debug, Default)]
pub(crate) struct RootForms {
    /// The keys of the outermost objects.
    pub keys: Vec<Name>,
    /// The type's name, or its items'.
    pub names: Vec<String>,
    /// The fewest keys that such an object has.
    pub fewest_keys: Option<usize>,
    /// Any key can be data.
    pub any_key: bool,
    /// Some object fits although none of its keys is known.
    pub ignores_keys: bool,
    pub scalar: bool,
    pub scalar_items: bool,
    pub list: bool,
}

impl RootForms {
    #[inline]
    pub fn of(shape: &Shape) -> &Self {
        shape.memo(|shape| {
            let mut forms = Self::default();
            Self::trace(shape, shape.root, false, &mut forms, &mut Vec::new());
            forms
        })
    }

    fn trace(
        shape: &Shape,
        id: NodeId,
        in_list: bool,
        forms: &mut RootForms,
        seen: &mut Vec<(NodeId, bool)>,
    ) {
        if seen.contains(&(id, in_list)) {
            return;
        }
        seen.push((id, in_list));
        let node = &shape[id];
        forms.names.extend(node.name.as_deref().map(str::to_owned));
        let (mut scalar, mut list) = (false, false);
        match &node.kind {
            Kind::Object(object) => {
                forms
                    .keys
                    .extend(object.fields.iter().map(|field| field.name.clone()));
                forms.fewest_keys =
                    Some(forms.fewest_keys.unwrap_or(usize::MAX).min(object.required));
                forms.any_key |= matches!(object.rest, Rest::Kept { .. }) && object.required == 0;
                forms.ignores_keys |= matches!(object.rest, Rest::Ignored) && object.required == 0;
                return;
            }
            Kind::Map { pairs, .. } => {
                forms.any_key = true;
                forms.list |= pairs;
                return;
            }
            Kind::External { variants, .. } => {
                forms
                    .keys
                    .extend(variants.iter().map(|variant| variant.name.clone()));
                scalar = variants.iter().any(|variant| variant.body.is_none());
            }
            Kind::Any => {
                (forms.any_key, forms.list, forms.scalar_items) = (true, true, true);
                scalar = true;
            }
            Kind::List { .. } | Kind::Tuple { .. } => list = true,
            Kind::Tagged { .. } | Kind::Untagged(_) | Kind::Encoded(_) => {}
            _ => scalar = true,
        }
        forms.list |= list;
        *(if in_list {
            &mut forms.scalar_items
        } else {
            &mut forms.scalar
        }) |= scalar;
        if !matches!(node.kind, Kind::External { .. }) {
            for child in node.kind.children() {
                Self::trace(shape, child, in_list || list, forms, seen);
            }
        }
    }
}
