//! The pauses between steps, in which a run notices Ctrl-C and lets another thread fork.

use std::cell::Cell;
use std::time::Duration;

use ge_ir::{Code, Diagnostic, Result};
use ge_kernels::clock::coarse_time;
use ge_kernels::fork;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Interrupts<'a> {
    is_interrupted: Option<&'a dyn Fn() -> bool>,
    /// None until the first pause, so that a run of one step never reads the clock.
    last_poll: Cell<Option<Duration>>,
    are_over: Cell<bool>,
}

impl<'a> Interrupts<'a> {
    pub fn new(is_interrupted: Option<&'a dyn Fn() -> bool>) -> Self {
        Self { is_interrupted, last_poll: Cell::new(None), are_over: Cell::new(false) }
    }

    /// The run can no longer be undone, so it pauses no more.
    pub fn end(&self) {
        self.are_over.set(true);
    }

    pub fn pause(&self) -> Result<()> {
        if self.are_over.get() {
            return Ok(());
        }
        fork::checkpoint();
        let Some(is_interrupted) = self.is_interrupted else { return Ok(()) };
        let now = coarse_time();
        match self.last_poll.get() {
            Some(last) if now.saturating_sub(last) < POLL_INTERVAL => return Ok(()),
            Some(_) if fork::allowed(is_interrupted) => {
                return Err(Diagnostic::new(Code::Interrupted, "the run was interrupted"));
            }
            _ => self.last_poll.set(Some(coarse_time())),
        }
        Ok(())
    }
}
