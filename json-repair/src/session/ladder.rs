//! Which mode a request goes out in.

use serde::{Deserialize, Serialize};

use crate::advice::Advice;
use crate::model::{ErrorKind, Mode, ModeSupport, ModelError};

/// A model's modes, strongest first, and how far down them a session has had to go.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ladder {
    offered: Vec<ModeSupport>,
    steps_down: usize,
}

impl Ladder {
    pub fn new(offered: &[ModeSupport]) -> Self {
        Self {
            offered: offered.to_vec(),
            steps_down: 0,
        }
    }

    /// The mode to use, which is `wanted` unless that is `Auto`.
    pub fn current(&self, wanted: Mode) -> Result<ModeSupport, ModelError> {
        let found = match wanted {
            Mode::Auto => self.offered.get(self.steps_down),
            _ => self.offered.iter().find(|support| support.mode == wanted),
        };
        found.copied().ok_or_else(|| {
            let names: Vec<_> = self
                .offered
                .iter()
                .map(|support| support.mode.to_string())
                .collect();
            let message = format!(
                "this model has no {wanted} mode, only {}; {}",
                names.join(", "),
                Advice::UseAutoMode
            );
            ModelError::new(ErrorKind::Config, message)
        })
    }

    /// Whether there is a weaker mode to go to. A mode that the user named is never changed.
    pub fn can_step_down(&self, wanted: Mode) -> bool {
        wanted == Mode::Auto && self.steps_down + 1 < self.offered.len()
    }

    pub fn step_down(&mut self) {
        self.steps_down += 1;
    }
}
