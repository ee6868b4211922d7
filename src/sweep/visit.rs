//! What one call of the sweep is to do.

use crate::engine::Tuning;
use crate::floor::Patch;
use crate::geometry::{Torus, Window};
use crate::kernel::{Logic, MOST_DAYS, Stack, Tally};

/// The shortest visit. Loading, storing and surveying a floor cost as much as several days, and
/// longer visits sweep more white padding.
const LEAST_VISIT_DAYS: usize = 24;

const STRETCHED_VISITS: u64 = 4;

/// Some days of the tiles that a floor owns.
///
/// The tiles within `days` of those are its halo: they are read, but neither counted nor kept.
/// Whoever owns only some rows of a floor adds the others that it needs before each visit. Across
/// the edges of a torus, the sweep copies them itself.
#[derive(Clone, Debug)]
pub(crate) struct Visit {
    /// From 1 to [`MOST_DAYS`].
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

/// How many days of those that are left a visit should last, where the largest patch has this `side`.
pub(crate) fn visit_days(side: u64, days_left: u64, tuning: &Tuning) -> usize {
    // Halo and padding grow with the days, and the share of loading and storing shrinks.
    let best = (side.isqrt() as usize).next_multiple_of(4).clamp(LEAST_VISIT_DAYS, MOST_DAYS) as u64;
    // A last visit of a few days costs nearly as much as a whole one, so the ones before it stretch.
    let visits = ((days_left + best / 2) / best).max(days_left.div_ceil(MOST_DAYS as u64));
    let days = if visits <= STRETCHED_VISITS { days_left.div_ceil(visits) } else { best };
    tuning.visit_days.map_or(days, |days| days_left.min(days as u64)) as usize
}
