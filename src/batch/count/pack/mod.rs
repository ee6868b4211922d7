//! Takes the floors of one pack through their days, for as long as that is faster than counting them one by one.

mod periods;

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::cost::{COMMON_PERIOD, Cells, CostModel, DAYS_TO_FIND_PERIOD, DaysLeft, Prospect, Verdict};
use crate::batch::outcome::{DayStats, Outcome, Summary};
use crate::batch::read::{Midway, SmallStart, Stage};
use crate::batch::request::Request;
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, SmallFloor, State};
use crate::stencil::sweep::{NoRoom, Pack};
use crate::support::days::{Count, Days};
use crate::support::memory::with_room;

/// Most floors that repeat then have the same count at each review.
const DAYS_BETWEEN_REVIEWS: u64 = COMMON_PERIOD;

/// Floors that fall apart into debris show it early.
const DAYS_TO_FIRST_REVIEW: u64 = 16;

/// The counts of this many reviews are kept, to notice floors whose period does not divide the days between two.
const KEPT_REVIEWS: usize = 8;

/// A torus of up to this many tiles often has an earlier count by chance. So it seems to repeat only once it has had
/// one at [`KEPT_REVIEWS`] reviews in a row.
const MAX_CELLS_OF_SMALL_TORUS: u64 = 64 * 64;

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

/// Whether many floors have left their pack so soon that their own simulations, which still have to find their periods,
/// take about as long as they would have from the start.
pub(super) fn was_futile(reached: &[Stage]) -> bool {
    let has_gained_nothing = |stage: &&Stage| match stage {
        Stage::Done(_) => false,
        Stage::LeftPack(midway) => midway.state.day - midway.first_day <= DAYS_TO_FIND_PERIOD,
        _ => true,
    };
    3 * reached.iter().filter(has_gained_nothing).count() > reached.len()
}

/// What has been found of all floors so far.
struct PackResults {
    day: u64,
    summaries: Vec<Summary>,
    /// The counts of all floors at the last reviews, or else [on every day](CostModel::counts_every_day).
    earlier_counts: Vec<Vec<u32>>,
    /// For each floor, the reviews in a row at which it has had one of those counts.
    streaks: Vec<usize>,
    /// The tiles that the pack swept in a day at the last review.
    earlier_cells: Option<u64>,
    /// For each floor, whether it is known to repeat and its summary has all later days too.
    is_settled: Vec<bool>,
    started: Instant,
}

impl PackResults {
    fn new(day: u64, floors: usize) -> PackResults {
        PackResults {
            day,
            summaries: vec![Summary::default(); floors],
            earlier_counts: Vec::new(),
            streaks: vec![0; floors],
            earlier_cells: None,
            is_settled: vec![false; floors],
            started: Instant::now(),
        }
    }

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
        let day = starts[0].day;
        let mut results = PackResults::new(day, starts.len());
        if let Ok(true) = self.advance(&starts, &days, &mut results)
            && let Some(may_have_repeated) = self.may_have_repeated(results.day - day, &results)
        {
            return Ok(self.finish(starts, &days, results, may_have_repeated));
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
        let mut last_review = (first_day, self.pack.size());
        let mut next_review = first_day + DAYS_TO_FIRST_REVIEW;
        for wanted_day in days.iter() {
            while results.day < wanted_day {
                if self.engine.cancel.check().is_err() {
                    return Ok(false);
                }
                if results.day >= next_review {
                    next_review = results.day + DAYS_BETWEEN_REVIEWS;
                    match self.review(starts, days, results) {
                        Verdict::Stay => {}
                        Verdict::FinishSettled => return self.finish_settled(days, results).map(|()| false),
                        Verdict::Leave => return Ok(false),
                    }
                    let (earlier_day, earlier_size) =
                        std::mem::replace(&mut last_review, (results.day, self.pack.size()));
                    let times = (days.last() - results.day) as f64 / (results.day - earlier_day) as f64;
                    self.pack.expect_growth(earlier_size, times);
                    (self.progress)((results.day - first_day) as f64 / (days.last() - first_day) as f64);
                }
                let mut stop_day = wanted_day.min(next_review);
                if self.cost.counts_every_day() {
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
            self.pack.for_each_floor(
                |_| true,
                |floor, tiles| {
                    let Summary { digests, stats, .. } = &mut results.summaries[floor];
                    digests.extend(wants_digests.then(|| tiles.digest(day)));
                    stats.extend(
                        wants_stats
                            .then(|| DayStats { extent: tiles.extent(), time: starts[floor].reading_time + time }),
                    );
                },
            )?;
        }
        for (summary, &black) in results.summaries.iter_mut().zip(self.pack.counts()) {
            summary.counts.push(Count { day, black: black.into() });
        }
        Ok(())
    }

    fn review(&mut self, starts: &[SmallStart], days: &Days, results: &mut PackResults) -> Verdict {
        if self.is_out_of_time(results) {
            return Verdict::Leave;
        }
        let cells = self.pack.cells();
        let counts = self.pack.counts().to_vec();
        let max_black = counts.iter().copied().max().unwrap_or(0);
        for (floor, &black) in counts.iter().enumerate() {
            results.streaks[floor] = if results.has_had(floor, black) { results.streaks[floor] + 1 } else { 0 };
        }
        let is_small_torus = self.cost.rule.torus().is_some() && cells <= MAX_CELLS_OF_SMALL_TORUS;
        let min_streak = if is_small_torus { KEPT_REVIEWS } else { 1 };
        let prospect = |(floor, &black): (usize, &u32)| {
            let seems_to_repeat = results.streaks[floor] >= min_streak;
            let seems_settled = seems_to_repeat && results.earlier_counts[0][floor] == black;
            let first_area = starts[floor].extent.map_or(0.0, |extent| extent.area() as f64);
            Prospect { area: Prospect::area_of(black, max_black, cells, first_area), seems_to_repeat, seems_settled }
        };
        let prospects = counts.iter().enumerate().map(prospect).collect_vec();
        let left =
            DaysLeft { days: days.last() - results.day, wanted: days.count() - results.summaries[0].counts.len() };
        let cells = Cells::of(cells, results.earlier_cells.replace(cells), left);
        let days_done = results.day - starts[0].day;
        let verdict = self.cost.verdict(cells, days_done, left, &prospects);
        if !self.cost.counts_every_day() {
            results.earlier_counts.insert(0, counts);
            results.earlier_counts.truncate(KEPT_REVIEWS);
        }
        verdict
    }

    fn is_out_of_time(&self, results: &PackResults) -> bool {
        self.request.limits.time.is_some_and(|limit| results.time_of_each() > limit / SHARE_OF_TIME_LIMIT)
    }

    fn finish(
        &self,
        starts: Vec<SmallStart>,
        days: &Days,
        results: PackResults,
        may_have_repeated: Vec<bool>,
    ) -> Vec<Stage> {
        let time = results.time_of_each();
        let stage = |(start, summary, may_have_repeated): (SmallStart, Summary, bool)| {
            if may_have_repeated { Stage::Small(start) } else { self.done(start, summary, days, time) }
        };
        itertools::izip!(starts, results.summaries, may_have_repeated).map(stage).collect()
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

    /// Takes the floors out of the pack, to go on by themselves. A floor that has settled or died out is done, and one
    /// for which there is no room starts again.
    fn hand_over(&mut self, starts: Vec<SmallStart>, days: &Days, results: PackResults) -> Vec<Stage> {
        let (today, time) = (results.day, results.time_of_each());
        let days_done = days.iter().take_while(|&day| day <= today).count();
        let mut floors = starts.iter().map(|_| None).collect_vec();
        let budget = &self.engine.budget;
        // The heap keeps the memory that these floors take, and later packs could not have it. So they get at most
        // half.
        if budget.reserved() < budget.limit() / 2 {
            let take = |floor: usize, tiles: SmallFloor| floors[floor] = tiles.to_floor(self.engine).ok();
            let _ = self.pack.for_each_floor(|floor| !results.is_settled[floor], take);
        }
        let stage = |(start, mut summary, is_settled, floor): (SmallStart, Summary, bool, Option<Floor>)| {
            if is_settled {
                return self.done(start, summary, days, time);
            }
            // Any later days were filled in on the guess that the floor had settled.
            summary.counts.truncate(days_done);
            summary.digests.truncate(days_done);
            match floor {
                Some(floor) if floor.is_empty() => {
                    let white = SmallFloor::Words(Box::default());
                    for day in days.iter().skip(days_done) {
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
            }
        };
        itertools::izip!(starts, results.summaries, results.is_settled, floors).map(stage).collect()
    }
}
