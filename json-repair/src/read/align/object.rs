//! Objects with known keys.

use std::collections::HashSet;
use std::ptr;

use super::duplicates::KnownKeys;
use super::scalar::{KeyAndNode, Scalar};
use super::tables::FieldEntry;
use super::wording::expected_keys;
use super::{AlignError, Aligner};
use crate::check::{IssueKind, excerpt};
use crate::read::fix::FixKind;
use crate::read::scan::Text;
use crate::shape::name::Found;
use crate::shape::name::resembles;
use crate::shape::{Absent, Kind, Node, Object, Rest};

/// A place among the members of an object.
pub(super) struct Fields<'a> {
    object: &'a Object,
    /// The fields to match in one step. It is empty once the declared order is broken, and in a
    /// pass that has to see each key.
    predictions: &'a [FieldEntry],
    start: usize,
    /// So many fields came first and in declared order, so the one at this index is likely next.
    predicted: usize,
    /// A bit for each of the first 64 fields that came some other way.
    seen: u64,
    first: bool,
    pub done: bool,
    unusual: Option<Box<Unusual>>,
}

/// What a clean, narrow object never needs.
#[derive(Default)]
struct Unusual {
    /// Which of the fields past the first 64 came out of order.
    seen_beyond: Vec<bool>,
    /// Some field came twice.
    repeats: bool,
    /// Where the hashes of a flattened map's keys start among those of all the open maps.
    hashes_from: Option<usize>,
    /// Fields that an unknown key looks like a misspelling of.
    misspelt: Vec<usize>,
    /// A key was ignored while no field had come yet.
    began_with_extra_key: bool,
}

impl Fields<'_> {
    #[inline]
    fn is_seen(&self, index: usize) -> bool {
        if index < self.predicted {
            return true;
        }
        if index < 64 {
            return self.seen & (1 << index) != 0;
        }
        match &self.unusual {
            Some(unusual) => unusual.seen_beyond.get(index) == Some(&true),
            None => false,
        }
    }

    fn has_seen_any(&self) -> bool {
        let is_any_beyond = |unusual: &Unusual| !unusual.seen_beyond.is_empty();
        self.predicted > 0 || self.seen != 0 || self.unusual.as_deref().is_some_and(is_any_beyond)
    }

    #[inline]
    fn see(&mut self, index: usize) {
        if index == self.predicted {
            self.predicted += 1;
            return;
        }
        self.predictions = &[];
        if index < 64 {
            self.seen |= 1 << index;
        } else {
            let count = self.object.fields.len();
            let beyond = &mut self.unusual().seen_beyond;
            beyond.resize(count, false);
            beyond[index] = true;
        }
    }

    fn unusual(&mut self) -> &mut Unusual {
        self.unusual.get_or_insert_default()
    }
}

impl<'a> Aligner<'a> {
    /// Steps into the object at the cursor.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fields(&mut self, object: &'a Object) -> Result<Fields<'a>, AlignError> {
        let start = self.scan.pos;
        self.scan.open()?;
        let sees_each_key = self.log.is_some() || self.pass.fingerprints();
        Ok(Fields {
            object,
            predictions: if sees_each_key {
                &[]
            } else {
                self.tables.fields(object)
            },
            start,
            predicted: 0,
            seen: 0,
            first: true,
            done: false,
            unusual: None,
        })
    }

    /// The next member's key, and the node of its value, which the cursor is then before.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn next_field(
        &mut self,
        fields: &mut Fields<'a>,
    ) -> Result<Option<KeyAndNode<'a>>, AlignError> {
        let is_first = std::mem::take(&mut fields.first);
        if !self.scan.next_entry(is_first, b'}')? {
            self.close_fields(fields)?;
            return Ok(None);
        }
        let at = self.scan.pos;
        let rest = &self.scan.text.as_bytes()[at..];
        let Some(field) = fields.predictions.get(fields.predicted) else {
            return self.unpredicted_field(fields);
        };
        if field.key.quoted.starts(rest) {
            self.scan.pos = at + field.key.quoted.len();
        } else if field.key.bare.starts(rest) {
            self.scan.repair(at, FixKind::BareKey);
            self.scan.pos = at + field.key.bare.len();
        } else {
            return self.unpredicted_field(fields);
        }
        fields.predicted += 1;
        Ok(Some((Scalar::Name(&field.name), &self.shape[field.node])))
    }

    #[inline(never)]
    fn unpredicted_field(
        &mut self,
        fields: &mut Fields<'a>,
    ) -> Result<Option<KeyAndNode<'a>>, AlignError> {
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
                self.close_fields(fields)?;
                return Ok(None);
            }
        }
    }

    /// The index of the field that `key` names.
    #[inline]
    fn field_of(&mut self, fields: &Fields<'a>, key: Text, at: usize) -> Option<usize> {
        let key = self.scan.get(key);
        let likely = fields.object.fields.get(fields.predicted);
        if likely.is_some_and(|field| field.name.wire() == key) {
            return Some(fields.predicted);
        }
        match fields.object.find(key)? {
            Found::Exact(index) => Some(index),
            Found::Restyled(_) if !self.pass.converts => None,
            Found::Restyled(index) => {
                self.scan.note(at, FixKind::KeyStyle);
                Some(index)
            }
        }
    }

    /// `None` if the member was consumed here.
    #[inline]
    fn known_member(
        &mut self,
        fields: &mut Fields<'a>,
        index: usize,
    ) -> Result<Option<KeyAndNode<'a>>, AlignError> {
        let field = &fields.object.fields[index];
        let node = &self.shape[field.node];
        if fields.is_seen(index) {
            fields.unusual().repeats = true;
            self.scan.skip_value()?;
            return Ok(None);
        }
        fields.see(index);
        let null_is_absent = match field.absent {
            Absent::DefaultAsNull => true,
            Absent::Null => self.pass.fingerprints(),
            _ => false,
        };
        if null_is_absent && self.take_none(node)? {
            return Ok(None);
        }
        self.enter_name(&field.name);
        Ok(Some((Scalar::Name(field.name.label()), node)))
    }

    /// `None` if the member was consumed here.
    fn unknown_member(
        &mut self,
        fields: &mut Fields<'a>,
        written: Text,
        at: usize,
    ) -> Result<Option<KeyAndNode<'a>>, AlignError> {
        self.enter_key(written);
        match fields.object.rest {
            Rest::Kept { key, value } => {
                let key_node = &self.shape[key];
                let open_keys = self.key_hashes.open_map();
                fields.unusual().hashes_from.get_or_insert(open_keys);
                if !fields.has_seen_any() && self.may_be_a_wrapper(fields.object) {
                    fields.unusual().began_with_extra_key = true;
                }
                let key = self.map_key(key_node, written, at)?;
                self.remember_key(key_node, key);
                return Ok(Some((key, &self.shape[value])));
            }
            Rest::Ignored if fields.has_seen_any() => {}
            Rest::Ignored => fields.unusual().began_with_extra_key = true,
            Rest::Refused { .. } if self.log.is_none() => return Err(AlignError::SILENT),
            Rest::Refused { .. } => self.report_unknown_key(fields, written)?,
        }
        self.leave();
        self.scan.skip_value()?;
        Ok(None)
    }

    /// Whether an object that has only unasked keys is more likely to hold the answer, or to stand in
    /// its place, than to be it. Strict reading takes it, since it is valid.
    fn may_be_a_wrapper(&self, object: &Object) -> bool {
        let shape = self.shape;
        let outermost = || match shape.present(shape.root) {
            Node {
                kind: Kind::List { item, .. },
                ..
            } => shape.present(*item),
            root => root,
        };
        object.is_rest_unasked && self.pass.converts && ptr::eq(outermost(), &shape[object.id])
    }

    #[cold]
    fn report_unknown_key(&mut self, fields: &mut Fields<'a>, key: Text) -> Result<(), AlignError> {
        let object = fields.object;
        let key = excerpt(self.scan.get(key));
        let name = |index: usize| object.fields[index].name.wire();
        let is_meant = |&index: &usize| !fields.is_seen(index) && resembles(&key, name(index));
        let meant = (0..object.fields.len()).find(is_meant);
        if let Some(index) = meant
            && !fields.unusual().misspelt.contains(&index)
        {
            fields.unusual().misspelt.push(index);
        }
        self.misfit_here(IssueKind::UnknownKey, || match meant {
            Some(index) => format!("unknown key; expected \"{}\"", name(index)),
            None if object.fields.is_empty() => "unknown key; expected none".to_owned(),
            None => format!("unknown key; expected only {}", expected_keys(object)),
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn close_fields(&mut self, fields: &mut Fields<'a>) -> Result<(), AlignError> {
        fields.done = true;
        if fields.predicted >= fields.object.required_end && fields.unusual.is_none() {
            return Ok(());
        }
        self.close_unusual_fields(fields)
    }

    #[inline(never)]
    fn close_unusual_fields(&mut self, fields: &Fields<'a>) -> Result<(), AlignError> {
        self.check_required_fields(fields)?;
        let Some(unusual) = &fields.unusual else {
            return Ok(());
        };
        if unusual.began_with_extra_key && !fields.has_seen_any() {
            self.refuse_unrelated_object(fields.object)?;
        }
        self.check_repeated_members(fields, unusual)
    }

    fn check_required_fields(&mut self, fields: &Fields<'a>) -> Result<(), AlignError> {
        for (index, field) in fields.object.fields.iter().enumerate() {
            if field.absent != Absent::Missing || fields.is_seen(index) {
                continue;
            }
            let kind = match &fields.unusual {
                Some(unusual) if unusual.misspelt.contains(&index) => IssueKind::MisspeltKey,
                _ => IssueKind::Missing,
            };
            self.enter_name(&field.name);
            self.missing(&self.shape[field.node], kind)?;
            self.leave();
        }
        Ok(())
    }

    /// An object with only extra keys would be built empty, and all that it says would be lost.
    #[cold]
    fn refuse_unrelated_object(&mut self, object: &Object) -> Result<(), AlignError> {
        // A required field has been reported as missing, and a type without fields expects no key.
        if object.required > 0 || object.fields.is_empty() {
            return Ok(());
        }
        self.misfit_here(IssueKind::UnknownKey, || {
            let keys = expected_keys(object);
            format!("expected some of the keys {keys}, got only others")
        })
    }

    fn check_repeated_members(
        &mut self,
        fields: &Fields<'a>,
        unusual: &Unusual,
    ) -> Result<(), AlignError> {
        if let (Some(from), Rest::Kept { key, .. }) = (unusual.hashes_from, fields.object.rest)
            && self.pass.gathers()
        {
            let distinct: HashSet<_> = self.key_hashes.since(from).iter().collect();
            self.count_given(&self.shape[key], distinct.len());
        }
        let repeated = match unusual.hashes_from {
            Some(from) => self.key_hashes.close_map(from),
            None => Vec::new(),
        };
        if !self.pass.checks() || (!unusual.repeats && repeated.is_empty()) {
            return Ok(());
        }
        let keys = KnownKeys {
            object: Some(fields.object),
            map: match fields.object.rest {
                Rest::Kept { key, value } => Some((&self.shape[key], &self.shape[value])),
                _ => None,
            },
            repeated: &repeated,
        };
        self.compare_repeated_keys(fields.start, &keys)?;
        Ok(())
    }
}
