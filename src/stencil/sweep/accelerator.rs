//! The seam at which a GPU takes a step over from the CPU. `backends/gpu` implements it.

use std::fmt::Debug;

use super::{ActivePatch, Step};
use crate::error::{Error, Result};
use crate::stencil::engine::Engine;

/// Hardware that can take all patches of one floor through a step.
pub(crate) trait Accelerator: Debug + Send + Sync {
    /// The width in tiles of the widest patch that is large enough for this hardware, if there is one.
    fn width(&self, patches: &[ActivePatch]) -> Option<u64>;

    /// The best length of the next step for a patch of that `width`. It may exceed the CPU's longest step.
    fn step_days(&self, width: u64, days_left: u64, seconds_a_day: f64) -> usize;

    /// Allocates all that `step` needs. Returns `false` if the CPU should take the step instead. After `false` or
    /// an error, the caller calls [`Accelerator::release`].
    fn prepare(&mut self, patches: &mut Vec<ActivePatch>, step: &Step, engine: &Engine) -> Result<bool>;

    /// Takes the patches through the prepared step.
    fn run(&mut self, patches: &mut Vec<ActivePatch>, step: &Step, engine: &Engine) -> StepOutcome;

    /// Frees its buffers, and puts back any patches that [`Accelerator::prepare`] has taken away.
    fn release(&mut self, patches: &mut Vec<ActivePatch>);

    /// The host memory that its buffers take.
    fn bytes(&self) -> u64;
}

/// What a step has found.
pub(crate) struct StepOutcome {
    /// The black tiles on each counted day.
    pub black: Vec<u64>,
    /// The cell updates that were carried out, with halos and padding.
    pub swept_cells: f64,
    /// Set if the accelerator failed and the CPU finished the step. The tiles and the counts are right all the same.
    pub failure: Option<Error>,
}
