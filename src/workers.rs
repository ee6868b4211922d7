//! A rayon pool that starts only when there is work worth sharing.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

#[derive(Debug, Default)]
pub(crate) struct Workers {
    wanted: Option<NonZeroUsize>,
    /// Holds `None` where the calling thread works alone.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    /// With no number, one thread for each CPU that the process may use.
    pub fn new(wanted: Option<NonZeroUsize>) -> Workers {
        Workers { wanted, pool: OnceLock::new() }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let threads = self.wanted.or_else(|| thread::available_parallelism().ok())?.get();
            // Where the system grants no threads, the answer is the same, only later.
            (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build().ok())?
        };
        self.pool.get_or_init(start).as_ref()
    }

    /// Starts the pool.
    pub fn threads(&self) -> usize {
        self.pool().map_or(1, ThreadPool::current_num_threads)
    }

    /// The threads in use so far.
    pub fn threads_started(&self) -> usize {
        self.pool.get().map_or(1, |_| self.threads())
    }

    /// Runs `work` once on every thread.
    pub fn on_each_thread(&self, work: impl Fn() + Sync) {
        match self.pool() {
            Some(pool) => drop(pool.broadcast(|_| work())),
            None => work(),
        }
    }

    /// The results of `work` on all `jobs`, in order. Jobs are shared out only if `share` is set.
    pub fn map<J: Send, T: Send>(&self, share: bool, jobs: Vec<J>, work: impl Fn(J) -> T + Sync + Send) -> Vec<T> {
        match (share && jobs.len() > 1).then(|| self.pool()).flatten() {
            // Jobs are coarse and uneven, so every one of them may be stolen.
            Some(pool) => pool.install(|| jobs.into_par_iter().with_max_len(1).map(work).collect()),
            None => jobs.into_iter().map(work).collect(),
        }
    }

    /// As [`Workers::map`], for work that can fail.
    pub fn try_map<J: Send, T: Send>(
        &self,
        share: bool,
        jobs: Vec<J>,
        work: impl Fn(J) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        self.map(share, jobs, work).into_iter().collect()
    }
}

/// A panic on another thread reaches the caller through rayon, so poison needs no handling.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
