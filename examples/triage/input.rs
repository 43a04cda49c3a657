//! The mails, read a line at a time.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::Value;

use crate::Failure;

pub struct Mail {
    /// From 1, not counting blank lines, so that saving the file again does not change it.
    pub number: u64,
    pub id: Value,
    /// Tells on a restart that this is still the same mail.
    pub hash: u32,
    /// Or why the line has none.
    pub text: Result<String, String>,
}

pub fn mails(path: &Path) -> Result<impl Iterator<Item = Result<Mail, Failure>>, Failure> {
    let file = File::open(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let lines = BufReader::new(file)
        .lines()
        .zip(1..)
        .map(move |(line, number)| match line {
            Ok(line) if !line.contains('\0') => Ok((
                line.trim_start_matches('\u{feff}').trim().to_owned(),
                number,
            )),
            Ok(_) => Err(format!(
                "{}, line {number}: this looks like UTF-16; save the file as UTF-8",
                path.display()
            )),
            Err(error) => Err(format!("{}, line {number}: {error}", path.display())),
        });
    let filled = lines.filter(|line| !line.as_ref().is_ok_and(|(line, _)| line.is_empty()));
    Ok(filled.zip(1..).map(|(line, number)| {
        let (line, line_number) = line?;
        Ok(mail(number, &line, line_number))
    }))
}

fn mail(number: u64, line: &str, line_number: u64) -> Mail {
    let parsed = serde_json::from_str::<Value>(line)
        .map_err(|error| format!("line {line_number} is not JSON: {error}"));
    let id = parsed
        .as_ref()
        .map_or(Value::Null, |json| json["id"].clone());
    let no_text = || format!("line {line_number} has no string under \"text\"");
    let text = parsed.and_then(|json| json["text"].as_str().map(str::to_owned).ok_or_else(no_text));
    Mail {
        number,
        id,
        hash: crc32fast::hash(text.as_deref().unwrap_or(line).as_bytes()),
        text,
    }
}
