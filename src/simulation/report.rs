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

    /// Called after every step.
    fn progress(&mut self, _run: &Run<'_>) {}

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
        for known in &checkpoint.known(days).chunks(COUNTS_AT_ONCE) {
            listener.counts(&known.collect_vec())?;
        }
        let Some(next_day) = days.iter().nth(checkpoint.known(days).count()) else { return Ok(()) };
        self.state().check_not_passed(next_day)?;
        let whole_budget = self.engine.budget.clone();
        self.engine.budget = whole_budget.less(checkpoint.make_room(days, &whole_budget)?);
        let outcome = Run::new(self, days, next_day).report(Some(checkpoint), listener);
        self.engine.budget = whole_budget;
        checkpoint.save(self.state())?;
        listener.checkpoint_saved(self.day());
        outcome
    }
}

impl Run<'_> {
    fn report(mut self, mut checkpoint: Option<&mut Checkpoint>, listener: &mut impl Listener) -> Result<()> {
        let mut last_save = Instant::now();
        while let Some(counts) = self.step()? {
            if let Some(checkpoint) = &mut checkpoint {
                checkpoint.record(counts);
            }
            if !counts.is_empty() {
                listener.counts(counts)?;
            }
            listener.progress(&self);
            if let Some(checkpoint) = &checkpoint
                && (listener.wants_checkpoint() || last_save.elapsed() >= checkpoint.interval())
            {
                checkpoint.save(self.simulation().state())?;
                listener.checkpoint_saved(self.simulation().day());
                last_save = Instant::now();
            }
        }
        Ok(())
    }
}
