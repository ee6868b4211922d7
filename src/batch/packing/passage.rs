//! One pack's floors on their way through the days.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::worth::{CostModel, Prospect};
use super::{Slot, Start};
use crate::batch::outcome::{DayStats, Outcome, Summary};
use crate::batch::task::{Begun, Task};
use crate::error::{ErrorKind, Result};
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, SmallFloor, State};
use crate::stencil::sweep::Pack;
use crate::support::days::{Count, Days};
use crate::support::memory::with_room;

/// A multiple of the commonest periods, so that a floor that repeats has the same count at each review.
const DAYS_BETWEEN_REVIEWS: u64 = 60;

/// Floors that fall apart into debris show it early.
const DAYS_TO_FIRST_REVIEW: u64 = 16;

/// Floors that are handed over sooner have not made up for the trouble.
pub(super) const GAINFUL_DAYS: u64 = 4 * DAYS_BETWEEN_REVIEWS;

/// The reviews whose counts are kept, for floors of other periods.
const KEPT_REVIEWS: usize = 8;

/// The floors of a pack may use this part of their time limit together. Then each has the whole of it by itself.
const SHARE_OF_TIME_LIMIT: u32 = 4;

pub(super) struct Passage<'a, 'b> {
    pub task: &'a Task<'a>,
    pub engine: &'a Engine,
    pub pack: &'a mut Pack<'b>,
    pub worth: CostModel,
    /// It is told the share of the days that are done.
    pub progress: &'a dyn Fn(f64),
}

/// What has been found of all floors so far.
struct Findings {
    day: u64,
    summaries: Vec<Summary>,
    /// The counts of all floors on the last reviews; or, for their periods, on all days.
    earlier_counts: Vec<Vec<u32>>,
    started: Instant,
}

impl Findings {
    fn time_of_each(&self) -> Duration {
        self.started.elapsed() / self.summaries.len() as u32
    }

    fn has_had(&self, floor: usize, black: u32) -> bool {
        self.earlier_counts.iter().any(|counts| counts[floor] == black)
    }
}

impl Passage<'_, '_> {
    /// Returns a slot for each of `starts`, which have one rule and day. It fails only if it is cancelled.
    pub fn run(&mut self, starts: Vec<Start>) -> Result<Vec<Slot>> {
        let days = self.task.days_from(starts[0].day);
        let summaries = vec![Summary::default(); starts.len()];
        let mut findings =
            Findings { day: starts[0].day, summaries, earlier_counts: Vec::new(), started: Instant::now() };
        match self.sweep(&starts, &days, &mut findings) {
            Ok(true) => Ok(self.finish(starts, &days, findings)),
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            // The search for a period needs the start.
            _ if findings.day == starts[0].day || self.task.wants_stats => {
                Ok(starts.into_iter().map(Slot::Read).collect())
            }
            _ => Ok(self.hand_over(starts, &days, findings)),
        }
    }

    /// Returns whether it has reached the last day. If not, `findings` are whole up to their day.
    fn sweep(&mut self, starts: &[Start], days: &Days, findings: &mut Findings) -> Result<bool> {
        for summary in &mut findings.summaries {
            summary.counts = with_room(days.count() as u64)?;
        }
        self.pack.fill(&starts.iter().map(|start| (&start.floor, start.extent)).collect_vec(), self.worth.rule)?;
        let first_day = findings.day;
        let mut next_review = first_day + DAYS_TO_FIRST_REVIEW;
        for wanted_day in days.iter() {
            while findings.day < wanted_day {
                self.engine.cancel.check()?;
                if findings.day >= next_review {
                    next_review = findings.day + DAYS_BETWEEN_REVIEWS;
                    if !self.review(days.last(), findings) {
                        return Ok(false);
                    }
                    (self.progress)((findings.day - first_day) as f64 / (days.last() - first_day) as f64);
                }
                let mut stop_day = wanted_day.min(next_review);
                if self.task.wants_stats {
                    findings.earlier_counts.push(self.pack.counts().to_vec());
                    stop_day = findings.day + 1;
                }
                findings.day += self.pack.step(stop_day - findings.day)?;
            }
            self.note_day(starts, findings)?;
        }
        Ok(true)
    }

    fn note_day(&mut self, starts: &[Start], findings: &mut Findings) -> Result<()> {
        let (day, time) = (findings.day, findings.time_of_each());
        let Task { wants_digests, wants_stats, .. } = *self.task;
        if wants_digests || wants_stats {
            self.pack.for_each_floor(|floor, tiles| {
                let Summary { digests, stats, .. } = &mut findings.summaries[floor];
                digests.extend(wants_digests.then(|| tiles.digest(day)));
                stats.extend(wants_stats.then(|| DayStats { extent: tiles.extent(), time: starts[floor].time + time }));
            })?;
        }
        for (summary, &black) in findings.summaries.iter_mut().zip(self.pack.counts()) {
            summary.counts.push(Count { day, black: black.into() });
        }
        Ok(())
    }

    /// Whether the floors should stay together.
    fn review(&mut self, last_day: u64, findings: &mut Findings) -> bool {
        if self.task.limits.time.is_some_and(|limit| findings.time_of_each() > limit / SHARE_OF_TIME_LIMIT) {
            return false;
        }
        let cells = self.pack.cells();
        let counts = self.pack.counts().to_vec();
        let max_black = counts.iter().copied().max().unwrap_or(0);
        let prospect = |(floor, &black): (usize, &u32)| Prospect {
            area: Prospect::area_of(black, max_black, cells),
            seems_to_repeat: findings.has_had(floor, black),
        };
        let pays = self.worth.pays(cells as f64, last_day - findings.day, counts.iter().enumerate().map(prospect));
        if !self.task.wants_stats {
            findings.earlier_counts.insert(0, counts);
            findings.earlier_counts.truncate(KEPT_REVIEWS);
        }
        pays
    }

    fn finish(&mut self, starts: Vec<Start>, days: &Days, mut findings: Findings) -> Vec<Slot> {
        let time = findings.time_of_each();
        let summaries = std::mem::take(&mut findings.summaries);
        let slot = |(floor, (start, summary)): (usize, (Start, Summary))| {
            let black = summary.counts.last().map_or(0, |last| last.black as u32);
            // A floor whose count is new has not repeated. Any other must be searched by itself.
            if self.task.wants_stats && (black == 0 || findings.has_had(floor, black)) {
                return Slot::Read(start);
            }
            self.done(start, summary, days, time)
        };
        starts.into_iter().zip(summaries).enumerate().map(slot).collect()
    }

    fn done(&self, start: Start, summary: Summary, days: &Days, time: Duration) -> Slot {
        let outcome =
            Outcome { summary: Summary { notes: start.notes, ..summary }, was_read: true, ..Outcome::default() };
        if let Some((journal, key)) = self.task.journal.zip(start.key) {
            journal.add(key, self.task.wanted(days), days, &outcome, time);
        }
        Slot::Done(outcome)
    }

    /// A floor that has died out needs no simulation. One for which there is no room starts again.
    fn hand_over(&mut self, starts: Vec<Start>, days: &Days, findings: Findings) -> Vec<Slot> {
        let (today, time) = (findings.day, findings.time_of_each());
        let mut floors = starts.iter().map(|_| None).collect_vec();
        let budget = &self.engine.budget;
        // The heap keeps what these floors take, so that the packs that follow could not have it.
        if budget.reserved() < budget.limit() / 2 {
            let _ = self.pack.for_each_floor(|floor, tiles| floors[floor] = tiles.to_floor(self.engine).ok());
        }
        let slot = |(start, mut summary, floor): (Start, Summary, Option<Floor>)| match floor {
            Some(floor) if floor.is_empty() => {
                let white = SmallFloor::Words(Box::default());
                for day in days.iter().skip(summary.counts.len()) {
                    summary.counts.push(Count { day, black: 0 });
                    summary.digests.extend(self.task.wants_digests.then(|| white.digest(day)));
                }
                self.done(start, summary, days, time)
            }
            Some(floor) => Slot::Begun(Box::new(Begun {
                state: State::new(floor, start.rule, today),
                first_day: start.day,
                key: start.key,
                summary: Summary { notes: start.notes, ..summary },
            })),
            None => Slot::Read(start),
        };
        itertools::izip!(starts, findings.summaries, floors).map(slot).collect()
    }
}
