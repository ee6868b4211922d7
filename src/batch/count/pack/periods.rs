//! Finds the floors of a pack that repeat.

use super::{DAYS_BETWEEN_REVIEWS, PackResults, PackRun};

/// The counts of this many days in a row tell a torus's day from any other on which it has other tiles.
const TELLING_DAYS: u32 = 16;

impl PackRun<'_> {
    /// Whether periods are wanted of endless floors. One whose last count is new has not repeated.
    pub(super) fn keeps_every_count(&self) -> bool {
        self.request.wants_stats && self.cost.rule.torus().is_none()
    }

    /// For each floor, whether its period is wanted and it may have repeated in the `days` so far. Such a floor must be
    /// searched by itself. `None` if the pack is cancelled or runs out of time.
    pub(super) fn may_have_repeated(&mut self, days: u64, results: &PackResults) -> Option<Vec<bool>> {
        if !self.request.wants_stats {
            return Some(vec![false; results.summaries.len()]);
        }
        if self.cost.rule.torus().is_some() {
            return self.do_counts_come_again(days, results);
        }
        let counts = self.pack.counts().iter().enumerate();
        Some(counts.map(|(floor, &black)| black == 0 || results.has_had(floor, black)).collect())
    }

    /// Hardly any count of a torus is new. But one that has repeated goes on doing so, and the counts of its next
    /// [`TELLING_DAYS`] then come again within as many `days` as it has had. This takes the pack that much further.
    fn do_counts_come_again(&mut self, days: u64, results: &PackResults) -> Option<Vec<bool>> {
        let mut comes_again: Vec<bool> = self.pack.counts().iter().map(|&black| black == 0).collect();
        // A hash of each floor's last counts, out of which the older ones are shifted.
        let mut latest = vec![0u64; comes_again.len()];
        let mut first = Vec::new();
        for day in 1..=days + u64::from(TELLING_DAYS) {
            for (hash, &black) in latest.iter_mut().zip(self.pack.counts()) {
                *hash = (*hash << (u64::BITS / TELLING_DAYS)).wrapping_add(black.into());
            }
            for (comes_again, latest, first) in itertools::izip!(&mut comes_again, &latest, &first) {
                *comes_again |= latest == first;
            }
            if day == u64::from(TELLING_DAYS) {
                first.clone_from(&latest);
            }
            if day % DAYS_BETWEEN_REVIEWS == 0 {
                if self.engine.cancel.check().is_err() || self.is_out_of_time(results) {
                    return None;
                }
                if !comes_again.contains(&false) {
                    break;
                }
            }
            self.pack.step(1).ok()?;
        }
        Some(comes_again)
    }
}
