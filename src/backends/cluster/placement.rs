//! When a floor is shared among the ranks, and when the leader has it alone.
//!
//! Only the leader can find that a floor repeats. So it keeps a large floor for a trial before sharing it.

use super::leader::Leader;
use crate::backends::{Demand, Placement, SharedFloor};
use crate::error::Result;

/// A shared floor goes back to the leader when it is this many times smaller than one that is shared out.
const SHRUNK: u64 = 4;

/// A trial lasts this share of the time that the whole run would take on all ranks, should the floor never grow.
const TRIAL_SHARE: f64 = 1.0 / 16.0;

/// A trial lasts at most this many cell updates: some seconds, or a minute for small patches.
const MAX_TRIAL_WORK: f64 = 5e11;

/// In fewer days than this, hardly any repeat is found.
const MIN_TRIAL_DAYS: f64 = 128.0;

#[derive(Debug, Default)]
pub(super) struct Trial {
    /// The [`Demand::work_at_restart`] of the floor that is on trial.
    floor: f64,
    /// The cell updates at which the trial ends, once it has begun.
    end: Option<f64>,
}

impl Trial {
    /// Whether the leader should have the floor for now. It begins the trial if one is worth having.
    fn is_on(&mut self, demand: Demand, ranks: usize) -> bool {
        let length = (demand.cells * demand.days_left as f64 / ranks as f64 * TRIAL_SHARE).min(MAX_TRIAL_WORK);
        if self.end.is_none() && length >= MIN_TRIAL_DAYS * demand.cells {
            self.end = Some(demand.work + length);
        }
        self.end.is_some_and(|end| demand.work < end)
    }

    fn give_up(&mut self) {
        self.end = Some(0.0);
    }
}

impl Leader {
    pub(super) fn choose_placement(&mut self, demand: Demand) -> Result<Placement> {
        let (ranks, max_words) = (self.rank.team.ranks, self.rank.tuning.shared_words);
        if self.trial.floor != demand.work_at_restart {
            self.trial = Trial { floor: demand.work_at_restart, end: None };
        }
        if ranks == 1 || demand.is_out_of_memory && self.is_shared {
            return Ok(Placement::Unchanged);
        }
        if demand.is_out_of_memory {
            self.trial.give_up();
            return Ok(Placement::ShareOut);
        }
        let words = if self.is_shared { self.rank.census.words() } else { demand.local_words };
        if words <= max_words / SHRUNK {
            self.trial.end = None;
            return if self.is_shared { self.take_back().map(Placement::TakenBack) } else { Ok(Placement::Unchanged) };
        }
        if !self.is_shared {
            let is_due = words > max_words && !self.trial.is_on(demand, ranks);
            return Ok(if is_due { Placement::ShareOut } else { Placement::Unchanged });
        }
        // The leader needs room for the floor, its back buffer and a copy of both.
        if self.rank.engine.budget.allows(4 * 8 * words) && self.trial.is_on(demand, ranks) {
            match self.take_back() {
                Ok(state) => return Ok(Placement::TakenBack(state)),
                Err(_) => self.trial.give_up(),
            }
        }
        Ok(Placement::Unchanged)
    }
}
