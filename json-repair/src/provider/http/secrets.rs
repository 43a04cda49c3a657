//! Keeps keys out of everything that can be printed.

/// Shorter ones are placeholders such as `none`, which ordinary text contains.
const SHORTEST_IN_REPLIES: usize = 12;
const LONGEST_MESSAGE: usize = 400;

#[derive(Default)]
pub(super) struct Secrets {
    /// Hidden in errors.
    all: Vec<String>,
    /// Those of them that are credentials, which no reply may hold.
    keys: Vec<String>,
}

impl Secrets {
    /// `value` is a key, or a header's value such as `Bearer <key>`.
    pub fn add(&mut self, value: &str, is_key: bool) {
        let Some(secret) = value
            .split_whitespace()
            .last()
            .filter(|secret| secret.len() >= 4)
        else {
            return;
        };
        // A server may echo it inside JSON or a URL.
        let escaped = secret
            .replace('/', "%2F")
            .replace('+', "%2B")
            .replace('=', "%3D");
        self.all
            .extend([secret.to_owned(), secret.replace('/', r"\/"), escaped]);
        self.keys
            .extend((is_key && secret.len() >= SHORTEST_IN_REPLIES).then(|| secret.to_owned()));
    }

    /// A server's words, fit for an error: no secret, one line, and short.
    pub fn clean(&self, text: &str) -> String {
        let hidden = self.all.iter().fold(text.to_owned(), |text, secret| {
            text.replace(secret, "[hidden]")
        });
        let one_line = hidden
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
        match one_line.char_indices().nth(LONGEST_MESSAGE) {
            Some((end, _)) => format!("{}…", &one_line[..end]),
            None => one_line,
        }
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.keys.iter().any(|key| text.contains(key))
    }
}
