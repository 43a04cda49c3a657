mod bulk;
mod measuring;
mod no_choice;
mod parts;
mod repairs;
mod stream;

use json_repair::Scripted;

pub const GOOD: &str = r#"{"category": "bug", "summary": "It crashes."}"#;
pub const TEXT: &str = "The exporter crashes.";

/// Everything that was said in the request at `index`.
pub fn prompt(model: &Scripted, index: usize) -> String {
    model.requests()[index].prompt()
}
