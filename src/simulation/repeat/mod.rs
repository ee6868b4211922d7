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

use super::Simulation;
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Hex;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::sweep::{Suspect, Sweep};
use cycle::Cycle;
use periodic::Part;
pub(super) use periodic::PeriodicParts;

/// The fewest days between two searches, so that a caller who advances a day at a time does not pay for one each day.
const MIN_DAYS_BETWEEN_LOOKS: u64 = 16;

/// Trying a small part's period takes about as long as this many brief looks at a patch.
const LOOKS_PER_TRIAL: usize = 8;

/// The parts that each thread tries before their copies take their places.
const TRIALS_A_THREAD: usize = 512;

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
        let suspects = sweep.likely_periods(engine);
        let threads = engine.threads_for_patches(suspects.len() * LOOKS_PER_TRIAL);
        // Removing a part moves only later ones, so the last goes first.
        for round in suspects.rchunks(TRIALS_A_THREAD * threads) {
            let mut tried = try_side_by_side(round, threads, sweep, engine);
            for suspect in round.iter().rev() {
                let trial = tried.pop().flatten().map_or_else(|| try_alone(suspect, sweep, engine), Ok);
                // The next step meets any other error again.
                if let Err(error) = trial.and_then(|trial| make_periodic(suspect, trial, sweep, periodic, engine))
                    && error.kind() == ErrorKind::Memory
                {
                    self.unconfirmed = Some(error);
                }
            }
        }
    }
}

/// A copy of a part with its cycle, or `None` if it has not repeated after all.
type Trial = Option<Box<Part>>;

fn try_period(suspect: &Suspect, sweep: &Sweep, engine: &Engine) -> Result<Trial> {
    let patches = &sweep.patches()[suspect.patches.clone()];
    let confirmed = Cycle::confirm(patches, sweep.rule(), sweep.day(), suspect.multiple, engine)?;
    confirmed.map(|(cycle, floor)| Part::new(floor, cycle, &engine.budget)).transpose()
}

/// Tries one part, with all threads and all memory that is left.
fn try_alone(suspect: &Suspect, sweep: &mut Sweep, engine: &Engine) -> Result<Trial> {
    sweep.drop_back_buffers(suspect.patches.clone());
    try_period(suspect, sweep, engine)
}

/// Tries each small part on one of the `threads`. A part that is large, or whose trial fails, gets `None`. The list is
/// empty where the copies could crowd each other out, so the threads do not decide whether a floor fits in memory.
fn try_side_by_side(suspects: &[Suspect], threads: usize, sweep: &Sweep, engine: &Engine) -> Vec<Option<Trial>> {
    if threads == 1 || !engine.budget.allows(engine.budget.reserved()) {
        return Vec::new();
    }
    let one_thread = engine.on_one_thread();
    let try_if_small = |suspect: &Suspect| {
        let is_small = engine.threads_for(Patch::words_of(&sweep.patches()[suspect.patches.clone()])) == 1;
        is_small.then(|| try_period(suspect, sweep, &one_thread).ok()).flatten()
    };
    engine.pool.map_groups(threads, suspects, try_if_small)
}

/// Takes a part out of the sweep, if its `trial` has confirmed a period.
fn make_periodic(
    suspect: &Suspect,
    trial: Trial,
    sweep: &mut Sweep,
    periodic: &mut PeriodicParts,
    engine: &Engine,
) -> Result<()> {
    let Some(part) = trial else { return Ok(()) };
    // The copy takes the patches' place, and has no padding.
    periodic.add(part, &engine.budget)?;
    sweep.remove(suspect.patches.clone());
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
