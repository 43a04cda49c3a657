//! What an extraction is made from.

use std::fmt::Display;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{ErrorKind, ModelError};
use crate::read::Reader;
use crate::shape::shaped::Shaped;
use crate::source::{Attachment, Source};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Input {
    /// `None` when a reply is repaired without its source.
    pub text: Option<Arc<str>>,
    pub attachments: Vec<Attachment>,
    pub examples: Vec<Example>,
    /// A long document is never saved, so neither is this.
    #[serde(skip)]
    pub scope: Scope,
}

/// What the text is, and what is asked about it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(not(feature = "chunks"), allow(dead_code))]
pub(crate) enum Scope {
    #[default]
    Whole,
    /// A part of a long document.
    Chunk {
        /// Less text is the cure for a reply that is cut off.
        is_divisible: bool,
        /// A small model's list is closed once its items no longer come from the text.
        may_stop: bool,
    },
    /// Passages of a long document, about which the model is asked this.
    Question(String),
}

impl Input {
    pub fn attach(&mut self, attachment: Attachment) {
        self.text.get_or_insert_default();
        self.attachments.push(attachment);
    }

    pub fn source(&self) -> Option<Source> {
        let text = self.text.clone()?;
        Some(Source::new(text).with_attachments(!self.attachments.is_empty()))
    }

    pub fn is_blank(&self) -> bool {
        let is_blank = |text: &str| text.trim_start_matches('\u{feff}').trim().is_empty();
        self.attachments.is_empty() && self.text.as_deref().is_some_and(is_blank)
    }
}

/// A text with its right value, which the model is shown ahead of the real text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Example {
    pub(super) text: String,
    pub(super) json: String,
}

impl Example {
    /// A value that fails the type's own checks would teach the wrong thing, so it is an error.
    pub fn new<T: Shaped + DeserializeOwned + Serialize>(
        text: String,
        value: &T,
    ) -> Result<Self, ModelError> {
        let unusable = |why: &dyn Display| {
            ModelError::new(
                ErrorKind::Config,
                format!("an example is not a valid value: {why}"),
            )
        };
        let json = serde_json::to_string(value).map_err(|error| unusable(&error))?;
        Reader::new()
            .read_with_source::<T>(&json, &text)
            .map_err(|error| unusable(&error))?;
        Ok(Self { text, json })
    }
}
