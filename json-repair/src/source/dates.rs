//! Where a text has each date and time of day.

use std::collections::HashMap;
use std::ops::Range;

use crate::shape::spelling::atoms::Atoms;
use crate::shape::spelling::moments::{Moment, Year, read};

pub(super) struct MomentIndex(HashMap<Moment, Vec<Range<usize>>>);

impl MomentIndex {
    pub fn new(atoms: Atoms) -> Self {
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        let mut first = 0;
        while first < atoms.all.len() {
            let Some((moments, last)) = read(atoms, first) else {
                first += 1;
                continue;
            };
            for moment in moments {
                places
                    .entry(moment)
                    .or_default()
                    .push(atoms.span(first, last));
            }
            first = last + 1;
        }
        Self(places)
    }

    /// Where the text says `moment`, with its year in full, in short or left out.
    pub fn find(&self, moment: Moment) -> Vec<Range<usize>> {
        let spellings = match moment {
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
        let places = spellings.iter().filter_map(|spelling| self.0.get(spelling));
        places.flatten().cloned().collect()
    }
}
