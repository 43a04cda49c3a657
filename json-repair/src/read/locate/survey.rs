//! A look at a bracket's content without its type: is it JSON, and is it about the wanted type?

use super::prose::last_key;
use crate::read::root_forms::RootForms;
use crate::read::scan::{Event, Events, Scanner, TextFlaw};
use crate::shape::{Shape, name};

#[derive(Default)]
pub(super) struct Survey {
    pub flaw: Option<TextFlaw>,
    pub keys: usize,
    strings: usize,
    /// Keys of the wanted type in the outermost objects, and further in.
    pub outer_shared: usize,
    inner_shared: usize,
    /// It has `$schema`, or a schema's `type` together with `properties` or `items`.
    schema_marks: u8,
    /// Some value is more than the name of a type.
    has_data: bool,
}

const TYPE_WORDS: [&str; 13] = [
    "string", "str", "text", "integer", "int", "number", "float", "decimal", "boolean", "bool",
    "any", "array", "object",
];

fn is_type_word(word: &str) -> bool {
    TYPE_WORDS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(word))
}

pub(super) fn is_key(forms: &RootForms, key: &str) -> bool {
    forms
        .keys
        .iter()
        .any(|known| name::find([known].into_iter(), key).is_some())
}

impl Survey {
    /// Reads the value at the cursor.
    pub fn of(scan: &mut Scanner, events: &mut Events, forms: &RootForms) -> Self {
        let mut survey = Self::default();
        let (mut outer_depth, mut after_type) = (None, false);
        let result = events.run(scan, |events, event, text| match event {
            Event::Key(_) => {
                survey.keys += 1;
                let is_outer = *outer_depth.get_or_insert(events.depth()) == events.depth();
                after_type = is_outer && text == "type";
                if is_outer {
                    survey.schema_marks |= match text {
                        "$schema" | "$defs" | "anyOf" | "oneOf" => 0b11,
                        "properties" | "items" => 0b10,
                        _ => 0,
                    };
                }
                if survey.outer_shared == 0
                    && (is_outer || !survey.shares_keys(forms))
                    && is_key(forms, text)
                {
                    *(if is_outer {
                        &mut survey.outer_shared
                    } else {
                        &mut survey.inner_shared
                    }) += 1;
                }
            }
            Event::String => {
                survey.strings += 1;
                survey.schema_marks |= u8::from(after_type && matches!(text, "object" | "array"));
                survey.has_data = survey.has_data
                    || !(text.contains('|') || is_type_word(text.trim_matches(['<', '>'])));
            }
            Event::Number | Event::Literal => survey.has_data = true,
            Event::Open(_) | Event::Close => {}
        });
        survey.flaw = result.err().and(scan.flaw.take());
        survey
    }

    /// It got far enough to be meant as JSON rather than as a bracket in prose.
    pub fn is_json(&self) -> bool {
        self.keys + self.strings > 0
    }

    /// A log line may have one of the type's keys somewhere inside; a misplaced answer has them all.
    pub fn shares_keys(&self, forms: &RootForms) -> bool {
        self.outer_shared > 0 || self.inner_shared >= forms.fewest_keys.unwrap_or(1).max(1)
    }

    /// It is the schema or the sketch, copied from the prompt.
    pub fn is_echo(&self, shape: &Shape, text: &str) -> bool {
        let Some(flaw) = self.flaw else {
            let is_schema =
                self.schema_marks == 0b11 && !is_key(RootForms::of(shape), "properties");
            return is_schema || (self.strings > 0 && !self.has_data);
        };
        let rest = &text[flaw.at..];
        let word = &rest[..rest
            .find(|c: char| !c.is_alphanumeric())
            .unwrap_or(rest.len())];
        rest.starts_with(['|', '?'])
            || is_type_word(word)
            || shape
                .nodes
                .iter()
                .any(|node| node.name.as_deref() == Some(word))
    }
}

/// Whether text that is not JSON has one of the type's keys before a colon.
pub(super) fn mentions_key(forms: &RootForms, text: &str) -> bool {
    text.split([':', '：'])
        .rev()
        .skip(1)
        .any(|before| is_key(forms, last_key(before)))
}
