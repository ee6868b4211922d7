//! The period of a floor that has repeated, but not often enough for the sweep to have noticed.
//!
//! If it has repeated by now, it goes on repeating. So the search goes on for as many days again, and looks for a period
//! in their counts. Only then does it compare tiles. A floor that outgrows all its past ends the search early.

use super::Repeat;
use crate::days::Days;
use crate::error::Result;
use crate::floor::{Floor, from_corner};
use crate::geometry::Hex;
use crate::runtime::BudgetVec;
use crate::simulation::Simulation;

/// So many counts must come again, for a period to be worth comparing tiles.
const OVERLAP: u64 = 16;

/// The days that are counted at a time double up to this.
const MOST_DAYS_AT_ONCE: u64 = 1024;

/// The search may take about a second, or else this share of the work so far.
const BRIEF_WORK: f64 = 1e10;
const SHARE_OF_WORK: f64 = 1.0 / 16.0;

/// A day of the smallest floor takes as long as this many cell updates.
const LEAST_WORK_A_DAY: f64 = 4096.0;

impl Simulation {
    /// As [`Simulation::repeat`], but it simulates on to make sure. It finds any period that is no longer than the days
    /// so far, unless that would take over a second and over a sixteenth of the work so far.
    pub fn into_repeat(mut self) -> Result<Option<Repeat>> {
        self.settle()?;
        self.engine.heed_forecast = false;
        let largest = self.meter.size_bound;
        let affordable =
            BRIEF_WORK.max(SHARE_OF_WORK * self.meter.work) / self.meter.footprint.cells.max(LEAST_WORK_A_DAY);
        let longest = self.day().min(affordable as u64);
        let last_day = (self.day() + longest + OVERLAP).min(Days::LIMIT);
        let mut counts = BudgetVec::collect([self.count()].into_iter(), &self.engine.budget)?;
        while longest > 0 && self.day() < last_day && !self.meter.is_at_rest() {
            let more = (counts.len() as u64).clamp(OVERLAP, MOST_DAYS_AT_ONCE);
            let days = Days::new(self.day() + 1..=last_day.min(self.day() + more))?;
            counts.extend(self.counts(&days)?.iter().map(|count| count.black))?;
            if self.meter.size() > largest {
                return Ok(None);
            }
        }
        if self.meter.is_at_rest() {
            self.resting.note_if_all_white(self.swept.sweep());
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
