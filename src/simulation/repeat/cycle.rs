//! One round of a part that repeats, confirmed tile for tile.

use super::Repeat;
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Patch, State, from_corner};
use crate::geometry::{Extent, Hex};
use crate::kernel::{Logic, Tally};
use crate::rule::Rule;
use crate::sweep::{Sweep, Visit};

/// Where a part is within a visit is not known, so short ones give a closer hull.
const VISIT_DAYS: u64 = 16;

/// Two periods times a coordinate must fit in 128 bits.
const LONGEST_PERIOD: u64 = 1 << 30;

#[derive(Clone, Debug)]
pub(super) struct Cycle {
    pub repeat: Repeat,
    first_day: u64,
    /// By the day's remainder after division by the period.
    pub counts: Vec<u64>,
    /// Holds the part on every day, if it moves on evenly from `first_day` as the part does on average.
    hull: Extent,
}

impl Cycle {
    /// Runs a copy of `part`, which is on `day`, and compares it at every divisor of `multiple`. That
    /// gives the least period. Also returns another copy of the part.
    pub fn confirm(
        part: &[Patch],
        rule: Rule,
        day: u64,
        multiple: u64,
        engine: &Engine,
    ) -> Result<Option<(Cycle, Floor)>> {
        let Some(start) = Patch::extent_of(part).filter(|_| multiple <= LONGEST_PERIOD) else { return Ok(None) };
        let mut sweep = Sweep::new(State::new(Floor::copy_of(part, engine)?, rule, 0));
        let (mut counts, mut reaches) = (Vec::new(), Vec::new());
        for period in (1..=multiple).filter(|period| multiple.is_multiple_of(*period)) {
            while let (done, Some(extent)) = (sweep.state().day, sweep.state().floor.extent())
                && done < period
            {
                let days = (period - done).min(VISIT_DAYS) as usize;
                engine.budget.check(16 * counts.len() as u64)?;
                counts.extend(visit(&mut sweep, days, Tally::new(1..=days), engine)?.counts().map(|(_, black)| black));
                reaches.push((done, days, extent));
            }
            let Some(end) = sweep.state().floor.extent() else { return Ok(None) };
            if end.shape() != start.shape() || !from_corner(sweep.patches()).eq(from_corner(part)) {
                continue;
            }
            drop(sweep);
            let shift = end.corner() - start.corner();
            let repeat = Repeat { period, shift: rule.torus().map_or(shift, |torus| torus.wrap(shift)) };
            // While the part grows by a tile a day at most, the hull moves by up to as much.
            let spread = |days: usize| if repeat.shift == Hex::ORIGIN { days } else { 2 * days + ROUNDING };
            let at_start = |(done, days, extent): (u64, usize, Extent)| {
                extent.moved(Hex::ORIGIN - repeat.way_in(done)).grown(spread(days))
            };
            let hull = reaches.into_iter().map(at_start).fold(start, Extent::union);
            counts.rotate_right(((day + 1) % period) as usize);
            counts.shrink_to_fit();
            return Ok(Some((Cycle { repeat, first_day: day, counts, hull }, Floor::copy_of(part, engine)?)));
        }
        Ok(None)
    }

    /// Holds the part on `day`, and on later ones if it moves on from there.
    pub fn hull_on(&self, day: u64) -> Extent {
        let moved = self.hull.moved(self.repeat.way_in(day - self.first_day));
        if self.repeat.shift == Hex::ORIGIN { moved } else { moved.grown(ROUNDING) }
    }

    /// `floor` after `days`.
    pub fn advance(&self, floor: &Floor, days: u64, rule: Rule, engine: &Engine) -> Result<Floor> {
        let Repeat { period, shift } = self.repeat;
        let moved = match shift == Hex::ORIGIN || days < period {
            true => Floor::copy_of(floor.patches(), engine)?,
            false => floor.moved(shift, days / period, rule.torus(), &engine.budget)?,
        };
        let mut sweep = Sweep::new(State::new(moved, rule, 0));
        while let left @ 1.. = days % period - sweep.state().day {
            let days = sweep.visit_days(left, &engine.tuning);
            visit(&mut sweep, days, Tally::new([]), engine)?;
        }
        Ok(sweep.into_state().floor)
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

fn visit(sweep: &mut Sweep, days: usize, tally: Tally, engine: &Engine) -> Result<Tally> {
    let rule = sweep.state().rule;
    sweep.visit(&Visit { days_after: 0, ..Visit::of_whole_floor(days, Logic::of(rule), rule.torus(), tally) }, engine)
}
