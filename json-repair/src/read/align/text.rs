//! Strings, as the text, choice, bool or number that a node wants.

use super::scalar::Scalar;
use super::{AlignError, Aligner};
use crate::check::rule;
use crate::read::fix::FixKind;
use crate::read::scan::{Number, Text};
use crate::shape::name::{self, Found, Name};
use crate::shape::{Kind, Node, Rules, Variant};

/// Words that are a literal in some language, so that they need quotes to be a choice.
const LITERALS: [&str; 9] = [
    "true",
    "false",
    "null",
    "none",
    "nil",
    "undefined",
    "nan",
    "inf",
    "infinity",
];

/// The names of some variants.
pub(super) fn names(variants: &[Variant]) -> impl Iterator<Item = &Name> + Clone {
    variants.iter().map(|variant| &variant.name)
}

impl<'a> Aligner<'a> {
    /// `text`, which is written at `at`, as `node` wants it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn string(
        &mut self,
        node: &'a Node,
        text: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        match (&node.kind, node.rules.as_deref()) {
            (Kind::Text(None) | Kind::Any, None) => Ok(Scalar::Text(text)),
            (Kind::Text(None), Some(rules)) if rules.plainly_allow(self.scan.get(text)) => {
                Ok(Scalar::Text(text))
            }
            // A schema's format may be a date, which can need converting.
            (Kind::Text(None), Some(rules)) if rules.formats.is_empty() => {
                Ok(self.ruled_text(rules, text, at))
            }
            (Kind::Choice { options, .. }, _) => {
                let written = self.scan.get(text);
                match names(options).find(|name| name.wire() == written) {
                    Some(name) => Ok(Scalar::Name(name.label())),
                    None => self.other_string(node, text, at),
                }
            }
            _ => self.other_string(node, text, at),
        }
    }

    #[inline(never)]
    fn other_string(
        &mut self,
        node: &'a Node,
        text: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        if let Some((format, dated)) = node.date_format()
            && let Some(date) = self.date(node, format, dated, text, at)?
        {
            return Ok(self.checked_text(node, date, at));
        }
        match &node.kind {
            Kind::Text(Some(format)) if !(format.accepts)(self.scan.get(text)) => {
                Err(self.expected(node, at))
            }
            Kind::Text(_) | Kind::Any => Ok(self.checked_text(node, text, at)),
            Kind::Choice { options, open } => self.choice(node, options, *open, text, at),
            Kind::External { variants, open } => self.choice(node, variants, *open, text, at),
            Kind::Bool => self.quoted_bool(node, text, at),
            Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal { .. } => {
                self.quoted_number(node, text, at)
            }
            _ => Err(self.expected(node, at)),
        }
    }

    fn checked_text(&mut self, node: &'a Node, text: Text, at: usize) -> Scalar<'a> {
        match &node.rules {
            Some(rules) => self.ruled_text(rules, text, at),
            None => Scalar::Text(text),
        }
    }

    fn quoted_bool(
        &mut self,
        node: &Node,
        text: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let written = self.scan.get(text);
        let is_true = written.eq_ignore_ascii_case("true");
        if !is_true && !written.eq_ignore_ascii_case("false") {
            return Err(self.expected(node, at));
        }
        self.convert_type(node, at)?;
        Ok(Scalar::Bool(is_true))
    }

    fn quoted_number(
        &mut self,
        node: &'a Node,
        text: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let written = self.scan.get(text);
        // In much of the world "1.000" is a thousand.
        let may_be_grouped = matches!(node.kind, Kind::Integer { .. }) && written.ends_with(".000");
        let number = match Number::whole_of(written) {
            Some(number) if !may_be_grouped => number,
            _ => return Err(self.expected(node, at)),
        };
        let digits = written.to_owned();
        // A string is the usual way to write a decimal.
        if !matches!(node.kind, Kind::Decimal { .. }) {
            self.convert_type(node, at)?;
        }
        self.number(node, number, &digits, at)
    }

    fn choice(
        &mut self,
        node: &Node,
        variants: &'a [Variant],
        open: bool,
        text: Text,
        at: usize,
    ) -> Result<Scalar<'a>, AlignError> {
        let Some(index) = self.name_index(names(variants), text, at) else {
            if !open {
                return Err(self.expected(node, at));
            }
            // `#[serde(other)]` drops the text, so a variant that keeps it is the better reading.
            self.needs_second_look |= self.pass.judges();
            return Ok(Scalar::Text(text));
        };
        let variant = &variants[index];
        match variant.body {
            None => Ok(Scalar::Name(variant.name.label())),
            Some(_) => Err(self.expected(node, at)),
        }
    }

    /// Which of `names` the text at `at` is. Another style of a name is noted as a fix.
    pub(super) fn name_index(
        &mut self,
        names: impl Iterator<Item = &'a Name> + Clone,
        text: Text,
        at: usize,
    ) -> Option<usize> {
        match name::find(names, self.scan.get(text))? {
            Found::Exact(index) => Some(index),
            Found::Restyled(_) if !self.pass.converts => None,
            Found::Restyled(index) => {
                self.scan.note(at, FixKind::ChoiceStyle);
                Some(index)
            }
        }
    }

    /// Consumes a word without quotes, if it is one of the choices of `node`.
    pub(super) fn bare_choice(&mut self, node: &'a Node) -> Option<Text> {
        match &node.kind {
            Kind::Choice { options, .. } => self.bare_name(names(options)),
            Kind::External { variants, .. } => self.bare_name(names(variants)),
            Kind::Text(_) => self.bare_name(node.rules.as_ref()?.one_of.as_ref()?.iter()),
            _ => None,
        }
    }

    /// Consumes a word without quotes, if it is one of `names` and could be no literal.
    pub(super) fn bare_name(
        &mut self,
        names: impl Iterator<Item = &'a Name> + Clone,
    ) -> Option<Text> {
        if !self.pass.converts {
            return None;
        }
        let start = self.scan.mark();
        let text = self.scan.bare_word()?;
        let word = self.scan.get(text);
        let is_literal = |literal: &&str| literal.eq_ignore_ascii_case(word);
        if LITERALS.iter().any(is_literal) || name::find(names, word).is_none() {
            self.scan.rewind(start);
            return None;
        }
        Some(text)
    }

    /// Steps over a word without quotes while looking ahead. The walk that reads it judges it.
    pub(super) fn skip_bare_word(&mut self) {
        if self.pass.converts {
            self.scan.bare_word();
        }
    }

    #[inline(never)]
    fn ruled_text(&mut self, rules: &'a Rules, text: Text, at: usize) -> Scalar<'a> {
        let mut passes = true;
        if self.pass.checks() || rules.one_of.is_some() {
            rule::text(rules, self.scan.get(text), self.source, |_| passes = false);
        }
        if passes {
            Scalar::Text(text)
        } else {
            self.restyle_or_report(rules, text, at)
        }
    }

    /// Text that breaks a rule may only be a `one_of` choice in another style.
    #[cold]
    fn restyle_or_report(&mut self, rules: &'a Rules, text: Text, at: usize) -> Scalar<'a> {
        let choices = rules.one_of.as_deref().unwrap_or_default();
        let index = self.name_index(choices.iter(), text, at);
        let choice = index.map(|index| choices[index].label());
        if self.pass.checks() {
            let meant = match choice {
                Some(name) => name,
                None => self.scan.get(text),
            };
            let mut broken = Vec::new();
            rule::text(rules, meant, self.source, |rule| broken.push(rule));
            for rule in broken {
                self.broke(rule, at, None);
            }
        }
        choice.map_or(Scalar::Text(text), Scalar::Name)
    }
}
