//! What a search found. It is kept, since an answer may ask for the same value thousands of times.

use std::hash::Hash;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::shape::{QuickMap, single_spaced};

/// Ranges of bytes in a text, in the order in which they start.
pub(crate) type Places = Arc<[Range<usize>]>;

/// So few places are quickest to look at one by one.
const FEW_PLACES: usize = 8;

/// The places that have some words, in any case and with any punctuation between them.
pub(super) struct Matches {
    pub places: Places,
    /// The same places, by how each is written.
    by_spelling: OnceLock<QuickMap<String, Places>>,
}

impl Matches {
    pub fn new(places: Places) -> Self {
        Self {
            places,
            by_spelling: OnceLock::new(),
        }
    }

    /// The places at which `text` is just `wanted`, white space aside.
    pub fn spelt(&self, text: &str, wanted: &str) -> Places {
        if self.places.len() > FEW_PLACES {
            let by_spelling = self.by_spelling.get_or_init(|| self.grouped(text));
            let places = by_spelling.get(&single_spaced(wanted));
            return places.cloned().unwrap_or_default();
        }
        let is_exact = |place: &&Range<usize>| is_spelt_alike(&text[(*place).clone()], wanted);
        self.places.iter().filter(is_exact).cloned().collect()
    }

    fn grouped(&self, text: &str) -> QuickMap<String, Places> {
        let mut groups: QuickMap<_, Vec<_>> = QuickMap::default();
        for place in self.places.iter() {
            let spelling = single_spaced(&text[place.clone()]);
            groups.entry(spelling).or_default().push(place.clone());
        }
        let groups = groups.into_iter();
        groups.map(|(key, places)| (key, places.into())).collect()
    }
}

/// Whether the two have the very same characters. Any run of white space counts as one space.
pub(crate) fn is_spelt_alike(one: &str, other: &str) -> bool {
    one == other || one.split_whitespace().eq(other.split_whitespace())
}

/// The outcome of each search so far.
pub(super) struct Searches<K, V>(Mutex<QuickMap<K, V>>);

impl<K: Eq + Hash, V: Clone> Searches<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// What `search` gives for `wanted`. It is run only the first time.
    pub fn outcome(&self, wanted: K, search: impl FnOnce(&K) -> V) -> V {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(wanted).or_insert_with_key(search).clone()
    }
}
