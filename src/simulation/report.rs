//! A whole run that reports as it goes and keeps a checkpoint.

use std::io;
use std::time::Instant;

use itertools::Itertools;

use super::run::Itinerary;
use super::step::Stepper;
use super::{Checkpoint, Simulation};
use crate::days::{Count, Days};
use crate::error::Result;

/// How many of a checkpoint's counts a listener is told at a time.
const COUNTS_AT_ONCE: usize = 4096;

/// Hears how [`Simulation::report`] is getting on, on the thread that called it.
pub trait Listener {
    /// The next counts, in order. An error ends the run.
    fn counts(&mut self, counts: &[Count]) -> io::Result<()>;

    /// Called after every step, with the day reached and the share that is [done](super::Run::progress).
    fn progress(&mut self, _day: u64, _done: f64) {}

    /// Asked after every step: whether to save the checkpoint before it is due.
    fn wants_checkpoint(&mut self) -> bool {
        false
    }

    /// The checkpoint now holds the floor of `day`.
    fn checkpoint_saved(&mut self, _day: u64) {}
}

/// Collects the counts.
impl Listener for Vec<Count> {
    fn counts(&mut self, counts: &[Count]) -> io::Result<()> {
        self.try_reserve(counts.len())?;
        self.extend_from_slice(counts);
        Ok(())
    }
}

impl Simulation {
    /// Goes to the last of `days`, and tells `listener` each count as it is reached.
    ///
    /// With a [`Checkpoint`], the counts that it holds come first. It is saved at its interval, and
    /// when the run ends, for whatever reason. If that last save fails, its error is the one returned.
    pub fn report(
        &mut self,
        days: &Days,
        checkpoint: Option<&mut Checkpoint>,
        listener: &mut impl Listener,
    ) -> Result<()> {
        let outcome = report(self, days, checkpoint, listener);
        self.make_room_to_look();
        outcome
    }
}

/// As [`Simulation::report`].
pub(crate) fn report(
    floor: &mut impl Stepper,
    days: &Days,
    checkpoint: Option<&mut Checkpoint>,
    listener: &mut impl Listener,
) -> Result<()> {
    let Some(checkpoint) = checkpoint else {
        let itinerary = Itinerary::new(floor, days, days.first())?;
        return run_to_the_end(floor, itinerary, None, listener);
    };
    for known in &checkpoint.known(days).chunks(COUNTS_AT_ONCE) {
        listener.counts(&known.collect_vec())?;
    }
    let Some(next_day) = days.iter().nth(checkpoint.known(days).count()) else { return Ok(()) };
    let mut itinerary = Itinerary::new(floor, days, next_day)?;
    if let Some(origin) = checkpoint.origin() {
        itinerary = itinerary.resumed(origin, floor.footprint());
    }
    checkpoint.prepare(floor.day(), days, &floor.engine().budget)?;
    let outcome = run_to_the_end(floor, itinerary, Some(checkpoint), listener);
    save(floor, checkpoint, listener).and(outcome)
}

fn run_to_the_end(
    floor: &mut impl Stepper,
    mut itinerary: Itinerary<'_>,
    mut checkpoint: Option<&mut Checkpoint>,
    listener: &mut impl Listener,
) -> Result<()> {
    let mut last_save = Instant::now();
    while let Some(counts) = itinerary.step(floor)? {
        if let Some(checkpoint) = &mut checkpoint {
            checkpoint.record(counts);
        }
        if !counts.is_empty() {
            listener.counts(counts)?;
        }
        listener.progress(floor.day(), itinerary.progress(floor.meter()));
        if let Some(checkpoint) = &checkpoint
            && (listener.wants_checkpoint() || last_save.elapsed() >= checkpoint.interval())
        {
            save(floor, checkpoint, listener)?;
            last_save = Instant::now();
        }
    }
    Ok(())
}

fn save(floor: &mut impl Stepper, checkpoint: &Checkpoint, listener: &mut impl Listener) -> Result<()> {
    if floor.save_checkpoint(checkpoint)? {
        listener.checkpoint_saved(floor.day());
    }
    Ok(())
}
