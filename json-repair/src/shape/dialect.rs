use serde::{Deserialize, Serialize};

/// The subset of JSON Schema that a server takes.
///
/// A type is rewritten to fit, and the reply is read back into the type.
///
/// No provider's dialect has bounds, lengths, item counts, patterns or formats. A decoder meets
/// those by cutting or bending a value, which would then pass for the model's answer. They are told
/// to the model in words, and checked here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialect {
    name: Family,
    pub(super) object_root: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    Full,
    Sketch,
    OpenAi,
    Anthropic,
    Gemini,
    Grammar,
}

/// The most parameters of each sort that a server takes in one schema.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub unions: usize,
    pub optional: usize,
}

impl Dialect {
    /// Draft 2020-12, as [`LlmOutput::schema`](crate::LlmOutput::schema) gives it.
    pub const FULL: Self = Self::new(Family::Full);

    /// Where only the prompt describes the type.
    pub(crate) const SKETCH: Self = Self::new(Family::Sketch);

    /// OpenAI's strict mode.
    pub const OPENAI: Self = Self::new(Family::OpenAi).with_object_root();

    /// Anthropic's structured outputs and strict tools.
    pub const ANTHROPIC: Self = Self::new(Family::Anthropic).with_object_root();

    /// Gemini's `responseJsonSchema`.
    pub const GEMINI: Self = Self::new(Family::Gemini);

    /// Servers that compile the schema to a grammar: llama.cpp, Ollama, vLLM.
    pub const GRAMMAR: Self = Self::new(Family::Grammar);

    const fn new(name: Family) -> Self {
        Self {
            name,
            object_root: false,
        }
    }

    /// The same dialect where the root must be an object, as for a tool's arguments.
    #[must_use]
    pub const fn with_object_root(self) -> Self {
        Self {
            object_root: true,
            ..self
        }
    }

    /// Whether the schema describes all that is accepted, with every alias and rule. Otherwise it
    /// is for a decoder, and describes only what to ask for.
    pub(super) fn is_exhaustive(self) -> bool {
        matches!(self.name, Family::Full | Family::Sketch)
    }

    /// Whether the type is asked for exactly as it is declared.
    pub(super) fn is_as_declared(self) -> bool {
        self.name == Family::Full
    }

    /// Whether an optional field is listed as required, with `null` standing for none.
    pub(super) fn requires_every_key(self) -> bool {
        matches!(
            self.name,
            Family::OpenAi | Family::Anthropic | Family::Grammar
        )
    }

    pub(super) fn limits(self) -> Option<Limits> {
        let anthropic = Limits {
            unions: 16,
            optional: 24,
        };
        (self.name == Family::Anthropic).then_some(anthropic)
    }

    /// Whether an optional choice gets one more choice, which means none. A small model opens a
    /// quote out of habit, and must then finish with some choice, whether or not the text has one.
    pub(super) fn none_is_a_choice(self) -> bool {
        matches!(self.name, Family::Sketch | Family::Grammar)
    }

    /// Whether a grammar holds the reply to the schema, so that the sketch need not be safe to copy.
    pub(super) fn has_terse_sketch(self) -> bool {
        self.name == Family::Grammar
    }

    /// Whether objects may have keys that the schema does not list.
    pub(super) fn has_open_objects(self) -> bool {
        !matches!(self.name, Family::OpenAi | Family::Anthropic)
    }

    pub(super) fn has_recursion(self) -> bool {
        !matches!(self.name, Family::Anthropic | Family::Gemini)
    }

    /// A tuple as a list needs item counts, which no decoder gets.
    pub(super) fn has_tuples(self) -> bool {
        self.is_exhaustive()
    }

    pub(super) fn has_property_ordering(self) -> bool {
        self.name == Family::Gemini
    }
}
