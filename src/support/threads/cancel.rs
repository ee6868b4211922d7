//! Stopping a run from outside.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, Result};

/// A flag that stops a run with [`ErrorKind::Cancelled`]. Its clones share the flag. A cancelled
/// [`Simulation`](crate::Simulation) still holds the whole floor of the day that it reached.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    poll: Option<fn() -> bool>,
    /// A time limit. It stops only those who check this clone, and does not raise the flag.
    deadline: Option<Instant>,
    /// Lets a test cancel at an exact point.
    #[cfg(test)]
    checks_left: Option<Arc<std::sync::atomic::AtomicIsize>>,
}

impl Cancel {
    /// A flag that is not raised.
    pub fn new() -> Cancel {
        Cancel::default()
    }

    /// A flag that is also raised once `poll` returns true. That is asked very often, on every thread
    /// that works, so it suits a caller who can learn of an interrupt only on its own thread.
    pub fn polling(poll: fn() -> bool) -> Cancel {
        Cancel { poll: Some(poll), ..Cancel::new() }
    }

    /// Raises the flag, from any thread.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Lowers the flag, so that a cancelled simulation can go on.
    pub fn reset(&self) {
        self.flag.store(false, Ordering::Relaxed);
    }

    /// Whether the flag is raised.
    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    #[cfg(test)]
    pub(crate) fn after_checks(checks: isize) -> Cancel {
        Cancel { checks_left: Some(Arc::new(checks.into())), ..Cancel::new() }
    }

    /// The same flag, for work that also ends when `limit` has passed.
    pub(crate) fn with_time_limit(&self, limit: Option<Duration>) -> Cancel {
        Cancel { deadline: limit.and_then(|limit| Instant::now().checked_add(limit)), ..self.clone() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        #[cfg(test)]
        if self.checks_left.as_ref().is_some_and(|left| left.fetch_sub(1, Ordering::Relaxed) <= 0) {
            self.cancel();
        }
        if self.poll.is_some_and(|poll| poll()) {
            self.cancel();
        }
        if self.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "the run was cancelled"));
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Error::new(ErrorKind::TimeLimit, "the time limit was reached"));
        }
        Ok(())
    }
}
