//! Help that a small model needs and a strong one does not get.

use super::facts::Facts;
use crate::read::{Content, Tree};
use crate::shape::{Absent, Kind, NO_CHOICE, Node, NodeId, NoneAs, Shape};

/// The sketch of `asked` for one text. Choices may be hidden only where a grammar holds the reply
/// to the real schema.
///
/// A small model that is shown a list of choices picks one, whether or not the text has any. So an
/// optional choice that the text never names is shown as plain text. The grammar still lets the model
/// give a choice that the text implies. It also copies a date far better than it converts one, and
/// the reader converts it.
pub(super) fn sketch(asked: &Shape, facts: Facts, may_hide_choices: bool) -> String {
    let mut nodes = asked.nodes.clone();
    let text = NodeId(nodes.len());
    nodes.push(Kind::Text(None).into());
    for index in 0..asked.nodes.len() {
        let mut kind = nodes[index].kind.clone();
        match &mut kind {
            Kind::Text(Some(format)) if format.keyword == Some("date") => {
                format.hint = "a date, copied exactly as the text writes it";
            }
            Kind::Option(inner, NoneAs::Choice)
                if may_hide_choices && is_never_named(&asked[*inner], facts) =>
            {
                *inner = text
            }
            Kind::Object(object) if may_hide_choices => {
                for field in &mut object.fields {
                    let is_flag = field.absent == Absent::Null
                        && matches!(asked.present(field.node).kind, Kind::Bool);
                    if is_flag && !facts.mentions(field.name.wire()) {
                        field.node = NodeId(nodes.len());
                        nodes.push(Kind::Option(text, NoneAs::Null).into());
                    }
                }
            }
            _ => continue,
        }
        nodes[index].kind = kind;
    }
    asked.with_nodes(nodes).sketch().to_owned()
}

/// Whether the text names none of the choices. Those that the user has described are always shown.
fn is_never_named(node: &Node, facts: Facts) -> bool {
    let is_described = matches!(&node.kind, Kind::Choice { options, .. } if options.iter().any(|option| !option.notes.description.is_empty()));
    let is_named = node
        .choices()
        .is_some_and(|choices| choices.iter().any(|choice| facts.mentions(choice.wire())));
    facts.can_search() && !is_described && !is_named
}

/// Reads the word that was offered for "none of these choices" as none in an optional text too,
/// unless the source has it. Says whether there was one.
pub(super) fn read_word_for_none(tree: &mut Tree, facts: Facts) -> bool {
    let object = match tree.node.map(|id| &facts.shape[id].kind) {
        Some(Kind::Object(object)) => Some(object),
        _ => None,
    };
    let mut has_changed = false;
    match &mut tree.content {
        Content::List(items) => {
            for item in items {
                has_changed |= read_word_for_none(item, facts);
            }
        }
        Content::Object(members) => {
            for (key, value) in members {
                let is_optional = object
                    .and_then(|object| object.field(key))
                    .is_some_and(|field| field.absent == Absent::Null);
                let is_word = matches!(&value.content, Content::Text(text) if text.eq_ignore_ascii_case(NO_CHOICE));
                if is_optional && is_word && !facts.is_judgement(value) && !facts.may_be_said(value)
                {
                    value.content = Content::Null;
                    has_changed = true;
                }
                has_changed |= read_word_for_none(value, facts);
            }
        }
        _ => {}
    }
    has_changed
}
