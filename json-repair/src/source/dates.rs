//! Where a text has each date and time of day.

use std::ops::Range;

use crate::shape::spelling::atoms::Atoms;
use crate::shape::spelling::moments::{Moment, Year, read};
use crate::shape::{QuickMap, QuickSet};

pub(super) struct MomentIndex(QuickMap<Moment, Mentions>);

/// Where a text has one moment.
#[derive(Default)]
pub(super) struct Mentions {
    pub places: Vec<Range<usize>>,
    /// The first place of each way in which it is written.
    pub spellings: Vec<Range<usize>>,
}

impl MomentIndex {
    pub fn new(atoms: Atoms) -> Self {
        let mut index: QuickMap<_, Mentions> = QuickMap::default();
        let mut seen = QuickSet::default();
        let mut first = 0;
        while first < atoms.all.len() {
            let Some((moments, last)) = read(atoms, first) else {
                first += 1;
                continue;
            };
            let span = atoms.span(first, last);
            for moment in moments {
                let mentions = index.entry(moment).or_default();
                mentions.places.push(span.clone());
                if seen.insert((moment, &atoms.text[span.clone()])) {
                    mentions.spellings.push(span.clone());
                }
            }
            first = last + 1;
        }
        Self(index)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The mentions of `moment`, with its year in full, in short or left out.
    pub fn find(&self, moment: Moment) -> impl Iterator<Item = &Mentions> {
        let forms = match moment {
            Moment::Date {
                year: Year::Full(full),
                month,
                day,
            } => {
                let years = [Year::Full(full), Year::Short(full % 100), Year::Unsaid];
                years.map(|year| Moment::Date { year, month, day }).to_vec()
            }
            _ => vec![moment],
        };
        forms.into_iter().filter_map(|form| self.0.get(&form))
    }
}
