use serde::{Deserialize, Serialize};

/// The subset of JSON Schema that a server takes.
///
/// A type is rewritten to fit, the reply is read back into the type, and every rule that the server
/// cannot take is told to the model in words and checked here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialect {
    /// Everything serde accepts is described, aliases included, not just what to ask for.
    pub(super) exhaustive: bool,
    pub(super) object_root: bool,
    pub(super) optional: Optional,
    /// An optional choice gets one more choice, which means none. A small model opens a quote out of
    /// habit, and must then finish with some choice, whether or not the text has one.
    pub(super) none_is_a_choice: bool,
    /// A grammar holds the reply to the schema, so the sketch need not be safe to copy, nor say that
    /// a value is not empty.
    pub(super) terse_sketch: bool,
    /// Objects may have keys that the schema does not list.
    pub(super) open_objects: bool,
    pub(super) recursion: bool,
    pub(super) tuples: bool,
    pub(super) number_bounds: bool,
    pub(super) min_length: bool,
    pub(super) max_length: bool,
    /// The highest `minItems` it takes.
    pub(super) min_items: usize,
    pub(super) max_items: bool,
    pub(super) patterns: bool,
    pub(super) formats: bool,
    pub(super) property_ordering: bool,
}

/// How a field that may be left out is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Optional {
    Omitted,
    /// Every key is required, and `null` stands for none.
    Null,
    /// Omitted for so many fields, then `null`.
    OmittedUpTo(usize),
}

impl Dialect {
    /// Draft 2020-12, as [`LlmOutput::schema`](crate::LlmOutput::schema) gives it.
    pub const FULL: Self = Self {
        exhaustive: true,
        object_root: false,
        optional: Optional::Omitted,
        none_is_a_choice: false,
        terse_sketch: false,
        open_objects: true,
        recursion: true,
        tuples: true,
        number_bounds: true,
        min_length: true,
        max_length: true,
        min_items: usize::MAX,
        max_items: true,
        patterns: true,
        formats: true,
        property_ordering: false,
    };

    /// Where only the prompt describes the type.
    pub(crate) const SKETCH: Self = Self {
        none_is_a_choice: true,
        ..Self::FULL
    };

    /// OpenAI's strict mode.
    pub const OPENAI: Self = Self {
        exhaustive: false,
        object_root: true,
        optional: Optional::Null,
        open_objects: false,
        tuples: false,
        min_length: false,
        max_length: false,
        formats: false,
        ..Self::FULL
    };

    /// Anthropic's structured outputs and strict tools.
    pub const ANTHROPIC: Self = Self {
        optional: Optional::OmittedUpTo(24),
        recursion: false,
        number_bounds: false,
        min_items: 1,
        max_items: false,
        ..Self::OPENAI
    };

    /// Gemini's `responseJsonSchema`.
    pub const GEMINI: Self = Self {
        exhaustive: false,
        recursion: false,
        min_length: false,
        max_length: false,
        patterns: false,
        formats: false,
        property_ordering: true,
        ..Self::FULL
    };

    /// Servers that compile the schema to a grammar: llama.cpp, Ollama, vLLM.
    ///
    /// Bounds are left out and checked here: a grammar meets them by cutting a number, text or
    /// list short, which would pass for the model's answer.
    pub const GRAMMAR: Self = Self {
        exhaustive: false,
        optional: Optional::Null,
        none_is_a_choice: true,
        terse_sketch: true,
        tuples: false,
        number_bounds: false,
        max_length: false,
        min_items: 1,
        max_items: false,
        patterns: false,
        formats: false,
        ..Self::FULL
    };

    /// The same dialect where the root must be an object, as for a tool's arguments.
    #[must_use]
    pub const fn with_object_root(self) -> Self {
        Self {
            object_root: true,
            ..self
        }
    }
}
