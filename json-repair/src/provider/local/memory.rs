//! What is kept between calls for each output type.

use llguidance::Matcher;

use super::draft::Habits;
use super::network::Cache;

/// How many types are remembered.
const TYPES: usize = 32;
/// How much the prompt prefixes of all but the latest type may take.
const PREFIX_BYTES: usize = 128 << 20;

#[derive(Default)]
pub(super) struct TypeMemory {
    schema: String,
    /// A repair has another system message, and so does not displace the type's usual prefix.
    system: String,
    /// The grammar in its first state. Its clones share what the lexer learns.
    pub grammar: Option<Matcher>,
    pub cache: Cache,
    /// How many of the cached tokens the next prompt is likely to start with.
    prefix: usize,
    pub habits: Habits,
}

impl TypeMemory {
    /// Keeps what the cache shares with a new prompt, and returns how many tokens that is.
    pub fn begin(&mut self, prompt: &[u32]) -> usize {
        let shared = self.cache.rewind_before(prompt);
        self.prefix = if shared > 0 { shared } else { prompt.len() };
        shared
    }
}

/// The most recently used type comes first.
#[derive(Default)]
pub(super) struct Memory(Vec<TypeMemory>);

impl Memory {
    /// The memory of the type with this schema and system message. The others keep only a prefix.
    pub fn recall(&mut self, schema: &str, system: &str) -> &mut TypeMemory {
        match self
            .0
            .iter()
            .position(|known| known.schema == schema && known.system == system)
        {
            Some(index) => self.0[..=index].rotate_right(1),
            None => self.0.insert(
                0,
                TypeMemory {
                    schema: schema.into(),
                    system: system.into(),
                    ..TypeMemory::default()
                },
            ),
        }
        self.0.truncate(TYPES);
        let mut room = PREFIX_BYTES;
        for other in &mut self.0[1..] {
            room -= other.cache.shrink(other.prefix, room);
        }
        &mut self.0[0]
    }
}
