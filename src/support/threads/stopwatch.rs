//! Times the parallel parts of a run. The rest is what more cores cannot speed up.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::lock;

/// The time during which any piece of work was shared with a helper thread.
#[derive(Debug, Default)]
pub(super) struct Stopwatch(Mutex<Reading>);

#[derive(Debug, Default)]
struct Reading {
    /// The pieces of work that are being shared now.
    pieces: usize,
    started: Option<Instant>,
    total: Duration,
}

impl Stopwatch {
    /// Runs `work`, and keeps the watch going meanwhile.
    pub fn time(&self, work: impl FnOnce()) {
        {
            let mut reading = lock(&self.0);
            reading.pieces += 1;
            reading.started.get_or_insert_with(Instant::now);
        }
        work();
        let mut reading = lock(&self.0);
        reading.pieces -= 1;
        if reading.pieces == 0
            && let Some(started) = reading.started.take()
        {
            reading.total += started.elapsed();
        }
    }

    pub fn total(&self) -> Duration {
        lock(&self.0).total
    }
}
