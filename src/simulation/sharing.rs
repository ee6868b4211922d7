//! A simulation over the ranks of an MPI job: when its floor is shared, and when the leader has it alone.

use super::Simulation;
use super::swept::Swept;
use crate::backends::cluster::{Leader, RankStats};
use crate::error::Result;
use crate::support::options::Options;

/// A shared floor goes back to the leader when it is this many times smaller than one that is shared out.
const SHRUNK: u64 = 4;

/// Only the leader finds repeats. So before a floor is shared, it keeps it for this share of the time that
/// the whole run would take on all ranks, should the floor never grow.
const TRIAL_SHARE: f64 = 1.0 / 16.0;

/// A trial lasts at most this many cell updates: some seconds, or a minute for small patches.
const MAX_TRIAL_WORK: f64 = 5e11;

/// In fewer days than this, hardly any repeat is found.
const MIN_TRIAL_DAYS: f64 = 128.0;

impl Simulation {
    /// Starts MPI, which a process can do once, with a white floor; see [`cluster`](crate::cluster). All ranks must
    /// have this version of hexfloor and the same `arguments`, which may be anything that says what the job is. The
    /// thread that has called this must be the one to drop the simulation.
    ///
    /// [`Options::threads`] is for each rank, and [`Options::memory_limit`] for each machine. The
    /// ranks on a machine share its cores, its GPUs and that memory.
    pub fn join(arguments: &[u8], options: &Options) -> Result<Option<Simulation>> {
        Ok(Leader::join(arguments, options)?.map(|leader| Simulation::of_leader(leader, options)))
    }

    pub(crate) fn of_leader(leader: Leader, options: &Options) -> Simulation {
        let engine = leader.engine();
        Simulation { given_rule: options.rule, ..Simulation::of(Swept::Ranks(Box::new(leader)), engine) }
    }

    /// What each rank has done. Without a [job](Simulation::join), this process is the only one.
    pub fn ranks(&self) -> Vec<RankStats> {
        let alone = || vec![RankStats::here(self.sweep().swept_cells(), &self.engine)];
        self.swept.leader().map_or_else(alone, Leader::stats)
    }

    /// The CPUs, over all machines, that the job could use if its ranks were not bound to others.
    pub fn unused_cpus(&self) -> usize {
        self.swept.leader().map_or(0, |leader| leader.unused_cpus)
    }

    #[cfg(test)]
    pub(crate) fn shared(&self) -> Option<&Leader> {
        self.swept.shared()
    }

    /// Before a step on the way to `last_day`.
    pub(super) fn share_out_or_take_back(&mut self, last_day: u64) -> Result<()> {
        let Some(leader) = self.swept.leader_mut() else { return Ok(()) };
        leader.check_cancelled()?;
        let (words, ranks) = (leader.words(), leader.ranks());
        let max_words = self.engine.tuning.shared_words;
        if words <= max_words / SHRUNK {
            self.trial_end = None;
            return self.take_back();
        }
        if self.swept.shared().is_none() {
            let is_due = ranks > 1 && words > max_words && !self.is_on_trial(last_day, ranks);
            return if is_due { self.share_out() } else { Ok(()) };
        }
        // With its second buffer and a copy of both.
        let fits_leader = self.engine.budget.allows(4 * 8 * words);
        // If the leader has no room after all, the floor stays shared.
        if fits_leader && self.is_on_trial(last_day, ranks) && self.take_back().is_err() {
            self.trial_end = Some(0.0);
        }
        Ok(())
    }

    /// Whether a large floor should be the leader's for now, in case it repeats.
    fn is_on_trial(&mut self, last_day: u64, ranks: usize) -> bool {
        let cells = self.swept.footprint().cells;
        let length = (cells * (last_day - self.day()) as f64 / ranks as f64 * TRIAL_SHARE).min(MAX_TRIAL_WORK);
        if self.trial_end.is_none() && length >= MIN_TRIAL_DAYS * cells {
            self.trial_end = Some(self.meter.work + length);
        }
        self.trial_end.is_some_and(|end| self.meter.work < end)
    }

    /// Where this process has run out of memory. Returns whether other ranks now help with theirs.
    pub(super) fn share_out_for_room(&mut self) -> Result<bool> {
        if self.swept.leader().is_none_or(|leader| leader.is_shared() || leader.ranks() == 1) {
            return Ok(false);
        }
        self.trial_end = Some(0.0);
        self.share_out().map(|()| true)
    }

    fn share_out(&mut self) -> Result<()> {
        self.wake_all().map_err(Leader::blame)?;
        self.swept.leader_mut().map_or(Ok(()), Leader::share_out)
    }

    /// Brings all tiles to this process.
    pub(super) fn take_back(&mut self) -> Result<()> {
        self.swept.shared_mut().map_or(Ok(()), Leader::take_back)
    }
}
