//! JSON that keeps its members in order, which `serde_json::Value` does only under a feature that
//! would change the user's whole build.

use std::fmt;

use super::graph::quoted;

#[derive(Clone, Default)]
pub(super) struct Members(Vec<(String, String)>);

impl Members {
    /// `value` displays as JSON. It replaces an earlier one of that key.
    pub fn set(&mut self, key: &str, value: impl fmt::Display) {
        self.0.retain(|(known, _)| known != key);
        self.0.push((key.to_owned(), value.to_string()));
    }

    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.set(key, value);
        self
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(known, _)| known == key)
            .map(|(_, value)| value.as_str())
    }
}

impl fmt::Display for Members {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members: Vec<_> = self
            .0
            .iter()
            .map(|(key, value)| format!("{}:{value}", quoted(key)))
            .collect();
        write!(f, "{{{}}}", members.join(","))
    }
}

pub(super) fn array(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("[{}]", items.join(","))
}
