//! What one call of the sweep is to do.

use serde::{Deserialize, Serialize};

use crate::backends::gpu::{GpuTuning, MAX_GPU_STEP_DAYS};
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
const MAX_STEP_SECONDS: f64 = 5.0;

/// A shorter step would keep a card waiting for the bus, so none is shortened below this for a cancellation's sake.
const MIN_DAYS_OVER_A_BUS: u64 = 1536;

const STRETCHED_STEPS: u64 = 4;

/// The days of a step. They are the same for all who own some of the floor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Schedule {
    /// From 1 to [`MAX_STEP_DAYS`], or to [`MAX_GPU_STEP_DAYS`] if all owners have a GPU.
    pub days: usize,
    /// How many days are known to follow, which says how much room to grow is worth having.
    pub days_after: u64,
    /// The days to count, in rising order. The first of the step is day 1.
    pub counted: Vec<usize>,
}

impl Schedule {
    /// With no day known to follow.
    pub fn new(days: usize, counted: impl IntoIterator<Item = usize>) -> Schedule {
        Schedule { days, days_after: 0, counted: counted.into_iter().collect() }
    }
}

/// Some days of the tiles that a floor owns.
///
/// The tiles within `days` of those are its halo: they are read, but neither counted nor kept.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub days: usize,
    pub days_after: u64,
    #[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "the CPU needs only its logic"))]
    pub rule: Rule,
    pub logic: Logic,
    pub owned: Window,
    /// As [`Schedule::counted`].
    pub counted: Vec<usize>,
}

impl Step {
    /// Whether only a GPU can take it in one go.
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

/// What a day of so many `cells` takes on a slow machine.
pub(crate) fn unmeasured_seconds_a_day(cells: f64, engine: &Engine) -> f64 {
    const CELLS_A_SECOND: f64 = 2e10;
    cells / CELLS_A_SECOND / engine.threads_for(cells as u64 / 64) as f64
}

/// What the best length of a step depends on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Breadth {
    /// The shorter side of the largest patch.
    pub side: u64,
    /// The mean width of the widest patch that is for the GPU, or its height if that is less.
    pub(crate) gpu_width: Option<u64>,
    pub(crate) has_gpu: bool,
}

impl Breadth {
    /// For two owners of one floor. A step is long only if both can take it.
    pub fn with(self, other: Breadth) -> Breadth {
        Breadth {
            side: self.side.max(other.side),
            gpu_width: self.gpu_width.max(other.gpu_width),
            has_gpu: self.has_gpu && other.has_gpu,
        }
    }

    /// Whether [`Sweep::check`](super::Sweep::check) can fail.
    pub fn may_fail(self) -> bool {
        self.has_gpu
    }

    /// How many of the days that are left the next step should last. No other tiles come near within `days_alone`,
    /// or within [`MAX_STEP_DAYS`].
    pub fn step_days(self, days_left: u64, days_alone: u64, seconds_a_day: f64, engine: &Engine) -> usize {
        match self.gpu_width.filter(|_| self.has_gpu) {
            Some(width) => {
                gpu_step_days(width, days_left.min(days_alone.max(MAX_STEP_DAYS as u64)), seconds_a_day, engine)
            }
            None => cpu_step_days(self.side, days_left, seconds_a_day, &engine.tuning),
        }
    }
}

pub(crate) fn cpu_step_days(side: u64, days_left: u64, seconds_a_day: f64, tuning: &Tuning) -> usize {
    // Halo and padding grow with the days, and the share of loading and storing shrinks.
    let best = (side.isqrt() as usize).next_multiple_of(4).clamp(MIN_STEP_DAYS, MAX_STEP_DAYS) as u64;
    let days = stretched(best, MAX_STEP_DAYS, days_left).min((MAX_STEP_SECONDS / seconds_a_day) as u64).max(1);
    tuning.step_days.map_or(days, |days| days_left.min(days as u64)) as usize
}

fn gpu_step_days(width: u64, days_left: u64, seconds_a_day: f64, engine: &Engine) -> usize {
    let tuning = &engine.tuning.gpu;
    let best = best_gpu_days(width, tuning);
    let has_bus = engine.gpu.as_ref().is_some_and(|gpu| !gpu.adapter.shares_memory());
    let longest = ((MAX_STEP_SECONDS / seconds_a_day) as u64).max(if has_bus { MIN_DAYS_OVER_A_BUS } else { 1 });
    let days = stretched(best, MAX_GPU_STEP_DAYS, days_left).min(longest);
    tuning.step_days.map_or(days, |days| days_left.min(days as u64)) as usize
}

/// The share of the bus shrinks with the days. Those of the halo, the padding and the CPU's check grow.
pub(crate) fn best_gpu_days(width: u64, tuning: &GpuTuning) -> u64 {
    (5 * width.isqrt()).next_multiple_of(tuning.pass_days as u64).clamp(MAX_STEP_DAYS as u64, MAX_GPU_STEP_DAYS as u64)
}

/// A last step of a few days costs nearly as much as a whole one, so the ones before it stretch.
fn stretched(best: u64, most: usize, days_left: u64) -> u64 {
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
