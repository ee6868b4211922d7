//! What one call of the sweep is to do.

use crate::engine::Tuning;
use crate::floor::Patch;
use crate::geometry::Span;
use crate::kernel::{Logic, Stack, Tally};

/// Some days of the rows that a floor owns.
///
/// The `days` rows on either side of those are its halo: they are read, but neither counted nor
/// kept. Whoever owns only a part of a floor puts the halo's tiles there before each visit.
#[derive(Clone, Debug)]
pub(crate) struct Visit {
    /// From 1 to [`MOST_DAYS`](crate::kernel::MOST_DAYS).
    pub days: usize,
    /// How many days are known to follow, which says how much room to grow is worth having.
    pub days_after: u64,
    pub logic: Logic,
    pub owned_rows: Span,
    /// The days to count, all at 0.
    pub tally: Tally,
}

impl Visit {
    /// A visit of an endless floor, which owns every row, so that its halo is white.
    pub fn of_whole_floor(days: usize, logic: Logic, tally: Tally) -> Visit {
        Visit { days, days_after: u64::MAX, logic, owned_rows: Span::new(i64::MIN, i64::MAX), tally }
    }

    /// Whether `patch` is swept as a stack. Only blocks know of halos.
    pub(super) fn can_stack(&self, patch: &Patch, tuning: &Tuning) -> bool {
        let reach = patch.extent().grown(self.days);
        tuning.stacks && Stack::can_hold(reach) && self.owned_rows.contains(reach.r)
    }
}
