//! Notices when other processes keep the cores busy, so that one thread is faster than several.
//!
//! A thread that loses its core for some milliseconds keeps the others waiting. That is longer than a whole
//! visit of a middling floor.

use std::time::{Duration, Instant};

/// A smaller loss is noise.
const LEAST_LOSS: Duration = Duration::from_micros(500);

/// After a loss, one thread works alone for this many times as long. So trying again costs little.
const PAUSE_PER_LOSS: u32 = 12;

const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Some jobs that threads have shared.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stint {
    weight: u64,
    /// The most weight that one of them got through in a second.
    best_rate: f64,
}

impl Stint {
    pub fn add_job(&mut self, weight: u64, time: Duration) {
        self.weight += weight;
        self.best_rate = self.best_rate.max(weight as f64 / time.as_secs_f64());
    }

    /// How long to do without helpers, if it took this `time` in all.
    fn pause_after(&self, time: Duration) -> Option<Duration> {
        let alone = Duration::try_from_secs_f64(self.weight as f64 / self.best_rate).ok()?;
        let loss = time.checked_sub(alone).filter(|&loss| loss >= LEAST_LOSS)?;
        Some((PAUSE_PER_LOSS * loss).min(LONGEST_PAUSE))
    }
}

#[derive(Debug, Default)]
pub(super) struct Crowding {
    alone_until: Option<Instant>,
}

impl Crowding {
    pub fn is_crowded(&self) -> bool {
        self.alone_until.is_some_and(|end| Instant::now() < end)
    }

    pub fn note(&mut self, stint: Stint, started: Instant) {
        self.alone_until = stint.pause_after(started.elapsed()).map(|pause| Instant::now() + pause);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helpers_pause_only_where_one_thread_would_have_been_faster() {
        let pause = |jobs: &[u64], all: u64| {
            let mut stint = Stint::default();
            jobs.iter().for_each(|&micros| stint.add_job(1000, Duration::from_micros(micros)));
            stint.pause_after(Duration::from_micros(all)).map(|pause| pause.as_millis())
        };
        assert_eq!([pause(&[200, 200], 210), pause(&[200, 200], 700), pause(&[], 9000)], [None; 3]);
        assert_eq!(pause(&[200, 3450], 3450), Some(36));
        // Many threads are still faster than one, though one of them has stalled.
        assert_eq!(pause(&[&[200; 63][..], &[3400]].concat(), 3400), None);
    }
}
