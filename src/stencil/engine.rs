//! [`Options`], resolved for this machine and handed down to whatever does the work.

use std::sync::Arc;

use super::tuning::Tuning;
use crate::error::Result;
use crate::stencil::kernel::{Kernel, SimdKernel};
use crate::support::memory::Budget;
use crate::support::options::Options;
use crate::support::threads::{Cancel, Pool};

#[derive(Clone, Debug)]
pub(crate) struct Engine {
    pub kernel: Kernel,
    /// The kernel's functions. With [`Kernel::Gpu`], these are the CPU's fastest.
    pub simd: &'static SimdKernel,
    pub pool: Pool,
    pub budget: Budget,
    pub heed_forecast: bool,
    pub ignored_columns: Arc<[String]>,
    /// Whether reading a checkpoint keeps its history, which can be larger than its floor.
    pub keeps_history: bool,
    pub cancel: Cancel,
    pub tuning: Tuning,
}

impl Engine {
    pub fn new(options: &Options) -> Result<Engine> {
        let (kernel, simd) = options.kernel.resolve()?;
        Ok(Engine {
            kernel,
            simd,
            pool: options.pool.clone().unwrap_or_else(|| Pool::new(options.threads)),
            budget: options.budget(),
            heed_forecast: !options.ignore_forecast,
            ignored_columns: options.ignore_columns.as_slice().into(),
            keeps_history: false,
            cancel: options.cancel.clone(),
            tuning: Tuning::default(),
        })
    }

    /// An engine with one thread, for work whose caller gives no options and may not expect more.
    pub fn single() -> Engine {
        Engine::new(&Options::single()).expect("every CPU has the portable kernel")
    }

    pub fn with_budget(&self, budget: Budget) -> Engine {
        Engine { budget, ..self.clone() }
    }

    /// The same engine for work that already runs on one of the pool's threads.
    pub fn on_one_thread(&self) -> Engine {
        Engine { pool: Pool::single(), ..self.clone() }
    }

    /// The same engine without its cancellation, for work that a cancelled run must still finish.
    pub fn uncancelled(&self) -> Engine {
        Engine { cancel: Cancel::new(), ..self.clone() }
    }

    /// The threads among which work on this many words of a floor is worth sharing.
    pub fn threads_for(&self, words: u64) -> usize {
        // Starting threads at all costs more than one more does.
        self.pool.threads_for((words / self.tuning.words_per_thread).saturating_sub(2))
    }

    /// The threads among which a brief look at each of so many `patches` is worth sharing.
    pub fn threads_for_patches(&self, patches: usize) -> usize {
        self.pool.threads_for((patches / self.tuning.patches_per_thread) as u64)
    }
}
