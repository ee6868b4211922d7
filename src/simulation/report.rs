//! A whole run that reports as it goes and keeps a checkpoint.

use std::io;
use std::time::Instant;

use super::{Checkpoint, Run, Simulation};
use crate::days::{Count, Days};
use crate::error::Result;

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
        let Some(checkpoint) = checkpoint else { return self.report_new(days, None, listener) };
        let (known, days_left) = checkpoint.split(days);
        if !known.is_empty() {
            listener.counts(&known)?;
        }
        let Some(days_left) = days_left else { return Ok(()) };
        let outcome = self.report_new(&days_left, Some(checkpoint), listener);
        checkpoint.save(self.state())?;
        listener.checkpoint_saved(self.day());
        outcome
    }

    fn report_new(
        &mut self,
        days: &Days,
        mut checkpoint: Option<&mut Checkpoint>,
        listener: &mut impl Listener,
    ) -> Result<()> {
        let mut last_save = Instant::now();
        let mut run = self.run(days)?;
        while let Some(counts) = run.step()? {
            if let Some(checkpoint) = &mut checkpoint {
                checkpoint.record(counts);
            }
            if !counts.is_empty() {
                listener.counts(counts)?;
            }
            listener.progress(&run);
            if let Some(checkpoint) = &checkpoint
                && (listener.wants_checkpoint() || last_save.elapsed() >= checkpoint.interval())
            {
                checkpoint.save(run.simulation().state())?;
                listener.checkpoint_saved(run.simulation().day());
                last_save = Instant::now();
            }
        }
        Ok(())
    }
}
