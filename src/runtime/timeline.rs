//! Times a run's jobs on one core, to work out what more cores would make of them.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::{Pool, lock};

/// A stretch of a run: the seconds of each of its jobs, and the threads that would share them.
#[derive(Clone, Debug)]
pub struct Stage {
    /// 1 for what lies between two stages that are shared.
    pub threads: usize,
    /// In the order in which threads would take them.
    pub seconds: Vec<f64>,
}

/// The stages so far, and when the last of them ended.
#[derive(Clone, Debug)]
pub struct Timeline(Arc<Mutex<(Vec<Stage>, Instant)>>);

impl Timeline {
    /// The stages of `run`, which gets a pool that cuts work up as for this many `threads`.
    pub fn of(threads: usize, run: impl FnOnce(Pool)) -> Vec<Stage> {
        let timeline = Timeline(Arc::new(Mutex::new((Vec::new(), Instant::now()))));
        run(Pool::exactly(threads, Some(timeline.clone())));
        timeline.record(1, std::iter::empty(), |()| {});
        std::mem::take(&mut lock(&timeline.0).0)
    }

    pub(super) fn record<J>(&self, threads: usize, jobs: impl Iterator<Item = J>, work: impl Fn(J)) {
        // A job may have jobs of its own, which count as part of it.
        let Ok(mut recorded) = self.0.try_lock() else { return jobs.for_each(work) };
        let alone = Stage { threads: 1, seconds: vec![recorded.1.elapsed().as_secs_f64()] };
        let mut last = Instant::now();
        let time = |job: J| {
            work(job);
            let started = std::mem::replace(&mut last, Instant::now());
            (last - started).as_secs_f64()
        };
        let shared = Stage { threads, seconds: jobs.map(time).collect() };
        let (stages, ended) = &mut *recorded;
        stages.extend([alone, shared]);
        *ended = Instant::now();
    }
}
