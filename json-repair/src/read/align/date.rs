//! Dates. Another spelling is converted, and the order of day and month is never left to a guess.

use super::wording::written;
use super::{AlignError, Aligner};
use crate::advice::Advice;
use crate::check::{IssueKind, Layer};
use crate::read::fix::FixKind;
use crate::read::scan::Text;
use crate::shape::Node;
use crate::shape::blueprint::Format;
use crate::shape::spelling::{Date, DateOrder, Dated, Respelling, SourceSpelling, respell};

/// How a date in a reply stands to the places where the source has it.
enum Standing<'s> {
    Unopposed,
    /// The source has only this spelling, which does not say which date it is.
    Guessed(&'s str),
    /// In the stated order, the source's spelling is this other date.
    Misread(Date),
}

fn standing<'s>(given: Date, places: &[&'s str], order: Option<DateOrder>) -> Standing<'s> {
    let mut standing = Standing::Unopposed;
    for place in places {
        let Some(spelling) = SourceSpelling::new(place) else {
            return Standing::Unopposed;
        };
        let correction = order.and_then(|order| spelling.correction(given, order));
        standing = match (correction, standing) {
            (Some(meant), Standing::Unopposed) => Standing::Misread(meant),
            (Some(meant), Standing::Misread(earlier)) if meant == earlier => {
                Standing::Misread(meant)
            }
            (Some(_), _) => Standing::Guessed(place),
            (None, _) if order.is_none() && spelling.could_swap() => Standing::Guessed(place),
            (None, _) => return Standing::Unopposed,
        };
    }
    standing
}

impl Aligner<'_> {
    /// The date that `text` means, spelled as `format` has it. `None` if it is no such date.
    #[inline(never)]
    pub(super) fn date(
        &mut self,
        node: &Node,
        format: &Format,
        dated: Dated,
        text: Text,
        at: usize,
    ) -> Result<Option<Text>, AlignError> {
        let stated = node.rules.as_ref().and_then(|rules| rules.date_order);
        let order = stated.or(self.date_order);
        if (format.accepts)(self.scan.get(text)) {
            return Ok(Some(self.as_in_source(format, order, text, at)));
        }
        if !self.pass.converts {
            return Ok(None);
        }
        match respell(self.scan.get(text), dated, order) {
            Respelling::Standard(standard) if (format.accepts)(&standard) => {
                self.scan.note(at, FixKind::DateSpelling);
                self.scan.decoded = standard;
                Ok(Some(self.as_in_source(format, order, Text::DECODED, at)))
            }
            // It is a date, so an enum is to pick this variant and then report it.
            Respelling::NeedsOrder if !self.pass.checks() => Ok(Some(text)),
            Respelling::NeedsOrder => Err(self.needs_order(at)),
            _ => Ok(None),
        }
    }

    fn needs_order(&mut self, at: usize) -> AlignError {
        let reply = self.scan.text;
        self.misfit(IssueKind::Uncheckable, || {
            let date = written(reply, at);
            format!(
                "{date} can be more than one date: {}",
                Advice::StateDateOrder
            )
        })
    }

    /// A model that converts a date itself may have guessed the order, or ignored the stated one.
    fn as_in_source(
        &mut self,
        format: &Format,
        order: Option<DateOrder>,
        text: Text,
        at: usize,
    ) -> Text {
        let Some(source) = self.source else {
            return text;
        };
        let Some((given, rest)) = Date::leading(self.scan.get(text)) else {
            return text;
        };
        match standing(given, &source.spellings_of(given), order) {
            Standing::Unopposed => {}
            Standing::Guessed(place) => self.doubt_date(IssueKind::Uncheckable, || {
                format!(
                    "the text has {place}, which can be another date than {given}: {}",
                    Advice::StateDateOrder
                )
            }),
            Standing::Misread(meant) => {
                let corrected = format!("{meant}{rest}");
                if self.pass.converts && (format.accepts)(&corrected) {
                    self.scan.note(at, FixKind::DateOrder);
                    self.scan.decoded = corrected;
                    return Text::DECODED;
                }
                self.doubt_date(IssueKind::NotInSource, || {
                    format!("expected the date that the text has, which is {meant}, got {given}")
                });
            }
        }
        text
    }

    fn doubt_date(&mut self, kind: IssueKind, message: impl FnOnce() -> String) {
        if !self.pass.checks() {
            return;
        }
        self.needs_second_look = true;
        if let Some(log) = &mut self.log {
            log.add(Layer::Semantic, kind, message);
        }
    }
}
