//! Keys and items that come twice. The first pass only notices them; these functions look again.

use std::collections::HashSet;

use super::scalar::Scalar;
use super::{AlignError, Aligner, Pass};
use crate::check::{IssueKind, Layer};
use crate::read::fix::FixKind;
use crate::read::scan::Text;
use crate::shape::number::Exact;
use crate::shape::{Kind, Node, Object, Segment, hash};

const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Quick rather than strong: equal hashes lead to a second look, and at worst to a refusal.
#[inline]
fn quick_hash(text: &str) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * u128::from(MIXER);
        product as u64 ^ (product >> 64) as u64
    };
    let (words, tail) = text.as_bytes().as_chunks();
    let hash = words
        .iter()
        .fold(mix(MIXER, text.len() as u64), |hash, word| {
            mix(hash, u64::from_le_bytes(*word))
        });
    mix(
        hash,
        tail.iter()
            .fold(0, |word, &byte| word << 8 | u64::from(byte)),
    )
}

/// What `text` means as `node`, for types such as a UUID or a decimal that have several spellings.
pub(super) fn identity(node: &Node, text: &str) -> Option<u64> {
    match node.kind {
        Kind::Text(Some(format)) => format.identity.map(|identity| identity(text)),
        Kind::Decimal { .. } => Some(hash(Exact::parse(text))),
        _ => None,
    }
}

impl<'a> Aligner<'a> {
    #[inline]
    fn key_hash(&self, node: &Node, key: Scalar, of_text: fn(&str) -> u64) -> u64 {
        match key {
            Scalar::Text(text) if !matches!(node.kind, Kind::Text(None) | Kind::Any) => {
                identity(node, self.scan.get(text)).unwrap_or_else(|| of_text(self.scan.get(text)))
            }
            Scalar::Text(text) | Scalar::Digits(text) => of_text(self.scan.get(text)),
            Scalar::Name(name) => of_text(name),
            Scalar::Unsigned(number) => number,
            Scalar::Signed(number) => hash(number),
            Scalar::Wide(high, low) => hash((high, low)),
            Scalar::WideNegative(high, low) => !hash((high, low)),
            Scalar::Float(number) => number.to_bits(),
            Scalar::Single(number) => number.to_bits().into(),
            Scalar::Bool(flag) => flag.into(),
            Scalar::Null => 0,
        }
    }

    #[inline(always)]
    pub(super) fn remember_plain_key(&mut self, key: Text) {
        if self.pass.checks {
            self.key_hashes.push(quick_hash(self.scan.get(key)));
        }
    }

    pub(super) fn remember_key(&mut self, node: &Node, key: Scalar) {
        if self.pass.checks {
            self.key_hashes.push(self.key_hash(node, key, quick_hash));
        }
    }

    /// Forgets the keys from `from` on, and gives the sorted hashes that came more than once.
    pub(super) fn repeated_hashes(&mut self, from: usize) -> Vec<u64> {
        let hashes = &mut self.key_hashes[from..];
        if hashes.len() <= 16
            && (1..hashes.len()).all(|index| !hashes[..index].contains(&hashes[index]))
        {
            self.key_hashes.truncate(from);
            return Vec::new();
        }
        hashes.sort_unstable();
        let repeated = hashes
            .chunk_by(u64::eq)
            .filter(|run| run.len() > 1)
            .map(|run| run[0])
            .collect();
        self.key_hashes.truncate(from);
        repeated
    }

    /// Goes over the object at `start` again: a repeated key must repeat its value. `kept` has the
    /// nodes for keys that are no field of `object`. Gives the number of repeats.
    #[cold]
    pub(super) fn compare_repeated_keys(
        &mut self,
        start: usize,
        object: Option<&'a Object>,
        kept: Option<(&'a Node, &'a Node)>,
        repeated: &[u64],
    ) -> Result<usize, AlignError> {
        let (converts, lists_fixes) = (self.pass.converts, self.scan.fixes.is_some());
        let fields = object.map_or(0, |object| object.fields.len());
        let (mut count, mut places) = (0, Vec::new());
        let conflict = self.aside(
            start,
            Pass {
                converts,
                ..Pass::TRIAL
            },
            |this| {
                // The first member under each field and each repeated hash, or 0.
                let mut firsts = vec![0; fields + repeated.len()];
                this.scan.open()?;
                while this.scan.next_entry(this.scan.pos == start + 1, b'}')? {
                    let at = this.scan.pos;
                    let key = this.scan.key()?;
                    let name = this.scan.get(key).to_owned();
                    let member = match (
                        object.and_then(|object| Some((object, object.find(&name)?.index()))),
                        kept,
                    ) {
                        (Some((object, index)), _) => {
                            Some((index, 0, &this.shape[object.fields[index].node]))
                        }
                        (None, Some((key_node, value))) => {
                            this.map_key(key_node, key, at).ok().and_then(|key| {
                                let index = repeated
                                    .binary_search(&this.key_hash(key_node, key, quick_hash))
                                    .ok()?;
                                Some((
                                    fields + index,
                                    this.key_hash(key_node, key, |text| hash(text)),
                                    value,
                                ))
                            })
                        }
                        _ => None,
                    };
                    if let Some((slot, key, node)) = member {
                        let member =
                            hash((key, this.fingerprint_or_raw(this.scan.pos, node))).max(1);
                        match std::mem::replace(&mut firsts[slot], member) {
                            0 => {}
                            first if first != member => return Ok(Some(name)),
                            _ => {
                                count += 1;
                                places.extend(lists_fixes.then_some(at));
                            }
                        }
                    }
                    this.scan.skip_value()?;
                }
                Ok::<_, AlignError>(None)
            },
        )?;
        for at in places {
            self.scan.note(at, FixKind::DuplicateKey);
        }
        if let Some(key) = conflict {
            self.enter(|_| Segment::Key(key));
            self.misfit_here(IssueKind::Duplicate, || {
                "expected this key once, got it again with another value".to_owned()
            })?;
            self.leave();
        }
        Ok(count)
    }

    /// A repeat in a `set` would be lost, so it is a shape issue; under `unique` it breaks a rule.
    pub(super) fn find_repeated_items(
        &mut self,
        start: usize,
        item: &'a Node,
        set: bool,
    ) -> Result<(), AlignError> {
        let most = if self.pass.gathers { 100 } else { 1 };
        let repeats = self.aside(
            start,
            Pass {
                converts: self.pass.converts,
                ..Pass::TRIAL
            },
            |this| {
                let (mut seen, mut repeats, mut index) = (HashSet::new(), Vec::new(), 0);
                this.scan.open()?;
                while repeats.len() < most && this.scan.next_entry(index == 0, b']')? {
                    if !seen.insert(this.fingerprint_or_raw(this.scan.pos, item)) {
                        repeats.push(index);
                    }
                    this.scan.skip_value()?;
                    index += 1;
                }
                Ok::<_, AlignError>(repeats)
            },
        )?;
        self.suspect |= !repeats.is_empty();
        for index in repeats {
            let message =
                || format!("expected no item twice, but item {index} repeats an earlier one");
            match &mut self.log {
                _ if set => self.misfit_here(IssueKind::Duplicate, message)?,
                Some(log) => log.add(Layer::Semantic, IssueKind::Duplicate, message),
                None => {}
            }
        }
        Ok(())
    }
}
