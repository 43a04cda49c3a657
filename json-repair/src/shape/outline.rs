use super::graph::*;
use super::name::Name;

/// What the root of a reply can look like, for telling answers from other JSON.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// The keys of the outermost objects.
    pub keys: Vec<Name>,
    /// The type's name, or its items'.
    pub names: Vec<&'static str>,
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

impl Shape {
    #[inline]
    pub fn outline(&self) -> &Outline {
        self.derived.outline.get_or_init(|| {
            let mut outline = Outline::default();
            self.trace_outline(self.root, false, &mut outline, &mut Vec::new());
            outline
        })
    }

    fn trace_outline(
        &self,
        id: NodeId,
        in_list: bool,
        outline: &mut Outline,
        seen: &mut Vec<(NodeId, bool)>,
    ) {
        if seen.contains(&(id, in_list)) {
            return;
        }
        seen.push((id, in_list));
        let node = &self[id];
        outline.names.extend(node.name);
        let (mut scalar, mut list) = (false, false);
        match &node.kind {
            Kind::Object(object) => {
                outline
                    .keys
                    .extend(object.fields.iter().map(|field| field.name.clone()));
                outline.fewest_keys = Some(
                    outline
                        .fewest_keys
                        .unwrap_or(usize::MAX)
                        .min(object.required),
                );
                outline.any_key |= matches!(object.rest, Rest::Kept { .. }) && object.required == 0;
                outline.ignores_keys |=
                    matches!(object.rest, Rest::Ignored) && object.required == 0;
                return;
            }
            Kind::Map { pairs, .. } => {
                outline.any_key = true;
                outline.list |= pairs;
                return;
            }
            Kind::External { variants, .. } => {
                outline
                    .keys
                    .extend(variants.iter().map(|variant| variant.name.clone()));
                scalar = variants.iter().any(|variant| variant.body.is_none());
            }
            Kind::Any => {
                (outline.any_key, outline.list, outline.scalar_items) = (true, true, true);
                scalar = true;
            }
            Kind::List { .. } | Kind::Tuple { .. } => list = true,
            Kind::Tagged { .. } | Kind::Untagged(_) | Kind::Encoded(_) => {}
            _ => scalar = true,
        }
        outline.list |= list;
        *(if in_list {
            &mut outline.scalar_items
        } else {
            &mut outline.scalar
        }) |= scalar;
        if !matches!(node.kind, Kind::External { .. }) {
            for child in node.kind.children() {
                self.trace_outline(child, in_list || list, outline, seen);
            }
        }
    }
}
