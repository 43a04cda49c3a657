//! Objects with known keys.

use super::key_prefix::FieldPrefix;
use super::scalar::Scalar;
use super::{AlignError, Aligner};
use crate::check::{IssueKind, excerpt};
use crate::read::fix::FixKind;
use crate::read::scan::Text;
use crate::shape::name::{Found, fold};
use crate::shape::{Absent, Node, Object, Rest, Segment};

pub(super) struct Fields<'a> {
    object: &'a Object,
    prefixes: &'a [FieldPrefix],
    start: usize,
    /// So many fields came first and in declared order, so the one at this index is likely next.
    predicted: usize,
    /// The declared order has held, and nothing else needs to see each key.
    predicts: bool,
    /// A bit for each of the first 64 fields that came some other way.
    seen: u64,
    first: bool,
    pub done: bool,
    unusual: Option<Box<Unusual>>,
}

/// What a clean, narrow object never needs.
#[derive(Default)]
struct Unusual {
    seen_beyond: Vec<bool>,
    repeats: bool,
    hashes_from: Option<usize>,
    /// Fields that an unknown key looks like a misspelling of.
    misspelt: Vec<usize>,
}

impl Fields<'_> {
    #[inline]
    fn is_seen(&self, index: usize) -> bool {
        match index {
            _ if index < self.predicted => true,
            ..64 => self.seen & (1 << index) != 0,
            _ => self
                .unusual
                .as_ref()
                .is_some_and(|unusual| unusual.seen_beyond.get(index) == Some(&true)),
        }
    }

    #[inline]
    fn see(&mut self, index: usize) {
        self.predicts &= index == self.predicted;
        if index == self.predicted {
            self.predicted += 1;
        } else if index < 64 {
            self.seen |= 1 << index;
        } else {
            let beyond = &mut self.unusual.get_or_insert_default().seen_beyond;
            beyond.resize(self.object.fields.len(), false);
            beyond[index] = true;
        }
    }
}

/// Whether two names have nearly the same letters.
fn resembles(key: &str, name: &str) -> bool {
    let mut unmatched: Vec<char> = fold(name).chars().collect();
    let extra = |c: &char| {
        unmatched
            .iter()
            .position(|other| other == c)
            .map(|index| unmatched.swap_remove(index))
            .is_none()
    };
    key.len() < 64
        && name.len() > 3
        && fold(key).chars().filter(extra).count() + unmatched.len() <= 2
}

impl<'a> Aligner<'a> {
    #[inline(always)]
    pub(super) fn fields(&mut self, object: &'a Object) -> Result<Fields<'a>, AlignError> {
        let start = self.scan.pos;
        self.scan.open()?;
        Ok(Fields {
            object,
            prefixes: &self.key_prefixes.0[object.id.0],
            start,
            predicted: 0,
            predicts: self.log.is_none() && !self.pass.by_meaning,
            seen: 0,
            first: true,
            done: false,
            unusual: None,
        })
    }

    /// The next member's key, and the node of its value, which the cursor is then before.
    #[inline(always)]
    pub(super) fn next_field(
        &mut self,
        fields: &mut Fields<'a>,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError> {
        if !self
            .scan
            .next_entry(std::mem::take(&mut fields.first), b'}')?
        {
            return self.close_fields(fields).map(|()| None);
        }
        let (index, at) = (fields.predicted, self.scan.pos);
        if let Some(field) = fields.object.fields.get(index).filter(|_| fields.predicts) {
            let rest = &self.scan.text.as_bytes()[at..];
            let prefix = if rest.first() == Some(&b'"') {
                &fields.prefixes[index].quoted
            } else {
                &fields.prefixes[index].bare
            };
            if prefix.starts(rest) {
                if rest.first() != Some(&b'"') {
                    self.scan.repair(at, FixKind::BareKey);
                }
                self.scan.pos = at + prefix.bytes.len();
                fields.predicted += 1;
                return Ok(Some((
                    Scalar::Name(field.name.label()),
                    &self.shape[field.node],
                )));
            }
        }
        self.unpredicted_field(fields)
    }

    #[inline(never)]
    fn unpredicted_field(
        &mut self,
        fields: &mut Fields<'a>,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError> {
        loop {
            let at = self.scan.pos;
            let key = self.scan.key()?;
            let member = match self.field_of(fields, key, at) {
                Some(index) => self.known_member(fields, index)?,
                None => self.unknown_member(fields, key, at)?,
            };
            if member.is_some() {
                return Ok(member);
            }
            if !self.scan.next_entry(false, b'}')? {
                return self.close_fields(fields).map(|()| None);
            }
        }
    }

    #[inline]
    fn field_of(&mut self, fields: &Fields<'a>, key: Text, at: usize) -> Option<usize> {
        let key = self.scan.get(key);
        if fields
            .object
            .fields
            .get(fields.predicted)
            .is_some_and(|field| field.name.wire() == key)
        {
            return Some(fields.predicted);
        }
        match fields.object.find(key)? {
            Found::Exact(index) => Some(index),
            Found::Restyled(index) => self.pass.converts.then(|| {
                self.scan.note(at, FixKind::KeyStyle);
                index
            }),
        }
    }

    /// `None` if the member was consumed here.
    #[inline]
    fn known_member(
        &mut self,
        fields: &mut Fields<'a>,
        index: usize,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError> {
        let field = &fields.object.fields[index];
        if fields.is_seen(index) {
            fields.unusual.get_or_insert_default().repeats = true;
            self.scan.skip_value()?;
            return Ok(None);
        }
        fields.see(index);
        let null_is_absent = field.absent == Absent::DefaultAsNull
            || (field.absent == Absent::Null && self.pass.by_meaning);
        if null_is_absent && self.take_none(&self.shape[field.node])? {
            return Ok(None);
        }
        self.enter(|_| Segment::Key(field.name.wire().to_owned()));
        Ok(Some((
            Scalar::Name(field.name.label()),
            &self.shape[field.node],
        )))
    }

    fn unknown_member(
        &mut self,
        fields: &mut Fields<'a>,
        key: Text,
        at: usize,
    ) -> Result<Option<(Scalar<'a>, &'a Node)>, AlignError> {
        self.enter(|this| Segment::Key(this.scan.get(key).to_owned()));
        match fields.object.rest {
            Rest::Kept {
                key: key_node,
                value,
            } => {
                fields
                    .unusual
                    .get_or_insert_default()
                    .hashes_from
                    .get_or_insert(self.key_hashes.len());
                let key = self.map_key(&self.shape[key_node], key, at)?;
                self.remember_key(&self.shape[key_node], key);
                return Ok(Some((key, &self.shape[value])));
            }
            Rest::Ignored => {}
            Rest::Refused { by_serde: false } if self.pass.as_serde => {}
            Rest::Refused { .. } if self.log.is_none() => return Err(AlignError::SILENT),
            Rest::Refused { .. } => self.unknown_key(fields, key)?,
        }
        self.leave();
        self.scan.skip_value()?;
        Ok(None)
    }

    #[cold]
    fn unknown_key(&mut self, fields: &mut Fields<'a>, key: Text) -> Result<(), AlignError> {
        let (all, key) = (&fields.object.fields, excerpt(self.scan.get(key)));
        let meant = (0..all.len())
            .find(|&index| !fields.is_seen(index) && resembles(&key, all[index].name.wire()));
        let misspelt = &mut fields.unusual.get_or_insert_default().misspelt;
        misspelt.extend(meant.filter(|index| !misspelt.contains(index)));
        self.misfit_here(IssueKind::UnknownKey, || match meant {
            Some(index) => format!("unknown key; expected \"{}\"", all[index].name.wire()),
            None if all.is_empty() => "unknown key; expected none".to_owned(),
            None => {
                let keys: Vec<_> = all.iter().take(20).map(|field| field.name.wire()).collect();
                format!(
                    "unknown key; expected only {}{}",
                    keys.join(", "),
                    if all.len() > 20 { ", …" } else { "" }
                )
            }
        })
    }

    #[inline(always)]
    fn close_fields(&mut self, fields: &mut Fields<'a>) -> Result<(), AlignError> {
        fields.done = true;
        if fields.predicted >= fields.object.required_end && fields.unusual.is_none() {
            return Ok(());
        }
        self.close_unusual_fields(fields)
    }

    #[inline(never)]
    fn close_unusual_fields(&mut self, fields: &mut Fields<'a>) -> Result<(), AlignError> {
        let object = fields.object;
        for (index, field) in object.fields.iter().enumerate() {
            if field.absent == Absent::Missing && !fields.is_seen(index) {
                let is_misspelt = fields
                    .unusual
                    .as_ref()
                    .is_some_and(|unusual| unusual.misspelt.contains(&index));
                self.enter(|_| Segment::Key(field.name.wire().to_owned()));
                self.missing(
                    &self.shape[field.node],
                    if is_misspelt {
                        IssueKind::MisspeltKey
                    } else {
                        IssueKind::Missing
                    },
                )?;
                self.leave();
            }
        }
        let Some(unusual) = fields.unusual.take() else {
            return Ok(());
        };
        let repeated = unusual
            .hashes_from
            .map(|from| self.repeated_hashes(from))
            .unwrap_or_default();
        if self.pass.checks && (unusual.repeats || !repeated.is_empty()) {
            let kept = if let Rest::Kept { key, value } = object.rest {
                Some((&self.shape[key], &self.shape[value]))
            } else {
                None
            };
            self.compare_repeated_keys(fields.start, Some(object), kept, &repeated)?;
        }
        Ok(())
    }
}
