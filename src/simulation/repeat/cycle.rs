//! One period of a part that repeats, confirmed tile for tile.

use super::Repeat;
use crate::error::Result;
use crate::geometry::{Extent, Hex};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, State, from_corner};
use crate::stencil::sweep::{Schedule, Sweep, unmeasured_seconds_a_day};
use crate::support::memory::BudgetVec;

/// A part's place is known only between steps, so short steps give a closer hull.
const STEP_DAYS: u64 = 16;

/// Two periods times a coordinate must fit in 128 bits.
const MAX_PERIOD: u64 = 1 << 30;

/// Where a part is at the start of a step.
#[derive(Clone, Copy)]
struct Sighting {
    days_done: u64,
    extent: Extent,
    step_days: usize,
}

#[derive(Debug)]
pub(super) struct Cycle {
    pub repeat: Repeat,
    pub first_day: u64,
    /// The part's count on each day, indexed by the day's remainder after division by the period.
    pub counts: BudgetVec<u64>,
    /// A hexagon that holds the part on every day, if it moves on evenly from `first_day` as the part does on average.
    hull: Extent,
}

impl Cycle {
    /// Runs a copy of `part`, which is on `day`, and compares it at every divisor of `multiple`. That
    /// gives the least period. Also returns another copy of the part.
    pub fn confirm(
        part: &[impl AsRef<Patch>],
        rule: Rule,
        day: u64,
        multiple: u64,
        engine: &Engine,
    ) -> Result<Option<(Cycle, Floor)>> {
        let Some(start) = Patch::extent_of(part).filter(|_| multiple <= MAX_PERIOD) else { return Ok(None) };
        // The copy's steps are far too short for a GPU, so it gets no accelerator.
        let mut sweep = Sweep::new(State::new(Floor::copy_of(part, engine)?, rule, 0));
        let mut counts = BudgetVec::new(&engine.budget);
        let mut sightings = BudgetVec::new(&engine.budget);
        for period in (1..=multiple).filter(|period| multiple.is_multiple_of(*period)) {
            while let Some(extent) = Patch::extent_of(sweep.patches())
                && sweep.day() < period
            {
                let step_days = (period - sweep.day()).min(STEP_DAYS) as usize;
                sightings.push(Sighting { days_done: sweep.day(), extent, step_days })?;
                let black = sweep.advance(&Schedule::new(step_days, 1..=step_days), engine)?;
                counts.extend(black.into_iter())?;
            }
            let Some(end) = Patch::extent_of(sweep.patches()) else { return Ok(None) };
            if end.shape() != start.shape() || !from_corner(sweep.patches()).eq(from_corner(part)) {
                continue;
            }
            drop(sweep);
            let shift = end.corner() - start.corner();
            let repeat = Repeat { period, shift: rule.torus().map_or(shift, |torus| torus.wrap(shift)) };
            // While the part grows by a tile a day at most, the hull moves by up to as much.
            let spread = |days: usize| if repeat.shift == Hex::ORIGIN { days } else { 2 * days + ROUNDING };
            let at_start = |seen: &Sighting| {
                seen.extent.moved(Hex::ORIGIN - repeat.way_in(seen.days_done)).grown(spread(seen.step_days))
            };
            let hull = sightings.iter().map(at_start).fold(start, Extent::union);
            drop(sightings);
            counts.rotate_right(((day + 1) % period) as usize);
            let counts = BudgetVec::collect(counts.iter().copied(), &engine.budget)?;
            return Ok(Some((Cycle { repeat, first_day: day, counts, hull }, Floor::copy_of(part, engine)?)));
        }
        Ok(None)
    }

    /// Holds the part on `day`, and on later ones if it moves on from there.
    pub fn hull_on(&self, day: u64) -> Extent {
        let moved = self.hull.moved(self.repeat.way_in(day - self.first_day));
        if self.repeat.shift == Hex::ORIGIN { moved } else { moved.grown(ROUNDING) }
    }

    /// Takes `floor` through `days`. After an error it is as it was.
    pub fn advance(&self, floor: &mut Floor, days: u64, rule: Rule, engine: &Engine) -> Result<()> {
        let Repeat { period, shift } = self.repeat;
        let stays = shift == Hex::ORIGIN || days < period;
        if stays && days.is_multiple_of(period) {
            return Ok(());
        }
        let moved = match stays {
            true => Floor::copy_of(floor.patches(), engine)?,
            false => floor.moved(shift, days / period, rule.torus(), &engine.budget)?,
        };
        let mut sweep = Sweep::new(State::new(moved, rule, 0));
        while let left @ 1.. = days % period - sweep.day() {
            let seconds_a_day = unmeasured_seconds_a_day(64.0 * Patch::words_of(sweep.patches()) as f64, engine);
            let step_days = sweep.step_days(sweep.widths(engine), left, left, seconds_a_day, engine);
            sweep.advance(&Schedule::new(step_days, []), engine)?;
        }
        *floor = sweep.take_floor();
        // The floor is copied without its padding, which would take many times what a small part does.
        if let Ok(trimmed) = Floor::copy_of(floor.patches(), engine) {
            *floor = trimmed;
        }
        Ok(())
    }
}

/// How far rounding `q` and `r` can move a tile.
const ROUNDING: usize = 2;

impl Repeat {
    /// How far it moves in `days` on average, rounded.
    fn way_in(self, days: u64) -> Hex {
        let way = |shift: i64| (i128::from(shift) * i128::from(days) / i128::from(self.period)) as i64;
        Hex::new(way(self.shift.q), way(self.shift.r))
    }
}
