//! Keys and items that come twice, or that become equal once they are built. The walk only notices
//! them; these functions look again.

use std::collections::HashSet;

use super::key::written_key;
use super::key_hashes::quick_hash;
use super::scalar::Scalar;
use super::{AlignError, Aligner, Purpose};
use crate::check::{IssueKind, Layer};
use crate::read::fix::FixKind;
use crate::read::scan::{Members, Text};
use crate::shape::number::Exact;
use crate::shape::{Kind, Node, Object, Segment, hash};

/// The most repeated items of one list that are reported.
const MOST_REPEATS: usize = 100;

/// What `text` is built as, for a type that builds the same value from several texts.
pub(super) fn built_identity<'a>(node: &'a Node, text: &str) -> Option<Scalar<'a>> {
    match &node.kind {
        Kind::Text(Some(format)) => Some(Scalar::Unsigned((format.identity?)(text))),
        Kind::Decimal { .. } => Some(Scalar::Unsigned(hash(Exact::parse(text)))),
        // Text that names no variant becomes the `#[serde(other)]` one, which is the last.
        Kind::Choice {
            options: variants,
            open: true,
        }
        | Kind::External {
            variants,
            open: true,
        } => Some(Scalar::Name(variants.last()?.name.label())),
        _ => None,
    }
}

/// The keys of an object that are to be compared.
pub(super) struct KnownKeys<'k, 'a> {
    pub object: Option<&'a Object>,
    /// The nodes of the keys and values that are no field of `object`.
    pub map: Option<(&'a Node, &'a Node)>,
    /// The sorted hashes of those keys that came more than once.
    pub repeated: &'k [u64],
}

impl KnownKeys<'_, '_> {
    fn field_count(&self) -> usize {
        self.object.map_or(0, |object| object.fields.len())
    }
}

/// A member whose key may come again.
#[derive(Clone, Copy)]
struct Occurrence {
    /// The index of its field, or past the fields that of its repeated hash.
    slot: usize,
    /// A strong hash of its key, which tells apart the texts that `#[serde(other)]` takes.
    key: u64,
    value: u64,
}

/// The members of an object that repeat an earlier one.
#[derive(Default)]
struct Repeats {
    /// Where a key came again with the same value.
    harmless: Vec<usize>,
    /// The first key that would overwrite another, and what is wrong with it.
    conflict: Option<(String, &'static str)>,
}

impl<'a> Aligner<'a> {
    #[inline]
    fn hash_of(&self, key: Scalar, of_text: fn(&str) -> u64) -> u64 {
        match key {
            Scalar::Text(text)
            | Scalar::Bytes(text)
            | Scalar::Digits(text)
            | Scalar::Exact(text) => of_text(self.scan.get(text)),
            Scalar::Name(name) => of_text(name),
            Scalar::Unsigned(number) => number,
            Scalar::Signed(number) => hash(number),
            Scalar::Wide(size) => hash(size),
            Scalar::WideNegative(size) => !hash(size),
            // Adding zero turns a minus zero into zero.
            Scalar::Float(number) => (number + 0.0).to_bits(),
            Scalar::Single(number) => (number + 0.0).to_bits().into(),
            Scalar::Bool(flag) => flag.into(),
            Scalar::Null => 0,
        }
    }

    /// A hash that is the same for all the keys that are built as the same one.
    fn built_key_hash(&self, node: &'a Node, key: Scalar<'a>) -> u64 {
        let built = self.meaning(written_key(self.shape, node), key);
        self.hash_of(built, |text| quick_hash(text.as_bytes()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn remember_plain_key(&mut self, key: Text) {
        if self.pass.checks() {
            self.key_hashes.push(quick_hash(self.scan.bytes_of(key)));
        }
    }

    pub(super) fn remember_key(&mut self, node: &'a Node, key: Scalar<'a>) {
        if self.pass.checks() {
            self.key_hashes.push(self.built_key_hash(node, key));
        }
    }

    /// Goes over the object at `start` again, where a repeated key must repeat its value, and
    /// counts the members that only repeat another.
    #[cold]
    pub(super) fn compare_repeated_keys(
        &mut self,
        start: usize,
        keys: &KnownKeys<'_, 'a>,
    ) -> Result<usize, AlignError> {
        let pass = self.pass.with_purpose(Purpose::Try);
        let repeats = self.aside(start, pass, |this| this.repeated_members(keys))?;
        for &at in &repeats.harmless {
            self.scan.note(at, FixKind::DuplicateKey);
            self.has_repeated_keys = true;
        }
        if let Some((key, message)) = repeats.conflict {
            self.enter(|_| Segment::Key(key));
            self.misfit_here(IssueKind::Duplicate, || message.to_owned())?;
            self.leave();
        }
        Ok(repeats.harmless.len())
    }

    fn repeated_members(&mut self, keys: &KnownKeys<'_, 'a>) -> Result<Repeats, AlignError> {
        let mut repeats = Repeats::default();
        let mut firsts: Vec<Option<Occurrence>> =
            vec![None; keys.field_count() + keys.repeated.len()];
        let mut members = Members::open(&mut self.scan)?.ok_or(AlignError::SILENT)?;
        while let Some(member) = members.next(&mut self.scan)? {
            let key = member.key.ok_or(AlignError::SILENT)?;
            let name = self.scan.get(key).to_owned();
            let occurrence = self.occurrence(key, member.start, keys);
            self.skip_bare_word();
            let Some(this) = occurrence else {
                continue;
            };
            let Some(first) = firsts[this.slot].replace(this) else {
                continue;
            };
            let message = if first.key != this.key {
                "expected one of the listed keys; this and an earlier one both count as the last"
            } else if first.value != this.value {
                "expected this key once, got it again with another value"
            } else {
                repeats.harmless.push(member.start);
                continue;
            };
            repeats.conflict = Some((name, message));
            break;
        }
        Ok(repeats)
    }

    /// The member whose key is `written` at `at`, and whose value the cursor is at. `None` if it is
    /// not one of `keys`.
    fn occurrence(
        &mut self,
        written: Text,
        at: usize,
        keys: &KnownKeys<'_, 'a>,
    ) -> Option<Occurrence> {
        if let Some(object) = keys.object
            && let Some(found) = object.find(self.scan.get(written))
        {
            let slot = found.index();
            let node = &self.shape[object.fields[slot].node];
            return Some(Occurrence {
                slot,
                key: 0,
                value: self.fingerprint_or_raw(self.scan.pos, node),
            });
        }
        let (key_node, value_node) = keys.map?;
        let key = self.map_key(key_node, written, at).ok()?;
        let built = self.built_key_hash(key_node, key);
        let index = keys.repeated.binary_search(&built).ok()?;
        // Two spellings of a date are one key, but two texts that `#[serde(other)]` takes are not.
        let meant = match written_key(self.shape, key_node) {
            node if matches!(node.kind, Kind::Choice { .. } | Kind::External { .. }) => key,
            node => self.meaning(node, key),
        };
        Some(Occurrence {
            slot: keys.field_count() + index,
            key: self.hash_of(meant, |text| hash(text)),
            value: self.fingerprint_or_raw(self.scan.pos, value_node),
        })
    }

    /// Checks the list at `start` for repeats. One in a set would be lost, so it is a shape issue;
    /// under `unique` it breaks a rule.
    pub(super) fn check_repeated_items(
        &mut self,
        list: &Node,
        item: &'a Node,
        start: usize,
    ) -> Result<(), AlignError> {
        let is_set = matches!(list.kind, Kind::List { set: true, .. });
        let is_unique = list.rules.as_ref().is_some_and(|rules| rules.unique);
        if !self.pass.checks() || !(is_set || is_unique) {
            return Ok(());
        }
        let most = if self.pass.gathers() { MOST_REPEATS } else { 1 };
        let pass = self.pass.with_purpose(Purpose::Try);
        for index in self.aside(start, pass, |this| this.repeated_items(item, most))? {
            self.needs_second_look = true;
            let message =
                || format!("expected no item twice, but item {index} repeats an earlier one");
            if is_set {
                self.misfit_here(IssueKind::Duplicate, message)?;
            } else if let Some(log) = &mut self.log {
                log.add(Layer::Semantic, IssueKind::Duplicate, message);
            }
        }
        Ok(())
    }

    /// The indices of the first `most` items that repeat an earlier one.
    fn repeated_items(&mut self, item: &'a Node, most: usize) -> Result<Vec<usize>, AlignError> {
        let mut seen = HashSet::new();
        let mut repeats = Vec::new();
        let mut items = Members::open(&mut self.scan)?.ok_or(AlignError::SILENT)?;
        while repeats.len() < most
            && let Some(member) = items.next(&mut self.scan)?
        {
            let index = seen.len() + repeats.len();
            if !seen.insert(self.fingerprint_or_raw(member.value, item)) {
                repeats.push(index);
            }
            self.skip_bare_word();
        }
        Ok(repeats)
    }
}
