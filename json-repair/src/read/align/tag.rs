//! Finds the variant that the tag of an object names.

use std::ptr;

use super::text::names;
use super::{AlignError, Aligner};
use crate::check::IssueKind;
use crate::check::rule::one_of;
use crate::read::scan::Members;
use crate::shape::name::{self, Found, Name};
use crate::shape::{Kind, Node, NodeId, Object, Variant};

impl<'a> Aligner<'a> {
    /// The body of the variant that the object at the cursor names. The cursor stays where it is.
    #[inline]
    pub fn tagged(&mut self, node: &'a Node) -> Result<&'a Node, AlignError> {
        let shape = self.shape;
        match self.leading_tag(node) {
            Some(body) => Ok(&shape[body]),
            None => self.tag_anywhere(node),
        }
    }

    /// The fields of the variant that a leading tag names, if nothing else has to be looked into.
    pub(super) fn plainly_tagged(&self, node: &Node) -> Option<&'a Object> {
        match &self.shape[self.leading_tag(node)?].kind {
            Kind::Object(object) if !self.pass.fingerprints() => Some(object),
            _ => None,
        }
    }

    /// The usual case: the tag comes first, and is written just as the type has it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leading_tag(&self, node: &Node) -> Option<NodeId> {
        let tag = self.tables.tag(self.shape, node)?;
        let member = self.scan.text.as_bytes()[self.scan.pos + 1..].trim_ascii_start();
        let key_len = if tag.key.quoted.starts(member) {
            tag.key.quoted.len()
        } else if tag.key.bare.starts(member) {
            tag.key.bare.len()
        } else {
            return None;
        };
        let value = member[key_len..].trim_ascii_start();
        let (_, body) = tag.variants.iter().find(|(name, _)| name.starts(value))?;
        Some(*body)
    }

    #[inline(never)]
    fn tag_anywhere(&mut self, node: &'a Node) -> Result<&'a Node, AlignError> {
        let Kind::Tagged {
            tag,
            variants,
            other,
        } = &node.kind
        else {
            return Ok(node);
        };
        let start = self.scan.mark();
        let value_at = self.tag_position(tag)?;
        let body = match value_at {
            Some(at) => self.body_named_at(at, variants, *other)?,
            None => None,
        };
        self.scan.rewind(start);
        match body {
            Some(body) => Ok(&self.shape[body]),
            None => Err(self.bad_tag(tag, variants, value_at)),
        }
    }

    /// Where the value of `tag` is in the object at the cursor. An exact key beats a restyled one.
    fn tag_position(&mut self, tag: &Name) -> Result<Option<usize>, AlignError> {
        let Some(mut members) = Members::open(&mut self.scan)? else {
            return Ok(None);
        };
        let mut restyled = None;
        while let Some(member) = members.next(&mut self.scan)? {
            let key = member.key.map_or("", |key| self.scan.get(key));
            match name::find(std::iter::once(tag), key) {
                Some(Found::Exact(_)) => return Ok(Some(member.value)),
                Some(Found::Restyled(_)) if self.pass.converts => restyled = Some(member.value),
                _ => {}
            }
            self.skip_bare_word();
        }
        Ok(restyled)
    }

    fn body_named_at(
        &mut self,
        at: usize,
        variants: &'a [Variant],
        other: Option<NodeId>,
    ) -> Result<Option<NodeId>, AlignError> {
        self.scan.pos = at;
        let name = if self.scan.at_string() {
            Some(self.scan.string()?)
        } else {
            self.bare_name(names(variants))
        };
        let Some(name) = name else {
            return Ok(None);
        };
        Ok(match self.name_index(names(variants), name, at) {
            Some(index) => variants[index].body,
            None => other,
        })
    }

    #[cold]
    fn bad_tag(&mut self, tag: &Name, variants: &[Variant], value_at: Option<usize>) -> AlignError {
        if self.log.is_none() {
            return AlignError::SILENT;
        }
        let choices = one_of(names(variants));
        self.enter_name(tag);
        let error = match value_at {
            Some(at) => self.wanted(IssueKind::Choice, choices, at),
            None => self.misfit(IssueKind::Missing, || {
                format!("expected {choices}, but the key is missing")
            }),
        };
        self.leave();
        error
    }

    /// Whether `body` is built as the `#[serde(other)]` variant of `node`, which is its last.
    pub(super) fn is_catch_all(&self, node: &Node, body: &Node) -> bool {
        let Kind::Tagged {
            variants,
            other: Some(other),
            ..
        } = &node.kind
        else {
            return false;
        };
        let is_body = |id: NodeId| ptr::eq(&self.shape[id], body);
        let by_name = variants.last().and_then(|variant| variant.body);
        is_body(*other) || by_name.is_some_and(is_body)
    }
}
