//! Reads scanned text as a shape says it should be, converting what has one reading.
//!
//! One aligner serves every purpose. As a serde `Deserializer` it builds the user's value. The same
//! walk with another [`Pass`] and visitor gathers all the issues, tries a union's variants, or
//! takes a fingerprint.

mod de;
mod duplicates;
mod fingerprint;
mod key_prefix;
mod list;
mod log;
mod map;
mod object;
mod scalar;
mod union;

use serde::de::{DeserializeSeed, IgnoredAny};
use std::marker::PhantomData;

pub(super) use de::{AlignError, ValueDe};
pub(super) use log::Log;

use self::key_prefix::KeyPrefixes;
use self::scalar::Scalar;
use super::fix::FixKind;
use super::scan::{Literal, Scanner};
use crate::check::Witness;
use crate::shape::name::fold;
use crate::shape::{Kind, NO_CHOICE, Node, NoneAs, Notes, Object, Shape};

pub(super) static ANY: Node = Node {
    kind: Kind::Any,
    rules: None,
    name: None,
    notes: Notes::NONE,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pass {
    /// Rules and duplicates are checked.
    checks: bool,
    /// What has one reading is converted.
    converts: bool,
    /// After an issue, the value is skipped and the walk goes on.
    gathers: bool,
    /// Unknown keys are ignored where serde would ignore them.
    as_serde: bool,
    /// Only meaning counts: a `null` that is the same as no member is left out, and so is spelling.
    by_meaning: bool,
}

impl Pass {
    const TRIAL: Self = Self {
        checks: false,
        converts: false,
        gathers: false,
        as_serde: false,
        by_meaning: false,
    };
}

pub(super) struct Aligner<'a> {
    pub scan: Scanner<'a>,
    pub shape: &'a Shape,
    key_prefixes: &'a KeyPrefixes,
    source: Option<&'a dyn Witness>,
    pass: Pass,
    /// Some rule is broken, or needs the gathering pass to be checked.
    pub suspect: bool,
    /// Paths and messages cost nothing until there is a log to put them in.
    pub log: Option<Box<Log>>,
    /// A hash of each key of the maps that are open.
    key_hashes: Vec<u64>,
    unions: union::Memo,
    /// Where an object is being read as a list of one, which must not nest.
    wrapping_at: Option<usize>,
}

/// How to read what the cursor is at. Two words, so that it travels in registers.
#[derive(Clone, Copy)]
enum Token<'a> {
    /// A null, or a value that did not fit, was consumed.
    Nothing,
    Scalar(&'a Node),
    /// An option that is not null.
    Some(&'a Node),
    Items(&'a Node),
    Fields(&'a Object),
    Entries(&'a Node),
    /// The cursor is inside a list of one.
    OnlyItem(&'a Node),
    /// A string was consumed, and its JSON is in [`Scanner::decoded`].
    Encoded(&'a Node),
}

/// What the visitor asked for, where that changes how a value is handed over.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    Value,
    Option,
    Enum,
}

impl<'a> Aligner<'a> {
    #[inline]
    pub fn new(
        scan: Scanner<'a>,
        shape: &'a Shape,
        source: Option<&'a dyn Witness>,
        strict: bool,
    ) -> Self {
        let pass = Pass {
            checks: true,
            converts: !strict,
            ..Pass::TRIAL
        };
        Self {
            scan,
            shape,
            key_prefixes: shape.memo(KeyPrefixes::new),
            source,
            pass,
            suspect: false,
            log: None,
            key_hashes: Vec::new(),
            unions: None,
            wrapping_at: None,
        }
    }

    pub fn converts(&self) -> bool {
        self.pass.converts
    }

    /// Forgets what an abandoned walk left behind.
    #[inline]
    pub fn start_over(&mut self) {
        (self.suspect, self.wrapping_at) = (false, None);
        self.key_hashes.clear();
    }

    /// Whether the value at `at` has no shape issue, duplicates included.
    pub fn fits_shape(&mut self, at: usize, node: &'a Node) -> bool {
        let suspect = self.suspect;
        let fits = self.aside(at, self.pass, |this| this.walk(node).is_ok());
        self.suspect = suspect;
        fits
    }

    fn walk(&mut self, node: &'a Node) -> Result<(), AlignError> {
        PhantomData::<IgnoredAny>
            .deserialize(ValueDe::new(self, node))
            .map(drop)
    }

    /// Walks the value at the cursor and logs every issue.
    pub fn gather(&mut self, node: &'a Node) -> Log {
        self.log = Some(Box::default());
        self.pass.gathers = true;
        // The syntax was checked before, and nothing else stops this pass.
        let _ = self.walk(node);
        self.pass.gathers = false;
        *self.log.take().unwrap_or_default()
    }

    /// Runs `look` from `at` and puts everything back, bar a fault in the text.
    fn aside<R>(&mut self, at: usize, pass: Pass, look: impl FnOnce(&mut Self) -> R) -> R {
        let (mark, hashes, wrapping_at) =
            (self.scan.mark(), self.key_hashes.len(), self.wrapping_at);
        let (outer, log) = (std::mem::replace(&mut self.pass, pass), self.log.take());
        self.scan.pos = at;
        let result = look(self);
        self.scan.rewind(mark);
        self.key_hashes.truncate(hashes);
        (self.pass, self.log, self.wrapping_at) = (outer, log, wrapping_at);
        result
    }

    #[inline(never)]
    fn token(&mut self, node: &'a Node, want: Want) -> Result<Token<'a>, AlignError> {
        let byte = self.scan.peek()?;
        let start = self.scan.pos;
        self.fitting_token(node, byte, want)
            .or_else(|error| self.skip_misfit(start, error).map(|()| Token::Nothing))
    }

    #[inline(never)]
    fn scalar_or_null(&mut self, node: &'a Node) -> Result<Scalar<'a>, AlignError> {
        let (byte, start) = (self.scan.peek()?, self.scan.pos);
        match self.scalar(node, byte) {
            Ok(Scalar::Text(text)) if self.pass.by_meaning => {
                Ok(duplicates::identity(node, self.scan.get(text))
                    .map_or(Scalar::Text(text), Scalar::Unsigned))
            }
            Ok(scalar) => Ok(scalar),
            Err(error) => self.skip_misfit(start, error).map(|()| Scalar::Null),
        }
    }

    /// When gathering, the walk goes on past the value at `start`, whose issue is logged.
    #[cold]
    fn skip_misfit(&mut self, start: usize, error: AlignError) -> Result<(), AlignError> {
        if !self.pass.gathers || self.scan.flaw.is_some() {
            return Err(error);
        }
        self.scan.pos = start;
        Ok(self.scan.skip_value()?)
    }

    #[inline(always)]
    fn fitting_token(
        &mut self,
        mut node: &'a Node,
        byte: u8,
        want: Want,
    ) -> Result<Token<'a>, AlignError> {
        let shape = self.shape;
        // A type may be its own variant or option, so the steps that consume no text are counted.
        for _ in 0..=shape.nodes.len() {
            node = match (&node.kind, byte) {
                (Kind::Encoded(inner), _) if self.scan.at_string() => {
                    return self.encoded(&shape[*inner], false);
                }
                (Kind::Encoded(inner), _) => &shape[*inner],
                (kind, b'n' | b'N')
                    if (want == Want::Option || matches!(kind, Kind::Option(..)))
                        && self.take_null()? =>
                {
                    return Ok(Token::Nothing);
                }
                (Kind::Option(_, NoneAs::Choice), _) if self.take_no_choice()? => {
                    return Ok(Token::Nothing);
                }
                (Kind::Option(inner, _), _) if want == Want::Option => {
                    return Ok(Token::Some(&shape[*inner]));
                }
                _ if want == Want::Option => return Ok(Token::Some(node)),
                (Kind::Option(inner, _), _) => &shape[*inner],
                (Kind::Untagged(variants), _) => self.choose(node, variants, byte)?,
                (Kind::Tagged { .. }, b'{') => self.tagged(node)?,
                (Kind::Object(object), b'{') => return Ok(Token::Fields(object)),
                (Kind::Any | Kind::Map { .. } | Kind::External { .. }, b'{')
                | (Kind::Map { pairs: true, .. }, b'[') => {
                    return Ok(Token::Entries(node));
                }
                (Kind::Any | Kind::List { .. } | Kind::Tuple { .. }, b'[') => {
                    return Ok(Token::Items(node));
                }
                (
                    Kind::Tuple {
                        keyed: true, items, ..
                    },
                    b'{',
                ) => {
                    return self
                        .keyed_positions(items.len())
                        .map(|_| Token::Items(node));
                }
                (Kind::External { .. }, b'[')
                | (
                    Kind::Object(_)
                    | Kind::Tagged { .. }
                    | Kind::Map { .. }
                    | Kind::List { .. }
                    | Kind::Tuple { .. },
                    _,
                ) => {
                    return self.converted(node, byte);
                }
                _ => return Ok(Token::Scalar(node)),
            };
        }
        Err(self.expected(node, self.scan.pos))
    }

    #[inline]
    fn take_null(&mut self) -> Result<bool, AlignError> {
        Ok(matches!(self.scan.peek()?, b'n' | b'N') && self.scan.literal()? == Literal::Null)
    }

    /// Consumes `None`, however `node` lets it be written.
    fn take_none(&mut self, node: &Node) -> Result<bool, AlignError> {
        Ok(self.take_null()?
            || (matches!(node.kind, Kind::Option(_, NoneAs::Choice)) && self.take_no_choice()?))
    }

    /// Consumes the choice that means none, if that is what comes next.
    #[inline(never)]
    fn take_no_choice(&mut self) -> Result<bool, AlignError> {
        if !self.scan.at_string() {
            return Ok(false);
        }
        let start = self.scan.mark();
        let text = self.scan.string()?;
        let written = self.scan.get(text);
        if written == NO_CHOICE {
            return Ok(true);
        }
        let is_restyled = self.pass.converts && fold(written) == NO_CHOICE;
        if is_restyled {
            self.scan.note(start.pos, FixKind::ChoiceStyle);
        } else {
            self.scan.rewind(start);
        }
        Ok(is_restyled)
    }

    /// A container that came in another form.
    #[cold]
    fn converted(&mut self, node: &'a Node, byte: u8) -> Result<Token<'a>, AlignError> {
        let start = self.scan.pos;
        if !self.pass.converts {
            return Err(self.expected(node, start));
        }
        let token = match (&node.kind, byte) {
            _ if self.scan.at_string() => return self.encoded(node, true),
            (Kind::List { item, .. }, b'{') => self
                .is_lone_item(&self.shape[*item])
                .then_some(Token::Items(node)),
            (Kind::List { .. } | Kind::Tuple { .. }, _) => None,
            (_, b'[') => self.enter_list_of_one()?.then_some(Token::OnlyItem(node)),
            _ => None,
        };
        let token = token.ok_or_else(|| self.expected(node, start))?;
        self.scan.note(start, FixKind::ListShape);
        Ok(token)
    }

    /// JSON inside a string: a fix if `unasked`, and otherwise what the dialect asked for.
    fn encoded(&mut self, node: &'a Node, unasked: bool) -> Result<Token<'a>, AlignError> {
        let start = self.scan.pos;
        let text = self.scan.string()?;
        let json = self.scan.get(text).trim().to_owned();
        let mut inner = Scanner::new(&json, self.scan.depth_left.saturating_sub(1));
        let is_whole = inner.skip_value().is_ok() && inner.rest().is_empty();
        if !is_whole
            || (unasked && !json.starts_with(['{', '[']))
            || (!self.pass.converts && inner.first_repair.is_some())
        {
            return Err(if unasked {
                self.expected(node, start)
            } else {
                self.wanted("a string that holds JSON", start)
            });
        }
        if unasked {
            self.scan.note(start, FixKind::EncodedJson);
        }
        self.scan.decoded = json;
        Ok(Token::Encoded(node))
    }

    /// Runs `read` on the text of an [`Token::Encoded`].
    fn inside<R>(&mut self, node: &Node, read: impl FnOnce(ValueDe<'_, '_>) -> R) -> R {
        let json = std::mem::take(&mut self.scan.decoded);
        let scan = Scanner::new(&json, self.scan.depth_left.saturating_sub(1));
        let mut inner = Aligner {
            pass: self.pass,
            log: self.log.take(),
            ..Aligner::new(scan, self.shape, self.source, false)
        };
        let result = read(ValueDe::new(&mut inner, node));
        self.suspect |= inner.suspect;
        self.log = inner.log;
        result
    }

    /// Runs the `validate` rules of a type that serde converts away before the typed walk sees it.
    #[cold]
    pub(super) fn recheck(&mut self, node: &'a Node) {
        self.suspect |= self.pass.checks;
        let Some(recheck) = node
            .rules
            .as_ref()
            .and_then(|rules| rules.recheck)
            .filter(|_| self.pass.gathers)
        else {
            return;
        };
        let pass = Pass {
            converts: self.pass.converts,
            ..Pass::TRIAL
        };
        let json = self.aside(self.scan.pos, pass, |this| {
            PhantomData.deserialize(ValueDe::new(this, node))
        });
        if let (Ok(json), Some(log)) = (json, &mut self.log) {
            log.add_findings(recheck(json));
        }
    }
}
