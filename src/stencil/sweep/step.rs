//! A step is the days that one call of the sweep advances. This file says what a step is to do, and how long it lasts.

use serde::{Deserialize, Serialize};

use crate::geometry::Window;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::kernel::{Logic, MAX_STEP_DAYS, Stack, Tally};
use crate::stencil::tuning::Tuning;

/// The shortest step. Loading, storing and surveying a floor cost as much as several days, and
/// longer steps sweep more white padding.
pub(crate) const MIN_STEP_DAYS: usize = 24;

/// A step that has begun is finished, so this is how long a cancellation can have to wait.
pub(crate) const MAX_STEP_SECONDS: f64 = 5.0;

/// So many steps before the last day are made equally long.
const STRETCHED_STEPS: u64 = 4;

/// The days of a step. They are the same for all who own some of the floor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Schedule {
    /// From 1 to [`MAX_STEP_DAYS`], or more if every process has an accelerator.
    pub days: usize,
    /// How many days are known to follow, which says how much room to grow is worth having.
    pub days_after: u64,
    /// The days to count, in rising order. The first of the step is day 1.
    pub counted: Vec<usize>,
}

impl Schedule {
    /// A schedule after which no day is known to follow.
    pub fn new(days: usize, counted: impl IntoIterator<Item = usize>) -> Schedule {
        Schedule { days, days_after: 0, counted: counted.into_iter().collect() }
    }
}

/// A step of the tiles that this process owns.
///
/// The tiles within `days` of the `owned` ones are its halo: they are read, but neither counted nor kept.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub days: usize,
    pub days_after: u64,
    /// The days that the floor has been swept for, without those that were skipped.
    pub days_swept_before: u64,
    pub rule: Rule,
    pub logic: Logic,
    pub owned: Window,
    /// As [`Schedule::counted`].
    pub counted: Vec<usize>,
}

impl Step {
    /// Whether the step is longer than the CPU's kernels allow, so that only an accelerator can take it.
    pub(crate) fn is_long(&self) -> bool {
        self.days > MAX_STEP_DAYS
    }

    /// The days for the CPU to count, all at 0.
    pub(crate) fn tally(&self) -> Tally {
        Tally::new(self.counted.iter().copied().filter(|_| !self.is_long()))
    }

    /// Whether `patch` is swept as a stack. Only blocks know of halos.
    pub(crate) fn can_stack(&self, patch: &Patch, tuning: &Tuning) -> bool {
        let reach = patch.extent().grown(self.days);
        tuning.stacks && Stack::can_hold(reach) && self.owned.contains(reach.window())
    }
}

/// What some of a step's jobs have found.
pub(crate) struct StepTotals {
    pub tally: Tally,
    /// The cell updates that were carried out, with halos and padding.
    pub swept_cells: u64,
    /// Whether any patch has turned white, and so has lost its slabs.
    pub has_white_patches: bool,
}

impl StepTotals {
    pub fn new(step: &Step) -> StepTotals {
        StepTotals { tally: step.tally(), swept_cells: 0, has_white_patches: false }
    }

    pub fn merge(&mut self, other: &StepTotals) {
        self.tally.merge(&other.tally);
        self.swept_cells += other.swept_cells;
        self.has_white_patches |= other.has_white_patches;
    }
}

/// What a day of so many `cells` takes on a slow machine.
pub(crate) fn unmeasured_seconds_a_day(cells: f64, engine: &Engine) -> f64 {
    const CELLS_A_SECOND: f64 = 2e10;
    cells / CELLS_A_SECOND / engine.threads_for(cells as u64 / 64) as f64
}

/// The sizes of a floor from which the length of its next step is chosen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Widths {
    /// The shorter side of the largest patch.
    pub for_cpu: u64,
    /// See [`Accelerator::width`](super::Accelerator::width).
    pub for_accelerator: Option<u64>,
    /// Whether every process that holds some of the floor has an accelerator.
    pub has_accelerator: bool,
}

pub(crate) fn cpu_step_days(side: u64, days_left: u64, seconds_a_day: f64, tuning: &Tuning) -> usize {
    // Halo and padding grow with the days, and the share of loading and storing shrinks.
    let best = (side.isqrt() as usize).next_multiple_of(4).clamp(MIN_STEP_DAYS, MAX_STEP_DAYS) as u64;
    let days = stretched(best, MAX_STEP_DAYS, days_left).min((MAX_STEP_SECONDS / seconds_a_day) as u64).max(1);
    tuning.step_days.map_or(days, |days| days_left.min(days as u64)) as usize
}

/// A last step of a few days costs nearly as much as a whole one, so the ones before it stretch.
pub(crate) fn stretched(best: u64, most: usize, days_left: u64) -> u64 {
    let steps = ((days_left + best / 2) / best).max(days_left.div_ceil(most as u64));
    if steps <= STRETCHED_STEPS { days_left.div_ceil(steps) } else { best }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_shortened_to_five_seconds_but_lasts_a_day() {
        let days = [0.0, 0.01, 0.25, 9.0].map(|seconds| cpu_step_days(1_000_000, 5000, seconds, &Tuning::default()));
        assert_eq!(days, [64, 64, 20, 1]);
    }
}
