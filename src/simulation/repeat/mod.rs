//! Parts of the floor that repeat, in place or moving, and so need not be swept.
//!
//! A part is a patch, or on a torus the whole floor. The sweep has a cycle detector for each. When that suspects a
//! period, a copy is run by itself to confirm the [`Cycle`]. The part then leaves the sweep and joins the
//! [`PeriodicParts`], until shortly before another could reach it.

mod course;
mod cycle;
mod fleets;
mod periodic;
mod search;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::Simulation;
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Hex;
use crate::stencil::engine::Engine;
use crate::stencil::sweep::Sweep;
use cycle::Cycle;
pub(super) use periodic::PeriodicParts;

/// The fewest days between two searches, so that a caller who advances a day at a time does not pay for one each day.
const MIN_DAYS_BETWEEN_LOOKS: u64 = 16;

/// How a floor repeats. One that has died out has period 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repeat {
    /// The least number of days after which the floor has the same shape again.
    pub period: u64,
    /// How far it moves in that time.
    pub shift: Hex,
}

/// How many separate parts of a floor have been seen to repeat. Groups of tiles are separate parts
/// once they lie more than 128 tiles apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    /// The parts that stay in their place.
    pub standing: u64,
    /// The ships.
    pub moving: u64,
}

/// How the search for repeats stands.
#[derive(Debug, Default)]
pub(super) struct PeriodSearch {
    next_day: u64,
    /// Set if a part seemed to repeat at the last search, but there was no memory for the copy that would confirm it.
    pub unconfirmed: Option<Error>,
}

impl PeriodSearch {
    /// Called after a step. It moves the parts that turn out to repeat from `sweep` to `periodic`.
    pub fn look(&mut self, sweep: &mut Sweep, periodic: &mut PeriodicParts, engine: &Engine) {
        if sweep.day() < self.next_day {
            return;
        }
        self.next_day = sweep.day() + MIN_DAYS_BETWEEN_LOOKS;
        self.unconfirmed = None;
        // Removing a part moves only later ones.
        for (part, multiple) in sweep.likely_periods(engine).into_iter().rev() {
            // The next step meets any other error again.
            if let Err(error) = make_periodic(part, multiple, sweep, periodic, engine)
                && error.kind() == ErrorKind::Memory
            {
                self.unconfirmed = Some(error);
            }
        }
    }
}

/// Confirms the part's period and takes it out of the sweep. It does nothing unless `multiple` is a multiple of that
/// period.
fn make_periodic(
    part: Range<usize>,
    multiple: u64,
    sweep: &mut Sweep,
    periodic: &mut PeriodicParts,
    engine: &Engine,
) -> Result<()> {
    sweep.drop_back_buffers(part.clone());
    let confirmed = Cycle::confirm(&sweep.patches()[part.clone()], sweep.rule(), sweep.day(), multiple, engine)?;
    let Some((cycle, floor)) = confirmed else { return Ok(()) };
    // The copy takes the patches' place, and has no padding.
    periodic.add(floor, sweep.day(), cycle, &engine.budget)?;
    sweep.remove(part);
    Ok(())
}

impl Simulation {
    /// How the whole floor repeats, once that has been seen: all its parts do, and move alike.
    pub fn repeat(&self) -> Option<Repeat> {
        self.periodic.repeat().filter(|_| self.sweep.patches().is_empty())
    }

    /// The parts that repeat, and so are not swept.
    pub fn parts(&self) -> Parts {
        self.periodic.parts()
    }
}
