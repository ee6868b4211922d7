//! Notices when other processes keep the cores busy, so that one thread is faster than several.
//!
//! A thread that loses its core for some milliseconds keeps the others waiting. That is longer than a whole
//! step of a middling floor.

use std::time::{Duration, Instant};

/// A smaller loss is noise.
const MIN_LOSS: Duration = Duration::from_micros(500);

/// After a loss, one thread works alone for this many times as long. So trying again costs little.
const PAUSE_PER_LOSS: u32 = 12;

const MAX_PAUSE: Duration = Duration::from_millis(200);

/// Older gains than these say nothing of how busy the machine is now.
const MAX_GAIN: Duration = Duration::from_millis(200);

/// Measurements of some jobs that threads have shared.
#[derive(Debug, Default)]
pub(super) struct SharedJobs {
    weight: u64,
    /// The weight that each of them got through in a second.
    rates: Vec<f64>,
    /// The time of the jobs that have no weight. A stall in one of those goes unnoticed.
    unweighed: Duration,
}

impl SharedJobs {
    pub fn add_job(&mut self, weight: Option<u64>, time: Duration) {
        let Some(weight) = weight else { return self.unweighed += time };
        self.weight += weight;
        self.rates.push(weight as f64 / time.as_secs_f64());
    }

    /// What one thread would have taken.
    fn time_alone(&mut self) -> Option<Duration> {
        // The median leaves out the jobs that stalled. It also leaves out the lucky ones: a virtual machine's core
        // can be twice as fast for a moment, and one thread would not keep that pace.
        self.rates.sort_unstable_by(f64::total_cmp);
        let usual_rate = self.rates.get(self.rates.len() / 2)?;
        Some(self.unweighed + Duration::try_from_secs_f64(self.weight as f64 / usual_rate).ok()?)
    }
}

#[derive(Debug, Default)]
pub(super) struct Crowding {
    alone_until: Option<Instant>,
    /// The time that sharing has saved lately. A stall that costs less is no reason to stop.
    gain: Duration,
}

impl Crowding {
    pub fn is_crowded(&self) -> bool {
        self.alone_until.is_some_and(|end| Instant::now() < end)
    }

    pub fn note(&mut self, shared: &mut SharedJobs, started: Instant) {
        self.alone_until = self.pause_after(shared, started.elapsed()).map(|pause| Instant::now() + pause);
    }

    /// How long to do without helpers, after `shared` jobs that took this `time` in all.
    fn pause_after(&mut self, shared: &mut SharedJobs, time: Duration) -> Option<Duration> {
        let allowed = self.gain + shared.time_alone()?;
        self.gain = allowed.saturating_sub(time).min(MAX_GAIN);
        let loss = time.checked_sub(allowed).filter(|&loss| loss >= MIN_LOSS)?;
        Some((PAUSE_PER_LOSS * loss).min(MAX_PAUSE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In milliseconds, after `jobs` of so many microseconds each, and `all` for them together.
    fn pause_of(crowding: &mut Crowding, jobs: &[u64], all: u64) -> Option<u128> {
        let mut shared = SharedJobs::default();
        jobs.iter().for_each(|&micros| shared.add_job(Some(1000), Duration::from_micros(micros)));
        crowding.pause_after(&mut shared, Duration::from_micros(all)).map(|pause| pause.as_millis())
    }

    #[test]
    fn a_stall_is_first_taken_from_what_sharing_has_gained() {
        let mut crowding = Crowding::default();
        assert_eq!(pause_of(&mut crowding, &[1000; 20], 10_000), None);
        let stalls = [(); 2].map(|()| pause_of(&mut crowding, &[1000, 9050], 9050));
        assert_eq!(stalls, [None, Some(49)]);
    }

    #[test]
    fn helpers_pause_only_where_one_thread_would_have_been_faster() {
        let pause = |jobs: &[u64], all: u64| pause_of(&mut Crowding::default(), jobs, all);
        assert_eq!([pause(&[200, 200], 210), pause(&[200, 200], 700), pause(&[], 9000)], [None; 3]);
        assert_eq!(pause(&[200, 3450], 3450), Some(36));
        // Two threads beat one, though a single job has run more than twice as fast as the rest.
        assert_eq!(pause(&[&[500; 99][..], &[200]].concat(), 25_000), None);
        // Many threads are still faster than one, though one of them has stalled.
        assert_eq!(pause(&[&[200; 63][..], &[3400]].concat(), 3400), None);
    }
}
