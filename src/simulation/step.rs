//! One step towards a day: a visit, or a leap while all parts repeat. It is the same in one process and in many.

use std::path::Path;
use std::time::{Duration, Instant};

use super::Checkpoint;
use super::forecast::{Forecast, Population, Room};
use crate::days::Count;
use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::format::SaveNote;
use crate::kernel::MOST_DAYS;
use crate::rule::Rule;
use crate::sweep::Footprint;
use crate::sweep::{Schedule, gpu_visit_days, unmeasured_seconds_a_day, visit_days};

/// Days between two checks for patches that have drifted apart. A check costs about one day.
const DAYS_BETWEEN_SPLITS: u64 = 1024;

/// The most counts that one leap gives, so that they can be printed as they come.
const COUNTS_PER_LEAP: usize = 1 << 14;

/// A shorter visit does not tell the pace of the next.
const TELLING_SECONDS: f64 = 0.1;

/// What holds a floor and moves it on: a simulation, or the ranks of a cluster.
///
/// Each step calls `prepare`, and then either `leap`, or `visit` and `tidy`. An error ends the step, and
/// leaves the floor on the day that it had before that call.
pub(crate) trait Stepper {
    fn engine(&self) -> &Engine;
    fn rule(&self) -> Rule;
    fn day(&self) -> u64;
    fn meter(&mut self) -> &mut Meter;

    /// Fails if the run is cancelled. Else it readies the floor for a step on the way to `last_day`.
    fn prepare(&mut self, last_day: u64) -> Result<Next>;
    fn leap(&mut self, days: u64);
    /// Returns the black tiles among those that are swept, for each counted day.
    fn visit(&mut self, schedule: &Schedule) -> Result<Vec<u64>>;
    /// Splits patches if it is told to, and lets parts rest.
    fn tidy(&mut self, split: bool) -> Result<()>;

    /// Fails, once, if a GPU has failed in an earlier step. That step was finished without it.
    fn check_gpu(&mut self) -> Result<()>;

    /// The size of what is swept.
    fn footprint(&self) -> Footprint;
    fn count_swept(&mut self) -> Result<u64>;
    /// For any day of the present step.
    fn count_resting(&self, day: u64) -> u64;
    fn room(&self) -> Room;

    /// The digest of the whole floor. Neither this nor `save_floor` can be cancelled.
    fn digest(&mut self) -> Result<u128>;
    fn save_floor(&mut self, path: &Path) -> Result<Option<SaveNote>>;
    /// Returns whether there was a whole floor to save.
    fn save_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<bool>;
}

/// What a floor needs next.
pub(crate) enum Next {
    /// All its parts rest, at least up to this day.
    Leap { until: u64 },
    /// Its largest patch has this side.
    Visit { side: u64 },
    /// Its widest patch for the GPU has this `width`, and no part wakes within `most_days`.
    GpuVisit { width: u64, most_days: u64 },
}

/// What the steps have measured. It stays with the floor from one run to the next.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    /// Cell updates so far.
    pub work: f64,
    pub time: Duration,
    /// The size of what is swept, after the last step.
    pub(super) footprint: Footprint,
    pub(super) forecast: Forecast,
    /// What the last visit took for a day of each tile that the floor covered.
    seconds_a_cell: Option<f64>,
    next_split_day: u64,
    has_reached_a_last_day: bool,
}

impl Meter {
    pub fn new(footprint: Footprint, rule: Rule) -> Meter {
        Meter {
            work: 0.0,
            time: Duration::ZERO,
            footprint,
            forecast: Forecast::new(footprint, rule),
            seconds_a_cell: None,
            next_split_day: footprint.day + DAYS_BETWEEN_SPLITS,
            has_reached_a_last_day: false,
        }
    }

    /// For a floor that has changed so that its growth so far means nothing. Work and time go on.
    pub fn restart(&mut self, footprint: Footprint, rule: Rule) {
        *self = Meter { work: self.work, time: self.time, ..Meter::new(footprint, rule) };
    }

    /// Whether the last step left nothing to sweep.
    pub(super) fn is_at_rest(&self) -> bool {
        self.footprint.extent().is_none()
    }
}

/// Where a step is going.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// It goes no further than this.
    pub stop_day: u64,
    /// The day for which memory must last.
    pub last_day: u64,
}

impl Goal {
    pub fn of(day: u64) -> Goal {
        Goal { stop_day: day, last_day: day }
    }
}

/// Counts those of the `wanted` days that it passes. All of them lie after the present day.
pub(super) fn step(
    floor: &mut impl Stepper,
    goal: Goal,
    wanted: impl Iterator<Item = u64> + Clone,
    counts: &mut Vec<Count>,
) -> Result<()> {
    let today = floor.day();
    let days_left = goal.stop_day - today;
    match floor.prepare(goal.last_day)? {
        Next::Leap { until } => {
            let end = wanted.clone().nth(COUNTS_PER_LEAP).unwrap_or(goal.stop_day).min(until);
            floor.leap(end - today);
            counts
                .extend(wanted.take_while(|&day| day <= end).map(|day| Count { day, black: floor.count_resting(day) }));
        }
        Next::Visit { side } => {
            let days = |seconds_a_day: f64, engine: &Engine| visit_days(side, days_left, seconds_a_day, &engine.tuning);
            visit_what_fits(floor, days, goal.last_day, wanted, counts)?;
        }
        Next::GpuVisit { width, most_days } => {
            let days = |seconds_a_day: f64, engine: &Engine| {
                gpu_visit_days(width, days_left.min(most_days), seconds_a_day, engine)
            };
            visit_what_fits(floor, days, goal.last_day, wanted, counts)?;
        }
    }
    floor.meter().footprint = floor.footprint();
    Ok(())
}

/// `best_days` is given the seconds that a day takes. A long visit is shortened until it fits in memory.
fn visit_what_fits(
    floor: &mut impl Stepper,
    best_days: impl FnOnce(f64, &Engine) -> usize,
    last_day: u64,
    wanted: impl Iterator<Item = u64> + Clone,
    counts: &mut Vec<Count>,
) -> Result<()> {
    let before = floor.footprint();
    let seconds_a_day = match floor.meter().seconds_a_cell {
        Some(seconds) => seconds * before.covered,
        None => unmeasured_seconds_a_day(before.covered, floor.engine()),
    };
    let mut days = best_days(seconds_a_day, floor.engine());
    loop {
        let counted = wanted.clone().map(|day| day - before.day).take_while(|&day| day <= days as u64);
        match visit(floor, before, Schedule::new(days, counted.map(|day| day as usize)), last_day, counts) {
            Err(error) if error.kind() == ErrorKind::Memory && days > MOST_DAYS && floor.day() == before.day => {
                days = (days / 2).max(MOST_DAYS);
            }
            visited => return visited,
        }
    }
}

fn visit(
    floor: &mut impl Stepper,
    before: Footprint,
    mut schedule: Schedule,
    last_day: u64,
    counts: &mut Vec<Count>,
) -> Result<()> {
    let rule = floor.rule();
    if floor.meter().is_at_rest() {
        floor.meter().forecast = Forecast::new(before, rule);
    }
    if floor.engine().heed_forecast && floor.meter().forecast.is_steady() {
        let room = floor.room();
        floor.meter().forecast.check(last_day, room)?;
    }

    let end = before.day + schedule.days as u64;
    // A caller who goes on after a last day may well do so again.
    schedule.days_after = (last_day - end).max(if floor.meter().has_reached_a_last_day { before.day / 16 } else { 0 });
    let started = Instant::now();
    for (&day, black) in schedule.counted.iter().zip(floor.visit(&schedule)?) {
        let day = before.day + day as u64;
        counts.push(Count { day, black: black + floor.count_resting(day) });
    }
    let after = floor.footprint();
    let meter = floor.meter();
    meter.has_reached_a_last_day |= end == last_day;
    meter.work += schedule.days as f64 * (before.cells + after.cells) / 2.0;
    meter.footprint = after;
    // The pace of a small floor says nothing of a large one that may wake next.
    let seconds = started.elapsed().as_secs_f64();
    let cells = schedule.days as f64 * before.covered.max(after.covered);
    meter.seconds_a_cell = (seconds > TELLING_SECONDS).then_some(seconds / cells);

    // The forecast must not take two groups that drift apart for one that grows. Under a rule that
    // always grows, they would only meet again.
    let is_sample_due = meter.forecast.is_due(end);
    let split = (end >= meter.next_split_day || is_sample_due) && !rule.always_grows();
    if split {
        meter.next_split_day = end + DAYS_BETWEEN_SPLITS;
    }
    floor.tidy(split)?;
    if is_sample_due {
        let black = Population { swept: floor.count_swept()?, resting: floor.count_resting(end) };
        let footprint = floor.footprint();
        let meter = floor.meter();
        meter.forecast.look(footprint, black, meter.work);
    }
    Ok(())
}
