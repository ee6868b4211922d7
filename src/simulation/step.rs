//! One step of a run: some days of the sweep, or a leap over many days while all parts repeat.

use std::time::Instant;

use super::Simulation;
use super::forecast::{Forecast, Population, Room};
use super::meter::DAYS_BETWEEN_SPLITS;
use crate::backends::SharedFloor;
use crate::error::{Error, ErrorKind, Result};
use crate::stencil::kernel::MAX_STEP_DAYS;
use crate::stencil::sweep::{Footprint, Schedule, unmeasured_seconds_a_day};
use crate::support::days::Count;

/// The most counts that one leap gives, so that they can be printed as they come.
const COUNTS_PER_LEAP: usize = 1 << 14;

/// A step that takes fewer seconds than this does not tell the pace of the next.
const TELLING_SECONDS: f64 = 0.1;

/// Cell updates that take a few seconds at most.
const BRIEF_WORK: f64 = 1e11;

/// A step's padding may take one part in this many of the memory limit. It stays through the next step, and the tiles
/// need room too.
const PADDINGS_IN_LIMIT: u64 = 3;

/// Where a step is going.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    /// The step goes no further than this day.
    pub stop_day: u64,
    /// The day for which memory must last.
    pub last_day: u64,
    /// Whether the run just goes as far as it can, so that the forecast has nothing to refuse.
    pub is_open: bool,
}

impl Simulation {
    /// Takes one step towards `goal`, and adds to `counts` those of the `wanted` days that it passes. All of them lie
    /// after the present day.
    pub(super) fn step(
        &mut self,
        goal: Goal,
        wanted: impl Iterator<Item = u64> + Clone,
        counts: &mut Vec<Count>,
    ) -> Result<()> {
        self.engine.cancel.check()?;
        self.place_floor(goal.last_day, false)?;
        let today = self.day();
        let quiet_until = self.periodic.wake_due(&mut self.sweep, &self.engine)?;
        let before = self.footprint();
        if before.extent().is_none() && self.shared().is_none() {
            let end = wanted.clone().nth(COUNTS_PER_LEAP).unwrap_or(goal.stop_day).min(quiet_until);
            self.sweep.skip(end - today);
            self.periodic.note_if_all_white(&self.sweep);
            counts.extend(
                wanted.take_while(|&day| day <= end).map(|day| Count { day, black: self.periodic.count_on(day) }),
            );
        } else {
            self.check_room(before, goal)?;
            let seconds_a_day = match self.meter.seconds_a_cell {
                Some(seconds) => seconds * before.covered,
                None => unmeasured_seconds_a_day(before.covered, &self.engine),
            };
            let widths = self.shared().map_or_else(|| self.sweep.widths(&self.engine), SharedFloor::widths);
            let days =
                self.sweep.step_days(widths, goal.stop_day - today, quiet_until - today, seconds_a_day, &self.engine);
            let days = self.days_with_room_for_padding(before, days);
            self.sweep_what_fits(before, days, goal.last_day, wanted, counts)?;
        }
        self.meter.footprint = self.footprint();
        Ok(())
    }

    /// Refuses a run that will not fit in memory, or would take ages for lack of it.
    fn check_room(&mut self, now: Footprint, Goal { last_day, is_open, .. }: Goal) -> Result<()> {
        if self.meter.is_all_periodic() {
            self.meter.forecast = Forecast::new(now, self.rule());
        }
        if is_open || !self.engine.heed_forecast {
            return Ok(());
        }
        if let Some(cause) = &self.period_search.unconfirmed
            && (last_day - now.day) as f64 * self.meter.footprint.cells > BRIEF_WORK.max(self.meter.work)
        {
            let cause = format!(
                "the floor seems to repeat, but there is no room for the copy that would confirm it, \
                 so every day would have to be simulated: {}",
                cause.message()
            );
            return Err(Error::new(ErrorKind::Forecast, cause));
        }
        // Asking for the limit takes longer than a small run does.
        if !self.meter.forecast.is_steady() {
            return Ok(());
        }
        let taken =
            self.engine.budget.reserved() - self.shared().map_or_else(|| self.sweep.bytes(), SharedFloor::bytes);
        self.meter.forecast.check(last_day, Room { limit: self.memory_limit(), taken })
    }

    /// In a job, this is the limit of all ranks together.
    fn memory_limit(&self) -> u64 {
        self.cluster.as_ref().map_or_else(|| self.engine.budget.limit(), |cluster| cluster.memory_limit())
    }

    /// Shortens a step of `days` until its padding fits in memory. Round a thin floor, padding can take many times what
    /// the tiles do.
    fn days_with_room_for_padding(&self, now: Footprint, days: usize) -> usize {
        let bytes_a_day = PADDINGS_IN_LIMIT * now.padding_bytes_a_day();
        if self.engine.budget.allows(bytes_a_day.saturating_mul(days as u64)) {
            return days;
        }
        (self.memory_limit() / bytes_a_day.max(1)).clamp(1, days as u64) as usize
    }

    /// A long step is shortened until it fits in memory. If it needs the memory of other ranks, it waits for the
    /// next step.
    fn sweep_what_fits(
        &mut self,
        before: Footprint,
        mut days: usize,
        last_day: u64,
        wanted: impl Iterator<Item = u64> + Clone,
        counts: &mut Vec<Count>,
    ) -> Result<()> {
        loop {
            let counted = wanted.clone().map(|day| day - before.day).take_while(|&day| day <= days as u64);
            let stepped =
                self.sweep_days(before, Schedule::new(days, counted.map(|day| day as usize)), last_day, counts);
            match stepped {
                Err(error) if error.kind() == ErrorKind::Memory && self.day() == before.day => {
                    // The kept start serves only the search for a period, which must not cost a run its counts.
                    if self.start.take().is_some() {
                        continue;
                    }
                    if self.place_floor(last_day, true)? {
                        return Ok(());
                    }
                    if days <= MAX_STEP_DAYS {
                        return Err(error);
                    }
                    days = (days / 2).max(MAX_STEP_DAYS);
                }
                stepped => return stepped,
            }
        }
    }

    fn sweep_days(
        &mut self,
        before: Footprint,
        mut schedule: Schedule,
        last_day: u64,
        counts: &mut Vec<Count>,
    ) -> Result<()> {
        let end = before.day + schedule.days as u64;
        // A caller who goes on after a last day may well do so again.
        schedule.days_after = (last_day - end).max(if self.meter.has_reached_a_last_day { before.day / 16 } else { 0 });
        let started = Instant::now();
        for (&day, black) in schedule.counted.iter().zip(self.advance_tiles(&schedule)?) {
            let day = before.day + day as u64;
            counts.push(Count { day, black: black + self.periodic.count_on(day) });
        }
        let after = self.footprint();
        let meter = &mut self.meter;
        meter.has_reached_a_last_day |= end == last_day;
        meter.note_step(before, after);
        // The pace of a small floor says nothing of a large one that may wake next.
        let seconds = started.elapsed().as_secs_f64();
        let cells = schedule.days as f64 * before.covered.max(after.covered);
        meter.seconds_a_cell = (seconds > TELLING_SECONDS).then_some(seconds / cells);

        // The forecast must not take two groups that drift apart for one that grows. Under a rule that
        // always grows, they would only meet again.
        let is_sample_due = meter.forecast.is_due(end);
        let split = (end >= meter.next_split_day || is_sample_due) && !self.sweep.rule().always_grows();
        if split {
            meter.next_split_day = end + DAYS_BETWEEN_SPLITS;
        }
        self.tidy(split)?;
        if is_sample_due {
            let black = Population { active: self.count_active(), periodic: self.periodic.count_on(end) };
            self.meter.forecast.look(self.footprint(), black, self.meter.work);
        }
        Ok(())
    }

    /// Splits patches if `split` is set, and takes periodic parts out of the sweep.
    fn tidy(&mut self, split: bool) -> Result<()> {
        if let Some(shared) = self.shared_mut() {
            return if split { shared.split() } else { Ok(()) };
        }
        let sweep = &mut self.sweep;
        if split {
            sweep.split(&self.engine);
        }
        self.period_search.look(sweep, &mut self.periodic, &self.engine);
        self.periodic.note_if_all_white(sweep);
        Ok(())
    }
}
