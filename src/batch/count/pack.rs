//! Takes the floors of one pack through their days, for as long as that is faster than counting them one by one.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::cost::{CostModel, Prospect};
use crate::batch::outcome::{DayStats, Outcome, Summary};
use crate::batch::read::{Midway, SmallStart, Stage};
use crate::batch::request::Request;
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, SmallFloor, State};
use crate::stencil::sweep::{NoRoom, Pack};
use crate::support::days::{Count, Days};
use crate::support::memory::with_room;

/// A multiple of the commonest periods, so that a floor that repeats has the same count at each review.
const DAYS_BETWEEN_REVIEWS: u64 = 60;

/// Floors that fall apart into debris show it early.
const DAYS_TO_FIRST_REVIEW: u64 = 16;

/// The counts of this many reviews are kept, to notice floors whose period does not divide the days between two.
const KEPT_REVIEWS: usize = 8;

/// Floors leave their pack once each has used one part in this many of its time limit. Each then gets the whole limit
/// anew.
const SHARE_OF_TIME_LIMIT: u32 = 4;

pub(super) struct PackRun<'a> {
    pub request: &'a Request<'a>,
    pub engine: &'a Engine,
    pub pack: &'a mut Pack,
    pub cost: CostModel,
    /// Hears the share of the days that are done.
    pub progress: &'a dyn Fn(f64),
}

/// What has been found of all floors so far.
struct PackResults {
    day: u64,
    summaries: Vec<Summary>,
    /// The counts of all floors at the last reviews. If periods are wanted, it has those of every day instead.
    earlier_counts: Vec<Vec<u32>>,
    started: Instant,
}

impl PackResults {
    fn time_of_each(&self) -> Duration {
        self.started.elapsed() / self.summaries.len() as u32
    }

    fn has_had(&self, floor: usize, black: u32) -> bool {
        self.earlier_counts.iter().any(|counts| counts[floor] == black)
    }
}

impl PackRun<'_> {
    /// Returns the stage that each of `starts` has reached. They all have one rule and day. It fails only if it is
    /// cancelled.
    pub fn count(&mut self, starts: Vec<SmallStart>) -> Result<Vec<Stage>> {
        let days = self.request.days_from(starts[0].day);
        let summaries = vec![Summary::default(); starts.len()];
        let mut results =
            PackResults { day: starts[0].day, summaries, earlier_counts: Vec::new(), started: Instant::now() };
        if let Ok(true) = self.advance(&starts, &days, &mut results) {
            return Ok(self.finish(starts, &days, results));
        }
        self.engine.cancel.check()?;
        // The search for a period needs the start.
        if results.day == starts[0].day || self.request.wants_stats {
            return Ok(starts.into_iter().map(Stage::Small).collect());
        }
        Ok(self.hand_over(starts, &days, results))
    }

    /// Returns whether the pack has reached the last day. In any case, `results` are whole up to their day.
    fn advance(&mut self, starts: &[SmallStart], days: &Days, results: &mut PackResults) -> Result<bool, NoRoom> {
        for summary in &mut results.summaries {
            summary.counts = with_room(days.count() as u64)?;
        }
        self.pack.fill(&starts.iter().map(|start| (&start.floor, start.extent)).collect_vec(), self.cost.rule)?;
        let first_day = results.day;
        let mut next_review = first_day + DAYS_TO_FIRST_REVIEW;
        for wanted_day in days.iter() {
            while results.day < wanted_day {
                if self.engine.cancel.check().is_err() {
                    return Ok(false);
                }
                if results.day >= next_review {
                    next_review = results.day + DAYS_BETWEEN_REVIEWS;
                    if !self.review(days.last(), results) {
                        return Ok(false);
                    }
                    (self.progress)((results.day - first_day) as f64 / (days.last() - first_day) as f64);
                }
                let mut stop_day = wanted_day.min(next_review);
                if self.request.wants_stats {
                    results.earlier_counts.push(self.pack.counts().to_vec());
                    stop_day = results.day + 1;
                }
                results.day += self.pack.step(stop_day - results.day)?;
            }
            self.note_day(starts, results)?;
        }
        Ok(true)
    }

    fn note_day(&mut self, starts: &[SmallStart], results: &mut PackResults) -> Result<(), NoRoom> {
        let (day, time) = (results.day, results.time_of_each());
        let Request { wants_digests, wants_stats, .. } = *self.request;
        if wants_digests || wants_stats {
            self.pack.for_each_floor(|floor, tiles| {
                let Summary { digests, stats, .. } = &mut results.summaries[floor];
                digests.extend(wants_digests.then(|| tiles.digest(day)));
                stats.extend(
                    wants_stats.then(|| DayStats { extent: tiles.extent(), time: starts[floor].reading_time + time }),
                );
            })?;
        }
        for (summary, &black) in results.summaries.iter_mut().zip(self.pack.counts()) {
            summary.counts.push(Count { day, black: black.into() });
        }
        Ok(())
    }

    /// Whether the floors should stay together.
    fn review(&mut self, last_day: u64, results: &mut PackResults) -> bool {
        if self.request.limits.time.is_some_and(|limit| results.time_of_each() > limit / SHARE_OF_TIME_LIMIT) {
            return false;
        }
        let cells = self.pack.cells();
        let counts = self.pack.counts().to_vec();
        let max_black = counts.iter().copied().max().unwrap_or(0);
        let prospect = |(floor, &black): (usize, &u32)| Prospect {
            area: Prospect::area_of(black, max_black, cells),
            seems_to_repeat: results.has_had(floor, black),
        };
        let pays = self.cost.pays(cells as f64, last_day - results.day, counts.iter().enumerate().map(prospect));
        if !self.request.wants_stats {
            results.earlier_counts.insert(0, counts);
            results.earlier_counts.truncate(KEPT_REVIEWS);
        }
        pays
    }

    fn finish(&mut self, starts: Vec<SmallStart>, days: &Days, mut results: PackResults) -> Vec<Stage> {
        let time = results.time_of_each();
        let summaries = std::mem::take(&mut results.summaries);
        let stage = |(floor, (start, summary)): (usize, (SmallStart, Summary))| {
            let black = summary.counts.last().map_or(0, |last| last.black as u32);
            // A floor whose count is new has not repeated. Any other must be searched by itself.
            if self.request.wants_stats && (black == 0 || results.has_had(floor, black)) {
                return Stage::Small(start);
            }
            self.done(start, summary, days, time)
        };
        starts.into_iter().zip(summaries).enumerate().map(stage).collect()
    }

    fn done(&self, start: SmallStart, summary: Summary, days: &Days, time: Duration) -> Stage {
        let outcome = Outcome {
            summary: Summary { notes: start.notes, ..summary },
            was_read: true,
            was_in_pack: true,
            ..Outcome::default()
        };
        if let Some((journal, key)) = self.request.journal.zip(start.key) {
            journal.add(key, self.request.wanted(days), days, &outcome, time);
        }
        Stage::Done(outcome)
    }

    /// Takes the floors out of the pack, to go on by themselves. A floor that has died out is done, and one for which
    /// there is no room starts again.
    fn hand_over(&mut self, starts: Vec<SmallStart>, days: &Days, results: PackResults) -> Vec<Stage> {
        let (today, time) = (results.day, results.time_of_each());
        let mut floors = starts.iter().map(|_| None).collect_vec();
        let budget = &self.engine.budget;
        // The heap keeps the memory that these floors take, and later packs could not have it. So they get at most
        // half.
        if budget.reserved() < budget.limit() / 2 {
            let _ = self.pack.for_each_floor(|floor, tiles| floors[floor] = tiles.to_floor(self.engine).ok());
        }
        let stage = |(start, mut summary, floor): (SmallStart, Summary, Option<Floor>)| match floor {
            Some(floor) if floor.is_empty() => {
                let white = SmallFloor::Words(Box::default());
                for day in days.iter().skip(summary.counts.len()) {
                    summary.counts.push(Count { day, black: 0 });
                    summary.digests.extend(self.request.wants_digests.then(|| white.digest(day)));
                }
                self.done(start, summary, days, time)
            }
            Some(floor) => Stage::LeftPack(Box::new(Midway {
                state: State::new(floor, start.rule, today),
                first_day: start.day,
                key: start.key,
                summary: Summary { notes: start.notes, ..summary },
            })),
            None => Stage::Small(start),
        };
        itertools::izip!(starts, results.summaries, floors).map(stage).collect()
    }
}
