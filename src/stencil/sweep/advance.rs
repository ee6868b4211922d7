//! One step of a floor, in two halves: first all that can fail, and then the sweep itself.

use super::queue::{Workload, sweep_patches};
use super::{ActivePatch, Schedule, Step, Sweep};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Extent, Hex, Torus, Window};
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;

impl Sweep {
    /// Takes the floor through one step, and returns the count of each counted day. After an error, the tiles and
    /// the day are as they were.
    pub fn advance(&mut self, schedule: &Schedule, engine: &Engine) -> Result<Vec<u64>> {
        let owned = self.rule.torus().map_or(Window::ENDLESS, Torus::window);
        Ok(self.prepare_step(schedule, owned, Vec::new(), engine)?.run(engine))
    }

    /// Gathers the halo and allocates the memory for a step of the `owned` tiles. `halo` has the rows that other
    /// processes have sent.
    pub fn prepare_step(
        &mut self,
        schedule: &Schedule,
        owned: Window,
        halo: Vec<Patch>,
        engine: &Engine,
    ) -> Result<PreparedStep<'_>> {
        engine.cancel.check()?;
        let step = Step {
            days: schedule.days,
            days_after: schedule.days_after,
            days_swept_before: self.days_swept,
            rule: self.rule,
            logic: self.logic,
            owned,
            counted: schedule.counted.clone(),
        };
        // From here on, an error drops `prepared`, which removes the halo again.
        let workload = Workload::default();
        let mut prepared = PreparedStep { sweep: self, step, workload, is_offloaded: false, has_run: false };
        let PreparedStep { sweep, step, workload, is_offloaded, .. } = &mut prepared;
        sweep.add(halo);
        sweep.add_tiles_across_edges(step, engine)?;
        if owned != Window::ENDLESS {
            sweep.drop_far_halo(step);
        }
        let (extent, words) = survey(&sweep.patches, step.days, engine);
        extent.map_or(Ok(()), |extent| check_coordinates(extent.grown(step.days)))?;
        if let Some(accelerator) = &mut sweep.accelerator {
            *is_offloaded = accelerator.prepare(&mut sweep.patches, step, engine)?;
        }
        if !*is_offloaded {
            sweep.release_accelerator();
            sweep.join_for(step, engine)?;
            *workload = Workload { words, threads: engine.threads_for(words) };
            sweep.make_room(step, *workload, engine)?;
        }
        Ok(prepared)
    }
}

/// The hexagon around `patches`, and about the words that a step of so many `days` sweeps.
fn survey(patches: &[ActivePatch], days: usize, engine: &Engine) -> (Option<Extent>, u64) {
    engine.pool.reduce(
        engine.threads_for_patches(patches.len()),
        patches,
        |group| (Patch::extent_of(group), group.iter().map(|active| Workload::words_of(active, days)).sum()),
        |(extent, words), (other, more)| (extent.into_iter().chain(other).reduce(Extent::union), words + more),
    )
}

fn check_coordinates(reach: Extent) -> Result<()> {
    if Hex::checked(reach.q.low, reach.r.low).is_ok() && Hex::checked(reach.q.high, reach.r.high).is_ok() {
        return Ok(());
    }
    // These corners need not be black, and they move with the step's length, so the message names no tile.
    Err(Error::new(ErrorKind::OutOfRange, "the floor could grow past the coordinate limit of 2e18"))
}

/// A step that has its halo and its memory, and so cannot fail. Dropping it instead of running it leaves the owned
/// tiles and the day as they were.
pub(crate) struct PreparedStep<'a> {
    sweep: &'a mut Sweep,
    step: Step,
    workload: Workload,
    is_offloaded: bool,
    has_run: bool,
}

impl PreparedStep<'_> {
    /// Returns the count of each counted day.
    pub fn run(mut self, engine: &Engine) -> Vec<u64> {
        self.has_run = true;
        let (sweep, step) = (&mut *self.sweep, &self.step);
        let outcome = match &mut sweep.accelerator {
            Some(accelerator) if self.is_offloaded => accelerator.run(&mut sweep.patches, step, engine),
            _ => sweep_patches(&mut sweep.patches, step, self.workload, engine),
        };
        // Each of two patches may have grown towards the other by a tile a day.
        sweep.spacing = if self.is_offloaded { 0 } else { sweep.spacing.saturating_sub(2 * step.days as u64) };
        sweep.day += step.days as u64;
        sweep.days_swept += step.days as u64;
        sweep.swept_cells += outcome.swept_cells;
        sweep.failure = sweep.failure.take().or(outcome.failure);
        outcome.black
    }
}

impl Drop for PreparedStep<'_> {
    fn drop(&mut self) {
        if self.has_run {
            return;
        }
        self.sweep.release_accelerator();
        if self.step.owned != Window::ENDLESS {
            self.sweep.crop(self.step.owned);
        }
    }
}
