//! Warns of input that is read in another way than its owner is likely to mean.

use super::lines::starts_with_line;
use super::{Input, Inputs, Layout, Source};

const TAKES_LINES: &str = "--jsonl takes each line's \"text\"";

/// What the names of the files suggest, which is known before any call.
pub fn for_names(inputs: &Inputs) -> Option<String> {
    inputs.sources.iter().find_map(|source| {
        let name = source.name();
        match (extension(source)?.as_str(), inputs.layout) {
            ("jsonl" | "ndjson", Layout::OneText) => Some(as_one_text(&name, TAKES_LINES)),
            ("csv" | "tsv", Layout::OneText) => Some(as_one_text(
                &name,
                "for a text in each row, convert it to JSON Lines and add --jsonl",
            )),
            _ => None,
        }
    })
}

/// What an input that has been read suggests. A pipe has no name to go by.
pub fn for_input(input: &Input, layout: Layout) -> Option<String> {
    let is_lines = layout == Layout::OneText && starts_with_line(input.for_model());
    is_lines.then(|| as_one_text(&input.place, TAKES_LINES))
}

fn as_one_text(name: &str, advice: &str) -> String {
    format!("warning: all of {name} is taken as one text; {advice}")
}

fn extension(source: &Source) -> Option<String> {
    let extension = source.path.as_ref()?.extension()?;
    Some(extension.to_str()?.to_ascii_lowercase())
}
