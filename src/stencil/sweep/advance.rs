//! One step of a floor, in two halves: first all that can fail, and then the sweep itself.

use std::sync::{Mutex, PoisonError};

use super::{ActivePatch, Schedule, Step, StepOutcome, Sweep};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Hex, Torus, Window};
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::grid::Frame;
use crate::stencil::kernel::{Stack, Tally};
use crate::support::threads::lock;

/// Small patches go to the threads in groups, enough of them to even out their sizes.
const GROUPS_PER_THREAD: usize = 8;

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
        let mut prepared = PreparedStep { sweep: self, step, is_offloaded: false, has_run: false };
        let PreparedStep { sweep, step, is_offloaded, .. } = &mut prepared;
        sweep.add(halo);
        sweep.add_tiles_across_edges(step, engine)?;
        if owned != Window::ENDLESS {
            sweep.drop_far_halo(step);
        }
        check_coordinates(&sweep.patches, step.days)?;
        if let Some(accelerator) = &mut sweep.accelerator {
            *is_offloaded = accelerator.prepare(&mut sweep.patches, step, engine)?;
        }
        if !*is_offloaded {
            sweep.release_accelerator();
            step.join_patches(&mut sweep.patches, engine)?;
            sweep.make_room(step, engine)?;
        }
        Ok(prepared)
    }
}

fn check_coordinates(patches: &[ActivePatch], days: usize) -> Result<()> {
    let Some(reach) = Patch::extent_of(patches).map(|extent| extent.grown(days)) else { return Ok(()) };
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
            _ => sweep_patches(&mut sweep.patches, step, engine),
        };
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

/// Sweeps each large patch on all threads, and then shares the small patches among the threads. Patches that have
/// turned white are removed.
fn sweep_patches(patches: &mut Vec<ActivePatch>, step: &Step, engine: &Engine) -> StepOutcome {
    let mut alive = vec![true; patches.len()];
    let mut tally = step.tally();
    let mut swept_cells = 0.0;
    let mut stacked_words = 0;
    for (ActivePatch { patch, back_buffer, .. }, alive) in patches.iter_mut().zip(&mut alive) {
        let Some(back_buffer) = back_buffer else {
            stacked_words += Frame::around(patch.extent().grown(step.days)).words();
            continue;
        };
        *alive = patch.rewrite(|grid| {
            swept_cells += back_buffer.sweep_waves(grid, step, &mut tally, engine) as f64;
            back_buffer.outline.extent()
        });
    }

    let tally = Mutex::new(tally);
    let threads = engine.threads_for(stacked_words);
    let size = patches.len().div_ceil(GROUPS_PER_THREAD * threads).max(1);
    let groups = patches.chunks_mut(size).zip(alive.chunks_mut(size));
    engine.pool.for_each(threads, groups, |(patches, alive)| {
        let mut group_tally = step.tally();
        for (ActivePatch { patch, back_buffer, .. }, alive) in patches.iter_mut().zip(alive) {
            if back_buffer.is_none() {
                *alive = sweep_stack(patch, step, &mut group_tally, engine);
            }
        }
        lock(&tally).merge(&group_tally);
    });
    swept_cells += 64.0 * stacked_words as f64 * step.days as f64;

    for index in (0..alive.len()).rev().filter(|&index| !alive[index]) {
        patches.swap_remove(index);
    }
    let tally = tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    StepOutcome { black: tally.counts().map(|(_, black)| black).collect(), swept_cells, failure: None }
}

/// Sweeps a small patch in place. Returns whether it still has a black tile.
fn sweep_stack(patch: &mut Patch, step: &Step, tally: &mut Tally, engine: &Engine) -> bool {
    let extent = patch.extent();
    let reach = extent.grown(step.days);
    patch.rewrite(|grid| {
        let slab = &mut grid.slabs_mut()[0];
        let frame = slab.frame();
        let words = &mut slab.words_mut()[frame.index(reach.r.low, Stack::slots(reach).low)..];
        engine.simd.sweep_stack(
            step.logic,
            Stack { words, stride: frame.shape().1, rows: extent.r, reach },
            step.days,
            tally,
        )
    })
}
