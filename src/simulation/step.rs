//! One step towards a day: a visit, or a leap over whole periods.

use super::Simulation;
use crate::days::Count;
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Hex;
use crate::kernel::{MOST_DAYS, Tally};
use crate::sweep::Visit;

/// Days between two checks for patches that have drifted apart. A check costs about one day.
pub(crate) const DAYS_BETWEEN_SPLITS: u64 = 1024;

/// The counts that one leap gives, about. A leap that moves the floor costs as much as some days.
const COUNTS_PER_LEAP: usize = 1 << 14;

/// Cell updates that take a few seconds at most.
const BRIEF_WORK: f64 = 1e11;

impl Simulation {
    /// Moves towards `stop_day`, on the way to `last_day`, and counts those of the `wanted` days
    /// that it passes. All of them lie after the present day.
    pub(crate) fn step(
        &mut self,
        stop_day: u64,
        last_day: u64,
        wanted: impl Iterator<Item = u64> + Clone,
        counts: &mut Vec<Count>,
    ) -> Result<()> {
        self.engine.cancel.check()?;
        self.check_forecast(last_day)?;
        if self.leap(stop_day, wanted.clone(), counts)? {
            return Ok(());
        }
        let (today, area_before) = (self.day(), self.area());
        let visit = self.plan_visit(stop_day, last_day, wanted.clone());
        let tally = self.sweep.visit(&visit, &self.engine)?;
        let passed = wanted.take_while(|&day| day <= self.day());
        counts.extend(passed.map(|day| Count { day, black: tally.black((day - today) as usize) }));
        self.has_reached_a_last_day |= self.day() == last_day;
        self.work += visit.days as f64 * (area_before + self.area()) / 2.0;
        self.split_now_and_then();
        self.look(&tally);
        Ok(())
    }

    /// Refuses a run that will run out of memory, or that would take ages for lack of it.
    fn check_forecast(&self, last_day: u64) -> Result<()> {
        if !self.engine.heed_forecast || self.repeat().is_some() {
            return Ok(());
        }
        let work_left = (last_day - self.day()) as f64 * self.area();
        if let Some(cause) = self.unconfirmed_repeat.as_ref().filter(|_| work_left > BRIEF_WORK.max(self.work)) {
            let cause = format!(
                "the floor seems to repeat, but there is no room for the copy that would confirm it, \
                 so every day would have to be simulated: {}",
                cause.message()
            );
            return Err(Error::new(ErrorKind::Forecast, cause));
        }
        self.forecast.check(last_day, &self.engine.budget)
    }

    /// Skips whole periods of a floor that repeats, if that is faster than a visit.
    fn leap(
        &mut self,
        stop_day: u64,
        wanted: impl Iterator<Item = u64> + Clone,
        counts: &mut Vec<Count>,
    ) -> Result<bool> {
        let Some(cycle) = self.watch.cycle() else { return Ok(false) };
        let gap = wanted.clone().nth(COUNTS_PER_LEAP).unwrap_or(stop_day) - self.day();
        let (period, shift) = (cycle.repeat.period, cycle.repeat.shift);
        if gap < period.max(MOST_DAYS as u64) {
            return Ok(false);
        }
        if shift != Hex::ORIGIN {
            let (budget, torus) = (self.engine.budget.less(self.floor().bytes()), self.state().rule.torus());
            self.sweep
                .change_floor(|floor| floor.moved(shift, gap / period, torus, &budget).map(|moved| *floor = moved))?;
        }
        self.sweep.skip(gap - gap % period);
        let passed = wanted.take_while(|&day| day <= self.day());
        counts.extend(passed.map(|day| Count { day, black: cycle.count_on(day) }));
        Ok(true)
    }

    fn plan_visit(&self, stop_day: u64, last_day: u64, wanted: impl Iterator<Item = u64>) -> Visit {
        let (today, stop_day) = (self.day(), self.watch.stop_day().unwrap_or(stop_day).min(stop_day));
        let days = self.sweep.visit_days(stop_day - today, &self.engine.tuning) as u64;
        let tally = match self.watch.stop_day() {
            Some(_) => Tally::new(1..=days as usize),
            None => Tally::within(today, days as usize, wanted),
        };
        // A caller who goes on after a last day may well do so again.
        let days_after = (last_day - today - days).max(if self.has_reached_a_last_day { today / 16 } else { 0 });
        Visit { days_after, ..Visit::of_whole_floor(days as usize, self.logic, self.state().rule.torus(), tally) }
    }

    /// The forecast must not take two groups that drift apart for one that grows.
    fn split_now_and_then(&mut self) {
        let is_due = self.day() >= self.next_split_day || self.forecast.is_due(self.day());
        // Patches of a rule that always grows would only meet again.
        if is_due && !self.state().rule.always_grows() {
            self.next_split_day = self.day() + DAYS_BETWEEN_SPLITS;
            self.sweep.split_sparse(&self.engine);
        }
    }

    fn look(&mut self, tally: &Tally) {
        let looked = self.watch.look(self.sweep.state(), tally, &self.engine, self.sweep.bytes());
        if looked.is_err() || self.watch.stop_day().is_some() {
            self.unconfirmed_repeat = looked.err();
        }
        if self.forecast.is_due(self.day()) {
            self.forecast.look(self.size(), self.count(), self.work);
        }
    }
}
