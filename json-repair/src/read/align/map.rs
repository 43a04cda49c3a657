//! Objects whose keys are data, and the object of one key that holds an enum's variant.

use super::scalar::Scalar;
use super::{ANY, AlignError, Aligner};
use crate::check::IssueKind;
use crate::read::fix::FixKind;
use crate::shape::name::{Found, Label};
use crate::shape::{Kind, Node, Segment, Variant, find_variant};

pub(super) struct Entries<'a> {
    node: &'a Node,
    key: &'a Node,
    value: &'a Node,
    start: usize,
    count: usize,
    hashes_from: usize,
    form: Form,
    pub done: bool,
}

#[derive(Clone, Copy)]
enum Form {
    /// An object whose keys are any text.
    Plain,
    Typed,
    /// A list of `{"key", "value"}`, and where the current one ends.
    Pairs(Option<usize>),
    Variant,
}

impl<'a> Aligner<'a> {
    #[inline(always)]
    pub(super) fn entries(&mut self, node: &'a Node) -> Result<Entries<'a>, AlignError> {
        let start = self.scan.pos;
        let (key, value, form) = match node.kind {
            Kind::Map { key, value, .. } => {
                let is_list = self.scan.byte_at(start) == Some(b'[');
                let form = match &self.shape[key] {
                    _ if is_list => Form::Pairs(None),
                    Node {
                        kind: Kind::Text(None),
                        rules: None,
                        ..
                    } => Form::Plain,
                    _ => Form::Typed,
                };
                (&self.shape[key], &self.shape[value], form)
            }
            Kind::External { .. } => (&ANY, &ANY, Form::Variant),
            _ => (&ANY, &ANY, Form::Plain),
        };
        self.scan.open()?;
        Ok(Entries {
            node,
            key,
            value,
            start,
            count: 0,
            hashes_from: self.key_hashes.len(),
            form,
            done: false,
        })
    }

    #[inline(always)]
    pub(super) fn next_map_entry(
        &mut self,
        entries: &mut Entries<'a>,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError> {
        if !matches!(entries.form, Form::Plain) {
            return self.next_unusual_entry(entries);
        }
        if !self.scan.next_entry(entries.count == 0, b'}')? {
            return self.close_entries(entries).map(|()| None);
        }
        entries.count += 1;
        let key = self.scan.key()?;
        self.enter(|this| Segment::Key(this.scan.get(key).to_owned()));
        self.remember_plain_key(key);
        Ok(Some((Scalar::Text(key), entries.value)))
    }

    #[inline(never)]
    fn next_unusual_entry(
        &mut self,
        entries: &mut Entries<'a>,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError> {
        let closer = match entries.form {
            Form::Pairs(end) => {
                self.scan.pos = end.unwrap_or(self.scan.pos);
                b']'
            }
            _ => b'}',
        };
        if !self.scan.next_entry(entries.count == 0, closer)? {
            return self.close_entries(entries).map(|()| None);
        }
        entries.count += 1;
        let key = match (entries.form, &entries.node.kind) {
            (Form::Variant, Kind::External { variants, .. }) => {
                return self.variant_entry(entries, variants).map(Some);
            }
            (Form::Pairs(_), _) => match self.pair(entries)? {
                Some(key) => key,
                None => return Ok(Some((Scalar::Null, &ANY))),
            },
            _ => {
                let at = self.scan.pos;
                let key = self.scan.key()?;
                self.enter(|this| Segment::Key(this.scan.get(key).to_owned()));
                self.map_key(entries.key, key, at)?
            }
        };
        self.remember_key(entries.key, key);
        Ok(Some((key, entries.value)))
    }

    #[inline(never)]
    fn variant_entry(
        &mut self,
        entries: &Entries<'a>,
        variants: &'a [Variant],
    ) -> Result<(Scalar<'a>, &'a Node), AlignError> {
        let at = self.scan.pos;
        let key = self.scan.key()?;
        let index = match find_variant(variants, self.scan.get(key)) {
            Some(Found::Exact(index)) => Some(index),
            Some(Found::Restyled(index)) if self.pass.converts => {
                self.scan.note(at, FixKind::ChoiceStyle);
                Some(index)
            }
            _ => None,
        };
        let variant = index
            .filter(|_| entries.count == 1)
            .and_then(|index| Some((variants[index].name.label(), variants[index].body?)));
        if variant.is_none() && entries.count <= 2 {
            let error = self.expected(entries.node, entries.start);
            self.pass.gathers.then_some(()).ok_or(error)?;
        }
        let (name, body) = variant.map_or((&Label::Borrowed(""), &ANY), |(name, body)| {
            (name, &self.shape[body])
        });
        self.enter(|_| Segment::Key(name.to_string()));
        Ok((Scalar::Name(name), body))
    }

    /// Reads a pair's key and moves to its value. `None`, when gathering, for what is no pair.
    #[inline(never)]
    fn pair(&mut self, entries: &mut Entries<'a>) -> Result<Option<Scalar<'a>>, AlignError> {
        let start = self.scan.pos;
        let Some(positions) = self.member_positions(&["key", "value"])? else {
            let error = self.wanted(r#"{"key": ..., "value": ...}"#, start);
            (self.scan.pos, entries.form) = (start, Form::Pairs(None));
            self.enter(|_| Segment::Index(entries.count - 1));
            return if self.pass.gathers {
                Ok(None)
            } else {
                Err(error)
            };
        };
        entries.form = Form::Pairs(Some(std::mem::replace(&mut self.scan.pos, positions[0])));
        let byte = self.scan.peek()?;
        let key = self.scalar(entries.key, byte).or_else(|error| {
            if self.pass.gathers {
                Ok(Scalar::Null)
            } else {
                Err(error)
            }
        })?;
        let written = &self.scan.text[positions[0]..self.scan.pos];
        self.enter(|_| Segment::Key(written.trim_matches('"').to_owned()));
        self.scan.pos = positions[1];
        Ok(Some(key))
    }

    /// Reads an object and gives where each of `keys` has its value, if it has just those, once each.
    pub(super) fn member_positions(
        &mut self,
        keys: &[impl AsRef<str>],
    ) -> Result<Option<Vec<usize>>, AlignError> {
        if self.scan.peek()? != b'{' {
            return Ok(None);
        }
        self.scan.open()?;
        let (mut positions, mut count) = (vec![None; keys.len()], 0);
        while self.scan.next_entry(count == 0, b'}')? {
            let key = self.scan.key()?;
            let index = keys
                .iter()
                .position(|known| known.as_ref() == self.scan.get(key));
            self.scan.peek()?;
            if let Some(index) = index {
                positions[index] = Some(self.scan.pos);
            }
            self.scan.skip_value()?;
            count += 1;
        }
        Ok(positions
            .into_iter()
            .collect::<Option<_>>()
            .filter(|_| count == keys.len()))
    }

    #[inline(never)]
    fn close_entries(&mut self, entries: &mut Entries<'a>) -> Result<(), AlignError> {
        entries.done = true;
        let repeated = self.repeated_hashes(entries.hashes_from);
        match entries.form {
            Form::Variant if entries.count == 0 => {
                let error = self.expected(entries.node, entries.start);
                return self.pass.gathers.then_some(()).ok_or(error);
            }
            _ if repeated.is_empty() => {}
            Form::Pairs(_) => self.misfit_here(IssueKind::Duplicate, || {
                "expected each key once, got one twice".to_owned()
            })?,
            _ => {
                entries.count -= self.compare_repeated_keys(
                    entries.start,
                    None,
                    Some((entries.key, entries.value)),
                    &repeated,
                )?
            }
        }
        self.check_count(entries.node, entries.count, entries.start);
        Ok(())
    }
}
