//! What a checkpoint holds beyond a snapshot.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::log::{Entry, Log};
use crate::support::memory::Budget;
use crate::support::provenance::Provenance;

/// What one simulation has done of a run, from its start or a resume to its last save. Checkpoints hold these fields,
/// in this order. Its texts come from a file, so they may hold control characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stint {
    /// The day that it started from.
    pub first_day: u64,
    /// The day that it reached.
    pub last_day: u64,
    /// As [`Simulation::run_time`](crate::Simulation::run_time).
    pub time: Duration,
    /// The CPU time of all its threads and ranks, with reading, printing and saving.
    pub cpu_time: Duration,
    /// As [`Simulation::cell_updates`](crate::Simulation::cell_updates).
    pub cell_updates: u64,
    /// The name of its kernel, or the names of the ranks' kernels.
    pub kernel: String,
    /// The threads that it used, over all ranks.
    pub threads: usize,
    /// The number of MPI ranks, which is 1 without a job.
    pub ranks: usize,
    /// The name of the GPU, or of the ranks' GPUs.
    pub adapter: Option<String>,
    /// The build and the machine of rank 0, at the stint's end.
    pub provenance: Provenance,
}

/// What a checkpoint holds beyond a snapshot.
#[derive(Debug)]
pub struct History {
    pub(crate) start_digest: u128,
    pub(super) start_day: Option<u64>,
    pub(super) stints: Vec<Stint>,
    pub(crate) log: Log,
}

impl History {
    pub(crate) fn new(start_digest: u128, start_day: Option<u64>, budget: &Budget) -> History {
        History { start_digest, start_day, stints: Vec::new(), log: Log::new(budget) }
    }

    /// The [digest](crate::State::digest) of the floor that the run started from.
    pub fn start_digest(&self) -> u128 {
        self.start_digest
    }

    /// The day of that floor. A checkpoint that began as version 1 or 2 does not know it, and lacks its first stints.
    pub fn start_day(&self) -> Option<u64> {
        self.start_day
    }

    /// The stints in their order. Work that was lost after a stint's last save is in none of them.
    pub fn stints(&self) -> &[Stint] {
        &self.stints
    }

    /// What it has recorded of each wanted day, ascending.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let has_times =
            self.time_until(self.stints.last().map_or(self.start_day.unwrap_or(0), |last| last.last_day)).is_some();
        self.log.entries().map(move |entry| Entry { time: entry.time.filter(|_| has_times), ..entry })
    }

    /// The time of the stints from the start to `day`, if they cover just those days.
    pub fn time_until(&self, day: u64) -> Option<Duration> {
        let mut reached = self.start_day?;
        let mut time = Duration::ZERO;
        for stint in self.stints.iter().take_while(|stint| stint.first_day < day) {
            (stint.first_day == reached).then_some(())?;
            reached = stint.last_day;
            time = time.checked_add(stint.time)?;
        }
        (reached == day).then_some(time)
    }

    /// Adds the present stint, in place of what an earlier save recorded of it.
    pub(crate) fn add_stint(&mut self, stint: Stint) {
        if stint.first_day < stint.last_day {
            self.stints.retain(|earlier| earlier.first_day < stint.first_day);
            self.stints.push(stint);
        }
    }
}
