//! A whole run that reports as it goes and keeps a checkpoint.

use std::io;
use std::time::Instant;

use itertools::Itertools;

use super::{Checkpoint, Run, Simulation};
use crate::days::{Count, Days};
use crate::error::Result;

/// How many of a checkpoint's counts a listener is told at a time.
const COUNTS_AT_ONCE: usize = 4096;

/// Hears how [`Simulation::report`] is getting on, on the thread that called it.
pub trait Listener {
    /// The next counts, in order. An error ends the run.
    fn counts(&mut self, counts: &[Count]) -> io::Result<()>;

    /// Called after every step, with the day reached and the share that is [done](Run::progress).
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
        let Some(checkpoint) = checkpoint else { return self.run(days)?.report(None, listener) };
        let Some(next_day) = checkpoint.replay(days, listener)? else { return Ok(()) };
        self.sweep.state().check_not_passed(next_day)?;
        checkpoint.make_room(days, &self.engine.budget)?;
        Run::new(self, days, next_day).report(Some(checkpoint), listener)
    }
}

impl Checkpoint {
    /// Tells `listener` the counts that it holds, and returns the first of `days` after those.
    pub(crate) fn replay(&self, days: &Days, listener: &mut impl Listener) -> Result<Option<u64>> {
        for known in &self.known(days).chunks(COUNTS_AT_ONCE) {
            listener.counts(&known.collect_vec())?;
        }
        Ok(days.iter().nth(self.known(days).count()))
    }
}

/// A run in one process or in many.
pub(crate) trait Running: Sized {
    /// As [`Run::step`].
    fn step(&mut self) -> Result<Option<&[Count]>>;
    fn day_and_progress(&self) -> (u64, f64);
    /// Returns whether there was a whole floor to save.
    fn save(&mut self, checkpoint: &Checkpoint) -> Result<bool>;

    fn report(mut self, mut checkpoint: Option<&mut Checkpoint>, listener: &mut impl Listener) -> Result<()> {
        let save = |run: &mut Self, checkpoint: &Checkpoint, listener: &mut dyn Listener| {
            run.save(checkpoint).map(|is_saved| {
                if is_saved {
                    listener.checkpoint_saved(run.day_and_progress().0);
                }
            })
        };
        let mut last_save = Instant::now();
        let mut run_to_the_end = || {
            while let Some(counts) = self.step()? {
                if let Some(checkpoint) = &mut checkpoint {
                    checkpoint.record(counts);
                }
                if !counts.is_empty() {
                    listener.counts(counts)?;
                }
                let (day, done) = self.day_and_progress();
                listener.progress(day, done);
                if let Some(checkpoint) = &checkpoint
                    && (listener.wants_checkpoint() || last_save.elapsed() >= checkpoint.interval())
                {
                    save(&mut self, checkpoint, listener)?;
                    last_save = Instant::now();
                }
            }
            Ok(())
        };
        let outcome = run_to_the_end();
        checkpoint.map_or(Ok(()), |checkpoint| save(&mut self, checkpoint, listener)).and(outcome)
    }
}

impl Running for Run<'_> {
    fn step(&mut self) -> Result<Option<&[Count]>> {
        Run::step(self)
    }

    fn day_and_progress(&self) -> (u64, f64) {
        (self.simulation().day(), self.progress())
    }

    fn save(&mut self, checkpoint: &Checkpoint) -> Result<bool> {
        self.show_rest();
        checkpoint.save(self.simulation().state()).map(|()| true)
    }
}
