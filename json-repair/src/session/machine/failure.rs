//! What the loop does when a call fails.

use super::Machine;
use crate::advice::Advice;
use crate::model::{ErrorKind, ModelError};

impl Machine {
    /// Takes the error that came in place of a reply. `Ok` means that another request may work,
    /// in a weaker mode or with a lower limit.
    pub fn failed(&mut self, error: ModelError) -> Result<(), ModelError> {
        let sent = self.sent()?;
        if self.is_inquiring() {
            return Err(error);
        }
        let state = &mut self.state;
        // Some servers count the output limit into the context before they start.
        let is_about_limit = error.kind() == ErrorKind::OutputLimit
            || (error.kind() == ErrorKind::ContextFull && error.status().is_some());
        match (error.kind(), sent.max_output_tokens) {
            (ErrorKind::ModeRejected | ErrorKind::SchemaRejected, _) => {
                if self.step_down(error.to_string()) {
                    return Ok(());
                }
                Err(error.advising(Advice::UseAutoMode))
            }
            (_, Some(_)) if is_about_limit && state.budget.is_raised() => {
                let message = "the reply was cut off at the most that the model can write; \
                               ask for less at a time, or use a model with more room";
                Err(ModelError::new(ErrorKind::Invalid, message).with_source(error))
            }
            (_, Some(limit)) if is_about_limit => state
                .budget
                .lower(limit, &state.settings)
                .map(drop)
                .ok_or(error),
            _ => Err(error),
        }
    }

    /// Goes to the next weaker mode, and says whether there was one.
    pub fn step_down(&mut self, reason: String) -> bool {
        let can_step_down = self.state.ladder.can_step_down(self.state.settings.mode);
        let Some(refused) = self.support().ok().filter(|_| can_step_down) else {
            return false;
        };
        self.state.report.refused_modes.push((refused.mode, reason));
        self.state.ladder.step_down();
        self.state.sent = None;
        true
    }
}
