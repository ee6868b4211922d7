//! The period of a floor that has repeated, but not often enough for the sweep to have noticed.
//!
//! If it has repeated by now, it goes on repeating. So the search goes on for as many days again, and looks for a period
//! in their counts. Only then does it compare tiles. A floor that outgrows all its past ends the search early.
//!
//! That also finds the period of a floor which is only on its way into a cycle. So a copy of the starting floor is then
//! taken to one period before the present day, and must have the present shape there.

use super::Repeat;
use crate::error::Result;
use crate::geometry::Hex;
use crate::simulation::{Run, Simulation};
use crate::stencil::floor::{Floor, from_corner};
use crate::support::days::Days;
use crate::support::memory::BudgetVec;

/// So many counts must come again, for a period to be worth comparing tiles.
const OVERLAP: u64 = 16;

/// The days that are counted at a time double up to this.
const MAX_DAYS_AT_ONCE: u64 = 1024;

/// The search may take about a second, or else this share of the work so far.
const BRIEF_WORK: f64 = 1e10;
const SHARE_OF_WORK: f64 = 1.0 / 16.0;

/// A day of the smallest floor takes as long as this many cell updates.
const MIN_WORK_A_DAY: f64 = 4096.0;

/// A larger starting floor is not kept, since its copy would take more than a few megabytes.
const MAX_KEPT_CELLS: f64 = (1 << 24) as f64;

impl Simulation {
    /// Keeps a copy of the present floor, if that is small, for [`Simulation::into_repeat`]. The copy is given up if a
    /// step needs its memory.
    pub fn keep_start(&mut self) {
        let is_small = self.footprint().covered <= MAX_KEPT_CELLS;
        self.start = is_small.then(|| self.floor().to_state().ok()).flatten();
    }

    /// How the whole floor repeats, if it has done so by the present day.
    ///
    /// Unlike [`Simulation::repeat`], this also finds a period that the sweep has not noticed yet, provided that the
    /// [start was kept](Simulation::keep_start). It simulates on for about a second or a sixteenth of the work so
    /// far, and may then simulate the days so far again.
    pub fn into_repeat(mut self) -> Result<Option<Repeat>> {
        self.settle()?;
        if self.count() == 0 {
            return Ok(Some(Repeat { period: 1, shift: Hex::ORIGIN }));
        }
        let Some(start) = self.start.take().filter(|_| self.repeat().is_none()) else { return Ok(self.repeat()) };
        self.engine.heed_forecast = false;
        let (today, black, work) = (self.day(), self.count(), self.meter.work);
        let Some(repeat) = self.search_for_period()? else { return Ok(None) };
        let Some(earlier_day) = today.checked_sub(repeat.period).filter(|&day| day >= start.day) else {
            return Ok(None);
        };
        let (engine, device) = (self.engine.clone(), self.device.clone());
        drop(self);
        let mut again = Simulation::on_device(start, engine, device);
        // After a checkpoint, the days so far may have taken other processes weeks.
        let has_repeated = again.advance_within(earlier_day, BRIEF_WORK.max(work))?
            && again.count() == black
            && again.comes_round(repeat)?;
        Ok(has_repeated.then_some(repeat))
    }

    /// Returns whether `day` was reached within about this much `work`.
    fn advance_within(&mut self, day: u64, work: f64) -> Result<bool> {
        let mut run = Run::to(self, day, day)?;
        while run.simulation().meter.work <= work && run.step()?.is_some() {}
        Ok(self.day() == day)
    }

    /// Whether the present floor comes again after one period.
    fn comes_round(&mut self, Repeat { period, shift }: Repeat) -> Result<bool> {
        let torus = self.rule().torus();
        let expected = self.floor().look(|floor, engine| floor.moved(shift, 1, torus, &engine.budget))?;
        self.advance(period)?;
        self.floor().look(|floor, _| Ok(*floor == expected))
    }

    /// The period of the cycle that the floor is in, or is about to enter.
    fn search_for_period(&mut self) -> Result<Option<Repeat>> {
        let largest = self.meter.size_bound;
        let affordable =
            BRIEF_WORK.max(SHARE_OF_WORK * self.meter.work) / self.meter.footprint.cells.max(MIN_WORK_A_DAY);
        let longest = self.day().min(affordable as u64);
        let last_day = (self.day() + longest + OVERLAP).min(Days::LIMIT);
        let mut counts = BudgetVec::collect([self.count()].into_iter(), &self.engine.budget)?;
        while longest > 0 && self.day() < last_day && !self.meter.is_all_periodic() {
            let more = (counts.len() as u64).clamp(OVERLAP, MAX_DAYS_AT_ONCE);
            let days = Days::new(self.day() + 1..=last_day.min(self.day() + more))?;
            counts.extend(self.counts(&days)?.iter().map(|count| count.black))?;
            if self.meter.size() > largest {
                return Ok(None);
            }
        }
        if self.meter.is_all_periodic() {
            self.periodic.note_if_all_white(&self.sweep);
            return Ok(self.repeat());
        }
        // Where the counts repeat only at first, their ends differ.
        let comes_again = |&days: &usize| {
            counts.last() == counts.iter().nth_back(days) && counts.ends_with(&counts[..counts.len() - days])
        };
        match (1..=longest as usize).find(comes_again) {
            Some(days) => self.compare_every(days as u64, longest),
            None => Ok(None),
        }
    }

    /// Compares the present floor with that of every so many `days`, up to `longest`.
    fn compare_every(&mut self, days: u64, longest: u64) -> Result<Option<Repeat>> {
        let first = self.floor().to_state()?.floor;
        let corner = |floor: &Floor| floor.extent().map_or(Hex::ORIGIN, |extent| extent.corner());
        let shift_to = |floor: &Floor| {
            from_corner(floor.patches()).eq(from_corner(first.patches())).then(|| corner(floor) - corner(&first))
        };
        for period in (days..=longest.min(Days::LIMIT - self.day())).step_by(days as usize) {
            self.advance(days)?;
            if let Some(shift) = self.floor().look(|floor, _| Ok(shift_to(floor)))? {
                return Ok(Some(Repeat {
                    period,
                    shift: self.rule().torus().map_or(shift, |torus| torus.wrap(shift)),
                }));
            }
        }
        Ok(None)
    }
}
