//! The ways in which a model can be held to a type.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::shape::Dialect;

/// How a model is held to the type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The strongest mode that the server takes, stepping down when it refuses one.
    #[default]
    Auto,
    /// The server constrains the reply to the schema.
    Schema,
    /// The model must call one tool, whose parameters are the schema.
    Tool,
    /// The server constrains the reply to JSON, and the prompt describes the type.
    Json,
    /// Only the prompt describes the type.
    Prompt,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A mode that a [`Model`](crate::Model) offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModeSupport {
    pub(crate) mode: Mode,
    pub(crate) dialect: Dialect,
    pub(crate) shows_schema: bool,
    pub(crate) strength: Strength,
}

/// What is known of a model, which decides how it is asked whether a text has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Strength {
    /// The type is asked for as it is. A `null` in its place means that the text has none.
    Unknown,
    /// The model may be small. It would take `null` for nearly every text, so it is not offered
    /// one. An answer that the source does not bear out is checked with a one-token question.
    MayBeSmall,
    /// The model is offered `null` for the whole value, and needs no other help.
    Strong,
}

impl ModeSupport {
    /// Plain text in and out, which every model has.
    pub const PROMPT: Self = Self::new(Mode::Prompt, Dialect::SKETCH);
    /// Any JSON object.
    pub const JSON: Self = Self::new(Mode::Json, Dialect::SKETCH.with_object_root());

    /// `mode` with schemas in `dialect`. The prompt describes the type as well.
    pub const fn new(mode: Mode, dialect: Dialect) -> Self {
        Self {
            mode,
            dialect,
            shows_schema: false,
            strength: Strength::Unknown,
        }
    }

    /// Says what is known of the model. The default is [`Strength::Unknown`].
    #[must_use]
    pub const fn with_strength(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }

    /// The mode.
    pub const fn mode(self) -> Mode {
        self.mode
    }

    /// The dialect that schemas are written in.
    pub const fn dialect(self) -> Dialect {
        self.dialect
    }

    /// The server shows the schema to the model, so the prompt need not describe the type.
    #[must_use]
    pub const fn showing_schema(self) -> Self {
        Self {
            shows_schema: true,
            ..self
        }
    }
}
