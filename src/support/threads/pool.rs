//! A rayon pool that grows only as far as there is work worth sharing.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::background::Background;
use super::crowding::{Crowding, SharedJobs};
use super::shares::Shares;
use super::stopwatch::Stopwatch;
use crate::support::memory::{headroom, prepare_for_threads};
use crate::support::system::cpus::leave_this_cpu;
use crate::support::system::memory::left_under_ulimits;

/// The address space that a thread takes with its stack and scratch. Under a ulimit, the threads
/// get only a part of what the floor cannot have, so that their number changes no answer.
const THREAD_BYTES: u64 = 3 << 20;

/// A rayon pool cannot grow, so it is replaced by one that is this many times larger.
const GROWTH: usize = 8;

/// How long a thread stays awake for the others. Waking it for the next step can take as long.
const MAX_WAIT: Duration = Duration::from_micros(200);

/// A slice goes to the threads in groups, enough of them to even out their times.
pub(crate) const GROUPS_PER_THREAD: usize = 8;

/// Threads that many simulations can share, through [`Options::pool`](crate::Options::pool). They
/// start when a floor first needs them, and end when the last clone of the pool is dropped.
///
/// Under `ulimit -v` or `-d`, glibc is told to keep one heap for all threads, which affects the whole process.
///
/// ```
/// let mut options = hexfloor::Options::default();
/// options.pool = Some(hexfloor::Pool::new(std::num::NonZeroUsize::new(4)));
/// ```
#[derive(Clone, Debug)]
pub struct Pool(Arc<Threads>);

#[derive(Debug, Default)]
struct Threads {
    wanted: Option<NonZeroUsize>,
    /// The most threads, with the caller. It is found only when needed, since asking the system takes longer than a
    /// small run.
    most: OnceLock<usize>,
    /// The threads beside the caller. The caller always works too, since waking a sleeping thread can take as long as a
    /// small block.
    helpers: Mutex<Option<Helpers>>,
    max_used: AtomicUsize,
    crowding: Mutex<Crowding>,
    stopwatch: Stopwatch,
}

#[derive(Debug)]
struct Helpers {
    pool: Arc<ThreadPool>,
    /// The process that started the threads. A forked process has the pool but not its threads, and would wait for them
    /// for ever.
    process: u32,
}

impl Helpers {
    fn are_ours(&self) -> bool {
        self.process == std::process::id()
    }
}

impl Drop for Helpers {
    /// Ending the threads takes their locks, which a fork may have caught while they were held.
    fn drop(&mut self) {
        if !self.are_ours() {
            std::mem::forget(self.pool.clone());
        }
    }
}

thread_local! {
    /// Whether this thread is doing its part of some shared work.
    static IS_SHARING: Cell<bool> = const { Cell::new(false) };
}

/// Sets [`IS_SHARING`] until it is dropped, which a panic does too.
struct Sharing;

impl Sharing {
    fn begin() -> Sharing {
        IS_SHARING.set(true);
        Sharing
    }
}

impl Drop for Sharing {
    fn drop(&mut self) {
        IS_SHARING.set(false);
    }
}

impl Pool {
    /// At most `threads`, with the calling one, and never more than the process has CPUs.
    pub fn new(threads: Option<NonZeroUsize>) -> Pool {
        Pool(Arc::new(Threads { wanted: threads, ..Threads::default() }))
    }

    /// The calling thread alone.
    pub(crate) fn single() -> Pool {
        Pool::new(Some(NonZeroUsize::MIN))
    }

    /// A pool of this many threads, even if the machine has fewer CPUs.
    #[cfg(test)]
    pub(crate) fn exactly(threads: usize) -> Pool {
        Pool(Arc::new(Threads { most: threads.into(), ..Threads::default() }))
    }

    /// How many threads there can be for work that could feed `useful` of them.
    pub(crate) fn threads_for(&self, useful: u64) -> usize {
        let most = || {
            let cpus = std::thread::available_parallelism().ok();
            let room = left_under_ulimits().map_or(u64::MAX, |left| 1 + headroom(left) / 2 / THREAD_BYTES);
            (self.0.wanted.into_iter().chain(cpus).min().map_or(1, NonZeroUsize::get) as u64).min(room) as usize
        };
        if useful < 2 || self.0.wanted == Some(NonZeroUsize::MIN) {
            1
        } else {
            useful.min(*self.0.most.get_or_init(most) as u64) as usize
        }
    }

    /// `threads`, or one while sharing brief work has lately been slower than that.
    pub(crate) fn unless_crowded(&self, threads: usize) -> usize {
        if threads > 1 && lock(&self.0.crowding).is_crowded() { 1 } else { threads }
    }

    /// The most threads that have worked at once.
    pub(crate) fn threads_used(&self) -> usize {
        self.0.max_used.load(Ordering::Relaxed).max(1)
    }

    /// For how long work has been shared among the threads. The `cores` benchmark finds a run's serial part with it.
    #[doc(hidden)]
    pub fn time_in_parallel(&self) -> Duration {
        self.0.stopwatch.total()
    }

    /// Starts enough helpers for `threads`. If the system grants none, the caller does all the work.
    fn helpers(&self, threads: usize) -> Option<Arc<ThreadPool>> {
        prepare_for_threads();
        let mut helpers = lock(&self.0.helpers);
        helpers.take_if(|helpers| !helpers.are_ours());
        if helpers.as_ref().is_none_or(|helpers| helpers.pool.current_num_threads() + 1 < threads) {
            let size = self.threads_for(GROWTH.pow((threads - 1).ilog(GROWTH) + 1) as u64);
            *helpers = ThreadPoolBuilder::new()
                .start_handler(leave_this_cpu())
                .num_threads(size.max(threads) - 1)
                .build()
                .ok()
                .map(|pool| Helpers { pool: Arc::new(pool), process: std::process::id() })
                .or(helpers.take());
        }
        helpers.as_ref().map(|helpers| helpers.pool.clone())
    }

    /// Runs `work` once on each of at most `threads`. Work that is being shared already stays on its thread, which would
    /// otherwise wait for helpers that are busy.
    pub(crate) fn on_threads(&self, threads: usize, work: impl Fn() + Sync) {
        let Some(helpers) = (threads > 1 && !IS_SHARING.get()).then(|| self.helpers(threads)).flatten() else {
            return work();
        };
        let helping = helpers.current_num_threads().min(threads - 1);
        self.0.max_used.fetch_max(1 + helping, Ordering::Relaxed);
        let busy = AtomicUsize::new(1 + helping);
        let work_and_wait = || {
            let sharing = Sharing::begin();
            work();
            drop(sharing);
            busy.fetch_sub(1, Ordering::Relaxed);
            let done = Instant::now();
            while busy.load(Ordering::Relaxed) > 0 && done.elapsed() < MAX_WAIT {
                std::thread::yield_now();
            }
        };
        self.0.stopwatch.time(|| {
            helpers.in_place_scope(|scope| {
                (0..helping).for_each(|_| scope.spawn(|_| work_and_wait()));
                work_and_wait();
            });
        });
    }

    /// Runs `work` on this thread. It can hand other work to helpers, so that at most `threads` work at once.
    pub(crate) fn with_background<'scope, T>(
        &'scope self,
        threads: usize,
        work: impl FnOnce(Background<'_, 'scope>) -> T,
    ) -> T {
        let stopwatch = &self.0.stopwatch;
        let Some(pool) = (threads > 1).then(|| self.helpers(threads)).flatten() else {
            return work(Background { scope: None, stopwatch, helpers: 0 });
        };
        let helpers = pool.current_num_threads().min(threads - 1);
        pool.in_place_scope(|scope| work(Background { scope: Some(scope), stopwatch, helpers }))
    }

    /// Does all `jobs`, on at most `threads`.
    ///
    /// Jobs are coarse and uneven, so each thread takes the next when it is free. Rayon's parallel
    /// iterators would put the caller to sleep at every step: on two threads, the example's day
    /// 3,000 then takes 1.1 times as long.
    pub(crate) fn for_each<J>(&self, threads: usize, jobs: impl Iterator<Item = J> + Send, work: impl Fn(J) + Sync)
    where
        J: Send,
    {
        let threads = threads.min(jobs.size_hint().1.unwrap_or(usize::MAX));
        if threads < 2 {
            return jobs.for_each(work);
        }
        let queue = Mutex::new(jobs);
        let next = || lock(&queue).next();
        self.on_threads(threads, || std::iter::from_fn(next).for_each(&work));
    }

    /// As [`Pool::for_each`], for jobs that each return a weight which their time follows, if they know one. For a
    /// while after sharing has been slower than one thread, the caller does them all.
    pub(crate) fn for_each_weighed<J: Send>(
        &self,
        threads: usize,
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(J) -> Option<u64> + Sync,
    ) {
        if self.unless_crowded(threads) < 2 {
            return jobs.for_each(|job| _ = work(job));
        }
        // The helpers are started before the clock, so that their start does not count as a loss.
        self.helpers(threads);
        let shared = Mutex::new(SharedJobs::default());
        let started = Instant::now();
        self.for_each(threads, jobs, |job| {
            let started = Instant::now();
            let weight = work(job);
            lock(&shared).add_job(weight, started.elapsed());
        });
        lock(&self.0.crowding).note(&mut lock(&shared), started);
    }

    /// As [`Pool::for_each`], with the results in order.
    pub(crate) fn map<J: Send, T: Send>(&self, threads: usize, jobs: Vec<J>, work: impl Fn(J) -> T + Sync) -> Vec<T> {
        let mut results: Vec<Option<T>> = jobs.iter().map(|_| None).collect();
        self.for_each(threads, jobs.into_iter().zip(&mut results), |(job, result)| *result = Some(work(job)));
        results.into_iter().flatten().collect()
    }

    /// As [`Pool::map`], for many brief jobs, which the threads take in groups.
    pub(crate) fn map_groups<I: Sync, T: Send>(
        &self,
        threads: usize,
        items: &[I],
        work: impl Fn(&I) -> T + Sync,
    ) -> Vec<T> {
        let append = |mut all: Vec<T>, more: Vec<T>| {
            all.extend(more);
            all
        };
        self.reduce(threads, items, |group| group.iter().map(&work).collect(), append)
    }

    /// Gives `items` to `work` in groups, on at most `threads`, and merges the results in their order. One thread gets
    /// all items as one group.
    pub(crate) fn reduce<'a, I: Sync, T: Send>(
        &self,
        threads: usize,
        items: &'a [I],
        work: impl Fn(&'a [I]) -> T + Sync,
        merge: impl FnMut(T, T) -> T,
    ) -> T {
        let Some(size) = group_size(items.len(), threads) else { return work(items) };
        self.reduce_groups(threads, items.chunks(size), work, merge)
    }

    /// As [`Pool::reduce`], for work that changes the items.
    pub(crate) fn reduce_mut<'a, I: Send, T: Send>(
        &self,
        threads: usize,
        items: &'a mut [I],
        work: impl Fn(&'a mut [I]) -> T + Sync,
        merge: impl FnMut(T, T) -> T,
    ) -> T {
        let Some(size) = group_size(items.len(), threads) else { return work(items) };
        self.reduce_groups(threads, items.chunks_mut(size), work, merge)
    }

    fn reduce_groups<G: Send, T: Send>(
        &self,
        threads: usize,
        groups: impl ExactSizeIterator<Item = G>,
        work: impl Fn(G) -> T + Sync,
        merge: impl FnMut(T, T) -> T,
    ) -> T {
        let threads = threads.min(groups.len());
        let mut results: Vec<Option<T>> = (0..groups.len()).map(|_| None).collect();
        let shares = Shares::new(groups.zip(&mut results), threads);
        self.on_threads(threads, || {
            while let Some((group, result)) = shares.take() {
                *result = Some(work(group));
            }
        });
        results.into_iter().flatten().reduce(merge).expect("there are groups")
    }
}

/// `None` if there is nothing to share.
fn group_size(items: usize, threads: usize) -> Option<usize> {
    (threads > 1 && items > 1).then(|| items.div_ceil(GROUPS_PER_THREAD * threads))
}

/// A panic on another thread reaches the caller through rayon, so poison needs no handling.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_as_many_threads_start_as_the_work_and_the_cpus_allow() {
        let cpus = std::thread::available_parallelism().unwrap().get();
        assert_eq!(Pool::new(NonZeroUsize::new(4096)).threads_for(u64::MAX), cpus);
        let pool = Pool::exactly(20);
        for (jobs, helpers) in [(1, 0), (2, 7), (8, 7), (9, 19), (3, 19)] {
            assert!(pool.map(20, (0..jobs).collect(), |job| job * job).into_iter().eq((0..jobs).map(|job| job * job)));
            assert_eq!(lock(&pool.0.helpers).as_ref().map_or(0, |helpers| helpers.pool.current_num_threads()), helpers);
        }
        assert_eq!(pool.threads_used(), 9);
    }

    #[test]
    fn work_within_shared_work_stays_on_its_thread() {
        let pool = Pool::exactly(3);
        let runs = AtomicUsize::new(0);
        let count_runs = || pool.on_threads(3, || _ = runs.fetch_add(1, Ordering::Relaxed));
        pool.on_threads(2, count_runs);
        assert_eq!(runs.swap(0, Ordering::Relaxed), 2);
        count_runs();
        assert_eq!(runs.into_inner(), 3);
    }
}
