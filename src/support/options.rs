//! What callers can set.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::rule::Rule;
use crate::support::kernel::Kernel;
use crate::support::memory::Budget;
use crate::support::threads::{Cancel, Pool};

/// Settings for loading, simulating and batches. Only `rule` and `ignore_columns` can change an answer.
///
/// ```
/// let mut options = hexfloor::Options::default();
/// options.threads = std::num::NonZeroUsize::new(1);
/// options.memory_limit = Some(512 << 20);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The rule that loaded floors follow, in place of the file's own.
    pub rule: Option<Rule>,
    /// The columns of a table to pass over, in any letter case; `*` stands for all but the tile's. Any other that
    /// could change a count is an error, which [names it](crate::Error::columns).
    pub ignore_columns: Vec<String>,
    /// The instruction set, or the GPU.
    pub kernel: Kernel,
    /// The most threads to use; never more than there are CPUs, which is the default. Small floors use none but the caller's.
    pub threads: Option<NonZeroUsize>,
    /// The most bytes that the floor may take; by default what the process can have.
    pub memory_limit: Option<u64>,
    /// Goes on even when the floor's measured growth will not fit in the memory limit.
    pub ignore_forecast: bool,
    /// Stops the work from another thread.
    pub cancel: Cancel,
    /// Threads to share with other simulations. With a pool, `threads` is not used.
    pub pool: Option<Pool>,
    /// Which adapter [`Kernel::Gpu`] uses: its index, its bus id, or a part of its name. By default the most capable.
    pub gpu: Option<String>,
    /// The time after which a simulation stops as if cancelled, but with [`ErrorKind::TimeLimit`](crate::ErrorKind::TimeLimit).
    /// It counts from when the simulation is made. In a batch, each floor has it, for
    /// reading too.
    pub time_limit: Option<Duration>,
}

impl Options {
    /// One thread, for a caller who passes no options and may not expect more.
    pub(crate) fn single() -> Options {
        Options { threads: Some(NonZeroUsize::MIN), ..Options::default() }
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget::new(self.memory_limit)
    }
}
