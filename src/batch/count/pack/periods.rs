//! Finds the floors of a pack that repeat.

use itertools::Itertools;

use super::{DAYS_BETWEEN_REVIEWS, PackResults, PackRun};
use crate::batch::count::cost::COMMON_PERIOD;
use crate::stencil::sweep::NoRoom;
use crate::support::days::{Count, Days};

/// The counts of this many days in a row tell a torus's day from any other on which it has other tiles.
const TELLING_DAYS: u32 = 16;

impl PackRun<'_> {
    /// Takes the pack through [`COMMON_PERIOD`] days, which must end before the last of `days`. A floor that then has the
    /// same tiles again goes through those days for ever, so they give all its later results.
    pub(super) fn finish_settled(&mut self, days: &Days, results: &mut PackResults) -> Result<(), NoRoom> {
        let before = self.pack.copy()?;
        let (first_day, days_done) = (results.day, results.summaries[0].counts.len());
        for summary in &mut results.summaries {
            summary.counts.extend(days.iter().skip(days_done).map(|day| Count { day, black: 0 }));
            summary.digests.resize(if self.request.wants_digests { days.count() } else { 0 }, 0);
        }
        let later = days.iter().enumerate().skip(days_done);
        let by_offset = later.into_group_map_by(|(_, day)| (day - first_day - 1) % COMMON_PERIOD + 1);
        for (offset, alike) in by_offset.into_iter().sorted_by_key(|&(offset, _)| offset) {
            self.step_to(first_day + offset, results)?;
            self.fill_in(&alike, results)?;
        }
        self.step_to(first_day + COMMON_PERIOD, results)?;
        results.is_settled = self.pack.is_each_as_in(&before);
        Ok(())
    }

    fn step_to(&mut self, day: u64, results: &mut PackResults) -> Result<(), NoRoom> {
        while results.day < day {
            results.day += self.pack.step(day - results.day)?;
        }
        Ok(())
    }

    /// Gives the pack's present results to these `days`, each of which comes with its place in the summaries.
    fn fill_in(&mut self, days: &[(usize, u64)], results: &mut PackResults) -> Result<(), NoRoom> {
        for (summary, &black) in results.summaries.iter_mut().zip(self.pack.counts()) {
            days.iter().for_each(|&(place, _)| summary.counts[place].black = black.into());
        }
        self.pack.for_each_floor(
            |_| self.request.wants_digests,
            |floor, tiles| {
                days.iter().for_each(|&(place, day)| results.summaries[floor].digests[place] = tiles.digest(day))
            },
        )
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
