//! Objects whose keys are data, and the object of one key that holds an enum's variant.

use super::duplicates::KnownKeys;
use super::key::{is_plain_key, written_key};
use super::scalar::{KeyAndNode, Scalar};
use super::text::names;
use super::{ANY, AlignError, Aligner, inside_any};
use crate::check::IssueKind;
use crate::read::scan::Members;
use crate::shape::name::Label;
use crate::shape::{Kind, Node, Segment, Variant};

/// A place among the entries of a map.
pub(super) struct Entries<'a> {
    node: &'a Node,
    key: &'a Node,
    value: &'a Node,
    start: usize,
    count: usize,
    /// Where the hashes of this map's keys start among those of all the open maps.
    hashes_from: usize,
    form: Form<'a>,
    pub done: bool,
}

#[derive(Clone, Copy)]
enum Form<'a> {
    /// An object whose keys are any text.
    Plain,
    /// An object whose keys have a type or rules.
    Typed,
    /// A list of `{"key", "value"}`, and where the current one ends.
    Pairs(Option<usize>),
    /// An object whose one key names one of these.
    Variant(&'a [Variant]),
}

/// What the gathering pass walks in place of an entry that does not fit.
fn stand_in<'a>() -> KeyAndNode<'a> {
    (Scalar::Name(&Label::Borrowed("")), &ANY)
}

impl<'a> Aligner<'a> {
    /// Steps into the map at the cursor.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn entries(&mut self, node: &'a Node) -> Result<Entries<'a>, AlignError> {
        let mut entries = Entries {
            node,
            key: &ANY,
            value: &ANY,
            start: self.scan.pos,
            count: 0,
            hashes_from: self.key_hashes.open_map(),
            form: Form::Plain,
            done: false,
        };
        match &node.kind {
            Kind::Map { key, value, .. } => {
                entries.key = &self.shape[*key];
                entries.value = &self.shape[*value];
                if self.scan.byte_at(entries.start) != Some(b'{') {
                    entries.form = Form::Pairs(None);
                } else if !is_plain_key(entries.key) {
                    entries.form = Form::Typed;
                }
            }
            Kind::External { variants, .. } => entries.form = Form::Variant(variants),
            _ => entries.value = inside_any(node),
        }
        self.scan.open()?;
        Ok(entries)
    }

    /// The next key, and the node of its value, which the cursor is then before.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn next_map_entry(
        &mut self,
        entries: &mut Entries<'a>,
    ) -> Result<Option<KeyAndNode<'a>>, AlignError> {
        if !matches!(entries.form, Form::Plain) {
            return self.next_unusual_entry(entries);
        }
        if !self.scan.next_entry(entries.count == 0, b'}')? {
            self.close_entries(entries)?;
            return Ok(None);
        }
        entries.count += 1;
        let key = self.scan.key()?;
        self.enter_key(key);
        self.remember_plain_key(key);
        Ok(Some((Scalar::Text(key), entries.value)))
    }

    #[inline(never)]
    fn next_unusual_entry(
        &mut self,
        entries: &mut Entries<'a>,
    ) -> Result<Option<KeyAndNode<'a>>, AlignError> {
        let mut closer = b'}';
        if let Form::Pairs(end) = entries.form {
            self.scan.pos = end.unwrap_or(self.scan.pos);
            closer = b']';
        }
        if !self.scan.next_entry(entries.count == 0, closer)? {
            self.close_entries(entries)?;
            return Ok(None);
        }
        entries.count += 1;
        let entry = match entries.form {
            Form::Variant(variants) => self.variant_entry(entries, variants)?,
            Form::Pairs(_) => self.pair(entries)?,
            Form::Plain | Form::Typed => self.typed_entry(entries)?,
        };
        Ok(Some(entry))
    }

    fn typed_entry(&mut self, entries: &Entries<'a>) -> Result<KeyAndNode<'a>, AlignError> {
        let at = self.scan.pos;
        let written = self.scan.key()?;
        self.enter_key(written);
        let key = self.map_key(entries.key, written, at)?;
        self.remember_key(entries.key, key);
        Ok((key, entries.value))
    }

    fn variant_entry(
        &mut self,
        entries: &Entries<'a>,
        variants: &'a [Variant],
    ) -> Result<KeyAndNode<'a>, AlignError> {
        let at = self.scan.pos;
        let key = self.scan.key()?;
        if entries.count == 1
            && let Some(index) = self.name_index(names(variants), key, at)
            && let Some(body) = variants[index].body
        {
            let name = &variants[index].name;
            self.enter_name(name);
            return Ok((Scalar::Name(name.label()), &self.shape[body]));
        }
        // A second key is reported once, however many follow it.
        if entries.count <= 2 {
            let error = self.expected(entries.node, entries.start);
            self.stop_unless_gathering(error)?;
        }
        self.enter_key(key);
        Ok(stand_in())
    }

    /// Reads a pair's key and moves to its value.
    fn pair(&mut self, entries: &mut Entries<'a>) -> Result<KeyAndNode<'a>, AlignError> {
        let start = self.scan.pos;
        let Some(&[key_at, value_at]) = self.member_positions(&["key", "value"])?.as_deref() else {
            let error = self.wrong_type(r#"{"key": ..., "value": ...}"#, start);
            self.stop_unless_gathering(error)?;
            self.scan.pos = start;
            entries.form = Form::Pairs(None);
            self.enter(|_| Segment::Index(entries.count - 1));
            return Ok(stand_in());
        };
        entries.form = Form::Pairs(Some(self.scan.pos));
        self.enter_pair(key_at)?;
        self.scan.pos = key_at;
        let key = self.scalar_or_null(written_key(self.shape, entries.key))?;
        let key = self.accept_key(entries.key, key);
        self.remember_key(entries.key, key);
        self.scan.pos = value_at;
        Ok((key, entries.value))
    }

    /// Adds the key at `key_at` to the path, so that an issue with the key itself has it too.
    fn enter_pair(&mut self, key_at: usize) -> Result<(), AlignError> {
        if self.log.is_some() {
            self.scan.pos = key_at;
            self.scan.skip_value()?;
            let written = &self.scan.text[key_at..self.scan.pos];
            self.enter(|_| Segment::Key(written.trim_matches('"').to_owned()));
        }
        Ok(())
    }

    /// Reads an object, and gives where each of `keys` has its value. `None` unless the object has
    /// just those keys, once each.
    pub(super) fn member_positions(
        &mut self,
        keys: &[impl AsRef<str>],
    ) -> Result<Option<Vec<usize>>, AlignError> {
        let is_object = self.scan.peek()? == b'{';
        let Some(mut members) = Members::open(&mut self.scan)? else {
            return Ok(None);
        };
        let mut positions = vec![None; keys.len()];
        let mut count = 0;
        while let Some(member) = members.next(&mut self.scan)? {
            let written = member.key.map(|key| self.scan.get(key));
            if let Some(index) = keys.iter().position(|key| Some(key.as_ref()) == written) {
                positions[index] = Some(member.value);
            }
            count += 1;
        }
        if !is_object || count != keys.len() {
            return Ok(None);
        }
        Ok(positions.into_iter().collect())
    }

    #[inline(never)]
    fn close_entries(&mut self, entries: &mut Entries<'a>) -> Result<(), AlignError> {
        entries.done = true;
        if matches!(entries.form, Form::Variant(_)) && entries.count == 0 {
            let error = self.expected(entries.node, entries.start);
            return self.stop_unless_gathering(error);
        }
        let repeated = self.key_hashes.close_map(entries.hashes_from);
        if !repeated.is_empty() {
            self.settle_repeats(entries, &repeated)?;
        }
        self.count_given(entries.key, entries.count);
        self.check_count(entries.node, entries.count, entries.start);
        Ok(())
    }

    #[cold]
    fn settle_repeats(
        &mut self,
        entries: &mut Entries<'a>,
        repeated: &[u64],
    ) -> Result<(), AlignError> {
        if matches!(entries.form, Form::Pairs(_)) {
            return self.misfit_here(IssueKind::Duplicate, || {
                "expected each key once, got one twice".to_owned()
            });
        }
        let keys = KnownKeys {
            object: None,
            map: Some((entries.key, entries.value)),
            repeated,
        };
        entries.count -= self.compare_repeated_keys(entries.start, &keys)?;
        Ok(())
    }
}
