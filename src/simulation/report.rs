//! A whole run that reports as it goes and keeps a checkpoint.

use std::path::Path;
use std::time::Instant;
use std::{fmt, io};

use itertools::Itertools;

use super::run::Itinerary;
use super::step::Stepper;
use super::{Checkpoint, Simulation};
use crate::days::{Count, Days};
use crate::error::Result;
use crate::format::SaveNote;

/// How many of a checkpoint's counts a listener is told at a time.
const COUNTS_AT_ONCE: usize = 4096;

/// Hears how [`Simulation::report`] is getting on, on the thread that called it.
pub trait Listener {
    /// The next counts, in order. An error ends the run.
    fn counts(&mut self, counts: &[Count]) -> io::Result<()>;

    /// Asked once, before the run: whether it is to [pause](super::Run::pausing) for [`Listener::floor`].
    fn wants_floors(&self) -> bool {
        false
    }

    /// The floor of each day whose count comes next. Of the days that a checkpoint has recorded, only its own
    /// has one. After an error, the run ends without that count, so that a checkpoint comes back to it.
    fn floor(&mut self, _floor: &mut Present<'_>) -> Result<()> {
        Ok(())
    }

    /// Called after every step, with the day reached and the share that is [done](super::Run::progress).
    fn progress(&mut self, _day: u64, _done: f64) {}

    /// Asked after every step: whether to save the checkpoint before it is due.
    fn wants_checkpoint(&mut self) -> bool {
        false
    }

    /// The checkpoint now holds the floor of `day`.
    fn checkpoint_saved(&mut self, _day: u64) {}
}

/// The floor of the day that a run has reached, in one process or on a cluster.
pub struct Present<'a>(&'a mut dyn Stepper);

impl Present<'_> {
    /// The day that the floor shows.
    pub fn day(&self) -> u64 {
        self.0.day()
    }

    /// As [`State::digest`](crate::State::digest).
    pub fn digest(&mut self) -> Result<u128> {
        self.0.digest()
    }

    /// As [`State::save`](crate::State::save).
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<Option<SaveNote>> {
        self.0.save_floor(path.as_ref())
    }
}

impl fmt::Debug for Present<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Present").field("day", &self.day()).finish()
    }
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
        let known = known.collect_vec();
        if listener.wants_floors() && known.last().is_some_and(|last| last.day == floor.day()) {
            listener.floor(&mut Present(floor))?;
        }
        listener.counts(&known)?;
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
    let wants_floors = listener.wants_floors();
    itinerary.pauses = wants_floors;
    while let Some(counts) = itinerary.step(floor)? {
        if wants_floors && !counts.is_empty() {
            listener.floor(&mut Present(floor))?;
        }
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
