//! A rayon pool that starts only when there is work worth sharing.

use std::num::NonZeroUsize;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::budget::reserved;
use super::ulimit;
use crate::error::Result;

/// The address space that a thread takes with its stack and scratch. Under a ulimit, the threads
/// get only a part of what the floor cannot have, so that their number changes no answer.
const THREAD_BYTES: u64 = 3 << 20;

/// Threads that many simulations can share, through [`Options::pool`](crate::Options::pool). They
/// start when a floor first needs them, and end when the last clone of the pool is dropped.
///
/// ```
/// let mut options = hexfloor::Options::default();
/// options.pool = Some(hexfloor::Pool::new(std::num::NonZeroUsize::new(4)));
/// ```
#[derive(Clone, Debug)]
pub struct Pool(Arc<Threads>);

// Rayon's threads outlive a panic in a job unharmed.
impl UnwindSafe for Pool {}
impl RefUnwindSafe for Pool {}

#[derive(Debug)]
struct Threads {
    wanted: Option<NonZeroUsize>,
    /// The calling thread's helpers, or `None` where it works alone. It always works too: waking a
    /// sleeping thread can take as long as a small block.
    helpers: OnceLock<Option<ThreadPool>>,
}

impl Pool {
    /// At most `threads`, with the calling one; by default one for each CPU that the process may use.
    pub fn new(threads: Option<NonZeroUsize>) -> Pool {
        Pool(Arc::new(Threads { wanted: threads, helpers: OnceLock::new() }))
    }

    fn helpers(&self) -> Option<&ThreadPool> {
        let start = || {
            let threads = self.0.wanted.or_else(|| thread::available_parallelism().ok())?.get();
            let room = ulimit::bytes_left().map_or(u64::MAX, |left| reserved(left) / 2 / THREAD_BYTES);
            let threads = (threads as u64).min(room.saturating_add(1)) as usize;
            // Where the system grants no threads, the answer is the same, only later.
            (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads - 1).build().ok())?
        };
        self.0.helpers.get_or_init(start).as_ref()
    }

    /// Starts the pool.
    pub(crate) fn threads(&self) -> usize {
        1 + self.helpers().map_or(0, ThreadPool::current_num_threads)
    }

    /// The threads in use so far.
    pub(crate) fn threads_started(&self) -> usize {
        self.0.helpers.get().map_or(1, |_| self.threads())
    }

    /// Runs `work` once on every thread.
    pub(crate) fn on_each_thread(&self, work: impl Fn() + Sync) {
        self.on_threads(usize::MAX, work);
    }

    fn on_threads(&self, most: usize, work: impl Fn() + Sync) {
        let Some(pool) = self.helpers() else { return work() };
        pool.in_place_scope(|scope| {
            for _ in 1..most.min(self.threads()) {
                scope.spawn(|_| work());
            }
            work();
        });
    }

    /// The results of `work` on all `jobs`, in order. Jobs are shared out only if `share` is set.
    pub(crate) fn map<J: Send, T: Send>(
        &self,
        share: bool,
        jobs: Vec<J>,
        work: impl Fn(J) -> T + Sync + Send,
    ) -> Vec<T> {
        if !share || jobs.len() < 2 {
            return jobs.into_iter().map(work).collect();
        }
        let mut results: Vec<Option<T>> = jobs.iter().map(|_| None).collect();
        let most = jobs.len();
        // Jobs are coarse and uneven, so each thread takes the next when it is free. Rayon's parallel
        // iterators would put the caller to sleep at every visit: on two threads, the example's day
        // 3,000 then takes 1.1 times as long.
        let queue = Mutex::new(jobs.into_iter().zip(&mut results));
        let next = || lock(&queue).next();
        self.on_threads(most, || {
            while let Some((job, result)) = next() {
                *result = Some(work(job));
            }
        });
        results.into_iter().flatten().collect()
    }

    /// As [`Pool::map`], for work that can fail.
    pub(crate) fn try_map<J: Send, T: Send>(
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
