//! Which mode a request goes out in.

use std::sync::{Arc, Mutex};

use super::handle::lock;
use crate::model::{ErrorKind, Mode, ModeSupport, ModelError};
use crate::session::Report;
use crate::shape::Shape;

struct Refusal {
    mode: Mode,
    /// The address of the one shape that was refused. Types' shapes live for good.
    only_for: Option<u64>,
    reason: String,
}

/// What the server has refused, for the life of the client.
#[derive(Default)]
pub(super) struct Refusals(Mutex<Vec<Refusal>>);

/// One extraction's way down the model's modes.
pub(super) struct Ladder<'a> {
    known: &'a Refusals,
    /// The current mode and the weaker ones.
    rungs: &'a [ModeSupport],
    shape: u64,
    /// Kept back until a weaker mode works, which shows that the mode was the trouble.
    unconfirmed: Vec<Refusal>,
}

impl<'a> Ladder<'a> {
    pub fn new(
        known: &'a Refusals,
        offered: &'a [ModeSupport],
        wanted: Mode,
        shape: &Arc<Shape>,
        report: &mut Report,
    ) -> Result<Self, ModelError> {
        let shape = shape.identity();
        let mut rungs = match offered.iter().find(|support| support.mode == wanted) {
            Some(support) => std::slice::from_ref(support),
            None if wanted == Mode::Auto && !offered.is_empty() => offered,
            None => {
                let modes: Vec<_> = offered
                    .iter()
                    .map(|support| format!("`Mode::{:?}`", support.mode))
                    .collect();
                let message = format!(
                    "this model has no {wanted} mode; use `Mode::Auto` or one of {}",
                    modes.join(", ")
                );
                return Err(ModelError::new(ErrorKind::Config, message));
            }
        };
        while let [strongest, weaker @ ..] = rungs
            && !weaker.is_empty()
            && let Some(refusal) = lock(&known.0).iter().find(|refusal| {
                refusal.mode == strongest.mode && refusal.only_for.is_none_or(|only| only == shape)
            })
        {
            report
                .refused_modes
                .push((refusal.mode, refusal.reason.clone()));
            rungs = weaker;
        }
        Ok(Self {
            known,
            rungs,
            shape,
            unconfirmed: Vec::new(),
        })
    }

    pub fn current(&self) -> ModeSupport {
        self.rungs[0]
    }

    /// Goes to the next weaker mode, if `error` calls for it and there is one.
    pub fn step_down(&mut self, error: &ModelError, report: &mut Report) -> bool {
        let only_for = match error.kind() {
            _ if self.rungs.len() == 1 => return false,
            ErrorKind::ModeRejected => None,
            ErrorKind::SchemaRejected => Some(self.shape),
            _ => return false,
        };
        let mode = self.current().mode;
        tracing::info!(%mode, "the server refused this mode; stepping down");
        report.refused_modes.push((mode, error.to_string()));
        self.unconfirmed.push(Refusal {
            mode,
            only_for,
            reason: error.to_string(),
        });
        self.rungs = &self.rungs[1..];
        true
    }

    /// The current mode got a reply.
    pub fn confirm(&mut self) {
        if !self.unconfirmed.is_empty() {
            lock(&self.known.0).append(&mut self.unconfirmed);
        }
    }
}
