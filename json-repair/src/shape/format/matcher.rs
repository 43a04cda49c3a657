use std::sync::OnceLock;

use regex_automata::meta::Regex;

/// A built-in regular expression for a whole text, which is compiled on first use.
pub(super) struct Matcher {
    pattern: fn() -> String,
    regex: OnceLock<Regex>,
}

impl Matcher {
    pub const fn new(pattern: fn() -> String) -> Self {
        Self {
            pattern,
            regex: OnceLock::new(),
        }
    }

    pub fn matches(&self, text: &str) -> bool {
        let regex = self.regex.get_or_init(|| {
            let whole = format!("^(?:{})$", (self.pattern)());
            Regex::new(&whole).expect("a built-in pattern is valid")
        });
        regex.is_match(text)
    }
}
