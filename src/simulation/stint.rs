//! What a simulation has done, for the record.

use std::time::Duration;

use itertools::Itertools;

use super::Simulation;
use crate::format::Stint;
use crate::support::provenance::Provenance;

impl Simulation {
    /// What the simulation has done since it was made, or since it last loaded a floor.
    pub fn stint(&self) -> Stint {
        let ranks = self.ranks();
        let mut adapters = ranks.iter().filter_map(|rank| Some(&rank.gpu.as_ref()?.name)).unique().peekable();
        Stint {
            first_day: self.meter.first_day,
            last_day: self.day(),
            time: self.run_time(),
            cpu_time: ranks.iter().map(|rank| rank.cpu_time).sum::<Duration>().saturating_sub(self.cpu_time_before),
            cell_updates: self.cell_updates(),
            kernel: ranks.iter().map(|rank| rank.kernel.name()).unique().join(", "),
            threads: ranks.iter().map(|rank| rank.threads).sum(),
            ranks: ranks.len(),
            adapter: adapters.peek().is_some().then(|| adapters.join(", ")),
            provenance: Provenance::here(),
        }
    }
}
