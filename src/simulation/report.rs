//! A whole run that reports as it goes and keeps a checkpoint.

use std::io;
use std::time::Instant;

use itertools::Itertools;

use super::{Checkpoint, Present, Run, Simulation};
use crate::days::{Count, Days};
use crate::error::Result;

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
        let Some(checkpoint) = checkpoint else { return run_to_the_end(self.run(days)?, None, listener) };
        for known in &checkpoint.known(days).chunks(COUNTS_AT_ONCE) {
            let known = known.collect_vec();
            if listener.wants_floors() && known.last().is_some_and(|last| last.day == self.day()) {
                listener.floor(&mut self.floor())?;
            }
            listener.counts(&known)?;
        }
        let Some(next_day) = days.iter().nth(checkpoint.known(days).count()) else { return Ok(()) };
        let mut run = Run::through(self, days, next_day)?;
        if let Some(origin) = checkpoint.origin {
            run = run.resumed(origin);
        }
        checkpoint.prepare(run.simulation().day(), days, &run.simulation().engine.budget)?;
        let outcome = run_to_the_end(run, Some(checkpoint), listener);
        save(self.floor(), checkpoint, listener).and(outcome)
    }
}

fn run_to_the_end(run: Run<'_>, mut checkpoint: Option<&mut Checkpoint>, listener: &mut impl Listener) -> Result<()> {
    let mut last_save = Instant::now();
    let wants_floors = listener.wants_floors();
    let mut run = if wants_floors { run.pausing() } else { run };
    while let Some(counts) = run.step()? {
        if !counts.is_empty() {
            if wants_floors {
                listener.floor(&mut run.floor())?;
            }
            if let Some(checkpoint) = &mut checkpoint {
                checkpoint.record(run.counts());
            }
            listener.counts(run.counts())?;
        }
        listener.progress(run.simulation().day(), run.progress());
        if let Some(checkpoint) = &checkpoint
            && (listener.wants_checkpoint() || last_save.elapsed() >= checkpoint.interval)
        {
            save(run.floor(), checkpoint, listener)?;
            last_save = Instant::now();
        }
    }
    Ok(())
}

fn save(mut floor: Present<'_>, checkpoint: &Checkpoint, listener: &mut impl Listener) -> Result<()> {
    floor.save_to(checkpoint)?;
    listener.checkpoint_saved(floor.day());
    Ok(())
}
