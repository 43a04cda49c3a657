//! Reads scanned text as a shape says it should be, converting what has one reading.
//!
//! One aligner serves every purpose. As a serde `Deserializer` it builds the user's value. The same
//! walk with another [`Pass`] and visitor gathers all the issues, tries a union's variants, or
//! takes a fingerprint.

mod date;
mod de;
mod duplicates;
mod error;
mod fingerprint;
mod key;
mod key_hashes;
mod list;
mod log;
mod map;
mod merges;
mod number;
mod object;
mod pass;
mod recheck;
mod scalar;
mod tables;
mod tag;
mod text;
mod token;
mod transcript;
mod union;
mod wording;

use std::mem;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub(super) use de::ValueDe;
pub(super) use error::AlignError;
pub(super) use log::Log;
#[cfg(feature = "schema")]
pub(super) use tables::is_of_schema;
pub(super) use tables::root_forms;
pub(super) use transcript::Transcript;

use self::key_hashes::KeyHashes;
use self::pass::{Pass, Purpose};
use self::tables::Tables;
use self::union::UnionState;
use super::root_forms::RootForms;
use super::scan::Scanner;
use crate::check::Witness;
use crate::shape::{DateOrder, Kind, Node, Notes, Rules, Shape};

/// The node that every JSON value fits.
pub(super) static ANY: Node = Node {
    kind: Kind::Any,
    rules: None,
    name: None,
    key_type: None,
    notes: Notes::NONE,
};

/// The node for the items and values inside the untyped JSON at `node`.
#[inline]
fn inside_any(node: &Node) -> &'static Node {
    static GROUNDED: LazyLock<Node> = LazyLock::new(|| Node {
        rules: Some(Box::new(Rules {
            grounded: true,
            ..Rules::default()
        })),
        ..ANY.clone()
    });
    if node.is_grounded() { &GROUNDED } else { &ANY }
}

/// What the caller decides about a reading.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub strict: bool,
    /// The order of day and month, for dates whose type states none.
    pub date_order: Option<DateOrder>,
    /// The shape's own Rust type is built, so it matters which variant serde would pick.
    pub builds_type: bool,
    /// A number is its digits, and is never rounded or too large.
    pub keeps_digits: bool,
}

/// A cursor in a reply, and the shape that the reply should have.
pub(super) struct Aligner<'a> {
    pub scan: Scanner<'a>,
    pub shape: &'a Shape,
    tables: &'a Tables,
    source: Option<&'a dyn Witness>,
    pub date_order: Option<DateOrder>,
    builds_type: bool,
    keeps_digits: bool,
    /// Some object had a key twice, with the same value.
    has_repeated_keys: bool,
    pass: Pass,
    /// The value that was built may not be returned until [`gather`](Self::gather) has found no
    /// issue. Building does not stop at a broken rule, or at one that only gathering can check; it
    /// sets this and goes on.
    pub needs_second_look: bool,
    /// Paths and messages cost nothing until there is a log to put them in.
    pub log: Option<Box<Log>>,
    key_hashes: KeyHashes,
    /// This is made when the first untagged enum needs it.
    unions: Option<Box<UnionState>>,
    /// Where an object is being read as a list of one, which must not nest.
    wrapping_at: Option<usize>,
    /// How many strings have been read as the JSON inside them.
    decoded_strings: u32,
}

impl<'a> Aligner<'a> {
    pub fn new(
        scan: Scanner<'a>,
        shape: &'a Shape,
        source: Option<&'a dyn Witness>,
        strict: bool,
    ) -> Self {
        let tables = Tables::of(shape);
        let settings = Settings {
            strict,
            date_order: None,
            builds_type: !tables.is_of_schema,
            keeps_digits: false,
        };
        Self::with_tables(scan, shape, tables, source, &settings)
    }

    /// An aligner at the start of `reply`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of_reply(
        reply: &'a str,
        max_depth: usize,
        shape: &'a Shape,
        source: Option<&'a dyn Witness>,
        settings: &Settings,
    ) -> Self {
        // Looking the tables up first lets the rest be built in place.
        let tables = Tables::of(shape);
        Self::with_tables(
            Scanner::new(reply, max_depth),
            shape,
            tables,
            source,
            settings,
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_tables(
        scan: Scanner<'a>,
        shape: &'a Shape,
        tables: &'a Tables,
        source: Option<&'a dyn Witness>,
        settings: &Settings,
    ) -> Self {
        Self {
            scan,
            shape,
            tables,
            source,
            date_order: settings.date_order,
            builds_type: settings.builds_type,
            keeps_digits: settings.keeps_digits,
            has_repeated_keys: false,
            pass: Pass {
                purpose: Purpose::Build,
                converts: !settings.strict,
            },
            needs_second_look: false,
            log: None,
            key_hashes: KeyHashes::default(),
            unions: None,
            wrapping_at: None,
            decoded_strings: 0,
        }
    }

    /// A fresh aligner that gives a value in another text the meaning that it would have here.
    pub fn for_other_text<'t>(&self, scan: Scanner<'t>) -> Aligner<'t>
    where
        'a: 't,
    {
        let settings = Settings {
            strict: false,
            date_order: self.date_order,
            builds_type: self.builds_type,
            keeps_digits: self.keeps_digits,
        };
        Aligner::with_tables(scan, self.shape, self.tables, self.source, &settings)
    }

    #[inline]
    pub fn root_forms(&self) -> &'a RootForms {
        &self.tables.root_forms
    }

    /// Whether what has one reading is converted, which a strict reader does not do.
    pub fn converts(&self) -> bool {
        self.pass.converts
    }

    /// Forgets what an abandoned walk left behind.
    #[inline]
    pub fn start_over(&mut self) {
        self.needs_second_look = false;
        self.wrapping_at = None;
        self.key_hashes.truncate(0);
        if let Some(unions) = &mut self.unions {
            unions.start_over();
        }
    }

    /// Whether the value at `at` has no shape issue, duplicates included.
    pub fn fits_shape(&mut self, at: usize, node: &'a Node) -> bool {
        let pass = self.pass.with_purpose(Purpose::Judge);
        self.aside(at, pass, |this| this.walk(node).is_ok())
    }

    /// Walks the value at the cursor and logs every issue.
    pub fn gather(&mut self, node: &'a Node) -> Log {
        let outer = self.pass;
        self.pass = outer.with_purpose(Purpose::Gather);
        self.log = Some(Box::default());
        // The syntax was checked before, and nothing else stops this pass.
        let _ = self.walk(node);
        self.settle_watch();
        self.pass = outer;
        *self.log.take().unwrap_or_default()
    }

    /// Reads the value at the cursor and builds nothing.
    fn walk(&mut self, node: &'a Node) -> Result<(), AlignError> {
        IgnoredAny::deserialize(ValueDe::new(self, node))?;
        Ok(())
    }

    /// Runs `look` from `at`, and then puts everything back except a flaw in the text.
    fn aside<R>(&mut self, at: usize, pass: Pass, look: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.scan.mark();
        let open_keys = self.key_hashes.len();
        let wrapping_at = self.wrapping_at;
        let outer_pass = mem::replace(&mut self.pass, pass);
        let needs_second_look = mem::take(&mut self.needs_second_look);
        let decoded_strings = mem::take(&mut self.decoded_strings);
        let log = self.log.take();

        self.scan.pos = at;
        let result = look(self);

        self.scan.rewind(mark);
        self.key_hashes.truncate(open_keys);
        self.wrapping_at = wrapping_at;
        self.pass = outer_pass;
        self.needs_second_look = needs_second_look;
        self.decoded_strings = decoded_strings;
        self.log = log;
        result
    }

    /// An aligner that carries this walk on in `json`, which was inside a string.
    /// [`take_back`](Self::take_back) ends it. It is boxed to keep the caller's frame small.
    fn lend<'j>(&mut self, json: &'j str) -> Box<Aligner<'j>>
    where
        'a: 'j,
    {
        let scan = Scanner::new(json, self.scan.depth_left.saturating_sub(1));
        Box::new(Aligner {
            pass: self.pass,
            log: self.log.take(),
            unions: self.unions.as_deref().map(UnionState::for_other_text),
            ..self.for_other_text(scan)
        })
    }

    fn take_back(&mut self, inner: &mut Aligner) {
        self.needs_second_look |= inner.needs_second_look;
        self.has_repeated_keys |= inner.has_repeated_keys;
        self.log = inner.log.take();
        self.decoded_strings = self.decoded_strings.wrapping_add(1);
        if let Some(unions) = &inner.unions {
            self.unions
                .get_or_insert_default()
                .carry_on_from(unions, self.scan.pos);
        }
    }
}
