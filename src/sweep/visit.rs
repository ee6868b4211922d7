//! What one call of the sweep is to do.

use crate::engine::Tuning;
use crate::floor::Patch;
use crate::geometry::{Torus, Window};
use crate::kernel::{Logic, Stack, Tally};

/// Some days of the tiles that a floor owns.
///
/// The tiles within `days` of those are its halo: they are read, but neither counted nor kept.
/// Whoever owns only some rows of a floor adds the others that it needs before each visit. Across
/// the edges of a torus, the sweep copies them itself.
#[derive(Clone, Debug)]
pub(crate) struct Visit {
    /// From 1 to [`MOST_DAYS`](crate::kernel::MOST_DAYS).
    pub days: usize,
    /// How many days are known to follow, which says how much room to grow is worth having.
    pub days_after: u64,
    pub logic: Logic,
    pub owned: Window,
    /// The days to count, all at 0.
    pub tally: Tally,
}

impl Visit {
    pub fn of_whole_floor(days: usize, logic: Logic, torus: Option<Torus>, tally: Tally) -> Visit {
        Visit { days, days_after: u64::MAX, logic, owned: torus.map_or(Window::ENDLESS, Torus::window), tally }
    }

    /// Whether `patch` is swept as a stack. Only blocks know of halos.
    pub(super) fn can_stack(&self, patch: &Patch, tuning: &Tuning) -> bool {
        let reach = patch.extent().grown(self.days);
        tuning.stacks && Stack::can_hold(reach) && self.owned.contains(reach.window())
    }
}
