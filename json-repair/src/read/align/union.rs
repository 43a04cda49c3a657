//! Finds which variant of a tagged or untagged enum a value is.

use std::collections::HashMap;

use super::scalar::is_in_range;
use super::{AlignError, Aligner, Pass};
use crate::check::IssueKind;
use crate::check::rule::one_of;
use crate::read::scan::Number;
use crate::shape::name::{self, Found};
use crate::shape::{Kind, Node, NodeId, Segment, find_variant};

/// Verdicts that took many trials, so that nested unions are not tried over and over.
pub(super) type Memo = Option<Box<Verdicts>>;

#[derive(Default)]
pub(super) struct Verdicts {
    known: HashMap<Question, Verdict>,
    open: Vec<Question>,
    trials: usize,
}

/// Which variant of this node is the value at this position, in this pass?
type Question = (usize, *const Node, Pass);

const TRIALS_WORTH_KEEPING: usize = 256;

#[derive(Clone, Copy)]
enum Verdict {
    Variant(usize),
    None,
    Ambiguous,
    /// The second fits, but serde would settle for the first and lose data.
    Shadowed(usize, usize),
}

pub(super) fn is_scalar(node: &Node) -> bool {
    use Kind::*;
    matches!(
        node.kind,
        Null | Bool | Integer { .. } | Float { .. } | Decimal { .. } | Text(_) | Choice { .. }
    )
}

fn is_container(node: &Node) -> bool {
    matches!(
        node.kind,
        Kind::Object(_) | Kind::Tagged { .. } | Kind::List { .. }
    )
}

/// Whether a value that starts with `byte` could be `node` as it stands.
fn could_be(node: &Node, byte: u8) -> bool {
    match node.kind {
        Kind::Object(_) | Kind::Tagged { .. } => byte == b'{',
        Kind::Map { pairs: false, .. } => byte == b'{',
        Kind::List { .. } | Kind::Tuple { keyed: false, .. } => byte == b'[',
        Kind::Integer { .. } | Kind::Float { .. } => matches!(byte, b'-' | b'0'..=b'9'),
        Kind::Text(_) | Kind::Choice { .. } => matches!(byte, b'"' | b'\'' | 0x80..),
        Kind::Bool | Kind::Null => byte.is_ascii_alphabetic(),
        _ => true,
    }
}

impl<'a> Aligner<'a> {
    /// The body of the variant that the object at the cursor names.
    #[inline]
    pub fn tagged(&mut self, node: &'a Node) -> Result<&'a Node, AlignError> {
        self.leading_tag(node)
            .map_or_else(|| self.tag_anywhere(node), Ok)
    }

    /// The variant that the value at the cursor is, if `node` is a tagged or untagged enum.
    pub fn variant_at(&mut self, node: &'a Node) -> Option<&'a Node> {
        let byte = self.scan.peek().ok()?;
        match &node.kind {
            Kind::Tagged { .. } if byte == b'{' => self.tagged(node).ok(),
            Kind::Untagged(variants) => self.choose(node, variants, byte).ok(),
            _ => None,
        }
    }

    /// The usual case: the tag comes first, and is written just as the type has it.
    #[inline(always)]
    fn leading_tag(&self, node: &'a Node) -> Option<&'a Node> {
        let Kind::Tagged { tag, variants, .. } = &node.kind else {
            return None;
        };
        let is_next = |text: &[u8], word: &str| {
            text.len() > word.len() && word.bytes().zip(text).all(|(a, b)| a == *b)
        };
        let key = self.scan.text.as_bytes()[self.scan.pos + 1..].trim_ascii_start();
        let quotes = usize::from(key.first() == Some(&b'"'));
        let after_key = key.get(2 * quotes + tag.wire().len()..).filter(|_| {
            is_next(&key[quotes..], tag.wire())
                && (quotes == 0 || key[1 + tag.wire().len()] == b'"')
        })?;
        let name = after_key
            .strip_prefix(b":")?
            .trim_ascii_start()
            .strip_prefix(b"\"")?;
        let variant = variants.iter().find(|variant| {
            name.get(variant.name.wire().len()) == Some(&b'"') && is_next(name, variant.name.wire())
        })?;
        Some(&self.shape[variant.body?])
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
        let (mut tag_at, mut first) = (None, true);
        self.scan.open()?;
        while self.scan.next_entry(std::mem::take(&mut first), b'}')? {
            let key = self.scan.key()?;
            let found = name::find([tag].into_iter(), self.scan.get(key));
            self.scan.peek()?;
            match found {
                Some(Found::Exact(_)) => {
                    tag_at = Some(self.scan.pos);
                    break;
                }
                Some(_) if self.pass.converts => tag_at = Some(self.scan.pos),
                _ => {}
            }
            self.scan.skip_value()?;
        }
        self.scan.pos = tag_at.unwrap_or(start.pos);
        let mut body = None;
        if self.scan.at_string() {
            let name = self.scan.string()?;
            let found = find_variant(variants, self.scan.get(name));
            let found =
                found.filter(|found| self.pass.converts || matches!(found, Found::Exact(_)));
            body = found.map_or(*other, |found| variants[found.index()].body);
        }
        self.scan.rewind(start);
        body.map(|body| &self.shape[body]).ok_or_else(|| {
            let names = || one_of(variants.iter().map(|variant| &variant.name));
            self.enter(|_| Segment::Key(tag.wire().to_owned()));
            let error = match tag_at {
                Some(at) => self.wanted(names(), at),
                None => self.misfit(IssueKind::Missing, || {
                    format!("expected {}, but the key is missing", names())
                }),
            };
            self.leave();
            error
        })
    }

    /// The variant that fits as written, or else the one reading that conversions give.
    pub(super) fn choose(
        &mut self,
        node: &'a Node,
        variants: &'a [NodeId],
        byte: u8,
    ) -> Result<&'a Node, AlignError> {
        let at = self.scan.pos;
        let mut alike = variants
            .iter()
            .map(|id| &self.shape[*id])
            .filter(|variant| could_be(variant, byte));
        let verdict = match (variants, alike.next()) {
            ([_], _) => {
                if node.rules.is_some() {
                    self.recheck(node);
                }
                Verdict::Variant(0)
            }
            // No trial is needed for a scalar that plainly fits, or for the only variant of its sort.
            (_, Some(first)) if self.plainly_fits(first) => return Ok(first),
            (_, Some(only))
                if is_container(only) && matches!(byte, b'{' | b'[') && alike.next().is_none() =>
            {
                return Ok(only);
            }
            _ => self.remembered_verdict(node, variants)?,
        };
        match verdict {
            Verdict::Variant(index) => Ok(&self.shape[variants[index]]),
            Verdict::None => Err(self.expected(node, at)),
            Verdict::Ambiguous => Err(self.wanted("a value that fits one variant exactly", at)),
            Verdict::Shadowed(earlier, fitting) => Err(self.misfit(IssueKind::Uncheckable, || {
                format!(
                    "this is variant {} of an untagged enum, but serde would read it as variant {} and lose data; \
                     declare the larger variant first, or add `#[serde(deny_unknown_fields)]`",
                    fitting + 1,
                    earlier + 1
                )
            })),
        }
    }

    /// Whether the scalar at the cursor, which is of `node`'s sort, is sure to fit it as written.
    #[inline]
    fn plainly_fits(&self, node: &Node) -> bool {
        let number = || Number::scan(self.scan.rest().as_bytes()).ok();
        match node.kind {
            Kind::Text(None) => true,
            Kind::Integer { min, max } => number().is_some_and(|number| {
                number
                    .small_integer()
                    .is_some_and(|size| is_in_range(number.negative, size.into(), (min, max)))
            }),
            _ => false,
        }
    }

    fn remembered_verdict(
        &mut self,
        node: &'a Node,
        variants: &'a [NodeId],
    ) -> Result<Verdict, AlignError> {
        let pass = Pass {
            converts: self.pass.converts,
            as_serde: self.pass.as_serde,
            ..Pass::TRIAL
        };
        let key = (self.scan.pos, std::ptr::from_ref(node), pass);
        let has_parts = matches!(self.scan.peek()?, b'{' | b'[');
        let verdicts = self.unions.get_or_insert_default();
        if let Some(verdict) = has_parts.then(|| verdicts.known.get(&key)).flatten() {
            return Ok(*verdict);
        }
        let before = verdicts.trials;
        // A variant can be its own enum, which takes no text and so would never end.
        if verdicts
            .open
            .iter()
            .rev()
            .take_while(|open| open.0 == key.0)
            .any(|open| *open == key)
        {
            return Ok(Verdict::None);
        }
        verdicts.open.push(key);
        let verdict = self.verdict(variants, pass);
        let verdicts = self.unions.get_or_insert_default();
        verdicts.open.pop();
        if has_parts
            && verdicts.trials - before >= TRIALS_WORTH_KEEPING
            && self.wrapping_at != Some(key.0)
        {
            verdicts.known.insert(key, verdict);
            verdicts.trials = before;
        }
        if self.scan.flaw.is_some() {
            Err(AlignError::SILENT)
        } else {
            Ok(verdict)
        }
    }

    fn verdict(&mut self, variants: &'a [NodeId], pass: Pass) -> Verdict {
        let (shape, at) = (self.shape, self.scan.pos);
        let byte = self.scan.byte_at(at).unwrap_or_default();
        let exact = variants.iter().position(|id| {
            could_be(&shape[*id], byte)
                && self.fits(
                    &shape[*id],
                    Pass {
                        converts: false,
                        ..pass
                    },
                )
        });
        let chosen = match exact {
            Some(index) => index,
            None if !pass.converts => return Verdict::None,
            // A variant of the value's own sort comes before one that needs it reshaped.
            None => match [true, false]
                .into_iter()
                .find_map(|is_alike| self.converted_verdict(variants, is_alike))
            {
                Some(Verdict::Variant(index)) => index,
                other => return other.unwrap_or(Verdict::None),
            },
        };
        // serde picks the variant again from what it is handed, and takes the first that it can.
        let as_serde = Pass {
            converts: exact.is_none(),
            as_serde: true,
            ..pass
        };
        let is_decimal = matches!(shape[variants[chosen]].kind, Kind::Decimal { .. });
        let shadow = variants[..chosen].iter().position(|id| match byte {
            b'{' | b'[' => {
                !pass.as_serde && could_be(&shape[*id], byte) && self.fits(&shape[*id], as_serde)
            }
            _ => is_decimal && matches!(shape[*id].kind, Kind::Text(None)),
        });
        shadow.map_or(Verdict::Variant(chosen), |earlier| {
            Verdict::Shadowed(earlier, chosen)
        })
    }

    fn converted_verdict(&mut self, variants: &'a [NodeId], is_alike: bool) -> Option<Verdict> {
        let (shape, at) = (self.shape, self.scan.pos);
        let byte = self.scan.byte_at(at).unwrap_or_default();
        let tried = variants
            .iter()
            .enumerate()
            .filter(|(_, id)| could_be(&shape[**id], byte) == is_alike);
        let mut readings = tried.filter_map(|(index, id)| {
            self.unions.get_or_insert_default().trials += 1;
            Some((index, self.fingerprint(at, &shape[*id])?))
        });
        let (first, meaning) = readings.next()?;
        Some(if readings.any(|(_, other)| other != meaning) {
            Verdict::Ambiguous
        } else {
            Verdict::Variant(first)
        })
    }

    fn fits(&mut self, node: &'a Node, pass: Pass) -> bool {
        self.unions.get_or_insert_default().trials += 1;
        self.scan.flaw.is_none() && self.aside(self.scan.pos, pass, |this| this.walk(node).is_ok())
    }
}
