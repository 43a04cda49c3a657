use crate::check::{Claim, Testimony, Witness};

pub(crate) struct Source(String);

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Source {
    pub fn new(text: &str) -> Self {
        Self(single_spaced(text))
    }
}

impl Witness for Source {
    fn says(&self, claim: Claim) -> Testimony {
        let (Claim::Words(text) | Claim::Number(text) | Claim::Formatted(text)) = claim;
        if self.0.contains(&single_spaced(text)) {
            Testimony::Said
        } else {
            Testimony::NotSaid
        }
    }
}
