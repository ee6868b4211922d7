//! One step towards a day: a visit, or a leap while all parts repeat.

use super::{Forecast, Simulation};
use crate::days::Count;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Tally;
use crate::sweep::Visit;

/// Days between two checks for patches that have drifted apart. A check costs about one day.
pub(crate) const DAYS_BETWEEN_SPLITS: u64 = 1024;

/// The most counts that one leap gives, so that they can be printed as they come.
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
        self.hide_rest();
        let stepped = self.leap_or_visit(stop_day, last_day, wanted, counts);
        if stepped.is_err() || self.day() == stop_day {
            // Without the memory for that, the floor is put together only if someone asks for it.
            let _ = self.show_rest();
        }
        stepped
    }

    fn leap_or_visit(
        &mut self,
        stop_day: u64,
        last_day: u64,
        wanted: impl Iterator<Item = u64> + Clone,
        counts: &mut Vec<Count>,
    ) -> Result<()> {
        self.engine.cancel.check()?;
        if !std::mem::replace(&mut self.has_stepped, true) {
            self.watch_new_patches();
        }
        let (engine, was_at_rest, today) = (self.engine.clone(), self.is_at_rest(), self.day());
        let calm_until = if self.rest.is_empty() { u64::MAX } else { self.wake_parts(&engine)? };
        if self.is_at_rest() {
            self.sweep.skip(wanted.clone().nth(COUNTS_PER_LEAP).unwrap_or(stop_day).min(calm_until) - today);
            counts.extend(
                wanted.take_while(|&day| day <= self.day()).map(|day| Count { day, black: self.rest.count_on(day) }),
            );
            return Ok(());
        }
        if was_at_rest {
            self.forecast = Forecast::new(self.size(), self.rule());
        }
        self.check_forecast(last_day, &engine)?;

        let (area_before, visit) = (self.area(), self.plan_visit(stop_day, last_day, wanted));
        let tally = self.sweep.visit(&visit, &engine)?;
        let days = tally.counts().map(|(day, black)| (today + day as u64, black));
        counts.extend(days.map(|(day, black)| Count { day, black: black + self.rest.count_on(day) }));
        self.has_reached_a_last_day |= self.day() == last_day;
        self.work += visit.days as f64 * (area_before + self.area()) / 2.0;
        self.days_swept += visit.days as u64;
        self.split_now_and_then(&engine);
        self.look_for_repeats(&engine);
        if self.forecast.is_due(self.day()) {
            self.forecast.look(self.size(), self.sweep.state().floor.count_on(&engine), self.work);
        }
        Ok(())
    }

    /// Refuses a run that will run out of memory, or that would take ages for lack of it.
    fn check_forecast(&self, last_day: u64, engine: &Engine) -> Result<()> {
        if !engine.heed_forecast {
            return Ok(());
        }
        let is_long = |_: &&Error| (last_day - self.day()) as f64 * self.area() > BRIEF_WORK.max(self.work);
        if let Some(cause) = self.unconfirmed_repeat.as_ref().filter(is_long) {
            let cause = format!(
                "the floor seems to repeat, but there is no room for the copy that would confirm it, \
                 so every day would have to be simulated: {}",
                cause.message()
            );
            return Err(Error::new(ErrorKind::Forecast, cause));
        }
        if !self.forecast.is_steady() {
            return Ok(());
        }
        self.forecast.check(last_day, engine.budget.limit(), engine.budget.reserved() - self.sweep.bytes())
    }

    fn plan_visit(&self, stop_day: u64, last_day: u64, wanted: impl Iterator<Item = u64>) -> Visit {
        let today = self.day();
        let days = self.sweep.visit_days(stop_day - today, &self.engine.tuning);
        // A caller who goes on after a last day may well do so again.
        let days_after = (last_day - today - days as u64).max(if self.has_reached_a_last_day { today / 16 } else { 0 });
        Visit {
            days_after,
            ..Visit::of_whole_floor(days, self.logic, self.rule().torus(), Tally::within(today, days, wanted))
        }
    }

    /// The forecast must not take two groups that drift apart for one that grows.
    fn split_now_and_then(&mut self, engine: &Engine) {
        let is_due = self.day() >= self.next_split_day || self.forecast.is_due(self.day());
        // Patches of a rule that always grows would only meet again.
        if is_due && !self.rule().always_grows() {
            self.next_split_day = self.day() + DAYS_BETWEEN_SPLITS;
            self.split_parts(engine);
        }
    }
}
