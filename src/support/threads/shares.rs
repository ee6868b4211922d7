//! Jobs that are divided among the threads in the same way each time.
//!
//! A step goes through its patches several times. A thread that gets the same ones again finds them in its cache, and
//! frees only what it has allocated itself, so it does not wait for the heap of another.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::lock;

/// An equal run of the jobs for each thread.
pub(crate) struct Shares<J>(Vec<Mutex<VecDeque<J>>>);

impl<J> Shares<J> {
    pub fn new(mut jobs: impl ExactSizeIterator<Item = J>, threads: usize) -> Shares<J> {
        let share = |threads_left: usize| {
            let length = jobs.len().div_ceil(threads_left);
            Mutex::new(jobs.by_ref().take(length).collect())
        };
        Shares((1..=threads).rev().map(share).collect())
    }

    /// The next job of this thread's share. Once that is done, it is the last job of another's.
    pub fn take(&self) -> Option<J> {
        // The caller's thread has no index. If it belongs to another rayon pool, two threads may begin with one share.
        let own = rayon::current_thread_index().map_or(0, |helper| helper + 1) % self.0.len();
        let first_of_own = lock(&self.0[own]).pop_front();
        first_of_own.or_else(|| self.0[own + 1..].iter().chain(&self.0[..own]).find_map(|other| lock(other).pop_back()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_takes_its_own_share_and_then_the_others_from_their_ends() {
        let shares = Shares::new(0..7, 3);
        assert!(std::iter::from_fn(|| shares.take()).eq([0, 1, 2, 4, 3, 6, 5]));

        let shares = Shares::new(0..7, 3);
        let helper = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert!(std::iter::from_fn(|| helper.install(|| shares.take())).eq([3, 4, 6, 5, 2, 1, 0]));
    }
}
