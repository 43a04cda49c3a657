//! The file that `--schema` names.

use std::fs::File;
use std::path::Path;

use json_repair::Schema;
use serde_json::value::RawValue;

use crate::input::text::{read_whole, without_bom};
use crate::stop::{Stop, say};

pub struct SchemaFile {
    /// Its values are JSON text, which keeps key order and every digit.
    pub schema: Schema<Box<RawValue>>,
    text: String,
}

impl SchemaFile {
    pub fn load(path: &Path) -> Result<Self, Stop> {
        let file = File::open(path).map_err(|error| Stop::misuse_of(path, error))?;
        let text = read_whole(file).map_err(|cause| Stop::misuse_of(path, cause))?;
        let text = without_bom(&text).to_owned();
        let schema =
            Schema::from_json(text.as_str()).map_err(|error| Stop::misuse_of(path, error))?;
        for warning in schema.warnings() {
            say(format_args!("warning: {}: {warning}", path.display()));
        }
        if !schema.warnings().is_empty() && describes_nothing(&schema) {
            let cause = "it describes no value, so nothing would be checked; a JSON Schema is no \
                sample of the value, but lists its fields, as in \
                {\"type\": \"object\", \"properties\": {\"name\": {\"type\": \"string\"}}}";
            return Err(Stop::misuse_of(path, cause));
        }
        Ok(Self {
            schema: schema.as_text(),
            text,
        })
    }

    /// The same however the file is indented.
    pub fn compact_text(&self) -> String {
        json_repair::fix(&self.text).unwrap_or_else(|_| self.text.clone())
    }
}

/// JSON Schema ignores what it does not know, so nearly any object is a schema that allows everything.
fn describes_nothing(schema: &Schema) -> bool {
    let mut empty = ["{}", r#"{"type": "object"}"#]
        .into_iter()
        .flat_map(Schema::from_json);
    empty.any(|empty| empty.sketch() == schema.sketch())
}
