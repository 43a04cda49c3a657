//! The rules of one node, merged from every attribute that reaches it.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::blueprint::{Format, Recheck, Rule};
use super::name::Name;
use super::number::Bound;

#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    pub one_of: Option<Vec<Name>>,
    pub non_empty: bool,
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    pub min_len: Option<usize>,
    pub max_len: Option<usize>,
    pub patterns: Vec<(&'static str, Regex)>,
    pub formats: Vec<Format>,
    pub unique: bool,
    pub verbatim: bool,
    /// The node is a date or the like, which `verbatim` takes in any spelling.
    pub is_formatted: bool,
    pub recheck: Option<Recheck>,
}

/// A mailbox of RFC 5321 with an unquoted local part and a named host.
const EMAIL: Format = Format {
    keyword: Some("email"),
    hint: "an email address",
    identity: None,
    accepts: |text| {
        static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
            let atom = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+";
            let label = "[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?";
            compile(&format!(r"^{atom}(?:\.{atom})*@{label}(?:\.{label})*$"))
        });
        SYNTAX.is_match(text)
    },
};

/// A URI of RFC 3986.
const URL: Format = Format {
    keyword: Some("uri"),
    hint: "an absolute URL",
    identity: None,
    accepts: |text| {
        static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
            let plain = r"[A-Za-z0-9._~!$&'()*+,;=-]|%[0-9A-Fa-f]{2}";
            let host =
                format!(r"(?:(?:{plain}|:)*@)?(?:\[[0-9A-Fa-f:.]+\]|(?:{plain})+)(?::[0-9]*)?");
            let path = format!("(?:{plain}|[:@/])*");
            let rest = format!("(?:{plain}|[:@/?])*");
            let place = format!("//{host}(?:/{path})?|///{path}|/?(?:{plain}|[:@]){path}");
            compile(&format!(
                r"^[A-Za-z][A-Za-z0-9+.-]*:(?:{place})(?:\?{rest})?(?:#{rest})?$"
            ))
        });
        SYNTAX.is_match(text)
    },
};

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern)
        .unwrap_or_else(|error| panic!("the pattern {pattern:?} is unusable: {error}"))
}

/// In JSON Schema `\d` and `\w` are ASCII; the regex engine would take any script's.
fn with_ascii_classes(pattern: &str) -> String {
    let mut ascii = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match (c, (c == '\\').then(|| chars.next()).flatten()) {
            (_, Some('d')) => ascii.push_str("[0-9]"),
            (_, Some('D')) => ascii.push_str("[^0-9]"),
            (_, Some('w')) => ascii.push_str("[0-9A-Za-z_]"),
            (_, Some('W')) => ascii.push_str("[^0-9A-Za-z_]"),
            (_, escaped) => ascii.extend([c].into_iter().chain(escaped)),
        }
    }
    ascii
}

/// The rules inside every `each`.
pub(super) fn item_rules(rules: &[Rule]) -> Vec<Rule> {
    let each = |rule: &Rule| {
        if let Rule::Each(inner) = *rule {
            inner
        } else {
            &[]
        }
    };
    rules.iter().flat_map(each).copied().collect()
}

impl Rules {
    pub(super) fn of_node(rules: &[Rule]) -> Option<Box<Self>> {
        (!rules.is_empty()).then(|| Box::new(Self::merged(rules)))
    }

    /// Where two rules of a kind meet, the tighter one holds. `each` is for the items' node.
    pub fn merged(rules: &[Rule]) -> Self {
        let mut merged = Self::default();
        for rule in rules {
            merged.add(rule);
        }
        merged
    }

    fn add(&mut self, rule: &Rule) {
        match *rule {
            Rule::OneOf(choices) => match &mut self.one_of {
                Some(names) => names.retain(|name| choices.contains(&name.wire())),
                None => self.one_of = Some(choices.iter().copied().map(Name::new).collect()),
            },
            Rule::NonEmpty => self.non_empty = true,
            Rule::Min(text) => {
                let new = Bound::new(text);
                self.min = self
                    .min
                    .filter(|old| new.place(old.rounded, old.text).is_gt())
                    .or(Some(new));
            }
            Rule::Max(text) => {
                let new = Bound::new(text);
                self.max = self
                    .max
                    .filter(|old| new.place(old.rounded, old.text).is_lt())
                    .or(Some(new));
            }
            Rule::MinLen(len) => self.min_len = self.min_len.max(Some(len)),
            Rule::MaxLen(len) => self.max_len = Some(self.max_len.map_or(len, |old| old.min(len))),
            Rule::Pattern(pattern) => self
                .patterns
                .push((pattern, compile(&with_ascii_classes(pattern)))),
            Rule::Email => self.formats.push(EMAIL),
            Rule::Url => self.formats.push(URL),
            Rule::Unique => self.unique = true,
            Rule::Verbatim => self.verbatim = true,
            Rule::Each(_) => {}
        }
    }

    /// The least length, counting `non_empty`.
    pub fn least_len(&self) -> Option<usize> {
        self.min_len.max(self.non_empty.then_some(1))
    }
}
