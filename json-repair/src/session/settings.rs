use std::time::Duration;

use crate::model::Mode;
use crate::read::Reader;

/// What a client sets for all its calls, and a call can change.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub mode: Mode,
    pub instructions: Option<String>,
    pub max_repairs: u32,
    pub max_output_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<String>,
    pub reader: Reader,
    pub token_budget: Option<u64>,
    pub deadline: Option<Duration>,
    pub max_retries: u32,
    pub first_backoff: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Auto,
            instructions: None,
            max_repairs: 2,
            max_output_tokens: None,
            temperature: None,
            reasoning_effort: None,
            reader: Reader::new(),
            token_budget: None,
            deadline: None,
            max_retries: 3,
            first_backoff: Duration::from_millis(500),
        }
    }
}
