//! Jobs that come in turn from one source, are done side by side, and hand their results on in their order.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};

use super::pool::lock;
use crate::error::Result;

/// Any number of threads [work](InOrder::work) on it. Whichever is free gives `Take` the results that are due.
pub(crate) struct InOrder<Source, Take, T> {
    source: Mutex<Source>,
    take: Mutex<Take>,
    queue: Mutex<Queue<T>>,
    has_moved: Condvar,
}

/// Jobs are numbered from 0.
struct Queue<T> {
    started: usize,
    taken: usize,
    /// The results that wait for an earlier one.
    waiting: BTreeMap<usize, T>,
    is_taking: bool,
    sleepers: usize,
    has_ended: bool,
    /// The first error of `Take`. No later result is given to it.
    outcome: Result<()>,
}

impl<Source, Take: FnMut(T) -> Result<()>, T> InOrder<Source, Take, T> {
    pub fn new(source: Source, take: Take) -> Self {
        let queue = Queue {
            started: 0,
            taken: 0,
            waiting: BTreeMap::new(),
            is_taking: false,
            sleepers: 0,
            has_ended: false,
            outcome: Ok(()),
        };
        InOrder { source: source.into(), take: take.into(), queue: queue.into(), has_moved: Condvar::new() }
    }

    /// Does one job, once fewer than `lookahead` are ahead of it. Returns whether there may be another.
    ///
    /// `fetch` has the source to itself, and gives `None` at its end.
    pub fn work<Scratch, Job>(
        &self,
        lookahead: usize,
        scratch: &mut Scratch,
        fetch: impl FnOnce(&mut Source, &mut Scratch) -> Option<Job>,
        work: impl FnOnce(Job, &mut Scratch) -> T,
    ) -> bool {
        let _guard = EndOnPanic(&self.queue, &self.has_moved);
        let mut source = lock(&self.source);
        let Some(number) = self.start(lookahead) else { return false };
        let Some(job) = fetch(&mut source, scratch) else {
            lock(&self.queue).has_ended = true;
            return false;
        };
        drop(source);
        self.finish(number, work(job, scratch));
        true
    }

    fn start(&self, lookahead: usize) -> Option<usize> {
        let mut queue = lock(&self.queue);
        while !queue.has_ended {
            if queue.started - queue.taken < lookahead {
                queue.started += 1;
                return Some(queue.started - 1);
            }
            queue.sleepers += 1;
            queue = self.has_moved.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.sleepers -= 1;
        }
        None
    }

    fn finish(&self, number: usize, result: T) {
        let mut queue = lock(&self.queue);
        queue.waiting.insert(number, result);
        if std::mem::replace(&mut queue.is_taking, true) {
            return;
        }
        while queue.outcome.is_ok()
            && let next = queue.taken
            && let Some(result) = queue.waiting.remove(&next)
        {
            drop(queue);
            let outcome = lock(&self.take)(result);
            queue = lock(&self.queue);
            queue.taken += 1;
            queue.has_ended |= outcome.is_err();
            queue.outcome = outcome;
            // Waking no one would still be a call to the system.
            if queue.sleepers > 0 {
                self.has_moved.notify_all();
            }
        }
        queue.is_taking = false;
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.queue).has_ended
    }

    pub fn outcome(self) -> Result<()> {
        self.queue.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
    }
}

/// The other threads would wait for ever for the job of one that has panicked.
struct EndOnPanic<'a, T>(&'a Mutex<Queue<T>>, &'a Condvar);

impl<T> Drop for EndOnPanic<'_, T> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(self.0).has_ended = true;
            self.1.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{Error, ErrorKind};
    use crate::support::threads::Pool;

    #[test]
    fn results_come_in_order_up_to_the_first_error() {
        for (lookahead, last) in itertools::iproduct!([1, 3, 1000], [0, 500, 999]) {
            let mut taken = Vec::new();
            let jobs = InOrder::new(0..1000, |job: usize| {
                taken.push(job);
                if job == last { Err(Error::new(ErrorKind::Io, "full")) } else { Ok(()) }
            });
            let pool = Pool::exactly(4);
            pool.on_threads(4, || while jobs.work(lookahead, &mut (), |source, ()| source.next(), |job, ()| job) {});
            assert!(jobs.outcome().is_err() && taken.into_iter().eq(0..=last));
        }
    }
}
